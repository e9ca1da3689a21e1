/* How the GPUs are wired, from hwloc and sysfs. It needs no driver and no root. */
#ifndef GG_PROBE_TOPOLOGY_H
#define GG_PROBE_TOPOLOGY_H

#include "model/report.h"

/*
 * Adds the tree of nodes, and a link for each ordered pair of GPUs. What a driver has already said
 * of a link stays. Where the tree is hidden or made up, as in a virtual machine, a note says so.
 * Call it after catalogue_apply. HWLOC_FSROOT selects a recorded machine.
 */
void topology_describe(struct report *report);

/* The same for the links that the report has, without the tree and the notes. */
void topology_describe_pcie_links(struct report *report);

#endif
