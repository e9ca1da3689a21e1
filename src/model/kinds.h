/* What each measurement id means, whichever tool took the figure. */
#ifndef GG_MODEL_KINDS_H
#define GG_MODEL_KINDS_H

#include "base/common.h"

enum chart { CHART_NONE, CHART_LOG_X, CHART_LOG_LOG, CHART_LINEAR };

enum family {
    FAMILY_OTHER, /* shown, and neither judged nor accounted for */
    FAMILY_STREAM,
    FAMILY_MEMCPY,
    FAMILY_PINNED,
    FAMILY_DUPLEX,
    FAMILY_PAGEABLE,
    FAMILY_FLOATING, /* FP32 and FP64 */
    FAMILY_NARROW,   /* FP16 and integers */
    FAMILY_TENSOR,
    FAMILY_STRESS,
    FAMILY_PEER,
};

#define FAMILY_BIT(family) (1u << (family))
#define OF_MEMORY (FAMILY_BIT(FAMILY_STREAM) | FAMILY_BIT(FAMILY_MEMCPY))
#define OF_HOST_LINK                                                                               \
    (FAMILY_BIT(FAMILY_PINNED) | FAMILY_BIT(FAMILY_DUPLEX) | FAMILY_BIT(FAMILY_PAGEABLE))
#define OF_ARITHMETIC                                                                              \
    (FAMILY_BIT(FAMILY_FLOATING) | FAMILY_BIT(FAMILY_NARROW) | FAMILY_BIT(FAMILY_TENSOR))

struct measurement_kind {
    const char *id;
    const char *label;
    const char *unit; /* less is better for UNIT_SECONDS, and more for the others */
    const char *counts;
    const char *peak_id;  /* NULL where no peak applies */
    double peak_multiple; /* 2 where both directions of a link are added */
    enum chart chart;     /* how its series is drawn */
    bool headline;        /* shown on the main screen */
};

extern const struct measurement_kind measurement_kinds[];
extern const size_t measurement_kind_count;

/* Ignores an "@" suffix. Returns NULL for an id that this release does not know. */
const struct measurement_kind *measurement_kind(const char *id);

/* Whether `id`, less any "@" suffix, is `kind_id`. */
bool measurement_is(const char *id, const char *kind_id);

#endif
