/* Each kernel's rates, what bounds it, and what the run would gain without that. */
#include <stdlib.h>

#include "base/units.h"
#include "model/members.h"
#include "profile/conclude.h"

#define WARP_THREADS 32
#define MOST_ERROR 0.10 /* of a ceiling; a rate that is less sure is not given */
#define NOTHING 0.005   /* of a ceiling */
#define IMPOSSIBLE 1.15

/* Shares of a ceiling. */
#define AT_CEILING 0.60
#define NEAR_CEILING 0.50
#define IN_SIGHT 0.25

#define FEW_SMS 0.5
#define LOW_OCCUPANCY 0.15
#define LOWEST_OCCUPANCY 0.04 /* too few warps for any unit, as is known without counters */

static double known_if_given(int32_t limit)
{
    return limit > 0 ? limit : UNKNOWN;
}

static void set_shape(struct judged_kernel *kernel)
{
    const struct work_tally *work = kernel->work;
    const struct gpu_record *gpu = &work->gpu->limits;
    struct profiled_kernel *shown = kernel->shown;
    struct shape shape = work->shape;
    kernel->sms_used = UNKNOWN;
    if (!(shape.blocks > 0 && shape.threads_per_block > 0))
        return;

    double threads = ceil(shape.threads_per_block / WARP_THREADS) * WARP_THREADS;
    double sms = known_if_given(gpu->sm_count),
           threads_per_sm = known_if_given(gpu->threads_per_sm);
    double per_sm = fmin(threads_per_sm / threads, known_if_given(gpu->blocks_per_sm));
    per_sm = fmin(per_sm, known_if_given(gpu->registers_per_sm) / (threads * shape.registers));
    per_sm = fmin(per_sm, known_if_given(gpu->shared_bytes_per_sm) / shape.shared_bytes);

    shown->blocks = shape.blocks;
    shown->threads_per_block = shape.threads_per_block;
    shown->registers = shape.registers;
    shown->shared_bytes = shape.shared_bytes;
    shown->occupancy =
        fmin(shape.blocks, sms * fmax(floor(per_sm), 1)) * threads / (sms * threads_per_sm);
    kernel->sms_used = shape.blocks / sms;
}

static void take_estimate(struct profiled_kernel *shown, enum counter counter,
                          struct estimate found, double highest)
{
    double share = found.rate / highest, error = found.error / highest;
    if (!(error <= MOST_ERROR && share <= IMPOSSIBLE + error))
        return;
    if (counter == COUNTER_MEMORY) {
        shown->basis = RATES_COUNTERS;
        shown->memory_rate = found.rate;
        shown->memory_share = share;
        shown->memory_error = error;
    } else if (counter == COUNTER_TENSOR) {
        shown->tensor_share = share;
        shown->tensor_error = error;
    } else if (counter == COUNTER_FP32) {
        shown->fp32_share = share;
        shown->fp32_error = error;
    } else {
        *(counter == COUNTER_FP64 ? &shown->fp64_share : &shown->issue_share) = share;
    }
    if (share > NOTHING + error)
        shown->basis = RATES_COUNTERS;
}

static void fit_rates(struct conclusion *conclusion, const struct gpu_tally *gpu,
                      const struct ceilings *ceilings)
{
    const double highest[] = {
        [COUNTER_MEMORY] = ceilings->memory,
        [COUNTER_TENSOR] = ceilings->tensor / ceilings->tensor_per_cycle,
        [COUNTER_FP32] = ceilings->fp32 / ceilings->fp32_per_cycle,
        [COUNTER_FP64] = ceilings->clock_hz,
        [COUNTER_ISSUE] = ceilings->clock_hz,
    };
    for (enum counter counter = 0; counter < ARRAY_SIZE(highest); counter++) {
        if (!known(highest[counter]) || !fit_solve(gpu->fit, counter, highest[counter]))
            continue;
        for (size_t i = 0; i < conclusion->profile->kernel_count; i++) {
            const struct judged_kernel *kernel = &conclusion->kernels[i];
            struct fit_term terms[DURATION_CLASSES];
            size_t count = 0;
            for (size_t class = 0; kernel->work->gpu == gpu && class < DURATION_CLASSES; class ++)
                if (kernel->work->classes[class].seconds > 0)
                    terms[count++] = kernel->work->classes[class];
            if (count)
                take_estimate(kernel->shown, counter, fit_estimate(gpu->fit, terms, count),
                              highest[counter]);
        }
    }
}

