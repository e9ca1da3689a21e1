/* Builds each program once, and keeps its kernels or the reason that it has none. */
#ifndef GG_BACKEND_KERNEL_CACHE_H
#define GG_BACKEND_KERNEL_CACHE_H

#include "backend/backend.h"

/* A program or one of its kernels, as a driver has made it. */
struct compiled {
    const struct program *source;
    const char *kernel; /* NULL for the program itself */
    void *id;
    struct error failure; /* of a program */
};

struct kernel_cache {
    struct pool *pool;
    bool (*build)(struct session *session, struct compiled *program); /* sets `id` or `failure` */
    void *(*create_kernel)(struct session *session, void *program, const char *name,
                           struct error *error);
    struct compiled *items; /* each program before its kernels */
    size_t count;
};

/* The driver's id of the launch's kernel, which belongs to the session. NULL on failure. */
void *kernel_cache_get(struct kernel_cache *cache, struct session *session,
                       const struct launch *launch, struct error *error);

#endif
