/* `compare`: a few sentences on how each column differs from the first. */
#include "base/units.h"
#include "compare/compare.h"
#include "model/maker.h"

#define ALIKE 0.02
#define MAX_CHANGES_NAMED 8

/* A column and the one that it is compared with. */
struct pair {
    struct report *report;
    size_t base, column;
    const struct device *base_device, *device;
    const char *base_name, *name;
    const char *text; /* the paragraph so far */
};

static void PRINTF_LIKE(2, 3) say(struct pair *pair, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = pool_vprintf(pair->report->pool, format, arguments);
    va_end(arguments);
    pair->text = pool_join(pair->report->pool, pair->text, " ", sentence);
}

const struct comparison_row *compare_find_row(const struct report *report, const char *section,
                                              const char *id)
{
    for (size_t i = 0; i < report->comparison_count; i++) {
        const struct comparison_row *row = report->comparison[i];
        if (text_equal(row->section, section) && text_equal(row->id, id))
            return row;
    }
    return NULL;
}

static double ratio_in(const struct pair *pair, const char *section, const char *id)
{
    const struct comparison_row *row = compare_find_row(pair->report, section, id);
    return row ? row->cells[pair->column]->ratio : UNKNOWN;
}

struct aspect {
    double ratio;
    const char *noun;
};

static int ratio_decimals(double ratio)
{
    if (ratio >= 10)
        return ratio >= 100 ? 0 : 1;
    return ratio >= 0.1 ? 2 : 4;
}

/* "2.97× the FP32 rate, 1.75× the bandwidth and the same memory", or NULL if none is known. */
static const char *list_aspects(struct pool *pool, const struct aspect *aspects, size_t count)
{
    const char *list = NULL, *last = NULL;
    for (size_t i = 0; i < count; i++) {
        double ratio = aspects[i].ratio;
        if (!known(ratio))
            continue;
        if (last)
            list = pool_join(pool, list, ", ", last);
        const char *factor =
            pool_printf(pool, "%s× the", grouped(ratio, ratio_decimals(ratio)).text);
        last = pool_join(pool, fabs(ratio - 1) < ALIKE ? "the same" : factor, " ", aspects[i].noun);
    }
    return list ? pool_join(pool, list, " and ", last) : last;
}

static void say_peaks(struct pair *pair)
{
    bool totals = column_gpu_count(pair->base_device) * column_gpu_count(pair->device) > 1;
    bool measured = pair->base_device->measurements.count + pair->device->measurements.count > 0;
    const char *peaks = totals ? "totals" : "peaks";
    const struct aspect aspects[] = {
        {ratio_in(pair, peaks, PEAK_FP32), "FP32 rate"},
        {ratio_in(pair, peaks, PEAK_MEMORY), "memory bandwidth"},
        {ratio_in(pair, totals ? "totals" : "facts", FACT_MEMORY_BYTES), "memory size"},
    };
    const char *list = list_aspects(pair->report->pool, aspects, ARRAY_SIZE(aspects));
    if (list)
        say(pair, "%s %s%s, %s has %s.", measured ? "On paper, against" : "Against",
            pair->base_name, totals ? ", and counting every GPU" : "", pair->name, list);

    double fp32 = aspects[0].ratio, bandwidth = aspects[1].ratio;
    double fp64 = ratio_in(pair, peaks, PEAK_FP64);
    if (fp32 / bandwidth > 1.25 || bandwidth / fp32 > 1.25)
        say(pair, "Programs that stream data, as language models do to answer one user, follow the "
                  "bandwidth and not the FP32 rate.");
    if (fp64 / fp32 > 3 || fp32 / fp64 > 3)
        say(pair, "In double precision it has %s.",
            list_aspects(pair->report->pool, &(struct aspect){fp64, "rate"}, 1));

    double tensor = ratio_in(pair, peaks, PEAK_TENSOR_FP16);
    double own = facts_number(&pair->device->facts, FACT_TENSOR_CORES);
    double base = facts_number(&pair->base_device->facts, FACT_TENSOR_CORES);
    if (known(tensor))
        say(pair, "Its tensor cores have %s.",
            list_aspects(pair->report->pool, &(struct aspect){tensor, "FP16 rate"}, 1));
    else if ((own > 0 && base == 0) || (own == 0 && base > 0))
        say(pair, "Only %s has tensor cores, which do the matrix work of neural networks.",
            own > 0 ? pair->name : pair->base_name);
}

/* Two chips of one architecture can differ in their SMs, which the peaks do not show. */
static void say_sms(struct pair *pair)
{
    const struct facts *base = &pair->base_device->facts;
    const struct facts *own = &pair->device->facts;
    const struct aspect aspects[] = {
        {ratio_in(pair, "facts", FACT_REGISTERS_PER_SM), "registers"},
        {ratio_in(pair, "facts", FACT_SHARED_BYTES_PER_SM), "shared memory"},
    };
    if (!text_equal(facts_text(base, FACT_ARCHITECTURE), facts_text(own, FACT_ARCHITECTURE)) ||
        !(fabs(aspects[0].ratio - 1) > ALIKE || fabs(aspects[1].ratio - 1) > ALIKE))
        return;

    const char *chip = facts_text(own, FACT_CHIP), *base_chip = facts_text(base, FACT_CHIP);
    struct pool *pool = pair->report->pool;
    const char *noun = gpu_unit_noun(pair->device);
    say(pair, "%s: each %s of %s has %s.",
        chip && base_chip && !text_equal(chip, base_chip)
            ? pool_printf(pool, "The chips differ (%s against %s)", chip, base_chip)
            : pool_printf(pool, "The %ss differ", noun),
        noun, pair->name, list_aspects(pool, aspects, ARRAY_SIZE(aspects)));
}

