#include "measure/bench/benchmarks.h"

#include "measure/bench/arrays.h"
#include "measure/bench/buffers.h"
#include "measure/bench/workload.h"
#include "os/clock.h"

/* Tensor work comes after all other kernels, because it heats the chip and pulls the clock down. */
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

void benchmarks_build_ahead(struct bench *bench, const struct benchmark *const *benchmarks,
                            size_t count)
{
    struct session *session = bench->session;
    const struct program **programs = NULL;
    size_t program_count = 0;
    if (!session->backend->build_ahead)
        return;
    for (size_t i = 0; i < count; i++) {
        struct workload_request request = {benchmarks[i]->id, .path = bench->tensor_path};
        const struct program *needed[] = {
            benchmarks[i]->traits & ON_ARRAYS ? &memory_program : NULL, benchmarks[i]->program,
            workload_program(session, bench->device, &request, bench->pool)};
        for (size_t j = 0; j < ARRAY_SIZE(needed); j++)
            if (needed[j])
                POOL_PUSH(bench->pool, programs, program_count, needed[j]);
    }
    if (program_count)
        session->backend->build_ahead(session, programs, program_count);
}

bool benchmark_measure(const struct benchmark *benchmark, struct bench *bench,
                       struct measurement *row, struct error *error)
{
    bench->variant = benchmark->variant;
    if (benchmark->traits & ON_QUIET_HOST && bench->session->backend->await_builds)
        bench->session->backend->await_builds(bench->session);
    if (benchmark->traits & ON_ARRAYS && !arrays_prepare(bench, error))
        return false;
    if (!benchmark->measure(bench, row, error))
        return false;
    if (!(benchmark->traits & USES_HOST) || text_equal(benchmark->id, KIND_LINK_OVERLAP))
        bench->loaded_until_s = clock_now_s();
    return true;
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
