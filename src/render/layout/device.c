/* What a device is: its title, facts and peaks. */
#include "model/report_types.h"

#include "model/maker.h"
#include "render/layout/parts.h"

#define DOT " · "

const char *device_name(const struct device *device)
{
    return device->name ? device->name : device_is_cpu(device) ? "Unnamed CPU" : "Unnamed GPU";
}

const char *device_place(struct layout *layout, const char *id, const char *host)
{
    if (!id)
        return layout->many_hosts ? host : NULL;
    return layout->many_hosts && host ? pool_printf(layout->pool, "%s %s", host, id) : id;
}

bool place_is_device(const char *id, const char *host, const struct device *device)
{
    return text_equal(id, device->id) && (!host || !device->host || text_equal(host, device->host));
}

/* `list`, with `item` added if there is one. */
static const char *with(struct layout *layout, const char *list, const char *separator,
                        const char *item)
{
    return item ? pool_join(layout->pool, list, separator, item) : list;
}

static const char *counted(struct layout *layout, double count, const char *noun)
{
    if (!known(count))
        return NULL;
    return pool_printf(layout->pool, "%s %s%s", count == 0 ? "no" : grouped(count, 0).text, noun,
                       count == 1 ? "" : "s");
}

static const char *cores_phrase(struct layout *layout, const struct device *device)
{
    double units = facts_number(&device->facts, FACT_SM_COUNT);
    double cores = facts_number(&device->facts, FACT_CORES);
    if (device_is_cpu(device))
        return counted(layout, known_or(cores, units), "core");

    const char *unit_count = counted(layout, units, gpu_unit_noun(device));
    const char *core_count = counted(layout, cores, "core");
    if (fmod(cores, units) == 0)
        return pool_printf(layout->pool, "%s × %s = %s", unit_count, grouped(cores / units, 0).text,
                           core_count);
    return with(layout, unit_count, DOT, core_count);
}

static const char *identity_line(struct layout *layout, const struct device *device)
{
    const struct facts *facts = &device->facts;
    double bytes = facts_number(facts, FACT_MEMORY_BYTES);
    const char *type = facts_text(facts, FACT_MEMORY_TYPE), *memory = type;
    if (known(bytes))
        memory = with(layout, page_quantity(layout->page, bytes, UNIT_BYTES), " ",
                      type ? type : "memory");

    const char *line = with(layout, facts_text(facts, FACT_ARCHITECTURE), " ",
                            facts_text(facts, FACT_COMPUTE_CAPABILITY));
    line = with(layout, line, DOT, cores_phrase(layout, device));
    line = with(layout, line, DOT,
                counted(layout, facts_number(facts, FACT_TENSOR_CORES), "tensor core"));
    return with(layout, line, DOT, memory);
}

void add_device_title(struct layout *layout, const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_DRIVER_VERSION);
    const char *aside = NULL;
    if (report_type(layout->report)->view != VIEW_CARDS)
        aside = device_place(layout, device->id, device->host);
    if (driver)
        aside = with(layout, aside, DOT, pool_printf(layout->pool, "driver %s", driver));

    struct block *title = page_add(layout->page, BLOCK_TITLE, TONE_PLAIN, device_name(device));
    title->aside = page_text(layout->page, aside);
    page_add_line(layout->page, title, identity_line(layout, device));
}

static void add_fact(struct layout *layout, struct table *table, const struct device *device,
                     const struct fact *fact)
{
    const char *value = fact_value(layout->page, fact);
    if (layout->verbose && fact->source)
        value = pool_printf(layout->pool, "%s (%s)", value, fact->source);

    struct row *row = table_add_pair(
        layout->page, table, gpu_wording(layout->pool, device, fact_label(layout->page, fact->id)),
        value);
    if (layout->verbose)
        row->remark = page_text(
            layout->page, gpu_wording(layout->pool, device, fact_kind(fact->id)->explanation));
}

static struct facts shown_facts(struct layout *layout, const struct facts *facts)
{
    bool in_detail = layout->verbose || layout->medium == MEDIUM_DOCUMENT;
    return facts_to_show(layout->page, facts, in_detail ? SHOWN_IN_DETAIL : SHOWN_IN_TABLES);
}

void add_facts(struct layout *layout, const char *heading, const struct device *device)
{
    struct facts shown = shown_facts(layout, device ? &device->facts : &layout->report->facts);
    if (shown.count == 0)
        return;

    if (heading)
        page_add(layout->page, BLOCK_HEADING, TONE_PLAIN, heading);
    struct table *table = page_add_pairs(layout->page);
    for (size_t i = 0; i < shown.count; i++)
        add_fact(layout, table, device, &shown.items[i]);
}

static const char *peak_caveat(const struct peak *peak)
{
    return peak->unconfirmed ? "unconfirmed" : NULL;
}

