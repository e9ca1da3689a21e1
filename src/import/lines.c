#include "import/lines.h"

#include <errno.h>
#include <stdlib.h>

#include "import/scan.h"
#include "os/locale.h"
#include "os/system.h"

static char *to_utf8(const char *bytes, size_t length, const char *encoding, struct error *error)
{
    char *text = utf8_from(encoding, bytes, &length);
    if (text && strlen(text) == length)
        return text;

    if (!text && errno == EINVAL)
        fail(error, ERROR_INPUT,
             "--encoding: '%s' is unknown; " BY_SYSTEM("'iconv -l' lists them",
                                                       "name a code page, such as CP850"),
             encoding);
    else if (text || errno != ENOMEM)
        fail(error, ERROR_INPUT,
             "it %s %s text; if it is text, name its encoding, as in --encoding UTF-16LE or "
             "--encoding WINDOWS-1252",
             text ? "holds NUL bytes, so it is not" : "is not", encoding);
    else
        fail(error, ERROR_FAILED, "there is not enough memory to read it");
    free(text);
    return NULL;
}

/* No replacement is longer than what it replaces, since lines are rewritten in place. */
static const struct substitution {
    const char *from, *to;
} substitutions[] = {
    {"\u00a0", " "},  {"\u2002", " "},  {"\u2003", " "},  {"\u2007", " "},  {"\u2009", " "},
    {"\u202f", " "},  {"\u3000", " "},  {"\u200b", ""},   {"\u200e", ""},   {"\ufeff", ""},
    {"\u201c", "\""}, {"\u201d", "\""}, {"\u2018", "'"},  {"\u2019", "'"},  {"\u2026", "..."},
    {"\u2011", "-"},  {"\u2013", "-"},  {"\u2212", "-"},  {"\u2192", "->"}, {"\u2190", "<-"},
    {"\u2502", " "},  {"&nbsp;", " "},  {"&quot;", "\""}, {"&#x27;", "'"},  {"&#39;", "'"},
    {"&gt;", ">"},    {"&lt;", "<"},    {"&amp;", "&"},   {"<pre>", ""},    {"</pre>", ""},
    {"<code>", ""},   {"</code>", ""},  {"<p>", ""},      {"</p>", ""},     {"<br>", "\n"},
    {"<br/>", "\n"},  {"<br />", "\n"}, {"[code]", ""},   {"[/code]", ""},  {"[quote]", ""},
    {"[/quote]", ""}, {"[b]", ""},      {"[/b]", ""},     {"**", ""},       {"`", ""},
    {"^I", " "},      {"^M", ""},
};

static const struct substitution *substitution_at(const char *at)
{
    if (*at == ' ' || ((unsigned char)*at < 0xC2 && !strchr("&<[*`^", *at)))
        return NULL;
    for (const struct substitution *s = substitutions;
         s < substitutions + ARRAY_SIZE(substitutions); s++)
        if (*s->from == *at && strncasecmp(at, s->from, strlen(s->from)) == 0)
            return s;
    return NULL;
}

/* A colour code whose ESC was lost or spelled out, as in the "[4m" before a pasted heading. */
static size_t bare_colour_length(const char *at)
{
    static const char *const openings[] = {"[",    "^[[",     "\\033[", "\\x1b[",
                                           "\\e[", "\ufffd[", "\u241b["};
    for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
        if (*at != *openings[i] || !text_starts(at, openings[i]))
            continue;
        size_t opening = strlen(openings[i]), codes = strspn(at + opening, DIGITS ";");
        if (codes && at[opening + codes] == 'm')
            return opening + codes + 1;
    }
    return 0;
}

static size_t escape_length(const char *at)
{
    if (*at != '\033')
        return bare_colour_length(at);
    if (at[1] == ']') /* a window's title, up to a bell or the next escape */
        return 1 + strcspn(at + 1, "\a\033\r\n");

    size_t length = at[1] == '[' ? 2 + strspn(at + 2, DIGITS ";:?") : at[1] == '(' ? 2 : 1;
    return length + (at[length] >= '0' && at[length] <= '~');
}

/* Vim's list mode draws a tab as ">---", and a tab of one column as ">". */
static size_t drawn_tabs_length(const char *at)
{
    size_t length = strspn(at, ">");
    return length && at[length] == '-' ? strspn(at, ">-") : length;
}

static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '.' || c == '-';
}

static char *put(char *to, const char *line, char c)
{
    if (c != '|' && (unsigned char)c > ' ')
        *to++ = c;
    else if (to > line && to[-1] != ' ' && to[-1] != LINE_BAR)
        *to++ = c == '|' ? LINE_BAR : ' ';
    else if (to > line && c == '|')
        to[-1] = LINE_BAR;
    return to;
}

/* Whether a `>` at `to` belongs to an arrow, or to a value such as `name=<unknown>`. */
static bool keeps_angle(const char *line, const char *to)
{
    static const char value[] = "<unknown";
    size_t length = sizeof(value) - 1;
    return (to > line && to[-1] == '-') ||
           ((size_t)(to - line) >= length && !memcmp(to - length, value, length));
}

/* Copies up to the line's end, and returns the end of the copy. */
static char *copy_cleaned(char *line, const char **source)
{
    char *to = line;
    const char *at = *source;
    while (*at && *at != '\n' && *at != '\r') {
        const struct substitution *substitution;
        size_t length;
        if (is_plain(*at)) {
            *to++ = *at++;
        } else if (*at != ' ' && (length = escape_length(at))) {
            at += length;
        } else if (*at == '>' && !keeps_angle(line, to)) {
            at += drawn_tabs_length(at);
            to = put(to, line, ' ');
        } else if ((substitution = substitution_at(at))) {
            at += strlen(substitution->from);
            if (*substitution->to == '\n')
                break;
            for (const char *c = substitution->to; *c; c++)
                to = put(to, line, *c);
        } else {
            to = put(to, line, *at++);
        }
    }
    *source = at;
    return to > line && to[-1] == ' ' ? to - 1 : to;
}

/* People point at a line with "<-- look". nvbandwidth's own arrows follow "(row)". */
static char *before_remark(char *line, char *end)
{
    for (char *at = line; (at = memchr(at, '<', (size_t)(end - at))); at++)
        if (at > line && at + 1 < end && strchr("-=<", at[1]) &&
            !(at - line >= 6 && text_starts(at - 6, "(row) ")))
            return at - (at[-1] == ' ');
    return end;
}

bool lines_read(struct lines *lines, const char *bytes, size_t length, const char *encoding,
                struct error *error)
{
    bool is_marked = length >= strlen("\ufeff") && text_starts(bytes, "\ufeff");
    char *line = to_utf8(bytes, length, encoding && !is_marked ? encoding : "UTF-8", error);
    if (!line)
        return false;

    *lines = (struct lines){line, line};
    for (const char *at = line; *at;) {
        char *end = before_remark(line, copy_cleaned(line, &at));
        size_t returns = *at == '\r' && at[1] == '\r' && at[2] == '\n' ? 2 : *at == '\r';
        at += returns;
        at += *at == '\n';
        *end = '\0';
        size_t kept = (size_t)(end - line);
        line += kept + 1;
        if (kept)
            lines->end = line;
    }
    return true;
}