static void say_measurements(struct pair *pair)
{
    const struct aspect aspects[] = {
        {known_or(ratio_in(pair, "measurements", KIND_MEMORY_TRIAD),
                  ratio_in(pair, "measurements", KIND_MEMORY_MEMCPY)),
         "memory rate"},
        {ratio_in(pair, "measurements", KIND_COMPUTE_FP32), "FP32 rate"},
        {ratio_in(pair, "measurements", KIND_TRANSFER_H2D_PINNED), "copy rate from the host"},
    };
    const char *list = list_aspects(pair->report->pool, aspects, ARRAY_SIZE(aspects));
    if (list)
        say(pair, "As measured, %s has %s.", pair->name, list);
}

static double value_in(const struct pair *pair, const char *section, const char *id, size_t column)
{
    const struct comparison_row *row = compare_find_row(pair->report, section, id);
    return row ? row->cells[column]->value : UNKNOWN;
}

/* A measured device beside a data sheet: equal peaks would hide that it is slow. */
static void say_against_peaks(struct pair *pair, size_t measured, size_t on_paper)
{
    struct device *const *devices = pair->report->devices;
    if (devices[on_paper]->measurements.count > 0 || column_gpu_count(devices[on_paper]) > 1)
        return;

    const struct aspect aspects[] = {
        {value_in(pair, "measurements", KIND_MEMORY_TRIAD, measured) /
             value_in(pair, "peaks", PEAK_MEMORY, on_paper),
         "memory bandwidth"},
        {value_in(pair, "measurements", KIND_COMPUTE_FP32, measured) /
             value_in(pair, "peaks", PEAK_FP32, on_paper),
         "FP32 rate"},
    };
    struct pool *pool = pair->report->pool;
    const char *list = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(aspects); i++)
        if (known(aspects[i].ratio))
            list = pool_join(pool, list, " and ",
                             pool_printf(pool, "%s of the %s",
                                         quantity(aspects[i].ratio, UNIT_RATIO).text,
                                         aspects[i].noun));
    if (list)
        say(pair, "As measured, %s reaches %s that %s has on paper.",
            column_heading(pair->report, measured), list, column_heading(pair->report, on_paper));
}

static const char *cell_text(struct pool *pool, const struct comparison_row *row, size_t column)
{
    const struct comparison_cell *cell = row->cells[column];
    return cell->text ? cell->text : pool_strdup(pool, quantity(cell->value, row->unit).text);
}

static const char *change_text(const struct pair *pair, const struct comparison_row *row)
{
    struct pool *pool = pair->report->pool;
    double change = row->cells[pair->column]->value / row->cells[pair->base]->value - 1;
    if (known(change) && text_equal(row->section, "measurements"))
        return pool_printf(pool, "%s %s %s", row->label, change > 0 ? "rose" : "fell",
                           quantity(fabs(change), UNIT_RATIO).text);
    return pool_printf(pool, "%s went from %s to %s", row->label, cell_text(pool, row, pair->base),
                       cell_text(pool, row, pair->column));
}

static void say_changes(struct pair *pair)
{
    const struct report *report = pair->report;
    const char *changes = NULL;
    size_t changed = 0, shared = 0;
    for (size_t i = 0; i < report->comparison_count; i++) {
        const struct comparison_row *row = report->comparison[i];
        const struct comparison_cell *cell = row->cells[pair->column];
        shared += text_equal(row->section, "measurements") &&
                  known(cell->value + row->cells[pair->base]->value);
        if (cell->changed && changed++ < MAX_CHANGES_NAMED)
            changes = pool_join(report->pool, changes, "; ", change_text(pair, row));
    }

    say(pair, "%s and %s are the same device.", pair->base_name, pair->name);
    if (changes)
        say(pair, "Changed beyond the noise: %s%s.", changes,
            changed > MAX_CHANGES_NAMED
                ? pool_printf(report->pool, "; and %zu more", changed - MAX_CHANGES_NAMED)
                : "");
    else if (shared > 0)
        say(pair, "Nothing that both measured changed beyond the noise.");
    if (shared == 0)
        say(pair, "They have no measurement in common.");
}

static bool was_disturbed(const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++)
        if (device->measurements.items[i]->disturbed)
            return true;
    return false;
}

void compare_add_conclusion(struct report *report)
{
    for (size_t column = 1; column < report->device_count; column++) {
        size_t baseline = column_baseline(report, column);
        size_t base = baseline < column ? baseline : 0;
        struct pair pair = {report,
                            base,
                            column,
                            report->devices[base],
                            report->devices[column],
                            column_heading(report, base),
                            column_heading(report, column),
                            NULL};
        if (baseline < column) {
            say_changes(&pair);
        } else {
            say_peaks(&pair);
            say_sms(&pair);
            say_measurements(&pair);
            say_against_peaks(&pair, pair.base, column);
            say_against_peaks(&pair, column, pair.base);
        }
        if (pair.text)
            report_add_note(report, "%s", pair.text);
    }

    for (size_t i = 0; i < report->device_count; i++)
        if (was_disturbed(report->devices[i]))
            report_add_note(
                report, "Another program was using the GPU during %s, so its figures are too low.",
                column_heading(report, i));
    if (compare_find_row(report, "totals", "gpus"))
        report_add_note(report, "Totals hold only for work that is split between the GPUs: their "
                                "memories do not join into one.");
}
