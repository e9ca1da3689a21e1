#include "fleet/differences.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"
#include "os/clock.h"

#define HOSTS_NAMED 8
#define FEWEST_FOR_WEAR 3

static const struct {
    const char *finding, *noun, *advice;
} trait_words[TRAIT_COUNT] = {
    [TRAIT_DRIVER] = {FINDING_DRIVER_DIFFERS, "driver",
                      "Bring them to one version before a job spans these hosts."},
    [TRAIT_VBIOS] = {FINDING_DRIVER_DIFFERS, "VBIOS",
                     "Cards of different batches may differ. Ask their maker whether to update."},
    [TRAIT_NETWORK] = {FINDING_LINK_DIFFERS, "host's RDMA network",
                       "If the machines are built alike, check the ports with `ibstat`."},
    [TRAIT_LINK] = {FINDING_LINK_DIFFERS, "host link",
                    "If the machines are built alike, check the slots, risers and firmware."},
    [TRAIT_POWER_LIMIT] = {FINDING_POWER_LIMIT_DIFFERS, "power limit",
                           "If that is not meant, give them the same limit."},
};

struct holder {
    const char *value;
    const struct host *host;
};

static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    int order = strverscmp(a->value, b->value);
    return order ? order : strverscmp(a->host->name, b->host->name);
}

static size_t run_length(const struct holder *holders, size_t first, size_t count)
{
    size_t end = first;
    while (end < count && text_equal(holders[end].value, holders[first].value))
        end++;
    return end - first;
}

static void name_hosts(struct finding *finding, struct pool *pool, const struct holder *holders,
                       size_t count)
{
    const char *names = "";
    size_t hosts = 0;
    for (size_t i = 0; i < count; i++)
        if ((i == 0 || holders[i].host != holders[i - 1].host) && hosts++ < HOSTS_NAMED)
            names = pool_join(pool, names, ", ", holders[i].host->name);

    finding->host = hosts == 1 ? names : NULL;
    finding->evidence = hosts > HOSTS_NAMED
                            ? pool_printf(pool, "On %s and %zu more.", names, hosts - HOSTS_NAMED)
                            : pool_printf(pool, "On %s.", names);
}

static void compare_trait(struct pool *pool, const struct card_group *group, enum trait trait,
                          struct report *report)
{
    struct holder *holders = pool_alloc(pool, (group->card_count + 1) * sizeof(*holders));
    size_t count = 0;
    for (size_t i = 0; i < group->card_count; i++)
        if (group->cards[i]->traits[trait])
            holders[count++] =
                (struct holder){group->cards[i]->traits[trait], group->cards[i]->host};
    qsort(holders, count, sizeof(*holders), compare_holders);

    size_t usual = 0, usual_length = 0;
    for (size_t first = 0, length; first < count; first += length) {
        length = run_length(holders, first, count);
        if (length >= usual_length) {
            usual = first;
            usual_length = length;
        }
    }
    for (size_t first = 0, length; first < count; first += length) {
        length = run_length(holders, first, count);
        if (first == usual)
            continue;
        struct finding *finding = report_add_finding(
            report, trait_words[trait].finding, SEVERITY_INFO, NULL,
            "The %s is %s on %zu of the %zu %s cards, and %s on %zu.", trait_words[trait].noun,
            holders[first].value, length, count, group->name, holders[usual].value, usual_length);
        name_hosts(finding, report->pool, holders + first, length);
        finding->advice = trait_words[trait].advice;
        const char *command = group->cards[0]->vendor->power_limit_command;
        if (trait == TRAIT_POWER_LIMIT && command)
            finding->advice =
                pool_printf(report->pool, "If that is not meant, set it with `%s`.", command);
    }
}

/* Counts grow with age and use, so only one that is far beyond nearly all others says anything. */
static void compare_wear(struct pool *pool, const struct card_group *group, size_t wear,
                         struct report *report)
{
    double *counts = pool_alloc(pool, (group->card_count + 1) * sizeof(*counts));
    size_t count = 0;
    for (size_t i = 0; i < group->card_count; i++)
        if (known(group->cards[i]->wear[wear]))
            counts[count++] = group->cards[i]->wear[wear];
    if (count < FEWEST_FOR_WEAR)
        return;
    stats_median(counts, count); /* which sorts them */
    size_t usual_count = count * 9 / 10;
    double usual = counts[usual_count - 1];

