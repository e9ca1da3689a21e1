#include <errno.h>

#include "cli.h"
#include "help.h"
#include "os/console.h"

static int exit_code(const struct invocation *invocation, enum error_kind failure)
{
    struct exit_state state = {invocation->request, failure, .strict = invocation->strict};
    int code = invocation->command->exit_code(&state);
    if (state.complaint)
        cli_complain("%s", state.complaint);
    return code;
}

static int refuse(const struct invocation *invocation, const struct error *error)
{
    cli_complain("%s", error_text(error).text);
    return exit_code(invocation, error->kind);
}

static bool flush_stdout(void)
{
    if (fflush(stdout) == 0 || console_reader_has_gone(errno))
        return true;
    cli_complain("cannot write standard output: %s", strerror(errno));
    return false;
}

static bool wants_text_alone(const struct invocation *invocation)
{
    return invocation->outputs.count == 0 &&
           (!invocation->format || text_equal(invocation->format, "text"));
}

static bool write_report(const struct invocation *invocation, const struct output *outputs,
                         const gg_report *report)
{
    bool plain = invocation->command->plain_text && wants_text_alone(invocation);
    const char *text = plain ? invocation->command->plain_text(invocation->request) : NULL;
    if (!text)
        return outputs_write(invocation->pool, outputs, report);
    puts(text);
    return flush_stdout();
}

static int run_and_write(const struct invocation *invocation)
{
    struct error error;
    const struct output *outputs = outputs_plan(invocation, &error);
    if (!outputs)
        return refuse(invocation, &error);

    const char *implied = invocation->command->argument_for_files;
    if (implied && !invocation->request->arguments.count && !wants_text_alone(invocation))
        gg_request_add(invocation->request, implied);

    /* Samples are results, so they go where the text goes. Only a person can end them. */
    struct run_request *run = &invocation->request->run;
    bool samples = invocation->command->shows_samples;
    FILE *progress = samples && outputs_print_text(outputs) ? stdout : stderr;
    if (samples && run->activity_s == 0 && console_is_terminal(stdout))
        run->activity_s = INFINITY;

    gg_report *report = cli_run(invocation->request, invocation->quiet ? NULL : progress);
    if (!report)
        return exit_code(invocation, invocation->request->error.kind);

    bool written = write_report(invocation, outputs, report);
    int code = exit_code(invocation, ERROR_NONE);
    gg_report_free(report);
    return written ? code : exit_code(invocation, ERROR_FAILED);
}

static int carry_out(const struct invocation *invocation)
{
    if (invocation->help)
        help_print(invocation->pool, invocation->command_given ? invocation->command : NULL);
    else if (invocation->version)
        printf("gpugauge %s\n", gg_version());
    else
        return run_and_write(invocation);
    return flush_stdout() ? EXIT_FINE : exit_code(invocation, ERROR_FAILED);
}

int main(int argc, char **argv)
{
    console_prepare(&argc, &argv);
    commands_serve_if_worker(argc, argv);
    if (argc > 0 && text_equal(basename(argv[0]), "bandwidthTest"))
        return bandwidth_test_main(argc, argv);
    if (argc > 1 && text_equal(argv[1], "bandwidthTest"))
        return bandwidth_test_main(argc - 1, argv + 1);

    struct error error;
    struct invocation invocation = {0};
    int code = invocation_read(&invocation, argc, argv, &error) ? carry_out(&invocation)
                                                                : refuse(&invocation, &error);
    invocation_free(&invocation);
    return code;
}
