/* The account of the time, its bottleneck, the GPUs and the timeline. */
#include "profile/conclude.h"

#include <stdlib.h>

#include "diagnose/activity.h"
#include "model/kinds.h"
#include "model/members.h"

#define EARLY 0.15 /* of all the GPU's work */
#define UNUSUAL 4  /* times the longest of the later waits */
#define FEW_LAUNCHES 3

/*
 * Libraries load and compilers run between a program's first kernels. So start-up also has the
 * waits until new kernels stop coming, and any unusual wait, as long as little work has been done.
 */
static double warm_up_s(const struct tally *tally)
{
    double early_s = 0, warming_s = 0;
    for (size_t i = 0; i < tally->work_count; i++)
        early_s += EARLY * tally->works[i]->own_s;
    for (size_t i = 0; i < tally->work_count; i++) {
        const struct work_tally *work = tally->works[i];
        bool ends_a_loop = work->launches < FEW_LAUNCHES && work->first.waits > KEPT_WAITS;
        if (work->first.working_s <= early_s && !ends_a_loop)
            warming_s = fmax(warming_s, work->first.waiting_s);
    }

    const struct wait *waits = tally->longest_waits, *end = waits + KEPT_WAITS;
    double usual_s = INFINITY, unusual_s = 0;
    for (const struct wait *wait = waits; wait < end; wait++)
        usual_s = fmin(usual_s, wait->seconds);
    for (const struct wait *wait = waits; wait < end; wait++)
        if (wait->end.working_s > early_s)
            usual_s = fmax(usual_s, wait->seconds);
    for (const struct wait *wait = waits; wait < end; wait++)
        if (wait->end.waiting_s > warming_s && wait->seconds > UNUSUAL * usual_s)
            unusual_s += wait->seconds;
    return warming_s + unusual_s;
}

static void account_by_trace(struct conclusion *conclusion)
{
    const struct tally *tally = conclusion->tally;
    double *cause_s = conclusion->cause_s, warming_s = warm_up_s(tally);
    memcpy(cause_s, tally->cause_s, sizeof(tally->cause_s));
    cause_s[TIME_START_UP] += warming_s;
    cause_s[TIME_WAITING_FOR_HOST] = fmax(cause_s[TIME_WAITING_FOR_HOST] - warming_s, 0);
}

/*
 * Any loss counts, since CUPTI leaves out the kernels of a graph without counting them. A lone
 * process that was taken over leaves no gaps: the trace ends with it.
 */
static bool misses_work(const struct tally *tally)
{
    return tally->lost_launches > 0 || tally->said[INJECT_NO_CUPTI] ||
           tally->said[INJECT_TRACE_REFUSED] ||
           (tally->taken_over_count && tally->process_count > 1);
}

static enum bound longest_of(const double *bound_s)
{
    enum bound longest = BOUND_UNKNOWN;
    for (enum bound bound = 0; bound <= BOUND_COMMUNICATION; bound++)
        longest = bound_s[bound] > bound_s[longest] ? bound : longest;
    return longest;
}

/* First whether it is the kernels at all, since their bounds would split their vote. */
static enum bound bottleneck_by_trace(const struct conclusion *conclusion)
{
    const double *cause_s = conclusion->cause_s;
    double kernels_s[BOUND_COMMUNICATION + 1];
    memcpy(kernels_s, conclusion->bound_s, sizeof(kernels_s));
    kernels_s[BOUND_LAUNCH] = 0;
    const double parts_s[BOUND_COMMUNICATION + 1] = {
        [BOUND_UNKNOWN] = cause_s[TIME_KERNELS] - conclusion->bound_s[BOUND_LAUNCH],
        [BOUND_LAUNCH] = cause_s[TIME_LAUNCH_OVERHEAD] + conclusion->bound_s[BOUND_LAUNCH],
        [BOUND_HOST] = cause_s[TIME_WAITING_FOR_HOST],
        [BOUND_TRANSFER] = cause_s[TIME_COPIES] + cause_s[TIME_PAGEABLE_COPIES],
        [BOUND_COMMUNICATION] = cause_s[TIME_COMMUNICATION],
    };
    enum bound bound = longest_of(parts_s);
    if (bound == BOUND_HOST && (conclusion->shared || conclusion->misses_work))
        return BOUND_UNKNOWN;
    if (bound == BOUND_UNKNOWN)
        bound = longest_of(kernels_s);
    if (bound != BOUND_UNKNOWN || !conclusion->profile->kernel_count)
        return bound;

    const struct gpu_tally *gpu = conclusion->kernels[0].work->gpu;
    struct ceilings ceilings = ceilings_of(conclusion, gpu);
    return sensed_bound(&ceilings, gpu->kernels_s, 0);
}

static double within_one(double share)
{
    return share > 1 ? 1 : share;
}

