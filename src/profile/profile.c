#include "profile/profile.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/text.h"
#include "diagnose/diagnose.h"
#include "measure/activity.h"
#include "measure/runner.h"
#include "model/kinds.h"
#include "model/members.h"
#include "os/clock.h"
#include "os/locale.h"
#include "os/thread.h"
#include "profile/conclude.h"
#include "profile/recording.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define POLL_S 0.005
#define DRAIN_S 0.5 /* a process that outlives the program may go on sending */
#define SENSOR_INTERVAL_S 0.2
#define MANY_COPIES 0.05 /* of the GPUs' work */

/* The sensors' own run, in a thread beside the program. */
struct sensing {
    struct run_request plan;
    struct report *report;
    atomic_bool stop;
};

static void sense_all(struct run *run)
{
    run_on_all_gpus(run, activity_job);
}

const struct procedure profile_procedure = {sense_all, .jobs = {{"activity", activity_job}}};

static bool sensing_must_stop(void *sensing)
{
    return ((struct sensing *)sensing)->stop;
}

static void *sense(void *argument)
{
    struct sensing *sensing = argument;
    void *locale = c_locale_enter();
    run(&sensing->plan, &profile_procedure, sensing->report, &(struct error){0});
    c_locale_leave(locale);
    return NULL;
}

static bool is_cancelled(const struct run_request *plan)
{
    return plan->cancelled && plan->cancelled(plan->context);
}

/* Returns the wall time. */
static double record(const struct profile_request *request, struct child *child,
                     struct inbox *inbox, struct recording *recording, double origin_s,
                     struct child_ending *ending)
{
    struct inbox_message message;
    for (bool asked = false; !child_has_ended(child, ending);) {
        if (inbox_take(inbox, POLL_S, &message))
            recording_take(recording, &message);
        if (!asked && (asked = is_cancelled(&request->plan)))
            child_ask_to_end(child);
    }
    double end_s = clock_now_s();
    while (clock_now_s() < end_s + DRAIN_S && inbox_take(inbox, 0, &message))
        recording_take(recording, &message);
    return end_s - origin_s;
}

/* The program may count the GPUs otherwise than we do. */
static const struct device *device_of(const struct report *machine, const struct gpu_tally *gpu)
{
    const char *uuid = backend_uuid_text(machine->pool, false, gpu->limits.uuid) + strlen("GPU-");
    for (size_t i = 0; i < machine->device_count; i++) {
        const struct device *device = machine->devices[i];
        const char *own = facts_text(&device->facts, FACT_UUID);
        if (own && device_id_is_of(device->id, "cuda") && strcasestr(own, uuid))
            return device;
    }
    return NULL;
}

