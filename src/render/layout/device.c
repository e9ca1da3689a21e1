/* What a device is: its title, facts and peaks. */
#include "model/maker.h"
#include "model/report_types.h"
#include "render/layout/parts.h"

#define DOT " · "

const char *device_name(const struct device *device)
{
    const char *name = device->name ? device->name : facts_text(&device->facts, FACT_CARD);
    return name ? name : device_is_cpu(device) ? "Unnamed CPU" : UNNAMED_GPU;
}

const char *device_place(struct page_builder *builder, const char *id, const char *host)
{
    if (!id)
        return builder->many_hosts ? host : NULL;
    return builder->many_hosts && host ? pool_printf(builder->pool, "%s %s", host, id) : id;
}

bool place_is_device(const char *id, const char *host, const struct device *device)
{
    return text_equal(id, device->id) && (!host || !device->host || text_equal(host, device->host));
}

static const char *counted(struct page_builder *builder, double count, const char *noun)
{
    if (count == 0)
        return pool_printf(builder->pool, "no %ss", noun);
    return known(count) ? count_of(builder->pool, count, noun) : NULL;
}

static const char *cores_phrase(struct page_builder *builder, const struct device *device)
{
    double units = facts_number(&device->facts, FACT_SM_COUNT);
    double cores = facts_number(&device->facts, FACT_CORES);
    if (device_is_cpu(device))
        return counted(builder, known_or(cores, units), "core");

    const char *unit_count = counted(builder, units, gpu_unit_noun(device));
    const char *core_count = counted(builder, cores, "core");
    if (fmod(cores, units) == 0)
        return pool_printf(builder->pool, "%s × %s = %s", unit_count,
                           grouped(cores / units, 0).text, core_count);
    return join_if(builder->pool, unit_count, DOT, core_count);
}

static const char *identity_line(struct page_builder *builder, const struct device *device)
{
    const struct facts *facts = &device->facts;
    double bytes = facts_number(facts, FACT_MEMORY_BYTES);
    const char *type = facts_text(facts, FACT_MEMORY_TYPE), *memory = type;
    if (known(bytes))
        memory = join_if(builder->pool, page_quantity(builder->page, bytes, UNIT_BYTES), " ",
                         type ? type : "memory");

    const char *line = join_if(builder->pool, facts_text(facts, FACT_ARCHITECTURE), " ",
                               facts_text(facts, FACT_COMPUTE_CAPABILITY));
    line = join_if(builder->pool, line, DOT, cores_phrase(builder, device));
    line = join_if(builder->pool, line, DOT,
                   counted(builder, facts_number(facts, FACT_TENSOR_CORES), "tensor core"));
    return join_if(builder->pool, line, DOT, memory);
}

void add_title_as(struct page_builder *builder, const struct device *device, const char *name,
                  const char *place)
{
    const char *driver = facts_text(&device->facts, FACT_DRIVER_VERSION), *aside = place;
    if (driver)
        aside =
            pool_join(builder->pool, place, DOT, pool_printf(builder->pool, "driver %s", driver));

    struct block *title = page_add(builder->page, BLOCK_TITLE, name);
    title->aside = page_text(builder->page, aside);
    page_add_line(builder->page, title, identity_line(builder, device));
}

void add_device_title(struct page_builder *builder, const struct device *device)
{
    bool placed = report_type(builder->report)->view != VIEW_CARDS;
    add_title_as(builder, device, device_name(device),
                 placed ? device_place(builder, device->id, device->host) : NULL);
}

static void add_fact_table(struct page_builder *builder, const struct device *device,
                           const struct facts *facts)
{
    struct page *page = builder->page;
    struct table *table = facts->count ? page_add_table(page, TABLE_PAIRS, "ll", NULL) : NULL;
    for (size_t i = 0; i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        const char *value = fact_value(page, fact), *explanation = fact_kind(fact->id)->explanation;
        if (builder->verbose && fact->source)
            value = pool_printf(page->pool, "%s (%s)", value, fact->source);
        struct row *row =
            table_add_row(table, gpu_wording(page->pool, device, fact_label(page, fact->id)));
        row_add_text(row, TONE_PLAIN, value);
        if (builder->verbose)
            row->remark = page_text(page, gpu_wording(page->pool, device, explanation));
    }
}

void add_facts(struct page_builder *builder, const char *heading, const struct device *device)
{
    struct facts shown = facts_to_show(builder, device ? &device->facts : &builder->report->facts);
    if (heading && shown.count)
        page_add(builder->page, BLOCK_HEADING, heading);
    add_fact_table(builder, device, &shown);
}

