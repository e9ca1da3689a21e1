#include "model/ids.h"

#include "base/common.h"
#include "base/units.h"

#define BOARD_PREFIX "board."

#define FACT(constant, id, ...) const char constant[] = id;
#include "model/causes.def"
#include "model/conditions.def"
#include "model/facts.def"
#include "model/peaks.def"
#undef FACT

#define FACT(constant, text, words, ...)                                                           \
    {.id = constant, .label = words, .prominence = __VA_ARGS__},

const struct fact_kind fact_kinds[] = {
#include "model/facts.def"
    {.prominence = SHOWN_IN_TABLES},
};

const struct fact_kind condition_kinds[] = {
#include "model/conditions.def"
    {.prominence = SHOWN_IN_DETAIL},
};

const struct fact_kind peak_kinds[] = {
#include "model/peaks.def"
    {.prominence = SHOWN_ALWAYS},
};

const struct fact_kind cause_kinds[] = {
#include "model/causes.def"
    {.prominence = SHOWN_ALWAYS},
};

static const struct fact_kind *find(const struct fact_kind *kind, const char *id)
{
    while (kind->id && !(id && *id == *kind->id && text_equal(kind->id, id)))
        kind++;
    return kind;
}

const struct fact_kind *fact_kind(const char *id)
{
    return find(fact_kinds, id);
}

const struct fact_kind *condition_kind(const char *id)
{
    return find(condition_kinds, id);
}

const struct fact_kind *peak_kind(const char *id)
{
    return find(peak_kinds, id);
}

const struct fact_kind *cause_kind(const char *id)
{
    return find(cause_kinds, id);
}

const char *peak_id_for_board(struct pool *pool, const char *id)
{
    return pool_printf(pool, BOARD_PREFIX "%s", id);
}

const char *peak_id_within_board(const char *id)
{
    return text_starts(id, BOARD_PREFIX) ? id + strlen(BOARD_PREFIX) : NULL;
}
