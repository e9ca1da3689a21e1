/* The numbers of a profile, a watch, a fit or compared profiles, flat, for CSV and Prometheus. */
#ifndef GG_RENDER_EXPORTED_H
#define GG_RENDER_EXPORTED_H

#include "model/report.h"

struct exported {
    const char *id, *help; /* "kernel.memory"; an id has one unit */
    const char *device;    /* or NULL */
    const char *key, *of;  /* "kernel" and its name, or "cause" and which; or NULL */
    const char *unit;      /* NULL for a count */
    double value;          /* always known */
};

struct exported_list {
    struct pool *pool;
    struct exported *items;
    size_t count;
};

/* Of the kernels, it takes the `most_kernels` longest. */
struct exported_list exported_figures(struct pool *pool, const struct report *report,
                                      size_t most_kernels);

#endif
