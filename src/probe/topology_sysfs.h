/* What hwloc does not know of a PCI function or the machine. */
#ifndef GG_PROBE_TOPOLOGY_SYSFS_H
#define GG_PROBE_TOPOLOGY_SYSFS_H

#include "model/report.h"

/* One end of a PCIe link. Each figure may be unknown. */
struct link_end {
    double generation, width; /* now */
    double generation_max, width_max;
};

struct link_end topology_link_end(struct pool *pool, const char *address);

/* The link from a port down to a switch or a card. Each figure may be unknown. */
struct hop {
    double generation, width;
    double width_max; /* that both ends have */
};

/*
 * `gpu` is the GPU whose own link this is, or NULL. An idle GPU trains its link down, so it gets
 * the generation that both ends are capable of.
 */
struct hop topology_hop(struct pool *pool, const char *port, const char *lower_end,
                        const char *gpu);

/* AMD's and Intel's GPUs have a switch on the chip, and the link behind it is made up. */
bool topology_is_switch_on_chip(struct pool *pool, const char *upstream_port, const char *gpu);

/* Whether a port's ACS sends peer traffic upstream. Only root may read that. */
enum answer topology_port_redirects(struct pool *pool, const char *address);

/* "translated", "passthrough", or NULL where there is no IOMMU or the kernel does not say. */
const char *topology_iommu(struct pool *pool, const char *address);

bool topology_is_virtual_function(struct pool *pool, const char *address);
bool topology_in_virtual_machine(struct pool *pool);

#endif
