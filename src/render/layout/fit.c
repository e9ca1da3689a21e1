/* The report of `fit`. */
#include "render/layout/parts.h"

#define MOST_SENTENCES 4 /* more cards than that are left to the table */
#define TIGHT_SHARE 0.95

/* Like GPUs of one machine, or one of the catalogue's cards. */
struct offer {
    const struct device *device; /* the slowest of them */
    double held, needed;
    bool live;
};

static double number(const struct device *device, const char *id)
{
    return facts_number(&device->facts, id);
}

static const char *rate_words(struct pool *pool, double tokens_per_s)
{
    return known(tokens_per_s) ? pool_strdup(pool, grouped(tokens_per_s, tokens_per_s < 20).text)
                               : "-";
}

static size_t find_offers(struct page_builder *builder, struct offer *offers)
{
    size_t count = 0;
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        double boards = number(device, FACT_BOARDS), needed = number(device, FACT_FIT_GPUS);
        struct offer *like = offers;
        while (like < offers + count && (known(boards) || !like->live || like->needed != needed ||
                                         !text_equal(like->device->name, device->name)))
            like++;
        if (like == offers + count)
            offers[count++] = (struct offer){device, 0, needed, !known(boards)};
        like->held += known(boards) ? boards * known_or(number(device, FACT_GPUS_PER_BOARD), 1) : 1;
        if (number(device, FACT_FIT_TOKENS) < number(like->device, FACT_FIT_TOKENS))
            like->device = device;
    }
    return count;
}

static void add_answer(struct page_builder *builder, const struct offer *offer, double need_bytes)
{
    struct pool *pool = builder->pool;
    const struct device *device = offer->device;
    const char *name = device_name(device), *text;
    bool fits = offer->needed <= offer->held;
    const char *needed = pool_strdup(pool, grouped(offer->needed, 0).text);
    if (!known(offer->needed)) {
        page_add_paragraph(builder->page, TONE_WARN, "The %s has %s.", name,
                           known(number(device, FACT_FIT_ROOM_BYTES))
                               ? "too little memory for any model"
                               : "memory of a size that is not known");
        return;
    }
    if (fits) {
        bool tight = need_bytes > TIGHT_SHARE * offer->needed * number(device, FACT_FIT_ROOM_BYTES);
        text = offer->held == 1 ? pool_printf(pool, "It fits on one %s", name)
                                : pool_printf(pool, "It fits on %s of the %s %s GPUs", needed,
                                              grouped(offer->held, 0).text, name);
        if (device_is_cpu(device))
            text = pool_printf(pool, "It fits in the memory of the %s", name);
        if (offer->held > 1 && offer->held == offer->needed)
            text = pool_printf(pool, "It fits across the %s %s GPUs", needed, name);
        text = join_if(pool, text, ", ", tight ? "only just" : NULL);
    } else if (device_is_cpu(device) || facts_true(&device->facts, FACT_INTEGRATED)) {
        text = pool_printf(pool, "It does not fit in the memory of the %s", name);
    } else {
        text = pool_printf(pool, "It does not fit on %s %s%s. It needs %s%s",
                           offer->held == 1 ? "one" : grouped(offer->held, 0).text, name,
                           offer->held == 1 ? "" : " GPUs", needed,
                           number(device, FACT_GPUS_PER_BOARD) > 1 ? " such GPUs" : " of them");
    }
    if (fits && known(number(device, FACT_FIT_TOKENS)))
        text = pool_printf(pool, "%s, at up to %s tokens a second", text,
                           rate_words(pool, number(device, FACT_FIT_TOKENS)));
    if (!fits && number(device, FACT_FIT_CONTEXT) >= 512)
        text = pool_printf(pool, "%s; on one, the context can be %s tokens", text,
                           grouped(number(device, FACT_FIT_CONTEXT), 0).text);
    page_add_paragraph(builder->page, fits ? TONE_OK : TONE_WARN, "%s.", text);
}

/* Engines also split a model over unlike GPUs. */
static void add_mixed_answer(struct page_builder *builder, const struct offer *offers, size_t count,
                             double need_bytes)
{
    double room_bytes = 0;
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        if (!offer->live || device_is_cpu(offer->device))
            continue;
        if (offer->needed <= offer->held)
            return;
        room_bytes += offer->held * known_or(number(offer->device, FACT_FIT_ROOM_BYTES), 0);
    }
    if (room_bytes >= need_bytes)
        page_add_paragraph(builder->page, TONE_OK, "It fits across this machine's GPUs together.");
}

