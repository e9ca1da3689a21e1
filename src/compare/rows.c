/* `compare`: the rows. */
#include "base/units.h"
#include "compare/compare.h"
#include "model/kinds.h"

enum row_style {
    ROW_PLAIN,
    ROW_RATIO,
    ROW_SETTING, /* shown only where it changed between two runs of one GPU */
};

struct row_kind {
    const char *id, *label, *unit;
    enum row_style style;
};

static const struct row_kind fact_rows[] = {
    {FACT_LAUNCH_DATE, "Launched", NULL, ROW_PLAIN},
    {FACT_ARCHITECTURE, "Architecture", NULL, ROW_PLAIN},
    {FACT_CHIP, "Chip", NULL, ROW_PLAIN},
    {FACT_COMPUTE_CAPABILITY, "Compute capability", NULL, ROW_PLAIN},
    {FACT_SM_COUNT, "SMs", NULL, ROW_RATIO},
    {FACT_CORES, "Cores", NULL, ROW_RATIO},
    {FACT_TENSOR_CORES, "Tensor cores", NULL, ROW_PLAIN},
    {FACT_CLOCK, "Clock", UNIT_HZ, ROW_RATIO},
    {FACT_MEMORY_BYTES, "Memory", UNIT_BYTES, ROW_RATIO},
    {FACT_MEMORY_TYPE, "Memory type", NULL, ROW_PLAIN},
    {FACT_MEMORY_BUS_BITS, "Memory bus", "bit", ROW_RATIO},
    {FACT_L2_BYTES, "L2 cache", UNIT_BYTES, ROW_RATIO},
    {FACT_SHARED_BYTES_PER_SM, "Shared memory per SM", UNIT_BYTES, ROW_RATIO},
    {FACT_REGISTERS_PER_SM, "Registers per SM", NULL, ROW_RATIO},
    {FACT_BOARD_POWER, "Board power", UNIT_WATTS, ROW_RATIO},
    {FACT_LAST_DRIVER, "Last driver", NULL, ROW_PLAIN},
    {FACT_DRIVER_VERSION, "Driver", NULL, ROW_SETTING},
    {FACT_ECC, "ECC", NULL, ROW_SETTING},
    {FACT_MEMORY_CLOCK, "Memory clock", UNIT_HZ, ROW_SETTING},
    {FACT_POWER_LIMIT, "Power limit", UNIT_WATTS, ROW_SETTING},
    {FACT_PCIE_GENERATION_MAX, "PCIe generation", NULL, ROW_SETTING},
    {FACT_PCIE_WIDTH, "PCIe lanes", NULL, ROW_SETTING},
    {FACT_RETIRED_PAGES, "Retired pages", NULL, ROW_SETTING},
    {FACT_REMAPPED_ROWS, "Remapped rows", NULL, ROW_SETTING},
};

static const struct row_kind peak_rows[] = {
    {PEAK_MEMORY, "Memory bandwidth", UNIT_BYTES_PER_S, ROW_RATIO},
    {PEAK_HOST_LINK, "Host link, one way", UNIT_BYTES_PER_S, ROW_RATIO},
    {PEAK_FP32, "FP32", UNIT_FLOPS, ROW_RATIO},
    {PEAK_FP64, "FP64", UNIT_FLOPS, ROW_RATIO},
    {PEAK_FP16, "FP16", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_FP16, "Tensor FP16", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_BF16, "Tensor BF16", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_TF32, "Tensor TF32", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_FP8, "Tensor FP8", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_INT8, "Tensor INT8", UNIT_OPS, ROW_RATIO},
    {PEAK_TENSOR_FP64, "Tensor FP64", UNIT_FLOPS, ROW_RATIO},
};

