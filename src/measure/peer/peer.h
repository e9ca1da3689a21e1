/* The jobs that take several GPUs at once. */
#ifndef GG_MEASURE_PEER_PEER_H
#define GG_MEASURE_PEER_PEER_H

#include "measure/peer/flow.h"
#include "measure/run.h"

extern const struct procedure topo_procedure;

/* Adds a link for each ordered pair, with what the drivers say of it. Creates no context. */
bool topology_job(struct job *job, struct error *error);

/* Measures each GPU's host link, and then the links between them. */
bool peer_job(struct job *job, struct error *error);

/* For `check`: describes the links, and times one copy each way, or marked ones at full length. */
bool peer_round_job(struct job *job, struct error *error);

/* Leaves out closed endpoints and, in a second attempt, unmarked rows. Fails only to end the job.
 */
bool peer_measure_host_links(struct job *job, struct endpoint *endpoints, struct error *error);

#endif
