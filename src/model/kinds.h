/* What each measurement id means, whichever tool took the figure. */
#ifndef GG_MODEL_KINDS_H
#define GG_MODEL_KINDS_H

#include "base/common.h"
#include "base/pool.h"

#define KIND(constant, ...) extern const char constant[];
#include "model/kinds.def"
#undef KIND

enum host_direction { DIRECTION_NONE, DIRECTION_TO_GPU, DIRECTION_TO_HOST, DIRECTION_BOTH };

/* How far two healthy runs can differ, even when each is steady. */
enum noise { NOISE_USUAL, NOISE_LOW, NOISE_HIGH };

/* The arrays that a memory row reads and writes in each pass. */
struct traffic {
    int reads, writes;
};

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
    FAMILY_COLLECTIVE,
};

#define FAMILY_BIT(family) (1u << (family))
#define OF_MEMORY (FAMILY_BIT(FAMILY_STREAM) | FAMILY_BIT(FAMILY_MEMCPY))
#define OF_HOST_LINK                                                                               \
    (FAMILY_BIT(FAMILY_PINNED) | FAMILY_BIT(FAMILY_DUPLEX) | FAMILY_BIT(FAMILY_PAGEABLE))
#define OF_ARITHMETIC                                                                              \
    (FAMILY_BIT(FAMILY_FLOATING) | FAMILY_BIT(FAMILY_NARROW) | FAMILY_BIT(FAMILY_TENSOR))

struct measurement_kind {
    const char *id;
    size_t id_length;
    const char *label;
    const char *parent; /* the kind whose label comes before this one's */
    const char *unit;   /* less is better for UNIT_SECONDS, and more for the others */
    const char *counts;
    const char *peak_id; /* NULL where no peak applies; DIRECTION_BOTH is held to twice the peak */
    enum family family;  /* for a host copy, also the kind of host memory */
    struct traffic traffic;
    enum host_direction direction;
    int cache_level; /* 1 to 3, or 0 */
    enum noise noise;
    enum chart chart; /* how its series is drawn */
    bool uses_tensor_cores;
    bool headline; /* shown on the main screen */
};

/* In reading order. The neutral kind follows the last one that is counted. */
extern const struct measurement_kind measurement_kinds[];
extern const size_t measurement_kind_count;

/*
 * Ignores a variant. Never NULL: an id that no row has, such as a later release's, gets the neutral
 * kind, which is shown and not judged, and whose texts are all NULL.
 */
const struct measurement_kind *measurement_kind(const char *id);

/* Whether its kind is of one of `families`, which are FAMILY_BITs. */
static inline bool measurement_in(const char *id, unsigned families)
{
    return FAMILY_BIT(measurement_kind(id)->family) & families;
}

/* Whether `id`, less any variant, is `kind_id`. */
bool measurement_is(const char *id, const char *kind_id);

/* A variant sets a second figure of one kind apart: "run 2" in "memory.copy@run 2". */
const char *measurement_variant(const char *id); /* or NULL */
const char *measurement_id_with(struct pool *pool, const char *id, const char *variant);

/* What measurement_id_with added to `base_id` to make `id`; NULL if it was not made so. */
const char *measurement_added_variant(const char *id, const char *base_id);

/* "pageable (run 2)", and "Host to GPU, pageable (run 2)". An unknown id is its own label. */
const char *measurement_own_label(struct pool *pool, const char *id);
const char *measurement_full_label(struct pool *pool, const char *id);

/* The first word of an id is its group, so that unknown ids have one too. */
bool measurement_same_group(const char *id, const char *other_id);
const char *measurement_group_heading(struct pool *pool, const char *id);

#endif
