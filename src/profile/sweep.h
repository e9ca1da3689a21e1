/*
 * Puts work and samples in the order of time, and walks through them once: it gives each instant
 * its cause, and each sample its overlaps. A few hundred thousand wait for stragglers.
 */
#ifndef GG_PROFILE_SWEEP_H
#define GG_PROFILE_SWEEP_H

#include "profile/tally.h"

struct sweep;

struct sweep *sweep_new(struct tally *tally); /* in its pool */

#define NO_CALL 0

/* Times count from the program's start. `call` is that of a kernel's record. */
void sweep_add_work(struct sweep *sweep, struct work_tally *work, size_t column, uint32_t call,
                    double start_s, double end_s);
void sweep_add_sample(struct sweep *sweep, struct gpu_tally *gpu, const float *amounts,
                      double start_s, double end_s);

/* Takes all that waits, up to the program's end. */
void sweep_finish(struct sweep *sweep, double wall_s);

#endif
