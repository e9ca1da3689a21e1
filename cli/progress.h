/* A line for each device at work, redrawn in place on standard error. */
#ifndef GG_CLI_PROGRESS_H
#define GG_CLI_PROGRESS_H

#include <stdbool.h>

#include "gpugauge/gpugauge.h"

struct progress_line {
    char device[32];
    char text[256];
};

/* Start with it zeroed. */
struct progress {
    struct progress_line lines[16];
    size_t line_count;
    size_t drawn_count;
};

/* Whether standard error is a terminal that can redraw, and this job is in its foreground. */
bool progress_possible(void);

gg_progress_function progress_show; /* its context is a struct progress */
void progress_erase(struct progress *progress);

#endif
