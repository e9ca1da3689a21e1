/* Each gap as a waterfall, from the peak down to the measured figure. */
#include "render/layout/parts.h"

#define SLIGHT_GAP 0.03
#define LEAST_STEP 0.0005 /* of the peak; less would read as zero */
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

static struct row *add_level(struct table *table, const struct measurement *measurement,
                             const char *label, double value, const char *figure, enum tone tone)
{
    struct row *row = table_add_row(table, label);
    row_add_text(row, TONE_PLAIN, figure);
    row_add_bar(row, tone, 0, value / highest_level(measurement), figure);
    row_add_quantity(row, TONE_PLAIN, value / measurement->peak, UNIT_RATIO);
    row_add_text(row, TONE_PLAIN, NULL);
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
    struct row *row = table_add_row(table, cause_label(page, step->cause));
    row->indented = true;
    row->remark = page_text(page, step->evidence);
    row_add_text(row, TONE_PLAIN, change);
    row_add_bar(row, step->basis == BASIS_NONE ? TONE_MUTED : TONE_PLAIN, level / track,
                step->loss == 0 ? UNKNOWN : (level - step->loss) / track, change);
    row_add_text(row, TONE_MUTED,
                 step->loss == 0 ? NULL
                                 : signed_change(page, step->loss / measurement->peak, UNIT_RATIO));
    row_add_text(row, TONE_MUTED, basis_words[step->basis]);
}

static void add_waterfall(struct page_builder *builder, struct table *table,
                          const struct device *device, const struct measurement *measurement)
{
    struct page *page = builder->page;
    table_add_row(table, measurement_full_label(page->pool, measurement->id));
    const char *peak = exact_quantity(page, measurement->peak, measurement->unit, page->units);
    struct row *top = add_level(table, measurement, "Peak", measurement->peak, peak, TONE_MUTED);
    const struct peak *own = device_find_peak(device, measurement_kind(measurement->id)->peak_id);
    if (own && own->value == measurement->peak) /* or else its formula gives another figure */
        top->remark = page_text(page, own->formula);

    double level = measurement->peak, track = highest_level(measurement);
    for (size_t i = 0; i < measurement->gap_count; i++) {
        if (builder->every_gap || fabs(measurement->gap[i]->loss) >= LEAST_STEP * measurement->peak)
            add_step(page, table, measurement, measurement->gap[i], level, track);
        level -= measurement->gap[i]->loss;
    }
    add_level(table, measurement, "Measured", measurement->value,
              page_quantity(page, measurement->value, measurement->unit),
              verdict_tone(measurement->verdict));
}

static bool is_accounted(const struct measurement *measurement)
{
    return measurement->status == STATUS_OK && measurement->gap_count && measurement->peak > 0;
}

/* Figures of one peak share their causes, so a headline figure stands for the others. */
static bool is_covered_by_headline(const struct measurement *measurement,
                                   const struct measurements *all)
{
    if (measurement_kind(measurement->id)->headline || measurement->verdict >= VERDICT_WARN)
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
static bool has_no_known_cause(const struct measurement *measurement)
{
    const struct gap_step *step = measurement->gap[0];
    return measurement->gap_count == 1 && step->basis == BASIS_NONE && !step->evidence;
}

/* The large steps of the gap, for a figure that passes though over its peak or far under. */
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

void add_surprises(struct page_builder *builder, const struct measurements *shown)
{
    const char *told = NULL, *cause = NULL;
    for (size_t i = 0; i < shown->count && !builder->why; i++) {
        const struct measurement *measurement = shown->items[i];
        const char *evidence = surprise_in(builder->pool, measurement, &cause);
        if (!evidence || text_equal(cause, told))
            continue;
        told = cause;
        page_add_paragraph(
            builder->page, TONE_MUTED, "Why %s is at %s: %s.",
            measurement_full_label(builder->pool, measurement->id),
            page_quantity(builder->page, measurement->value / measurement->peak, UNIT_RATIO),
            evidence);
    }
}

void add_waterfalls(struct page_builder *builder, const struct device *device)
{
    struct pool *pool = builder->pool;
    struct page *page = builder->page;
    struct measurements sorted = in_reading_order(builder->page, &device->measurements);
    struct table *table = NULL;
    const char *unexplained = NULL, *slight = NULL;
    for (size_t i = 0; i < sorted.count; i++) {
        const struct measurement *measurement = sorted.items[i];
        if (!is_accounted(measurement) ||
            (!builder->verbose && is_covered_by_headline(measurement, &sorted)))
            continue;
        const char *label = measurement_full_label(pool, measurement->id);
        bool passes = measurement->verdict < VERDICT_WARN;
        double gap = fabs(measurement->value / measurement->peak - 1);
        if (!builder->every_gap && passes && gap < SLIGHT_GAP) {
            slight = pool_join(pool, slight, ", ", label);
            continue;
        }
        if (!builder->verbose && passes && has_no_known_cause(measurement)) {
            const char *change =
                signed_change(page, measurement->gap[0]->loss / measurement->peak, UNIT_RATIO);
            unexplained =
                pool_join(pool, unexplained, ", ", pool_printf(pool, "%s %s", label, change));
            continue;
        }
        if (!table) {
            page_add(page, BLOCK_HEADING, "From the peak to the measured figure");
            table = page_add_table(page, TABLE_FIGURES, "lrlrl", NULL);
        }
        add_waterfall(builder, table, device, measurement);
    }
    if (slight)
        page_add_paragraph(page, TONE_MUTED, "Within %.0f%% of the peak: %s.", SLIGHT_GAP * 100,
                           slight);
    if (unexplained)
        page_add_paragraph(page, TONE_MUTED, "Gaps to the peak that are unexplained: %s.",
                           unexplained);
}
