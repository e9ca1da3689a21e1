#include "command/command.h"
#include "measure/runner.h"

static bool is_named(const struct run_request *plan, const char *id)
{
    for (size_t i = 0; i < plan->benchmark_count; i++)
        if (text_starts(id, plan->benchmarks[i]) || text_equal(plan->benchmarks[i], "all"))
            return true;
    return false;
}

static struct report *list_benchmarks(const struct run_request *plan)
{
    struct report *report = report_begin("bench");
    struct device *device = report_add_device(report, "list", "Benchmarks", NULL);
    const char *id;
    for (size_t i = 0; (id = runner_benchmark_at(i)); i++)
        if (is_named(plan, id))
            measurement_give_up(measurements_add(&device->measurements, id), STATUS_SKIPPED,
                                "only listed");
    return report;
}

static struct report *run_bench(struct gg_request *request, struct error *error)
{
    static const char *const everything[] = {"all"};
    struct run_request plan = live_plan(request, NEEDS_KERNELS);
    plan.benchmarks = request->arguments.count ? request->arguments.items : everything;
    plan.benchmark_count = max_size(request->arguments.count, 1);
    if (!runner_check_request(&plan, error))
        return NULL;
    return request->list ? list_benchmarks(&plan) : live_run(request, plan, error);
}

/* Scripts and the completions read the list, so it is one id a line. */
static const char *listed_ids(const struct gg_request *request)
{
    if (!request->list)
        return NULL;
    const struct measurements *rows = &request->report->devices[0]->measurements;
    const char *ids = NULL;
    for (size_t i = 0; i < rows->count; i++)
        ids = pool_join(request->pool, ids, "\n", rows->items[i]->id);
    return ids;
}

static const struct command_option options[] = {
    LIVE_OPTIONS,
    LIST_OPTION,
    {"sustained", NULL, "Add a sustained figure for every tensor type", OPTION_FLAG,
     IN_REQUEST(run.sustained)},
    {0},
};

const struct command bench_command = {
    .name = "bench",
    .arguments = "[ID-PREFIX... | all]",
    .completion = COMPLETE_BENCHMARKS,
    .summary = "Run the benchmarks that you name",
    .description = "Runs each benchmark whose id starts with one of the prefixes, or all of them "
                   "if none is given.",
    .examples = {{"gpugauge bench memory transfer.h2d", "Memory, and copies to the GPU"},
                 {"gpugauge bench all -o chip.html", "Everything, with charts"},
                 {"gpugauge bench --list", "List the ids"}},
    .options = options,
    .run = run_bench,
    .procedure = &benchmark_procedure,
    .exit_code = exit_by_findings,
    .plain_text = listed_ids,
    .uses_devices = true,
};
