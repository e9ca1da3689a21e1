#include <stdlib.h>

#include "command/command.h"
#include "compare/compare.h"
#include "import/input.h"
#include "llm/llm.h"
#include "measure/runner.h"
#include "model/kinds.h"
#include "os/file.h"

#define MOST_NAME_WORDS 8
#define MOST_CONTEXT 1e9

struct fit_settings {
    const char *bits, *context;
};

static bool read_config(struct llm *llm, struct pool *pool, const char *path, struct error *error)
{
    if (file_info(path).kind == FILE_FOLDER)
        path = pool_printf(pool, "%s/config.json", path);
    if (!fnmatch("*.gguf", path, 0) || !fnmatch("*.safetensors", path, 0))
        return fail(error, ERROR_INPUT, "%s holds weights; give its config.json, name or size",
                    path);
    size_t length;
    char *text = input_read(path, &length, error);
    if (!text)
        return false;
    bool counted = llm_from_config(llm, pool, text, length, error);
    free(text);
    return counted || fail_within(error, "%s", path);
}

/* A folder that merely has a model's name does not hide that model. */
static bool names_config(struct pool *pool, const char *word)
{
    enum file_kind kind = file_info(word).kind;
    if (kind == FILE_FOLDER)
        return file_info(pool_printf(pool, "%s/config.json", word)).kind != FILE_MISSING ||
               !llm_from_typed(&(struct llm){0}, pool, word, NULL);
    return kind != FILE_MISSING || text_equal(word, "-") || !fnmatch("*.json", word, 0);
}

/* A lone digit is a model's version, though some card's name holds it too. */
static bool opens_cards(struct pool *pool, const struct words *words, size_t at)
{
    const char *const *rest = words->items + at;
    struct report *scratch = report_new("fit");
    const char *name = words_joined(pool, rest, compare_name_length(rest, words->count - at));
    bool is_card = strlen(*rest) > 1 && compare_add_card(scratch, name, NULL);
    report_free(scratch);
    return is_card;
}

/* Returns how many of the words name the model, or 0 after filling `error`. */
static size_t read_model(struct llm *llm, struct pool *pool, const struct words *words,
                         struct error *error)
{
    if (names_config(pool, words->items[0]))
        return read_config(llm, pool, words->items[0], error);

    size_t most = min_size(words->count, MOST_NAME_WORDS), count = 1;
    while (count < most && !opens_cards(pool, words, count))
        count++;
    /* A word with a size is the model's, so that "llama 3.1 9b" is not taken for "llama 3.1". */
    size_t fewest = 1;
    for (size_t i = 0; i < count; i++)
        if (!fnmatch("*[0-9][bB]", words->items[i], 0))
            fewest = i + 1;
    for (size_t used = count; used >= fewest; used--)
        if (llm_from_typed(llm, pool, words_joined(pool, words->items, used),
                           used == fewest ? error : NULL))
            return used;
    return 0;
}

static bool choose_format(struct llm *llm, struct pool *pool, const char *bits, struct error *error)
{
    if (!bits && !known(llm->format.layer_bits))
        return fail(error, ERROR_INPUT, "its quantization_config gives no width; give --bits");

    /* A model that comes in four bits is not quantised again. */
    bool comes_so = text_equal(bits, "4") && floor(llm->format.expert_bits) == 4;
    if (llm->format.name && (!bits || comes_so))
        return true;
    return llm_format_from_typed(&llm->format, pool, bits ? bits : "4", error);
}

/* "32k" is 32,768 tokens, as model cards mean it. */
static bool read_context(struct pool *pool, const char *typed, double *tokens, struct error *error)
{
    if (!typed)
        return true;
    char *count = pool_strdup(pool, typed), *unit = strpbrk(count, "kKmM");
    double scale = 1;
    if (unit && !unit[1]) {
        scale = (double)(strchr("kK", *unit) ? KIB : MIB);
        *unit = '\0';
    }
    return (parse_quantity(count, DIMENSION_COUNT, tokens, NULL) &&
            (*tokens *= scale) <= MOST_CONTEXT) ||
           fail(error, ERROR_INPUT, "--context: '%s' is no number of tokens, as 8192 or 32k is",
                typed);
}

