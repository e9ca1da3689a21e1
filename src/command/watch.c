#include "measure/watch.h"
#include "command/command.h"
#include "diagnose/activity.h"
#include "model/kinds.h"
#include "model/members.h"
#include "vendor/vendor.h"
#include "worker/outcome.h"

#define DEFAULT_S 30.0
#define DEFAULT_INTERVAL_S 1.0
#define FEWEST_SAMPLES 4

static void conclude(struct report *report)
{
    bool seen = false;
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
        seen |= row && (row->point_count || row->status == STATUS_SKIPPED);
        if (row && row->status == STATUS_OK)
            facts_set_text(&row->conditions, CONDITION_BOTTLENECK,
                           bound_names[activity_answer(report->pool, device).bottleneck], NULL);
    }
    if (!seen && !report->incomplete)
        outcome_incomplete(report, "no GPU here has sensors that can be read");
}

static struct report *run_watch(struct gg_request *request, struct error *error)
{
    struct run_request plan = live_plan(request, NEEDS_FACTS);
    plan.expects_other_programs = true;
    if (plan.activity_s == 0)
        plan.activity_s = DEFAULT_S;
    if (plan.activity_interval_s == 0)
        plan.activity_interval_s = fmin(DEFAULT_INTERVAL_S, plan.activity_s / FEWEST_SAMPLES);
    if (plan.activity_interval_s < ACTIVITY_SHORTEST_S && request->run.activity_interval_s > 0) {
        fail(error, ERROR_INPUT, "--interval must be %gs or more, since the counters are no faster",
             ACTIVITY_SHORTEST_S);
        return NULL;
    }

    struct report *report = live_run(request, plan, error);
    if (report)
        conclude(report);
    return report;
}

static const struct command_option options[] = {
    LIVE_OPTIONS,
    {"time", "TIME", "How long to watch (default: until Ctrl-C on a terminal, and otherwise 30s)",
     QUANTITY_OF(DURATION), IN_REQUEST(run.activity_s)},
    {"interval", "TIME", "The time between samples (default: 1s)", QUANTITY_OF(DURATION),
     IN_REQUEST(run.activity_interval_s)},
    {0},
};

const struct command watch_command = {
    .name = "watch",
    .summary = "Show what a running job really keeps busy",
    .description = "Shows each GPU's SMs, tensor cores, memory and links beside the driver's "
                   "utilisation, and then says what limited the work. It starts no work on the "
                   "GPU. All but the utilisation, PCIe and the clock need Hopper or later.",
    .examples = {{"gpugauge watch", "Watch until Ctrl-C, and then sum up"},
                 {"gpugauge watch --time 10m -o job.html", "Keep the timeline"}},
    .options = options,
    .run = run_watch,
    .procedure = &watch_procedure,
    .exit_code = exit_unless_incomplete,
    .uses_devices = true,
    .shows_samples = true,
};
