#include "fleet/roll.h"

struct tally {
    bool own;    /* the fleet makes this check itself, for the hosts that could not */
    bool passed; /* somewhere */
    bool made;   /* somewhere, with whatever result */
    const char *reason;
};

struct roll {
    const struct digest *digest;
    struct report *report;
    struct tally *tallies; /* in the order of check_kinds */
    json_t *places;        /* from an entry's id, host and device to its place in the report */
};

static struct check *entry(struct roll *roll, const char *id, const char *device, const char *host)
{
    struct report *report = roll->report;
    const char *key =
        pool_printf(roll->digest->pool, "%s\n%s\n%s", id, host ? host : "", device ? device : "");
    size_t place = digest_number_of(roll->places, key, report->check_count);
    return place < report->check_count ? report->checks[place]
                                       : report_add_check(report, id, device, host);
}

typedef void visitor(struct roll *roll, struct tally *tally, const struct check *check);

static void visit_outcomes(struct roll *roll, visitor *visit, const struct outcome *outcomes,
                           const char *device, const char *host)
{
    for (size_t kind = 0; kind < check_kind_count; kind++) {
        struct check check;
        if (!outcomes_result(outcomes, kind, &check))
            continue;
        check.device = device;
        check.host = host;
        visit(roll, &roll->tallies[kind], &check);
    }
}

static void visit_all(struct roll *roll, visitor *visit)
{
    for (size_t h = 0; h < roll->digest->host_count; h++) {
        const struct host *host = roll->digest->hosts[h];
        visit_outcomes(roll, visit, host->outcomes, NULL, host->name);
        for (size_t c = 0; c < host->card_count; c++)
            visit_outcomes(roll, visit, host->cards[c]->outcomes, host->cards[c]->id, host->name);
    }
}

static void count(struct roll *roll, struct tally *tally, const struct check *check)
{
    (void)roll;
    tally->passed |= check->status == CHECK_PASSED;
    tally->made |= check->status != CHECK_NOT_CHECKED;
    if (!tally->reason && !check->needed)
        tally->reason = check->reason;
}

static void list_exception(struct roll *roll, struct tally *tally, const struct check *check)
{
    bool harmless = check->status == CHECK_NOT_CHECKED && !check->needed;
    if (check->status == CHECK_PASSED || (harmless && (tally->own || !tally->made)))
        return;
    struct check *listed = entry(roll, check->id, check->device, check->host);
    listed->status = check->status;
    listed->reason = pool_strdup(roll->report->pool, check->reason);
    listed->needed = check->needed;
}

static void list_finding(struct roll *roll, const struct finding *finding)
{
    const struct check_kind *kind = check_kind_of_finding(finding->id);
    if (!kind || finding->severity == SEVERITY_INFO)
        return;
    struct check *listed =
        entry(roll, kind->id, check_is_of_a_device(kind) ? finding->device : NULL, finding->host);
    if (listed->status != CHECK_FAILED)
        listed->status = finding->severity == SEVERITY_FAIL ? CHECK_FAILED : CHECK_WARNED;
    listed->reason = NULL;
    listed->needed = false;
}

static void own_check(struct roll *roll, const char *id, bool made)
{
    const struct check_kind *kind = check_kind(id);
    roll->tallies[kind - check_kinds] =
        (struct tally){.own = true, .passed = made, .made = made, .reason = kind->without};
}

void roll_checks(const struct digest *digest, bool counted_gpus, bool compared_cards,
                 struct report *report)
{
    struct roll roll = {digest, report,
                        pool_alloc(digest->pool, check_kind_count * sizeof(struct tally)),
                        json_object()};
    if (digest->host_count || report->partial)
        own_check(&roll, CHECK_REPORTS, !report->partial);
    own_check(&roll, CHECK_GPU_COUNT, counted_gpus);
    own_check(&roll, CHECK_LIKE_CARDS, compared_cards);
    visit_all(&roll, count);

    for (size_t kind = 0; kind < check_kind_count; kind++) {
        const struct tally *tally = &roll.tallies[kind];
        if (tally->passed)
            entry(&roll, check_kinds[kind].id, NULL, NULL)->status = CHECK_PASSED;
        else if (!tally->made && tally->reason)
            entry(&roll, check_kinds[kind].id, NULL, NULL)->reason =
                pool_strdup(report->pool, tally->reason);
    }
    visit_all(&roll, list_exception);
    for (size_t i = 0; i < report->finding_count; i++)
        list_finding(&roll, report->findings[i]);
    json_decref(roll.places);
}
