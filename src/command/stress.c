#include "measure/stress/stress.h"
#include "command/command.h"

static const struct command_option options[] = {
    LIVE_OPTIONS,
    {"time", "TIME", "How long to run: 90s, 10m, 1h30m (default: 60s)", QUANTITY_OF(DURATION),
     IN_REQUEST(run.stress_s)},
    {"memory", "SIZE", "How much memory to test: 512MiB, 8GiB (default: what is free)",
     QUANTITY_OF(BYTES), IN_REQUEST(run.stress_memory_bytes)},
    {"max-temp", "CELSIUS", "Stop at this temperature (default: where the card slows down)",
     QUANTITY_OF(TEMPERATURE), IN_REQUEST(run.max_temperature_c)},
    {0},
};

const struct command stress_command = {
    .name = "stress",
    .summary = "Test the memory, then hold a checked load",
    .description = "Tests the memory of all GPUs at once, then holds FP32, tensor and mixed loads "
                   "and checks every result. It changes no setting of the card.",
    .examples = {{"gpugauge stress", "Test for a minute"},
                 {"gpugauge stress --time 30m --max-temp 83 -o burn-in.html",
                  "Burn in, and keep the timeline"}},
    .options = options,
    .run = live_run_kernels,
    .procedure = &stress_procedure,
    .exit_code = exit_by_findings,
    .uses_devices = true,
};
