/* Making, reading and writing a report. The functions of a request are in command/request.c. */
#include "command/command.h"
#include "measure/runner.h"
#include "render/render.h"

#define SAME(name) ((int)(name) == (int)GG_##name)
_Static_assert(SAME(VERDICT_UNKNOWN) && SAME(VERDICT_OK) && SAME(VERDICT_WARN) &&
                   SAME(VERDICT_FAIL) && SAME(SEVERITY_INFO) && SAME(SEVERITY_WARN) &&
                   SAME(SEVERITY_FAIL) && SAME(CHECK_NOT_CHECKED) && SAME(CHECK_PASSED) &&
                   SAME(CHECK_WARNED) && SAME(CHECK_FAILED),
               "the public enums have the values of the model's");

/* The handle is the report itself, under its public name. */
struct gg_report {
    struct report report;
};

const char *gg_version(void)
{
    return GPUGAUGE_VERSION;
}

const char *gg_benchmark_id(size_t index)
{
    return runner_benchmark_at(index);
}

gg_status gg_run(gg_request *request, gg_report **report)
{
    *report = (gg_report *)request_run(request);
    if (*report)
        return GG_OK;
    return request->error.kind == ERROR_INPUT ? GG_BAD_INPUT : GG_FAILED;
}

void gg_report_free(gg_report *report)
{
    report_free((struct report *)report);
}

const char *gg_report_command(const gg_report *report)
{
    return report->report.command;
}

gg_verdict gg_report_verdict(const gg_report *report)
{
    return (gg_verdict)report->report.verdict;
}

const char *gg_report_incomplete(const gg_report *report)
{
    return report_shortfall(&report->report);
}

int gg_report_partial(const gg_report *report)
{
    return report->report.partial;
}

size_t gg_device_count(const gg_report *report)
{
    return report->report.device_count;
}

static const struct device *device_at(const gg_report *report, size_t index)
{
    static const struct device none;
    return index < gg_device_count(report) ? report->report.devices[index] : &none;
}

const char *gg_device_id(const gg_report *report, size_t device)
{
    return device_at(report, device)->id;
}

const char *gg_device_name(const gg_report *report, size_t device)
{
    return device_at(report, device)->name;
}

double gg_device_measured(const gg_report *report, size_t device, const char *id)
{
    return measurements_value(&device_at(report, device)->measurements, id);
}

double gg_device_peak(const gg_report *report, size_t device, const char *id)
{
    return device_peak(device_at(report, device), id);
}

size_t gg_finding_count(const gg_report *report)
{
    return report->report.finding_count;
}

static const struct finding *finding_at(const gg_report *report, size_t index)
{
    static const struct finding none = {.severity = SEVERITY_INFO};
    return index < gg_finding_count(report) ? report->report.findings[index] : &none;
}

const char *gg_finding_id(const gg_report *report, size_t finding)
{
    return finding_at(report, finding)->id;
}

const char *gg_finding_summary(const gg_report *report, size_t finding)
{
    return finding_at(report, finding)->summary;
}

gg_severity gg_finding_severity(const gg_report *report, size_t finding)
{
    return (gg_severity)finding_at(report, finding)->severity;
}

size_t gg_check_count(const gg_report *report)
{
    return report->report.check_count;
}

static const struct check *check_at(const gg_report *report, size_t index)
{
    static const struct check none = {.status = CHECK_NOT_CHECKED};
    return index < gg_check_count(report) ? report->report.checks[index] : &none;
}

gg_check_result gg_check_status(const gg_report *report, size_t check)
{
    return (gg_check_result)check_at(report, check)->status;
}

const char *gg_check_id(const gg_report *report, size_t check)
{
    return check_at(report, check)->id;
}

const char *gg_check_device(const gg_report *report, size_t check)
{
    return check_at(report, check)->device;
}

const char *gg_check_host(const gg_report *report, size_t check)
{
    return check_at(report, check)->host;
}

const char *gg_check_reason(const gg_report *report, size_t check)
{
    return check_at(report, check)->reason;
}

int gg_check_needed(const gg_report *report, size_t check)
{
    return check_at(report, check)->needed;
}

gg_status gg_report_write(const gg_report *report, const char *format, unsigned flags, FILE *stream)
{
    const struct format *chosen = format ? format_by_name(format) : NULL;
    if (!chosen || ((flags & GG_WRITE_ANONYMOUS) && (flags & GG_WRITE_IDENTIFY)))
        return GG_BAD_INPUT;

    struct render_options options = {
        .units = flags & GG_WRITE_IEC ? UNITS_IEC : UNITS_SI,
        .verbose = flags & GG_WRITE_VERBOSE,
        .quiet = flags & GG_WRITE_QUIET,
        .color = flags & GG_WRITE_COLOR,
        .why = flags & GG_WRITE_WHY,
        .anonymous = flags & GG_WRITE_ANONYMOUS,
        .identify = flags & GG_WRITE_IDENTIFY,
    };
    return render(&report->report, chosen, &options, stream) ? GG_OK : GG_FAILED;
}

const char *gg_format_of_path(const char *path)
{
    return format_of_path(path);
}
