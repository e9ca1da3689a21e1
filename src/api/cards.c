/* The commands that start from the catalogue: spec, peak and compare. */

#include "api/request.h"
#include "os/file.h"

static const char *joined(struct pool *pool, const char *const *words, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = pool_join(pool, text, " ", words[i]);
    return text;
}

struct report *command_spec(gg_request *request, struct error *error)
{
    const struct words *words = &request->arguments;
    if (request->list == (words->count > 0)) {
        fail(error, ERROR_INPUT, "spec takes either a card's name, such as 'gtx 1070', or --list");
        return NULL;
    }

    struct report *report = report_begin("spec");
    if (request->list) {
        spec_list(report);
        return report;
    }
    const char *name = joined(report->pool, words->items, words->count);
    return report_keep_if(report, spec_describe(report, name, error));
}

struct report *command_peak(gg_request *request, struct error *error)
{
    struct report *report = report_begin("peak");
    return report_keep_if(report, spec_calculate(report, &request->peak, error));
}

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
           (strchr(word, '/') && !text_starts(word, "NVIDIA")) || gg_format_of_path(word) ||
           text_equal(extension, ".log") || text_equal(extension, ".out");
}

static bool is_versus(const char *word)
{
    return !strcasecmp(word, "vs") || !strcasecmp(word, "vs.") || !strcasecmp(word, "versus");
}

static bool add_device(gg_request *request, struct report *report, const char *id,
                       struct error *error)
{
    struct report *live = check_device(request, id, error);
    if (!live)
        return false;

    bool added = live->incomplete ? fail(error, ERROR_FAILED, "%s: %s", id, live->incomplete)
                                  : compare_add_report(report, live, id, error);
    report_free(live);
    return added;
}

static bool add_file(const gg_request *request, struct report *report, const char *path,
                     struct error *error)
{
    struct report *loaded = load_file(request, path, error);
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

static bool add_columns(gg_request *request, struct report *report, bool measure,
                        struct error *error)
{
    const char *const *words = request->arguments.items;
    size_t left = request->arguments.count;
    for (size_t used; left > 0; words += used, left -= used) {
        used = 1;
        if (is_versus(*words))
            continue;

        bool added;
        if (names_device(*words)) {
            added = !measure || add_device(request, report, *words, error);
        } else if (names_file(*words)) {
            added = !measure || add_file(request, report, *words, error);
        } else {
            used = card_word_count(words, left);
            added = compare_add_card(report, joined(report->pool, words, used), error);
        }
        if (!added)
            return false;
    }
    return true;
}

/* A mistyped name is refused before seconds go into measuring the device beside it. */
static bool check_names(gg_request *request, struct error *error)
{
    struct report *scratch = report_new("compare");
    bool good = add_columns(request, scratch, false, error);
    report_free(scratch);
    return good;
}

struct report *command_compare(gg_request *request, struct error *error)
{
    struct report *report = report_begin("compare");
    return report_keep_if(report, check_names(request, error) &&
                                      add_columns(request, report, true, error) &&
                                      compare_finish(report, error));
}
