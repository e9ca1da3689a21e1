#include "compare/compare.h"
#include "command/command.h"
#include "command/load.h"
#include "measure/runner.h"
#include "os/file.h"
#include "render/render.h"

/* The profiles among the files, which are compared in their own way. */
struct saved_profiles {
    struct report **runs;
    struct words labels;
};

static bool names_device(const char *word)
{
    size_t letters = strspn(word, "abcdefghijklmnopqrstuvwxyz");
    return text_equal(word, "gpu") || text_equal(word, "all") ||
           (letters > 0 && word[letters] == ':' && !strpbrk(word, "./"));
}

/* A missing file is still a file, so that its error is not about an unknown card. */
static bool names_file(const char *word)
{
    enum file_kind kind = file_info(word).kind;
    const char *extension = strrchr(word, '.');
    return text_equal(word, "-") || kind == FILE_REGULAR || kind == FILE_SPECIAL ||
           (strchr(word, '/') && !text_starts(word, "NVIDIA")) || format_of_path(word) ||
           text_equal(extension, ".log") || text_equal(extension, ".out");
}

static bool is_versus(const char *word)
{
    return !strcasecmp(word, "vs") || !strcasecmp(word, "vs.") || !strcasecmp(word, "versus");
}

static bool add_device(struct gg_request *request, struct report *report, const char *id,
                       struct error *error)
{
    struct run_request plan = live_plan(request, NEEDS_KERNELS);
    plan.devices = &id;
    plan.device_count = 1;
    struct report *live = live_run(request, plan, error);
    if (!live)
        return false;

    bool added = live->incomplete ? fail(error, ERROR_FAILED, "%s: %s", id, live->incomplete)
                                  : compare_add_report(report, live, id, error);
    report_free(live);
    return added;
}

static bool add_file(const struct gg_request *request, struct report *report, const char *path,
                     struct saved_profiles *profiles, struct error *error)
{
    struct report *loaded = load_file(request, path, load_host_name(request->pool, path), error);
    if (loaded && loaded->profile) {
        size_t count = profiles->labels.count;
        POOL_PUSH(report->pool, profiles->runs, count, loaded);
        POOL_PUSH(report->pool, profiles->labels.items, profiles->labels.count,
                  report_quote_file(report, path));
        return true;
    }
    bool added =
        loaded && compare_add_report(report, loaded, report_quote_file(report, path), error);
    report_free(loaded);
    return added;
}

static size_t card_word_count(const char *const *words, size_t count)
{
    size_t plain = 1;
    while (plain < count && !names_device(words[plain]) && !names_file(words[plain]) &&
           !is_versus(words[plain]))
        plain++;
    return compare_name_length(words, plain);
}

/* Without `profiles` it only tries the names of cards. */
static bool add_columns(struct gg_request *request, struct report *report,
                        struct saved_profiles *profiles, struct error *error)
{
    const char *const *words = request->arguments.items;
    size_t left = request->arguments.count;
    for (size_t used; left > 0; words += used, left -= used) {
        used = 1;
        if (is_versus(*words))
            continue;

        bool added;
        if (names_device(*words)) {
            added = !profiles || add_device(request, report, *words, error);
        } else if (names_file(*words)) {
            added = !profiles || add_file(request, report, *words, profiles, error);
        } else {
            used = card_word_count(words, left);
            added = compare_add_card(report, words_joined(report->pool, words, used), error);
        }
        if (!added)
            return false;
    }
    return true;
}

static struct report *run_compare(struct gg_request *request, struct error *error)
{
    /* A mistyped name is refused before seconds go into measuring the device beside it. */
    struct report *scratch = report_new("compare"), *report = report_begin("compare");
    bool names_good = add_columns(request, scratch, NULL, error);
    report_free(scratch);

    struct saved_profiles profiles = {0};
    bool done =
        names_good && add_columns(request, report, &profiles, error) &&
        (profiles.runs ? compare_profiles(report, (const struct report *const *)profiles.runs,
                                          profiles.labels.items, profiles.labels.count, error)
                       : compare_finish(report, error));
    for (size_t i = 0; profiles.runs && i < profiles.labels.count; i++)
        report_free(profiles.runs[i]);
    return report_keep_if(report, done);
}

static const struct command_option options[] = {TIMEOUT_OPTION, LOG_OPTIONS, {0}};

const struct command compare_command = {
    .name = "compare",
    .arguments = "A B...",
    .completion = COMPLETE_FILES,
    .summary = "Put cards, devices, reports or logs side by side",
    .description = "Each argument is a card's name, a device id (which is measured), a saved "
                   "report or another tool's log. Ratios are to the first. Saved profiles are "
                   "compared kernel by kernel.",
    .examples = {{"gpugauge compare 1070 5060", "Two cards"},
                 {"gpugauge compare k80 2x k40", "One board against two"},
                 {"gpugauge compare cuda:0 h100 sxm", "This GPU against a datasheet"},
                 {"gpugauge compare before.json after.json", "What has changed beyond the noise"}},
    .options = options,
    .run = run_compare,
    .procedure = &benchmark_procedure,
    .exit_code = exit_regardless,
    .uses_devices = true,
};
