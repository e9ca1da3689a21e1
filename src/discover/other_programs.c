#include "discover/other_programs.h"

#include "os/clock.h"
#include "vendor/vendor.h"
#include "worker/outcome.h"

#define QUIET 0.10               /* a utilisation below this is no use */
#define HELD_BYTES (32 * MIB)    /* less than any context takes */
#define CONTEXT_BYTES (96 * MIB) /* more than a display server that draws nothing */
#define INTERVAL_S 0.05
#define QUIET_SAMPLES 5  /* in a row, so that a pause between bursts is not taken for the end */
#define WATCH_SAMPLES 30 /* a driver's period is a second at most */
#define LATE_SAMPLES 10
/* A period that held our last launch may end a second after it, and is then shown for another. */
#define AFTER_WORK_SAMPLES (40 + LATE_SAMPLES)
#define STEP "looking for other programs"

static bool watch(struct job *job, const struct gpu_handle *gpu, int samples, struct error *error)
{
    double utilization = UNKNOWN, late_sum = 0;
    int quiet = 0;
    job_step(job, STEP, NULL, UNKNOWN);
    for (int i = 0; i < samples && quiet < QUIET_SAMPLES; i++) {
        if (job_cancelled(job))
            return fail(error, ERROR_CANCELLED, "interrupted");
        clock_sleep_s(i ? INTERVAL_S : 0);
        utilization = gpu->vendor->utilization(gpu);
        if (!known(utilization))
            break;
        quiet = utilization >= QUIET ? 0 : quiet + 1;
        late_sum += i >= samples - LATE_SAMPLES ? utilization : 0;
    }
    if (known(utilization) && quiet < QUIET_SAMPLES)
        utilization = late_sum / LATE_SAMPLES;

    struct facts *facts = &job->devices[0]->facts;
    facts_set_number(facts, FACT_UTILIZATION,
                     fmax(utilization, facts_number(facts, FACT_UTILIZATION)), gpu->vendor->source);
    job_publish(job);
    return true;
}

bool other_programs_watch_job(struct job *job, struct error *error)
{
    struct gpu_handle gpu;
    job_step(job, STEP, NULL, UNKNOWN);
    return !vendor_find(job->devices[0], &gpu) || watch(job, &gpu, WATCH_SAMPLES, error);
}

bool other_programs_look_again(struct job *job, struct error *error)
{
    struct facts *facts = &job->devices[0]->facts;
    struct gpu_handle gpu;
    if (facts_number(facts, FACT_UTILIZATION) >= QUIET || !vendor_find(job->devices[0], &gpu))
        return true;

    /* A desktop always holds some memory, and must not make each run wait. */
    double used_bytes = gpu.vendor->memory_used_bytes(&gpu);
    double usual_bytes =
        facts_true(facts, FACT_DISPLAY_ACTIVE) || facts_number(facts, FACT_OTHER_PROCESSES) > 0
            ? facts_number(facts, FACT_MEMORY_USED_BYTES)
            : 0;
    if (!(used_bytes >= usual_bytes + CONTEXT_BYTES))
        return true;
    facts_set_number(facts, FACT_MEMORY_USED_BYTES, used_bytes, gpu.vendor->source);
    return watch(job, &gpu, AFTER_WORK_SAMPLES, error);
}

bool other_programs_suspect_job(struct job *job, struct error *error)
{
    const struct facts *facts = &job->devices[0]->facts;
    struct gpu_handle gpu;
    job_step(job, STEP, NULL, UNKNOWN);
    if (facts_number(facts, FACT_UTILIZATION) >= QUIET || !vendor_find(job->devices[0], &gpu))
        return true;

    bool held =
        gpu.vendor->process_count(&gpu) > 0 || gpu.vendor->memory_used_bytes(&gpu) >= HELD_BYTES;
    return !held || watch(job, &gpu, AFTER_WORK_SAMPLES, error);
}

static bool worth_watching(const struct run_request *request, const struct facts *facts)
{
    double utilization = facts_number(facts, FACT_UTILIZATION);
    bool listed = facts_number(facts, FACT_OTHER_PROCESSES) > 0;
    if (!run_measures(request))
        return listed && utilization >= QUIET && !request->expects_other_programs;

    /* A container hides the processes outside it, but not the memory that they hold. */
    bool unheld = facts_number(facts, FACT_MEMORY_USED_BYTES) < HELD_BYTES;
    return known(utilization) && (listed || (utilization >= QUIET && !unheld));
}

void other_programs_observe(const struct run_request *request, struct supervisor *supervisor,
                            struct report *report)
{
    struct task *tasks = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->device_count; i++) {
        struct facts *facts = &report->devices[i]->facts;
        bool watched = worth_watching(request, facts);
        if (watched)
            POOL_PUSH(report->pool, tasks, count,
                      (struct task){.function = other_programs_watch_job,
                                    .devices = &report->devices[i],
                                    .device_count = 1});
        if (watched || facts_number(facts, FACT_UTILIZATION) >= QUIET)
            facts_remove(facts, FACT_UTILIZATION);
    }

    supervisor_run(supervisor, tasks, count);
    for (size_t i = 0; i < count; i++)
        outcome_collect(request, report, &tasks[i]);
}
