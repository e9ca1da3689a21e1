/* The verdict on the whole report, and on each of several devices. */
#include "model/report_types.h"
#include "render/hosts.h"
#include "render/layout/parts.h"

#define MOST_IDS_NAMED 6
#define MOST_HOSTS_NAMED 12

struct tally {
    size_t count, id_count;
    struct facts ids;
};

/* The findings of one severity, on `device` or on any if that is NULL. */
static struct tally tally_findings(struct page_builder *builder, enum severity severity,
                                   const struct device *device)
{
    struct tally tally = {.ids = {.pool = builder->pool}};
    for (size_t i = 0; i < builder->report->finding_count; i++) {
        const struct finding *finding = builder->report->findings[i];
        if (finding->severity != severity ||
            (device && !place_is_device(finding->device, finding->host, device)))
            continue;
        tally.count++;
        if (tally.id_count <= MOST_IDS_NAMED && !facts_has_word(&tally.ids, "ids", finding->id))
            facts_add_word(&tally.ids, "ids",
                           tally.id_count++ < MOST_IDS_NAMED ? finding->id : "...", NULL);
    }
    return tally;
}

static const char *tally_phrase(struct page_builder *builder, enum severity severity,
                                const char *noun)
{
    struct tally tally = tally_findings(builder, severity, NULL);
    if (tally.count == 0)
        return NULL;
    return pool_printf(builder->pool, "%s (%s)", count_of(builder->pool, (double)tally.count, noun),
                       facts_text(&tally.ids, "ids"));
}

struct figure_counts {
    size_t measured, judged, normal, errors;
    enum verdict worst;
    double tested_bytes, checked;
};

static void count_figures(struct figure_counts *counts, const struct measurements *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct measurement *row = list->items[i];
        counts->judged += row->verdict != VERDICT_UNKNOWN;
        counts->normal += row->verdict == VERDICT_OK;
        counts->errors += row->status == STATUS_ERROR;
        if (row->verdict > counts->worst)
            counts->worst = row->verdict;
        if (row->status != STATUS_OK)
            continue;
        counts->measured++;
        counts->tested_bytes += known_or(facts_number(&row->conditions, CONDITION_TESTED_BYTES), 0);
        counts->checked += known_or(facts_number(&row->conditions, CONDITION_CHECKED), 0);
    }
}

/* What there is to say where no finding is a warning or a failure. */
static const char *without_findings(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct figure_counts counts = {0};
    for (size_t i = 0; i < report->device_count; i++)
        count_figures(&counts, &report->devices[i]->measurements);
    for (size_t i = 0; i < report->link_count; i++)
        count_figures(&counts, &report->links[i]->measurements);

    if (report->verdict != VERDICT_OK) {
        if (report->incomplete || report->partial || counts.judged || report->group_count)
            return NULL;
        return counts.measured ? "Nothing is known of what these figures should be, so they are "
                                 "shown and not judged."
                               : "There is no measured figure to judge.";
    }
    if (report->group_count)
        return "No GPU stands out from its like, and none fails on its own.";
    if (counts.tested_bytes > 0 && counts.checked > 0)
        return pool_printf(builder->pool, "No error in %s of memory or in %s checked results.",
                           page_quantity(builder->page, counts.tested_bytes, UNIT_BYTES),
                           grouped(counts.checked, 0).text);
    if (counts.judged == 0 && counts.measured)
        return "No fault was found. The speeds are shown and not judged.";
    if (counts.judged == 0 || counts.normal < counts.judged)
        return "No fault was found.";
    if (counts.judged == 1)
        return "The one figure that can be judged is normal for this hardware.";
    if (counts.judged == 2)
        return "Both judged figures are normal for this hardware.";
    return pool_printf(builder->pool, "All %zu judged figures are normal for this hardware.",
                       counts.judged);
}

static const char *hosts_to_look_at(struct page_builder *builder)
{
    struct hosts hosts = hosts_in_doubt(builder->pool, builder->report);
    struct facts seen = {.pool = builder->pool};
    const char *names = NULL;
    for (size_t i = 0; i < hosts.count; i++) {
        if (facts_find(&seen, hosts.names[i]))
            continue;
        if (seen.count == MOST_HOSTS_NAMED)
            return pool_printf(builder->pool, "Look at %s and more: --format nodelist names all.",
                               names);
        facts_set_flag(&seen, hosts.names[i], true, NULL);
        names = pool_join(builder->pool, names, ", ", hosts.names[i]);
    }
    return names ? pool_printf(builder->pool, "Look at %s.", names) : NULL;
}