static void add_gpu(struct conclusion *conclusion, const char *id, double busy_s,
                    const struct ceilings *ceilings)
{
    struct profile *profile = conclusion->profile;
    struct profiled_gpu *gpu = record_new(&profiled_gpu_record, conclusion->report->pool);
    double active_s = profile->active_s > 0 ? profile->active_s : UNKNOWN;
    gpu->device = id;
    gpu->memory_ceiling = ceilings->memory;
    gpu->fp32_ceiling = ceilings->fp32;
    gpu->tensor_ceiling = ceilings->tensor;
    gpu->busy_share = within_one(busy_s / active_s);
    if (conclusion->cause_s[TIME_NOT_SEEN] == 0) {
        gpu->sm_share = within_one(sensed_s(ceilings, CONDITION_SM_SHARE) / active_s);
        gpu->tensor_share = within_one(sensed_s(ceilings, CONDITION_TENSOR_SHARE) / active_s);
        gpu->fp32_share = within_one(sensed_s(ceilings, CONDITION_FP32_SHARE) / active_s);
        gpu->memory_share = within_one(sensed_s(ceilings, CONDITION_MEMORY_SHARE) / active_s);
    }
    POOL_PUSH(conclusion->report->pool, profile->gpus, profile->gpu_count, gpu);
}

static struct profile_step *add_step(struct conclusion *conclusion, double start_s)
{
    struct profile_step *step = record_new(&profile_step_record, conclusion->report->pool);
    step->start_s = start_s;
    POOL_PUSH(conclusion->report->pool, conclusion->profile->timeline,
              conclusion->profile->step_count, step);
    return step;
}

static int by_device(const void *a, const void *b)
{
    return strverscmp((*(struct profiled_gpu *const *)a)->device,
                      (*(struct profiled_gpu *const *)b)->device);
}

static void add_traced_gpus(struct conclusion *conclusion)
{
    const struct tally *tally = conclusion->tally;
    struct ceilings ceilings[MOST_GPUS];
    for (size_t g = 0; g < tally->gpu_count; g++) {
        ceilings[g] = ceilings_of(conclusion, tally->gpus[g]);
        conclusion->shared |= ceilings[g].shared;
        if (tally->gpus[g]->busy_s > 0)
            add_gpu(conclusion, tally->gpus[g]->device, tally->gpus[g]->busy_s, &ceilings[g]);
    }

    if (conclusion->profile->gpu_count)
        qsort((void *)conclusion->profile->gpus, conclusion->profile->gpu_count, sizeof(void *),
              by_device);

    double seen_s = conclusion->profile->wall_s - conclusion->cause_s[TIME_NOT_SEEN];
    for (size_t i = 0; i < TALLY_STEPS && (double)i * tally->step_s < seen_s; i++) {
        struct profile_step *step = add_step(conclusion, (double)i * tally->step_s);
        double seconds = fmin(tally->step_s, seen_s - step->start_s);
        double memory_s = 0, tensor_s = 0, fp32_s = 0, sampled_s = 0;
        for (size_t g = 0; g < tally->gpu_count; g++) {
            const double *amounts = tally->gpus[g]->steps[i].amounts;
            if (!(tally->gpus[g]->busy_s > 0))
                continue;
            sampled_s += tally->gpus[g]->steps[i].sampled_s;
            memory_s += amounts[COUNTER_MEMORY] / ceilings[g].memory;
            tensor_s += amounts[COUNTER_TENSOR] * ceilings[g].tensor_per_cycle / ceilings[g].tensor;
            fp32_s += amounts[COUNTER_FP32] * ceilings[g].fp32_per_cycle / ceilings[g].fp32;
        }
        step->kernel_share = within_one(tally->steps[i].kernels_s / seconds);
        step->copy_share = within_one(tally->steps[i].copies_s / seconds);
        step->memory_share = within_one(memory_s / sampled_s);
        step->tensor_share = within_one(tensor_s / sampled_s);
        step->fp32_share = within_one(fp32_s / sampled_s);
    }
}

static const struct measurement *activity_of(const struct device *device)
{
    const struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
    return row && row->status == STATUS_OK && row->value > 0 && row->point_count ? row : NULL;
}

/* The driver's utilisation says when a kernel ran, and no more. */
static void account_by_sensors(struct conclusion *conclusion, const struct measurement *row)
{
    double *cause_s = conclusion->cause_s, wall_s = conclusion->profile->wall_s, idle_s = 0;
    double from_s =
        row->series[row->point_count - 1]->x - facts_number(&row->conditions, CONDITION_WATCHED);
    from_s = fmin(fmax(from_s, 0), wall_s);
    cause_s[row->series[0]->value > 0 ? TIME_NOT_SEEN : TIME_START_UP] = from_s;

    for (size_t i = 0; i < row->point_count && from_s < wall_s; i++) {
        const struct point *point = row->series[i];
        double seconds = fmin(point->x, wall_s) - from_s,
               busy = within_one(known_or(point->value, 0));
        struct profile_step *step = add_step(conclusion, from_s);
        step->kernel_share = point->value;
        step->memory_share = facts_number(&point->conditions, CONDITION_MEMORY_SHARE);
        step->tensor_share = facts_number(&point->conditions, CONDITION_TENSOR_SHARE);
        step->fp32_share = facts_number(&point->conditions, CONDITION_FP32_SHARE);

        idle_s += seconds * (1 - busy);
        if (busy > 0) {
            cause_s[cause_s[TIME_KERNELS] > 0 ? TIME_WAITING_FOR_HOST : TIME_START_UP] += idle_s;
            cause_s[TIME_KERNELS] += seconds * busy;
            idle_s = 0;
        }
        from_s += seconds;
    }
}

