/* What a host's own report concludes: its findings, checks and verdict. */
#include "diagnose/figure.h"
#include "fleet/digest.h"

/* The card that a finding or a check is about, or NULL. */
static struct fleet_card *card_named(const struct report *report, struct fleet_card *const *cards,
                                     const char *id, const char *host)
{
    const struct device *device = id ? report_find_device(report, id, host) : NULL;
    for (size_t i = 0; device && i < report->device_count; i++)
        if (report->devices[i] == device)
            return cards[i];
    return NULL;
}

/* Of several runs' findings of one id, the gravest is kept. One run's are all kept. */
static void keep_finding(const struct intake *intake, struct kept_findings *findings,
                         const struct finding *finding)
{
    struct pool *pool = intake->digest->pool;
    size_t at = 0;
    while (at < findings->count && (findings->items[at].last_seen == intake->origin ||
                                    !text_equal(findings->items[at].finding.id, finding->id)))
        at++;
    if (at == findings->count)
        POOL_PUSH(pool, findings->items, findings->count, (struct kept_finding){0});

    struct kept_finding *kept = &findings->items[at];
    kept->last_seen = intake->origin;
    if (finding->severity > kept->finding.severity)
        kept->finding = (struct finding){
            .id = digest_text(intake->digest, finding->id),
            .severity = finding->severity,
            .summary = pool_strdup(pool, finding->summary),
            .evidence = pool_strdup(pool, finding->evidence),
            .advice = digest_text(intake->digest, finding->advice),
        };
}

/* Returns the gravest severity. */
static enum severity keep_findings(const struct intake *intake, struct fleet_card *const *cards)
{
    const struct report *report = intake->report;
    enum severity gravest = SEVERITY_INFO;
    for (size_t i = 0; i < report->finding_count; i++) {
        struct finding finding = *report->findings[i];
        /* A single run has an exit code for this. A fleet has none, so it is a failure. */
        if (text_equal(finding.id, FINDING_NOT_MEASURED))
            finding.severity = SEVERITY_FAIL;
        if (finding.severity == SEVERITY_INFO || !finding.id)
            continue;

        struct fleet_card *card = card_named(report, cards, finding.device, finding.host);
        keep_finding(intake, card ? &card->findings : &digest_host(intake, finding.host)->findings,
                     &finding);
        gravest = finding.severity > gravest ? finding.severity : gravest;
    }
    return gravest;
}

bool host_has_finding(const struct host *host, const char *id)
{
    for (size_t i = 0; i < host->findings.count; i++)
        if (text_equal(host->findings.items[i].finding.id, id))
            return true;
    return false;
}

static void keep_not_measured(const struct intake *intake, struct host *host, const char *evidence)
{
    const char *summary = "The run on this host did not measure all that it was asked to.";
    if (!host_has_finding(host, FINDING_NOT_MEASURED))
        keep_finding(intake, &host->findings,
                     &(struct finding){.id = FINDING_NOT_MEASURED,
                                       .severity = SEVERITY_FAIL,
                                       .summary = summary,
                                       .evidence = evidence,
                                       .advice = "Run gpugauge there by hand."});
}

static bool host_has_failure(const struct report *report, const char *host)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        if ((finding->severity == SEVERITY_FAIL || text_equal(finding->id, FINDING_NOT_MEASURED)) &&
            (!host || !finding->host || text_equal(finding->host, host)))
            return true;
    }
    return false;
}

static void keep_errors(const struct intake *intake, const struct measurements *rows,
                        const char *host)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct measurement *row = rows->items[i];
        if (row->status == STATUS_ERROR && !host_has_failure(intake->report, host))
            keep_not_measured(intake, digest_host(intake, host),
                              pool_printf(intake->scratch, "%s: %s", row->id,
                                          row->reason ? row->reason : "an error"));
    }
}

static void keep_unfinished_run(const struct intake *intake)
{
    const struct report *report = intake->report;
    if ((report->incomplete || report->partial) &&
        !report_find_finding(report, FINDING_NOT_MEASURED, NULL))
        keep_not_measured(intake, digest_host(intake, NULL),
                          report->incomplete ? report->incomplete : "It was interrupted.");
    for (size_t i = 0; i < report->device_count; i++)
        keep_errors(intake, &report->devices[i]->measurements, report->devices[i]->host);
    for (size_t i = 0; i < report->link_count; i++)
        keep_errors(intake, &report->links[i]->measurements, report->links[i]->host);
}

