/* Several GPUs on one screen: the answer, and a row for each. */
#include "diagnose/figure.h"
#include "render/layout/parts.h"

#define MOST_GPUS_NAMED 8

/* A column shows the first of its kinds that a card has a figure for. */
static const struct {
    const char *title;
    const char *kinds[3];
} figure_columns[] = {
    {"Memory", {KIND_MEMORY_TRIAD, KIND_MEMORY_MEMCPY}},
    {"To GPU", {KIND_TRANSFER_H2D_PINNED}},
    {"FP32", {KIND_COMPUTE_FP32}},
    {"Tensor", {KIND_TENSOR_BF16, KIND_TENSOR_FP16}},
    {"Peers", {KIND_PEER_BANDWIDTH}},
};

#define COLUMN_COUNT ARRAY_SIZE(figure_columns)

/* The cards that share a name and a size. */
struct like_cards {
    size_t *indices, count;
    bool any_low;
    const struct measurement *samples[COLUMN_COUNT]; /* NULL where no card has the figure */
};

/* A figure of pairs is the fastest that the GPU sends, or one slow GPU would show in every row. */
static const struct measurement *figure_of(const struct report *report, const struct device *device,
                                           const char *kind)
{
    if (!measurement_in(kind, FAMILY_BIT(FAMILY_PEER)))
        return figure_find(device, kind);
    const struct measurement *fastest = NULL;
    for (size_t i = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        const struct measurement *row = place_is_device(link->from, link->host, device)
                                            ? measurements_find(&link->measurements, kind)
                                            : NULL;
        if (row && row->status == STATUS_OK && (!fastest || row->value > fastest->value))
            fastest = row;
    }
    return fastest;
}

static void choose_samples(const struct report *report, struct like_cards *cards)
{
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const struct measurement **sample = &cards->samples[c];
        for (const char *const *kind = figure_columns[c].kinds; *kind && !*sample; kind++) {
            for (size_t i = 0; i < cards->count; i++) {
                const struct measurement *row =
                    figure_of(report, report->devices[cards->indices[i]], *kind);
                if (row && (!*sample || row->peak > known_or((*sample)->peak, 0)))
                    *sample = row;
            }
        }
    }
}

static const char *unit_name(const struct page *page, const struct measurement *sample)
{
    if (!text_equal(sample->unit, UNIT_BYTES_PER_S))
        return "TFLOP/s";
    return page->units == UNITS_IEC ? "GiB/s" : "GB/s";
}

static const char *in_that_unit(struct page *page, const struct measurement *sample, double value)
{
    bool rate = text_equal(sample->unit, UNIT_BYTES_PER_S);
    value /= !rate ? 1e12 : page->units == UNITS_IEC ? (double)GIB : 1e9;
    if (!known(value))
        return "-";
    return value >= 99.95 ? page_text(page, grouped(value, 0).text)
                          : pool_printf(page->pool, "%.*f", value >= 9.995 ? 1 : 2, value);
}

static void add_gpu_row(struct page_builder *builder, struct table *table, struct like_cards *cards,
                        const struct device *device, struct standing standing)
{
    struct row *row = table_add_row(table, device_place(builder, device->id, device->host));
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const struct measurement *sample = cards->samples[c];
        if (!sample)
            continue;
        const struct measurement *figure =
            figure_of(builder->report, device, measurement_kind(sample->id)->id);
        bool low = figure && figure->verdict >= VERDICT_WARN;
        cards->any_low |= low;
        row_add_text(
            row, low ? verdict_tone(figure->verdict) : TONE_PLAIN,
            pool_printf(builder->pool, "%s%s", low ? "!" : "",
                        in_that_unit(builder->page, sample, figure ? figure->value : UNKNOWN)));
    }
    row_add_text(row, verdict_tone(standing.verdict), verdict_word(standing.verdict));
    row_add_text(row, TONE_MUTED, standing.why);
}

