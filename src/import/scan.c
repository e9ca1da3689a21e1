#include "import/scan.h"

#include <stdarg.h>
#include <stdlib.h>

#define NUMBER_MOST_CHARACTERS 40

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Each of these returns what follows its match, or NULL. */

static const char *take_digits(const char *at, double *value, int *count)
{
    for (*count = 0; is_digit(*at) && *count < NUMBER_MOST_CHARACTERS; ++*count)
        *value = *value * 10 + (*at++ - '0');
    return at;
}

static bool starts_thousands(const char *at)
{
    return at[0] == ',' && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[3]) &&
           !is_digit(at[4]);
}

/* strtod would follow the locale, and read "0x10" and "1,000" in ways that no log means. */
static const char *take_number(const char *at, double *value)
{
    double sign = *at == '-' ? -1 : 1, digits = 0, exponent = 0;
    at += *at == '-';
    if (!is_digit(*at)) {
        *value = UNKNOWN;
        bool spelled = strncasecmp(at, "inf", 3) == 0 || strncasecmp(at, "nan", 3) == 0;
        return spelled && (!at[3] || at[3] == ' ' || at[3] == ',') ? at + 3 : NULL;
    }

    int count, decimals = 0;
    bool may_group = *at != '0';
    at = take_digits(at, &digits, &count);
    for (int groups = 0; may_group && count <= 3 && groups < 8 && starts_thousands(at); groups++)
        at = take_digits(at + 1, &digits, &count);
    if ((*at == '.' || *at == ',') && is_digit(at[1]))
        at = take_digits(at + 1, &digits, &decimals);

    bool signed_exponent = lower(*at) == 'e' && (at[1] == '+' || at[1] == '-');
    if (lower(*at) == 'e' && is_digit(at[1 + signed_exponent])) {
        double exponent_sign = at[1] == '-' ? -1 : 1;
        at = take_digits(at + 1 + signed_exponent, &exponent, &count);
        exponent *= exponent_sign;
    }
    exponent -= decimals;
    *value = sign * (exponent < 0 ? digits / pow(10, -exponent) : digits * pow(10, exponent));
    return is_digit(*at) ? NULL : at;
}

static const char *take_whole(const char *at, int base, size_t *value)
{
    size_t length = strspn(at, base == 16 ? "0123456789abcdefABCDEF" : DIGITS);
    if (!length || length > (base == 16 ? 8U : 9U))
        return NULL;
    *value = 0;
    for (; length--; at++)
        *value =
            *value * (size_t)base + (size_t)(is_digit(*at) ? *at - '0' : lower(*at) - 'a' + 10);
    return at;
}

/* Matches up to the pattern's next conversion, and leaves `*pattern` there. */
static const char *take_literal(const char *at, const char **pattern)
{
    const char *wanted = *pattern;
    for (; *wanted && (*wanted != '%' || wanted[1] == '%'); wanted += 1 + (*wanted == '%')) {
        if (*wanted == ' ')
            at += *at == ' ';
        else if (*wanted == '$' ? *at != '\0' : lower(*at++) != lower(*wanted))
            return NULL;
    }
    *pattern = wanted;
    return at;
}

static const char *take_text(const char *at, const char *literal, struct span *span)
{
    const char *end = *literal ? at : at + strlen(at), *pattern = literal;
    bool plain_start = !strchr(" $%", *literal);
    for (; (plain_start && lower(*end) != lower(*literal)) || !take_literal(end, &pattern); end++)
        if (!*end)
            return NULL;
    *span = (struct span){at, (size_t)(end - at)};
    return end;
}

/* With no `outputs`, what is matched goes into a spare. */
#define OUTPUT(type) (outputs ? va_arg(*outputs, __typeof__(type) *) : &(type){0})

static bool matches(const char *at, const char *pattern, va_list *outputs)
{
    while (at && (at = take_literal(at, &pattern)) && *pattern) {
        char conversion = pattern[1];
        struct span unused;
        pattern += 2;
        if (conversion == 'n') {
            at = take_number(at, OUTPUT(double));
        } else if (conversion == 'u' || conversion == 'x') {
            at = take_whole(at, conversion == 'x' ? 16 : 10, OUTPUT(size_t));
        } else if (conversion == 'w') {
            struct span *word = OUTPUT(struct span);
            *word = (struct span){at, strcspn(at, " ")};
            at = word->length ? at + word->length : NULL;
        } else if (conversion == 'r') {
            *OUTPUT(const char *) = at;
        } else {
            at = take_text(at, pattern, conversion == 's' ? OUTPUT(struct span) : &unused);
        }
    }
    return at != NULL;
}

bool scan_fully(const char *line, const char *pattern, ...)
{
    bool anywhere = *pattern == '*', matched = false;
    pattern += anywhere;
    while (line && !matched) {
        if (scan_may_match(line, pattern)) {
            va_list outputs;
            va_start(outputs, pattern);
            matched = matches(line, pattern, &outputs);
            va_end(outputs);
        }
        line = anywhere ? strchr(line, ' ') : NULL;
        line = line ? line + 1 : NULL;
    }
    return matched;
}

bool scan_any(const char *line, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++)
        if (scan_may_match(line, *patterns) && matches(line, *patterns, NULL))
            return true;
    return false;
}

struct span next_word(const char **rest)
{
    const char *start = *rest + (**rest == ' ');
    *rest = strchrnul(start, ' ');
    return (struct span){start, (size_t)(*rest - start)};
}

bool span_is(struct span span, const char *text)
{
    return (!span.length || lower(*span.text) == lower(*text)) && span.length == strlen(text) &&
           strncasecmp(span.text, text, span.length) == 0;
}

bool span_answer(struct span word, bool *yes)
{
    *yes = span_is(word, "Yes") || span_is(word, "Enabled");
    return *yes || span_is(word, "No") || span_is(word, "Disabled");
}

double span_number(struct span word)
{
    double value = UNKNOWN;
    return word.length && take_number(word.text, &value) == word.text + word.length ? value
                                                                                    : UNKNOWN;
}