void add_verdict(struct page_builder *builder)
{
    static const char *const badges[] = {[VERDICT_UNKNOWN] = "No verdict",
                                         [VERDICT_OK] = "Healthy",
                                         [VERDICT_WARN] = "Needs a look",
                                         [VERDICT_FAIL] = "Failed"};
    const struct report *report = builder->report;
    struct pool *pool = builder->pool;

    const char *text = tally_phrase(builder, SEVERITY_FAIL, "failure");
    text = join_if(pool, text, " and ", tally_phrase(builder, SEVERITY_WARN, "warning"));
    text = text ? pool_printf(pool, "%s.", text) : without_findings(builder);

    const char *passed = report->verdict == VERDICT_OK ? passed_sentence(builder) : NULL;
    if (passed)
        text = pool_join(pool, passed, " ", text);

    if (builder->is_fleet)
        text = join_if(pool, text, " ", hosts_to_look_at(builder));
    if (report->partial)
        text = pool_join(pool, text, " ", "This report is partial: the run stopped early.");
    if (report->incomplete)
        text = pool_join(pool, text, " ", pool_printf(pool, "Incomplete: %s.", report->incomplete));
    if (report_type(report)->view != VIEW_ACTIVITY)
        text = join_if(pool, text, " ", not_checked_sentence(builder));

    struct block *block = page_add(builder->page, BLOCK_VERDICT, text);
    block->tone = verdict_tone(report->verdict);
    block->badge = badges[report->verdict];
}

struct check_counts {
    enum verdict worst;
    const char *worst_label;   /* the label of a check that is as bad as the worst */
    const char *missing_label; /* that of the first needed one that was not made */
};

static struct check_counts count_checks(const struct report *report, const struct device *device)
{
    static const enum verdict verdicts[] = {[CHECK_NOT_CHECKED] = VERDICT_UNKNOWN,
                                            [CHECK_PASSED] = VERDICT_OK,
                                            [CHECK_WARNED] = VERDICT_WARN,
                                            [CHECK_FAILED] = VERDICT_FAIL};
    struct check_counts counts = {0};
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        if (!place_is_device(check->device, check->host, device))
            continue;
        if (verdicts[check->status] > counts.worst) {
            counts.worst = verdicts[check->status];
            counts.worst_label = check_label(check->id);
        }
        if (check->needed && !counts.missing_label)
            counts.missing_label = check_label(check->id);
    }
    return counts;
}

/* The worst that is known of a device. Sets `why` unless that is `ok`. */
static enum verdict verdict_on(struct page_builder *builder, const struct device *device,
                               struct check_counts checks, const char **why)
{
    const struct report *report = builder->report;
    struct tally failures = tally_findings(builder, SEVERITY_FAIL, device);
    struct tally warnings = tally_findings(builder, SEVERITY_WARN, device);
    struct figure_counts figures = {0};
    count_figures(&figures, &device->measurements);

    if (failures.count || warnings.count) {
        *why = join_if(builder->pool, facts_text(&failures.ids, "ids"), ", ",
                       facts_text(&warnings.ids, "ids"));
        return failures.count || checks.worst == VERDICT_FAIL ? VERDICT_FAIL : VERDICT_WARN;
    }
    if (checks.worst >= VERDICT_WARN || figures.worst >= VERDICT_WARN) {
        *why = checks.worst >= figures.worst ? checks.worst_label : "a figure is low";
        return checks.worst >= figures.worst ? checks.worst : figures.worst;
    }

    if (!figures.measured)
        *why = "not measured";
    else if (checks.missing_label)
        *why = pool_printf(builder->pool, "not checked: %s", checks.missing_label);
    else if (figures.errors)
        *why = "a measurement ended in an error";
    else if (report->partial || report->incomplete)
        *why = "no fault in what was measured";
    else if (!figures.normal && (checks.worst != VERDICT_OK || report->verdict == VERDICT_UNKNOWN))
        *why = "not judged";
    else
        return VERDICT_OK;
    return VERDICT_UNKNOWN;
}

/* Leaves in `subset` the checks of `report` that can concern a device of this host. */
static void keep_checks_of_host(struct report *subset, const struct report *report,
                                const char *host)
{
    subset->check_count = 0;
    for (size_t i = 0; i < report->check_count; i++) {
        struct check *check = report->checks[i];
        if (check->device && (!host || !check->host || text_equal(check->host, host)))
            subset->checks[subset->check_count++] = check;
    }
}

const struct standing *standings_of(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct standing *standings =
        pool_alloc(builder->pool, report->device_count * sizeof(*standings));

    /* Searching every check for every device would be slow in a report of many hosts. */
    struct report subset = *report;
    subset.checks =
        (struct check **)pool_alloc(builder->pool, report->check_count * sizeof(void *));
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (i == 0 || !text_equal(device->host, report->devices[i - 1]->host))
            keep_checks_of_host(&subset, report, device->host);
        standings[i].verdict =
            verdict_on(builder, device, count_checks(&subset, device), &standings[i].why);
    }
    return standings;
}

bool has_several_devices(const struct report *report)
{
    for (size_t i = 0; report->device_count > 1 && i < report->device_count; i++)
        if (report->devices[i]->measurements.count)
            return true;
    return false;
}

void add_overview(struct page_builder *builder)
{
    const struct report *report = builder->report;
    if (!has_several_devices(report))
        return;

    if (builder->medium == MEDIUM_TERMINAL)
        page_add(builder->page, BLOCK_TITLE, "All devices");
    struct table *table = page_add_table(builder->page, TABLE_FIGURES, "llll", NULL);
    const struct standing *standings = standings_of(builder);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        struct row *row = table_add_row(table, device_place(builder, device->id, device->host));
        row_add_text(row, TONE_PLAIN, device_name(device));
        row_add_text(row, verdict_tone(standings[i].verdict), verdict_word(standings[i].verdict));
        row_add_text(row, TONE_MUTED, standings[i].why);
    }
    table_drop_empty_columns(table);
}