static const struct device *busiest_by_sensors(const struct report *report)
{
    const struct device *busiest = NULL;
    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurement *row = activity_of(report->devices[i]);
        if (row && (!busiest || row->value > activity_of(busiest)->value))
            busiest = report->devices[i];
    }
    return busiest;
}

/* What is left of the wall time is the exit, unless the end was not watched. */
static void close_account(struct conclusion *conclusion, bool end_seen)
{
    struct profile *profile = conclusion->profile;
    struct pool *pool = conclusion->report->pool;
    double *cause_s = conclusion->cause_s, rest_s = profile->wall_s;
    for (enum time_cause cause = 0; cause < TIME_CAUSE_COUNT; cause++)
        rest_s -= cause_s[cause];
    cause_s[end_seen ? TIME_EXIT : TIME_NOT_SEEN] += fmax(rest_s, 0);

    profile->active_s = 0;
    for (enum time_cause cause = 0; cause < TIME_CAUSE_COUNT; cause++) {
        if (!(cause_s[cause] > 0))
            continue;
        struct account_entry *entry = record_new(&account_entry_record, pool);
        *entry = (struct account_entry){cause, cause_s[cause]};
        POOL_PUSH(pool, profile->account, profile->account_count, entry);
        profile->active_s += cause > TIME_START_UP && cause < TIME_EXIT ? cause_s[cause] : 0;
    }
}

static void answer_by_sensors(struct conclusion *conclusion)
{
    const struct report *report = conclusion->report;
    struct profile *profile = conclusion->profile;
    const struct device *busiest = busiest_by_sensors(report);
    if (!busiest) {
        profile->answer = conclusion->tally->taken_over_count || conclusion->misses_work
                              ? "Too little of the run was seen to say what limits it."
                              : "No work of this program was seen on a GPU.";
        return;
    }
    struct activity_answer answer = activity_answer(report->pool, busiest);
    profile->bottleneck = answer.bottleneck;
    profile->answer = pool_printf(report->pool, "By its sensors, the GPU was %s. %s", answer.state,
                                  answer.evidence);
}

static void add_sensed_gpus(struct conclusion *conclusion)
{
    const struct report *report = conclusion->report;
    const struct device *busiest = busiest_by_sensors(report);
    if (busiest)
        account_by_sensors(conclusion, activity_of(busiest));
    close_account(conclusion, busiest != NULL);

    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurement *row = activity_of(report->devices[i]);
        if (row)
            add_gpu(conclusion, report->devices[i]->id,
                    row->value * facts_number(&row->conditions, CONDITION_WATCHED),
                    &(struct ceilings){report->devices[i], UNKNOWN, UNKNOWN, UNKNOWN,
                                       .sensed_share = 1});
    }
}

void conclude(struct conclusion *conclusion)
{
    static const char *const frameworks[FRAMEWORK_COUNT] = {
        [FRAMEWORK_CUPY] = "CuPy", [FRAMEWORK_JAX] = "JAX", [FRAMEWORK_PYTORCH] = "PyTorch"};
    const struct tally *tally = conclusion->tally;
    struct profile *profile = conclusion->profile;
    profile->framework = frameworks[tally->framework];
    if (tally->work_count) {
        profile->tier = TIER_TRACE;
        for (size_t i = 0; i < tally->gpu_count; i++)
            profile->tier = tally->gpus[i]->fit ? TIER_COUNTERS : profile->tier;
        conclusion->misses_work = misses_work(tally);
        account_by_trace(conclusion);
        close_account(conclusion, !tally->taken_over_count && !conclusion->misses_work);
        add_kernels(conclusion);
        add_traced_gpus(conclusion);
    } else {
        add_sensed_gpus(conclusion);
    }

    if (tally->work_count && profile->active_s >= conclusion->cause_s[TIME_NOT_SEEN]) {
        profile->bottleneck = bottleneck_by_trace(conclusion);
        set_answer(conclusion);
        add_advice_items(conclusion);
    } else {
        answer_by_sensors(conclusion);
        if (profile->tier == TIER_SENSORS && profile->bottleneck == BOUND_HOST)
            add_advice_items(conclusion);
    }
    name_sick_machine(conclusion);
    explain_limits(conclusion);
}
