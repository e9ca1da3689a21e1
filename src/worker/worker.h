/* A process that runs the jobs it is assigned, one after another, until its pipe closes. */
#ifndef GG_WORKER_WORKER_H
#define GG_WORKER_WORKER_H

#include "worker/job.h"

/*
 * Returns unless this process was started as a worker. The supervisor has the same `jobs`.
 */
void worker_serve_if_asked(int argc, char **argv, const struct named_job *jobs);

#endif
