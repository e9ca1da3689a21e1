/* Each gap as a waterfall, from the peak down to the measured figure. */
#include "render/layout/parts.h"

#define SLIGHT_GAP 0.03
#define SURPRISINGLY_HIGH 1.015
#define SURPRISINGLY_LOW 0.5

static const char *const basis_words[] = {
    [BASIS_MEASURED] = "measured", [BASIS_DERIVED] = "derived", [BASIS_TYPICAL] = "typical"};

/* A gain lifts the level above the peak, and the track must hold that too. */
static double highest_level(const struct measurement *measurement)
{
    double level = measurement->peak, highest = fmax(level, measurement->value);
    for (size_t i = 0; i < measurement->gap_count; i++) {
        level -= measurement->gap[i]->loss;
        highest = fmax(highest, level);
    }
    return highest;
}

static struct row *add_level(struct page *page, struct table *table,
                             const struct measurement *measurement, const char *label, double value,
                             const char *figure, enum tone tone)
{
    struct row *row = table_add_row(page, table, label);
    row_add_text(page, row, TONE_PLAIN, figure);
    row_add_bar(page, row, tone, 0, value / highest_level(measurement), figure);
    row_add_text(page, row, TONE_PLAIN, page_quantity(page, value / measurement->peak, UNIT_RATIO));
    row_add_text(page, row, TONE_PLAIN, NULL);
    return row;
}

static const char *signed_change(struct page *page, double loss, const char *unit)
{
    const char *size = loss == 0 ? "0" : page_quantity(page, fabs(loss), unit);
    return strpbrk(size, "123456789") ? pool_printf(page->pool, "%s%s", loss < 0 ? "+" : "-", size)
                                      : size;
}

static void add_step(struct page *page, struct table *table, const struct measurement *measurement,
                     const struct gap_step *step, double level, double track)
{
    const char *change = signed_change(page, step->loss, measurement->unit);
    struct row *row = table_add_row(page, table, cause_label(page, step->cause));
    row->indented = true;
    row->remark = page_text(page, step->evidence);
    row_add_text(page, row, TONE_PLAIN, change);
    row_add_bar(page, row, step->basis == BASIS_NONE ? TONE_MUTED : TONE_PLAIN, level / track,
                step->loss == 0 ? UNKNOWN : (level - step->loss) / track, change);
    row_add_text(page, row, TONE_MUTED,
                 step->loss == 0 ? NULL
                                 : signed_change(page, step->loss / measurement->peak, UNIT_RATIO));
    row_add_text(page, row, TONE_MUTED, basis_words[step->basis]);
}

/* NULL unless the figure is held against the device's own peak, as it stands. */
static const char *peak_formula(const struct device *device, const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    const struct peak *peak = device_find_peak(device, kind->peak_id);
    return peak && peak->value == measurement->peak ? peak->formula : NULL;
}

static void add_waterfall(struct page *page, struct table *table, const struct device *device,
                          const struct measurement *measurement)
{
    table_add_row(page, table, measurement_full_label(page->pool, measurement->id));
    const char *peak = exact_quantity(page, measurement->peak, measurement->unit, page->units);
    struct row *top =
        add_level(page, table, measurement, "Peak", measurement->peak, peak, TONE_MUTED);
    top->remark = page_text(page, peak_formula(device, measurement));

    double level = measurement->peak, track = highest_level(measurement);
    for (size_t i = 0; i < measurement->gap_count; i++) {
        add_step(page, table, measurement, measurement->gap[i], level, track);
        level -= measurement->gap[i]->loss;
    }
    add_level(page, table, measurement, "Measured", measurement->value,
              page_quantity(page, measurement->value, measurement->unit),
              verdict_tone(measurement->verdict));
}

static bool is_accounted(const struct measurement *measurement)
{
    return measurement->status == STATUS_OK && measurement->gap_count && measurement->peak > 0;
}

static bool leads(const struct measurement *measurement)
{
    const struct measurement_kind *kind = measurement_kind(measurement->id);
    return kind->headline || measurement->verdict >= VERDICT_WARN;
}

/* Figures of one peak share their causes, so the lesser ones are drawn only in want of another. */
static bool is_told_by_another(const struct measurement *measurement,
                               const struct measurements *all)
{
    if (leads(measurement))
        return false;
    const char *peak_id = measurement_kind(measurement->id)->peak_id;
    for (size_t i = 0; i < all->count; i++) {
        const struct measurement_kind *kind = measurement_kind(all->items[i]->id);
        if (kind->id && kind->headline && is_accounted(all->items[i]) &&
            text_equal(kind->peak_id, peak_id))
            return true;
    }
    return false;
}

