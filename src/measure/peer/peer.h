/* The job_functions of `topo`. Each takes all the selected GPUs at once. */
#ifndef GG_MEASURE_PEER_PEER_H
#define GG_MEASURE_PEER_PEER_H

#include "worker/job.h"

/* Adds a link for each ordered pair, with what the drivers say of it. Creates no context. */
bool topology_job(struct job *job, struct error *error);

/* Measures each GPU's host link (alone, from afar, and all at once), and then those links. */
bool peer_job(struct job *job, struct error *error);

/* The same in new sessions, for the host copies and the pairs that again_mark has marked. */
bool peer_again_job(struct job *job, struct error *error);

#endif
