#include "os/host.h"

#include <stdlib.h>

const char *host_name(struct pool *pool)
{
    static const char *const variables[] = {"GPUGAUGE_HOST", "SLURMD_NODENAME"};
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return pool_strdup(pool, name);
    }
    return host_system_name(pool);
}
