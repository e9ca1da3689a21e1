/* `compare`: the rows. */
#include "base/units.h"
#include "compare/compare.h"
#include "model/kinds.h"
#include "model/maker.h"

/* What a column of several GPUs has in all. */
static const struct fact_kind gpu_count_row = {.id = "gpus", .label = "GPUs"};
static const struct fact_kind power_row = {
    .id = FACT_BOARD_POWER, .label = "Power", .unit = UNIT_WATTS};

static const double least_noise[] = {[NOISE_LOW] = 0.02, [NOISE_USUAL] = 0.05, [NOISE_HIGH] = 0.15};

static struct comparison_row *new_row(struct report *report, const char *section,
                                      const struct fact_kind *kind)
{
    struct comparison_row *row = pool_alloc(report->pool, sizeof(*row));
    const char *label = kind->compare_label ? kind->compare_label : kind->label;
    *row = (struct comparison_row){kind->id, section, label, kind->unit, NULL, 0};
    for (size_t i = 0; i < report->device_count; i++) {
        row->label = gpu_wording(report->pool, report->devices[i], row->label);
        struct comparison_cell *cell = pool_alloc(report->pool, sizeof(*cell));
        cell->value = cell->ratio = UNKNOWN;
        POOL_PUSH(report->pool, row->cells, row->cell_count, cell);
    }
    return row;
}

static void keep_row(struct report *report, struct comparison_row *row, enum fact_compare style)
{
    bool filled = false, changed = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        struct comparison_cell *cell = row->cells[i];
        if (style == COMPARE_RATIO && row->cells[0]->value > 0)
            cell->ratio = cell->value / row->cells[0]->value;
        filled |= known(cell->value) || cell->text;
        changed |= cell->changed;
    }
    if (style == COMPARE_SETTING ? changed : filled)
        POOL_PUSH(report->pool, report->comparison, report->comparison_count, row);
}

static void add_name_row(struct report *report)
{
    struct comparison_row *row =
        new_row(report, "facts", &(struct fact_kind){.id = "name", .label = "Name"});
    bool needed = false;
    for (size_t i = 0; i < report->device_count; i++) {
        row->cells[i]->text = report->devices[i]->name;
        needed |= !facts_find(&report->devices[i]->facts, FACT_BOARDS);
    }
    if (needed)
        keep_row(report, row, COMPARE_PLAIN);
}

static void add_fact_row(struct report *report, const struct fact_kind *kind)
{
    struct comparison_row *row = new_row(report, "facts", kind);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct fact *fact = facts_find(&report->devices[i]->facts, kind->id);
        struct comparison_cell *cell = row->cells[i];
        if (!fact)
            continue;
        if (fact->type == FACT_IS_NUMBER)
            cell->value = fact->number;
        else
            cell->text = fact->type == FACT_IS_TEXT ? fact->text : fact->number ? "on" : "off";

        const struct comparison_cell *before = row->cells[column_baseline(report, i)];
        cell->changed = fabs(cell->value - before->value) > 0.01 * before->value ||
                        (cell->text && before->text && !text_equal(cell->text, before->text));
    }
    keep_row(report, row, kind->compare);
}

static void add_peak_row(struct report *report, const struct fact_kind *kind)
{
    struct comparison_row *row = new_row(report, "peaks", kind);
    for (size_t i = 0; i < report->device_count; i++)
        row->cells[i]->value = device_peak(report->devices[i], kind->id);
    keep_row(report, row, kind->compare);
}

static double column_total(const struct device *column, const char *id)
{
    if (text_equal(id, "gpus"))
        return column_gpu_count(column);
    if (text_equal(id, FACT_BOARD_POWER))
        return facts_number(&column->facts, FACT_BOARDS) * facts_number(&column->facts, id);
    return column_gpu_count(column) *
           known_or(device_peak(column, id), facts_number(&column->facts, id));
}

static void add_total_rows(struct report *report)
{
    const struct fact_kind *totals[] = {&gpu_count_row,
                                        fact_kind(FACT_CORES),
                                        fact_kind(FACT_MEMORY_BYTES),
                                        peak_kind(PEAK_MEMORY),
                                        peak_kind(PEAK_FP32),
                                        peak_kind(PEAK_FP64),
                                        peak_kind(PEAK_TENSOR_FP16),
                                        &power_row};
    bool several = false;
    for (size_t i = 0; i < report->device_count; i++)
        several |= column_gpu_count(report->devices[i]) > 1;
    for (size_t kind = 0; several && kind < ARRAY_SIZE(totals); kind++) {
        struct comparison_row *row = new_row(report, "totals", totals[kind]);
        for (size_t i = 0; i < report->device_count; i++)
            row->cells[i]->value = column_total(report->devices[i], row->id);
        keep_row(report, row, COMPARE_RATIO);
    }
}

static bool differs_beyond_noise(const struct measurement *before, const struct measurement *after)
{
    double least = least_noise[measurement_kind(after->id)->noise];
    double noise = 2 * (known_or(before->spread, 0) + known_or(after->spread, 0));
    return fabs(after->value / before->value - 1) > fmax(noise, least);
}

static void add_measurement_row(struct report *report, const struct measurement_kind *kind,
                                const char *id)
{
    if (compare_find_row(report, "measurements", id))
        return;

    struct fact_kind row_kind = {
        .id = id, .label = measurement_full_label(report->pool, id), .unit = kind->unit};
    struct comparison_row *row = new_row(report, "measurements", &row_kind);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurements *earlier =
            &report->devices[column_baseline(report, i)]->measurements;
        const struct measurement *before = measurements_find(earlier, id);
        const struct measurement *own = measurements_find(&report->devices[i]->measurements, id);
        if (!own || own->status == STATUS_SKIPPED)
            continue;

        struct comparison_cell *cell = row->cells[i];
        if (own->status == STATUS_OK)
            cell->value = own->value;
        else
            cell->text = own->status == STATUS_ERROR ? "error" : "unsupported";
        if (before && before->status != STATUS_SKIPPED)
            cell->changed = before->status != own->status || differs_beyond_noise(before, own);
    }
    keep_row(report, row, COMPARE_RATIO);
}

static void add_measurement_rows(struct report *report, const struct measurement_kind *kind)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurements *list = &report->devices[i]->measurements;
        for (size_t j = 0; j < list->count; j++)
            if (list->items[j]->status == STATUS_OK && measurement_is(list->items[j]->id, kind->id))
                add_measurement_row(report, kind, list->items[j]->id);
    }
}

void compare_add_rows(struct report *report)
{
    add_name_row(report);
    for (const struct fact_kind *kind = fact_kinds; kind->id; kind++)
        if (kind->compare == COMPARE_PLAIN || kind->compare == COMPARE_RATIO)
            add_fact_row(report, kind);
    for (const struct fact_kind *kind = fact_kinds; kind->id; kind++)
        if (kind->compare == COMPARE_SETTING)
            add_fact_row(report, kind);
    for (const struct fact_kind *kind = peak_kinds; kind->id; kind++)
        if (kind->compare != COMPARE_NEVER)
            add_peak_row(report, kind);
    add_total_rows(report);
    for (size_t i = 0; i < measurement_kind_count; i++)
        add_measurement_rows(report, &measurement_kinds[i]);
}
