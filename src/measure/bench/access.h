/* The search for the way in which this CPU streams through memory fastest. */
#ifndef GG_MEASURE_BENCH_ACCESS_H
#define GG_MEASURE_BENCH_ACCESS_H

#include "measure/bench/bench.h"

/* Those that the search tries. */
extern const struct cpu_access cpu_accesses[];
extern const size_t cpu_access_count;

/*
 * Leaves a launch of one of STREAM's kernels, on the CPU back end, in the fastest pattern, and
 * names that in the row. The figure comes from later runs, not from these trials.
 */
bool access_search(struct bench *bench, struct launch *launch, struct measurement *row,
                   struct error *error);

#endif
