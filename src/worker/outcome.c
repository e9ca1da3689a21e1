#include "worker/outcome.h"

#include "base/units.h"
#include "model/kinds.h"

void outcome_incomplete(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = pool_vprintf(report->pool, format, arguments);
    va_end(arguments);

    if (!report->incomplete || !strstr(report->incomplete, reason))
        report->incomplete = pool_join(report->pool, report->incomplete, "; ", reason);
}

static struct device *device_of(const struct task *task)
{
    return task->device_count == 1 ? task->devices[0] : NULL;
}

static const char *during(struct pool *pool, const struct task *task)
{
    return *task->step ? pool_printf(pool, " during \"%s\"", task->step) : "";
}

/* The benchmark that was running gets a row, unless it had finished. */
static void give_up(struct report *report, const struct task *task, const char *reason)
{
    struct device *device = device_of(task);
    outcome_incomplete(report, "%s%s%s", device ? device->id : "", device ? ": " : "", reason);
    if (!device || !measurement_kind(task->step)->id)
        return;

    struct measurement *row = measurements_find(&device->measurements, task->step);
    if (row && row->status != STATUS_SKIPPED)
        return;
    row = measurements_add(&device->measurements, task->step);
    row->tool = TOOL_GPUGAUGE;
    measurement_give_up(row, STATUS_ERROR, "%s", reason);
}

static void lose_device(struct report *report, const struct task *task, enum incident_kind kind)
{
    struct pool *pool = report->pool;
    const char *what = kind == INCIDENT_CRASH ? "driver crashed" : "device was lost";
    report_add_incident(
        report, (struct incident){.kind = kind,
                                  .device = device_of(task),
                                  .step = pool_strdup(pool, task->step),
                                  .seen = pool_printf(pool, "%s.", error_text(&task->error).text)});
    give_up(report, task,
            pool_printf(pool, "the %s%s (%s)", what, during(pool, task),
                        error_text(&task->error).text));
}

void outcome_of_ending(const struct run_request *request, struct report *report,
                       const struct task *task)
{
    struct pool *pool = report->pool;
    const char *when = during(pool, task);
    report->partial |= task->ending != ENDING_RETURNED && task->ending != ENDING_CRASHED;

    switch (task->ending) {
    case ENDING_RETURNED:
        break;
    case ENDING_CRASHED:
        lose_device(report, task, INCIDENT_CRASH);
        break;
    case ENDING_KILLED:
        give_up(report, task,
                pool_printf(pool,
                            "the worker process was killed%s, as happens when the host or a "
                            "container runs out of memory",
                            when));
        break;
    case ENDING_HUNG:
        give_up(report, task,
                pool_printf(pool,
                            "timed out%s: the driver gave no answer for %.0f s (--timeout "
                            "sets another limit)",
                            when, SUPERVISOR_SILENCE_LIMIT_S));
        break;
    case ENDING_TIMED_OUT:
        give_up(report, task,
                pool_printf(pool, "timed out%s, at the limit of %s s", when,
                            grouped(request->timeout_s, 3).text));
        break;
    case ENDING_INTERRUPTED:
        outcome_incomplete(report, "interrupted");
        break;
    }
}

void outcome_collect(const struct run_request *request, struct report *report, struct task *task)
{
    if (task->published) {
        if (task->published->incomplete)
            outcome_incomplete(report, "%s", task->published->incomplete);
        report_merge(report, task->published);
    }
    report_free(task->published);
    task->published = NULL;

    if (task->ending != ENDING_RETURNED)
        outcome_of_ending(request, report, task);
    else if (task->error.kind == ERROR_DEVICE_LOST)
        lose_device(report, task, INCIDENT_LOST);
    else if (task->error.kind != ERROR_NONE)
        give_up(report, task, error_text(&task->error).text);
}
