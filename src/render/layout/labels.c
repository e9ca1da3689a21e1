/* The words for ids and values. */
#include <ctype.h>

#include "render/layout/parts.h"

#define MOST_CONDITIONS_SHOWN 90

const char *join_if(struct pool *pool, const char *list, const char *separator, const char *item)
{
    return item ? pool_join(pool, list, separator, item) : list;
}

const char *with_figure(struct page *page, const char *list, const char *label, double value,
                        const char *unit)
{
    const char *figure = pool_join(page->pool, label, " ", page_quantity(page, value, unit));
    return known(value) ? pool_join(page->pool, list, ", ", figure) : list;
}

const char *count_of(struct pool *pool, double count, const char *noun)
{
    return pool_printf(pool, "%s %s%s", grouped(count, 0).text, noun, count == 1 ? "" : "s");
}

static bool is_prominent(const struct fact_kind *kind, const struct fact *fact,
                         enum prominence least)
{
    if (kind->prominence != SHOWN_UNLESS_ZERO)
        return kind->prominence >= least;
    return least <= SHOWN_IN_DETAIL || fact->number != 0;
}

static char *spaced(struct page *page, const char *id, char separator)
{
    char *words = pool_strdup(page->pool, id);
    for (char *at = words; (at = strchr(at, separator));)
        *at = ' ';
    return words;
}

const char *capitalised(struct page *page, const char *text)
{
    char *words = pool_strdup(page->pool, text);
    words[0] = (char)toupper((unsigned char)words[0]);
    return words;
}

const char *fact_label(struct page *page, const char *id)
{
    const char *label = fact_kind(id)->label;
    return label ? label : capitalised(page, spaced(page, id, '_'));
}

static const char *number_text(struct page *page, double number, const struct fact_kind *kind)
{
    struct pool *pool = page->pool;
    switch (kind->style) {
    case AS_INDEX:
        return pool_printf(pool, "%.0f", number);
    case AS_LANES:
        return pool_printf(pool, "x%.0f", number);
    case AS_STATE:
        return pool_printf(pool, "P%.0f", number);
    case AS_PARAMETERS:
        return pool_printf(pool, "%s billion parameters", grouped(number / 1e9, 1).text);
    case AS_PIN_RATE:
        return pool_printf(pool, "%s Gbps", grouped(number / 1e9, 2).text);
    case AS_COUNT_OR_NONE:
        return number == 0 ? "none" : page_quantity(page, number, NULL);
    default:
        return page_quantity(page, number, kind->unit);
    }
}

static const char *value_text(struct page *page, const struct fact *fact,
                              const struct fact_kind *kind)
{
    if (fact->type == FACT_IS_TEXT)
        return fact->text;
    if (fact->type == FACT_IS_NUMBER)
        return number_text(page, fact->number, kind);
    if (kind->style == AS_SWITCH)
        return fact->number != 0 ? "on" : "off";
    return fact->number != 0 ? "yes" : "no";
}

const char *fact_value(struct page *page, const struct fact *fact)
{
    return value_text(page, fact, fact_kind(fact->id));
}

struct facts facts_to_show(struct page_builder *builder, const struct facts *facts)
{
    struct facts shown = {.pool = builder->pool};
    for (const struct fact_kind *kind = fact_kinds; kind->id; kind++) {
        const struct fact *fact = facts_find(facts, kind->id);
        if (fact && is_prominent(kind, fact, builder->detailed ? SHOWN_IN_DETAIL : SHOWN_IN_TABLES))
            POOL_PUSH(builder->pool, shown.items, shown.count, *fact);
    }
    for (size_t i = 0; i < facts->count; i++)
        if (!fact_kind(facts->items[i].id)->id)
            POOL_PUSH(builder->pool, shown.items, shown.count, facts->items[i]);
    return shown;
}

