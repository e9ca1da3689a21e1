#include <errno.h>

#include "bandwidth_test.h"
#include "help.h"
#include "os/console.h"
#include "output.h"
#include "run.h"

enum { EXIT_FINE = 0, EXIT_FINDING = 1 };

static bool only_describes(const struct invocation *invocation)
{
    return (invocation->command->bit & (INFO | SPEC | PEAK | COMPARE | SHOW)) ||
           (invocation->command->bit == TOPO && !invocation->measure);
}

static int exit_code_of(const struct invocation *invocation, const gg_report *report)
{
    bool judges = invocation->strict || !only_describes(invocation);
    if (gg_report_incomplete(report) && (judges || (invocation->command->bit & LIVE))) {
        cli_complain("%s", gg_report_incomplete(report));
        return GG_FAILED;
    }

    gg_severity failing = invocation->strict ? GG_SEVERITY_WARN : GG_SEVERITY_FAIL;
    for (size_t i = 0; judges && i < gg_finding_count(report); i++)
        if (gg_finding_severity(report, i) >= failing)
            return EXIT_FINDING;

    bool undecided = invocation->strict && gg_report_verdict(report) == GG_VERDICT_UNKNOWN;
    for (size_t i = 0; undecided && i < gg_check_count(report); i++) {
        if (gg_check_needed(report, i)) {
            cli_complain("no verdict: the check '%s' is needed, and was not made",
                         gg_check_id(report, i));
            return GG_FAILED;
        }
    }
    return EXIT_FINE;
}

static int refuse(const struct error *error)
{
    cli_complain("%s", error_text(error).text);
    return error->kind == ERROR_INPUT ? GG_BAD_INPUT : GG_FAILED;
}

static int run_and_write(const struct invocation *invocation)
{
    struct error error;
    struct outputs outputs;
    if (!outputs_plan(&outputs, invocation, &error))
        return refuse(&error);

    int code = EXIT_FINE;
    bool quiet = invocation->write_flags & GG_WRITE_QUIET;
    gg_report *report = invocation->command->bit & (LIVE | COMPARE)
                            ? cli_run(invocation->request, !quiet, &code)
                            : cli_run_offline(invocation->request, &code);
    if (!report)
        return code;

    bool written = outputs_write(&outputs, report);
    code = exit_code_of(invocation, report);
    gg_report_free(report);
    return written ? code : GG_FAILED;
}

static bool wants_bare_ids(const struct invocation *invocation)
{
    return invocation->command->bit == BENCH && invocation->list && invocation->output_count == 0 &&
           (!invocation->format || text_equal(invocation->format, "text"));
}

static int carry_out(const struct invocation *invocation)
{
    if (invocation->help)
        help_print(invocation->pool, invocation->command_given ? invocation->command : NULL);
    else if (invocation->version)
        printf("gpugauge %s\n", gg_version());
    else if (wants_bare_ids(invocation))
        for (size_t i = 0; gg_benchmark_id(i); i++)
            puts(gg_benchmark_id(i));
    else
        return run_and_write(invocation);

    if (fflush(stdout) == 0 || errno == EPIPE)
        return EXIT_FINE;
    cli_complain("cannot write standard output: %s", strerror(errno));
    return GG_FAILED;
}

int main(int argc, char **argv)
{
    console_prepare();
    if (argc > 0 && text_equal(basename(argv[0]), "bandwidthTest"))
        return bandwidth_test_main(argc, argv);
    if (argc > 1 && text_equal(argv[1], "bandwidthTest"))
        return bandwidth_test_main(argc - 1, argv + 1);

    struct error error;
    struct invocation invocation = {.pool = pool_new()};
    int code =
        arguments_read(&invocation, argc, argv, &error) ? carry_out(&invocation) : refuse(&error);
    gg_request_free(invocation.request);
    pool_free(invocation.pool);
    return code;
}
