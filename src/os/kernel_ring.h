/* The messages that the running kernel still holds. */
#ifndef GG_OS_KERNEL_RING_H
#define GG_OS_KERNEL_RING_H

#include "base/error.h"

/*
 * Returns them as lines, each with the kernel's own prefix, in memory that the caller frees. With a
 * `root` that is not empty, they come from the file dev/kmsg under it. The error is a clause.
 */
char *kernel_ring_read(const char *root, struct error *error);

#endif
