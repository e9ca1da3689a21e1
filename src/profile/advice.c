/* What to change in the program, in the terms of its framework. Each item needs its evidence. */
#include <stdlib.h>

#include "base/units.h"
#include "model/kinds.h"
#include "model/members.h"
#include "profile/conclude.h"

#define PERCENT(share) quantity(share, UNIT_RATIO).text
#define SECONDS(seconds) quantity(seconds, UNIT_SECONDS).text
#define RATE(rate) quantity(rate, UNIT_BYTES_PER_S).text

#define WORTH_SAYING 0.10 /* of the active time */
#define IDLE_PIPE 0.10    /* a few ordinary instructions run on the tensor pipe too */
#define BUSY_PIPE 0.20
#define FULL_MEMORY 0.60

enum topic {
    STARVED,
    PAGEABLE,
    COPIES,
    LAUNCHES,
    FEW_BLOCKS,
    FP32_PRODUCTS,
    TRAFFIC,
    LATENCY,
    EXCHANGES
};

/* A framework with no words of its own gets those of CUDA. */
static const struct {
    const char *id, *advice[FRAMEWORK_COUNT];
} topics[] = {
    [STARVED] = {"starved",
                 {[FRAMEWORK_CUDA] =
                      "Prepare the next work on the host while the GPU runs, and synchronise less "
                      "often. A CPU profiler shows what the host does meanwhile.",
                  [FRAMEWORK_JAX] =
                      "Prefetch batches in another thread, put more of the step under `jax.jit`, "
                      "and keep results on the device until they are needed.",
                  [FRAMEWORK_PYTORCH] =
                      "Give the DataLoader more `num_workers`, and keep `.item()`, `.cpu()` and "
                      "printing out of the loop. `py-spy` shows what the host does meanwhile."}},
    [PAGEABLE] =
        {"pageable-copies",
         {[FRAMEWORK_CUDA] =
              "Allocate the host's buffers with `cudaMallocHost`, and copy with `cudaMemcpyAsync`.",
          [FRAMEWORK_CUPY] = "Make the host's arrays with `cupyx.empty_pinned`.",
          [FRAMEWORK_JAX] = "Call `jax.device_put` once, or ahead of time, in place of passing "
                            "NumPy arrays to each call.",
          [FRAMEWORK_PYTORCH] = "Use `pin_memory=True` in the DataLoader or on the tensor, and "
                                "`.to(device, non_blocking=True)`."}},
    [COPIES] = {"exposed-copies",
                {[FRAMEWORK_CUDA] = "Keep data on the GPU, send narrower types, or copy in a "
                                    "second stream while kernels run."}},
    [LAUNCHES] =
        {"tiny-launches",
         {[FRAMEWORK_CUDA] =
              "Give each launch more work, fuse kernels, or replay them as a CUDA graph.",
          [FRAMEWORK_CUPY] = "Work on larger arrays, or join operations with `cupy.fuse`.",
          [FRAMEWORK_JAX] =
              "Put the whole step under `jax.jit`, and loops in `jax.lax.scan` or `jax.vmap`.",
          [FRAMEWORK_PYTORCH] = "Use larger batches, or `torch.compile(mode=\"reduce-overhead\")`, "
                                "which fuses kernels and replays them as a CUDA graph."}},
    [FEW_BLOCKS] = {"few-blocks",
                    {[FRAMEWORK_CUDA] =
                         "Split the work over several blocks for each SM, of 128 threads or more, "
                         "or run such kernels side by side in streams.",
                     [FRAMEWORK_JAX] =
                         "Use larger arrays, or do many small problems at once with `jax.vmap`.",
                     [FRAMEWORK_PYTORCH] = "Use larger batches, or do many small problems in one "
                                           "call, as `torch.bmm` and `torch.vmap` do."}},
    [FP32_PRODUCTS] =
        {"fp32-products",
         {[FRAMEWORK_CUDA] = "If less precision will do, use 16-bit types, or from Ampere on "
                             "`CUBLAS_TF32_TENSOR_OP_MATH`.",
          [FRAMEWORK_CUPY] =
              "If less precision will do, use float16, or from Ampere on set `CUPY_TF32=1`.",
          [FRAMEWORK_JAX] =
              "If less precision will do, use bfloat16, or lower `jax_default_matmul_precision`.",
          [FRAMEWORK_PYTORCH] = "If less precision will do, use `torch.autocast`, or from Ampere "
                                "on `torch.set_float32_matmul_precision(\"high\")`."}},
    [TRAFFIC] =
        {"memory-traffic",
         {[FRAMEWORK_CUDA] =
              "Only moving fewer bytes helps much: fuse kernels that pass over the same data, use "
              "narrower types, and let neighbouring threads read neighbouring addresses.",
          [FRAMEWORK_JAX] =
              "Only moving fewer bytes helps much: put more under one `jax.jit`, or use bfloat16.",
          [FRAMEWORK_PYTORCH] = "Only moving fewer bytes helps much: fuse operations with "
                                "`torch.compile`, or use bfloat16."}},
    [LATENCY] = {"memory-latency",
                 {[FRAMEWORK_CUDA] =
                      "Keep more loads in flight: several elements or a 16-byte load for each "
                      "thread, and neighbouring addresses in a warp."}},
    [EXCHANGES] = {"communication",
                   {[FRAMEWORK_CUDA] =
                        "Overlap the exchanges with computing, and look for a GPU that the others "
                        "wait for. `gpugauge topo --measure` tests the links."}},
};

