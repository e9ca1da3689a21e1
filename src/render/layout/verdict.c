/* The verdict on the whole report, and on each of several devices. */
#include "render/hosts.h"
#include "render/layout/parts.h"

#define MOST_IDS_NAMED 6
#define MOST_HOSTS_NAMED 12

struct tally {
    size_t count, id_count;
    struct facts ids;
};

/* The findings of one severity, on `device` or on any if that is NULL. */
static struct tally tally_findings(struct layout *layout, enum severity severity,
                                   const struct device *device)
{
    struct tally tally = {.ids = {.pool = layout->pool}};
    for (size_t i = 0; i < layout->report->finding_count; i++) {
        const struct finding *finding = layout->report->findings[i];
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

static const char *tally_phrase(struct layout *layout, enum severity severity, const char *noun)
{
    struct tally tally = tally_findings(layout, severity, NULL);
    if (tally.count == 0)
        return NULL;
    return pool_printf(layout->pool, "%s %s%s (%s)", grouped((double)tally.count, 0).text, noun,
                       tally.count == 1 ? "" : "s", facts_text(&tally.ids, "ids"));
}

struct figure_counts {
    size_t measured, judged, normal, errors;
    enum verdict worst;
    double tested_bytes, checked;
};

static void count_figures(struct figure_counts *counts, const struct measurements *list)
{
    for (size_t i = 0; i < list->count; i++) {
        counts->measured += list->items[i]->status == STATUS_OK;
        counts->judged += list->items[i]->verdict != VERDICT_UNKNOWN;
        counts->normal += list->items[i]->verdict == VERDICT_OK;
        counts->errors += list->items[i]->status == STATUS_ERROR;
        if (list->items[i]->verdict > counts->worst)
            counts->worst = list->items[i]->verdict;
        if (list->items[i]->status != STATUS_OK)
            continue;
        const struct facts *conditions = &list->items[i]->conditions;
        counts->tested_bytes += known_or(facts_number(conditions, CONDITION_TESTED_BYTES), 0);
        counts->checked += known_or(facts_number(conditions, CONDITION_CHECKED), 0);
    }
}

/* What there is to say where no finding is a warning or a failure. */
static const char *without_findings(struct layout *layout)
{
    const struct report *report = layout->report;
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
        return pool_printf(layout->pool, "No error in %s of memory or in %s checked results.",
                           page_quantity(layout->page, counts.tested_bytes, UNIT_BYTES),
                           grouped(counts.checked, 0).text);
    if (counts.judged == 0)
        return "No fault was found. The speeds are shown and not judged.";
    if (counts.normal < counts.judged)
        return "No fault was found.";
    if (counts.judged == 1)
        return "The one figure that can be judged is normal for this hardware.";
    if (counts.judged == 2)
        return "Both judged figures are normal for this hardware.";
    return pool_printf(layout->pool, "All %zu judged figures are normal for this hardware.",
                       counts.judged);
}

static const char *hosts_to_look_at(struct layout *layout)
{
    struct hosts hosts = hosts_in_doubt(layout->pool, layout->report);
    struct facts seen = {.pool = layout->pool};
    const char *names = NULL;
    for (size_t i = 0; i < hosts.count; i++) {
        if (facts_find(&seen, hosts.names[i]))
            continue;
        if (seen.count == MOST_HOSTS_NAMED)
            return pool_printf(layout->pool, "Look at %s and more: --format nodelist names all.",
                               names);
        facts_set_flag(&seen, hosts.names[i], true, NULL);
        names = pool_join(layout->pool, names, ", ", hosts.names[i]);
    }
    return names ? pool_printf(layout->pool, "Look at %s.", names) : NULL;
}

void add_verdict(struct layout *layout)
{
    static const char *const badges[] = {[VERDICT_UNKNOWN] = "No verdict",
                                         [VERDICT_OK] = "Healthy",
                                         [VERDICT_WARN] = "Needs a look",
                                         [VERDICT_FAIL] = "Failed"};
    const struct report *report = layout->report;
    struct pool *pool = layout->pool;

    const char *text = tally_phrase(layout, SEVERITY_FAIL, "failure");
    const char *warnings = tally_phrase(layout, SEVERITY_WARN, "warning");
    if (warnings)
        text = pool_join(pool, text, " and ", warnings);
    text = text ? pool_printf(pool, "%s.", text) : without_findings(layout);

    const char *passed = report->verdict == VERDICT_OK ? passed_sentence(layout) : NULL;
    if (passed)
        text = pool_join(pool, passed, " ", text);

    const char *hosts = layout->sums_up_hosts ? hosts_to_look_at(layout) : NULL;
    if (hosts)
        text = pool_join(pool, text, " ", hosts);
    if (report->partial)
        text = pool_join(pool, text, " ", "This report is partial: the run stopped early.");
    if (report->incomplete)
        text = pool_join(pool, text, " ", pool_printf(pool, "Incomplete: %s.", report->incomplete));
    const char *not_checked = not_checked_sentence(layout);
    if (not_checked)
        text = pool_join(pool, text, " ", not_checked);

    page_add(layout->page, BLOCK_VERDICT, verdict_tone(report->verdict), text)->badge =
        badges[report->verdict];
}

struct check_counts {
    enum verdict worst;
    const char *troubled; /* the label of a check that is as bad as the worst */
    const char *lacking;  /* that of the first needed one that was not made */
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
            counts.troubled = check_label(check->id);
        }
        if (check->needed && !counts.lacking)
            counts.lacking = check_label(check->id);
    }
    return counts;
}

