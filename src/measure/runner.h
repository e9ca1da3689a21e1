/* The one runner: takes one device through the benchmarks of a `check` or a `bench`. */
#ifndef GG_MEASURE_RUNNER_H
#define GG_MEASURE_RUNNER_H

#include "measure/run.h"

/* A benchmark that fails is a row with a reason, and the rest still run. */
extern const struct procedure benchmark_procedure;

/* Fails with ERROR_INPUT, and names the nearest ids, if a prefix selects no benchmark. */
bool runner_check_request(const struct run_request *request, struct error *error);

/* The id of the benchmark at `index` in the table, or NULL past its end. */
const char *runner_benchmark_at(size_t index);

#endif
