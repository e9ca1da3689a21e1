#include "render/text/terminal.h"

#include <ctype.h>

#define WIDEST_CHARACTER 2 /* a narrower line might hold nothing, and never end */

/* A figure stays with its unit. */
static bool is_good_break(const char *line, const char *space)
{
    const char *word = space;
    while (word > line && strchr("0123456789,.", word[-1]))
        word--;
    bool after_number = word < space && isdigit((unsigned char)space[-1]) &&
                        (word == line || !isalpha((unsigned char)word[-1]));
    return space > line && (!after_number || strchr("(/=", space[1]));
}

static const char *end_of_line(const char *text, size_t width)
{
    const char *end = text + text_bytes_within(text, width), *any_break = NULL, *good_break = NULL;
    for (const char *at = text; at <= end; at++) {
        if (*at == ' ') {
            any_break = at;
            good_break = is_good_break(text, at) ? at : good_break;
        }
    }
    if (!*end || !any_break || any_break == text)
        return end;
    return good_break && any_break - good_break < 12 ? good_break : any_break;
}

struct wrapped_text text_wrap(struct pool *pool, const char *text, size_t width)
{
    struct wrapped_text lines = {0};
    do {
        const char *end = end_of_line(text, max_size(width, WIDEST_CHARACTER)),
                   *next = end + strspn(end, " ");
        while (end > text && end[-1] == ' ')
            end--;
        POOL_PUSH(pool, lines.items, lines.count, pool_strndup(pool, text, (size_t)(end - text)));
        text = next;
    } while (*text);
    return lines;
}

const char *text_cut(struct pool *pool, const char *text, size_t width)
{
    if (text_width(text) <= width)
        return text;
    return pool_printf(pool, "%.*s…", (int)text_bytes_within(text, max_size(width, 1) - 1), text);
}

const char *code_in_quotes(struct page *page, const char *text)
{
    char *copy = NULL;
    const char *end;
    for (const char *at = text; (at = page_find_code(page, text, at, &end)); at = end + 1) {
        copy = copy ? copy : pool_strdup(page->pool, text);
        copy[at - text] = copy[end - text] = memchr(at, '\'', (size_t)(end - at)) ? '"' : '\'';
    }
    return copy ? copy : text;
}

void terminal_put(struct terminal *terminal, size_t column, int style, const char *text)
{
    static const char *const codes[] = {
        [TONE_MUTED] = "2", [TONE_INFO] = "36",   [TONE_OK] = "32",
        [TONE_WARN] = "33", [TONE_FAIL] = "1;31", [STYLE_STRONG] = "1"};
    terminal->column = max_size(terminal->column, column);
    if (!*text)
        return;

    fprintf(terminal->stream, "%*s", (int)(terminal->column - terminal->written), "");
    if (terminal->page->color && codes[style])
        fprintf(terminal->stream, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, terminal->stream);
    terminal->written = terminal->column += text_width(text);
}

void terminal_end_line(struct terminal *terminal)
{
    fputc('\n', terminal->stream);
    terminal->column = terminal->written = 0;
}

void terminal_paragraph(struct terminal *terminal, int style, size_t indent, const char *text)
{
    struct pool *pool = terminal->page->pool;
    text = code_in_quotes(terminal->page, text);
    if (terminal->column > indent) {
        size_t room = SCREEN_COLUMNS - min_size(terminal->column, SCREEN_COLUMNS);
        const char *end = end_of_line(text, room);
        if (!*end || *end == ' ') {
            terminal_put(terminal, indent, style, pool_strndup(pool, text, (size_t)(end - text)));
            text = end + strspn(end, " ");
        }
        terminal_end_line(terminal);
        if (!*text)
            return;
    }

    struct wrapped_text lines = text_wrap(pool, text, SCREEN_COLUMNS - indent);
    for (size_t i = 0; i < lines.count; i++) {
        terminal_put(terminal, indent, style, lines.items[i]);
        terminal_end_line(terminal);
    }
}
