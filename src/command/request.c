#include "command/request.h"

#include <stdlib.h>

#include <time.h>

#include "command/command.h"
#include "diagnose/diagnose.h"
#include "import/kernel/join.h"
#include "os/clock.h"
#include "os/host.h"
#include "os/locale.h"

static const struct command_option library_options[] = {
    {"workers", .type = OPTION_FLAG, IN_REQUEST(workers)},
    {0},
};

gg_request *gg_request_new(const char *command)
{
    struct pool *pool = pool_new();
    struct gg_request *request = pool_alloc(pool, sizeof(*request));
    request->pool = pool;
    request->expected_gpus = UNKNOWN;
    request->run = (struct run_request){
        .timeout_s = UNKNOWN,
        .stress_s = 60,
        .stress_memory_bytes = UNKNOWN,
        .max_temperature_c = UNKNOWN,
    };

    request->command = command_named(command);
    if (!request->command) {
        fail(&request->refusal, ERROR_INPUT, "there is no command '%s'", command ? command : "");
        return request;
    }
    request->settings = pool_alloc(pool, request->command->settings_bytes);
    FOR_EACH_OPTION (option, request->command->options)
        if (option->in_settings && option->type == OPTION_QUANTITY)
            *(double *)((char *)request->settings + option->offset) = UNKNOWN;
    return request;
}

/* A caller may give every request the same options, so those of other commands are not refused. */
static bool set(struct gg_request *request, const char *name, const char *value)
{
    const struct command *owner = request->command;
    const struct command_option *option = owner ? option_named(owner->options, name) : NULL;
    for (size_t i = 0; !option && commands[i]; i++)
        option = option_named((owner = commands[i])->options, name);
    if (!option && !(option = option_named(library_options, name)))
        return fail(&request->error, ERROR_INPUT, "there is no option '%s'", name ? name : "");

    void *record = !option->in_settings        ? request
                   : owner == request->command ? request->settings
                                               : pool_alloc(request->pool, owner->settings_bytes);
    return option_store(option, value, record, request->pool, &request->error);
}

gg_status gg_request_set(gg_request *request, const char *option, const char *value)
{
    if (set(request, option, value))
        return GG_OK;
    if (request->refusal.kind == ERROR_NONE)
        request->refusal = request->error;
    return GG_BAD_INPUT;
}

void gg_request_free(gg_request *request)
{
    if (request)
        pool_free(request->pool);
}

void gg_request_add(gg_request *request, const char *argument)
{
    POOL_PUSH(request->pool, request->arguments.items, request->arguments.count,
              pool_strdup(request->pool, argument ? argument : ""));
}

void gg_request_on_progress(gg_request *request, gg_progress_function *function, void *context)
{
    request->on_progress = function;
    request->progress_context = context;
}

void gg_request_cancel(gg_request *request)
{
    atomic_store(&request->cancelled, true);
}

const char *gg_request_error(const gg_request *request)
{
    return request->error.kind == ERROR_NONE
               ? NULL
               : pool_strdup(request->pool, error_text(&request->error).text);
}

struct report *request_run(struct gg_request *request)
{
    const struct command *command = request->command;
    request->report = NULL;
    request->error = request->refusal;
    if (request->refusal.kind != ERROR_NONE)
        return NULL;
    size_t most = command->arguments ? 1 : 0;
    if (request->arguments.count > most && (!most || command->takes_one_argument)) {
        fail(&request->error, ERROR_INPUT,
             "unexpected argument '%s': %s takes %s; see 'gpugauge %s --help'",
             request->arguments.items[most], command->name, most ? "only one" : "options only",
             command->name);
        return NULL;
    }

    struct error error = {0};
    void *callers_locale = c_locale_enter();
    struct report *report = command->run(request, &error);
    c_locale_leave(callers_locale);
    if (!report)
        request->error = error;
    request->report = report;
    return report;
}

bool request_cancelled(void *request)
{
    return atomic_load(&((struct gg_request *)request)->cancelled);
}

struct report *report_begin(const char *command)
{
    struct report *report = report_new(command);
    report->program_version = GPUGAUGE_VERSION;
    report->created = clock_date_of(report->pool, (double)time(NULL));
    return report;
}

struct report *report_keep_if(struct report *report, bool succeeded)
{
    if (succeeded)
        return report;
    report_free(report);
    return NULL;
}

static void forward_progress(const struct run_progress *progress, void *context)
{
    const struct gg_request *request = context;
    if (request->on_progress)
        request->on_progress(progress->device, progress->step, progress->detail, progress->fraction,
                             request->progress_context);
}

struct run_request live_plan(struct gg_request *request, enum run_needs needs)
{
    struct run_request plan = request->run;
    plan.needs = needs;
    plan.devices = request->devices.items;
    plan.device_count = request->devices.count;
    plan.on_progress = forward_progress;
    plan.cancelled = request_cancelled;
    plan.context = request;
    return plan;
}

struct report *live_run_procedure(const struct gg_request *request,
                                  const struct procedure *procedure, struct run_request plan,
                                  struct error *error)
{
    struct report *report = report_begin(request->command->name);
    report->host = host_name(report->pool);
    facts_set_number(&report->facts, FACT_EXPECTED_GPUS, request->expected_gpus, SOURCE_USER);

    char *earlier_log = kernel_log_before_run();
    bool ran = run(&plan, procedure, report, error);
    if (ran) {
        kernel_log_join_live(report, earlier_log);
        diagnose(report);
    }
    free(earlier_log);
    return report_keep_if(report, ran);
}

struct report *live_run(const struct gg_request *request, struct run_request plan,
                        struct error *error)
{
    return live_run_procedure(request, request->command->procedure, plan, error);
}

struct report *live_run_kernels(struct gg_request *request, struct error *error)
{
    return live_run(request, live_plan(request, NEEDS_KERNELS), error);
}
