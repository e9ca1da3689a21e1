/* The answer in a sentence or two, and what kept the profile from saying more. */
#include "base/units.h"
#include "profile/conclude.h"

#define PERCENT(share) quantity(share, UNIT_RATIO).text
#define SECONDS(seconds) quantity(seconds, UNIT_SECONDS).text

static const char *of_kernels(const struct conclusion *conclusion)
{
    static const char *const limits[] = {
        [BOUND_MEMORY] = "bound by memory bandwidth",
        [BOUND_TENSOR] = "bound by the tensor cores",
        [BOUND_COMPUTE] = "bound by arithmetic",
        [BOUND_OCCUPANCY] = "with too few threads to fill it",
    };
    const struct profile *profile = conclusion->profile;
    struct pool *pool = conclusion->report->pool;
    enum bound bound = profile->bottleneck;
    double kernels_s = conclusion->cause_s[TIME_KERNELS], gain_s = 0, rated_s = 0;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        gain_s += known_or(profile->kernels[i]->gain_s, 0);
        rated_s += known(profile->kernels[i]->gain_s) ? conclusion->kernels[i].work->own_s : 0;
    }

    const char *gain =
        rated_s > 0.9 * kernels_s
            ? pool_printf(pool, " Bringing every kernel to its ceiling would save %s.",
                          PERCENT(gain_s / profile->active_s))
            : "";
    if (bound == BOUND_UNKNOWN)
        return pool_printf(pool, "Kernels ran %s of the time, and %s.%s",
                           PERCENT(kernels_s / profile->active_s),
                           rated_s > kernels_s / 2 ? "most are far from every ceiling"
                                                   : "what bounds them is not known",
                           gain);
    if (conclusion->bound_s[bound] < conclusion->bound_s[BOUND_UNKNOWN])
        return pool_printf(pool, "The GPU spent %s of the time in kernels %s, taken together.",
                           PERCENT(kernels_s / profile->active_s), limits[bound]);

    const char *parts =
        pool_printf(pool, "%s of the time in kernels %s",
                    PERCENT(conclusion->bound_s[bound] / profile->active_s), limits[bound]);
    for (enum bound other = BOUND_MEMORY; other <= BOUND_OCCUPANCY; other++)
        if (other != bound && conclusion->bound_s[other] > conclusion->bound_s[bound] / 2)
            parts =
                pool_printf(pool, "%s, %s in ones %s", parts,
                            PERCENT(conclusion->bound_s[other] / profile->active_s), limits[other]);
    return pool_printf(pool, "The GPU spent %s.%s", parts, gain);
}

static const char *of_active_time(const struct conclusion *conclusion)
{
    struct pool *pool = conclusion->report->pool;
    const double *cause_s = conclusion->cause_s;
    double active_s = conclusion->profile->active_s;
    const char *kernels = pool_printf(pool, "Faster kernels can save %s at most.",
                                      PERCENT(cause_s[TIME_KERNELS] / active_s));
    if (conclusion->shared && conclusion->profile->bottleneck == BOUND_UNKNOWN)
        return pool_printf(pool,
                           "Kernels ran %s of the time, in turn with another program's. What looks "
                           "like waiting may be its turns.",
                           PERCENT(cause_s[TIME_KERNELS] / active_s));
    if (conclusion->misses_work && conclusion->profile->bottleneck == BOUND_UNKNOWN)
        return pool_printf(pool,
                           "Kernels were seen for %s of the time. What looks like waiting may be "
                           "work that could not be traced.",
                           PERCENT(cause_s[TIME_KERNELS] / active_s));
    switch (conclusion->profile->bottleneck) {
    case BOUND_HOST:
        return pool_printf(pool, "The GPU waited for the host %s of the time. %s",
                           PERCENT(cause_s[TIME_WAITING_FOR_HOST] / active_s), kernels);
    case BOUND_LAUNCH:
        return pool_printf(
            pool,
            "Tiny launches and the gaps between them took %s of the time. Fewer and larger ones "
            "would save most of that.",
            PERCENT((cause_s[TIME_LAUNCH_OVERHEAD] + conclusion->bound_s[BOUND_LAUNCH]) /
                    active_s));
    case BOUND_TRANSFER:
        return pool_printf(
            pool, "Copies between the host and the GPU took %s of the time%s. %s",
            PERCENT((cause_s[TIME_COPIES] + cause_s[TIME_PAGEABLE_COPIES]) / active_s),
            cause_s[TIME_PAGEABLE_COPIES] > cause_s[TIME_COPIES] ? ", mostly with pageable memory"
                                                                 : "",
            kernels);
    case BOUND_COMMUNICATION:
        return pool_printf(pool, "Communication between GPUs took %s of the time. %s",
                           PERCENT(cause_s[TIME_COMMUNICATION] / active_s), kernels);
    default:
        return of_kernels(conclusion);
    }
}

void set_answer(struct conclusion *conclusion)
{
    const struct report *report = conclusion->report;
    struct profile *profile = conclusion->profile;
    const double *cause_s = conclusion->cause_s;
    const char *answer =
        profile->active_s > 0 ? of_active_time(conclusion) : "The GPU did next to nothing.";
    if (profile->active_s < profile->wall_s / 2)
        answer = pool_printf(report->pool, "%s It was active for only %s; start-up took %s.",
                             answer, SECONDS(profile->active_s), SECONDS(cause_s[TIME_START_UP]));
    profile->answer = answer;
}

