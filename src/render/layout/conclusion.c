/* The first lines on another tool's log: its fault, or its main figure, or else what it is. */
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "render/layout/parts.h"

#define MOST_CARDS_NAMED 4

struct main_figure {
    const struct measurement *row;
    const struct device *device; /* or else */
    const struct link *link;
    size_t among; /* how many GPUs or pairs have a figure of its id */
};

/* What people run a tool for: p2pBandwidthLatencyTest also copies within each GPU. */
static int interest_of(const struct measurement *row)
{
    int alarm = row->verdict >= VERDICT_WARN ? 10 * (int)row->verdict : 0;
    if (family_of(row) == FAMILY_PEER || text_starts(row->id, "collective."))
        return alarm + (row->verdict == VERDICT_UNKNOWN ? 6 : 7);
    if (figure_in(row, OF_MEMORY))
        return alarm + (measurement_is(row->id, KIND_MEMORY_TRIAD) ? 5 : 4);
    if (family_of(row) == FAMILY_PINNED)
        return alarm + 3;
    return alarm + (family_of(row) != FAMILY_OTHER);
}

static bool comes_before(const struct measurement *row, const struct measurement *other)
{
    if (!other || interest_of(row) != interest_of(other))
        return !other || interest_of(row) > interest_of(other);
    if (measurement_kind(row->id) != measurement_kind(other->id))
        return measurement_kind(row->id) < measurement_kind(other->id);
    return text_equal(row->unit, UNIT_SECONDS) ? row->value > other->value
                                               : row->value < other->value;
}

static struct main_figure main_figure_of(const struct report *report, unsigned families)
{
    struct main_figure best = {0};
    for (int counting = 0; counting < 2; counting++) {
        for (size_t i = 0; i < report->device_count + report->link_count; i++) {
            const struct device *device = i < report->device_count ? report->devices[i] : NULL;
            const struct link *link = device ? NULL : report->links[i - report->device_count];
            const struct measurements *rows = device ? &device->measurements : &link->measurements;
            for (size_t j = 0; j < rows->count; j++) {
                const struct measurement *row = rows->items[j];
                if (!figure_in(row, families))
                    continue;
                if (counting)
                    best.among += link
                                      ? text_equal(row->id, best.row->id)
                                      : measurement_kind(row->id) == measurement_kind(best.row->id);
                else if (comes_before(row, best.row))
                    best = (struct main_figure){row, device, link, 0};
            }
        }
        if (!best.row)
            break;
    }
    return best;
}

static const char *judgement_of(struct page *page, struct main_figure figure)
{
    const struct measurement *row = figure.row;
    if (row->verdict == VERDICT_OK)
        return "that is normal";
    if (row->verdict != VERDICT_UNKNOWN && row->value < row->floor)
        return pool_printf(page->pool, "that is low: %s is the least that is usual",
                           page_quantity(page, row->floor, row->unit));
    if (row->verdict != VERDICT_UNKNOWN)
        return row->value > row->peak ? "that cannot be right" : "that needs a look";

    const char *why = row->disturbed                      ? "another program was at work"
                      : family_of(row) == FAMILY_PAGEABLE ? "pageable memory hides the link's rate"
                      : figure.device                     ? why_not_judged(figure.device, row)
                                                          : NULL;
    return join_if(page->pool, "that is not judged", ": ", why);
}

/* "73,475.7 MiB/s is 77.0 GB/s, which is 75% of 102.4 GB/s (95.4 GiB/s), and that is normal" */
static const char *figure_sentence(struct page *page, struct main_figure figure)
{
    struct pool *pool = page->pool;
    const struct measurement *row = figure.row;
    const char *printed = facts_text(&row->conditions, CONDITION_PRINTED);
    const char *text = page_quantity(page, row->value, row->unit);
    bool rate = text_equal(row->unit, UNIT_BYTES_PER_S);
    if (printed)
        text = pool_printf(pool, "%s is %s", printed, text);
    else if (rate && page->units == UNITS_SI && row->value >= 1e9)
        text = pool_printf(pool, "%s GB/s", grouped(row->value / 1e9, 3).text);

    if (!(row->peak > 0))
        return pool_printf(pool, "%s%s, and %s", text, printed ? "" : " was measured",
                           judgement_of(page, figure));
    const char *peak = exact_quantity(page, row->peak, row->unit, page->units);
    if (rate && printed && strstr(printed, "iB/s") && page->units == UNITS_SI)
        peak = pool_printf(pool, "%s (%s)", peak,
                           exact_quantity(page, row->peak, row->unit, UNITS_IEC));
    return pool_printf(pool, "%s%s is %s of %s, and %s", text, printed ? ", which" : "",
                       page_quantity(page, row->value / row->peak, UNIT_RATIO), peak,
                       judgement_of(page, figure));
}

