#include "command/command.h"
#include "command/load.h"
#include "diagnose/diagnose.h"
#include "import/import.h"

static bool has_host(const struct report *report, const char *host)
{
    for (size_t i = 0; i < report->device_count; i++)
        if (text_equal(report->devices[i]->host, host))
            return true;
    return false;
}

/*
 * A report of release 1.0 has no checks, so nothing would carry its doubt into the whole. The check
 * that is added for it also names its host.
 */
static void merge_file(struct report *report, const struct report *part)
{
    report_append(report, part);
    bool cut_short = part->partial || part->incomplete;
    if (part->check_count == 0 && (cut_short || part->verdict == VERDICT_UNKNOWN)) {
        struct check *check = report_add_check(report, "complete", NULL, part->host);
        check->reason =
            cut_short ? check_kind(check->id)->without : "its saved report has no verdict";
        check->needed = true;
    }
}

/* Devices of one id and host would be merged into one, and the figures of a file would be lost. */
static bool add_file(const struct gg_request *request, struct report *report, const char *path,
                     struct error *error)
{
    const char *host = load_host_name(request->pool, path);
    struct report *part = load_file(
        request, path, has_host(report, host) ? report_quote_file(report, path) : host, error);
    if (!part)
        return false;

    bool repeats = false;
    for (size_t i = 0; i < part->device_count; i++)
        if (i == 0 || !text_equal(part->devices[i]->host, part->devices[i - 1]->host))
            repeats |= has_host(report, part->devices[i]->host);
    if (repeats)
        fail(error, ERROR_INPUT, "%s: a second file of one host; 'gpugauge compare' takes both",
             path);
    else
        merge_file(report, part);
    report_free(part);
    return !repeats;
}

static struct report *run_explain(struct gg_request *request, struct error *error)
{
    const struct words *paths = &request->arguments;
    if (!load_check_request(request, "a file with another tool's output, or - for standard input",
                            error))
        return NULL;
    if (paths->count == 1)
        return load_file(request, paths->items[0], load_host_name(request->pool, paths->items[0]),
                         error);

    struct report *report = report_begin("explain");
    for (size_t i = 0; i < paths->count; i++)
        if (!add_file(request, report, paths->items[i], error))
            return report_keep_if(report, false);
    verdict_conclude(report);
    return report;
}

static const char *describe(struct pool *pool)
{
    return pool_printf(pool,
                       "Reads the output of %s, also from inside a forum post. It needs no GPU.",
                       import_tool_names(pool));
}

static const struct definition *tools(struct pool *pool)
{
    struct definition *rows = NULL, row = {0};
    size_t count = 0;
    do {
        row.term = import_tool_at(count, &row.meaning);
        POOL_PUSH(pool, rows, count, row);
    } while (row.term);
    return rows;
}

static const struct command_option options[] = {EXPECT_GPUS_OPTION, LOG_OPTIONS, {0}};

const struct command explain_command = {
    .name = "explain",
    .arguments = "FILE... | -",
    .completion = COMPLETE_FILES,
    .summary = "Read another tool's output and judge it",
    .describe = describe,
    .examples = {{"gpugauge explain post.txt --why",
                  "Judge pasted output, and account for each gap"},
                 {"nvidia-smi -q | gpugauge explain -", "Read a pipe"},
                 {"gpugauge explain stream.log --card 'a100 sxm 80gb'",
                  "Name a card that the log does not"}},
    .topics = tools,
    .options = options,
    .run = run_explain,
    .exit_code = exit_by_findings,
};
