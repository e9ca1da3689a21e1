/* The table of measured figures against their peaks. */
#include "render/layout/parts.h"

#define MOST_ROWS_ON_A_SCREEN 12

static const char *const status_words[] = {
    [STATUS_SKIPPED] = "skipped", [STATUS_UNSUPPORTED] = "unsupported", [STATUS_ERROR] = "ERROR"};

/* Where no kernel runs, the driver's copy is all that shows the memory's rate. */
static bool is_shown(const struct page_builder *builder, const struct device *device,
                     const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    bool stands_in = kind->family == FAMILY_MEMCPY && measurement->status == STATUS_OK &&
                     !known(measurements_value(&device->measurements, KIND_MEMORY_TRIAD));
    return builder->every_row || kind->headline || stands_in ||
           measurement->status == STATUS_ERROR || measurement->verdict >= VERDICT_WARN;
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
static const char *group_heading(struct page_builder *builder, const struct measurement *first,
                                 const char *counts)
{
    const char *heading = measurement_group_heading(builder->pool, first->id);
    heading = join_if(builder->pool, heading, ": ", counts);
    return join_if(builder->pool, heading, "; by ", foreign_tool(first));
}

/* A figure that has a parent, such as a pageable copy, is not expected to reach the peak. */
static bool has_bar(const struct page_builder *builder, const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    return known(measurement->peak) && (builder->why || !kind->parent);
}

/* Where healthy begins, or UNKNOWN. Older reports have the floor alone, which a pass may miss. */
static double healthy_mark(const struct measurement *measurement)
{
    double mark = known_or(measurement->healthy_from, measurement->floor);
    return measurement->verdict == VERDICT_OK && measurement->value < mark ? UNKNOWN : mark;
}

static void add_value_cells(struct page_builder *builder, struct row *row,
                            const struct measurement *measurement, double value, bool judged)
{
    struct page *page = builder->page;
    enum verdict verdict = judged ? measurement->verdict : VERDICT_UNKNOWN;
    double share = has_bar(builder, measurement) ? value / measurement->peak : UNKNOWN;
    const char *figure = page_quantity(page, value, measurement->unit);
    const char *peak = page_quantity(page, measurement->peak, measurement->unit);
    const char *percent = page_quantity(page, share, UNIT_RATIO);

    const char *hover = pool_printf(builder->pool, "%s of %s", figure, peak);
    double mark = judged ? healthy_mark(measurement) : UNKNOWN;
    if (known(mark))
        hover = pool_printf(builder->pool, "%s; healthy from %s", hover,
                            page_quantity(page, mark, measurement->unit));

    row_add_text(row, TONE_PLAIN, figure);
    row_add_text(row, TONE_MUTED, known(share) ? peak : NULL);
    struct cell *bar = row_add_bar(row, verdict_tone(verdict), 0, share, hover);
    bar->mark = mark / measurement->peak;
    row_add_text(row, TONE_PLAIN, known(share) ? percent : NULL);
    if (measurement->disturbed && verdict == VERDICT_UNKNOWN)
        row_add_text(row, TONE_WARN, "busy");
    else
        row_add_text(row, verdict_tone(verdict), verdict_word(verdict));
}

/* Says so where a figure is the lowest point of its curve, or it would look alarming. */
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
static const char *remark_on(struct page_builder *builder, const struct measurement *measurement,
                             const char *counts)
{
    const char *remark = conditions_phrase(builder->page, &measurement->conditions, SHOWN_ALWAYS);
    remark = remark ? remark : point_phrase(builder->page, measurement);
    if (measurement->counts && !text_equal(measurement->counts, counts))
        remark = pool_join(builder->pool, remark, "; ", measurement->counts);
    return page_text(builder->page, remark);
}

static void add_figure(struct page_builder *builder, struct table *table,
                       const struct measurement *measurement, const struct measurement *before,
                       const char *counts)
{
    struct page *page = builder->page;
    const char *id = measurement->id, *parent = measurement_kind(id)->parent;
    bool under_parent = parent && before && measurement_is(before->id, parent);
    struct row *row = table_add_row(table, under_parent ? measurement_own_label(page->pool, id)
                                                        : measurement_full_label(page->pool, id));
    row->indented = under_parent;
    if (measurement->status != STATUS_OK) {
        row_add_text(
            row, measurement->status == STATUS_ERROR ? TONE_FAIL : TONE_MUTED,
            join_if(page->pool, status_words[measurement->status], ": ", measurement->reason));
        row->remark =
            page_text(page, conditions_phrase(page, &measurement->conditions, SHOWN_ALWAYS));
        return;
    }

    const char *remark = remark_on(builder, measurement, counts);
    bool fits_beside = remark && measurement_kind(id)->family != FAMILY_COLLECTIVE;
    if (fits_beside && !has_bar(builder, measurement) && measurement->verdict == VERDICT_UNKNOWN &&
        !measurement->disturbed) {
        row_add_quantity(row, TONE_PLAIN, measurement->value, measurement->unit);
        row_add_text(row, TONE_MUTED, remark);
    } else {
        add_value_cells(builder, row, measurement, measurement->value, true);
        row->remark = remark;
    }

    if (known(measurement->sustained)) {
        row = table_add_row(table, "sustained");
        row->indented = true;
        add_value_cells(builder, row, measurement, measurement->sustained, false);
    }
}

static void add_legend(struct page_builder *builder, const struct measurements *shown,
                       const char *counting, size_t hidden)
{
    bool any_mark = false, any_disturbed = false, any_gap = false;
    for (size_t i = 0; i < shown->count; i++) {
        any_mark |= known(healthy_mark(shown->items[i]) / shown->items[i]->peak);
        any_gap |= shown->items[i]->gap_count > 0;
        any_disturbed |= shown->items[i]->disturbed;
    }

    const char *legend = counting ? pool_printf(builder->pool, "%s.", counting) : NULL;
    if (any_disturbed)
        legend = pool_join(builder->pool, legend, " ",
                           "Figures marked busy were disturbed by another program.");
    if (any_mark && builder->medium == MEDIUM_DOCUMENT)
        legend = pool_join(builder->pool, legend, " ",
                           "A bar runs from zero to the peak. Its notch is where healthy begins. "
                           "A figure with no verdict is shown and not judged.");
    if (hidden && builder->medium == MEDIUM_TERMINAL)
        legend =
            pool_join(builder->pool, legend, " ",
                      pool_printf(builder->pool, "--verbose shows %zu more%s.", hidden,
                                  any_gap && !builder->why ? ", and --why explains the gaps" : ""));
    if (legend && !text_equal(legend, builder->legend))
        page_add_paragraph(builder->page, TONE_MUTED, "%s", legend);
    builder->legend = legend;
}

bool has_long_table(const struct device *device)
{
    const struct measurements *rows = &device->measurements;
    size_t main_rows = 0;
    for (size_t i = 0; i < rows->count; i++)
        main_rows += measurement_kind(rows->items[i]->id)->headline;
    return rows->count > MOST_ROWS_ON_A_SCREEN && main_rows > 1 && main_rows < rows->count;
}

/* Takes the rows that are unsupported for one reason out of `rows`, and returns their sentence. */
static const char *take_unsupported(struct pool *pool, struct measurements *rows)
{
    struct measurements kept = {0};
    const char *labels = NULL, *reason = NULL;
    for (size_t i = 0; i < rows->count; i++) {
        struct measurement *row = rows->items[i];
        if (row->status == STATUS_UNSUPPORTED && (!reason || text_equal(reason, row->reason))) {
            labels = pool_join(pool, labels, ", ", measurement_full_label(pool, row->id));
            reason = row->reason;
        } else {
            POOL_PUSH(pool, kept.items, kept.count, row);
        }
    }
    if (!reason || kept.count == 0 || kept.count + 1 == rows->count)
        return NULL;
    *rows = kept;
    return pool_printf(pool, "Not measured: %s (%s).", labels, reason);
}

void add_figures(struct page_builder *builder, const struct device *device)
{
    struct measurements sorted = in_reading_order(builder->page, &device->measurements),
                        shown = {0};
    bool any_value = false, any_peak = false;
    for (size_t i = 0; i < sorted.count; i++) {
        if (!is_shown(builder, device, sorted.items[i]))
            continue;
        add_to_its_group(builder->pool, &shown, sorted.items[i]);
        any_value |= sorted.items[i]->status == STATUS_OK;
        any_peak |= known(sorted.items[i]->value / sorted.items[i]->peak);
    }
    if (shown.count == 0)
        return;
    size_t hidden = sorted.count - shown.count;
    const char *unsupported = builder->every_row ? NULL : take_unsupported(builder->pool, &shown);

    /* A long table says how each family is counted above it, and the main screen below. */
    const char *titles[6] = {NULL, any_value ? "measured" : NULL, any_peak ? "peak" : NULL};
    struct table *table =
        page_add_table(builder->page, TABLE_FIGURES, any_value ? "lrrlrl" : "llrlrl", titles);
    const struct measurement *first = NULL;
    const char *counts = NULL, *counting = NULL;
    for (size_t i = 0; i < shown.count; i++) {
        const struct measurement *measurement = shown.items[i];
        if (!same_group(first, measurement)) {
            first = measurement;
            counts = usual_counting(&shown, i);
            const char *heading = group_heading(builder, first, counts);
            if (builder->every_row)
                table_add_row(table, heading);
            else if (counts && first->status == STATUS_OK)
                counting = pool_join(builder->pool, counting, ". ", heading);
        }
        add_figure(builder, table, measurement, i ? shown.items[i - 1] : NULL, counts);
    }
    table_drop_empty_columns(table);
    if (unsupported)
        page_add_paragraph(builder->page, TONE_MUTED, "%s", unsupported);
    add_surprises(builder, &shown);
    add_legend(builder, &shown, counting, hidden);
}

static const char *sampling_phrase(struct page_builder *builder,
                                   const struct measurement *measurement)
{
    struct pool *pool = builder->pool;
    const char *phrase = NULL;
    if (measurement->samples > 1)
        phrase = pool_printf(pool, "%s samples", grouped(measurement->samples, 0).text);
    if (known(measurement->spread))
        phrase =
            pool_join(pool, phrase, ", ",
                      pool_printf(pool, "spread %s%%", grouped(measurement->spread * 100, 2).text));
    return with_figure(builder->page, phrase, "healthy from", healthy_mark(measurement),
                       measurement->unit);
}

void add_conditions(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    struct measurements sorted = in_reading_order(builder->page, &device->measurements);
    struct table *table = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct measurement *measurement = sorted.items[i];
        const char *text =
            join_if(builder->pool, sampling_phrase(builder, measurement), ", ",
                    conditions_phrase(page, &measurement->conditions, SHOWN_IN_DETAIL));
        if (!text)
            continue;

        if (!table) {
            page_add(page, BLOCK_HEADING, "How each figure was taken");
            table = page_add_table(page, TABLE_FIGURES, "ll", NULL);
        }
        struct row *row = table_add_row(table, measurement_full_label(page->pool, measurement->id));
        row_add_text(row, TONE_MUTED, text);
    }
}
