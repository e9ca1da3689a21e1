/*
 * Reading /sys and /proc. Paths are absolute, and lie under HWLOC_FSROOT where that is set, so that
 * one recorded machine serves hwloc and these functions alike. Results live in the pool.
 */
#ifndef GG_PROBE_SYSFS_H
#define GG_PROBE_SYSFS_H

#include "base/pool.h"

#define SYSFS_PCI_DEVICES "/sys/bus/pci/devices"

const char *sysfs_root(void); /* empty for the real machine */

static inline const char *sysfs_pci_folder(struct pool *pool, const char *address)
{
    return pool_printf(pool, SYSFS_PCI_DEVICES "/%s", address);
}

/* The first line of FOLDER/NAME, or NULL if it cannot be read. */
const char *sysfs_text(struct pool *pool, const char *folder, const char *name);

/* Up to `size` bytes from its start. Returns how many, which is 0 if it cannot be read. */
size_t sysfs_read(struct pool *pool, const char *folder, const char *name, void *bytes,
                  size_t size);

/* The number that it starts with ("16", "0x10de", "8.0 GT/s"), or UNKNOWN. */
double sysfs_number(struct pool *pool, const char *folder, const char *name);

/* Where a link points, as it is written; or NULL. */
const char *sysfs_link_target(struct pool *pool, const char *folder, const char *name);

/* The last part of a link's target, such as "nvidia" for a device's `driver`; or NULL. */
const char *sysfs_link_name(struct pool *pool, const char *folder, const char *name);

bool sysfs_exists(struct pool *pool, const char *folder, const char *name);

/* The names in a folder, sorted and followed by NULL. A missing folder has none. */
const char *const *sysfs_list(struct pool *pool, const char *folder);

#endif