static bool matters(const struct conclusion *conclusion, double seconds)
{
    return seconds > 0 && seconds >= WORTH_SAYING * conclusion->profile->active_s;
}

static PRINTF_LIKE(4, 5) void advise(struct conclusion *conclusion, enum topic topic, double gain_s,
                                     const char *format, ...)
{
    struct pool *pool = conclusion->report->pool;
    struct profile_advice *item = record_new(&profile_advice_record, pool);
    const char *own = topics[topic].advice[conclusion->tally->framework];
    va_list arguments;
    va_start(arguments, format);
    *item = (struct profile_advice){topics[topic].id, pool_vprintf(pool, format, arguments),
                                    own ? own : topics[topic].advice[FRAMEWORK_CUDA], gain_s};
    va_end(arguments);
    POOL_PUSH(pool, conclusion->profile->advice, conclusion->profile->advice_count, item);
}

static void on_copies(struct conclusion *conclusion, enum time_cause cause)
{
    const struct tally *tally = conclusion->tally;
    double exposed_s = conclusion->cause_s[cause], bytes = 0, seconds = 0, pinned = UNKNOWN;
    if (!matters(conclusion, exposed_s))
        return;
    for (size_t i = 0; i < tally->work_count; i++) {
        const struct work_tally *work = tally->works[i];
        if (work->cause != cause)
            continue;
        const struct device *device =
            report_find_device(conclusion->report, work->gpu->device, NULL);
        bytes += work->bytes;
        seconds += work->seconds;
        pinned = device ? fmax(pinned,
                               measurements_value(&device->measurements, KIND_TRANSFER_H2D_PINNED))
                        : pinned;
    }

    bool pageable = cause == TIME_PAGEABLE_COPIES;
    const char *reach = known(pinned)
                            ? pool_printf(conclusion->report->pool,
                                          " Large pinned copies reach %s here.", RATE(pinned))
                            : "";
    advise(conclusion, pageable ? PAGEABLE : COPIES, exposed_s,
           "%s copies moved %s at %s, and for %s no kernel ran beside them.%s",
           pageable ? "Pageable" : "Pinned", quantity(bytes, UNIT_BYTES).text,
           RATE(bytes / seconds), SECONDS(exposed_s), reach);
}

static void on_launches(struct conclusion *conclusion)
{
    double gaps_s = conclusion->cause_s[TIME_LAUNCH_OVERHEAD], launches = 0, seconds = 0;
    double cost_s = gaps_s + conclusion->bound_s[BOUND_LAUNCH];
    for (size_t i = 0; i < conclusion->tally->work_count; i++) {
        launches += conclusion->tally->works[i]->launches;
        seconds += conclusion->tally->works[i]->seconds;
    }
    if (matters(conclusion, cost_s) && launches > 1)
        advise(conclusion, LAUNCHES, cost_s,
               "%s launches ran for %s on average, and the short gaps between them took %s.",
               grouped(launches, 0).text, SECONDS(seconds / launches), SECONDS(gaps_s));
}

/* The longest kernel that passes the test, or NULL, and the time of all that do. */
static const struct judged_kernel *kernels_that(const struct conclusion *conclusion,
                                                bool (*test)(const struct profiled_kernel *),
                                                double *seconds)
{
    const struct judged_kernel *longest = NULL;
    *seconds = 0;
    for (size_t i = 0; i < conclusion->profile->kernel_count; i++) {
        if (test(conclusion->kernels[i].shown)) {
            longest = longest ? longest : &conclusion->kernels[i];
            *seconds += conclusion->kernels[i].work->own_s;
        }
    }
    return matters(conclusion, *seconds) ? longest : NULL;
}