/* Returns whether a needed check is undone. */
static bool keep_checks(const struct intake *intake, struct fleet_card *const *cards)
{
    const struct report *report = intake->report;
    bool undone = false;
    for (size_t i = 0; i < report->check_count; i++) {
        struct check check = *report->checks[i];
        struct fleet_card *card = card_named(report, cards, check.device, check.host);
        check.reason = digest_text(intake->digest, check.reason);
        outcomes_add(card ? card->outcomes : digest_host(intake, check.host)->outcomes, &check,
                     intake->origin);
        undone |= check.status == CHECK_NOT_CHECKED && check.needed;
    }
    return undone;
}

/* A report from before there were checks has only its verdict to show that its figures passed. */
static void pass_figures(const struct intake *intake, const struct measurements *rows,
                         struct check_outcome *outcomes)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct measurement *row = rows->items[i];
        if (row->status != STATUS_OK)
            continue;
        enum family family = family_of(row);
        bool judged = family == FAMILY_STRESS || known(row->floor);
        for (const struct check_kind *kind = check_kinds; kind < check_kinds + check_kind_count;
             kind++)
            if ((kind->figures & FAMILY_BIT(family)) && (kind->essential || judged))
                outcomes_add(outcomes, &(struct check){.id = kind->id, .status = CHECK_PASSED},
                             intake->origin);
    }
}

/* It is kept for each GPU, so that a run on one of them does not pass the rest. */
static void keep_whether_judged(const struct intake *intake, struct fleet_card *const *cards)
{
    const struct report *report = intake->report;
    struct check check = {.id = CHECK_REPORTS, .status = CHECK_PASSED};
    const char *reason = intake->origin->measured ? "its own report reaches no verdict"
                                                  : "its report holds no measurement";
    if (report->verdict == VERDICT_UNKNOWN)
        check = (struct check){.id = CHECK_REPORTS, .needed = true, .reason = reason};
    bool any_gpu = false;
    for (size_t i = 0; i < report->device_count; i++)
        any_gpu |= !device_is_cpu(report->devices[i]);
    for (size_t i = 0; i < report->device_count; i++)
        if (!any_gpu || !device_is_cpu(report->devices[i]))
            outcomes_add(cards[i]->outcomes, &check, intake->origin);
    if (report->device_count == 0)
        outcomes_add(digest_host(intake, NULL)->outcomes, &check, intake->origin);
}

/* The saved verdict stands even where the report does not say what it rests on. */
static void keep_bare_verdict(const struct intake *intake, struct fleet_card *const *cards,
                              enum severity gravest)
{
    const struct report *report = intake->report;
    bool fails = report->verdict == VERDICT_FAIL;
    struct check check = {.id = CHECK_REPORTS, .status = fails ? CHECK_FAILED : CHECK_WARNED};
    if (report->verdict < VERDICT_WARN || gravest >= (fails ? SEVERITY_FAIL : SEVERITY_WARN))
        return;
    for (size_t i = 0; i < report->check_count; i++)
        if (report->checks[i]->status >= check.status)
            return;
    struct host *host = report->device_count ? cards[0]->host : digest_host(intake, NULL);
    outcomes_add(host->outcomes, &check, intake->origin);
}

void digest_add_verdicts(const struct intake *intake, struct fleet_card *const *cards)
{
    const struct report *report = intake->report;
    keep_bare_verdict(intake, cards, keep_findings(intake, cards));
    keep_unfinished_run(intake);
    if ((!keep_checks(intake, cards) || report->verdict != VERDICT_UNKNOWN) && !intake->only_pairs)
        keep_whether_judged(intake, cards);
    if (report->check_count || report->verdict != VERDICT_OK)
        return;
    for (size_t i = 0; i < report->device_count; i++)
        pass_figures(intake, &report->devices[i]->measurements, cards[i]->outcomes);
    for (size_t i = 0; i < report->link_count; i++)
        pass_figures(intake, &report->links[i]->measurements,
                     digest_host(intake, report->links[i]->host)->outcomes);
}
