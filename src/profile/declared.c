#include "profile/declared.h"

#include <stdlib.h>

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (char *end = strchr(text, '\0'); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

static bool read_amount(char *item, struct declared_work *declared)
{
    const char *key = trimmed(strsep(&item, "="));
    double *amount = text_equal(key, "bytes")          ? &declared->bytes
                     : text_equal(key, "flops")        ? &declared->flops
                     : text_equal(key, "tensor_flops") ? &declared->tensor_flops
                                                       : NULL;
    if (!amount || !item || known(*amount))
        return false;
    char *end;
    *amount = strtod(trimmed(item), &end);
    return end > item && !*end && *amount >= 0 && *amount < 1e30;
}

bool declared_parse(struct pool *pool, const char *text, struct declared_work *declared,
                    struct error *error)
{
    char *pattern = pool_strdup(pool, text), *rest = strrchr(pattern, ':');
    bool valid = rest != NULL;
    if (rest)
        *rest++ = '\0';
    *declared = (struct declared_work){trimmed(pattern), UNKNOWN, UNKNOWN, UNKNOWN};
    while (valid && rest)
        valid = read_amount(strsep(&rest, ","), declared);
    return (valid && *declared->pattern) ||
           fail(error, ERROR_INPUT,
                "--work: cannot read '%s'; give a kernel and the bytes, flops or tensor_flops of "
                "one launch, as in 'saxpy:bytes=1.2e9,flops=2e8'",
                text);
}

bool declared_matches(const struct declared_work *declared, bool exact,
                      const struct work_tally *work)
{
    const char *pattern = declared->pattern;
    if (work->route != ROUTE_COUNT)
        return false;
    if (exact)
        return text_starts(work->name, pattern) && strchr("<", work->name[strlen(pattern)]);
    return strstr(work->name, pattern) || fnmatch(pattern, work->name, 0) == 0 ||
           (strstr(pattern, "::") && work->symbol && strstr(work->symbol, pattern));
}

bool declared_is_exact(const struct declared_work *declared, const struct tally *tally)
{
    for (size_t i = 0; i < tally->work_count; i++)
        if (declared_matches(declared, true, tally->works[i]))
            return true;
    return false;
}
