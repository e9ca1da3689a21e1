/* The way from each GPU of a peer test to the host: alone, from afar, and all at once. */
#ifndef GG_RUN_PEER_HOST_H
#define GG_RUN_PEER_HOST_H

#include "run/peer_flow.h"

/* Closed stations are left out and, with `again`, unmarked rows. Fails only where the job cannot go
 * on. */
bool peer_measure_host_links(struct job *job, struct station *stations, size_t count, bool again,
                             struct error *error);

#endif
