#include "fleet/fleet.h"
#include "command/command.h"
#include "command/load.h"

static struct report *run_fleet(struct gg_request *request, struct error *error)
{
    if (!load_check_request(request, "files or folders with the nodes' reports or logs", error))
        return NULL;

    struct fleet_request *fleet = request->settings;
    fleet->paths = request->arguments.items;
    fleet->path_count = request->arguments.count;
    fleet->expected_gpus = request->expected_gpus;
    fleet->encoding = request->encoding;
    fleet->card = request->card;
    fleet->cancelled = request_cancelled;
    fleet->context = request;
    struct report *report = report_begin("fleet");
    return report_keep_if(report, fleet_judge(fleet, report, error));
}

static const struct command_option options[] = {
    EXPECT_GPUS_OPTION,
    LOG_OPTIONS,
    {"expect-hosts", "LIST", "Name those of these nodes that left no report: gpu[01-64],dev1",
     OPTION_TEXT, IN_SETTINGS(struct fleet_request, expected_hosts)},
    {0},
};

const struct command fleet_command = {
    .name = "fleet",
    .arguments = "FILE-OR-FOLDER...",
    .completion = COMPLETE_FILES,
    .summary = "Find the odd GPU among many machines",
    .description = "Reads saved reports or other tools' logs, one host a file, groups like cards, "
                   "and names the outliers and the cards that fail on their own.",
    .examples = {{"srun -N 64 --gpus-per-node 8 gpugauge -o 'results/%h.json'",
                  "Collect a report from each node"},
                 {"gpugauge fleet results/ --expect-hosts 'gpu[01-64]'",
                  "Judge them, and name silent nodes"},
                 {"gpugauge fleet results/ --format nodelist",
                  "The bad nodes, as scontrol takes them"}},
    .options = options,
    .settings_bytes = sizeof(struct fleet_request),
    .run = run_fleet,
    .exit_code = exit_by_findings,
    .searches_folders = true,
};
