/* This machine's name, processors and memory. */
#ifndef GG_OS_HOST_H
#define GG_OS_HOST_H

#include "base/pool.h"

/* GPUGAUGE_HOST, or Slurm's name for the node (which is what scontrol takes), or the host name. */
const char *host_name(struct pool *pool);
const char *host_system_name(struct pool *pool); /* the last of these */

double host_cpu_count(void);
double host_usable_cpu_count(void); /* those that this process may run on */

/* Untouched pages, large ones where the system has them. Returns NULL and sets errno on failure. */
void *host_pages_allocate(size_t bytes);
void host_pages_free(void *pages, size_t bytes);

#endif
