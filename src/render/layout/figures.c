/* The table of measured figures against their peaks. */
#include "render/layout/parts.h"

static bool is_shown(const struct layout *layout, const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    return layout->every_row || kind->headline || measurement->status == STATUS_ERROR ||
           measurement->verdict >= VERDICT_WARN;
}

/* The program that took a figure, unless it was this one. */
static const char *foreign_tool(const struct measurement *measurement)
{
    return text_equal(measurement->tool, TOOL_GPUGAUGE) ? NULL : measurement->tool;
}

static bool same_group(const struct measurement *a, const struct measurement *b)
{
    return a && measurement_same_group(a->id, b->id) &&
           (foreign_tool(a) ? text_equal(a->tool, b->tool) : !foreign_tool(b));
}

/* Keeps the order, but moves each figure up behind the last one of its family and tool. */
static void add_to_its_group(struct pool *pool, struct measurements *list, struct measurement *item)
{
    size_t place = list->count;
    while (place > 0 && !same_group(list->items[place - 1], item))
        place--;
    place = place ? place : list->count;

    POOL_PUSH(pool, list->items, list->count, item);
    for (size_t i = list->count - 1; i > place; i--)
        list->items[i] = list->items[i - 1];
    list->items[place] = item;
}

/* How most of a group's figures are counted, or NULL if there is no such way. */
static const char *usual_counting(const struct measurements *list, size_t first)
{
    const char *counts = list->items[first]->counts;
    size_t size = 0, alike = 0;
    for (size_t i = first; i < list->count && same_group(list->items[first], list->items[i]); i++) {
        size++;
        alike += text_equal(list->items[i]->counts, counts);
    }
    return 2 * alike >= size ? counts : NULL;
}

/* "Memory: bytes read plus bytes written; by STREAM" */
static const char *group_heading(struct layout *layout, const struct measurement *first,
                                 const char *counts)
{
    const char *heading = measurement_group_heading(layout->pool, first->id);
    if (counts)
        heading = pool_join(layout->pool, heading, ": ", counts);
    return foreign_tool(first) ? pool_join(layout->pool, heading, "; by ", first->tool) : heading;
}

/* A figure that only qualifies another has a peak for its gap, and is not held to it. */
static bool has_bar(const struct layout *layout, const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    return known(measurement->peak) && (layout->why || !kind->parent);
}

/* Where healthy begins, or UNKNOWN. Older reports have the floor alone, which a pass may miss. */
static double healthy_mark(const struct measurement *measurement)
{
    double mark = known_or(measurement->healthy_from, measurement->floor);
    return measurement->verdict == VERDICT_OK && measurement->value < mark ? UNKNOWN : mark;
}

static void add_value_cells(struct layout *layout, struct row *row,
                            const struct measurement *measurement, double value, bool judged)
{
    struct page *page = layout->page;
    enum verdict verdict = judged ? measurement->verdict : VERDICT_UNKNOWN;
    double share = has_bar(layout, measurement) ? value / measurement->peak : UNKNOWN;
    const char *figure = page_quantity(page, value, measurement->unit);
    const char *peak = page_quantity(page, measurement->peak, measurement->unit);
    const char *percent = page_quantity(page, share, UNIT_RATIO);

    const char *hover = pool_printf(layout->pool, "%s of %s", figure, peak);
    double mark = judged ? healthy_mark(measurement) : UNKNOWN;
    if (known(mark))
        hover = pool_printf(layout->pool, "%s; healthy from %s", hover,
                            page_quantity(page, mark, measurement->unit));

    row_add_text(page, row, TONE_PLAIN, figure);
    row_add_text(page, row, TONE_MUTED, known(share) ? peak : NULL);
    struct cell *bar = row_add_bar(page, row, verdict_tone(verdict), 0, share, hover);
    bar->mark = mark / measurement->peak;
    row_add_text(page, row, TONE_PLAIN, known(share) ? percent : NULL);
    if (measurement->disturbed && verdict == VERDICT_UNKNOWN)
        row_add_text(page, row, TONE_WARN, "busy");
    else
        row_add_text(page, row, verdict_tone(verdict), verdict_word(verdict));
}

