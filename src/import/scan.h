/* Patterns for single lines: as scanf's, but in linear time and with numbers as logs spell them. */
#ifndef GG_IMPORT_SCAN_H
#define GG_IMPORT_SCAN_H

#include "base/common.h"

#define DIGITS "0123456789"

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* A piece of a line. */
struct span {
    const char *text;
    size_t length;
};

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

/*
 * Whether `line` starts as `pattern` says. Letters match in either case, and a space matches a
 * space or nothing. After a failure the outputs may have changed.
 *
 *   %n  double *       "12", "-1.5", "2.9e6", "25,165,824", "5426,9", "inf", "nan"
 *   %u  size_t *       up to nine digits
 *   %x  size_t *       up to eight hexadecimal digits
 *   %w  struct span *  a word
 *   %s  struct span *  text up to the first match of the literal that follows, or to the line's end
 *   %*                 the same, passed over
 *   %r  const char **  the rest of the line, which is not consumed
 *   %%  a per cent sign
 *   $   the line's end
 *   *   as the first character: the rest may start at any word, and must hold no %s or %*
 */
#define scan(line, ...)                                                                            \
    (scan_may_match(line, SCAN_PATTERN(__VA_ARGS__, 0)) ? scan_fully(line, __VA_ARGS__) : false)
#define SCAN_PATTERN(pattern, ...) (pattern)

bool scan_fully(const char *line, const char *pattern, ...);

/* Nearly every attempt ends at its first character, so this sets the speed on a large file. */
static inline bool scan_may_match(const char *line, const char *pattern)
{
    const int case_bit = 'a' - 'A';
    if (*pattern == '%')
        return pattern[1] != 'u' || is_digit(*line);
    return *pattern == '*' || (*line | case_bit) == (*pattern | case_bit);
}

/* Whether one of them matches. Nothing is stored, and none may start with a lone `*`. */
bool scan_any(const char *line, const char *const *patterns);
#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Takes the first word off `*rest`. Its length is 0 at the line's end. */
struct span next_word(const char **rest);

bool span_is(struct span span, const char *text); /* in either case */

/* Whether it is "Yes", "No", "Enabled" or "Disabled". */
bool span_answer(struct span word, bool *yes);

/* The number that the whole of `word` spells, or UNKNOWN. */
double span_number(struct span word);

#endif
