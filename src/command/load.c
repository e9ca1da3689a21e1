#include "command/load.h"

#include <stdlib.h>

#include "catalogue/apply.h"
#include "command/command.h"
#include "import/import.h"
#include "import/input.h"
#include "model/json.h"

const char *load_host_name(struct pool *pool, const char *path)
{
    return text_equal(path, "-") ? "stdin" : input_stem(pool, basename(path));
}

struct report *load_begin_report(const struct gg_request *request, const char *host)
{
    struct report *report = report_begin("explain");
    report->host = pool_strdup(report->pool, host);
    facts_set_number(&report->facts, FACT_EXPECTED_GPUS, request->expected_gpus, SOURCE_USER);
    return report;
}

static struct report *read_log(const struct gg_request *request, const char *host, const char *text,
                               size_t length, struct error *error)
{
    struct report *report = load_begin_report(request, host);
    return report_keep_if(
        report, import_diagnosed(report, text, length, request->encoding, request->card, error));
}

struct report *load_text(const struct gg_request *request, const char *path, const char *host,
                         const char *text, size_t length, struct error *error)
{
    bool is_report = report_json_likely(text, length);
    struct report *report = is_report || !host ? report_read_json(text, length, error)
                                               : read_log(request, host, text, length, error);
    if (!report && !is_report && !host && length > 0)
        fail(error, ERROR_INPUT,
             "%s; show reads what -o FILE.json saved, and 'gpugauge explain' the output of other "
             "tools",
             error->message);
    if (!report)
        fail_within(error, "%s", text_equal(path, "-") ? "standard input" : path);
    return report;
}

struct report *load_file(const struct gg_request *request, const char *path, const char *host,
                         struct error *error)
{
    size_t length;
    char *text = input_read(path, &length, error);
    struct report *report = text ? load_text(request, path, host, text, length, error) : NULL;
    free(text);
    return report;
}

bool load_check_request(const struct gg_request *request, const char *wanted, struct error *error)
{
    if (request->arguments.count == 0)
        return fail(error, ERROR_INPUT, "%s needs %s", request->command->name, wanted);

    struct report *empty = report_new(request->command->name);
    bool good = !request->card || spec_assume_card(empty, request->card, error) ||
                fail_within(error, "--card");
    report_free(empty);
    return good;
}
