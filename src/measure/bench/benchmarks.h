/* The table of benchmarks. Each fills one row, on any back end. */
#ifndef GG_MEASURE_BENCH_BENCHMARKS_H
#define GG_MEASURE_BENCH_BENCHMARKS_H

#include "measure/bench/bench.h"

/* Gives `row`, whose id says what is wanted, a value only if every result was right. */
typedef bool benchmark_function(struct bench *bench, struct measurement *row, struct error *error);

enum benchmark_trait {
    IN_CHECK = 1 << 0, /* the main tensor type is, too */
    GPU_ONLY = 1 << 1,
    CPU_ONLY = 1 << 2,
    USES_HOST = 1 << 3, /* and so is disturbed by the same on another GPU */
};

struct benchmark {
    const char *id;
    benchmark_function *measure;
    unsigned traits;
};

/* In the order in which they run. */
extern const struct benchmark benchmarks[];
extern const size_t benchmark_count;

/* Releases whatever the benchmarks have kept. */
void benchmarks_finish(struct bench *bench);

/* memory.c */
benchmark_function measure_read, measure_write, measure_stream, measure_dot, measure_memcpy;
benchmark_function measure_kernel_reading_host, measure_kernel_writing_host;

/* transfer.c */
benchmark_function measure_transfer, measure_sweep, measure_overlap, measure_memcpy_by_host;

/* compute.c. `measure_sustained` adds to a row that `measure_burst` has filled. */
benchmark_function measure_workload, measure_burst, measure_sustained, measure_ways;

/* cache.c and latency.c */
benchmark_function measure_rate_curve, measure_cache_rate;
benchmark_function measure_latency_curve, measure_cache_latency, measure_shared_latency,
    measure_launch_latency;

/* patterns.c and roofline.c */
benchmark_function measure_plain, measure_pattern, measure_roofline;

#endif