static int by_id(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void choose_devices(struct run_request *plan, const struct tally *tally,
                           const struct report *machine, struct pool *pool)
{
    const char **ids = NULL;
    for (size_t i = 0; i < tally->gpu_count; i++) {
        struct gpu_tally *gpu = tally->gpus[i];
        const struct device *device = device_of(machine, gpu);
        gpu->device = device ? pool_strdup(pool, device->id) : pool_printf(pool, "gpu:%zu", i);
        if (device && gpu->busy_s > 0)
            POOL_PUSH(pool, ids, plan->device_count, gpu->device);
    }
    if (ids)
        qsort((void *)ids, plan->device_count, sizeof(*ids), by_id);
    plan->devices = ids;
}

/* Only the rows that the profile will use, since the user is waiting. */
static void choose_benchmarks(struct run_request *plan, const struct tally *tally)
{
    static const char *const ids[] = {KIND_MEMORY_READ, KIND_MEMORY_TRIAD, KIND_COMPUTE_FP32,
                                      KIND_TENSOR_FP16, KIND_TRANSFER_H2D_PINNED};
    double copies_s = tally->cause_s[TIME_COPIES] + tally->cause_s[TIME_PAGEABLE_COPIES];
    bool copies_matter = copies_s > MANY_COPIES * (copies_s + tally->cause_s[TIME_KERNELS]);
    plan->needs = NEEDS_KERNELS;
    plan->benchmarks = ids;
    plan->benchmark_count = ARRAY_SIZE(ids) - !copies_matter;
}

static bool ceilings_must_stop(void *request)
{
    return child_signal_is_waiting() || is_cancelled(request);
}

static void pass_progress_on(const struct run_progress *progress, void *request)
{
    const struct run_request *plan = request;
    if (plan->on_progress)
        plan->on_progress(progress, plan->context);
}

static void describe_machine(const struct profile_request *request, const struct tally *tally,
                             const struct report *sensed, struct report *report)
{
    struct run_request plan = request->plan;
    plan.needs = NEEDS_FACTS;
    plan.cancelled = ceilings_must_stop;
    plan.on_progress = pass_progress_on;
    plan.context = (void *)&request->plan;

    /* A short program ends before the sensors' run has found its GPUs. */
    struct error error = {0};
    struct report *listed = report_new(report->command);
    bool listing = false;
    for (size_t i = 0; i < tally->gpu_count; i++)
        listing |= !device_of(sensed, tally->gpus[i]);
    if (listing)
        run(&plan, NULL, listed, &error);
    choose_devices(&plan, tally, listing ? listed : sensed, report->pool);
    report_free(listed);

    if (plan.device_count)
        choose_benchmarks(&plan, tally);
    if (!run(&plan, plan.device_count ? &benchmark_procedure : NULL, report, &error))
        report_add_note(report, "The GPUs could not be examined: %s.", error_text(&error).text);
}

/* The rules then see the clock, the throttling and the neighbours of the program's own time. */
static void add_activity(struct report *report, const struct report *sensed,
                         const struct tally *tally)
{
    struct report part = {0};
    for (size_t i = 0; i < sensed->device_count; i++) {
        struct device *device = sensed->devices[i];
        struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
        if (!row || row->status != STATUS_OK || !report_find_device(report, device->id, NULL))
            continue;
        double others =
            facts_number(&row->conditions, CONDITION_PROCESSES) - (double)tally->process_count;
        if (others > 0 && tally->process_count)
            facts_set_number(&row->conditions, CONDITION_OTHER_PROCESSES, others, NULL);
        *device = (struct device){.pool = device->pool,
                                  .id = device->id,
                                  .host = device->host,
                                  .measurements = device->measurements};
        POOL_PUSH(sensed->pool, part.devices, part.device_count, device);
    }
    report_merge(report, &part);
}

/* The profile stands even if the ceilings do not. */
static void judge_machine(struct report *report)
{
    diagnose(report);
    if (report->incomplete)
        report_add_note(report, "The ceilings are incomplete: %s.", report->incomplete);
    report->incomplete = NULL;
    report->partial = false;
}

static struct child *start(const struct profile_request *request, const struct inbox *inbox,
                           struct report *report, struct child_ending *ending, struct error *error)
{
    struct pool *pool = report->pool;
    const char *other = getenv(INJECTION_VARIABLE);
    const char *variables[] = {pool_printf(pool, INJECTION_VARIABLE "=%s", inbox_library(inbox)),
                               pool_printf(pool, ADDRESS_VARIABLE "=%s", inbox_address(inbox)),
                               request->without_counters ? NO_COUNTERS_VARIABLE "=1" : NULL, NULL};
    if (other && *other) {
        variables[0] = NULL;
        report_add_note(report,
                        "Another tool has set " INJECTION_VARIABLE ", so gpugauge saw no kernels.");
    }
    return child_start(pool, request->words, variables, ending, error);
}

bool profile_run(const struct profile_request *request, struct report *report,
                 struct child_ending *ending, struct error *error)
{
    struct inbox *inbox = inbox_open(report->pool, MESSAGE_BYTES, error);
    if (!inbox)
        return false;
    double origin_s = clock_now_s();
    struct child *child = start(request, inbox, report, ending, error);
    if (!child) {
        inbox_close(inbox);
        return false;
    }

    struct sensing sensing = {.report = report_new(report->command)};
    sensing.report->host = report->host;
    sensing.plan = (struct run_request){NEEDS_FACTS,
                                        .timeout_s = UNKNOWN,
                                        .expects_other_programs = true,
                                        .activity_interval_s = SENSOR_INTERVAL_S,
                                        .activity_origin_s = origin_s,
                                        .cancelled = sensing_must_stop,
                                        .context = &sensing};
    struct thread *thread = thread_start(sense, &sensing);
    struct pool *pool = pool_new();
    struct recording *recording = recording_new(pool, origin_s, request->sink);
    double wall_s = record(request, child, inbox, recording, origin_s, ending);
    sensing.stop = true;
    inbox_close(inbox);
    const struct tally *tally = recording_finish(recording, wall_s);
    if (thread)
        thread_join(thread);

    describe_machine(request, tally, sensing.report, report);
    add_activity(report, sensing.report, tally);
    judge_machine(report);

    struct profile *profile = report->profile = record_new(&profile_record, report->pool);
    profile->program = text_valid(report->pool, basename(request->words[0]));
    profile->exit_code = ending->code;
    profile->signal = ending->signal ? ending->signal : UNKNOWN;
    profile->wall_s = wall_s;
    conclude(&(struct conclusion){report, profile, tally, request->declared,
                                  .declared_count = request->declared_count});
    report_free(sensing.report);
    pool_free(pool);
    return true;
}
