/* How much of the host this process may use, inside whatever container or job it runs. */
#ifndef GG_OS_QUOTA_H
#define GG_OS_QUOTA_H

#include "base/common.h"

struct quota {
    double cpus;            /* CPU time per second that its cgroups allow; unknown if unlimited */
    double memory_bytes;    /* the host's memory, or the lowest limit of its cgroups */
    double available_bytes; /* what it can still take without swapping or being killed */
};

struct quota quota_now(void);

/* The same, from the `proc` and `sys` folders under `root`. */
struct quota quota_under(const char *root);

#endif