/* `phrase`, with the words for this condition if it has any. */
static const char *with_condition(struct page *page, const char *phrase,
                                  const struct fact *condition, const struct fact_kind *kind)
{
    const char *value = value_text(page, condition, kind), *words;
    const char *gap = kind->label ? strchr(kind->label, '#') : NULL;
    if (gap)
        words = pool_printf(page->pool, "%.*s%s%s", (int)(gap - kind->label), kind->label, value,
                            gap + 1);
    else if (kind->label)
        words = condition->number != 0 ? kind->label : NULL;
    else
        words = pool_join(page->pool, spaced(page, condition->id, '_'), " ", value);
    return join_if(page->pool, phrase, ", ", words);
}

const char *conditions_phrase(struct page *page, const struct facts *conditions,
                              enum prominence which)
{
    const char *phrase = NULL;
    for (const struct fact_kind *kind = condition_kinds; kind->id; kind++) {
        const struct fact *condition = facts_find(conditions, kind->id);
        if (condition && is_prominent(kind, condition, SHOWN_ALWAYS) == (which == SHOWN_ALWAYS))
            phrase = with_condition(page, phrase, condition, kind);
    }
    size_t most = which == SHOWN_ALWAYS ? 0 : min_size(conditions->count, MOST_CONDITIONS_SHOWN);
    for (size_t i = 0; i < most; i++) {
        const struct fact_kind *kind = condition_kind(conditions->items[i].id);
        if (!kind->id)
            phrase = with_condition(page, phrase, &conditions->items[i], kind);
    }
    return phrase;
}

const char *peak_label(struct page *page, const char *id)
{
    const char *of_one_gpu = peak_id_within_board(id);
    id = of_one_gpu ? of_one_gpu : id;
    const char *words = peak_kind(id)->label ? peak_kind(id)->label : id;
    return of_one_gpu ? pool_printf(page->pool, "%s, whole board", words) : words;
}

const char *cause_label(struct page *page, const char *cause)
{
    const char *label = cause_kind(cause)->label;
    return label ? label : spaced(page, cause, '-');
}

const char *exact_quantity(struct page *page, double value, const char *unit,
                           enum unit_system units)
{
    bool rate = text_equal(unit, UNIT_BYTES_PER_S);
    if (!(value >= 1e9) || !(rate || text_equal(unit, UNIT_FLOPS) || text_equal(unit, UNIT_OPS)))
        return page_text(page, quantity_in(value, unit, units).text);

    bool tera = !rate && value >= 1e12, binary = rate && units == UNITS_IEC;
    double scaled = value / (tera ? 1e12 : binary ? (double)GIB : 1e9);
    int decimals = scaled >= 1000 ? 0 : scaled >= (rate ? 50 : 100) ? 1 : scaled >= 10 ? 2 : 3;
    return pool_printf(page->pool, "%s %s%s", grouped(scaled, decimals).text,
                       tera ? "T" : (binary ? "Gi" : "G"), unit);
}

struct measurements in_reading_order(struct page *page, const struct measurements *list)
{
    const struct measurement_kind **kinds =
        (const struct measurement_kind **)pool_alloc(page->pool, list->count * sizeof(void *));
    for (size_t i = 0; i < list->count; i++)
        kinds[i] = measurement_kind(list->items[i]->id);

    /* Ids of a later release have the neutral kind, which comes last. */
    struct measurements sorted = {.pool = page->pool};
    for (size_t k = 0; k <= measurement_kind_count; k++)
        for (size_t i = 0; i < list->count; i++)
            if (kinds[i] == &measurement_kinds[k])
                POOL_PUSH(page->pool, sorted.items, sorted.count, list->items[i]);
    return sorted;
}

enum tone verdict_tone(enum verdict verdict)
{
    static const enum tone tones[] = {[VERDICT_UNKNOWN] = TONE_INFO,
                                      [VERDICT_OK] = TONE_OK,
                                      [VERDICT_WARN] = TONE_WARN,
                                      [VERDICT_FAIL] = TONE_FAIL};
    return tones[verdict];
}

const char *verdict_word(enum verdict verdict)
{
    static const char *const words[] = {
        [VERDICT_OK] = "ok", [VERDICT_WARN] = "WARN", [VERDICT_FAIL] = "FAIL"};
    return words[verdict];
}
