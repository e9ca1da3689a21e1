/* Series as charts: sweeps over a size or a count, and a timeline for those over time. */
#include <stdlib.h>

#include "render/axis.h"
#include "render/layout/parts.h"

#define STRIP_COLUMNS 36

static bool is_over_time(const struct measurement *measurement)
{
    return measurement->point_count && text_equal(measurement->x_unit, UNIT_SECONDS);
}

void chart_add_sample(struct page *page, struct chart_block *chart, double x, double y,
                      const char *name, const char *detail)
{
    if (!axis_holds(&chart->x, x) || !axis_holds(&chart->y, y))
        return;
    const char *text =
        pool_printf(page->pool, "%s: %s", name ? name : page_quantity(page, x, chart->x.unit),
                    page_quantity(page, y, chart->y.unit));
    if (detail)
        text = page_text(page, pool_printf(page->pool, "%s (%s)", text, detail));
    POOL_PUSH(page->pool, chart->samples, chart->sample_count, (struct sample){x, y, text});
}

void chart_add_guide(struct page *page, struct chart_block *chart, const char *label, double at,
                     bool vertical)
{
    const struct axis *axis = vertical ? &chart->x : &chart->y;
    if (!axis_holds(axis, at))
        return;
    label = pool_printf(page->pool, "%s %s", label, page_quantity(page, at, axis->unit));
    POOL_PUSH(page->pool, chart->guides, chart->guide_count,
              (struct guide){page_text(page, label), at, vertical});
}

static void add_series(struct page *page, struct chart_block *chart,
                       const struct measurement *measurement)
{
    for (size_t i = 0; i < measurement->point_count; i++) {
        const struct point *point = measurement->series[i];
        chart_add_sample(page, chart, point->x, point->value, NULL,
                         conditions_phrase(page, &point->conditions, SHOWN_ALWAYS));
    }
    chart_add_guide(page, chart, "peak", measurement->peak, false);
}

static int by_x(const void *left, const void *right)
{
    double a = ((const struct sample *)left)->x, b = ((const struct sample *)right)->x;
    return (a > b) - (a < b);
}

struct range {
    double least, greatest;
};

static void widen(struct range *range, double value)
{
    range->least = fmin(range->least, value);
    range->greatest = fmax(range->greatest, value);
}

/* Puts the chart in order and fits its axes. Returns false if it has too little to draw. */
static bool finish_chart(struct page *page, struct chart_block *chart)
{
    struct range x = {UNKNOWN, UNKNOWN}, y = x;
    for (size_t i = 0; i < chart->sample_count; i++) {
        widen(&x, chart->samples[i].x);
        widen(&y, chart->samples[i].y);
    }
    if (chart->sample_count < 2 || !(x.greatest > x.least))
        return false;
    qsort(chart->samples, chart->sample_count, sizeof(*chart->samples), by_x);

    size_t kept = 0;
    for (size_t i = 0; i < chart->guide_count; i++) {
        struct guide guide = chart->guides[i];
        if (!guide.vertical)
            widen(&y, guide.at);
        if (!guide.vertical || (guide.at >= x.least && guide.at <= x.greatest))
            chart->guides[kept++] = guide;
    }
    chart->guide_count = kept;

    if (text_equal(chart->y.unit, UNIT_RATIO))
        widen(&y, 1);
    axis_fit(&chart->x, x.least, x.greatest, false, page->units);
    axis_fit(&chart->y, y.least, y.greatest, true, page->units);
    return true;
}

static struct chart_block new_chart(struct page *page, const char *title,
                                    const struct measurement *along, const char *y_unit)
{
    return (struct chart_block){
        .title = page_text(page, title),
        .x = {.label = page_text(page, along->x_label), .unit = page_text(page, along->x_unit)},
        .y = {.unit = page_text(page, y_unit)},
    };
}

/* Marks the size of each cache that a figure of the curve's own group has found. */
static void add_capacities(struct page *page, struct chart_block *chart,
                           const struct measurement *curve, const struct measurements *all)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct measurement *other = all->items[i];
        const char *label = measurement_full_label(page->pool, other->id);
        if (measurement_same_group(other->id, curve->id))
            chart_add_guide(page, chart, pool_strndup(page->pool, label, strcspn(label, " ")),
                            facts_number(&other->conditions, CONDITION_CAPACITY_BYTES), true);
    }
}

