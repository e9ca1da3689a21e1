/* Several devices at once: the catalogue, a comparison, a fleet. */
#include "render/layout/parts.h"
#include "render/text/terminal.h"

#define MOST_KERNELS 20
#define KERNEL_COLUMNS 40

static void add_value(struct row *row, enum tone tone, double value, const char *unit)
{
    row_add_text(row, tone, known(value) ? page_quantity(row->page, value, unit) : "-");
}

void add_card_list(struct page_builder *builder)
{
    struct page *page = builder->page;
    const char *titles[] = {"card", "architecture", "memory", "bandwidth",
                            peak_label(page, PEAK_FP32)};
    struct table *table = page_add_table(page, TABLE_FIGURES, "llrrr", titles);

    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *card = builder->report->devices[i];
        double bytes = facts_number(&card->facts, FACT_MEMORY_BYTES);
        struct row *row = table_add_row(table, device_name(card));
        row_add_text(row, TONE_MUTED, facts_text(&card->facts, FACT_ARCHITECTURE));
        add_value(row, TONE_PLAIN, bytes, UNIT_BYTES);
        add_value(row, TONE_PLAIN, device_peak(card, PEAK_MEMORY), UNIT_BYTES_PER_S);
        add_value(row, TONE_PLAIN, device_peak(card, PEAK_FP32), UNIT_FLOPS);
    }
    page_add_paragraph(page, TONE_MUTED, "Figures are for one GPU, also on boards of several.");
}

static const char *section_heading(const char *section)
{
    static const char *const headings[][2] = {
        {"facts", "What each is"},
        {"peaks", "Peaks, of one GPU"},
        {"totals", "All GPUs added"},
        {"measurements", "Measured"},
        {SECTION_RUN, "The run"},
        {SECTION_ACCOUNT, "Where the time went"},
        {SECTION_KERNELS, "Kernels, the largest change first"},
        {SECTION_LAUNCHES, "Launches"}};
    for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
        if (text_equal(headings[i][0], section))
            return headings[i][1];
    return section;
}

static const char *cell_words(struct page *page, const struct comparison_row *row,
                              const struct comparison_cell *cell)
{
    if (cell->text || !known(cell->value))
        return cell->text ? cell->text : "-";
    if (cell->value == 0 && (!row->unit || text_equal(row->unit, UNIT_SECONDS)))
        return "none";
    if (text_equal(row->section, "measurements") || text_equal(row->unit, UNIT_SECONDS))
        return page_quantity(page, cell->value, row->unit);
    return exact_quantity(page, cell->value, row->unit, page->units);
}

static bool is_of_kernel(const struct comparison_row *row)
{
    return text_equal(row->section, SECTION_KERNELS) || text_equal(row->section, SECTION_LAUNCHES);
}

static void add_comparison_row(struct page_builder *builder, struct table *table,
                               const struct comparison_row *source)
{
    struct page *page = builder->page;
    size_t count = builder->report->device_count;
    const char *label = source->label ? source->label : source->id;
    if (text_equal(source->section, "measurements"))
        label = measurement_full_label(page->pool, source->id);

    if (label && is_of_kernel(source))
        label = text_cut(page->pool, page_text(page, label),
                         KERNEL_COLUMNS * (builder->detailed ? 2 : 1));

    double greatest = UNKNOWN;
    bool has_ratios = false;
    for (size_t i = 0; i < source->cell_count; i++) {
        greatest = fmax(greatest, source->cells[i]->value);
        has_ratios |= i > 0 && known(source->cells[i]->ratio);
    }

    static const struct comparison_cell empty = {.value = NAN, .ratio = NAN};
    struct row *row = table_add_row(table, label);
    for (size_t i = 0; i < count; i++) {
        const struct comparison_cell *cell = i < source->cell_count ? source->cells[i] : &empty;
        struct cell *value = row_add_text(row, TONE_PLAIN, cell_words(page, source, cell));
        if (has_ratios && cell->value >= 0 && greatest > 0) {
            value->kind = CELL_SHARE;
            value->to = cell->value / greatest;
        }
        if (i == 0)
            continue;
        const char *ratio = NULL;
        if (known(cell->ratio))
            ratio = pool_printf(builder->pool, "%s%.*f×", cell->changed ? "*" : "",
                                cell->ratio < 9.995 ? 2 : cell->ratio < 99.95, cell->ratio);
        row_add_text(row, cell->changed ? TONE_WARN : TONE_MUTED,
                     ratio || !cell->changed ? ratio : "*");
    }
}

