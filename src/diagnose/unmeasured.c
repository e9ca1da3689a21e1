/* What a run set out to measure and did not. */
#include "diagnose/figure.h"
#include "diagnose/rules.h"
#include "model/report_types.h"

/* An error goes before a row that was only skipped. A run that was stopped says so itself. */
static const struct measurement *first_missing(const struct report *report,
                                               const struct measurements *rows)
{
    const struct measurement *skipped = NULL;
    for (size_t i = 0; i < rows->count && !report->partial; i++) {
        const struct measurement *row = rows->items[i];
        if (figure_is_missing(row) && row->status == STATUS_ERROR)
            return row;
        if (figure_is_missing(row) && !skipped)
            skipped = row;
    }
    return figure_with(rows, CONDITION_STOPPED_AT) ? NULL : skipped;
}

static void leave_incomplete(struct report *report, const char *place, const char *why)
{
    if (!report->incomplete)
        report->incomplete = pool_printf(report->pool, "%s: %s", place, why);
}

/* It only warns, because an error may be the software's. The exit code tells scripts. */
static struct finding *report_row(const struct machine *machine, const struct device *device,
                                  const char *place, const struct measurement *row)
{
    bool from_log = figure_from_log(row);
    const char *why = pool_printf(machine->scratch, "%s: %s", row->id, row->reason);
    struct finding *finding = machine_add_finding(
        machine, FINDING_NOT_MEASURED, SEVERITY_WARN, device,
        from_log ? "The tool broke off, so what it had left to test is not known to work."
                 : "A measurement could not be made, so this is not known to work.");
    if (!device)
        add_evidence(machine, "From %s:", place);
    add_evidence(machine, "%s.", from_log ? row->reason : why);
    add_advice(machine,
               row->status == STATUS_SKIPPED
                   ? "Free the memory that it needs, and run it again."
                   : "Run it again. If the error stays, look in %s for the "
                     "driver's own account.",
               device && facts_find(&device->facts, FACT_DRIVER_MODEL) ? "Event Viewer's System log"
                                                                       : "the kernel log");
    if (!from_log)
        leave_incomplete(machine->report, place, why);
    return finding;
}

static void not_measured(const struct machine *machine, struct device *device)
{
    struct report *report = machine->report;
    if (machine_find_finding(machine, FINDING_DEVICE_LOST, device) || device_is_bus_only(device))
        return;

    /* bandwidthTest shows no findings, so a copy that arrived changed must leave it incomplete. */
    const struct measurement *wrong = figure_wrong(&device->measurements);
    if (wrong && report_type(report)->view == VIEW_BANDWIDTH_TEST)
        leave_incomplete(report, device->id,
                         pool_printf(report->pool, "%s: %s", wrong->id, wrong->reason));

    const struct measurement *row = first_missing(report, &device->measurements);
    if (row) {
        report_row(machine, device, device->id, row);
    } else if (report_type(report)->measures_each_device && !device->measurements.count &&
               !report->partial) {
        machine_add_finding(machine, FINDING_NOT_MEASURED, SEVERITY_WARN, device,
                            "Nothing was measured here, so this is not known to work.");
        leave_incomplete(report, device->id, "nothing was measured");
        add_evidence(machine, "%s.", report->incomplete);
        add_advice(machine, "Mend that, and run it again.");
    }
}

static void links_not_measured(const struct machine *whole)
{
    const struct report *report = whole->report;
    for (size_t i = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        const struct measurement *row = first_missing(report, &link->measurements);
        if (!row)
            continue;
        if (report_find_finding(report, FINDING_DEVICE_LOST, NULL))
            return;
        const char *place = pool_printf(report->pool, "%s to %s", link->from, link->to);
        report_row(whole, NULL, place, row)->host = link->host;
        return;
    }
}

static void unread_evidence(const struct machine *whole, const struct incident *incident)
{
    if (incident->kind != INCIDENT_UNREAD)
        return;
    struct finding *finding = machine_add_finding(
        whole, FINDING_UNREAD_EVIDENCE, SEVERITY_WARN, NULL,
        "Some of the text looks like a GPU's error or a tool's output, and was not understood.");
    finding->host = incident->host;
    add_evidence(whole, "%s", incident->seen);
    add_advice(whole, "Read it yourself, since the verdict leaves it out. If the text was changed "
                      "on its way here, give the tool's output as it was printed.");
}

const struct rule unmeasured_rules[] = {
    {STAGE_UNMEASURED, .of_incident = unread_evidence},
    {STAGE_UNMEASURED, .of_device = not_measured},
    {STAGE_UNMEASURED, .of_report = links_not_measured},
    {0},
};
