/*
 * Kernels that were written from a manual, and have run on no chip. They come last, in workers of
 * their own, because whatever goes wrong in them is more likely our fault than the card's. A wrong
 * result, a refusal, a crash or a hang leaves the row as it was, but for `untried_failure`.
 */
#ifndef GG_MEASURE_UNTRIED_H
#define GG_MEASURE_UNTRIED_H

#include "measure/run.h"

/* Tries them for the rows that the devices already have. The procedure must list the job. */
void untried_run(struct run *run);
job_function untried_job;

#endif