    /* A repair is rare, and a few corrected errors are not. */
    const char *fact = wear_facts[wear];
    bool is_repair =
        fact == FACT_REMAPPED_ROWS || fact == FACT_RETIRED_PAGES || fact == FACT_NVLINK_RECOVERIES;
    for (size_t i = 0; i < group->card_count; i++) {
        const struct fleet_card *card = group->cards[i];
        if (!(card->wear[wear] > 10 * usual && card->wear[wear] >= (is_repair ? 4 : 100)))
            continue;
        struct finding *finding =
            report_add_finding(report, FINDING_COUNT_STANDS_OUT, SEVERITY_INFO, NULL,
                               "This card's count of \"%s\" is %s, far more than that of its like.",
                               fact_kind(fact)->label, grouped(card->wear[wear], 0).text);
        finding->host = pool_strdup(report->pool, card->host->name);
        finding->device = pool_strdup(report->pool, card->id);
        finding->evidence = pool_printf(report->pool, "%zu of the %zu %s cards have %s at most.",
                                        usual_count, count, group->name, grouped(usual, 0).text);
        finding->advice = "Run `gpugauge stress` there, and see whether the count grows.";
    }
}

void differences_in_traits(const struct digest *digest, struct report *report)
{
    for (size_t i = 0; i < digest->group_count; i++) {
        for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
            compare_trait(digest->pool, digest->groups[i], trait, report);
        for (size_t wear = 0; wear < WEAR_COUNTS; wear++)
            compare_wear(digest->pool, digest->groups[i], wear, report);
    }
}

static const char *missing_gpu_advice(struct pool *pool, const struct host *host)
{
    const struct vendor *vendor = host->first_gpu ? host->first_gpu->vendor : &generic_vendor;
    return pool_printf(pool, "Check that the job was given all of the host's GPUs. %s",
                       vendor_own_advice(vendor, ADVICE_LIST_GPUS));
}

/* A host counts in the group of its first GPU. Returns whether there were several. */
static bool compare_gpu_counts(struct pool *pool, const struct card_group *group,
                               struct report *report)
{
    const struct host **hosts = NULL;
    size_t count = 0;
    for (size_t i = 0; i < group->card_count; i++)
        if (group->cards[i] == group->cards[i]->host->first_gpu)
            POOL_PUSH(pool, hosts, count, group->cards[i]->host);
    if (count < 2)
        return false;

    double *counts = pool_alloc(pool, count * sizeof(*counts));
    for (size_t i = 0; i < count; i++)
        counts[i] = (double)hosts[i]->gpu_count;
    stats_median(counts, count); /* which sorts them */
    size_t usual = (size_t)counts[(count - 1) / 2];

    for (size_t i = 0; i < count; i++) {
        size_t gpus = hosts[i]->gpu_count;
        if (gpus >= usual || host_has_finding(hosts[i], FINDING_GPU_MISSING))
            continue;
        /* Smaller machines are built with half as many, so there it takes two hosts in three. */
        size_t with_more = 0;
        while (with_more < count && counts[count - with_more - 1] > (double)gpus)
            with_more++;
        if (2 * gpus <= usual && 3 * with_more < 2 * count)
            continue;
        struct finding *finding =
            report_add_finding(report, FINDING_GPU_COUNT_DIFFERS, SEVERITY_WARN, NULL,
                               "This host shows %zu GPU%s, where its like show %zu.", gpus,
                               gpus == 1 ? "" : "s", usual);
        finding->host = pool_strdup(report->pool, hosts[i]->name);
        finding->evidence =
            pool_printf(report->pool, "%zu of the %zu hosts with %s cards have more.", with_more,
                        count, group->name);
        finding->advice = missing_gpu_advice(report->pool, hosts[i]);
    }
    return true;
}

