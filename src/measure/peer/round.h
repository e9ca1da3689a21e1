/* The short round of checked copies between GPUs that `check` makes. */
#ifndef GG_MEASURE_PEER_ROUND_H
#define GG_MEASURE_PEER_ROUND_H

#include "measure/run.h"

/* Describes the links between the job's GPUs, and times one copy each way. */
bool peer_round_job(struct job *job, struct error *error);

/* Times the marked ones again, at full length. */
bool peer_round_again_job(struct job *job, struct error *error);

#endif