static void add_main_figure(struct page_builder *builder, struct main_figure figure)
{
    struct pool *pool = builder->pool;
    const struct link *link = figure.link;
    const char *where = link ? pool_printf(pool, "from %s to %s",
                                           device_place(builder, link->from, link->host), link->to)
                        : !figure.device->name && !facts_text(&figure.device->facts, FACT_CARD)
                            ? "on a device that the log does not name"
                            : pool_printf(pool, "on the %s", device_name(figure.device));
    if (!link && builder->report->device_count > 1)
        where = pool_printf(pool, "%s (%s)", where,
                            device_place(builder, figure.device->id, figure.device->host));
    if (figure.among > 1)
        where = pool_printf(pool, "%s, the worst of %zu", where, figure.among);
    page_add_paragraph(builder->page, TONE_PLAIN, "%s. It is the figure for \"%s\" %s.",
                       capitalised(builder->page, figure_sentence(builder->page, figure)),
                       measurement_full_label(pool, figure.row->id), where);
}

static void add_main_figures(struct page_builder *builder, struct main_figure main)
{
    add_main_figure(builder, main);
    unsigned other = figure_in(main.row, OF_MEMORY)      ? OF_HOST_LINK
                     : figure_in(main.row, OF_HOST_LINK) ? OF_MEMORY
                                                         : 0;
    struct main_figure second = main_figure_of(builder->report, other);
    if (second.row)
        add_main_figure(builder, second);
}

/* "2 × Tesla K80, Tesla C1060" */
static const char *cards_phrase(struct page_builder *builder)
{
    const struct report *report = builder->report;
    const char *list = NULL;
    for (size_t first = 0, end = 0, named = 0; first < report->device_count; first = end) {
        const char *name = device_name(report->devices[first]);
        while (end < report->device_count && text_equal(device_name(report->devices[end]), name))
            end++;
        if (named++ == MOST_CARDS_NAMED)
            return count_of(builder->pool, (double)report->device_count, "GPU");
        const char *item =
            text_equal(name, UNNAMED_GPU) ? count_of(builder->pool, (double)(end - first), "GPU")
            : end - first == 1            ? pool_printf(builder->pool, "one %s", name)
                               : pool_printf(builder->pool, "%zu × %s", end - first, name);
        list = pool_join(builder->pool, list, end < report->device_count ? ", " : " and ", item);
    }
    return list ? list : "a machine, and names no GPU";
}

static void add_what_it_is(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct page *page = builder->page;
    bool wiring = report->link_count && report->links[0]->path;
    const char *text =
        pool_printf(builder->pool, "This log %s %s. It %s, and holds no measured speed.",
                    wiring ? "gives the wiring of" : "describes", cards_phrase(builder),
                    report->verdict == VERDICT_OK           ? "shows tests that passed"
                    : report->partial || report->incomplete ? "is incomplete"
                                                            : "shows no fault of the hardware");
    const struct peak *peak =
        report->device_count == 1 ? device_find_peak(report->devices[0], PEAK_MEMORY) : NULL;
    if (peak && !peak->unconfirmed)
        text = pool_printf(builder->pool, "%s The peak of its memory is %s.", text,
                           exact_quantity(page, peak->value, peak->unit, page->units));

    /* A note that counts against a check, such as a harmless Xid, is why the log was pasted. */
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *note = report->findings[i];
        const struct check_kind *kind = check_kind_of_finding(note->id);
        if (kind) {
            text = kind->evidence == BY_KERNEL_LOG
                       ? pool_join(builder->pool, note->summary, " ", text)
                       : join_if(builder->pool, text, " ", note->summary);
            break;
        }
    }
    page_add(page, BLOCK_PARAGRAPH, text);
}

static bool is_about_a_rate(const struct finding *finding)
{
    const struct check_kind *kind = check_kind_of_finding(finding->id);
    return !kind || kind->figures || kind->evidence == BY_LIKE_CARDS;
}

void add_conclusion(struct page_builder *builder)
{
    const struct finding *fault = gravest_finding(builder->report);
    struct main_figure main = main_figure_of(builder->report, ~0u);
    bool figure_first =
        main.row && (!fault || (is_about_a_rate(fault) && main.row->verdict >= VERDICT_WARN));
    if (figure_first)
        add_main_figures(builder, main);
    add_findings(builder, FINDINGS_FAULTS, NULL);
    if (main.row && !figure_first)
        add_main_figures(builder, main);
    if (!main.row && !fault)
        add_what_it_is(builder);
}
