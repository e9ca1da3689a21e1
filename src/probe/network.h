/* The InfiniBand and RoCE ports of this machine, from sysfs. It needs no root. */
#ifndef GG_PROBE_NETWORK_H
#define GG_PROBE_NETWORK_H

#include "model/report.h"

/* Adds the report's `ports` and, if it has an RDMA network, FACT_NETWORK* and FACT_GPUDIRECT. */
void network_describe(struct report *report);

/* Reads the ports' counters again, and records by how much they have risen. */
void network_count_new_errors(struct report *report);

#endif
