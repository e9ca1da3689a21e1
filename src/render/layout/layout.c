#include "model/report_types.h"
#include "render/layout/parts.h"

#define MOST_DEVICES 1024
#define MOST_ITEMS 1024 /* of one device: figures, facts, peaks or notes */

static bool is_document(const struct layout *layout)
{
    return layout->medium == MEDIUM_DOCUMENT;
}

static void add_closing_words(struct layout *layout, const struct device *device)
{
    add_device_notes(layout, device);
    if (layout->medium == MEDIUM_TERMINAL)
        add_device_findings(layout, device);
}

static void add_unmeasured(struct layout *layout, const struct device *device)
{
    struct page *page = layout->page;
    size_t start = page->block_count;
    add_device_title(layout, device);
    add_description(layout, device);
    add_closing_words(layout, device);

    /* A log of the wiring knows no more of a GPU than its number, and the matrix shows that. */
    if (!device->name && layout->report->link_count && page->block_count == start + 1 &&
        page->blocks[start]->line_count == 0)
        page->block_count = start;
}

static void add_results(struct layout *layout, const struct device *device)
{
    add_device_title(layout, device);
    add_figures(layout, device);
    add_timeline(layout, device);
    if (layout->why)
        add_waterfalls(layout, device);
    if (layout->every_row)
        add_curves(layout, device);
    if (layout->verbose || is_document(layout)) {
        add_conditions(layout, device);
        add_description(layout, device);
    }
    add_closing_words(layout, device);
}

static void lay_out_devices(struct layout *layout)
{
    find_common_notes(layout);
    for (size_t i = 0; i < layout->report->device_count; i++) {
        const struct device *device = layout->report->devices[i];
        if (device->measurements.count)
            add_results(layout, device);
        else
            add_unmeasured(layout, device);
    }
    add_tree(layout);
    add_matrices(layout);
}

static void lay_out_wiring(struct layout *layout)
{
    add_tree(layout);
    add_matrices(layout);
    for (size_t i = 0; i < layout->report->device_count; i++) {
        const struct device *device = layout->report->devices[i];
        if (device->measurements.count || device->note_count)
            add_results(layout, device);
        else if (layout->medium == MEDIUM_TERMINAL)
            add_device_findings(layout, device);
    }
}

static void lay_out_cards(struct layout *layout)
{
    if (layout->report->device_count > 1)
        add_card_list(layout);
    else
        lay_out_devices(layout);
}

static void lay_out_arithmetic(struct layout *layout)
{
    for (size_t i = 0; i < layout->report->device_count; i++) {
        add_peak_steps(layout, layout->report->devices[i]);
        add_closing_words(layout, layout->report->devices[i]);
    }
}

static void (*const views[])(struct layout *layout) = {
    [VIEW_DEVICES] = lay_out_devices,
    [VIEW_WIRING] = lay_out_wiring,
    [VIEW_CARDS] = lay_out_cards,
    [VIEW_ARITHMETIC] = lay_out_arithmetic,
    [VIEW_COMPARISON] = add_comparison,
    [VIEW_FLEET] = add_groups,
    [VIEW_BANDWIDTH_TEST] = lay_out_devices,
};

/* Whether its devices have no sections of their own. */
static bool sums_up(const struct report_type *type)
{
    return type->view == VIEW_FLEET || type->view == VIEW_COMPARISON;
}

