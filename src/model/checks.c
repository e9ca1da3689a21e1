#include "model/checks.h"

#include "model/ids.h"

#define FIGURES(family) FAMILY_BIT(FAMILY_##family)
#define NO_SENSORS "the driver's sensors cannot be read"

#define CHECK_KIND(constant, id, ...) const char constant[] = id;
#include "model/checks.def"
#undef CHECK_KIND

#define SECTION(heading)
#define FINDING(constant, id, ...) const char constant[] = id;
#include "model/findings.def"
#undef FINDING

static const struct {
    const char *id, *check_id;
} findings[] = {
#define FINDING(constant, id, check_id, ...) {constant, check_id},
#include "model/findings.def"
#undef FINDING
};

const struct check_kind check_kinds[] = {
#define CHECK_KIND(constant, text, passes_on, words, ...)                                          \
    {.id = constant, .label = words, .subject = __VA_ARGS__},
#include "model/checks.def"
#undef CHECK_KIND
};

const size_t check_kind_count = ARRAY_SIZE(check_kinds);

const struct check_kind *check_kind(const char *id)
{
    for (size_t i = 0; i < check_kind_count; i++)
        if (text_equal(check_kinds[i].id, id))
            return &check_kinds[i];
    return NULL;
}

const struct check_kind *check_kind_of_finding(const char *finding_id)
{
    for (size_t i = 0; i < ARRAY_SIZE(findings); i++)
        if (text_equal(findings[i].id, finding_id))
            return check_kind(findings[i].check_id);
    return NULL;
}
