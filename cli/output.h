/* Where a report goes: the files of -o, and standard output. */
#ifndef GG_CLI_OUTPUT_H
#define GG_CLI_OUTPUT_H

#include "command/line.h"
#include "gpugauge/gpugauge.h"

enum delivery {
    DELIVER_BY_RENAME, /* a regular file: the old one stays whole until the new one is */
    DELIVER_IN_PLACE,  /* a pipe, a device or an inherited descriptor */
    DELIVER_TO_SCREEN,
};

struct output {
    const char *name; /* for messages */
    const char *path; /* with links resolved */
    const char *format;
    unsigned write_flags;
    enum delivery delivery;
    FILE *screen; /* standard output, unless the command leaves that to another program */
};

struct outputs {
    struct pool *pool;
    struct output *items;
    size_t count;
};

/* Finds out, before anything is measured, whether each output can be written. */
bool outputs_plan(struct outputs *outputs, const struct invocation *invocation,
                  struct error *error);

/* Tries every output, whatever happens to the others, and prints each failure. */
bool outputs_write(const struct outputs *outputs, const gg_report *report);

#endif