static bool spans_hosts(const struct report *report)
{
    const char *first = report->device_count ? report->devices[0]->host : NULL;
    for (size_t i = 1; i < report->device_count; i++) {
        const char *host = report->devices[i]->host;
        if ((host || first) && !text_equal(host, first))
            return true;
    }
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
static const char *readable_time(struct layout *layout, const char *time)
{
    if (!time || strlen(time) != strlen("2026-01-02T03:04:05Z") || time[10] != 'T')
        return time;
    return pool_printf(layout->pool, "%.10s %.5s UTC", time, time + 11);
}

static void set_titles(struct layout *layout, const struct report_type *type)
{
    const struct report *report = layout->report;
    const char *title = type->title, *origin = "gpugauge";
    if (report->device_count == 1 && device_is_cpu(report->devices[0]) &&
        text_starts(title, "GPU "))
        title = pool_printf(layout->pool, "CPU%s", title + strlen("GPU"));
    if (report->device_count == 1 && report->devices[0]->name && !sums_up(type))
        title = pool_printf(layout->pool, "%s: %s", title, report->devices[0]->name);

    const char *parts[] = {report->program_version, report->command, report->host,
                           readable_time(layout, report->created)};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (parts[i])
            origin = pool_join(layout->pool, origin, i == 0 ? " " : " · ", parts[i]);

    layout->page->title = page_text(layout->page, title);
    layout->page->origin = page_text(layout->page, origin);
}

static void add_blocks(struct layout *layout, const struct report_type *type)
{
    const struct report *report = layout->report;
    bool judges = type->judges || has_measured_links(report);
    bool shows_verdict = judges || report->partial || report->incomplete;
    bool shows_overview = type->judges && !sums_up(type) && !layout->quiet;
    bool notes_first = sums_up(type) && layout->medium != MEDIUM_TERMINAL;
    bool verdict_alone = judges && layout->quiet;

    if (layout->medium != MEDIUM_TERMINAL) {
        if (shows_verdict)
            add_verdict(layout);
        if (shows_overview)
            add_overview(layout);
        add_all_findings(layout);
    }
    if (notes_first)
        add_report_notes(layout);
    if (!verdict_alone) {
        views[type->view](layout);
        if (layout->verbose || is_document(layout))
            add_checks(layout);
        if (layout->verbose)
            add_facts(layout, "The machine", NULL);
        if (!notes_first)
            add_report_notes(layout);
    }
    if (layout->medium == MEDIUM_TERMINAL) {
        if (verdict_alone || sums_up(type))
            add_all_findings(layout);
        else
            add_machine_findings(layout);
        if (shows_overview)
            add_overview(layout);
        if (shows_verdict)
            add_verdict(layout);
    }
}

static bool limit(size_t *count, size_t most)
{
    bool over = *count > most;
    *count = min_size(*count, most);
    return over;
}

/* Nobody reads a longer page, and laying it out would take minutes. Returns whether any is cut. */
static bool cut_to_size(struct pool *pool, struct report *view)
{
    struct device **devices = view->devices;
    size_t count = view->device_count;
    bool cut = limit(&count, MOST_DEVICES);
    view->devices = NULL;
    view->device_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct device *device = pool_alloc(pool, sizeof(*device));
        *device = *devices[i];
        cut |= limit(&device->measurements.count, MOST_ITEMS);
        cut |= limit(&device->facts.count, MOST_ITEMS);
        cut |= limit(&device->peak_count, MOST_ITEMS);
        cut |= limit(&device->note_count, MOST_ITEMS);
        POOL_PUSH(pool, view->devices, view->device_count, device);
    }
    return cut;
}

struct page *layout_report(const struct report *report, const struct render_options *options,
                           enum medium medium)
{
    const struct report_type *type = report_type(report);
    struct page *page = page_new(options->units);
    bool document = medium == MEDIUM_DOCUMENT;
    struct report view = *report;
    bool cut = !type->of_many_hosts && cut_to_size(page->pool, &view);
    struct layout layout = {
        .report = &view,
        .page = page,
        .pool = page->pool,
        .medium = medium,
        .quiet = options->quiet && medium == MEDIUM_TERMINAL,
        .verbose = options->verbose,
        .why = options->why || type->shows_gaps || document,
        .every_gap = options->why || options->verbose,
        .every_row = !type->headline_only || options->verbose || document,
        .sums_up_hosts = type->of_many_hosts,
        .many_hosts = type->of_many_hosts || spans_hosts(report),
    };
    set_titles(&layout, type);
    if (cut)
        page_add(page, BLOCK_PARAGRAPH, TONE_WARN,
                 "This report is too long to show in full. The JSON has all of it, and "
                 "`gpugauge fleet` sums up any number of GPUs.");
    add_blocks(&layout, type);
    return page;
}