static void add_peaks(struct layout *layout, const struct device *device)
{
    struct page *page = layout->page;
    if (device->peak_count == 0)
        return;

    bool shares_board = facts_number(&device->facts, FACT_GPUS_PER_BOARD) > 1;
    page_add(page, BLOCK_HEADING, TONE_PLAIN, shares_board ? "Peaks, of one GPU" : "Peaks");
    struct table *table = page_add_table(page, TABLE_FIGURES);
    table_add_column(page, table, NULL, ALIGN_LEFT);
    table_add_column(page, table, NULL, ALIGN_RIGHT);
    table_add_column(page, table, NULL, ALIGN_LEFT);

    bool formulas = layout->verbose || layout->medium == MEDIUM_DOCUMENT;
    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        struct row *row = table_add_row(page, table, peak_label(page, peak->id));
        row_add_text(page, row, TONE_PLAIN,
                     exact_quantity(page, peak->value, peak->unit, page->units));
        row_add_text(page, row, TONE_MUTED,
                     with(layout, formulas ? peak->formula : NULL, "; ", peak_caveat(peak)));
        if (layout->verbose)
            row->remark = page_text(
                page, gpu_wording(layout->pool, device, peak_kind(peak->id)->explanation));
    }
    table_drop_empty_columns(table);
}

/* Whether `device` can be told as `other` with some facts changed: none is missing. */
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

static void add_differences(struct layout *layout, const struct device *device,
                            const struct device *other)
{
    struct page *page = layout->page;
    struct facts differing = {.pool = layout->pool};
    struct facts own = shown_facts(layout, &device->facts),
                 all = shown_facts(layout, &other->facts);
    for (size_t i = 0; i < all.count; i++)
        facts_set(&own, facts_find(&device->facts, all.items[i].id));
    for (size_t i = 0; i < own.count; i++) {
        const struct fact *same = facts_find(&other->facts, own.items[i].id);
        if (!same || !text_equal(fact_value(page, same), fact_value(page, &own.items[i])))
            facts_set(&differing, &own.items[i]);
    }

    page_add(page, BLOCK_HEADING, TONE_PLAIN,
             pool_printf(layout->pool, "Peaks and facts as for %s%s",
                         device_place(layout, other->id, other->host),
                         differing.count ? ", except" : ""));
    struct table *table = differing.count ? page_add_pairs(page) : NULL;
    for (size_t i = 0; i < differing.count; i++)
        add_fact(layout, table, device, &differing.items[i]);
}

void add_description(struct layout *layout, const struct device *device)
{
    if (!layout->verbose && is_alike(device, layout->described)) {
        add_differences(layout, device, layout->described);
        return;
    }
    add_peaks(layout, device);
    bool follows_a_table = device->peak_count || device->measurements.count;
    add_facts(layout, follows_a_table ? "The device" : NULL, device);
    layout->described = device;
}

static const char *in_both_systems(struct page *page, const struct peak *peak)
{
    const char *decimal = exact_quantity(page, peak->value, peak->unit, UNITS_SI);
    if (!text_equal(peak->unit, UNIT_BYTES_PER_S))
        return decimal;
    return pool_join(page->pool, decimal, " = ",
                     exact_quantity(page, peak->value, peak->unit, UNITS_IEC));
}

void add_peak_steps(struct layout *layout, const struct device *device)
{
    struct page *page = layout->page;
    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        struct block *title = page_add(page, BLOCK_TITLE, TONE_PLAIN, peak_label(page, peak->id));
        page_add_line(page, title, peak->formula);
        page_add_line(page, title, pool_printf(layout->pool, "= %s", in_both_systems(page, peak)));
        if (layout->verbose)
            page_add_line(page, title,
                          gpu_wording(layout->pool, device, peak_kind(peak->id)->explanation));
    }
}

static bool is_among(const char *note, const char *const *notes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(notes[i], note))
            return true;
    return false;
}

void find_common_notes(struct layout *layout)
{
    const struct report *report = layout->report;
    for (size_t i = 0; report->device_count > 1 && i < report->devices[0]->note_count; i++) {
        const char *note = report->devices[0]->notes[i];
        size_t holders = 1;
        while (holders < report->device_count && is_among(note, report->devices[holders]->notes,
                                                          report->devices[holders]->note_count))
            holders++;
        if (holders == report->device_count)
            POOL_PUSH(layout->pool, layout->common_notes, layout->common_note_count, note);
    }
}

static void add_note(struct layout *layout, const char *note)
{
    if (!layout->quiet)
        page_add(layout->page, BLOCK_PARAGRAPH, TONE_PLAIN, note);
}

void add_device_notes(struct layout *layout, const struct device *device)
{
    for (size_t i = 0; i < device->note_count; i++)
        if (!is_among(device->notes[i], layout->common_notes, layout->common_note_count))
            add_note(layout, device->notes[i]);
}

void add_report_notes(struct layout *layout)
{
    for (size_t i = 0; i < layout->common_note_count; i++)
        add_note(layout, pool_printf(layout->pool, "For each device: %s", layout->common_notes[i]));
    for (size_t i = 0; i < layout->report->note_count; i++)
        add_note(layout, layout->report->notes[i]);
}
