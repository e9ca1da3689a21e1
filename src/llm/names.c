/* Models as people type them: "llama3.1:8b", "Qwen/Qwen3-32B-AWQ", "70b", "30b-a3b". */
#include <ctype.h>
#include <stdlib.h>

#include "base/suggest.h"
#include "llm/llm.h"

#define MOST_NAME_BYTES 200
#define SEPARATORS " -:"
#define MOST_PARAMETERS 1e14
#define FEWEST_PARAMETERS 1e6
#define FEED_FORWARD_SHARE 0.78 /* of Mistral 7B, the part that Mixtral has eight times */

const struct llm_shape language_models[] = {
#include "language_models.inc"
};
const size_t language_model_count = ARRAY_SIZE(language_models);

/* Tunings, file types and dates, which leave the shape as it is. */
static bool says_nothing(const char *word)
{
    static const char *const words[] = {"meta",
                                        "instruct",
                                        "chat",
                                        "it",
                                        "pt",
                                        "base",
                                        "hf",
                                        "gguf",
                                        "thinking",
                                        "latest",
                                        "text",
                                        "v0.[0-9]",
                                        "v1.0",
                                        "2[3-9][01][0-9]",
                                        "0[1-9][0-3][0-9]"};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (!fnmatch(words[i], word, 0))
            return true;
    return false;
}

/* The name in lower case, less its publisher and separators. A format in it goes to `format`. */
static const char *key_of(struct pool *pool, const char *name, const struct llm_format **format)
{
    const char *slash = strrchr(name, '/');
    char *rest = pool_strndup(pool, slash ? slash + 1 : name, strlen(slash ? slash + 1 : name));
    for (char *at = rest; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    const char *key = "";
    for (char *word; (word = strsep(&rest, SEPARATORS));) {
        const struct llm_format *named = llm_format_named(word);
        if (named && format)
            *format = named;
        for (char *part; !named && (part = strsep(&word, "_"));)
            if (!says_nothing(part))
                key = pool_join(pool, key, "", part);
    }
    return key;
}

static bool is_called(struct pool *pool, const struct llm_shape *shape, const char *key)
{
    char *names = pool_printf(pool, "%s|%s", shape->name, shape->aliases ? shape->aliases : "");
    for (const char *name; (name = strsep(&names, "|"));)
        if (*name && text_equal(key_of(pool, name, NULL), key))
            return true;
    return false;
}

/* Takes "7b", "0.5b", "135m" or "1t" off `*rest`. */
static double take_size(const char **rest)
{
    char *unit;
    double number = strtod(*rest, &unit);
    if (!isdigit((unsigned char)**rest) || !*unit || !strchr("mbt", *unit))
        return UNKNOWN;
    *rest = unit + 1;
    return number * (*unit == 'm' ? 1e6 : *unit == 'b' ? 1e9 : 1e12);
}

/* Those with a window or latent attention would promise too small a cache. */
static struct llm nearest_plain_model(double parameters, bool sparse)
{
    struct llm nearest = {0};
    double least = INFINITY;
    for (size_t i = 0; i < language_model_count; i++) {
        const struct llm_shape *shape = &language_models[i];
        double distance = fabs(log(shape->published_b * 1e9 / parameters));
        if ((shape->experts > 0) == sparse && !shape->window && shape->kv_heads < shape->heads &&
            shape->longest_context >= 32768 && distance < least) {
            least = distance;
            nearest = llm_of_shape(shape);
        }
    }
    return nearest;
}

static bool read_size(const char *key, double *total, double *active)
{
    size_t digits = strspn(key, "0123456789");
    double experts = digits && key[digits] == 'x' ? strtod(key + (*key == '0'), NULL) : UNKNOWN;
    key += known(experts) ? digits + 1 : 0;
    *total = *active = take_size(&key);
    if (known(experts)) {
        *active *= 1 + FEED_FORWARD_SHARE;
        *total *= 1 + (experts - 1) * FEED_FORWARD_SHARE;
    } else if (*key == 'a') {
        key++;
        *active = take_size(&key);
    }
    return !*key && known(*total) && known(*active);
}

static struct llm of_size(struct pool *pool, const char *typed, double total, double active)
{
    bool sparse = active < total;
    struct llm llm = nearest_plain_model(total, sparse);
    const char *like = llm.name;
    double scale = sparse ? active / llm_active_parameters(&llm) : total / llm_parameters(&llm);
    llm.common *= scale;
    llm.output *= scale;
    llm.embedding *= scale;
    llm.active_experts *= scale;
    llm.experts =
        sparse ? fmax(total - llm.common - llm.output - llm.embedding, llm.active_experts) : 0;
    llm.odd_common = llm.odd_experts = (struct llm_odd){0};
    llm.has_odd_tables = false;
    llm.longest_context = 0;
    llm.name = pool_printf(pool, "A model of %s", typed);
    llm.assumption = pool_printf(
        pool,
        "A size gives no shape, so this assumes %s, with the KV cache of %s. Its name or its "
        "config.json is exact.",
        sparse ? pool_printf(pool, "%.3g billion active parameters", active / 1e9)
               : "a dense model",
        like);
    return llm;
}

bool llm_from_typed(struct llm *llm, struct pool *pool, const char *typed, struct error *error)
{
    const struct llm_format *format = NULL;
    const char *key = strlen(typed) < MOST_NAME_BYTES ? key_of(pool, typed, &format) : "";
    const struct llm_shape *found = NULL, *started = NULL, *near = NULL;
    const char *choices = NULL;
    size_t choice_count = 0;
    struct suggestion suggestion = {.typed = key};
    for (size_t i = 0; *key && !found && i < language_model_count; i++) {
        const struct llm_shape *shape = &language_models[i];
        const char *own = key_of(pool, shape->name, NULL);
        if (is_called(pool, shape, key))
            found = shape;
        if (text_starts(own, key)) {
            choices = pool_join(pool, choices, ", ", shape->name);
            choice_count++;
            started = shape;
        }
        suggestion_offer(&suggestion, own);
        near = suggestion.best == own ? shape : near;
    }

    double total, active;
    if (found || (choice_count == 1 && strlen(key) > strlen("llama"))) {
        *llm = llm_of_shape(found ? found : started);
        if (!text_starts(key_of(pool, llm->name, NULL), key))
            llm->assumption =
                pool_printf(pool, "'%s' is taken to have the shape of %s.", typed, llm->name);
    } else if (read_size(key, &total, &active)) {
        if (!(active >= FEWEST_PARAMETERS && active <= total && total <= MOST_PARAMETERS))
            return fail(error, ERROR_INPUT,
                        "'%s' is no model's size: give 1m to 100t, with no more of it active",
                        typed);
        *llm = of_size(pool, typed, total, active);
    } else if (choices) {
        return fail(error, ERROR_INPUT, "'%s' could be %s", typed, choices);
    } else {
        return fail_with_remedy(
            error, ERROR_INPUT,
            "give its size (70b, 8x7b, 30b-a3b) or its config.json, or see 'gpugauge fit --list'",
            "there is no model or file '%.200s'%s", typed,
            near ? pool_printf(pool, " (did you mean %s?)", near->name) : "");
    }
    if (format)
        llm->format = *format;
    return true;
}
