/* All the GPUs of a peer test, opened and closed side by side: each takes tenths of a second. */
#ifndef GG_MEASURE_PEER_ENDPOINT_SET_H
#define GG_MEASURE_PEER_ENDPOINT_SET_H

#include "measure/peer/endpoint.h"

struct endpoint_set {
    struct job *job;
    struct endpoint *items; /* one for each of the job's devices */
    struct seat *seats;
};

/*
 * A GPU that will not open stays closed, and leaves the run incomplete. Fails only to end the job.
 * Close the set either way.
 */
bool endpoint_set_open(struct endpoint_set *set, struct job *job, struct error *error);

/* Also records the errors that the links have made since, and publishes. */
void endpoint_set_close(struct endpoint_set *set);

#endif
