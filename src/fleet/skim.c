#include "fleet/skim.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "model/json.h"
#include "model/report_types.h"
#include "os/locale.h"

#define DEEPEST 16
#define KEY_BYTES 128
#define RECENT_TOKENS 512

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

static char peek(const char **at)
{
    const char *next = *at;
    while (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')
        next++;
    *at = next;
    return *next;
}

static bool take(const char **at, char mark)
{
    bool there = peek(at) == mark;
    *at += there;
    return there;
}

/* Stops at a quote, an escape or a control character. */
static const char *end_of_plain_text(const char *at)
{
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    return at;
}

/* This and the next two return NULL where the text is something else. */
static const char *end_of_digits(const char *start)
{
    const char *at = start;
    while (*at >= '0' && *at <= '9')
        at++;
    return at > start ? at : NULL;
}

static const char *end_of_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : end_of_digits(at);
    if (at && *at == '.')
        at = end_of_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = end_of_digits(at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *end_of_token(const char *at)
{
    static const char *const words[] = {"true", "false", "null"};
    if (*at == '"') {
        at = end_of_plain_text(at + 1);
        while (*at == '\\' && (unsigned char)at[1] >= ' ')
            at = end_of_plain_text(at + 2);
        return *at == '"' ? at + 1 : NULL;
    }
    for (size_t i = 0; *at > '9' && i < ARRAY_SIZE(words); i++)
        if (text_starts(at, words[i]))
            return at + strlen(words[i]);
    return end_of_number(at);
}

/* Escapes and words are rare, and are left to the parser. */
static json_t *value_of_token(const char *token, size_t length)
{
    if (*token == '-' || isdigit((unsigned char)*token))
        return json_real(strtod(token, NULL));
    if (*token == '"' && !memchr(token, '\\', length))
        return json_stringn(token + 1, length - 2);
    return json_loadb(token, length, JSON_DECODE_ANY, NULL);
}

/* The cards of a report repeat most tokens, and sharing their values saves making them. */
struct recent_token {
    const char *text;
    size_t length;
    json_t *value; /* which the tree owns */
};

static json_t *shared_value(struct recent_token *recent, const char *token, size_t length)
{
    size_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = 33 * hash + (unsigned char)token[i];
    struct recent_token *slot = &recent[hash % RECENT_TOKENS];
    if (slot->length != length || memcmp(slot->text, token, length) != 0)
        *slot = (struct recent_token){token, length, value_of_token(token, length)};
    else
        json_incref(slot->value);
    return slot->value;
}

/* An escape could spell a key that is wanted, so such a report is left to the parser. */
static bool skim_key(const char **at, const char **key, size_t *length)
{
    if (!take(at, '"'))
        return false;
    *key = *at;
    *at = end_of_plain_text(*key);
    *length = (size_t)(*at - *key);
    return **at == '"' && take(at, '"') && take(at, ':');
}

/* Takes over `value`. An array's items have no key, and an object's may come only once. */
static bool add_member(json_t *parent, const char *key, size_t length, json_t *value)
{
    if (!key)
        return json_array_append_new(parent, value) == 0;
    char name[KEY_BYTES];
    if (length >= sizeof(name)) {
        json_decref(value);
        return false;
    }
    *(char *)mempcpy(name, key, length) = '\0';
    size_t count = json_object_size(parent);
    return json_object_set_new(parent, name, value) == 0 && json_object_size(parent) > count;
}

/* A key ends at its quote, and a measurement's kind may end before that. */
static bool continues_name(char next)
{
    return next == '_' || next == '.' || isalnum((unsigned char)next);
}

static bool names(const char *wanted, const char *key)
{
    for (; *wanted && *wanted == *key; wanted++)
        key++;
    return !*wanted && !continues_name(*key);
}

/* `key` is the text after the opening quote. Returns NULL for a member that is cut out. */
static const struct keep *keep_of_member(const struct keep *keep, const char *key)
{
    while (keep && keep->key && !names(keep->key, key))
        keep++;
    return keep ? keep->within : NULL;
}

/* With no `keep`, it only checks the text. Else it sets `value`, perhaps even where it fails. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST */
static bool skim_value(const char **at, const struct keep *keep, int depth,
                       struct recent_token *recent, json_t **value)
{
    char open = peek(at), close = open == '{' ? '}' : ']';
    if (open != '{' && open != '[') {
        const char *token = *at;
        *at = end_of_token(token);
        return *at && (!keep || (*value = shared_value(recent, token, (size_t)(*at - token))));
    }

    ++*at;
    if (keep && !(*value = open == '{' ? json_object() : json_array()))
        return false;
    for (bool more = peek(at) != close; more; more = take(at, ',')) {
        const char *key = NULL;
        size_t length = 0;
        if (depth == DEEPEST || (open == '{' && !skim_key(at, &key, &length)))
            return false;
        const struct keep *inner = key ? keep_of_member(keep, key) : keep;
        json_t *member = NULL;
        bool is_whole = skim_value(at, inner, depth + 1, recent, &member);
        if ((member && !add_member(*value, key, length, member)) || !is_whole)
            return false;
    }
    return take(at, close);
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

    const char *at = text;
    json_t *kept = NULL;
    struct recent_token *recent = pool_alloc(pool, RECENT_TOKENS * sizeof(*recent));
    void *locale = c_locale_enter();
    bool is_whole =
        skim_value(&at, of_report, 0, recent, &kept) && !peek(&at) && at == text + length;
    c_locale_leave(locale);
    struct report *report = is_whole ? report_from_json(kept, NULL) : NULL;
    json_decref(kept);
    pool_free(pool);
    if (report && !needs_whole_rows(report))
        return report;

    /* Only the whole text can say where it is damaged, too. */
    report_free(report);
    return report_read_json(text, length, error);
}
