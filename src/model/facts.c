#include "model/facts.h"

struct fact *facts_find(const struct facts *facts, const char *id)
{
    for (size_t i = 0; i < facts->count; i++)
        if (text_equal(facts->items[i].id, id))
            return &facts->items[i];
    return NULL;
}

void facts_set(struct facts *facts, const struct fact *fact)
{
    if (fact->type == FACT_IS_TEXT ? !fact->text : !known(fact->number))
        return;

    struct fact *old = facts_find(facts, fact->id), copy = *fact;
    copy.id = old ? old->id : pool_strdup(facts->pool, fact->id);
    copy.text = pool_strdup(facts->pool, fact->text);
    copy.source = pool_strdup(facts->pool, fact->source);
    if (old)
        *old = copy;
    else
        POOL_PUSH(facts->pool, facts->items, facts->count, copy);
}

void facts_set_number(struct facts *facts, const char *id, double number, const char *source)
{
    facts_set(facts, &(struct fact){id, FACT_IS_NUMBER, number, NULL, source});
}

void facts_set_text(struct facts *facts, const char *id, const char *text, const char *source)
{
    facts_set(facts, &(struct fact){id, FACT_IS_TEXT, UNKNOWN, text, source});
}

void facts_set_flag(struct facts *facts, const char *id, bool flag, const char *source)
{
    facts_set(facts, &(struct fact){id, FACT_IS_FLAG, flag, NULL, source});
}

void facts_set_all(struct facts *facts, const struct facts *from)
{
    for (size_t i = 0; i < from->count; i++)
        facts_set(facts, &from->items[i]);
}

void facts_remove(struct facts *facts, const char *id)
{
    struct fact *fact = facts_find(facts, id);
    if (!fact)
        return;
    facts->count--;
    memmove(fact, fact + 1, (size_t)(facts->items + facts->count - fact) * sizeof(*fact));
}

double facts_number(const struct facts *facts, const char *id)
{
    const struct fact *fact = facts_find(facts, id);
    return fact && fact->type == FACT_IS_NUMBER ? fact->number : UNKNOWN;
}

const char *facts_text(const struct facts *facts, const char *id)
{
    const struct fact *fact = facts_find(facts, id);
    return fact ? fact->text : NULL;
}

bool facts_true(const struct facts *facts, const char *id)
{
    const struct fact *fact = facts_find(facts, id);
    return fact && fact->type == FACT_IS_FLAG && fact->number != 0;
}

bool facts_false(const struct facts *facts, const char *id)
{
    const struct fact *fact = facts_find(facts, id);
    return fact && fact->type == FACT_IS_FLAG && fact->number == 0;
}

bool facts_has_word(const struct facts *facts, const char *id, const char *word)
{
    for (const char *at = facts_text(facts, id); at && *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(word) && text_starts(at, word))
            return true;
        at += length;
    }
    return false;
}

void facts_add_word(struct facts *facts, const char *id, const char *word, const char *source)
{
    if (!facts_has_word(facts, id, word))
        facts_set_text(facts, id, pool_join(facts->pool, facts_text(facts, id), ", ", word),
                       source);
}
