#include <stdlib.h>

#include "command/command.h"
#include "command/load.h"
#include "diagnose/diagnose.h"
#include "import/import.h"
#include "import/input.h"
#include "import/scan.h"
#include "model/json.h"
#include "os/file.h"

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
                     const char *text, size_t length, struct error *error)
{
    const char *host = load_host_name(request->pool, path);
    struct report *part =
        load_text(request, path, has_host(report, host) ? report_quote_file(report, path) : host,
                  text, length, error);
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

/* As a/smi.txt and b/dmesg.txt do, or gpu1-smi.txt and gpu2-dmesg.txt. */
static bool name_two_hosts(struct pool *pool, const char *a, const char *b)
{
    const char *a_folder = folder_of(pool, a), *b_folder = folder_of(pool, b);
    if (a != basename(a) && b != basename(b) && !text_equal(a_folder, b_folder) &&
        text_equal(folder_of(pool, a_folder), folder_of(pool, b_folder)))
        return true;

    a = basename(a);
    b = basename(b);
    size_t word = strcspn(a, DIGITS), number = strspn(a + word, DIGITS);
    return word && number && word == strcspn(b, DIGITS) && b[word] && strncmp(a, b, word) == 0 &&
           (number != strspn(b + word, DIGITS) || strncmp(a + word, b + word, number) != 0);
}

/* Each file is read both ways, since a pipe cannot be read again once a later file conflicts. */
static struct report *explain_several(struct gg_request *request, struct error *error)
{
    const struct words *paths = &request->arguments;
    struct report *apart = report_begin("explain");
    struct report *joined =
        load_begin_report(request, load_host_name(request->pool, *paths->items));
    struct machine_logs *logs = machine_logs_begin(joined);
    bool good = true, is_one = true;
    for (size_t i = 0; good && i < paths->count; i++) {
        size_t length;
        char *text = input_read(paths->items[i], &length, error);
        good = text && add_file(request, apart, paths->items[i], text, length, error);
        for (size_t j = 0; is_one && j < i; j++)
            is_one = !name_two_hosts(request->pool, paths->items[j], paths->items[i]);
        is_one = is_one && good && !report_json_likely(text, length) &&
                 machine_logs_add(logs, text, length, request->encoding);
        free(text);
    }

    report_free(is_one ? apart : joined);
    if (!is_one) {
        verdict_conclude(apart);
        return report_keep_if(apart, good);
    }
    report_add_note(joined,
                    "The %zu files were read as one machine's, since nothing in them conflicts. "
                    "'gpugauge fleet' keeps files apart.",
                    paths->count);
    return report_keep_if(joined, machine_logs_end(logs, request->card, error));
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
    return explain_several(request, error);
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