static void add_peaks(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    if (device->peak_count == 0)
        return;

    bool shares_board = facts_number(&device->facts, FACT_GPUS_PER_BOARD) > 1;
    page_add(page, BLOCK_HEADING, shares_board ? "Peaks, of one GPU" : "Peaks");
    struct table *table = page_add_table(page, TABLE_FIGURES, "lrl", NULL);
    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        if (peak_kind(peak->id)->prominence == SHOWN_IN_DETAIL && !builder->verbose)
            continue;
        struct row *row = table_add_row(table, peak_label(page, peak->id));
        row_add_text(row, TONE_PLAIN, exact_quantity(page, peak->value, peak->unit, page->units));
        row_add_text(row, TONE_MUTED,
                     join_if(builder->pool, builder->detailed ? peak->formula : NULL, "; ",
                             peak->unconfirmed ? "unconfirmed" : NULL));
        if (builder->verbose)
            row->remark = page_text(
                page, gpu_wording(builder->pool, device, peak_kind(peak->id)->explanation));
    }
    table_drop_empty_columns(table);
}

/* Whether `device` has the name and peaks of `other`, and lacks none of its facts. */
static bool is_alike(const struct device *device, const struct device *other)
{
    if (!other || !text_equal(device->name, other->name) || device->peak_count != other->peak_count)
        return false;
    for (size_t i = 0; i < device->peak_count; i++)
        if (device->peaks[i]->value != device_peak(other, device->peaks[i]->id))
            return false;
    for (size_t i = 0; i < other->facts.count; i++)
        if (!facts_find(&device->facts, other->facts.items[i].id))
            return false;
    return device->peak_count > 0;
}

static void add_differences(struct page_builder *builder, const struct device *device,
                            const struct device *other)
{
    struct page *page = builder->page;
    struct facts own = facts_to_show(builder, &device->facts), differing = {.pool = page->pool};
    struct facts others = facts_to_show(builder, &other->facts);
    for (size_t i = 0; i < others.count; i++)
        facts_set(&own, facts_find(&device->facts, others.items[i].id));
    for (size_t i = 0; i < own.count; i++) {
        const struct fact *same = facts_find(&other->facts, own.items[i].id);
        if (!same || !text_equal(fact_value(page, same), fact_value(page, &own.items[i])))
            facts_set(&differing, &own.items[i]);
    }

    page_add(page, BLOCK_HEADING,
             pool_printf(builder->pool, "Peaks and facts as for %s%s",
                         device_place(builder, other->id, other->host),
                         differing.count ? ", except" : ""));
    add_fact_table(builder, device, &differing);
}

void add_description(struct page_builder *builder, const struct device *device)
{
    if (!builder->verbose && is_alike(device, builder->described)) {
        add_differences(builder, device, builder->described);
        return;
    }
    add_peaks(builder, device);
    bool follows_a_table = device->peak_count || device->measurements.count;
    add_facts(builder, follows_a_table ? "The device" : NULL, device);
    builder->described = device;
}

void add_peak_steps(struct page_builder *builder, const struct device *device)
{
    struct page *page = builder->page;
    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        struct block *title = page_add(page, BLOCK_TITLE, peak_label(page, peak->id));
        page_add_line(page, title, peak->formula);
        const char *result = exact_quantity(page, peak->value, peak->unit, UNITS_SI);
        if (text_equal(peak->unit, UNIT_BYTES_PER_S))
            result = pool_join(page->pool, result, " = ",
                               exact_quantity(page, peak->value, peak->unit, UNITS_IEC));
        page_add_line(page, title, pool_printf(builder->pool, "= %s", result));
        if (builder->verbose)
            page_add_line(page, title,
                          gpu_wording(builder->pool, device, peak_kind(peak->id)->explanation));
    }
}

static bool is_among(const char *note, const char *const *notes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(notes[i], note))
            return true;
    return false;
}

void find_common_notes(struct page_builder *builder)
{
    const struct report *report = builder->report;
    for (size_t i = 0; report->device_count > 1 && i < report->devices[0]->note_count; i++) {
        const char *note = report->devices[0]->notes[i];
        size_t holders = 1;
        while (holders < report->device_count && is_among(note, report->devices[holders]->notes,
                                                          report->devices[holders]->note_count))
            holders++;
        if (holders == report->device_count)
            POOL_PUSH(builder->pool, builder->common_notes, builder->common_note_count, note);
    }
}

void add_device_notes(struct page_builder *builder, const struct device *device, const char *place)
{
    for (size_t i = 0; i < device->note_count && !builder->quiet; i++)
        if (!is_among(device->notes[i], builder->common_notes, builder->common_note_count))
            page_add(builder->page, BLOCK_PARAGRAPH,
                     join_if(builder->pool, place, ": ", device->notes[i]));
}

void add_report_notes(struct page_builder *builder)
{
    if (builder->quiet)
        return;
    for (size_t i = 0; i < builder->common_note_count; i++)
        page_add_paragraph(builder->page, TONE_PLAIN, "For each device: %s",
                           builder->common_notes[i]);
    for (size_t i = 0; i < builder->report->note_count; i++)
        page_add(builder->page, BLOCK_PARAGRAPH, builder->report->notes[i]);
}
