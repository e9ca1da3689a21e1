/* This card's own ceilings, and what its sensors saw. */
#include "model/kinds.h"
#include "profile/conclude.h"

#define SENSED_LIMIT 0.55 /* of a theoretical peak */
#define LEAST_SENSED 0.5

/* A figure that a neighbour disturbed, or that no full-rate instruction gave, is no ceiling. */
static double measured(const struct device *device, const char *id)
{
    const struct measurement *row = measurements_find(&device->measurements, id);
    bool sound = row && row->status == STATUS_OK && !row->disturbed &&
                 !facts_true(&row->conditions, CONDITION_LOWER_BOUND);
    return sound ? row->value : UNKNOWN;
}

static double per_cycle(const struct device *device, const char *peak_id)
{
    const struct peak *peak = device_find_peak(device, peak_id);
    return peak ? peak->value / known_or(peak->clock_hz, facts_number(&device->facts, FACT_CLOCK))
                : UNKNOWN;
}

static double sensed_share(const struct tally *tally, const struct device *device)
{
    const struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
    if (!row || !row->point_count)
        return UNKNOWN;
    double to_s = row->series[row->point_count - 1]->x, within_s = 0;
    double from_s = to_s - facts_number(&row->conditions, CONDITION_WATCHED);
    for (size_t i = 0; i < TALLY_STEPS; i++) {
        double overlap =
            fmin(to_s / tally->step_s, (double)i + 1) - fmax(from_s / tally->step_s, (double)i);
        within_s += tally->steps[i].kernels_s * fmax(overlap, 0);
    }
    double share = within_s / tally->cause_s[TIME_KERNELS];
    return share >= LEAST_SENSED ? share : UNKNOWN;
}

struct ceilings ceilings_of(const struct conclusion *conclusion, const struct gpu_tally *gpu)
{
    const struct report *report = conclusion->report;
    const struct device *device = report_find_device(report, gpu->device, NULL);
    if (!device)
        return (struct ceilings){NULL,    UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN,
                                 UNKNOWN, UNKNOWN, UNKNOWN, false};

    double memory = fmax(measured(device, KIND_MEMORY_READ), measured(device, KIND_MEMORY_TRIAD));
    return (struct ceilings){
        .device = device,
        .memory = known_or(memory, device_peak(device, PEAK_MEMORY)),
        .fp32 = known_or(measured(device, KIND_COMPUTE_FP32), device_peak(device, PEAK_FP32)),
        .tensor =
            known_or(measured(device, KIND_TENSOR_FP16), device_peak(device, PEAK_TENSOR_FP16)),
        .fp32_per_cycle = per_cycle(device, PEAK_FP32),
        .tensor_per_cycle = per_cycle(device, PEAK_TENSOR_FP16),
        .clock_hz = facts_number(&device->facts, FACT_CLOCK),
        .sensed_share = sensed_share(conclusion->tally, device),
        .shared = report_find_finding(report, FINDING_GPU_BUSY, device) != NULL,
    };
}

double sensed_s(const struct ceilings *ceilings, const char *condition)
{
    const struct measurement *row =
        ceilings->device ? measurements_find(&ceilings->device->measurements, KIND_ACTIVITY) : NULL;
    return row ? facts_number(&row->conditions, condition) *
                     facts_number(&row->conditions, CONDITION_WATCHED) / ceilings->sensed_share
               : UNKNOWN;
}

enum bound sensed_bound(const struct ceilings *ceilings, double seconds, double other_s)
{
    static const struct {
        const char *condition;
        enum bound bound;
    } units[] = {{CONDITION_MEMORY_SHARE, BOUND_MEMORY},
                 {CONDITION_TENSOR_SHARE, BOUND_TENSOR},
                 {CONDITION_FP32_SHARE, BOUND_COMPUTE},
                 {CONDITION_FP64_SHARE, BOUND_COMPUTE}};

    enum bound bound = BOUND_UNKNOWN;
    double most_s = SENSED_LIMIT * seconds + other_s;
    for (size_t i = 0; i < ARRAY_SIZE(units) && !ceilings->shared; i++) {
        if (sensed_s(ceilings, units[i].condition) > most_s) {
            most_s = sensed_s(ceilings, units[i].condition);
            bound = units[i].bound;
        }
    }
    return bound;
}
