#include "measure/bench/benchmarks.h"

#include "measure/bench/arrays.h"
#include "measure/bench/buffers.h"
#include "measure/bench/workload.h"

/* Tensor work comes last, because it heats the chip and pulls the clock down. */
static const struct benchmark *const groups[] = {
    memory_benchmarks,  compute_benchmarks,  cache_benchmarks,    latency_benchmarks,
    pattern_benchmarks, roofline_benchmarks, transfer_benchmarks, tensor_benchmarks};

const struct benchmark *benchmark_at(size_t index)
{
    for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
        for (const struct benchmark *benchmark = groups[i]; benchmark->id; benchmark++)
            if (index-- == 0)
                return benchmark;
    return NULL;
}

bool benchmark_measure(const struct benchmark *benchmark, struct bench *bench,
                       struct measurement *row, struct error *error)
{
    bench->variant = benchmark->variant;
    if (benchmark->traits & ON_ARRAYS && !arrays_prepare(bench, error))
        return false;
    return benchmark->measure(bench, row, error);
}

void benchmarks_finish(struct bench *bench)
{
    bench->session->backend->finish(bench->session, NULL);
    for (size_t i = 0; i < bench->workload_count; i++)
        workload_close(bench->workloads[i]);
    staging_release(bench);
    arrays_release(bench);
    buffer_release(bench->session, &bench->tally);
}
