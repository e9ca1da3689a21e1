#include "import/merge.h"

#define MOST_REPEATS 64 /* with the extremes that are kept after REPEATS_KEPT_WHOLE */
#define THROTTLES_MOST_BYTES 400

static bool same_fact(const struct fact *a, const struct fact *b)
{
    return a && (b->type == FACT_IS_TEXT ? text_equal(a->text, b->text) : a->number == b->number);
}

void merge_fact(struct facts *to, const struct fact *fact)
{
    const struct fact *old = facts_find(to, fact->id);
    if (same_fact(old, fact) || (old && text_equal(fact->id, FACT_RECOVERY_ACTION) &&
                                 text_equal(fact->text, RECOVERY_NONE)))
        return;
    if (!old || fact_kind(fact->id)->merge !=
                    (old->number > fact->number ? MERGE_KEEP_HIGHER : MERGE_KEEP_LOWER))
        facts_set(to, fact);
}

static const char *const slowdowns[] = {THROTTLE_THERMAL, THROTTLE_HARDWARE_THERMAL,
                                        THROTTLE_HARDWARE_SLOWDOWN, THROTTLE_POWER_BRAKE};

static bool is_slowed(const struct facts *facts)
{
    for (size_t i = 0; i < ARRAY_SIZE(slowdowns); i++)
        if (facts_has_word(facts, FACT_THROTTLE, slowdowns[i]))
            return true;
    return false;
}

void merge_throttle(struct facts *to, const char *word)
{
    const char *words = facts_text(to, FACT_THROTTLE);
    bool kept = !words || strlen(words) < THROTTLES_MOST_BYTES;
    for (size_t i = 0; i < ARRAY_SIZE(slowdowns); i++)
        kept |= text_equal(word, slowdowns[i]);
    if (kept)
        facts_add_word(to, FACT_THROTTLE, word, SOURCE_LOG);
}

/* Every reason is kept, but for "idle", which would excuse those of the other sample. */
static void merge_throttles(struct facts *to, const struct fact *later, struct pool *scratch)
{
    const char *earlier = facts_text(to, FACT_THROTTLE);
    char *words = pool_printf(scratch, "%s, %s", earlier, later->text);
    struct facts both = {.pool = scratch};
    for (const char *word; (word = strsep(&words, ", "));)
        if (*word && !text_equal(word, THROTTLE_NONE) && !text_equal(word, THROTTLE_IDLE))
            merge_throttle(&both, word);
    merge_fact(to, both.count ? both.items : later);
}

/* An idle link may drop lanes, so only a sample under load can clear a narrow one. */
static bool keeps_width(const struct facts *to, const struct facts *from)
{
    double earlier = facts_number(to, FACT_PCIE_WIDTH), later = facts_number(from, FACT_PCIE_WIDTH);
    double earlier_use = facts_number(to, FACT_UTILIZATION);
    double later_use = facts_number(from, FACT_UTILIZATION);
    if (earlier < later)
        return !(earlier_use == 0 && later_use > 0);
    return known(earlier) && earlier_use > 0 && later_use == 0;
}

void merge_facts(struct facts *to, const struct facts *from)
{
    bool keep_instant = is_slowed(to) && !is_slowed(from), keep_width = keeps_width(to, from);
    for (const struct fact *fact = from->items; fact && fact < from->items + from->count; fact++) {
        const struct fact *old = facts_find(to, fact->id);
        bool kept = text_equal(fact->id, FACT_PCIE_WIDTH)
                        ? keep_width
                        : keep_instant && fact_kind(fact->id)->merge == MERGE_WITH_ITS_INSTANT;
        if (old && (kept || same_fact(old, fact)))
            continue;
        if (old && text_equal(fact->id, FACT_THROTTLE))
            merge_throttles(to, fact, from->pool);
        else
            merge_fact(to, fact);
    }
}

static void copy_row(struct measurement *to, const struct measurement *from)
{
    to->status = from->status;
    to->reason = pool_strdup(to->pool, from->reason);
    to->value = from->value;
    to->counts = from->counts; /* these four are static */
    to->tool = from->tool;
    to->x_label = from->x_label;
    to->x_unit = from->x_unit;
    facts_set_all(&to->conditions, &from->conditions);
    for (size_t i = 0; i < from->point_count; i++)
        measurement_add_point(to, from->series[i]->x, from->series[i]->value);
}

