/* Which report something came from. */
#ifndef GG_FLEET_ORIGIN_H
#define GG_FLEET_ORIGIN_H

#include "base/common.h"

struct origin {
    double created_s; /* since 1970; unknown for a log */
    size_t file;
    bool measured; /* it holds a figure */
};

/* An undated report is older than any other. Any is newer than NULL. */
static inline bool origin_is_newer(const struct origin *origin, const struct origin *than)
{
    return !than || known_or(origin->created_s, -INFINITY) > known_or(than->created_s, -INFINITY);
}

/* As origin_is_newer, but a report with figures comes before any without. */
static inline bool origin_outranks(const struct origin *origin, const struct origin *than)
{
    return than && origin->measured != than->measured ? origin->measured
                                                      : origin_is_newer(origin, than);
}

#endif
