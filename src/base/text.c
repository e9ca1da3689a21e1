#include "base/text.h"

#include <utf8proc.h>

#define REPLACEMENT "\xEF\xBF\xBD"
#define EMOJI_SELECTOR 0xFE0F

/* Returns the bytes that it takes. A byte that starts no valid character has the code -1. */
static size_t decode(const char *text, int32_t *code)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);
    return length > 0 ? (size_t)length : 1;
}

static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static const char *cleaned(struct pool *pool, const char *text, bool keep_controls)
{
    if (!text)
        return NULL;

    char *copy = pool_alloc(pool, strlen(text) * strlen(REPLACEMENT) + 1), *end = copy;
    while (*text) {
        int32_t code;
        size_t length = decode(text, &code);
        if (code >= 0 && (keep_controls || !is_control(code)))
            end = (char *)memcpy(end, text, length) + length;
        else
            end = stpcpy(end, strchr("\t\n\r", *text) ? " " : REPLACEMENT);
        text += length;
    }
    return copy;
}

const char *text_valid(struct pool *pool, const char *text)
{
    return cleaned(pool, text, true);
}

const char *text_printable(struct pool *pool, const char *text)
{
    return cleaned(pool, text, false);
}

/* Steps over what a reader sees as one character: a letter with its accents, or a whole emoji. */
static const char *after_character(const char *text, size_t *columns)
{
    int32_t code, next, state = 0;
    text += decode(text, &code);
    *columns = code < 0x80 ? 1 : (size_t)utf8proc_charwidth(code);
    for (size_t length; (uint8_t)*text >= 0x80; text += length, code = next) {
        length = decode(text, &next);
        if (code < 0 || next < 0 || utf8proc_grapheme_break_stateful(code, next, &state))
            break;
        bool emoji = next == EMOJI_SELECTOR || utf8proc_get_property(next)->boundclass ==
                                                   UTF8PROC_BOUNDCLASS_REGIONAL_INDICATOR;
        *columns = emoji ? 2 : max_size(*columns, (size_t)utf8proc_charwidth(next));
    }
    return text;
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (size_t columns; *text; width += columns)
        text = after_character(text, &columns);
    return width;
}

size_t text_bytes_within(const char *text, size_t width)
{
    const char *end = text;
    for (size_t used = 0, columns; *end;) {
        const char *next = after_character(end, &columns);
        used += columns;
        if (used > width)
            break;
        end = next;
    }
    return (size_t)(end - text);
}