bool differences_in_gpu_count(const struct digest *digest, double expected_gpus,
                              struct report *report)
{
    bool counted = known(expected_gpus) && digest->host_count;
    for (size_t i = 0; !known(expected_gpus) && i < digest->group_count; i++)
        counted |= compare_gpu_counts(digest->pool, digest->groups[i], report);

    for (size_t i = 0; i < digest->host_count; i++) {
        const struct host *host = digest->hosts[i];
        if (!((double)host->gpu_count < expected_gpus) ||
            host_has_finding(host, FINDING_GPU_MISSING))
            continue;
        struct finding *finding = report_add_finding(
            report, FINDING_GPU_MISSING, SEVERITY_FAIL, NULL,
            "This host shows %zu of the %.0f GPUs expected.", host->gpu_count, expected_gpus);
        finding->host = pool_strdup(report->pool, host->name);
        finding->evidence = "The GPUs of all its files were counted, each once.";
        finding->advice = missing_gpu_advice(report->pool, host);
    }
    return counted;
}

static const char *without_domain(struct pool *pool, const char *name)
{
    return pool_strndup(pool, name, strcspn(name, "."));
}

static const char *day_of(struct pool *pool, double seconds)
{
    const char *date = clock_date_of(pool, seconds);
    return date ? pool_strndup(pool, date, strcspn(date, "T")) : "an unknown day";
}

static bool is_expected(struct pool *pool, const struct hostlist *expected, const char *host)
{
    const char *short_name = without_domain(pool, host);
    size_t length = strlen(host);
    for (size_t i = 0; i < expected->count; i++) {
        const char *name = expected->names[i];
        if (text_equal(name, short_name) ||
            (text_starts(name, host) && (!name[length] || name[length] == '.')))
            return true;
    }
    return false;
}

static void name_stale_hosts(const struct digest *digest, const struct hostlist *expected,
                             struct report *report)
{
    struct pool *pool = digest->pool;
    for (size_t i = 0; i < digest->host_count; i++) {
        const struct host *host = digest->hosts[i];
        if (!digest_is_stale(digest, host->newest))
            continue;
        bool wanted = is_expected(pool, expected, host->name);
        struct finding *finding = report_add_finding(
            report, FINDING_STALE_REPORT, wanted ? SEVERITY_FAIL : SEVERITY_WARN, NULL,
            "The report of %s is from %s, and the median host's from %s.", host->name,
            day_of(pool, host->newest->created_s), day_of(pool, digest->median_s));
        finding->host = pool_strdup(report->pool, host->name);
        finding->evidence =
            pool_printf(report->pool, "That is over %d days behind%s.", STALE_AFTER_DAYS,
                        wanted ? ", so it does not count for --expect-hosts" : "");
        finding->advice = "Run gpugauge there again. If it has just run, set the host's clock.";
    }
}

void differences_in_hosts(const struct digest *digest, const struct hostlist *expected,
                          struct report *report)
{
    json_t *accounted_for = json_object();
    for (size_t i = 0; i < digest->host_count; i++) {
        const char *name = digest->hosts[i]->name;
        json_object_set_new_nocheck(accounted_for, name, json_true());
        json_object_set_new_nocheck(accounted_for, without_domain(digest->pool, name), json_true());
    }

    for (size_t i = 0; i < expected->count; i++) {
        const char *name = expected->names[i];
        if (json_object_get(accounted_for, name) ||
            json_object_get(digest->host_numbers, without_domain(digest->pool, name)))
            continue;
        json_object_set_new_nocheck(accounted_for, name, json_true());
        struct finding *finding =
            report_add_finding(report, FINDING_HOST_SILENT, SEVERITY_FAIL, NULL,
                               "This host was expected, and no readable report came from it.");
        finding->host = pool_strdup(report->pool, name);
        finding->evidence = "It is in --expect-hosts.";
        finding->advice = "Look in the scheduler's log for why its task did not run or end.";
    }
    json_decref(accounted_for);
    name_stale_hosts(digest, expected, report);
}