static void add_like_cards(struct page_builder *builder, struct like_cards *cards,
                           const struct standing *standings)
{
    const struct report *report = builder->report;
    struct page *page = builder->page;
    choose_samples(report, cards);
    const struct device *first = report->devices[cards->indices[0]];
    add_title_as(builder, first,
                 pool_printf(page->pool, "%zu × %s", cards->count, device_name(first)), NULL);

    struct table *table = page_add_table(page, TABLE_SUMMARY, "l", NULL);
    struct row *units = NULL, *peaks = NULL;
    for (size_t c = 0; c < COLUMN_COUNT; c++) {
        const struct measurement *sample = cards->samples[c];
        if (!sample)
            continue;
        units = units ? units : table_add_row(table, "");
        peaks = peaks ? peaks : table_add_row(table, "peak");
        table_add_column(table, figure_columns[c].title, ALIGN_RIGHT);
        row_add_text(units, TONE_MUTED, unit_name(page, sample));
        row_add_text(peaks, TONE_MUTED, in_that_unit(page, sample, sample->peak));
    }
    for (int i = 0; i < 2; i++) {
        table_add_column(table, NULL, ALIGN_LEFT);
        if (units) {
            row_add_text(units, TONE_PLAIN, NULL);
            row_add_text(peaks, TONE_PLAIN, NULL);
        }
    }
    for (size_t i = 0; i < cards->count; i++)
        add_gpu_row(builder, table, cards, report->devices[cards->indices[i]],
                    standings[cards->indices[i]]);
    table_drop_empty_columns(table);
}

void add_machine_table(struct page_builder *builder)
{
    const struct report *report = builder->report;
    struct pool *pool = builder->pool;
    const struct standing *standings = standings_of(builder);
    bool any_low = false;
    bool *listed = pool_alloc(pool, report->device_count * sizeof(*listed));
    for (size_t first = 0; first < report->device_count; first++) {
        struct like_cards cards = {0};
        for (size_t i = first; i < report->device_count && (i > first || !listed[i]); i++) {
            const struct device *a = report->devices[first], *b = report->devices[i];
            double sms = facts_number(&a->facts, FACT_SM_COUNT);
            if (listed[i] || !text_equal(device_name(a), device_name(b)) ||
                known_or(sms, 0) != known_or(facts_number(&b->facts, FACT_SM_COUNT), 0))
                continue;
            listed[i] = true;
            POOL_PUSH(pool, cards.indices, cards.count, i);
        }
        if (cards.count)
            add_like_cards(builder, &cards, standings);
        any_low |= cards.any_low;
    }
    page_add_paragraph(builder->page, TONE_MUTED, "%sBoost can pass a peak.%s%s",
                       report->link_count ? "Peers: to the fastest one. " : "",
                       any_low ? " ! is low." : "",
                       builder->medium == MEDIUM_DOCUMENT ? "" : " --verbose shows all.");
}

/* "cuda:1 and cuda:5", "9 GPUs", or NULL if none has this verdict. */
static const char *gpus_with(struct page_builder *builder, const struct standing *standings,
                             enum verdict verdict)
{
    const char *names = NULL, *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        if (standings[i].verdict != verdict || count++ >= MOST_GPUS_NAMED)
            continue;
        names = join_if(builder->pool, names, ", ", last);
        last = device_place(builder, device->id, device->host);
    }
    return count > MOST_GPUS_NAMED ? count_of(builder->pool, (double)count, "GPU")
                                   : join_if(builder->pool, names, " and ", last);
}

void add_machine_answer(struct page_builder *builder)
{
    static const char *const openings[] = {[VERDICT_UNKNOWN] = "This machine has no verdict.",
                                           [VERDICT_OK] = "This machine is fine.",
                                           [VERDICT_WARN] = "This machine needs a look.",
                                           [VERDICT_FAIL] = "This machine has a fault."};
    const struct report *report = builder->report;
    struct pool *pool = builder->pool;
    const struct standing *standings = standings_of(builder);
    const char *failed = gpus_with(builder, standings, VERDICT_FAIL);
    const char *warned = gpus_with(builder, standings, VERDICT_WARN);
    size_t sound = 0;
    for (size_t i = 0; i < report->device_count; i++)
        sound += standings[i].verdict == VERDICT_OK;

    const char *text = openings[report->verdict];
    if (failed)
        text = pool_printf(pool, "%s Failing: %s.", text, failed);
    if (warned)
        text = pool_printf(pool, "%s Look at %s.", text, warned);
    if (report->verdict == VERDICT_OK && sound == report->device_count)
        text = pool_printf(pool, "%s %s GPUs passed.", text,
                           sound == 2 ? "Both" : pool_printf(pool, "All %zu", sound));
    else if (sound && sound < report->device_count)
        text = pool_printf(pool, "%s %zu of %zu GPUs passed.", text, sound, report->device_count);

    const struct finding *gravest = gravest_finding(report);
    if (gravest && !(gravest->severity == SEVERITY_FAIL ? failed : warned))
        text = join_if(pool, text, " ", gravest->summary);
    page_add_paragraph(builder->page, verdict_tone(report->verdict), "%s", text);
}
