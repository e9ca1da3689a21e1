#include "command/command.h"

const char *report_shortfall(const struct report *report)
{
    return report->incomplete || !report->partial ? report->incomplete : "stopped before the end";
}

static int exit_code(struct exit_state *state, bool heeds_shortfall, bool heeds_findings)
{
    if (state->failure != ERROR_NONE)
        return state->failure == ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_NOT_DONE;

    const struct report *report = state->request->report;
    if (heeds_shortfall && (state->complaint = report_shortfall(report)))
        return EXIT_NOT_DONE;

    enum severity failing = state->strict ? SEVERITY_WARN : SEVERITY_FAIL;
    for (size_t i = 0; heeds_findings && i < report->finding_count; i++)
        if (report->findings[i]->severity >= failing)
            return EXIT_FINDING;

    bool undecided = state->strict && report->verdict == VERDICT_UNKNOWN;
    for (size_t i = 0; undecided && i < report->check_count; i++) {
        if (report->checks[i]->needed) {
            state->complaint = pool_printf(state->request->pool,
                                           "no verdict: the check '%s' is needed, and was not made",
                                           report->checks[i]->id);
            return EXIT_NOT_DONE;
        }
    }
    return EXIT_FINE;
}

int exit_by_findings(struct exit_state *state)
{
    return exit_code(state, true, true);
}

int exit_unless_incomplete(struct exit_state *state)
{
    return exit_code(state, true, state->strict);
}

int exit_regardless(struct exit_state *state)
{
    return exit_code(state, state->strict, state->strict);
}