static void declare(struct profiled_kernel *shown, struct declared_work work,
                    const struct ceilings *ceilings)
{
    double launches_a_second = shown->launches / shown->seconds;
    if (!known(work.tensor_flops) && known(ceilings->tensor) &&
        work.flops * launches_a_second > IMPOSSIBLE * ceilings->fp32) {
        work.tensor_flops = work.flops;
        work.flops = UNKNOWN;
    }

    shown->basis = RATES_DECLARED;
    shown->memory_rate = work.bytes * launches_a_second;
    shown->memory_share = shown->memory_rate / ceilings->memory;
    shown->fp32_share = work.flops * launches_a_second / ceilings->fp32;
    shown->tensor_share = work.tensor_flops * launches_a_second / ceilings->tensor;
    shown->memory_error = shown->fp32_error = shown->tensor_error = UNKNOWN;
}

static void apply_declared(struct conclusion *conclusion, const struct declared_work *declared,
                           const struct ceilings *ceilings)
{
    bool exact = declared_is_exact(declared, conclusion->tally), used = false, impossible = false;
    for (size_t i = 0; i < conclusion->profile->kernel_count; i++) {
        const struct judged_kernel *kernel = &conclusion->kernels[i];
        struct profiled_kernel *shown = kernel->shown;
        if (!declared_matches(declared, exact, kernel->work))
            continue;
        declare(shown, *declared, &ceilings[kernel->work->gpu->index]);
        used = true;
        impossible |=
            fmax(shown->memory_share, fmax(shown->fp32_share, shown->tensor_share)) > IMPOSSIBLE;
    }
    if (!used)
        report_add_note(conclusion->report, "No kernel matches '%s' of --work.", declared->pattern);
    if (impossible)
        report_add_note(conclusion->report,
                        "By --work, '%s' is faster than the card. Its data stays in the caches, or "
                        "the count is too high.",
                        declared->pattern);
}

static void place_on_roofline(struct profiled_kernel *shown, const struct ceilings *ceilings)
{
    bool tensor = shown->tensor_share > known_or(shown->fp32_share, 0);
    double share = tensor ? shown->tensor_share : shown->fp32_share;
    double error = tensor ? shown->tensor_error : shown->fp32_error;
    if (!(share > known_or(error, 0)))
        return;
    shown->flop_ceiling = tensor ? ceilings->tensor : ceilings->fp32;
    shown->flop_rate = share * shown->flop_ceiling;
    if (shown->memory_share > known_or(shown->memory_error, 0))
        shown->intensity = shown->flop_rate / shown->memory_rate;
}

/* Returns the highest share of a ceiling, which may be unknown. */
static double nearest_ceiling(const struct profiled_kernel *shown, enum bound *bound)
{
    double compute = fmax(shown->fp32_share, shown->fp64_share);
    double share = fmax(shown->memory_share, fmax(shown->tensor_share, compute));
    *bound = share == shown->memory_share   ? BOUND_MEMORY
             : share == shown->tensor_share ? BOUND_TENSOR
                                            : BOUND_COMPUTE;
    if (shown->issue_share > share && share < AT_CEILING && shown->issue_share >= AT_CEILING)
        *bound = BOUND_COMPUTE;
    return *bound == BOUND_COMPUTE ? fmax(share, shown->issue_share) : share;
}

/* Whether one unit is twice as busy as each of the others. */
static bool stands_out(const struct profiled_kernel *shown)
{
    double memory = shown->memory_share, tensor = known_or(shown->tensor_share, 0);
    double compute = fmax(shown->fp32_share, known_or(shown->fp64_share, 0));
    return memory > 2 * fmax(tensor, compute) || (tensor > 2 * memory && tensor > 2 * compute) ||
           (compute > 2 * memory && compute > 2 * tensor);
}

static void judge(struct judged_kernel *kernel, const struct ceilings *ceilings)
{
    const struct work_tally *work = kernel->work;
    struct profiled_kernel *shown = kernel->shown;
    if (work->cause == TIME_COMMUNICATION) {
        shown->bound = BOUND_COMMUNICATION;
        return;
    }

    /* Kernels that run side by side fill the GPU together. */
    double abreast = work->own_on_gpu_s > 0 ? fmax(work->seconds / work->own_on_gpu_s, 1) : 1;
    enum bound nearest;
    double share = nearest_ceiling(shown, &nearest) * abreast;
    bool complete = shown->basis == RATES_DECLARED ||
                    (known(shown->memory_share) && known(shown->fp32_share + shown->issue_share));
    double occupancy = shown->occupancy * abreast;
    kernel->sms_used *= abreast;

    bool tiny = work->tiny_s > work->seconds / 2, few_blocks = kernel->sms_used < FEW_SMS;
    bool few_threads = few_blocks || occupancy < (complete ? LOW_OCCUPANCY : LOWEST_OCCUPANCY);
    bool is_near = share >= NEAR_CEILING && !few_blocks;
    bool in_sight = share >= IN_SIGHT && !tiny && !few_threads && stands_out(shown);
    if (share >= AT_CEILING || (complete && (is_near || in_sight)))
        shown->bound = nearest;
    else if (tiny)
        shown->bound = BOUND_LAUNCH;
    else if (few_threads)
        shown->bound = BOUND_OCCUPANCY;
    else if (!complete)
        shown->bound =
            sensed_bound(ceilings, work->own_on_gpu_s, work->gpu->kernels_s - work->own_on_gpu_s);
    if ((complete && known(share)) || share >= AT_CEILING)
        shown->gain_s = work->own_s * fmax(1 - share, 0);
}

