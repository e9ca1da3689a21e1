/* From a report to a page. Which blocks a command shows is decided here, once for all formats. */
#include "model/report_types.h"
#include "render/layout/parts.h"

#define MOST_DEVICES 1024
#define MOST_VERBATIM 256
#define MOST_ITEMS 1024 /* of one device: figures, facts, peaks or notes */

static void add_notes_and_findings(struct page_builder *builder, const struct device *device)
{
    add_device_notes(builder, device, NULL);
    if (builder->medium == MEDIUM_TERMINAL)
        add_findings(builder, FINDINGS_OF_DEVICE, device);
}

static void fold_since(struct page_builder *builder, size_t first)
{
    if (builder->folds)
        page_fold(builder->page, first);
}

static void add_unmeasured(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    size_t start = page->block_count;
    add_device_title(builder, device);
    add_description(builder, device);
    add_notes_and_findings(builder, device);

    /* A log of the wiring knows no more of a GPU than its number, and the matrix shows that. */
    if (!device->name && builder->report->link_count && page->block_count == start + 1 &&
        page->blocks[start]->line_count == 0)
        page->block_count = start;
}

static void add_results(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    bool every_row = builder->every_row, main_rows_first = builder->folds && has_long_table(device);
    add_device_title(builder, device);
    builder->every_row = every_row && !main_rows_first;
    add_figures(builder, device);
    builder->every_row = every_row;
    if (builder->folds)
        add_device_notes(builder, device, NULL);
    add_timeline(builder, device);
    if (builder->every_row)
        add_curves(builder, device);

    size_t details = page->block_count;
    if (main_rows_first) {
        page_add(page, BLOCK_HEADING, "Every figure");
        add_figures(builder, device);
    }
    if (builder->every_gap) {
        fold_since(builder, details);
        add_waterfalls(builder, device);
        details = page->block_count;
    } else if (builder->why) {
        add_waterfalls(builder, device);
    }
    if (builder->detailed) {
        add_conditions(builder, device);
        add_description(builder, device);
    }
    fold_since(builder, details);
    if (!builder->folds)
        add_notes_and_findings(builder, device);
}

static void add_device_view(struct page_builder *builder)
{
    const struct report_type *type = report_type(builder->report);
    bool summed_up = type->judges && has_several_devices(builder->report);
    find_common_notes(builder);
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        size_t section = builder->page->block_count;
        if (device->measurements.count)
            add_results(builder, device);
        else
            add_unmeasured(builder, device);
        if (summed_up)
            fold_since(builder, section);
    }
    size_t wiring = builder->page->block_count;
    add_tree(builder);
    if (builder->every_row)
        add_matrices(builder);
    if (type->headline_only)
        fold_since(builder, wiring);
}

/* What the table of several GPUs leaves to be said, where they get no sections. */
static void add_machine_notes(struct page_builder *builder)
{
    find_common_notes(builder);
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        add_device_notes(builder, device, device_place(builder, device->id, device->host));
    }
}

static void add_wiring_view(struct page_builder *builder)
{
    add_tree(builder);
    add_matrices(builder);
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        if (device->measurements.count || device->note_count)
            add_results(builder, device);
        else if (builder->medium == MEDIUM_TERMINAL)
            add_findings(builder, FINDINGS_OF_DEVICE, device);
    }
}

static void add_body(struct page_builder *builder, enum report_view view)
{
    const struct report *report = builder->report;
    if (view == VIEW_WIRING) {
        add_wiring_view(builder);
    } else if (view == VIEW_COMPARISON) {
        add_comparison(builder);
    } else if (view == VIEW_ACTIVITY) {
        add_activity(builder);
    } else if (view == VIEW_PROFILE) {
        add_profile(builder);
    } else if (view == VIEW_FIT) {
        return; /* Its answer, which comes first, is all of it. */
    } else if (view == VIEW_FLEET) {
        for (size_t i = 0; i < report->group_count; i++)
            add_group(builder, report->groups[i]);
    } else if (view == VIEW_CARDS && report->device_count > 1) {
        add_card_list(builder);
    } else if (view == VIEW_ARITHMETIC) {
        for (size_t i = 0; i < report->device_count; i++) {
            add_peak_steps(builder, report->devices[i]);
            add_notes_and_findings(builder, report->devices[i]);
        }
    } else {
        add_device_view(builder);
    }
}

