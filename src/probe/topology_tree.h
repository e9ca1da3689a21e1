/* hwloc's PCI tree in terms of slots and switches, cut down to what leads to a GPU or a network. */
#ifndef GG_PROBE_TOPOLOGY_TREE_H
#define GG_PROBE_TOPOLOGY_TREE_H

#include "probe/pci_links.h"

enum part_kind { PART_ROOT_PORT, PART_SWITCH, PART_GPU, PART_NIC, PART_NVSWITCH };

/* Where a host bridge is attached. A number is unknown where the firmware does not say. */
struct bridge_place {
    double socket, numa_node;
    const char *processor;
};

struct part {
    enum part_kind kind;
    const char *address;
    struct part *parent;              /* NULL directly below a host bridge */
    const struct bridge_place *place; /* one for each host bridge */
    const char *interfaces;           /* of a network card; may be NULL */

    /* The link to the parent, by the addresses of its ends. `port` is NULL where there is none. */
    const char *port, *lower_end;
    struct hop link;
    bool narrowest;
};

/* Depth first, with the parts of one socket and NUMA node together. */
struct pci_tree {
    struct part **parts;
    size_t count;
};

/* The GPUs are the report's devices. Links are left unknown. Empty where hwloc finds no bus. */
struct pci_tree topology_tree_read(struct pool *pool, const struct report *report);

#endif
