/* What was examined and what was not. Checks that came out alike are said once. */
#include "model/checks.h"

#include <stdlib.h>

#include "render/layout/parts.h"

#define MOST_PLACES_IN_A_SENTENCE 4
#define MOST_PLACES_IN_A_TABLE 40
#define MOST_CLAUSES 8
#define MOST_LABELS 32
#define MOST_BARE_LABELS 6
#define TWO_LINES 160

struct entry {
    const struct check *check;
    size_t rank, order; /* in the table of kinds, and in the report */
};

/* The checks of one id that have one status and one reason. */
struct outcome {
    const struct entry *entries;
    size_t count;
    bool everywhere; /* no check of that id came out otherwise */
};

struct outcomes {
    struct outcome *items;
    size_t count;
};

const char *check_label(const char *id)
{
    const struct check_kind *kind = check_kind(id);
    return kind ? kind->label : id;
}

static int by_number(size_t a, size_t b)
{
    return (a > b) - (a < b);
}

static int by_words(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_outcome(const struct entry *left, const struct entry *right)
{
    const struct check *a = left->check, *b = right->check;
    int order = by_number(left->rank, right->rank);
    order = order ? order : by_words(a->id, b->id);
    order = order ? order : by_number(b->status, a->status);
    order = order ? order : by_number(b->needed, a->needed);
    return order ? order : by_words(a->reason, b->reason);
}

static int by_outcome_then_order(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = by_outcome(a, b);
    return order ? order : by_number(a->order, b->order);
}

static struct outcomes outcomes_of(struct page_builder *builder)
{
    size_t count = builder->report->check_count;
    struct entry *entries = pool_alloc(builder->pool, count * sizeof(*entries));
    for (size_t i = 0; i < count; i++) {
        const struct check *check = builder->report->checks[i];
        const struct check_kind *kind = check_kind(check->id);
        entries[i] = (struct entry){check, kind ? (size_t)(kind - check_kinds) : SIZE_MAX, i};
    }
    qsort(entries, count, sizeof(*entries), by_outcome_then_order);

    struct outcomes outcomes = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_outcome(&entries[first], &entries[end]) == 0)
            end++;
        const char *id = entries[first].check->id;
        bool others = (first > 0 && text_equal(entries[first - 1].check->id, id)) ||
                      (end < count && text_equal(entries[end].check->id, id));
        POOL_PUSH(builder->pool, outcomes.items, outcomes.count,
                  (struct outcome){entries + first, end - first, !others});
    }
    return outcomes;
}

/* "cuda:1, cuda:2 and 3 more", or NULL where they have no place. */
static const char *places_of(struct page_builder *builder, const struct outcome *outcome,
                             size_t most)
{
    const char *places = NULL;
    for (size_t i = 0; i < min_size(outcome->count, most); i++) {
        const struct check *check = outcome->entries[i].check;
        places =
            join_if(builder->pool, places, ", ", device_place(builder, check->device, check->host));
    }
    if (places && outcome->count > most)
        return pool_printf(builder->pool, "%s and %s more", places,
                           grouped((double)(outcome->count - most), 0).text);
    return places;
}

const char *passed_sentence(struct page_builder *builder)
{
    size_t passed = 0, count = builder->report->check_count;
    for (size_t i = 0; i < count; i++)
        passed += builder->report->checks[i]->status == CHECK_PASSED;
    if (passed == 0)
        return NULL;
    return pool_printf(builder->pool, "%s%s passed.", passed == count && count > 2 ? "All " : "",
                       count_of(builder->pool, (double)passed, "check"));
}

/* "power and cooling on cuda:1 (the driver's sensors cannot be read)" */
struct clause {
    const char *labels, *last_label, *places, *reason;
    size_t label_count;
};

/* Returns false if there is no room for it. */
static bool add_to_its_clause(struct page_builder *builder, struct clause clauses[MOST_CLAUSES],
                              const struct check *check, const char *places)
{
    struct clause *clause = clauses, *end = clauses + MOST_CLAUSES;
    while (clause < end && clause->label_count &&
           (by_words(clause->reason, check->reason) || by_words(clause->places, places)))
        clause++;
    if (clause == end || clause->label_count == MOST_LABELS)
        return false;

    if (clause->label_count++)
        clause->labels = pool_join(builder->pool, clause->labels, ", ", clause->last_label);
    clause->last_label = check_label(check->id);
    clause->places = places;
    clause->reason = check->reason;
    return true;
}

