/* The fleet's list of checks, which stays short however many hosts are healthy. */
#include "fleet/digest.h"

struct check_outcome *outcomes_copy(struct pool *pool, const struct check_outcome *outcomes)
{
    size_t bytes = check_kind_count * sizeof(*outcomes);
    struct check_outcome *copy = pool_alloc(pool, bytes);
    return outcomes ? memcpy(copy, outcomes, bytes) : copy;
}

bool outcomes_equal(const struct check_outcome *a, const struct check_outcome *b)
{
    for (size_t i = 0; i < check_kind_count; i++)
        if (a[i].worst != b[i].worst || a[i].passed != b[i].passed || a[i].lacked != b[i].lacked ||
            a[i].reason != b[i].reason)
            return false;
    return true;
}

void outcomes_add(struct check_outcome *outcomes, const struct check *check,
                  const struct origin *origin)
{
    /* A check of a later release has no row here, but its warning or failure still counts. */
    const struct check_kind *kind = check_kind(check->id);
    if (!kind && check->status < CHECK_WARNED && !check->needed)
        return;
    struct check_outcome *outcome =
        &outcomes[(kind ? kind : check_kind(CHECK_REPORTS)) - check_kinds];

    if (check->status > outcome->worst)
        outcome->worst = check->status;
    if (check->status == CHECK_PASSED && origin_is_newer(origin, outcome->passed))
        outcome->passed = origin;
    if (check->status != CHECK_NOT_CHECKED)
        return;

    const char *reason = check->reason ? check->reason : "its report does not say why";
    if (check->needed && origin_outranks(origin, outcome->lacked)) {
        outcome->lacked = origin;
        outcome->reason = reason;
    } else if (!outcome->lacked && (!outcome->reason || strcmp(reason, outcome->reason) < 0)) {
        outcome->reason = reason;
    }
}

/*
 * Returns false if no file lists the check. A fault stays. A pass makes up for a needed check only
 * if it is newer, or if the file that lacked it set out to measure nothing.
 */
static bool outcomes_result(const struct check_outcome *outcomes, size_t kind, struct check *check)
{
    const struct check_outcome *outcome = &outcomes[kind];
    const struct origin *lacked = outcome->lacked, *passed = outcome->passed;
    bool made_up = lacked && passed && (!lacked->measured || origin_is_newer(passed, lacked));

    *check = (struct check){.id = check_kinds[kind].id, .status = outcome->worst};
    check->needed = lacked && !made_up && outcome->worst < CHECK_WARNED;
    if (check->needed)
        check->status = CHECK_NOT_CHECKED;
    if (check->status == CHECK_NOT_CHECKED)
        check->reason = outcome->reason;
    return check->status != CHECK_NOT_CHECKED || check->reason;
}

struct check_tally {
    bool own;    /* the fleet makes this check itself, for the hosts that could not */
    bool passed; /* somewhere */
    bool made;   /* somewhere, with whatever result */
    const char *reason;
};

struct check_list {
    const struct digest *digest;
    struct report *report;
    struct check_tally *tallies; /* in the order of check_kinds */
    json_t *places; /* from an entry's id, host and device to its place in the report */
};

static struct check *entry(struct check_list *list, const char *id, const char *device,
                           const char *host)
{
    struct report *report = list->report;
    const char *key =
        pool_printf(list->digest->pool, "%s\n%s\n%s", id, host ? host : "", device ? device : "");
    size_t place = digest_number_of(list->places, key, report->check_count);
    return place < report->check_count ? report->checks[place]
                                       : report_add_check(report, id, device, host);
}

static void tally_outcomes(struct check_tally *tallies, const struct check_outcome *outcomes)
{
    for (size_t kind = 0; kind < check_kind_count; kind++) {
        struct check check;
        if (!outcomes_result(outcomes, kind, &check))
            continue;
        tallies[kind].passed |= check.status == CHECK_PASSED;
        tallies[kind].made |= check.status != CHECK_NOT_CHECKED;
        if (!tallies[kind].reason && !check.needed)
            tallies[kind].reason = check.reason;
    }
}

static void list_exceptions(struct check_list *list, const struct check_outcome *outcomes,
                            const char *device, const char *host)
{
    for (size_t kind = 0; kind < check_kind_count; kind++) {
        struct check check;
        if (!outcomes_result(outcomes, kind, &check) || check.status == CHECK_PASSED)
            continue;
        bool harmless = check.status == CHECK_NOT_CHECKED && !check.needed;
        if (harmless && (list->tallies[kind].own || !list->tallies[kind].made))
            continue;
        struct check *listed = entry(list, check.id, device, host);
        listed->status = check.status;
        listed->reason = pool_strdup(list->report->pool, check.reason);
        listed->needed = check.needed;
    }
}

static void list_finding(struct check_list *list, const struct finding *finding)
{
    const struct check_kind *kind = check_kind_of_finding(finding->id);
    if (!kind || finding->severity == SEVERITY_INFO)
        return;
    struct check *listed =
        entry(list, kind->id, check_is_of_a_device(kind) ? finding->device : NULL, finding->host);
    if (listed->status != CHECK_FAILED)
        listed->status = finding->severity == SEVERITY_FAIL ? CHECK_FAILED : CHECK_WARNED;
    listed->reason = NULL;
    listed->needed = false;
}

static void own_check(struct check_list *list, const char *id, bool made)
{
    const struct check_kind *kind = check_kind(id);
    list->tallies[kind - check_kinds] =
        (struct check_tally){.own = true, .passed = made, .made = made, .reason = kind->without};
}

void fleet_list_checks(const struct digest *digest, bool counted_gpus, bool compared_cards,
                       struct report *report)
{
    struct check_list list = {
        digest, report, pool_alloc(digest->pool, check_kind_count * sizeof(struct check_tally)),
        json_object()};
    if (digest->host_count || report->partial)
        own_check(&list, CHECK_REPORTS, !report->partial);
    own_check(&list, CHECK_GPU_COUNT, counted_gpus);
    own_check(&list, CHECK_LIKE_CARDS, compared_cards);
    for (size_t h = 0; h < digest->host_count; h++) {
        const struct host *host = digest->hosts[h];
        tally_outcomes(list.tallies, host->outcomes);
        for (size_t c = 0; c < host->card_count; c++)
            tally_outcomes(list.tallies, host->cards[c]->outcomes);
    }

    for (size_t kind = 0; kind < check_kind_count; kind++) {
        const struct check_tally *tally = &list.tallies[kind];
        if (tally->passed)
            entry(&list, check_kinds[kind].id, NULL, NULL)->status = CHECK_PASSED;
        else if (!tally->made && tally->reason)
            entry(&list, check_kinds[kind].id, NULL, NULL)->reason =
                pool_strdup(report->pool, tally->reason);
    }
    for (size_t h = 0; h < digest->host_count; h++) {
        const struct host *host = digest->hosts[h];
        list_exceptions(&list, host->outcomes, NULL, host->name);
        for (size_t c = 0; c < host->card_count; c++)
            list_exceptions(&list, host->cards[c]->outcomes, host->cards[c]->id, host->name);
    }
    for (size_t i = 0; i < report->finding_count; i++)
        list_finding(&list, report->findings[i]);
    json_decref(list.places);
}
