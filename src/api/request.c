/* Building and running a request. */
#include "command/request.h"
#include "api/report.h"
#include "measure/runner.h"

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
    return request_new(command);
}

void gg_request_free(gg_request *request)
{
    if (request)
        pool_free(request->pool);
}

gg_status gg_request_set(gg_request *request, const char *option, const char *value)
{
    return request_set(request, option, value) ? GG_OK : GG_BAD_INPUT;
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

gg_status gg_run(gg_request *request, gg_report **report)
{
    *report = NULL;
    struct report *result = request_run(request);
    if (!result)
        return request->error.kind == ERROR_INPUT ? GG_BAD_INPUT : GG_FAILED;

    *report = pool_alloc(result->pool, sizeof(**report));
    (*report)->report = result;
    return GG_OK;
}
