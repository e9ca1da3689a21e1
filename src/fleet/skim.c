#include "fleet/skim.h"

#include <stdlib.h>

#include "model/json.h"
#include "model/report_types.h"

#define DEEPEST 16

/*
 * What is kept of an object, or of each object in an array: the members whose keys begin with one
 * of these, each cut down in turn. A list ends with a NULL key.
 */
struct keep {
    const char *key;
    const struct keep *within;
};

#define ANY ""
#define IS(key) key "\""

static const struct keep all[] = {{ANY, all}, {0}};
static const struct keep of_fact[] = {{IS("value"), all}, {0}};

/* What digest.c asks of a device, and what outlier.c and pcie_link_of ask for it. */
static const struct keep of_facts[] = {
    {IS(FACT_KIND), of_fact},        {IS(FACT_UUID), of_fact},
    {IS(FACT_PCI_ADDRESS), of_fact}, {IS(FACT_DRIVER_VERSION), of_fact},
    {IS(FACT_POWER_LIMIT), of_fact}, {IS(FACT_POWER_LIMIT_DEFAULT), of_fact},
    {IS(FACT_CLOCK), of_fact},       {IS(FACT_BASE_CLOCK), of_fact},
    {IS(FACT_VGPU), of_fact},        {IS(FACT_CONFIDENTIAL), of_fact},
    {IS(FACT_CARD), of_fact},        {IS(FACT_MIG_PROFILE), of_fact},
    {IS(FACT_CORES), of_fact},       {IS(FACT_ECC), of_fact},
    {IS(FACT_MEMORY_TYPE), of_fact}, {IS(FACT_INTEGRATED), of_fact},
    {IS(FACT_HOST_LINK), of_fact},   {FACT_PCIE_GENERATION, of_fact},
    {FACT_PCIE_WIDTH, of_fact},      {0},
};
static const struct keep of_conditions[] = {
    {IS(CONDITION_LOWER_BOUND), all},
    {IS(CONDITION_PCIE_GENERATION), all},
    {IS(CONDITION_PCIE_WIDTH), all},
    {0},
};
static const struct keep of_clock_conditions[] = {
    {IS(CONDITION_LOWER_BOUND), all},   {IS(CONDITION_CLOCK), all},
    {IS(CONDITION_CLOCK_SAMPLED), all}, {IS(CONDITION_THROTTLE), all},
    {IS(CONDITION_POWER), all},         {0},
};

#define OF_ANY_ROW                                                                                 \
    {IS("status"), all}, {IS("reason"), all}, {IS("value"), all}, {IS("spread"), all},             \
        {IS("floor"), all}, {IS("healthy_from"), all},                                             \
    {                                                                                              \
        IS("disturbed"), all                                                                       \
    }

static const struct keep of_row[] = {OF_ANY_ROW, {IS("conditions"), of_conditions}, {0}};
static const struct keep of_arithmetic[] = {
    OF_ANY_ROW, {IS("peak"), all}, {IS("conditions"), of_clock_conditions}, {0}};
static const struct keep of_rows[] = {
    {"compute.", of_arithmetic},
    {"tensor.", of_arithmetic},
    {"stress.", of_arithmetic},
    {ANY, of_row},
    {0},
};
static const struct keep of_device_or_link[] = {
    {IS("id"), all},
    {IS("name"), all},
    {IS("host"), all},
    {IS("from"), all},
    {IS("to"), all},
    {IS("facts"), of_facts},
    {IS("measurements"), of_rows},
    {0},
};
/* Only `explain` makes reports of several hosts, and those are read whole. */
static const struct keep of_check[] = {
    {IS("id"), all},     {IS("device"), all}, {IS("status"), all},
    {IS("reason"), all}, {IS("needed"), all}, {0},
};
static const struct keep of_report[] = {
    {IS("checks"), of_check},
    {IS("devices"), of_device_or_link},
    {IS("links"), of_device_or_link},
    {ANY, all},
    {0},
};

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

/* `key` is the text after the opening quote. Returns NULL for a member that is cut out. */
static const struct keep *keep_of_member(const struct keep *keep, const char *key)
{
    for (; keep && keep->key; keep++)
        if (!*keep->key || (*keep->key == *key && text_starts(key, keep->key)))
            return keep->within;
    return NULL;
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
    return report_type(report)->from_logs || report_find_finding(report, FINDING_SMALL_BUFFER, NULL);
}

struct report *skim_report(const char *text, size_t length, struct error *error)
{
    char *kept = malloc(length + 1);
    struct skimmer skimmer = {text, kept};
    struct report *report = NULL;
    if (kept && skim_value(&skimmer, of_report, 0) && !peek(&skimmer) &&
        skimmer.at == text + length)
        report = report_read_json(kept, (size_t)(skimmer.out - kept), NULL);
    free(kept);
    if (report && !needs_whole_rows(report))
        return report;

    /* Only the whole text can say where it is damaged, too. */
    report_free(report);
    return report_read_json(text, length, error);
}