/* Adds the catalogue's cards to `report`, and the ids of devices to those of the request. */
static bool add_cards(struct gg_request *request, struct report *report, size_t first,
                      struct error *error)
{
    const struct words *words = &request->arguments;
    for (size_t at = first, used; at < words->count; at += used) {
        const char *word = words->items[at];
        used = 1;
        if (strchr(word, ':') || text_equal(word, "gpu")) {
            POOL_PUSH(request->pool, request->devices.items, request->devices.count, word);
        } else if (strcasecmp(word, "vs") != 0 && strcasecmp(word, "on") != 0) {
            used = compare_name_length(words->items + at, words->count - at);
            if (!compare_add_card(report, words_joined(report->pool, words->items + at, used),
                                  error))
                return false;
        }
    }
    return true;
}

static struct report *measure(struct gg_request *request, struct error *error)
{
    static const char *const benchmarks[] = {KIND_MEMORY_READ};
    struct run_request plan = live_plan(request, NEEDS_KERNELS);
    plan.benchmarks = benchmarks;
    plan.benchmark_count = ARRAY_SIZE(benchmarks);
    return live_run(request, plan, error);
}

static struct report *list_models(void)
{
    struct report *report = report_begin("fit");
    for (size_t i = 0; i < language_model_count; i++)
        report_add_note(report, "%s", language_models[i].name);
    return report;
}

static const char *listed_names(const struct gg_request *request)
{
    const char *names = NULL;
    for (size_t i = 0; request->list && i < request->report->note_count; i++)
        names = pool_join(request->pool, names, "\n", request->report->notes[i]);
    return names;
}

static struct report *run_fit(struct gg_request *request, struct error *error)
{
    if (request->list == (request->arguments.count > 0)) {
        fail(error, ERROR_INPUT,
             "fit takes either a model, such as llama3.1-8b, 70b or a config.json, or --list");
        return NULL;
    }
    if (request->list)
        return list_models();

    const struct fit_settings *settings = request->settings;
    struct llm llm = {0};
    double context = UNKNOWN;
    struct report *report = report_begin("fit");
    size_t used = read_model(&llm, request->pool, &request->arguments, error);
    if (!used || !choose_format(&llm, request->pool, settings->bits, error) ||
        !read_context(request->pool, settings->context, &context, error) ||
        !add_cards(request, report, used, error))
        return report_keep_if(report, false);

    if (!report->device_count || request->devices.count) {
        struct report *cards = report;
        report = measure(request, error);
        for (size_t i = 0; report && i < cards->device_count; i++)
            report_add_device_copy(report, cards->devices[i]);
        report_free(cards);
    }
    if (report)
        llm_fit(report, &llm, context);
    return report;
}

static const struct command_option options[] = {
    {"bits", "N",
     "The bits of a weight, such as 16, 8 or 4, or a format such as Q5_K_M, AWQ or FP8 (default: "
     "as it is published if that is quantised, and otherwise 4)",
     OPTION_TEXT, IN_SETTINGS(struct fit_settings, bits), .hints = "4 8 16 Q4_0 Q5_K_M AWQ FP8"},
    {"context", "TOKENS", "The longest conversation, such as 32k (default: 8192)", OPTION_TEXT,
     IN_SETTINGS(struct fit_settings, context)},
    DEVICE_OPTION,
    TIMEOUT_OPTION,
    LIST_OPTION,
    {0},
};

const struct command fit_command = {
    .name = "fit",
    .arguments = "MODEL [CARD...]",
    .completion = COMPLETE_FILES,
    .summary = "Say whether a language model fits, and how fast it can be",
    .description = "Says whether a language model fits, and its top speed. MODEL is a well-known "
                   "name, a size, or a Hugging Face config.json or its folder. With no card, this "
                   "machine's GPUs are measured.",
    .examples = {{"gpugauge fit llama3.1-8b", "On this machine"},
                 {"gpugauge fit 70b 2x 3090 h100 sxm --context 32k", "On cards that you might buy"},
                 {"gpugauge fit ./model/config.json --bits 16", "Any model, unquantised"}},
    .options = options,
    .settings_bytes = sizeof(struct fit_settings),
    .run = run_fit,
    .procedure = &benchmark_procedure,
    .exit_code = exit_unless_incomplete,
    .plain_text = listed_names,
    .uses_devices = true,
};