void add_comparison(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct page *page = builder->page;
    struct table *table = page_add_table(page, TABLE_FIGURES, "l", NULL);
    for (size_t i = 0; i < report->device_count; i++) {
        const char *heading = facts_text(&report->devices[i]->facts, FACT_COLUMN);
        table_add_column(table, heading ? heading : device_name(report->devices[i]), ALIGN_RIGHT);
        if (i > 0)
            table_add_column(table, NULL, ALIGN_RIGHT);
    }

    bool any_changed = false;
    size_t in_section = 0, left_out = 0;
    for (size_t i = 0; i < report->comparison_count; i++) {
        const struct comparison_row *row = report->comparison[i];
        if (row->section &&
            (i == 0 || !text_equal(row->section, report->comparison[i - 1]->section))) {
            table_add_row(table, section_heading(row->section));
            in_section = 0;
        }
        if (is_of_kernel(row) &&
            in_section++ >= (builder->detailed ? 10 : 1) * (size_t)MOST_KERNELS) {
            left_out++;
            continue;
        }
        add_comparison_row(builder, table, row);
        for (size_t j = 0; j < row->cell_count; j++)
            any_changed |= row->cells[j]->changed;
    }
    table_drop_empty_columns(table);
    page_add_paragraph(page, TONE_MUTED, "Ratios are to the first column.%s",
                       any_changed ? " * marks a change beyond the noise." : "");
    if (left_out)
        page_add_paragraph(page, TONE_MUTED, "The JSON and CSV also have %s with smaller changes.",
                           count_of(page->pool, (double)left_out, "row"));
}

static void add_histogram(struct page *page, struct row *row, const struct distribution *spread)
{
    struct cell *cell = row_add_text(row, TONE_INFO, NULL);
    size_t bins = spread->bin_count;
    if (bins == 0 || !(spread->maximum > spread->minimum))
        return;

    double *heights = pool_alloc(page->pool, bins * sizeof(*heights)), tallest = 1;
    double bin_width = (spread->maximum - spread->minimum) / (double)bins;
    cell->height_texts = (const char **)pool_alloc(page->pool, bins * sizeof(char *));
    for (size_t i = 0; i < bins; i++)
        tallest = fmax(tallest, spread->histogram[i]);
    for (size_t i = 0; i < bins; i++) {
        double count = spread->histogram[i], from = spread->minimum + bin_width * (double)i;
        heights[i] = count > 0 ? count / tallest : UNKNOWN;
        cell->height_texts[i] = pool_printf(page->pool, "%s from %s to %s", grouped(count, 0).text,
                                            page_quantity(page, from, spread->unit),
                                            page_quantity(page, from + bin_width, spread->unit));
    }
    cell->kind = CELL_STRIP;
    cell->heights = heights;
    cell->height_count = bins;
}

void add_group(struct page_builder *builder, const struct group *group)
{
    struct page *page = builder->page;
    struct block *title = page_add(page, BLOCK_TITLE, group->name);
    title->aside =
        pool_printf(builder->pool, "%s on %s", count_of(page->pool, group->device_count, "GPU"),
                    count_of(page->pool, group->host_count, "host"));
    if (group->distribution_count == 0)
        return;

    const char *titles[] = {NULL, "median", "lowest", NULL, "highest"};
    struct table *table = page_add_table(page, TABLE_FIGURES, "lrrlr", titles);
    for (size_t i = 0; i < group->distribution_count; i++) {
        const struct distribution *spread = group->distributions[i];
        struct row *row = table_add_row(table, measurement_full_label(page->pool, spread->id));
        add_value(row, TONE_PLAIN, spread->median, spread->unit);
        add_value(row, TONE_MUTED, spread->minimum, spread->unit);
        add_histogram(page, row, spread);
        add_value(row, TONE_MUTED, spread->maximum, spread->unit);
        if (builder->verbose || spread->count < group->device_count)
            row->remark = pool_printf(builder->pool, "%s measured; the middle half from %s to %s",
                                      grouped(spread->count, 0).text,
                                      page_quantity(page, spread->lower_quartile, spread->unit),
                                      page_quantity(page, spread->upper_quartile, spread->unit));
    }
    table_drop_empty_columns(table);
}
