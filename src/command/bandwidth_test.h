/* The sizes that the modes of NVIDIA's bandwidthTest copy. */
#ifndef GG_COMMAND_BANDWIDTH_TEST_H
#define GG_COMMAND_BANDWIDTH_TEST_H

#include "command/request.h"

struct copy_sizes {
    const char *mode;   /* as the sample prints it */
    struct words bytes; /* the arguments of the request */
};

/* `mode` and the three of `range` (start, end, increment) are as typed, or NULL. */
bool copy_sizes_plan(struct copy_sizes *sizes, struct pool *pool, const char *mode,
                     const char *const *range, struct error *error);

#endif