void name_sick_machine(struct conclusion *conclusion)
{
    const struct report *report = conclusion->report;
    const char *ids = NULL;
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        if (finding->severity != SEVERITY_INFO && finding->device &&
            !text_equal(finding->id, FINDING_NOT_MEASURED) && !(ids && strstr(ids, finding->id)))
            ids = pool_join(report->pool, ids, ", ", finding->id);
    }
    if (ids)
        conclusion->profile->answer =
            pool_printf(report->pool, "%s The machine has a problem of its own: see %s.",
                        conclusion->profile->answer, ids);
}

static const char *for_counters(struct pool *pool, const struct tally *tally)
{
    unsigned refusal = tally->details[INJECT_COUNTERS_REFUSED];
    if (tally->said[INJECT_COUNTERS_UNWANTED])
        return "a run without --no-counters";
    if (tally->said[INJECT_COUNTERS_TOO_OLD])
        return "CUPTI 12.6 or later, and a GPU from Turing on";
    if (!tally->said[INJECT_COUNTERS_REFUSED])
        return "a run long enough to be sampled";
    if (refusal == REFUSED_PRIVILEGES || refusal == REFUSED_VIRTUAL_PRIVILEGES)
        return "the right to use them: root, CAP_SYS_ADMIN in a container, or the driver's option "
               "NVreg_RestrictProfilingToAdminUsers=0";
    if (refusal == REFUSED_BUSY)
        return "that no other program holds them, such as Nsight or DCGM (`dcgmi profile --pause`)";
    return pool_printf(pool,
                       "a GPU from Turing on, a system that allows them, and no other program that "
                       "holds them (CUPTI refused with status %u)",
                       refusal);
}

static const char *for_a_trace(struct pool *pool, const struct tally *tally)
{
    if (tally->said[INJECT_NO_CUPTI])
        return "The time of each kernel needs NVIDIA's CUPTI, and the program's environment has "
               "none that suits the driver. "
               "It comes with the CUDA toolkit, and with PyTorch and JAX. " CUPTI_VARIABLE
               " can name its file.";
    if (tally->said[INJECT_TRACE_REFUSED])
        return pool_printf(pool,
                           "CUPTI refused to trace, with status %u. It must not be newer than the "
                           "driver, and from "
                           "version 13 on it needs Turing or later. " CUPTI_VARIABLE
                           " can name another.",
                           tally->details[INJECT_TRACE_REFUSED]);
    if (tally->taken_over_count)
        return NULL;
    if (tally->process_count)
        return "The program started CUDA, and CUPTI told of no kernel or copy.";
    return "No process of it started CUDA under gpugauge. Kernels are seen only in programs that "
           "keep the "
           "environment and the user, so put `gpugauge profile` after sudo, docker run or srun.";
}

void explain_limits(struct conclusion *conclusion)
{
    const struct tally *tally = conclusion->tally;
    struct report *report = conclusion->report;
    struct profile *profile = conclusion->profile;
    if (profile->tier == TIER_SENSORS)
        profile->more = for_a_trace(report->pool, tally);
    else if (profile->tier == TIER_TRACE)
        profile->more = pool_printf(report->pool,
                                    "Each kernel's rates come from hardware counters, which need "
                                    "%s. Without them, --work puts a kernel on the roofline.",
                                    for_counters(report->pool, tally));

    if (profile->tier == TIER_SENSORS && profile->gpu_count)
        report_add_note(report,
                        "The figures are the driver's, and include other programs on the GPU.");
    if (tally->taken_over_count)
        report_add_note(report, "The program started a profiler of its own. CUPTI serves one at a "
                                "time, so gpugauge saw no kernels from then on.");
    if (profile->tier != TIER_SENSORS && tally->unfinished_count)
        report_add_note(
            report,
            "A process did not exit in the ordinary way, so its last kernels may be missing.");
    if (profile->tier != TIER_SENSORS &&
        (tally->said[INJECT_NO_CUPTI] || tally->said[INJECT_TRACE_REFUSED]))
        report_add_note(report, "A process could not be traced, so its work is missing.");
    if (tally->lost_launches > 0)
        report_add_note(report, "CUPTI lost the times of %s kernels and copies, or more.",
                        grouped(tally->lost_launches, 0).text);

    for (size_t i = 0; profile->tier != TIER_SENSORS && i < tally->gpu_count; i++) {
        const struct gpu_tally *gpu = tally->gpus[i];
        struct ceilings ceilings = ceilings_of(conclusion, gpu);
        if (gpu->busy_s > 0 && !ceilings.device)
            report_add_note(
                report, "gpugauge cannot see %s as the program did, so it has no ceilings for it.",
                gpu->device);
        else if (gpu->fit && ceilings.shared)
            report_add_note(
                report,
                "The counters of %s include the other program's work, so its kernels get no rates.",
                gpu->device);
        if (gpu->busy_s > 0 && ceilings.device &&
            ceilings.memory == device_peak(ceilings.device, PEAK_MEMORY))
            report_add_note(
                report,
                "The ceilings of %s could not be measured, so its theoretical peaks stand in.",
                gpu->device);
    }
}
