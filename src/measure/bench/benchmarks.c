#include "measure/bench/benchmarks.h"

#include "measure/bench/arrays.h"
#include "measure/bench/buffers.h"
#include "measure/bench/staging.h"
#include "measure/bench/workload.h"

#define LINK (GPU_ONLY | USES_HOST)

/* Tensor work comes last, because it heats the chip and pulls the clock down. */
const struct benchmark benchmarks[] = {
    {KIND_MEMORY_READ, measure_read, IN_CHECK},
    {KIND_MEMORY_WRITE, measure_write, IN_CHECK},
    {KIND_MEMORY_COPY, measure_stream, IN_CHECK},
    {KIND_MEMORY_SCALE, measure_stream, IN_CHECK},
    {KIND_MEMORY_ADD, measure_stream, IN_CHECK},
    {KIND_MEMORY_TRIAD, measure_stream, IN_CHECK},
    {KIND_MEMORY_DOT, measure_dot, IN_CHECK},
    {KIND_MEMORY_MEMCPY, measure_memcpy, IN_CHECK},

    {KIND_COMPUTE_FP32, measure_workload, IN_CHECK},
    {KIND_COMPUTE_FP64, measure_workload, IN_CHECK},
    {KIND_COMPUTE_FP16, measure_workload, GPU_ONLY},
    {KIND_COMPUTE_INT32, measure_workload, 0},
    {KIND_COMPUTE_INT8, measure_workload, GPU_ONLY},

    {KIND_CACHE_SHARED, measure_workload, GPU_ONLY},
    {KIND_CACHE_CURVE, measure_rate_curve, 0},
    {KIND_CACHE_L1, measure_cache_rate, 0},
    {KIND_CACHE_L2, measure_cache_rate, 0},
    {KIND_CACHE_L3, measure_cache_rate, CPU_ONLY},
    {KIND_LATENCY_SHARED, measure_shared_latency, GPU_ONLY},
    {KIND_LATENCY_CURVE, measure_latency_curve, 0},
    {KIND_LATENCY_L1, measure_cache_latency, 0},
    {KIND_LATENCY_L2, measure_cache_latency, 0},
    {KIND_LATENCY_L3, measure_cache_latency, CPU_ONLY},
    {KIND_LATENCY_MEMORY, measure_cache_latency, 0},
    {KIND_LATENCY_LAUNCH, measure_launch_latency, GPU_ONLY},

    {KIND_PATTERN_PLAIN, measure_plain, GPU_ONLY},
    {KIND_PATTERN_STRIDE, measure_pattern, GPU_ONLY},
    {KIND_PATTERN_MISALIGNED, measure_pattern, GPU_ONLY},
    {KIND_PATTERN_RANDOM, measure_pattern, GPU_ONLY},
    {KIND_PATTERN_OCCUPANCY, measure_pattern, GPU_ONLY},
    {KIND_PATTERN_BANKS, measure_ways, GPU_ONLY},
    {KIND_PATTERN_DIVERGENCE, measure_ways, GPU_ONLY},
    {KIND_ROOFLINE_FP32, measure_roofline, 0},

    {KIND_TRANSFER_H2D_PINNED, measure_transfer, LINK | IN_CHECK},
    {KIND_TRANSFER_D2H_PINNED, measure_transfer, LINK | IN_CHECK},
    {KIND_TRANSFER_DUPLEX_PINNED, measure_transfer, LINK | IN_CHECK},
    {KIND_TRANSFER_H2D_PAGEABLE, measure_transfer, LINK | IN_CHECK},
    {KIND_TRANSFER_D2H_PAGEABLE, measure_transfer, LINK | IN_CHECK},
    {KIND_LINK_H2D_SWEEP, measure_sweep, LINK},
    {KIND_LINK_D2H_SWEEP, measure_sweep, LINK},
    {KIND_LINK_H2D_WRITE_COMBINED, measure_transfer, LINK},
    {KIND_LINK_H2D_KERNEL, measure_kernel_reading_host, LINK},
    {KIND_LINK_D2H_KERNEL, measure_kernel_writing_host, LINK},
    {KIND_LINK_OVERLAP, measure_overlap, LINK},

    {KIND_TENSOR_BF16, measure_burst, GPU_ONLY},
    {KIND_TENSOR_FP16, measure_burst, GPU_ONLY},
    {KIND_TENSOR_TF32, measure_burst, GPU_ONLY},
    {KIND_TENSOR_FP8, measure_burst, GPU_ONLY},
    {KIND_TENSOR_INT8, measure_burst, GPU_ONLY},
    {KIND_TENSOR_FP64, measure_burst, GPU_ONLY},
};

const size_t benchmark_count = ARRAY_SIZE(benchmarks);

void benchmarks_finish(struct bench *bench)
{
    bench->session->backend->finish(bench->session, NULL);
    for (size_t i = 0; i < bench->workload_count; i++)
        workload_close(bench->workloads[i]);
    staging_release(bench);
    arrays_release(bench);
    buffer_release(bench->session, &bench->tally);
}
