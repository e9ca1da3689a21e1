#include "fleet/skim.h"

#include <ctype.h>
#include <stdlib.h>

#include "model/json.h"
#include "model/report_types.h"

#define DEEPEST 16

/*
 * What is kept of an object, or of each object in an array: the members with these keys, each cut
 * down in turn. A list ends with a NULL key, whose `within` is for all other members.
 */
struct keep {
    const char *key;
    const struct keep *within;
};

static const struct keep all[] = {{NULL, all}};
static const struct keep of_fact[] = {{"value", all}, {0}};

/* Only `explain` makes reports of several hosts, and those are read whole. */
static const struct keep of_check[] = {
    {"id", all}, {"device", all}, {"status", all}, {"reason", all}, {"needed", all}, {0},
};

static const struct keep *keep_facts(struct pool *pool, const struct fact_kind *kind,
                                     bool arithmetic, const struct keep *within)
{
    struct keep *list = NULL;
    size_t count = 0;
    for (; kind->id; kind++)
        if (kind->fleet == FLEET_READS || (arithmetic && kind->fleet == FLEET_READS_OF_ARITHMETIC))
            POOL_PUSH(pool, list, count, (struct keep){kind->id, within});
    POOL_PUSH(pool, list, count, (struct keep){0});
    return list;
}

static const struct keep *keep_row(struct pool *pool, bool arithmetic)
{
    const struct keep *conditions = keep_facts(pool, condition_kinds, arithmetic, all);
    const struct keep *peak = arithmetic ? all : NULL;
    const struct keep row[] = {{"status", all},
                               {"reason", all},
                               {"value", all},
                               {"spread", all},
                               {"floor", all},
                               {"healthy_from", all},
                               {"disturbed", all},
                               {"peak", peak},
                               {"conditions", conditions},
                               {0}};
    return memcpy(pool_alloc(pool, sizeof(row)), row, sizeof(row));
}

static const struct keep *keep_rows(struct pool *pool)
{
    const struct keep *of_arithmetic = keep_row(pool, true);
    struct keep *list = NULL;
    size_t count = 0;
    for (const struct measurement_kind *kind = measurement_kinds; kind->id; kind++)
        if (FAMILY_BIT(kind->family) & (OF_ARITHMETIC | FAMILY_BIT(FAMILY_STRESS)))
            POOL_PUSH(pool, list, count, (struct keep){kind->id, of_arithmetic});
    POOL_PUSH(pool, list, count, (struct keep){NULL, keep_row(pool, false)});
    return list;
}

struct skimmer {
    const char *at;
    char *out;
};

static char peek(struct skimmer *skimmer)
{
    const char *at = skimmer->at;
    if (*at <= ' ')
        at += strspn(at, " \n\r\t");
    skimmer->at = at;
    return *at;
}

static bool take(struct skimmer *skimmer, char mark)
{
    bool there = peek(skimmer) == mark;
    skimmer->at += there;
    return there;
}

/* Returns the end of the string, number or word at `at`, or NULL. */
static const char *end_of_token(const char *at)
{
    static const char *const words[] = {"true", "false", "null"};
    if (*at == '"') {
        for (at++; *at != '"'; at++) {
            at += *at == '\\';
            if ((unsigned char)*at < ' ')
                return NULL;
        }
        return at + 1;
    }
    if (*at == '-' || (*at >= '0' && *at <= '9'))
        return at + strspn(at, "0123456789.eE+-");
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (text_starts(at, words[i]))
            return at + strlen(words[i]);
    return NULL;
}

static void put(struct skimmer *skimmer, const struct keep *keep, const char *text, size_t length)
{
    if (keep)
        skimmer->out = mempcpy(skimmer->out, text, length);
}

static bool skim_token(struct skimmer *skimmer, const struct keep *keep)
{
    const char *start = skimmer->at;
    skimmer->at = end_of_token(start);
    if (skimmer->at)
        put(skimmer, keep, start, (size_t)(skimmer->at - start));
    return skimmer->at != NULL;
}

/* An escape could spell a key that is wanted, so such a report is left to the parser. */
static bool skim_key(struct skimmer *skimmer, const struct keep *keep)
{
    const char *start = skimmer->at;
    if (!skim_token(skimmer, keep) || memchr(start, '\\', (size_t)(skimmer->at - start)) ||
        !take(skimmer, ':'))
        return false;
    put(skimmer, keep, ":", 1);
    return true;
}

/* A key ends at its quote, and a measurement's kind may end before that. */
static bool continues_name(char next)
{
    return next == '_' || next == '.' || isalnum((unsigned char)next);
}

/* `key` is the text after the opening quote. Returns NULL for a member that is cut out. */
static const struct keep *keep_of_member(const struct keep *keep, const char *key)
{
    for (; keep && keep->key; keep++)
        if (*keep->key == *key && text_starts(key, keep->key) &&
            !continues_name(key[strlen(keep->key)]))
            break;
    return keep ? keep->within : NULL;
}

/* With no `keep`, it only checks the value. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static bool skim_value(struct skimmer *skimmer, const struct keep *keep, int depth)
{
    char open = peek(skimmer), close = open == '{' ? '}' : ']';
    if (open != '{' && open != '[')
        return skim_token(skimmer, keep);

    put(skimmer, keep, skimmer->at++, 1);
    const char *first = skimmer->out;
    for (bool more = peek(skimmer) != close; more; more = take(skimmer, ',')) {
        if (depth == DEEPEST || (open == '{' && peek(skimmer) != '"'))
            return false;
        const struct keep *inner = open == '{' ? keep_of_member(keep, skimmer->at + 1) : keep;
        put(skimmer, inner, ",", skimmer->out != first);
        if ((open == '{' && !skim_key(skimmer, inner)) || !skim_value(skimmer, inner, depth + 1))
            return false;
    }
    if (!take(skimmer, close))
        return false;
    put(skimmer, keep, &close, 1);
    return true;
}

/* In these, a row's tool, buffer size and verdict decide what it is compared with. */
static bool needs_whole_rows(const struct report *report)
{
    return report_type(report)->from_logs ||
           report_find_finding(report, FINDING_SMALL_BUFFER, NULL);
}

struct report *skim_report(const char *text, size_t length, struct error *error)
{
    struct pool *pool = pool_new();
    const struct keep of_device_or_link[] = {
        {"id", all},
        {"name", all},
        {"host", all},
        {"from", all},
        {"to", all},
        {"facts", keep_facts(pool, fact_kinds, false, of_fact)},
        {"measurements", keep_rows(pool)},
        {0},
    };
    const struct keep of_report[] = {
        {"checks", of_check},
        {"devices", of_device_or_link},
        {"links", of_device_or_link},
        {NULL, all},
    };

    char *kept = malloc(length + 1);
    struct skimmer skimmer = {text, kept};
    struct report *report = NULL;
    if (kept && skim_value(&skimmer, of_report, 0) && !peek(&skimmer) &&
        skimmer.at == text + length)
        report = report_read_json(kept, (size_t)(skimmer.out - kept), NULL);
    free(kept);
    pool_free(pool);
    if (report && !needs_whole_rows(report))
        return report;

    /* Only the whole text can say where it is damaged, too. */
    report_free(report);
    return report_read_json(text, length, error);
}
