/* `watch`: the activity's sampler, with a table of each sample as its progress. */
#ifndef GG_MEASURE_WATCH_H
#define GG_MEASURE_WATCH_H

#include "measure/run.h"

/* The step whose detail is that table: its headings, and then a line for each GPU. */
#define WATCH_STEP "watching"
#define WATCH_HEADING_LINES 2

extern const struct procedure watch_procedure;

#endif