static void add_reason_cell(struct layout *layout, struct row *row,
                            const struct measurement *measurement)
{
    static const char *const words[] = {[STATUS_SKIPPED] = "skipped",
                                        [STATUS_UNSUPPORTED] = "unsupported",
                                        [STATUS_ERROR] = "ERROR"};
    const char *text = words[measurement->status];
    if (measurement->reason)
        text = pool_join(layout->pool, text, ": ", measurement->reason);
    row_add_text(layout->page, row, measurement->status == STATUS_ERROR ? TONE_FAIL : TONE_MUTED,
                 text);
}

/* Which point of its curve a figure is, since one that shows a worst case would alarm without. */
static const char *point_phrase(struct page *page, const struct measurement *measurement)
{
    const struct point *own = NULL;
    bool lowest = !text_equal(measurement->unit, UNIT_SECONDS);
    for (size_t i = 0; i < measurement->point_count; i++) {
        own = measurement->series[i]->value == measurement->value ? measurement->series[i] : own;
        lowest &= !(measurement->series[i]->value < measurement->value);
    }
    if (!own || !lowest || !measurement->x_label || measurement->point_count < 2 ||
        text_equal(measurement->x_unit, UNIT_SECONDS))
        return NULL;
    return pool_printf(page->pool, "at worst (%s: %s)", measurement->x_label,
                       page_quantity(page, own->x, measurement->x_unit));
}

/* What a reader must know to take the figure rightly. Its heading says `counts`. */
static const char *remark_on(struct layout *layout, const struct measurement *measurement,
                             const char *counts)
{
    const char *remark = conditions_phrase(layout->page, &measurement->conditions, SHOWN_ALWAYS);
    remark = remark ? remark : point_phrase(layout->page, measurement);
    if (measurement->counts && !text_equal(measurement->counts, counts))
        remark = pool_join(layout->pool, remark, "; ", measurement->counts);
    return page_text(layout->page, remark);
}

static void add_figure(struct layout *layout, struct table *table,
                       const struct measurement *measurement, const struct measurement *before,
                       const char *counts)
{
    struct page *page = layout->page;
    const char *short_label = label_under(page, measurement->id, before ? before->id : NULL);
    struct row *row = table_add_row(
        page, table,
        short_label ? short_label : measurement_full_label(page->pool, measurement->id));
    row->indented = short_label != NULL;
    if (measurement->status != STATUS_OK) {
        add_reason_cell(layout, row, measurement);
        row->remark =
            page_text(page, conditions_phrase(page, &measurement->conditions, SHOWN_ALWAYS));
        return;
    }

    const char *remark = remark_on(layout, measurement, counts);
    if (remark && !has_bar(layout, measurement) && measurement->verdict == VERDICT_UNKNOWN &&
        !measurement->disturbed) {
        row_add_text(page, row, TONE_PLAIN,
                     page_quantity(page, measurement->value, measurement->unit));
        row_add_text(page, row, TONE_MUTED, remark);
    } else {
        add_value_cells(layout, row, measurement, measurement->value, true);
        row->remark = remark;
    }

    if (known(measurement->sustained)) {
        row = table_add_row(page, table, "sustained");
        row->indented = true;
        add_value_cells(layout, row, measurement, measurement->sustained, false);
    }
}

static struct table *add_figure_table(struct page *page, bool any_value, bool any_peak)
{
    struct table *table = page_add_table(page, TABLE_FIGURES);
    table_add_column(page, table, NULL, ALIGN_LEFT);
    table_add_column(page, table, any_value ? "measured" : NULL,
                     any_value ? ALIGN_RIGHT : ALIGN_LEFT);
    table_add_column(page, table, any_peak ? "peak" : NULL, ALIGN_RIGHT);
    table_add_column(page, table, NULL, ALIGN_LEFT);
    table_add_column(page, table, NULL, ALIGN_RIGHT);
    table_add_column(page, table, NULL, ALIGN_LEFT);
    return table;
}

