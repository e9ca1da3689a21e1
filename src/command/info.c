#include "catalogue/programming.h"
#include "command/command.h"
#include "model/maker.h"
#include "probe/software.h"

static void add_programming(struct run *run)
{
    struct facts software = {.pool = run->report->pool};
    software_read(&software);
    for (size_t i = 0; i < run->report->device_count; i++) {
        struct device *device = run->report->devices[i];
        if (gpu_made_by(device, VENDOR_NVIDIA))
            facts_set_all(&device->facts, &software);
        programming_describe(device);
    }
}

static const struct procedure info_procedure = {.steps = add_programming};

static struct report *run_info(struct gg_request *request, struct error *error)
{
    return live_run(request, live_plan(request, NEEDS_FACTS), error);
}

static const struct command_option options[] = {LIVE_OPTIONS, {0}};

const struct command info_command = {
    .name = "info",
    .summary = "List the devices and their peaks, without measuring",
    .description =
        "Says what is in this machine, how to program it, and whether the installed nvcc "
        "and PyTorch can target it. With no working driver it finds the GPUs on the "
        "PCI bus, names the driver that each needs, and lists its display connectors.",
    .examples = {{"gpugauge info", "Describe every GPU"},
                 {"gpugauge info -d all --verbose", "The CPU too, with the formula of each peak"}},
    .options = options,
    .run = run_info,
    .procedure = &info_procedure,
    .exit_code = exit_unless_incomplete,
    .uses_devices = true,
};