static bool lacks_threads(const struct profiled_kernel *kernel)
{
    return kernel->bound == BOUND_OCCUPANCY;
}

static bool waits_for_memory(const struct profiled_kernel *kernel)
{
    return kernel->bound == BOUND_MEMORY && !(kernel->memory_share < FULL_MEMORY);
}

static bool underuses_memory(const struct profiled_kernel *kernel)
{
    return kernel->bound == BOUND_MEMORY && kernel->memory_share < FULL_MEMORY;
}

/* The libraries' names tell the FP32 path. Any other product needs the counters to show it. */
static bool is_fp32_product(const struct profiled_kernel *kernel)
{
    const char *name = kernel->name;
    if (kernel->tensor_share > IDLE_PIPE)
        return false;
    if (strstr(name, "_sgemm") || strstr(name, "_scudnn") || strstr(name, "_ffma"))
        return true;
    return (strcasestr(name, "gemm") || strcasestr(name, "matmul")) &&
           kernel->fp32_share > BUSY_PIPE;
}

static void on_kernels(struct conclusion *conclusion)
{
    double seconds, active_s = conclusion->profile->active_s;
    const struct judged_kernel *kernel = kernels_that(conclusion, lacks_threads, &seconds);
    if (kernel)
        advise(conclusion, FEW_BLOCKS,
               seconds * (1 - (kernel->sms_used < 1 ? kernel->sms_used : kernel->shown->occupancy)),
               "%s has %s block%s of %.0f thread%s for %d SMs, which is %s of the threads that "
               "they can hold.",
               kernel->shown->name, grouped(kernel->shown->blocks, 0).text,
               kernel->shown->blocks == 1 ? "" : "s", kernel->shown->threads_per_block,
               kernel->shown->threads_per_block == 1 ? "" : "s", kernel->work->gpu->limits.sm_count,
               PERCENT(kernel->shown->occupancy));

    if ((kernel = kernels_that(conclusion, waits_for_memory, &seconds)))
        advise(conclusion, TRAFFIC, UNKNOWN,
               "Kernels that wait for memory took %s of the time, most of all %s.",
               PERCENT(seconds / active_s), kernel->shown->name);

    if ((kernel = kernels_that(conclusion, underuses_memory, &seconds)))
        advise(conclusion, LATENCY, seconds * (1 - kernel->shown->memory_share),
               "%s does little but move data, and reaches only %s of the memory's rate.",
               kernel->shown->name, PERCENT(kernel->shown->memory_share));

    if (!(kernel = kernels_that(conclusion, is_fp32_product, &seconds)))
        return;
    struct ceilings ceilings = ceilings_of(conclusion, kernel->work->gpu);
    if (ceilings.tensor > ceilings.fp32)
        advise(conclusion, FP32_PRODUCTS, seconds * (1 - ceilings.fp32 / ceilings.tensor),
               "Matrix products in FP32 took %s of the time and left the tensor cores idle, which "
               "are %.0f times as fast in 16 bits.",
               PERCENT(seconds / active_s), ceilings.tensor / ceilings.fp32);
}

static int largest_gain_first(const void *a, const void *b)
{
    const struct profile_advice *one = *(struct profile_advice *const *)a,
                                *other = *(struct profile_advice *const *)b;
    double difference = known_or(other->gain_s, 0) - known_or(one->gain_s, 0);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(one->id, other->id);
}

void add_advice_items(struct conclusion *conclusion)
{
    struct profile *profile = conclusion->profile;
    double waiting_s = conclusion->cause_s[TIME_WAITING_FOR_HOST];
    double exchanging_s = conclusion->cause_s[TIME_COMMUNICATION];
    if (matters(conclusion, waiting_s) && !conclusion->shared && !conclusion->misses_work)
        advise(conclusion, STARVED, waiting_s, "For %s the GPU had nothing to do.",
               SECONDS(waiting_s));
    if (matters(conclusion, exchanging_s))
        advise(conclusion, EXCHANGES, exchanging_s,
               "For %s the GPUs only exchanged data, or waited for each other.",
               SECONDS(exchanging_s));
    on_copies(conclusion, TIME_PAGEABLE_COPIES);
    on_copies(conclusion, TIME_COPIES);
    on_launches(conclusion);
    on_kernels(conclusion);
    if (profile->advice_count)
        qsort((void *)profile->advice, profile->advice_count, sizeof(void *), largest_gain_first);
}
