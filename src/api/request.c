/* Requests, and the table of commands. */
#include "api/request.h"

#include <time.h>

#include "measure/runner.h"
#include "os/clock.h"
#include "os/locale.h"

#define ANY SIZE_MAX

static const struct command {
    const char *name;
    command_function *function;
    size_t most_arguments;
} commands[] = {
    {"check", command_check, 0},       {"info", command_info, 0},
    {"bench", command_bench, ANY},     {"topo", command_topo, 0},
    {"stress", command_stress, 0},     {"spec", command_spec, ANY},
    {"peak", command_peak, 0},         {"compare", command_compare, ANY},
    {"explain", command_explain, ANY}, {"fleet", command_fleet, ANY},
    {"show", command_show, 1},         {"bandwidthTest", command_copies, ANY},
};

const char *gg_version(void)
{
    return GPUGAUGE_VERSION;
}

const char *gg_benchmark_id(size_t index)
{
    return runner_benchmark_at(index);
}

gg_request *gg_request_new(const char *command)
{
    struct pool *pool = pool_new();
    gg_request *request = pool_alloc(pool, sizeof(*request));
    request->pool = pool;
    request->command = pool_strdup(pool, command ? command : "");
    request->expected_gpus = UNKNOWN;
    request->run = (struct run_request){
        .timeout_s = UNKNOWN,
        .stress_s = 60,
        .stress_memory_bytes = UNKNOWN,
        .max_temperature_c = UNKNOWN,
    };
    atomic_init(&request->cancelled, false);
    return request;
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

bool request_cancelled(void *context)
{
    gg_request *request = context;
    return atomic_load(&request->cancelled);
}

const char *gg_request_error(const gg_request *request)
{
    return request->error.kind == ERROR_NONE ? NULL : request->error.message;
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

static struct report *run_command(gg_request *request, struct error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        const struct command *command = &commands[i];
        if (!text_equal(command->name, request->command))
            continue;
        if (request->arguments.count <= command->most_arguments)
            return command->function(request, error);
        fail(error, ERROR_INPUT, "unexpected argument '%s': %s takes %s; see 'gpugauge %s --help'",
             request->arguments.items[command->most_arguments], command->name,
             command->most_arguments ? "only one" : "options only", command->name);
        return NULL;
    }
    fail(error, ERROR_INPUT, "there is no command '%s'", request->command);
    return NULL;
}

gg_status gg_run(gg_request *request, gg_report **report)
{
    *report = NULL;
    request->error = request->refusal;
    if (request->refusal.kind != ERROR_NONE)
        return GG_BAD_INPUT;

    struct error error = {0};
    void *locale = c_locale_enter();
    struct report *result = run_command(request, &error);
    c_locale_leave(locale);
    if (!result) {
        request->error = error;
        return error.kind == ERROR_INPUT ? GG_BAD_INPUT : GG_FAILED;
    }

    *report = pool_alloc(result->pool, sizeof(**report));
    (*report)->report = result;
    return GG_OK;
}
