/* What launchers, loggers and CI systems put before each line of a program's output. */
#ifndef GG_IMPORT_PREFIX_H
#define GG_IMPORT_PREFIX_H

#include "import/scan.h"

#define LABEL_MOST_BYTES 255

enum prefix_kind {
    PREFIX_PLAIN,   /* a quoting mark or a time stamp, which says nothing of whose the line is */
    PREFIX_JOURNAL, /* a time stamp with a host and a program, which may have nothing to do with
                       GPUs */
    PREFIX_TAG,     /* a label that no tool's own line starts with */
    PREFIX_LABEL,   /* one that might be a tool's own first word */
    PREFIX_NUMBER,  /* a line's number, or the first figure of a row */
};

/* Any span may be empty. */
struct prefix {
    enum prefix_kind kind;
    size_t length;
    struct span host, task;
    struct span stream; /* keeps interleaved lines apart, though their GPUs are the same */
    struct span stamp;
    struct span stem; /* what the labels of one job share, as "gpu" of "gpu01:" and "gpu02:" */
    bool of_kernel;   /* so that what follows is the kernel's own */
};

/* The first prefix of one of lines_read's lines, if it has one. Others may follow. */
bool prefix_scan(const char *line, struct prefix *prefix);

/* Of all that is certainly a prefix at its start. */
size_t quoting_length(const char *line);

/* Of the name of a host or a container at the start of `text`; 0 if it is too long for one. */
size_t prefix_name_length(const char *text);

#endif
