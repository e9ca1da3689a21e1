/* What limited the work on a GPU, as far as its row KIND_ACTIVITY shows. */
#ifndef GG_DIAGNOSE_ACTIVITY_H
#define GG_DIAGNOSE_ACTIVITY_H

#include "model/report.h"

struct activity_answer {
    enum bound bottleneck;
    const char *state;    /* static; completes "The GPU was ..." and "They were ..." */
    const char *evidence; /* whole sentences */
    const char *advice;   /* likewise, or NULL */
};

struct activity_answer activity_answer(struct pool *pool, const struct device *device);

#endif
