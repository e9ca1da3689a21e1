#include "model/kinds.h"

#include <ctype.h>

#include "base/units.h"
#include "model/ids.h"

#define RATE UNIT_BYTES_PER_S
#define TRAFFIC "bytes read plus bytes written"
#define USEFUL "bytes that the kernel asks for, read plus written"
#define ONE_WAY "bytes copied, counted once"
#define BOTH_WAYS "bytes copied, both directions added"
#define FMA "a multiply-add is 2 operations"
#define DENSE "dense; a multiply-add is 2 operations"
#define SPARSE "2:4 sparse; the skipped zeros count too, so dense work gets half"
#define LOAD "one dependent load"

#define KIND(constant, id, ...) const char constant[] = id;
#include "model/kinds.def"
#undef KIND

const struct measurement_kind measurement_kinds[] = {
#define KIND(constant, text, words, its_unit, ...)                                                 \
    {.id = constant,                                                                               \
     .id_length = sizeof(text) - 1,                                                                \
     .label = words,                                                                               \
     .unit = its_unit,                                                                             \
     .counts = __VA_ARGS__},
#include "model/kinds.def"
#undef KIND
    {.headline = true}, /* The neutral kind. */
};

const size_t measurement_kind_count = ARRAY_SIZE(measurement_kinds) - 1;

const struct measurement_kind *measurement_kind(const char *id)
{
    if (!id)
        return &measurement_kinds[measurement_kind_count];

    size_t length = strcspn(id, "@");
    const struct measurement_kind *kind = measurement_kinds;
    while (kind->id && (kind->id_length != length || strncmp(kind->id, id, length) != 0))
        kind++;
    return kind;
}

bool measurement_is(const char *id, const char *kind_id)
{
    return text_starts(id, kind_id) && strcspn(id, "@") == strlen(kind_id);
}

const char *measurement_variant(const char *id)
{
    const char *at = strchr(id, '@');
    return at ? at + 1 : NULL;
}

const char *measurement_id_with(struct pool *pool, const char *id, const char *variant)
{
    return pool_join(pool, id, measurement_variant(id) ? ", " : "@", variant);
}

const char *measurement_added_variant(const char *id, const char *base_id)
{
    const char *joint = measurement_variant(base_id) ? ", " : "@";
    size_t length = strlen(base_id);
    return text_starts(id, base_id) && text_starts(id + length, joint) ? id + length + strlen(joint)
                                                                       : NULL;
}

const char *measurement_own_label(struct pool *pool, const char *id)
{
    const char *label = measurement_kind(id)->label, *variant = measurement_variant(id);
    if (!label)
        return id;
    return variant ? pool_printf(pool, "%s (%s)", label, variant) : label;
}

const char *measurement_full_label(struct pool *pool, const char *id)
{
    return pool_join(pool, measurement_kind(measurement_kind(id)->parent)->label, ", ",
                     measurement_own_label(pool, id));
}

bool measurement_same_group(const char *id, const char *other_id)
{
    size_t length = strcspn(id, ".");
    return length == strcspn(other_id, ".") && strncmp(id, other_id, length) == 0;
}

const char *measurement_group_heading(struct pool *pool, const char *id)
{
    char *heading = pool_strndup(pool, id, strcspn(id, "."));
    heading[0] = (char)toupper((unsigned char)heading[0]);
    return heading;
}
