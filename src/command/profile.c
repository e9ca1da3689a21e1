#include "profile/profile.h"
#include "command/command.h"
#include "os/file.h"
#include "os/host.h"
#include "profile/trace_file.h"

#define EXIT_OWN_FAILURE 125

struct profile_settings {
    struct words work;
    const char *trace_path;
    bool without_counters;

    struct child_ending ending;
    bool trace_failed;
    struct error trace_error;
};

static bool is_named_in(const char *path, const char *const *words)
{
    struct file_info file = file_info(path);
    while (*words && !file_same(file, file_info(*words)))
        words++;
    return *words && file.kind == FILE_REGULAR;
}

static struct report *run_and_trace(struct profile_request profile,
                                    struct profile_settings *settings, struct error *error)
{
    struct trace_file *trace = NULL;
    struct span_sink sink;
    if (settings->trace_path) {
        if (is_named_in(settings->trace_path, profile.words)) {
            fail(error, ERROR_INPUT, "%s is given to the program; write the trace to another file",
                 settings->trace_path);
            return NULL;
        }
        trace = trace_file_open(settings->trace_path, basename(profile.words[0]),
                                TRACE_FILE_LIMIT_BYTES, error);
        if (!trace)
            return NULL;
        sink = trace_file_sink(trace);
        profile.sink = &sink;
    }

    struct report *report = report_begin("profile");
    report->host = host_name(report->pool);
    if (!profile_run(&profile, report, &settings->ending, error)) {
        trace_file_discard(trace);
        return report_keep_if(report, false);
    }

    size_t left_out = 0;
    settings->trace_failed = trace && !trace_file_close(trace, &left_out, &settings->trace_error);
    if (left_out)
        report_add_note(report, "The trace is full, and lacks the last %zu kernels and copies.",
                        left_out);
    return report;
}

static struct report *run_profile(struct gg_request *request, struct error *error)
{
    struct profile_settings *settings = request->settings;
    const struct words *arguments = &request->arguments;
    settings->ending = (struct child_ending){.code = EXIT_OWN_FAILURE};
    if (!arguments->count) {
        fail(error, ERROR_INPUT,
             "profile needs a program, as in: gpugauge profile -- python train.py");
        return NULL;
    }

    struct declared_work *declared =
        pool_alloc(request->pool, settings->work.count * sizeof(*declared));
    for (size_t i = 0; i < settings->work.count; i++)
        if (!declared_parse(request->pool, settings->work.items[i], &declared[i], error))
            return NULL;
    const char **words =
        (const char **)pool_alloc(request->pool, (arguments->count + 1) * sizeof(*words));
    memcpy((void *)words, (const void *)arguments->items, arguments->count * sizeof(*words));

    return run_and_trace((struct profile_request){words, declared, settings->work.count,
                                                  settings->without_counters,
                                                  .plan = live_plan(request, NEEDS_FACTS)},
                         settings, error);
}

static int exit_as_the_program(struct exit_state *state)
{
    const struct profile_settings *settings = state->request->settings;
    int code = settings->ending.code;
    if (!state->request->report)
        return code >= CHILD_CANNOT_RUN ? code : EXIT_OWN_FAILURE;
    if (settings->trace_failed && state->failure == ERROR_NONE)
        state->complaint = settings->trace_error.message;
    return settings->trace_failed || state->failure != ERROR_NONE ? EXIT_OWN_FAILURE : code;
}

static const struct command_option options[] = {
    {"work", "KERNEL:WORK",
     "The bytes, flops or tensor_flops of one launch, where there are no counters: "
     "'saxpy:bytes=1.2e9,flops=2e8'. Repeatable",
     OPTION_TEXTS, IN_SETTINGS(struct profile_settings, work)},
    {"trace", "FILE", "Write each kernel and copy to this file, for ui.perfetto.dev", OPTION_TEXT,
     IN_SETTINGS(struct profile_settings, trace_path), .completion = COMPLETE_FILES},
    {"no-counters", NULL, "Leave the hardware counters to another tool", OPTION_FLAG,
     IN_SETTINGS(struct profile_settings, without_counters)},
    {0},
};

const struct command profile_command = {
    .name = "profile",
    .arguments = "-- PROGRAM [ARG...]",
    .completion = COMPLETE_FILES,
    .summary = "Find out why a program is slow",
    .description = "Runs any CUDA program, accounts for its time, and holds each kernel against "
                   "this card's ceilings. The report goes to standard error. The exit code is the "
                   "program's, or 125 for a failure of gpugauge, 126 if the program cannot run and "
                   "127 if it is not found.",
    .examples = {{"gpugauge profile -- python train.py", "The answer, the kernels and advice"},
                 {"gpugauge profile -o run.html -o run.json -- ./simulate",
                  "With the roofline, and saved for compare"}},
    .options = options,
    .settings_bytes = sizeof(struct profile_settings),
    .run = run_profile,
    .procedure = &profile_procedure,
    .exit_code = exit_as_the_program,
    .uses_devices = true,
    .runs_program = true,
};