static int longest_first(const void *a, const void *b)
{
    const struct work_tally *one = ((const struct judged_kernel *)a)->work,
                            *other = ((const struct judged_kernel *)b)->work;
    return one->seconds != other->seconds
               ? (one->seconds < other->seconds) - (one->seconds > other->seconds)
               : strcmp(one->name, other->name);
}

/* Like names are numbered in the order of their symbols, which holds from run to run. */
static const char *unique_name(const struct conclusion *conclusion, size_t count, size_t index)
{
    const struct work_tally *work = conclusion->kernels[index].work;
    size_t before = 0;
    for (size_t i = 0; i < count; i++) {
        const struct work_tally *other = conclusion->kernels[i].work;
        if (other->gpu != work->gpu || !text_equal(other->name, work->name))
            continue;
        int order = strcmp(other->symbol ? other->symbol : "", work->symbol ? work->symbol : "");
        before += order < 0 || (order == 0 && i < index);
    }
    struct pool *pool = conclusion->report->pool;
    return before ? pool_printf(pool, "%s #%zu", work->name, before + 1)
                  : pool_strdup(pool, work->name);
}

static void list_kernels(struct conclusion *conclusion)
{
    const struct tally *tally = conclusion->tally;
    struct profile *profile = conclusion->profile;
    struct pool *pool = conclusion->report->pool;
    size_t count = 0;
    for (size_t i = 0; i < tally->work_count; i++)
        if (tally->works[i]->cause == TIME_KERNELS || tally->works[i]->cause == TIME_COMMUNICATION)
            POOL_PUSH(pool, conclusion->kernels, count,
                      (struct judged_kernel){.work = tally->works[i]});
    if (count)
        qsort(conclusion->kernels, count, sizeof(*conclusion->kernels), longest_first);

    for (size_t i = 0; i < count; i++) {
        const struct work_tally *work = conclusion->kernels[i].work;
        struct profiled_kernel *shown = conclusion->kernels[i].shown =
            record_new(&profiled_kernel_record, pool);
        shown->name = unique_name(conclusion, count, i);
        shown->symbol =
            text_equal(work->symbol, shown->name) ? NULL : pool_strdup(pool, work->symbol);
        shown->device = work->gpu->device;
        shown->launches = work->launches;
        shown->seconds = work->seconds;
        set_shape(&conclusion->kernels[i]);
        POOL_PUSH(pool, profile->kernels, profile->kernel_count, shown);
    }
}

void add_kernels(struct conclusion *conclusion)
{
    const struct tally *tally = conclusion->tally;
    struct ceilings ceilings[MOST_GPUS];
    list_kernels(conclusion);
    for (size_t i = 0; i < tally->gpu_count; i++) {
        ceilings[i] = ceilings_of(conclusion, tally->gpus[i]);
        if (tally->gpus[i]->fit && !ceilings[i].shared)
            fit_rates(conclusion, tally->gpus[i], &ceilings[i]);
    }
    for (size_t i = 0; i < conclusion->declared_count; i++)
        apply_declared(conclusion, &conclusion->declared[i], ceilings);

    for (size_t i = 0; i < conclusion->profile->kernel_count; i++) {
        struct judged_kernel *kernel = &conclusion->kernels[i];
        const struct work_tally *work = kernel->work;
        struct profiled_kernel *shown = kernel->shown;
        const struct ceilings *own = &ceilings[work->gpu->index];
        if (shown->basis == RATES_TIMING)
            shown->tensor_share = shown->tensor_error = shown->fp32_share = shown->fp32_error =
                shown->fp64_share = shown->issue_share = UNKNOWN;
        if (shown->basis == RATES_TIMING && work->cause == TIME_KERNELS &&
            work->route != ROUTE_COUNT) {
            double traffic = work->bytes * (work->route == ROUTE_FILL ? 1 : 2);
            declare(shown, (struct declared_work){NULL, traffic / work->launches, UNKNOWN, UNKNOWN},
                    own);
        }
        place_on_roofline(shown, own);
        judge(kernel, own);
        conclusion->bound_s[shown->bound] += work->cause == TIME_KERNELS ? work->own_s : 0;
    }
}