static bool build_curve(struct page *page, struct chart_block *chart,
                        const struct measurement *curve, const struct measurements *all)
{
    enum chart style = measurement_kind(curve->id)->chart;
    *chart = new_chart(page, measurement_full_label(page->pool, curve->id), curve, curve->unit);
    chart->caption = page_text(page, curve->counts);
    chart->x.logarithmic = style != CHART_LINEAR;
    chart->y.logarithmic = style == CHART_LOG_LOG;
    add_series(page, chart, curve);

    const struct facts *conditions = &curve->conditions;
    chart_add_guide(page, chart, "ridge", facts_number(conditions, CONDITION_RIDGE), true);
    chart_add_guide(page, chart, "half rate", facts_number(conditions, CONDITION_HALF_RATE_BYTES),
                    true);
    if (text_equal(curve->x_unit, UNIT_BYTES))
        add_capacities(page, chart, curve, all);
    return finish_chart(page, chart);
}

void add_curves(struct page_builder *builder, const struct device *device)
{
    struct measurements sorted = in_reading_order(builder->page, &device->measurements);
    bool needs_heading = builder->medium != MEDIUM_TERMINAL;
    for (size_t i = 0; i < sorted.count; i++) {
        struct chart_block chart;
        if (is_over_time(sorted.items[i]) ||
            !build_curve(builder->page, &chart, sorted.items[i], &sorted))
            continue;
        if (needs_heading)
            page_add(builder->page, BLOCK_HEADING, "Curves");
        needs_heading = false;
        page_add(builder->page, BLOCK_CHART, NULL)->chart = chart;
    }
}

/* One line for a chart's trace, for where there is no room for the chart. */
static void add_strip(struct page *page, struct table *table, const struct chart_block *chart,
                      double end_s)
{
    double *heights = pool_alloc(page->pool, STRIP_COLUMNS * sizeof(*heights));
    struct range y = {UNKNOWN, UNKNOWN};
    for (size_t i = 0; i < chart->sample_count; i++)
        widen(&y, chart->samples[i].y);

    /* A scale from zero would hide a clock that sags, and one from the lowest value show noise. */
    double bottom = fmin(y.least, y.greatest * 0.75);

    /* Each column shows the latest sample, from the first sample's column to the last one's. */
    size_t next = 0;
    for (size_t column = 0; column < STRIP_COLUMNS; column++) {
        double until_s = end_s * ((double)(column + 1) / STRIP_COLUMNS);
        bool ended = next == chart->sample_count;
        while (next < chart->sample_count && chart->samples[next].x <= until_s)
            next++;
        heights[column] = next && !ended
                              ? (chart->samples[next - 1].y - bottom) / (y.greatest - bottom)
                              : UNKNOWN;
    }

    struct row *row = table_add_row(table, chart->title);
    row_add_quantity(row, TONE_PLAIN, y.least, chart->y.unit);
    row_add_quantity(row, TONE_PLAIN, y.greatest, chart->y.unit);
    struct cell *cell = row_add_text(row, TONE_INFO, NULL);
    cell->kind = CELL_STRIP;
    cell->heights = heights;
    cell->height_count = STRIP_COLUMNS;
}

static const struct sensor {
    const char *label, *unit;
    const char *condition, *fallback;
    const char *limit_label, *limit;
} sensors[] = {
    {"SMs", UNIT_RATIO, CONDITION_SM_SHARE, NULL, NULL, NULL},
    {"Tensor cores", UNIT_RATIO, CONDITION_TENSOR_SHARE, NULL, NULL, NULL},
    {"FP32 units", UNIT_RATIO, CONDITION_FP32_SHARE, NULL, NULL, NULL},
    {"Memory bandwidth", UNIT_RATIO, CONDITION_MEMORY_SHARE, NULL, NULL, NULL},
    {"PCIe in", UNIT_BYTES_PER_S, CONDITION_PCIE_IN, NULL, NULL, NULL},
    {"Clock", UNIT_HZ, CONDITION_CLOCK, CONDITION_CLOCK_SAMPLED, "rated", FACT_CLOCK},
    {"Power", UNIT_WATTS, CONDITION_POWER, NULL, "limit", FACT_POWER_LIMIT},
    {"Temperature", UNIT_CELSIUS, CONDITION_TEMPERATURE, NULL, "slowdown",
     FACT_TEMPERATURE_SLOWDOWN},
};

