#include "command/command.h"
#include "measure/runner.h"

static const struct command_option options[] = {LIVE_OPTIONS, {0}};

const struct command check_command = {
    .name = "check",
    .summary = "Name each GPU, measure it and give a verdict (the default)",
    .description = "Measures memory, the host link, FP32, FP64 and the tensor cores of each GPU, "
                   "and holds each figure against what healthy cards of its kind reach. On a "
                   "machine with no GPU it measures the CPU.",
    .examples = {{"gpugauge", "Check every GPU"},
                 {"gpugauge check --why -d cuda:0", "Account for each gap on one GPU"},
                 {"gpugauge -o gpu.html", "Save a page to send to a seller or a provider"},
                 {"gpugauge --strict --expect-gpus 8", "Fail on a warning or a missing GPU"}},
    .options = options,
    .run = live_run_kernels,
    .procedure = &benchmark_procedure,
    .exit_code = exit_by_findings,
    .uses_devices = true,
};
