#include "base/parse.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define MAX_DIGITS 18

struct suffix {
    const char *spellings; /* separated by spaces */
    double factor;
};

static const struct suffix no_suffixes[] = {{0}};
static const struct suffix bits[] = {{"bit bits -bit", 1}, {0}};
static const struct suffix clocks[] = {
    {"hz", 1}, {"khz", 1e3}, {"mhz m", 1e6}, {"ghz g", 1e9}, {0}};
static const struct suffix pin_rates[] = {
    {"gbps gb/s gbit/s gt/s ghz", 1e9}, {"mbps mb/s mbit/s mt/s mhz", 1e6}, {0}};
static const struct suffix durations[] = {{"ms", 1e-3},
                                          {"s sec secs second seconds", 1},
                                          {"m min mins minute minutes", 60},
                                          {"h hr hrs hour hours", 3600},
                                          {"d day days", 86400},
                                          {0}};
static const struct suffix sizes[] = {{"b byte bytes", 1},  {"k ki kib", 0x1p10},
                                      {"m mi mib", 0x1p20}, {"g gi gib", 0x1p30},
                                      {"t ti tib", 0x1p40}, {"kb", 1e3},
                                      {"mb", 1e6},          {"gb", 1e9},
                                      {"tb", 1e12},         {0}};
static const struct suffix temperatures[] = {{"c °c ℃ celsius", 1}, {0}};

static const struct form {
    const char *what, *examples;
    const struct suffix *suffixes;
    double bare_factor;
    double bare_from, bare_to; /* outside this, a number with no unit is ambiguous */
    bool whole;
} forms[] = {
    [DIMENSION_COUNT] = {"a whole number", "16 or 1920", no_suffixes, 1, 0, INFINITY, true},
    [DIMENSION_BITS] = {"a width", "256 or 256-bit", bits, 1, 0, INFINITY, true},
    [DIMENSION_CLOCK] = {"a clock", "800MHz or 1.7GHz", clocks, 1e6, 20, 50000, false},
    [DIMENSION_PIN_RATE] = {"a pin rate", "8Gbps or 6400MT/s", pin_rates, 1e9, 0, 200, false},
    [DIMENSION_DURATION] = {"a duration", "90s, 5m or 1h", durations, 1, 0, INFINITY, false},
    [DIMENSION_BYTES] = {"a size", "512MiB or 2GiB", sizes, 1, 0, INFINITY, false},
    [DIMENSION_TEMPERATURE] = {"a temperature", "85 or 85C", temperatures, 1, 0, INFINITY, false},
};

/* Web pages put a no-break space, wide or narrow, between a number and its unit. */
static size_t space_length(const char *at)
{
    if (isspace((unsigned char)*at))
        return 1;
    return text_starts(at, "\u00a0") ? 2 : text_starts(at, "\u202f") ? 3 : 0;
}

static const char *skip_spaces(const char *at)
{
    while (space_length(at))
        at += space_length(at);
    return at;
}

/* A comma is read only between groups of thousands. Returns NULL if there is no number. */
static const char *read_number(const char *at, double *number)
{
    double digits = 0, divisor = 1;
    int count = 0;
    bool in_fraction = false;
    for (;; at++) {
        if (isdigit((unsigned char)*at)) {
            digits = digits * 10 + (*at - '0');
            divisor *= in_fraction ? 10 : 1;
            count++;
        } else if (*at == '.' && !in_fraction) {
            in_fraction = true;
        } else if (*at != ',' || in_fraction || digits == 0 || strspn(at + 1, DIGITS) != 3) {
            break;
        }
    }
    *number = digits / divisor;
    return count > 0 && count <= MAX_DIGITS ? at : NULL;
}

static double factor_of(const struct suffix *suffix, const char *word, size_t length)
{
    for (; suffix->spellings; suffix++) {
        for (const char *at = suffix->spellings; *at; at += strspn(at, " ")) {
            size_t spelling_length = strcspn(at, " ");
            if (spelling_length == length && strncasecmp(at, word, length) == 0)
                return suffix->factor;
            at += spelling_length;
        }
    }
    return UNKNOWN;
}

/* Reads a number and its unit, and moves `cursor` past both. */
static double read_term(const char **cursor, const struct form *form, bool *bare)
{
    double number;
    const char *word = read_number(*cursor, &number);
    if (!word)
        return UNKNOWN;

    word = skip_spaces(word);
    size_t length = 0;
    while (word[length] && !isdigit((unsigned char)word[length]) && !space_length(word + length))
        length++;
    *cursor = skip_spaces(word + length);
    *bare = length == 0;
    return number * (*bare ? form->bare_factor : factor_of(form->suffixes, word, length));
}

bool parse_quantity(const char *text, enum dimension dimension, double *value, struct error *error)
{
    const struct form *form = &forms[dimension];
    const char *at = skip_spaces(text);
    bool bare = false;
    double total = read_term(&at, form, &bare);
    while (dimension == DIMENSION_DURATION && known(total) && !bare && *at) {
        double term = read_term(&at, form, &bare);
        total += bare ? UNKNOWN : term;
    }

    const char *problem = NULL;
    if (!known(total) || *at || (form->whole && total != floor(total)))
        problem = strchr(text, ',') ? " (decimals follow a point, not a comma)" : "";
    else if (total <= 0)
        problem = " above zero";
    else if (bare && (total < form->bare_from * form->bare_factor ||
                      total > form->bare_to * form->bare_factor))
        problem = " without its unit";
    if (problem)
        return fail(error, ERROR_INPUT, "'%.60s' is not %s%s; write it like %s", text, form->what,
                    problem, form->examples);
    *value = total;
    return true;
}