/* Whether `row` has this id, or had it before merge_row gave it a suffix. */
static bool is_repeat(const struct measurement *row, const char *id)
{
    const char *variant = measurement_added_variant(row->id, id);
    return text_equal(row->id, id) || text_starts(variant, "run ") ||
           text_equal(variant, row->tool);
}

/* Such rows are judged alike, so only their values tell them apart. */
static bool taken_alike(const struct measurement *a, const struct measurement *b)
{
    if (a->tool != b->tool || a->status != b->status || a->counts != b->counts ||
        a->conditions.count != b->conditions.count)
        return false;
    for (size_t i = 0; i < b->conditions.count; i++)
        if (!same_fact(facts_find(&a->conditions, b->conditions.items[i].id),
                       &b->conditions.items[i]))
            return false;
    return true;
}

/* The earlier rows of an id, with which a new one is compared. */
struct repeats {
    size_t count, by_its_tool;
    bool has_copy, has_alike;
    struct measurement *lowest, *highest; /* of the like ones past REPEATS_KEPT_WHOLE */
    double least, most;                   /* of all like ones */
};

static struct repeats repeats_of(const struct measurements *rows, const struct measurement *row)
{
    struct repeats repeats = {.least = INFINITY, .most = -INFINITY};
    for (size_t i = 0; i < rows->count; i++) {
        struct measurement *other = rows->items[i];
        if (!is_repeat(other, row->id))
            continue;
        struct measurement *spare = ++repeats.count > REPEATS_KEPT_WHOLE ? other : NULL;
        repeats.by_its_tool += other->tool == row->tool;
        if (!taken_alike(other, row))
            continue;
        repeats.has_alike = true;
        repeats.has_copy |= row->status == STATUS_OK ? other->value == row->value
                                                     : text_equal(other->reason, row->reason);
        if (other->value < repeats.least) {
            repeats.least = other->value;
            repeats.lowest = spare;
        }
        if (other->value > repeats.most) {
            repeats.most = other->value;
            repeats.highest = spare;
        }
    }
    return repeats;
}

/* An exact copy is taken for a quotation. Both extremes are kept, as either can be a fault. */
static void merge_row(struct measurements *rows, const struct measurement *row,
                      struct omissions *omissions)
{
    struct repeats repeats = repeats_of(rows, row);
    if (repeats.has_copy)
        return;
    if (repeats.count >= REPEATS_KEPT_WHOLE && repeats.has_alike) {
        bool lower = row->value < repeats.least, higher = repeats.most < row->value;
        struct measurement *outdone = lower ? repeats.lowest : higher ? repeats.highest : NULL;
        bool replaces = outdone && repeats.least < repeats.most;
        if (replaces)
            copy_row(measurements_add(rows, outdone->id), row);
        if (replaces || !(lower || higher)) {
            omissions->harmless++;
            return;
        }
    }
    if (repeats.count >= MOST_REPEATS) {
        omissions->unread++;
        return;
    }

    const char *id = row->id;
    if (repeats.by_its_tool)
        id = measurement_id_with(rows->pool, id,
                                 pool_printf(rows->pool, "run %zu", repeats.count + 1));
    else if (repeats.count)
        id = measurement_id_with(rows->pool, id, row->tool);
    copy_row(measurements_add(rows, id), row);
}

void merge_rows(struct measurements *to, const struct measurements *from,
                struct omissions *omissions)
{
    for (size_t i = 0; i < from->count; i++)
        merge_row(to, from->items[i], omissions);
}

void merge_links(struct link *to, const struct link *from, struct omissions *omissions)
{
    if (from->path && !text_equal(to->path, from->path) &&
        (!to->path || link_nvlink_count(from) <= link_nvlink_count(to)))
        to->path = pool_strdup(to->facts.pool, from->path);
    if (from->peer_access != ANSWER_UNKNOWN && to->peer_access != ANSWER_NO)
        to->peer_access = from->peer_access;
    merge_rows(&to->measurements, &from->measurements, omissions);
}
