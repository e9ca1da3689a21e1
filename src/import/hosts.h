/*
 * Cluster tools put the output of many hosts or tasks into one text, and mark whose each line is.
 * This step takes those and all other prefixes off and sorts the lines, so that readers never see
 * either.
 */
#ifndef GG_IMPORT_HOSTS_H
#define GG_IMPORT_HOSTS_H

#include "base/pool.h"
#include "import/lines.h"
#include "import/scan.h"

/* Lines that follow one another in the text. The first and the last are not blank. */
struct line_range {
    const char *first, *end;
    size_t line_number; /* of the first */
    struct line_range *next;
};

/* What was printed under one label, or under none, however it was interleaved with the rest. */
struct task_output {
    const char *task; /* its number or name, "OUTER/INNER" for one inside another, or NULL */
    struct line_range *first, *last;
};

struct host_text {
    const char *name; /* NULL for the machine that the whole text is taken to be from */
    struct task_output **outputs;
    size_t output_count;
};

/* The first has no name. Others follow only if the text names two or more. */
struct host_texts {
    struct host_text **items;
    size_t count;
    const char *lone_name; /* where the text names just one, or NULL */
};

/*
 * Rewrites `lines` in place. A word is taken for a label where `is_output` knows a line only
 * without it. Fails with ERROR_INPUT if there are too many labels.
 */
bool hosts_split(struct host_texts *hosts, struct pool *pool, struct lines *lines,
                 bool (*is_output)(const char *line), struct error *error);

/* A line of an output. */
struct line_cursor {
    const struct line_range *passage;
    const char *line; /* NULL past the end */
    size_t line_number;
    struct span stamp; /* the innermost time stamp that stood before it, or empty */
};

struct line_cursor place_at_start(const struct line_range *passage); /* accepts NULL */
struct line_cursor place_after(struct line_cursor place);            /* passes over blank lines */

#endif
