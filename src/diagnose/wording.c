#include "diagnose/wording.h"

struct finding *machine_add_finding(const struct machine *machine, const char *id,
                                    enum severity severity, const struct device *device,
                                    const char *summary_format, ...)
{
    va_list arguments;
    va_start(arguments, summary_format);
    struct finding *finding =
        report_add_finding(machine->report, id, severity, device, "%s",
                           pool_vprintf(machine->scratch, summary_format, arguments));
    va_end(arguments);
    if (!device)
        finding->host = machine->host;
    return finding;
}

static struct finding *last_finding(const struct machine *machine)
{
    return machine->report->findings[machine->report->finding_count - 1];
}

PRINTF_LIKE(4, 0)
static void append(struct pool *pool, const char **text, const char *separator, const char *format,
                   va_list arguments)
{
    *text = pool_join(pool, *text, separator, pool_vprintf(pool, format, arguments));
}

void add_evidence(const struct machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(machine->report->pool, &last_finding(machine)->evidence, " ", format, arguments);
    va_end(arguments);
}

void add_advice(const struct machine *machine, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(machine->report->pool, &last_finding(machine)->advice, " ", format, arguments);
    va_end(arguments);
}

void add_phrase(struct pool *pool, const char **text, const char *separator, const char *format,
                ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(pool, text, separator, format, arguments);
    va_end(arguments);
}

struct finding *incident_add_finding(const struct machine *whole, const struct incident *incident,
                                     const char *id, enum severity severity, const char *summary,
                                     const char *advice)
{
    struct finding *finding =
        machine_add_finding(whole, id, severity, incident->device, "%s", summary);
    if (incident->host)
        finding->host = incident->host;
    if (incident->seen)
        add_evidence(whole, "%s", incident->seen);
    if (incident->remedy || advice)
        add_advice(whole, "%s", incident->remedy ? incident->remedy : advice);
    return finding;
}
