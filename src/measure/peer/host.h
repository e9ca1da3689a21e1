/* The way from each GPU of a peer test to the host: alone, from afar, and all at once. */
#ifndef GG_MEASURE_PEER_HOST_H
#define GG_MEASURE_PEER_HOST_H

#include "measure/peer/flow.h"

/* Closed endpoints are left out and, with `again`, unmarked rows. Fails only where the job cannot
 * go on. */
bool peer_measure_host_links(struct job *job, struct endpoint *endpoints, size_t count, bool again,
                             struct error *error);

#endif