static const struct row_kind total_rows[] = {
    {"gpus", "GPUs", NULL, ROW_RATIO},
    {FACT_CORES, "Cores", NULL, ROW_RATIO},
    {FACT_MEMORY_BYTES, "Memory", UNIT_BYTES, ROW_RATIO},
    {PEAK_MEMORY, "Memory bandwidth", UNIT_BYTES_PER_S, ROW_RATIO},
    {PEAK_FP32, "FP32", UNIT_FLOPS, ROW_RATIO},
    {PEAK_FP64, "FP64", UNIT_FLOPS, ROW_RATIO},
    {PEAK_TENSOR_FP16, "Tensor FP16", UNIT_FLOPS, ROW_RATIO},
    {FACT_BOARD_POWER, "Power", UNIT_WATTS, ROW_RATIO},
};

static const double least_noise[] = {[NOISE_LOW] = 0.02, [NOISE_USUAL] = 0.05, [NOISE_HIGH] = 0.15};

static struct comparison_row *new_row(struct report *report, const char *section,
                                      const struct row_kind *kind)
{
    struct comparison_row *row = pool_alloc(report->pool, sizeof(*row));
    *row = (struct comparison_row){kind->id, section, kind->label, kind->unit, NULL, 0};
    for (size_t i = 0; i < report->device_count; i++) {
        struct comparison_cell *cell = pool_alloc(report->pool, sizeof(*cell));
        cell->value = cell->ratio = UNKNOWN;
        POOL_PUSH(report->pool, row->cells, row->cell_count, cell);
    }
    return row;
}

static void keep_row(struct report *report, struct comparison_row *row, enum row_style style)
{
    bool filled = false, changed = false;
    for (size_t i = 0; i < row->cell_count; i++) {
        struct comparison_cell *cell = row->cells[i];
        if (style == ROW_RATIO && row->cells[0]->value > 0)
            cell->ratio = cell->value / row->cells[0]->value;
        filled |= known(cell->value) || cell->text;
        changed |= cell->changed;
    }
    if (style == ROW_SETTING ? changed : filled)
        POOL_PUSH(report->pool, report->comparison, report->comparison_count, row);
}

static void add_name_row(struct report *report)
{
    struct comparison_row *row =
        new_row(report, "facts", &(struct row_kind){"name", "Name", NULL, ROW_PLAIN});
    bool needed = false;
    for (size_t i = 0; i < report->device_count; i++) {
        row->cells[i]->text = report->devices[i]->name;
        needed |= !facts_find(&report->devices[i]->facts, FACT_BOARDS);
    }
    if (needed)
        keep_row(report, row, ROW_PLAIN);
}

static void add_fact_row(struct report *report, const struct row_kind *kind)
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
    keep_row(report, row, kind->style);
}

static void add_peak_row(struct report *report, const struct row_kind *kind)
{
    struct comparison_row *row = new_row(report, "peaks", kind);
    for (size_t i = 0; i < report->device_count; i++)
        row->cells[i]->value = device_peak(report->devices[i], kind->id);
    keep_row(report, row, kind->style);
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
    bool several = false;
    for (size_t i = 0; i < report->device_count; i++)
        several |= column_gpu_count(report->devices[i]) > 1;
    for (size_t kind = 0; several && kind < ARRAY_SIZE(total_rows); kind++) {
        struct comparison_row *row = new_row(report, "totals", &total_rows[kind]);
        for (size_t i = 0; i < report->device_count; i++)
            row->cells[i]->value = column_total(report->devices[i], row->id);
        keep_row(report, row, ROW_RATIO);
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
    for (size_t i = 0; i < report->comparison_count; i++)
        if (text_equal(report->comparison[i]->section, "measurements") &&
            text_equal(report->comparison[i]->id, id))
            return;

    struct row_kind row_kind = {id, measurement_full_label(report->pool, id), kind->unit,
                                ROW_RATIO};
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
    keep_row(report, row, ROW_RATIO);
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
    for (size_t i = 0; i < ARRAY_SIZE(fact_rows); i++)
        add_fact_row(report, &fact_rows[i]);
    for (size_t i = 0; i < ARRAY_SIZE(peak_rows); i++)
        add_peak_row(report, &peak_rows[i]);
    add_total_rows(report);
    for (size_t i = 0; i < measurement_kind_count; i++)
        add_measurement_rows(report, &measurement_kinds[i]);
}
