/* The functions of base/libc.h that Windows' C library lacks. */
#include "base/common.h"

#include <ctype.h>

#define DIGITS "0123456789"

char *basename(const char *path)
{
    const char *name = isalpha((unsigned char)*path) && path[1] == ':' ? path + 2 : path;
    for (const char *at = name; *at; at++)
        if (*at == '/' || *at == '\\')
            name = at + 1;
    return (char *)name;
}

void *memmem(const void *bytes, size_t length, const void *wanted, size_t wanted_length)
{
    const char *at = bytes, *end = at + length;
    if (!wanted_length)
        return (void *)bytes;
    for (; (at = memchr(at, *(const char *)wanted, (size_t)(end - at))); at++)
        if ((size_t)(end - at) >= wanted_length && memcmp(at, wanted, wanted_length) == 0)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int wanted, size_t length)
{
    while (length--)
        if (((const char *)bytes)[length] == (char)wanted)
            return (char *)bytes + length;
    return NULL;
}

char *stpcpy(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

char *strcasestr(const char *text, const char *wanted)
{
    for (size_t length = strlen(wanted); strncasecmp(text, wanted, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strchrnul(const char *text, int wanted)
{
    return (char *)text + strcspn(text, (char[]){(char)wanted, '\0'});
}

char *strsep(char **rest, const char *separators)
{
    char *word = *rest, *end = word ? strpbrk(word, separators) : NULL;
    if (end)
        *end++ = '\0';
    *rest = end;
    return word;
}

/* As the manual has it: 000, 00, 01, 010, 09, 0, 1, 9, 10. */
int strverscmp(const char *a, const char *b)
{
    size_t at = 0;
    while (a[at] && a[at] == b[at])
        at++;
    size_t start = at;
    while (start && isdigit((unsigned char)a[start - 1]))
        start--;

    size_t in_a = strspn(a + start, DIGITS), in_b = strspn(b + start, DIGITS);
    bool whole = in_a && in_b && a[start] != '0' && b[start] != '0';
    bool only_zeros = at > start && strspn(a + start, "0") >= at - start;
    if (whole && in_a != in_b)
        return in_a < in_b ? -1 : 1;
    if (only_zeros && (start + in_a == at) != (start + in_b == at))
        return start + in_a == at ? 1 : -1;
    return (unsigned char)a[at] - (unsigned char)b[at];
}

static const char *next_character(const char *text)
{
    do
        text++;
    while ((*text & 0xC0) == 0x80);
    return text;
}

/* Returns the pattern after its first item if `character` fits that item, or else NULL. */
static const char *after_item(const char *pattern, char character)
{
    const char *end = *pattern == '[' && pattern[1] ? strchr(pattern + 2, ']') : NULL;
    if (!end)
        return *pattern == '?' || *pattern == character ? pattern + 1 : NULL;

    bool negated = pattern[1] == '!' || pattern[1] == '^', listed = false;
    for (const char *first = pattern + 1 + negated, *last; first < end; first = last + 1) {
        last = first[1] == '-' && first + 2 < end ? first + 2 : first;
        listed |= character >= *first && character <= *last;
    }
    return listed != negated ? end + 1 : NULL;
}

/* No caller passes flags or escapes. */
int fnmatch(const char *pattern, const char *text, int flags)
{
    (void)flags;
    const char *after_star = NULL, *starred = NULL;
    while (*text) {
        const char *next = after_item(pattern, *text);
        if (*pattern == '*') {
            after_star = ++pattern;
            starred = text;
        } else if (next) {
            text = *pattern == '?' ? next_character(text) : text + 1;
            pattern = next;
        } else if (after_star) {
            pattern = after_star;
            text = starred = next_character(starred);
        } else {
            return 1;
        }
    }
    return pattern[strspn(pattern, "*")] != '\0';
}
