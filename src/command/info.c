#include "command/command.h"

static struct report *run_info(struct gg_request *request, struct error *error)
{
    return live_run(request, live_plan(request, NEEDS_FACTS), error);
}

static const struct command_option options[] = {LIVE_OPTIONS, {0}};

const struct command info_command = {
    .name = "info",
    .summary = "List the devices and their peaks, without measuring",
    .description = "Says what is in this machine. With no working driver it finds the GPUs on the "
                   "PCI bus, names the driver that each needs, and lists its display connectors.",
    .examples = {{"gpugauge info", "Describe every GPU"},
                 {"gpugauge info -d all --verbose", "The CPU too, with the formula of each peak"}},
    .options = options,
    .run = run_info,
    .exit_code = exit_unless_incomplete,
    .uses_devices = true,
};