/* Whether its devices have no sections of their own. */
static bool is_summary(const struct report_type *type)
{
    return type->view == VIEW_FLEET || type->view == VIEW_COMPARISON || type->view == VIEW_FIT;
}

static bool spans_hosts(const struct report *report)
{
    const char *first = report->device_count ? report->devices[0]->host : NULL;
    for (size_t i = 1; i < report->device_count; i++)
        if (!same_words(report->devices[i]->host, first))
            return true;
    for (size_t i = 0; i < report->finding_count; i++) {
        const char *host = report->findings[i]->host;
        if (host && first && !text_equal(host, first))
            return true;
        first = first ? first : host;
    }
    return false;
}

static bool has_measured_links(const struct report *report)
{
    for (size_t i = 0; i < report->link_count; i++)
        if (report->links[i]->measurements.count)
            return true;
    return false;
}

/* "2026-01-02 03:04 UTC" */
static const char *readable_time(struct page_builder *builder, const char *time)
{
    if (!time || strlen(time) != strlen("2026-01-02T03:04:05Z") || time[10] != 'T')
        return time;
    return pool_printf(builder->pool, "%.10s %.5s UTC", time, time + 11);
}

static void set_titles(struct page_builder *builder, const struct report_type *type)
{
    const struct report *report = builder->report;
    const char *title = type->title, *origin = "gpugauge";
    if (report->device_count == 1 && device_is_cpu(report->devices[0]) &&
        text_starts(title, "GPU "))
        title = pool_printf(builder->pool, "CPU%s", title + strlen("GPU"));
    if (report->device_count == 1 && report->devices[0]->name && !is_summary(type))
        title = pool_printf(builder->pool, "%s: %s", title, report->devices[0]->name);

    const char *parts[] = {report->program_version, report->command, report->host,
                           readable_time(builder, report->created)};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        origin = join_if(builder->pool, origin, i == 0 ? " " : " · ", parts[i]);

    builder->page->title = page_text(builder->page, title);
    builder->page->origin = page_text(builder->page, origin);
}

static void add_blocks(struct page_builder *builder, const struct report_type *type)
{
    const struct report *report = builder->report;
    bool judges = type->judges || has_measured_links(report);
    bool shows_verdict = judges || report->partial || report->incomplete;
    bool shows_overview = type->judges && !is_summary(type) && !builder->quiet;
    bool of_profiles =
        report->comparison_count && text_equal(report->comparison[0]->section, SECTION_RUN);
    bool notes_first = is_summary(type) && (builder->medium != MEDIUM_TERMINAL || of_profiles);
    bool verdict_alone = judges && builder->quiet;
    bool concludes = type->from_logs && !builder->quiet;
    bool tabulates =
        shows_overview && type->headline_only && has_several_devices(report) && !builder->every_gap;
    bool figures_before_notes =
        builder->folds && type->judges && type->view == VIEW_DEVICES && !tabulates;
    bool table_alone = tabulates && builder->medium != MEDIUM_DOCUMENT;

    if (type->view == VIEW_ACTIVITY)
        add_activity_answer(builder);
    if (type->view == VIEW_FIT)
        add_fit(builder);
    add_profile_answer(builder);
    bool verdict_first = builder->medium != MEDIUM_TERMINAL || type->view == VIEW_FLEET;
    if (shows_verdict && verdict_first)
        add_verdict(builder);
    if (type->view == VIEW_FLEET)
        add_bad_nodes(builder);
    if (concludes)
        add_conclusion(builder);
    if (tabulates && builder->medium == MEDIUM_TERMINAL)
        add_machine_answer(builder);
    if (tabulates)
        add_machine_table(builder);
    if (builder->medium != MEDIUM_TERMINAL) {
        if (shows_overview && !tabulates)
            add_overview(builder);
        add_findings(builder, figures_before_notes ? FINDINGS_FAULTS : FINDINGS_ALL, NULL);
    }
    if (notes_first)
        add_report_notes(builder);
    if (!verdict_alone) {
        if (table_alone)
            add_machine_notes(builder);
        else
            add_body(builder, type->view);
        add_profile_charts(builder);
        if (figures_before_notes)
            add_findings(builder, FINDINGS_ALL, NULL);
        size_t checks = builder->page->block_count;
        if (builder->detailed)
            add_checks(builder);
        fold_since(builder, checks);
        if (builder->verbose)
            add_facts(builder, "The machine", NULL);
        if (!notes_first)
            add_report_notes(builder);
    }
    if (builder->medium == MEDIUM_TERMINAL) {
        bool all = verdict_alone || table_alone || is_summary(type);
        add_findings(builder, all ? FINDINGS_ALL : FINDINGS_UNDER_NO_DEVICE, NULL);
        if (shows_overview && !tabulates)
            add_overview(builder);
        if (shows_verdict && !verdict_first)
            add_verdict(builder);
    }
}

