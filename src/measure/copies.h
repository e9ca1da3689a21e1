/* The copies of the bandwidthTest command, timed as NVIDIA's sample times them. */
#ifndef GG_MEASURE_COPIES_H
#define GG_MEASURE_COPIES_H

#include "worker/job.h"

/* A job_function. Adds one row for each direction asked for, with a point for each size. */
bool copies_job(struct job *job, struct error *error);

#endif