static void add_legend(struct layout *layout, const struct measurements *shown,
                       const char *counting, size_t hidden)
{
    bool any_mark = false, any_disturbed = false, any_gap = false;
    for (size_t i = 0; i < shown->count; i++) {
        any_mark |= known(healthy_mark(shown->items[i]) / shown->items[i]->peak);
        any_gap |= shown->items[i]->gap_count > 0;
        any_disturbed |= shown->items[i]->disturbed;
    }

    const char *legend = counting ? pool_printf(layout->pool, "%s.", counting) : NULL;
    if (any_disturbed)
        legend = pool_join(layout->pool, legend, " ",
                           "Figures marked busy were disturbed by another program.");
    if (any_mark && layout->medium == MEDIUM_DOCUMENT)
        legend = pool_join(layout->pool, legend, " ",
                           "A bar runs from zero to the peak. Its notch is where healthy begins. "
                           "A figure with no verdict is shown and not judged.");
    if (hidden && layout->medium == MEDIUM_TERMINAL)
        legend =
            pool_join(layout->pool, legend, " ",
                      pool_printf(layout->pool, "--verbose shows %zu more%s.", hidden,
                                  any_gap && !layout->why ? ", and --why explains the gaps" : ""));
    if (legend && !text_equal(legend, layout->legend))
        page_add(layout->page, BLOCK_PARAGRAPH, TONE_MUTED, legend);
    layout->legend = legend;
}

void add_figures(struct layout *layout, const struct device *device)
{
    struct measurements sorted = in_reading_order(layout->page, &device->measurements), shown = {0};
    bool any_value = false, any_peak = false;
    for (size_t i = 0; i < sorted.count; i++) {
        if (!is_shown(layout, sorted.items[i]))
            continue;
        add_to_its_group(layout->pool, &shown, sorted.items[i]);
        any_value |= sorted.items[i]->status == STATUS_OK;
        any_peak |= known(sorted.items[i]->value / sorted.items[i]->peak);
    }
    if (shown.count == 0)
        return;

    /* A long table says how each family is counted above it, and the main screen below. */
    struct table *table = add_figure_table(layout->page, any_value, any_peak);
    const struct measurement *first = NULL;
    const char *counts = NULL, *counting = NULL;
    for (size_t i = 0; i < shown.count; i++) {
        const struct measurement *measurement = shown.items[i];
        if (!same_group(first, measurement)) {
            first = measurement;
            counts = usual_counting(&shown, i);
            const char *heading = group_heading(layout, first, counts);
            if (layout->every_row)
                table_add_row(layout->page, table, heading);
            else if (counts && first->status == STATUS_OK)
                counting = pool_join(layout->pool, counting, ". ", heading);
        }
        add_figure(layout, table, measurement, i ? shown.items[i - 1] : NULL, counts);
    }
    table_drop_empty_columns(table);
    add_surprises(layout, &shown);
    add_legend(layout, &shown, counting, sorted.count - shown.count);
}

static const char *sampling_phrase(struct layout *layout, const struct measurement *measurement)
{
    struct pool *pool = layout->pool;
    const char *phrase = NULL;
    if (measurement->samples > 1)
        phrase = pool_printf(pool, "%s samples", grouped(measurement->samples, 0).text);
    if (known(measurement->spread))
        phrase =
            pool_join(pool, phrase, ", ",
                      pool_printf(pool, "spread %s%%", grouped(measurement->spread * 100, 2).text));
    double mark = healthy_mark(measurement);
    if (known(mark))
        phrase = pool_join(pool, phrase, ", ",
                           pool_printf(pool, "healthy from %s",
                                       page_quantity(layout->page, mark, measurement->unit)));
    return phrase;
}

void add_conditions(struct layout *layout, const struct device *device)
{
    struct page *page = layout->page;
    struct measurements sorted = in_reading_order(layout->page, &device->measurements);
    struct table *table = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct measurement *measurement = sorted.items[i];
        const char *text = sampling_phrase(layout, measurement);
        const char *conditions = conditions_phrase(page, &measurement->conditions, SHOWN_IN_DETAIL);
        if (conditions)
            text = pool_join(layout->pool, text, ", ", conditions);
        if (!text)
            continue;

        if (!table) {
            page_add(page, BLOCK_HEADING, TONE_PLAIN, "How each figure was taken");
            table = page_add_table(page, TABLE_FIGURES);
            table_add_column(page, table, NULL, ALIGN_LEFT);
            table_add_column(page, table, NULL, ALIGN_LEFT);
        }
        row_add_text(
            page, table_add_row(page, table, measurement_full_label(page->pool, measurement->id)),
            TONE_MUTED, text);
    }
}