static bool limit(size_t *count, size_t most)
{
    bool over = *count > most;
    *count = min_size(*count, most);
    return over;
}

/* Nobody reads a longer page, and laying it out would take minutes. Returns whether any is cut. */
static bool cut_to_size(struct pool *pool, struct report *shown)
{
    struct device **devices = shown->devices;
    bool cut = limit(&shown->device_count, MOST_DEVICES);
    shown->devices = (struct device **)pool_alloc(pool, shown->device_count * sizeof(void *));
    for (size_t i = 0; i < shown->device_count; i++) {
        struct device *device = shown->devices[i] = pool_alloc(pool, sizeof(*device));
        *device = *devices[i];
        cut |= limit(&device->measurements.count, MOST_ITEMS);
        cut |= limit(&device->facts.count, MOST_ITEMS);
        cut |= limit(&device->peak_count, MOST_ITEMS);
        cut |= limit(&device->note_count, MOST_ITEMS);
    }
    return cut;
}

static void keep_verbatim(struct page *page, const char *text)
{
    if (text && strchr(text, '`') && page->verbatim_count < MOST_VERBATIM)
        POOL_PUSH(page->pool, page->verbatim, page->verbatim_count, page_text(page, text));
}

/* The backticks in what people and drivers have named are theirs, and are shown as they are. */
static void find_verbatim(struct page *page, const struct report *report)
{
    keep_verbatim(page, report->host);
    for (size_t i = 0; i < report->group_count; i++)
        keep_verbatim(page, report->groups[i]->name);
    for (size_t i = 0; i < report->finding_count; i++)
        keep_verbatim(page, report->findings[i]->host);
    for (size_t i = 0; i < report->file_count; i++)
        keep_verbatim(page, report->files[i]);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        keep_verbatim(page, device->name);
        keep_verbatim(page, device->host);
        for (size_t j = 0; j < device->facts.count; j++)
            keep_verbatim(page, device->facts.items[j].text);
    }
}

struct page *layout_report(const struct report *report, const struct render_options *options,
                           enum medium medium)
{
    const struct report_type *type = report_type(report);
    struct pool *pool = pool_new();
    struct page *page = pool_alloc(pool, sizeof(*page));
    *page = (struct page){.pool = pool,
                          .units = options->units,
                          .color = options->color && medium == MEDIUM_TERMINAL};
    bool document = medium == MEDIUM_DOCUMENT;
    struct report shown = *report;
    bool cut = !type->of_many_hosts && cut_to_size(page->pool, &shown);
    struct page_builder builder = {
        .report = &shown,
        .page = page,
        .pool = page->pool,
        .medium = medium,
        .quiet = options->quiet && medium == MEDIUM_TERMINAL,
        .verbose = options->verbose,
        .detailed = options->verbose || document,
        .folds = document && !options->verbose,
        .why = options->why || type->shows_gaps || document,
        .every_gap = options->why || options->verbose,
        .every_row = !type->headline_only || options->verbose || document,
        .is_fleet = type->of_many_hosts,
        .many_hosts = type->of_many_hosts || spans_hosts(report),
    };
    keep_causes(&builder, &shown);
    find_verbatim(page, &shown);
    set_titles(&builder, type);
    if (cut)
        page_add_paragraph(page, TONE_WARN,
                           "This report is too long to show in full. The JSON has all of it, and "
                           "`gpugauge fleet` sums up any number of GPUs.");
    if (type->view == VIEW_LESSONS)
        add_lessons(&builder);
    else
        add_blocks(&builder, type);
    return page;
}