static void add_needs(struct page_builder *builder, const struct facts *model)
{
    struct page *page = builder->page;
    double weights = facts_number(model, FACT_LLM_WEIGHT_BYTES);
    double cache = facts_number(model, FACT_LLM_CACHE_BYTES);
    double parameters = facts_number(model, FACT_LLM_PARAMETERS);
    double active = facts_number(model, FACT_LLM_ACTIVE);
    const char *format = facts_text(model, FACT_LLM_FORMAT);
    page_add_paragraph(
        page, TONE_PLAIN, "%s needs %s: %s of weights, and %s of KV cache for %s tokens.",
        facts_text(model, FACT_LLM_NAME), page_quantity(page, weights + cache, UNIT_BYTES),
        page_quantity(page, weights, UNIT_BYTES), page_quantity(page, cache, UNIT_BYTES),
        grouped(facts_number(model, FACT_LLM_CONTEXT), 0).text);
    page_add_paragraph(page, TONE_PLAIN,
                       "It has %s billion parameters%s, in %s at %s bits each. A token reads %s.",
                       grouped(parameters / 1e9, parameters < 1e10 ? 2 : 1).text,
                       known(active) ? pool_printf(page->pool, " (%s billion active)",
                                                   grouped(active / 1e9, 1).text)
                                     : "",
                       format ? format : "a format", grouped(8 * weights / parameters, 2).text,
                       page_quantity(page, facts_number(model, FACT_LLM_READ_BYTES), UNIT_BYTES));
}

static void add_offers(struct page_builder *builder, const struct offer *offers, size_t count)
{
    struct page *page = builder->page;
    const char *titles[] = {NULL, "memory", "GPUs", "bandwidth", NULL, "tokens/s", "when full"};
    struct table *table = page_add_table(page, TABLE_FIGURES, "lrrrlrr", titles);
    bool split = false;
    for (const struct offer *offer = offers; offer < offers + count; offer++) {
        const struct device *device = offer->device;
        const char *card = facts_text(&device->facts, FACT_CARD);
        struct row *row = table_add_row(table, card ? card : device_name(device));
        row_add_quantity(row, TONE_PLAIN, number(device, FACT_MEMORY_BYTES), UNIT_BYTES);
        row_add_text(row, offer->needed <= offer->held ? TONE_OK : TONE_WARN,
                     known(offer->needed) ? grouped(offer->needed, 0).text : "-");
        row_add_quantity(row, TONE_PLAIN, number(device, FACT_FIT_BANDWIDTH), UNIT_BYTES_PER_S);
        row_add_text(row, TONE_MUTED,
                     facts_true(&device->facts, FACT_FIT_MEASURED) ? "measured" : "peak");
        row_add_text(row, TONE_PLAIN, rate_words(page->pool, number(device, FACT_FIT_TOKENS)));
        row_add_text(row, TONE_PLAIN, rate_words(page->pool, number(device, FACT_FIT_TOKENS_FULL)));
        split |= offer->needed > 1;
    }
    bool sparse = facts_find(&builder->report->facts, FACT_LLM_ACTIVE);
    page_add_paragraph(
        page, TONE_MUTED,
        "Tokens a second are the most that the bandwidth allows one user, with the context empty "
        "and full. llama.cpp %s.%s",
        sparse ? "may reach only a third of that with a mixture of experts"
               : "usually reaches 60 to 85% of that, and less on HBM cards",
        split ? " GPUs that split the layers take turns, so they add no speed; tensor parallelism "
                "can."
              : "");
}

void add_fit(struct page_builder *builder)
{
    const struct facts *model = &builder->report->facts;
    if (!facts_text(model, FACT_LLM_NAME))
        return;
    double need_bytes =
        facts_number(model, FACT_LLM_WEIGHT_BYTES) + facts_number(model, FACT_LLM_CACHE_BYTES);
    struct offer *offers =
        pool_alloc(builder->pool, builder->report->device_count * sizeof(*offers));
    size_t count = find_offers(builder, offers);
    add_mixed_answer(builder, offers, count, need_bytes);
    for (size_t i = 0; i < count && count <= MOST_SENTENCES; i++)
        add_answer(builder, &offers[i], need_bytes);
    add_needs(builder, model);
    if (count && !(builder->quiet && count <= MOST_SENTENCES))
        add_offers(builder, offers, count);
}
