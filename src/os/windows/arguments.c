#include "os/windows/arguments.h"

#include <stdlib.h>

#include "os/file.h"
#include "os/windows/system.h"

/* The C library's own parser of the command line, which no header declares. */
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***environment, int expand, int *new_mode);

struct arguments {
    struct pool *pool;
    char **words;
    size_t count;
};

static char *with_slashes(struct pool *pool, const char *path)
{
    char *copy = pool_strdup(pool, path);
    for (char *at = copy; (at = strchr(at, '\\'));)
        *at = '/';
    return copy;
}

static bool matches(struct pool *pool, const char *pattern, const char *name)
{
    /* File names have no case, and brackets in them mean nothing. */
    const char *texts[] = {pattern, name};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        wchar_t *wide = wide_of(pool, texts[i]);
        LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, wide, -1, wide, (int)wcslen(wide) + 1,
                      NULL, NULL, 0);
        for (wchar_t *at = wide; (at = wcschr(at, L'['));)
            *at = L'<'; /* which no name can hold */
        texts[i] = utf8_of(pool, wide);
    }
    return fnmatch(texts[0], texts[1], 0) == 0;
}

/* Adds the paths that start with `known_part` and go on as the pattern `rest` does. */
static void add_matches(struct arguments *list, const char *known_part, const char *rest)
{
    struct pool *pool = list->pool;
    const char *wildcard = strpbrk(rest, "*?");
    if (!wildcard) {
        char *path = pool_printf(pool, "%s%s", known_part, rest);
        if (file_info(path).kind != FILE_MISSING)
            POOL_PUSH(pool, list->words, list->count, path);
        return;
    }

    const char *start = basename(pool_strndup(pool, rest, (size_t)(wildcard - rest)));
    start = wildcard - strlen(start);
    const char *end = strchrnul(wildcard, '/');
    const char *folder = pool_printf(pool, "%s%.*s", known_part, (int)(start - rest), rest);
    const char *pattern = pool_strndup(pool, start, (size_t)(end - start));
    for (const char *const *name = folder_list(pool, *folder ? folder : "."); *name; name++)
        if (matches(pool, pattern, *name))
            add_matches(list, pool_printf(pool, "%s%s", folder, *name), end);
}

static void add_argument(struct arguments *list, char *word, bool is_output)
{
    size_t before = list->count;
    if (*word != '-' && !is_output)
        add_matches(list, "", with_slashes(list->pool, word));
    if (list->count == before)
        POOL_PUSH(list->pool, list->words, list->count, word);
}

char **arguments_read(int *count)
{
    struct arguments list = {.pool = pool_new()};
    int given = 0;
    wchar_t **wide, **environment;
    __wgetmainargs(&given, &wide, &environment, false, &(int){0});

    char *program = utf8_of(list.pool, given ? wide[0] : L""), *dot = strrchr(program, '.');
    if (dot && strcasecmp(dot, ".exe") == 0)
        *dot = '\0';
    if (strcasecmp(basename(program), "bandwidthTest") == 0)
        program = "bandwidthTest";
    POOL_PUSH(list.pool, list.words, list.count, program);

    /* After -o a wildcard would choose a file to overwrite. */
    for (int i = 1; i < given; i++)
        add_argument(&list, utf8_of(list.pool, wide[i]),
                     !wcscmp(wide[i - 1], L"-o") || !wcscmp(wide[i - 1], L"--output"));
    *count = (int)list.count;
    POOL_PUSH(list.pool, list.words, list.count, NULL);
    return list.words;
}