/* The worst that is known of a device. Sets `why` unless that is `ok`. */
static enum verdict verdict_on(struct layout *layout, const struct device *device, const char **why)
{
    const struct report *report = layout->report;
    struct tally failures = tally_findings(layout, SEVERITY_FAIL, device);
    struct tally warnings = tally_findings(layout, SEVERITY_WARN, device);
    struct check_counts checks = count_checks(report, device);
    struct figure_counts figures = {0};
    count_figures(&figures, &device->measurements);

    if (failures.count || warnings.count) {
        *why = facts_text(&failures.ids, "ids");
        if (warnings.count)
            *why = pool_join(layout->pool, *why, ", ", facts_text(&warnings.ids, "ids"));
        return failures.count || checks.worst == VERDICT_FAIL ? VERDICT_FAIL : VERDICT_WARN;
    }
    if (checks.worst >= VERDICT_WARN || figures.worst >= VERDICT_WARN) {
        *why = checks.worst >= figures.worst ? checks.troubled : "a figure is low";
        return checks.worst >= figures.worst ? checks.worst : figures.worst;
    }

    if (!figures.measured)
        *why = "not measured";
    else if (checks.lacking)
        *why = pool_printf(layout->pool, "not checked: %s", checks.lacking);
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

static void add_overview_row(struct layout *layout, struct table *table,
                             const struct device *device)
{
    struct page *page = layout->page;
    const char *why = NULL;
    enum verdict verdict = verdict_on(layout, device, &why);
    struct row *row = table_add_row(page, table, device_place(layout, device->id, device->host));
    row_add_text(page, row, TONE_PLAIN, device_name(device));
    row_add_text(page, row, verdict_tone(verdict), verdict_word(verdict));
    row_add_text(page, row, TONE_MUTED, why);
}

/* Leaves in `view` the checks of `report` that can concern a device of this host. */
static void keep_checks_of_host(struct report *view, const struct report *report, const char *host)
{
    view->check_count = 0;
    for (size_t i = 0; i < report->check_count; i++) {
        struct check *check = report->checks[i];
        if (check->device && (!host || !check->host || text_equal(check->host, host)))
            view->checks[view->check_count++] = check;
    }
}

void add_overview(struct layout *layout)
{
    const struct report *report = layout->report;
    size_t measured = 0;
    for (size_t i = 0; i < report->device_count; i++)
        measured += report->devices[i]->measurements.count > 0;
    if (report->device_count < 2 || measured == 0)
        return;

    if (layout->medium == MEDIUM_TERMINAL)
        page_add(layout->page, BLOCK_TITLE, TONE_PLAIN, "All devices");
    struct table *table = page_add_table(layout->page, TABLE_FIGURES);
    for (int i = 0; i < 4; i++)
        table_add_column(layout->page, table, NULL, ALIGN_LEFT);

    struct report view = *report;
    view.checks = (struct check **)pool_alloc(layout->pool, report->check_count * sizeof(void *));
    struct layout of_host = *layout;
    of_host.report = &view;
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (i == 0 || !text_equal(device->host, report->devices[i - 1]->host))
            keep_checks_of_host(&view, report, device->host);
        add_overview_row(&of_host, table, device);
    }
    table_drop_empty_columns(table);
}
