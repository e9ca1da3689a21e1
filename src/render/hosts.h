/* The hosts of a report. */
#ifndef GG_RENDER_HOSTS_H
#define GG_RENDER_HOSTS_H

#include "model/report.h"

struct hosts {
    const char **names;
    size_t count;
};

/* All that the report names, sorted. */
struct hosts hosts_named(struct pool *pool, const struct report *report);

/*
 * Those with a warning, a failure, a needed check that was not made, or a run that fell short. They
 * stand in the report's order, and may repeat.
 */
struct hosts hosts_in_doubt(struct pool *pool, const struct report *report);

#endif
