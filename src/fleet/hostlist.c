#include "fleet/hostlist.h"

#include "import/scan.h"

#define SEPARATORS ", \t\r\n"
#define MOST_DIGITS 9 /* that scan takes */
#define NAME_BYTES 256

struct expansion {
    struct pool *pool;
    struct hostlist *list;
    struct error *error;
    char name[NAME_BYTES];
};

static bool malformed(struct expansion *expansion, const char *at)
{
    return fail(expansion->error, ERROR_INPUT,
                "the host list is malformed at \"%.24s\"; write it as in gpu[01-16,20],login1", at);
}

/* Adds the names that start with the first `length` bytes of `name` and go on as `rest` says. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each pair of brackets, within NAME_BYTES */
static bool expand(struct expansion *expansion, size_t length, const char *rest, const char *end)
{
    const char *open = memchr(rest, '[', (size_t)(end - rest));
    size_t plain = (size_t)((open ? open : end) - rest);
    if (memchr(rest, ']', plain) || length + plain + MOST_DIGITS >= NAME_BYTES)
        return malformed(expansion, rest);
    memcpy(expansion->name + length, rest, plain);
    length += plain;

    if (!open) {
        struct hostlist *list = expansion->list;
        if (list->count == HOSTLIST_LIMIT)
            return fail(expansion->error, ERROR_INPUT, "the host list has over %d names",
                        HOSTLIST_LIMIT);
        POOL_PUSH(expansion->pool, list->names, list->count,
                  pool_strndup(expansion->pool, expansion->name, length));
        return true;
    }

    const char *close = memchr(open, ']', (size_t)(end - open));
    for (const char *at = open; at != close;) {
        size_t first, last;
        int width = (int)strspn(at + 1, DIGITS);
        if (!close || !scan(at + 1, "%u%r", &first, &at))
            return malformed(expansion, open);
        last = first;
        if ((*at == '-' && !scan(at + 1, "%u%r", &last, &at)) || (*at != ',' && at != close) ||
            last < first)
            return malformed(expansion, open);

        for (size_t number = first; number <= last; number++) {
            int added = snprintf(expansion->name + length, MOST_DIGITS + 1, "%0*zu", width, number);
            if (!expand(expansion, length + (size_t)added, close + 1, end))
                return false;
        }
    }
    return true;
}

static const char *end_of_item(const char *at)
{
    for (bool in_brackets = false; *at && (in_brackets || !strchr(SEPARATORS, *at)); at++)
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    return at;
}

bool hostlist_expand(struct pool *pool, const char *text, struct hostlist *list,
                     struct error *error)
{
    struct expansion expansion = {.pool = pool, .list = list, .error = error};
    *list = (struct hostlist){0};
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        const char *end = end_of_item(text);
        if (!expand(&expansion, 0, text, end))
            return false;
        text = end;
    }
    return list->count > 0 || fail(error, ERROR_INPUT, "the host list is empty");
}
