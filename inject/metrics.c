/* The metrics that each chip can sample in a single pass. */
#include "inject.h"

#define PERCENT_OF(metric) metric ".avg.pct_of_peak_sustained_elapsed"
#define TRIAGE(metric) PERCENT_OF("TPC.TriageCompute." metric)

#define HBM_STACK_BITS 1024

#define MEMORY_BYTES "dram__bytes.sum"
#define MEMORY_BUSY_CYCLES "dram__cycles_active.avg"
#define SM_CYCLES "sm__cycles_elapsed.avg"
#define TENSOR "sm__pipe_tensor_cycles_active_realtime"
#define FMA "sm__inst_executed_pipe_fma_realtime"
#define FMA_CYCLES "sm__pipe_fma_cycles_active_realtime"
#define FP64 "sm__pipe_fp64_cycles_active_realtime"
#define ISSUE "sm__inst_executed_realtime"
#define CONSUMER_FMA PERCENT_OF("SM_C.TriageAC.smsp__inst_executed_pipe_fma")

static const struct metric_set {
    const char *chips;    /* the start of their names */
    const char *pipes[4]; /* tensor, FP32, FP64 and issue */
} metric_sets[] = {
    {"TU", {NULL, PERCENT_OF(FMA), NULL, PERCENT_OF(ISSUE)}},
    {"GA100", {PERCENT_OF(TENSOR), PERCENT_OF(FMA), NULL, PERCENT_OF(ISSUE)}},
    {"GA10", {PERCENT_OF(TENSOR), CONSUMER_FMA, NULL, PERCENT_OF(ISSUE)}},
    {"AD10", {PERCENT_OF(TENSOR "_v2"), CONSUMER_FMA, NULL, PERCENT_OF(ISSUE)}},
    {"GH100", {TRIAGE(TENSOR), TRIAGE(FMA), TRIAGE(FP64), TRIAGE(ISSUE)}},
    {"GB10", {TRIAGE(TENSOR), TRIAGE(FMA_CYCLES), TRIAGE(FP64), TRIAGE(ISSUE)}},
    {"GB11", {TRIAGE(TENSOR), TRIAGE(FMA_CYCLES), NULL, TRIAGE(ISSUE)}},
    {"GB20", {PERCENT_OF(TENSOR), PERCENT_OF(FMA_CYCLES), NULL, PERCENT_OF(ISSUE)}},
    {"", {NULL, NULL, NULL, NULL}},
};

static bool is_offered(void *host, const char *name)
{
    struct pti_metric metric = {PTI_SIZE(pti_metric, type), .host = host, .name = name};
    return name && cupti.cuptiProfilerHostGetMetricProperties(&metric) == PTI_SUCCESS;
}

static void add(struct metrics *metrics, enum counter counter, const char *name)
{
    metrics->counters[metrics->count] = counter;
    metrics->names[metrics->count++] = name;
}

/* A busy cycle moves the bus's width twice. The driver says 6,016 bits of an H200's six stacks. */
static double memory_cycle_bytes(int32_t bus_bits)
{
    double bits = bus_bits > 0 ? bus_bits : UNKNOWN;
    if (bits > HBM_STACK_BITS)
        bits = ceil(bits / HBM_STACK_BITS) * HBM_STACK_BITS;
    return 2 * bits / 8;
}

struct metrics metrics_choose(void *host, const char *chip, int32_t memory_bus_bits)
{
    const struct metric_set *set = metric_sets;
    while (!text_starts(chip, set->chips))
        set++;

    /* CUPTI counts bytes from 12.9 on. */
    bool counts_bytes = is_offered(host, MEMORY_BYTES);
    struct metrics metrics = {.memory_unit_bytes =
                                  counts_bytes ? 1 : memory_cycle_bytes(memory_bus_bits)};
    add(&metrics, COUNTER_MEMORY, counts_bytes ? MEMORY_BYTES : MEMORY_BUSY_CYCLES);
    for (enum counter pipe = COUNTER_TENSOR; pipe <= COUNTER_ISSUE; pipe++)
        if (is_offered(host, set->pipes[pipe - COUNTER_TENSOR]))
            add(&metrics, pipe, set->pipes[pipe - COUNTER_TENSOR]);
    add(&metrics, COUNTER_CYCLES, SM_CYCLES);
    return metrics;
}

void metrics_to_amounts(const struct metrics *metrics, const double *values,
                        float amounts[COUNTER_COUNT])
{
    double cycles = values[metrics->count - 1];
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        amounts[i] = (float)UNKNOWN;
    amounts[COUNTER_MEMORY] = (float)(values[0] * metrics->memory_unit_bytes);
    for (size_t i = 1; i < metrics->count - 1; i++)
        amounts[metrics->counters[i]] = (float)(values[i] / 100 * cycles);
    amounts[COUNTER_CYCLES] = (float)cycles;
}
