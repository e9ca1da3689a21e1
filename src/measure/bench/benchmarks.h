/* Each benchmark fills one row, on any back end, and is listed beside its function. */
#ifndef GG_MEASURE_BENCH_BENCHMARKS_H
#define GG_MEASURE_BENCH_BENCHMARKS_H

#include "measure/bench/bench.h"
#include "model/kinds.h"

/* Gives `row`, whose id says what is wanted, a value only if every result was right. */
typedef bool benchmark_function(struct bench *bench, struct measurement *row, struct error *error);

enum benchmark_trait {
    IN_CHECK = 1 << 0, /* the main tensor type is, too */
    GPU_ONLY = 1 << 1,
    CPU_ONLY = 1 << 2,
    USES_HOST = 1 << 3,     /* and so is disturbed by the same on another GPU */
    ON_ARRAYS = 1 << 4,     /* `bench->arrays` are made ready for it */
    ON_QUIET_HOST = 1 << 5, /* compiling on other threads would disturb it */
    ON_HOST_LINK = GPU_ONLY | USES_HOST | ON_QUIET_HOST,
};

struct benchmark {
    const char *id;
    benchmark_function *measure;
    unsigned traits;
    const void *variant; /* for a function that serves several rows, as `bench->variant` */
    const struct program *program; /* to build ahead, besides that of the arrays or a workload */
};

/* Each list ends with a NULL id. */
extern const struct benchmark memory_benchmarks[], compute_benchmarks[], cache_benchmarks[],
    latency_benchmarks[], pattern_benchmarks[], roofline_benchmarks[], transfer_benchmarks[],
    tensor_benchmarks[];

/* In the order in which they run, and NULL past the last. */
const struct benchmark *benchmark_at(size_t index);
bool benchmark_measure(const struct benchmark *benchmark, struct bench *bench,
                       struct measurement *row, struct error *error);

/* Has the back end start on the kernels that these will need. */
void benchmarks_build_ahead(struct bench *bench, const struct benchmark *const *benchmarks,
                            size_t count);

/* Releases whatever the benchmarks have kept. */
void benchmarks_finish(struct bench *bench);
void staging_release(struct bench *bench); /* only the buffers of copies to and from the host */

/* Whether a row with a burst is due a sustained rate too: the main tensor type's, or `every`
 * type's. */
bool wants_sustained(const struct device *device, const struct measurement *row, bool every);

/* Adds the sustained rate to a tensor row that has its burst. */
benchmark_function measure_sustained;

/* The device's own copy, where no kernel can make or check its data. */
benchmark_function measure_memcpy_by_host;

/* A kernel that reads or writes the host's memory. */
benchmark_function measure_mapped;

#endif
