/* The commands that look at this machine. */
#include "api/request.h"
#include "base/parse.h"
#include "diagnose/diagnose.h"
#include "measure/runner.h"
#include "os/host.h"

static void forward_progress(const struct run_progress *progress, void *context)
{
    const gg_request *request = context;
    if (request->on_progress)
        request->on_progress(progress->device, progress->step, progress->detail, progress->fraction,
                             request->progress_context);
}

static struct run_request plan_of(gg_request *request, enum run_kind kind)
{
    struct run_request plan = request->run;
    plan.kind = kind;
    plan.devices = request->devices.items;
    plan.device_count = request->devices.count;
    plan.on_progress = forward_progress;
    plan.cancelled = request_cancelled;
    plan.context = request;
    return plan;
}

static struct report *carry_out(const gg_request *request, struct run_request plan,
                                struct error *error)
{
    struct report *report = report_begin(request->command);
    report->host = host_name(report->pool);
    facts_set_number(&report->facts, FACT_EXPECTED_GPUS, request->expected_gpus, SOURCE_USER);

    bool ran = run(&plan, report, error);
    if (ran)
        diagnose(report);
    return report_keep_if(report, ran);
}

struct report *command_check(gg_request *request, struct error *error)
{
    return carry_out(request, plan_of(request, RUN_CHECK), error);
}

struct report *command_info(gg_request *request, struct error *error)
{
    return carry_out(request, plan_of(request, RUN_INFO), error);
}

struct report *command_topo(gg_request *request, struct error *error)
{
    return carry_out(request, plan_of(request, RUN_TOPO), error);
}

struct report *command_stress(gg_request *request, struct error *error)
{
    return carry_out(request, plan_of(request, RUN_STRESS), error);
}

struct report *check_device(gg_request *request, const char *device, struct error *error)
{
    struct run_request plan = plan_of(request, RUN_CHECK);
    plan.devices = &device;
    plan.device_count = 1;
    return carry_out(request, plan, error);
}

static struct report *list_benchmarks(void)
{
    struct report *report = report_begin("bench");
    struct device *device = report_add_device(report, "list", "Benchmarks", NULL);
    for (size_t i = 0; runner_benchmark_at(i); i++)
        measurement_give_up(measurements_add(&device->measurements, runner_benchmark_at(i)),
                            STATUS_SKIPPED, "only listed");
    return report;
}

struct report *command_bench(gg_request *request, struct error *error)
{
    static const char *const everything[] = {"all"};
    if (request->list)
        return list_benchmarks();

    struct run_request plan = plan_of(request, RUN_BENCH);
    plan.benchmarks = request->arguments.count ? request->arguments.items : everything;
    plan.benchmark_count = max_size(request->arguments.count, 1);
    return carry_out(request, plan, error);
}

struct report *command_copies(gg_request *request, struct error *error)
{
    const struct words *arguments = &request->arguments;
    size_t *sizes_bytes = pool_alloc(request->pool, arguments->count * sizeof(*sizes_bytes));
    for (size_t i = 0; i < arguments->count; i++) {
        double bytes;
        if (!parse_quantity(arguments->items[i], DIMENSION_BYTES, &bytes, error))
            return NULL;
        sizes_bytes[i] = (size_t)fmin(bytes, 0x1p62);
    }

    struct run_request plan = plan_of(request, RUN_COPIES);
    plan.copies.sizes_bytes = sizes_bytes;
    plan.copies.size_count = arguments->count;
    return carry_out(request, plan, error);
}