/* A waterfall of one step that has no cause would only repeat the figure. */
static bool has_nothing_to_tell(const struct measurement *measurement)
{
    const struct gap_step *step = measurement->gap[0];
    return measurement->gap_count == 1 && step->basis == BASIS_NONE && !step->evidence &&
           measurement->verdict < VERDICT_WARN;
}

static bool is_slight(const struct measurement *measurement)
{
    return fabs(measurement->value / measurement->peak - 1) < SLIGHT_GAP &&
           measurement->verdict < VERDICT_WARN;
}

static const char *bare_gap(struct page *page, const struct measurement *measurement)
{
    return pool_printf(
        page->pool, "%s %s", measurement_full_label(page->pool, measurement->id),
        signed_change(page, measurement->gap[0]->loss / measurement->peak, UNIT_RATIO));
}

/*
 * The large steps of the gap, for a figure that passes although it is over its peak or far under.
 */
static const char *surprise_in(struct pool *pool, const struct measurement *measurement,
                               const char **cause)
{
    double share = measurement->value / measurement->peak;
    if (measurement->verdict != VERDICT_OK ||
        !(share > SURPRISINGLY_HIGH || share < SURPRISINGLY_LOW))
        return NULL;

    const char *evidence = NULL;
    for (size_t i = 0; i < measurement->gap_count; i++) {
        const struct gap_step *step = measurement->gap[i];
        if (step->evidence && step->loss / (measurement->peak - measurement->value) > 0.2) {
            evidence = pool_join(pool, evidence, "; ", step->evidence);
            *cause = step->cause;
        }
    }
    return evidence;
}

void add_surprises(struct layout *layout, const struct measurements *shown)
{
    const char *told = NULL, *cause = NULL;
    for (size_t i = 0; i < shown->count && !layout->why; i++) {
        const struct measurement *measurement = shown->items[i];
        const char *evidence = surprise_in(layout->pool, measurement, &cause);
        if (!evidence || text_equal(cause, told))
            continue;
        told = cause;
        page_add(layout->page, BLOCK_PARAGRAPH, TONE_MUTED,
                 pool_printf(layout->pool, "Why %s is at %s: %s.",
                             measurement_full_label(layout->pool, measurement->id),
                             page_quantity(layout->page, measurement->value / measurement->peak,
                                           UNIT_RATIO),
                             evidence));
    }
}

void add_waterfalls(struct layout *layout, const struct device *device)
{
    static const enum align aligns[] = {ALIGN_LEFT, ALIGN_RIGHT, ALIGN_LEFT, ALIGN_RIGHT,
                                        ALIGN_LEFT};
    struct page *page = layout->page;
    struct measurements sorted = in_reading_order(layout->page, &device->measurements);
    struct table *table = NULL;
    const char *untold = NULL, *slight = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct measurement *measurement = sorted.items[i];
        if (!is_accounted(measurement) ||
            (!layout->verbose && is_told_by_another(measurement, &sorted)))
            continue;
        if (!layout->every_gap && is_slight(measurement)) {
            slight = pool_join(layout->pool, slight, ", ",
                               measurement_full_label(page->pool, measurement->id));
            continue;
        }
        if (!layout->verbose && has_nothing_to_tell(measurement)) {
            untold = pool_join(layout->pool, untold, ", ", bare_gap(page, measurement));
            continue;
        }
        if (!table) {
            page_add(page, BLOCK_HEADING, TONE_PLAIN, "From the peak to the measured figure");
            table = page_add_table(page, TABLE_FIGURES);
            for (size_t j = 0; j < ARRAY_SIZE(aligns); j++)
                table_add_column(page, table, NULL, aligns[j]);
        }
        add_waterfall(page, table, device, measurement);
    }
    if (slight)
        page_add(
            page, BLOCK_PARAGRAPH, TONE_MUTED,
            pool_printf(layout->pool, "Within %.0f%% of the peak: %s.", SLIGHT_GAP * 100, slight));
    if (untold)
        page_add(page, BLOCK_PARAGRAPH, TONE_MUTED,
                 pool_printf(layout->pool, "Gaps to the peak that are unexplained: %s.", untold));
}