static bool build_sensor_chart(struct page *page, struct chart_block *chart,
                               const struct sensor *sensor, const struct measurements *loads,
                               const struct device *device)
{
    *chart = new_chart(page, sensor->label, loads->items[0], sensor->unit);
    for (size_t i = 0; i < loads->count; i++) {
        const struct measurement *load = loads->items[i];
        for (size_t j = 0; j < load->point_count; j++) {
            const struct facts *seen = &load->series[j]->conditions;
            double value = known_or(facts_number(seen, sensor->condition),
                                    facts_number(seen, sensor->fallback));
            const char *throttle = facts_text(seen, CONDITION_THROTTLE);
            chart_add_sample(page, chart, load->series[j]->x, value, NULL,
                             text_equal(throttle, THROTTLE_NONE) ? NULL : throttle);
        }
    }
    chart_add_guide(page, chart, sensor->limit_label, facts_number(&device->facts, sensor->limit),
                    false);
    return finish_chart(page, chart);
}

static void add_throttle_reasons(struct page *page, const struct measurements *loads)
{
    struct facts seen = {.pool = page->pool};
    for (size_t i = 0; i < loads->count; i++) {
        for (size_t j = 0; j < loads->items[i]->point_count; j++) {
            const struct facts *conditions = &loads->items[i]->series[j]->conditions;
            char *words = pool_strdup(page->pool, facts_text(conditions, CONDITION_THROTTLE));
            for (const char *word; (word = strsep(&words, ", "));)
                if (*word && !text_equal(word, THROTTLE_NONE) && !text_equal(word, THROTTLE_IDLE))
                    facts_add_word(&seen, CONDITION_THROTTLE, word, NULL);
        }
    }
    if (seen.count)
        page_add_paragraph(page, TONE_MUTED, "What held the clock down at times: %s.",
                           facts_text(&seen, CONDITION_THROTTLE));
}

void add_timeline(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    struct measurements sorted = in_reading_order(builder->page, &device->measurements);
    struct measurements loads = {0};
    struct chart_block *charts = NULL, chart;
    size_t count = 0;
    for (size_t i = 0; i < sorted.count; i++) {
        struct measurement *load = sorted.items[i];
        if (!is_over_time(load))
            continue;
        POOL_PUSH(page->pool, loads.items, loads.count, load);
        chart = new_chart(page, measurement_full_label(page->pool, load->id), load, load->unit);
        add_series(page, &chart, load);
        if (finish_chart(page, &chart))
            POOL_PUSH(page->pool, charts, count, chart);
    }
    for (size_t i = 0; loads.count && i < ARRAY_SIZE(sensors); i++)
        if (build_sensor_chart(page, &chart, &sensors[i], &loads, device))
            POOL_PUSH(page->pool, charts, count, chart);
    if (count == 0)
        return;

    double end_s = 0;
    for (size_t i = 0; i < count; i++)
        end_s = fmax(end_s, charts[i].x.high);

    page_add(page, BLOCK_HEADING, "Over time");
    if (builder->medium == MEDIUM_DOCUMENT) {
        for (size_t i = 0; i < count; i++) {
            axis_fit(&charts[i].x, 0, end_s, false, page->units);
            page_add(page, BLOCK_CHART, NULL)->chart = charts[i];
        }
    } else {
        const char *span =
            pool_printf(page->pool, "0 to %s", page_quantity(page, end_s, UNIT_SECONDS));
        const char *titles[] = {NULL, "lowest", "highest", span};
        struct table *table = page_add_table(page, TABLE_FIGURES, "lrrl", titles);
        for (size_t i = 0; i < count; i++)
            add_strip(page, table, &charts[i], end_s);
    }
    add_throttle_reasons(page, &loads);
}