/* A reason is given where the verdict waits for the check, or where one command would make it. */
static bool keeps_its_reason(const struct check *check)
{
    return check->needed || text_starts(check->reason, "run ");
}

static const char *unchecked_in_words(struct page_builder *builder, bool in_full)
{
    struct pool *pool = builder->pool;
    struct outcomes outcomes = outcomes_of(builder);
    struct clause clauses[MOST_CLAUSES] = {0};
    bool all_named = true;
    const char *others = NULL;
    size_t other_count = 0;

    /* Those that withhold the verdict come first. */
    for (int needed = 1; needed >= 0; needed--) {
        for (size_t i = 0; i < outcomes.count; i++) {
            const struct outcome *outcome = &outcomes.items[i];
            const struct check *check = outcome->entries->check;
            if (check->status != CHECK_NOT_CHECKED || check->needed != needed)
                continue;
            const char *places =
                outcome->everywhere ? NULL : places_of(builder, outcome, MOST_PLACES_IN_A_SENTENCE);
            if (in_full || keeps_its_reason(check))
                all_named &= add_to_its_clause(builder, clauses, check, places);
            else if (++other_count <= MOST_BARE_LABELS)
                others = pool_join(pool, others, "; ",
                                   join_if(pool, check_label(check->id), " on ", places));
        }
    }

    const char *list = NULL;
    for (size_t i = 0; i < MOST_CLAUSES && clauses[i].label_count; i++) {
        const struct clause *clause = &clauses[i];
        const char *text = pool_join(pool, clause->labels, " and ", clause->last_label);
        text = join_if(pool, text, " on ", clause->places);
        if (clause->reason)
            text = pool_printf(pool, "%s (%s)", text, clause->reason);
        list = pool_join(pool, list, "; ", text);
    }
    list = join_if(pool, list, "; ", others);
    const char *more = !all_named || other_count > MOST_BARE_LABELS
                           ? "; and more, which --verbose lists"
                       : others && !builder->detailed ? " (--verbose says why)"
                                                      : "";
    return list ? pool_printf(pool, "Not checked: %s%s.", list, more) : NULL;
}

const char *not_checked_sentence(struct page_builder *builder)
{
    const char *full = unchecked_in_words(builder, true);
    bool too_long = full && strlen(full) > TWO_LINES && !builder->verbose && !builder->is_fleet;
    return too_long ? unchecked_in_words(builder, false) : full;
}

static void add_outcome(struct page_builder *builder, struct table *table,
                        const struct outcome *outcome)
{
    static const struct {
        const char *word;
        enum tone tone;
    } looks[] = {[CHECK_NOT_CHECKED] = {"not checked", TONE_MUTED},
                 [CHECK_PASSED] = {"passed", TONE_OK},
                 [CHECK_WARNED] = {"WARN", TONE_WARN},
                 [CHECK_FAILED] = {"FAIL", TONE_FAIL}};
    const struct check *check = outcome->entries->check;
    const char *detail = NULL;
    if (!outcome->everywhere || (outcome->count == 1 && builder->report->device_count > 1))
        detail = places_of(builder, outcome, MOST_PLACES_IN_A_TABLE);
    else if (outcome->count > 1)
        detail = pool_printf(builder->pool, "all %s", grouped((double)outcome->count, 0).text);
    detail = join_if(builder->pool, detail, ": ", check->reason);
    if (check->needed)
        detail = pool_join(builder->pool, detail, "; ", "the verdict needs it");

    struct row *row = table_add_row(table, check_label(check->id));
    row_add_text(row, looks[check->status].tone, looks[check->status].word);
    row_add_text(row, TONE_MUTED, detail);
}

void add_checks(struct page_builder *builder)
{
    struct outcomes outcomes = outcomes_of(builder);
    if (outcomes.count == 0)
        return;

    page_add(builder->page, BLOCK_TITLE, "Checks");
    struct table *table = page_add_table(builder->page, TABLE_FIGURES, "lll", NULL);
    for (size_t i = 0; i < outcomes.count; i++)
        add_outcome(builder, table, &outcomes.items[i]);
    table_drop_empty_columns(table);
}
