#include "command/exit.h"

const char *report_shortfall(const struct report *report)
{
    return report->incomplete || !report->partial ? report->incomplete : "stopped before the end";
}

static int exit_code(struct ending *ending, bool heeds_shortfall, bool heeds_findings)
{
    if (ending->failure != ERROR_NONE)
        return ending->failure == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_NOT_DONE;

    const struct report *report = ending->request->report;
    if (heeds_shortfall && (ending->complaint = report_shortfall(report)))
        return EXIT_NOT_DONE;

    enum severity failing = ending->strict ? SEVERITY_WARN : SEVERITY_FAIL;
    for (size_t i = 0; heeds_findings && i < report->finding_count; i++)
        if (report->findings[i]->severity >= failing)
            return EXIT_FINDING;

    bool undecided = ending->strict && report->verdict == VERDICT_UNKNOWN;
    for (size_t i = 0; undecided && i < report->check_count; i++) {
        if (report->checks[i]->needed) {
            ending->complaint = pool_printf(
                ending->request->pool, "no verdict: the check '%s' is needed, and was not made",
                report->checks[i]->id);
            return EXIT_NOT_DONE;
        }
    }
    return EXIT_FINE;
}

int exit_by_findings(struct ending *ending)
{
    return exit_code(ending, true, true);
}

int exit_unless_incomplete(struct ending *ending)
{
    return exit_code(ending, true, ending->strict);
}

int exit_regardless(struct ending *ending)
{
    return exit_code(ending, ending->strict, ending->strict);
}
