/* The commands that read files: explain, show and fleet. */
#include <stdlib.h>

#include "api/request.h"
#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "diagnose/verdict.h"
#include "fleet/fleet.h"
#include "import/import.h"
#include "model/checks.h"
#include "model/json.h"
#include "os/file.h"

static const char *host_of(struct pool *pool, const char *path)
{
    if (text_equal(path, "-"))
        return "stdin";
    const char *name = basename(path), *extension = strrchr(name, '.');
    return extension && extension > name ? pool_strndup(pool, name, (size_t)(extension - name))
                                         : name;
}

static struct report *read_log(const gg_request *request, const char *host, const char *text,
                               size_t length, struct error *error)
{
    struct report *report = report_begin("explain");
    report->host = pool_strdup(report->pool, host);
    facts_set_number(&report->facts, FACT_EXPECTED_GPUS, request->expected_gpus, SOURCE_USER);
    if (!import_log(report, report->host, text, length, request->encoding, error) ||
        (request->card && !spec_assume_card(report, request->card, error)))
        return report_keep_if(report, false);

    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
    diagnose(report);
    return report;
}

/* With no `host`, only a saved report will do. */
static struct report *load(const gg_request *request, const char *path, const char *host,
                           struct error *error)
{
    size_t length;
    char *text = file_read(path, &length, error);
    if (!text)
        return NULL;

    bool is_report = report_json_likely(text, length);
    struct report *report = is_report || !host ? report_read_json(text, length, error)
                                               : read_log(request, host, text, length, error);
    free(text);
    if (!report && !is_report && !host && length > 0)
        fail(error, ERROR_INPUT,
             "%s; show reads what -o FILE.json saved, and 'gpugauge explain' the output of other "
             "tools",
             error->message);
    if (!report)
        fail_within(error, "%s", text_equal(path, "-") ? "standard input" : path);
    return report;
}

struct report *load_file(const gg_request *request, const char *path, struct error *error)
{
    return load(request, path, host_of(request->pool, path), error);
}

static bool check_arguments(const gg_request *request, const char *wanted, struct error *error)
{
    if (request->arguments.count == 0)
        return fail(error, ERROR_INPUT, "%s needs %s", request->command, wanted);

    struct report *empty = report_new(request->command);
    bool good = !request->card || spec_assume_card(empty, request->card, error) ||
                fail_within(error, "--card");
    report_free(empty);
    return good;
}

struct report *command_show(gg_request *request, struct error *error)
{
    if (!check_arguments(request, "a report that was saved with -o FILE.json", error))
        return NULL;
    return load(request, request->arguments.items[0], NULL, error);
}

static bool has_host(const struct report *report, const char *host)
{
    for (size_t i = 0; i < report->device_count; i++)
        if (text_equal(report->devices[i]->host, host))
            return true;
    return false;
}

/* The merged report has no host of its own, so a check says whose run it was that fell short. */
static void merge_file(struct report *report, const struct report *part)
{
    report_merge(report, part);
    if (part->check_count == 0 && (part->partial || part->incomplete)) {
        struct check *check = report_add_check(report, "complete", NULL, part->host);
        check->reason = check_kind(check->id)->without;
        check->needed = true;
    }
}

/* Devices of one id and host would be merged into one, and the figures of a file would be lost. */
static bool add_file(const gg_request *request, struct report *report, const char *path,
                     struct error *error)
{
    const char *host = host_of(request->pool, path);
    struct report *part =
        load(request, path, has_host(report, host) ? report_quote_file(report, path) : host, error);
    if (!part)
        return false;

    bool repeats = false;
    for (size_t i = 0; i < part->device_count; i++)
        repeats |= has_host(report, part->devices[i]->host);
    if (repeats)
        fail(error, ERROR_INPUT, "%s: a second file of one host; 'gpugauge compare' takes both",
             path);
    else
        merge_file(report, part);
    report_free(part);
    return !repeats;
}

struct report *command_explain(gg_request *request, struct error *error)
{
    const struct words *paths = &request->arguments;
    if (!check_arguments(request, "a file with another tool's output, or - for standard input",
                         error))
        return NULL;
    if (paths->count == 1)
        return load_file(request, paths->items[0], error);

    struct report *report = report_begin("explain");
    for (size_t i = 0; i < paths->count; i++)
        if (!add_file(request, report, paths->items[i], error))
            return report_keep_if(report, false);
    verdict_conclude(report);
    return report;
}

struct report *command_fleet(gg_request *request, struct error *error)
{
    if (!check_arguments(request, "files or folders with the nodes' reports or logs", error))
        return NULL;

    struct fleet_request fleet = {
        .paths = request->arguments.items,
        .path_count = request->arguments.count,
        .expected_hosts = request->expected_hosts,
        .expected_gpus = request->expected_gpus,
        .encoding = request->encoding,
        .card = request->card,
        .cancelled = request_cancelled,
        .context = request,
    };
    struct report *report = report_begin("fleet");
    return report_keep_if(report, fleet_judge(&fleet, report, error));
}
