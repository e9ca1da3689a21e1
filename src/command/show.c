#include "command/command.h"
#include "command/load.h"

static struct report *run_show(struct gg_request *request, struct error *error)
{
    if (!load_check_request(request, "a report that was saved with -o FILE.json", error))
        return NULL;
    return load_file(request, request->arguments.items[0], NULL, error);
}

const struct command show_command = {
    .name = "show",
    .arguments = "REPORT.json | -",
    .takes_one_argument = true,
    .completion = COMPLETE_FILES,
    .summary = "Show a saved report again, in any format",
    .description = "Writes a saved JSON report with the verdict that it was saved with.",
    .examples = {{"gpugauge show run.json --why", "Read it again"},
                 {"gpugauge show run.json --format markdown", "For a forum or a ticket"}},
    .run = run_show,
    .exit_code = exit_regardless,
};
