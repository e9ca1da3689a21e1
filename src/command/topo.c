#include "command/command.h"
#include "measure/peer/peer.h"

static struct report *run_topo(struct gg_request *request, struct error *error)
{
    enum run_needs needs = request->run.measure_peers ? NEEDS_COPIES : NEEDS_DRIVER;
    return live_run(request, live_plan(request, needs), error);
}

static int exit_of_topo(struct exit_state *state)
{
    return state->request->run.measure_peers ? exit_by_findings(state)
                                             : exit_unless_incomplete(state);
}

static const struct command_option options[] = {
    LIVE_OPTIONS,
    {"measure", NULL, "Time and check copies between each pair", OPTION_FLAG,
     IN_REQUEST(run.measure_peers)},
    {0},
};

const struct command topo_command = {
    .name = "topo",
    .summary = "Show how the GPUs are wired",
    .description =
        "Draws the tree of sockets, switches, boards and GPUs, and the path between each pair.",
    .examples = {{"gpugauge topo", "The tree and the pair matrix"},
                 {"gpugauge topo --measure", "Also time and check copies between the GPUs"}},
    .options = options,
    .run = run_topo,
    .procedure = &topo_procedure,
    .exit_code = exit_of_topo,
    .uses_devices = true,
};
