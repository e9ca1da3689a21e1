#include "measure/bench/benchmarks.h"

#include "measure/bench/arrays.h"
#include "measure/bench/buffers.h"
#include "measure/bench/staging.h"
#include "measure/bench/workload.h"

#define LINK (GPU_ONLY | USES_HOST)

/* Tensor work comes last, because it heats the chip and pulls the clock down. */
const struct benchmark benchmarks[] = {
    {"memory.read", measure_read, IN_CHECK},
    {"memory.write", measure_write, IN_CHECK},
    {"memory.copy", measure_stream, IN_CHECK},
    {"memory.scale", measure_stream, IN_CHECK},
    {"memory.add", measure_stream, IN_CHECK},
    {"memory.triad", measure_stream, IN_CHECK},
    {"memory.dot", measure_dot, IN_CHECK},
    {"memory.memcpy", measure_memcpy, IN_CHECK},

    {"compute.fp32", measure_workload, IN_CHECK},
    {"compute.fp64", measure_workload, IN_CHECK},
    {"compute.fp16", measure_workload, GPU_ONLY},
    {"compute.int32", measure_workload, 0},
    {"compute.int8", measure_workload, GPU_ONLY},

    {"cache.shared", measure_workload, GPU_ONLY},
    {"cache.curve", measure_rate_curve, 0},
    {"cache.l1", measure_cache_rate, 0},
    {"cache.l2", measure_cache_rate, 0},
    {"cache.l3", measure_cache_rate, CPU_ONLY},
    {"latency.shared", measure_shared_latency, GPU_ONLY},
    {"latency.curve", measure_latency_curve, 0},
    {"latency.l1", measure_cache_latency, 0},
    {"latency.l2", measure_cache_latency, 0},
    {"latency.l3", measure_cache_latency, CPU_ONLY},
    {"latency.memory", measure_cache_latency, 0},
    {"latency.launch", measure_launch_latency, GPU_ONLY},

    {"pattern.plain", measure_plain, GPU_ONLY},
    {"pattern.stride", measure_pattern, GPU_ONLY},
    {"pattern.misaligned", measure_pattern, GPU_ONLY},
    {"pattern.random", measure_pattern, GPU_ONLY},
    {"pattern.occupancy", measure_pattern, GPU_ONLY},
    {"pattern.banks", measure_ways, GPU_ONLY},
    {"pattern.divergence", measure_ways, GPU_ONLY},
    {"roofline.fp32", measure_roofline, 0},

    {"transfer.h2d.pinned", measure_transfer, LINK | IN_CHECK},
    {"transfer.d2h.pinned", measure_transfer, LINK | IN_CHECK},
    {"transfer.duplex.pinned", measure_transfer, LINK | IN_CHECK},
    {"transfer.h2d.pageable", measure_transfer, LINK | IN_CHECK},
    {"transfer.d2h.pageable", measure_transfer, LINK | IN_CHECK},
    {"link.h2d.sweep", measure_sweep, LINK},
    {"link.d2h.sweep", measure_sweep, LINK},
    {"link.h2d.write_combined", measure_transfer, LINK},
    {"link.h2d.kernel", measure_kernel_reading_host, LINK},
    {"link.d2h.kernel", measure_kernel_writing_host, LINK},
    {"link.overlap", measure_overlap, LINK},

    {"tensor.bf16", measure_burst, GPU_ONLY},
    {"tensor.fp16", measure_burst, GPU_ONLY},
    {"tensor.tf32", measure_burst, GPU_ONLY},
    {"tensor.fp8", measure_burst, GPU_ONLY},
    {"tensor.int8", measure_burst, GPU_ONLY},
    {"tensor.fp64", measure_burst, GPU_ONLY},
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
