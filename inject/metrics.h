/* The metrics that each chip can sample in a single pass. */
#ifndef GG_INJECT_METRICS_H
#define GG_INJECT_METRICS_H

#include "base/common.h"
#include "profile/records.h"

#define PERCENT_OF(metric) metric ".avg.pct_of_peak_sustained_elapsed"
#define TRIAGE(metric) PERCENT_OF("TPC.TriageCompute." metric)

struct metric_set {
    const char *chips; /* the start of their names */
    const char *names[COUNTER_COUNT];
};

#define METRICS(chips, tensor, fp32, fp64, issue)                                                  \
    {                                                                                              \
        chips,                                                                                     \
        {                                                                                          \
            "dram__bytes.sum", tensor, fp32, fp64, issue, "sm__cycles_elapsed.avg"                 \
        }                                                                                          \
    }

#define TENSOR "sm__pipe_tensor_cycles_active_realtime"
#define FMA "sm__inst_executed_pipe_fma_realtime"
#define FMA_CYCLES "sm__pipe_fma_cycles_active_realtime"
#define FP64 "sm__pipe_fp64_cycles_active_realtime"
#define ISSUE "sm__inst_executed_realtime"
#define CONSUMER_FMA PERCENT_OF("SM_C.TriageAC.smsp__inst_executed_pipe_fma")

static const struct metric_set metric_sets[] = {
    METRICS("TU", NULL, PERCENT_OF(FMA), NULL, PERCENT_OF(ISSUE)),
    METRICS("GA100", PERCENT_OF(TENSOR), PERCENT_OF(FMA), NULL, PERCENT_OF(ISSUE)),
    METRICS("GA10", PERCENT_OF(TENSOR), CONSUMER_FMA, NULL, PERCENT_OF(ISSUE)),
    METRICS("AD10", PERCENT_OF(TENSOR "_v2"), CONSUMER_FMA, NULL, PERCENT_OF(ISSUE)),
    METRICS("GH100", TRIAGE(TENSOR), TRIAGE(FMA), TRIAGE(FP64), TRIAGE(ISSUE)),
    METRICS("GB10", TRIAGE(TENSOR), TRIAGE(FMA_CYCLES), TRIAGE(FP64), TRIAGE(ISSUE)),
    METRICS("GB11", TRIAGE(TENSOR), TRIAGE(FMA_CYCLES), NULL, TRIAGE(ISSUE)),
    METRICS("GB20", PERCENT_OF(TENSOR), PERCENT_OF(FMA_CYCLES), NULL, PERCENT_OF(ISSUE)),
    METRICS("", NULL, NULL, NULL, NULL),
};

static inline const struct metric_set *metrics_of(const char *chip)
{
    const struct metric_set *set = metric_sets;
    while (!text_starts(chip, set->chips))
        set++;
    return set;
}

#endif
