#include "measure/row.h"

#include "base/units.h"

bool device_open(struct open_device *open, struct job *job, struct device *device,
                 enum watching watching, struct error *error)
{
    const char *name = job->device_count > 1 ? device->id : "the device";
    job_step(job, pool_printf(job->report->pool, "opening %s", name), NULL, 0);
    *open = (struct open_device){job, device, backend_of(device->id)->open(device, error), NULL};
    if (open->session && watching == WATCHED)
        open->telemetry = telemetry_open(device);
    return open->session;
}

void device_close(struct open_device *open)
{
    telemetry_close(open->telemetry);
    if (open->session)
        open->session->backend->close(open->session);
    open->telemetry = NULL;
    open->session = NULL;
}

struct measurement *row_add(struct measurements *rows, const char *id)
{
    struct measurement *row = measurements_add(rows, id);
    row->tool = TOOL_GPUGAUGE;
    return row;
}

struct measurement *row_begin(const struct open_device *open, const char *id, const char *detail,
                              double fraction)
{
    job_step(open->job, id, detail, fraction);
    return row_add(&open->device->measurements, id);
}

static enum status status_of(enum error_kind kind)
{
    if (kind == ERROR_UNSUPPORTED)
        return STATUS_UNSUPPORTED;
    return kind == ERROR_NO_MEMORY || kind == ERROR_CANCELLED ? STATUS_SKIPPED : STATUS_ERROR;
}

bool row_fail(struct measurement *row, const struct error *error)
{
    /* Memory errors are a finding of their own, and stand however the row came to its end. */
    bool memory_errors = facts_number(&row->conditions, CONDITION_MEMORY_ERRORS) > 0;
    measurement_give_up(row, memory_errors ? STATUS_ERROR : status_of(error->kind), "%s",
                        error_text(error).text);
    if (error->kind == ERROR_WRONG_RESULTS && !memory_errors)
        facts_set_flag(&row->conditions, CONDITION_WRONG_RESULTS, true, NULL);

    /* A series over time shows what led up to the failure. Any other holds unchecked figures. */
    row->value = row->spread = row->samples = UNKNOWN;
    if (!text_equal(row->x_unit, UNIT_SECONDS))
        row->point_count = 0;
    return error->kind != ERROR_DEVICE_LOST && error->kind != ERROR_CANCELLED;
}

bool row_end(struct job *job, struct measurement *row, bool measured, const struct error *error)
{
    bool goes_on = measured || row_fail(row, error);
    job_publish(job);
    return goes_on;
}

bool may_go_on(struct job *job, struct error *error)
{
    return !job || !job_cancelled(job) || fail(error, ERROR_CANCELLED, "interrupted");
}
