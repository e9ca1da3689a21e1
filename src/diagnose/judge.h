/* Holds each figure of a device against its floor. */
#ifndef GG_DIAGNOSE_JUDGE_H
#define GG_DIAGNOSE_JUDGE_H

#include "diagnose/floors.h"

/* What one figure is held against. */
struct standard {
    const struct floor *floor; /* NULL: shown, and not judged */
    double ceiling;            /* the rate that the floor is a share of */
    double value;              /* the floor as a rate */
    bool warn_at_most;
    double healthy_from; /* where that is not the usual share of the floor; or 0 */
};

struct standard standard_for(const struct device *device, const struct measurement *row);

/* A clause for a figure that is shown and not judged. */
const char *why_not_judged(const struct device *device, const struct measurement *row);

enum excess { EXCESS_NONE, EXCESS_EXPLAINED, EXCESS_IMPOSSIBLE };

/* Whether the figure is above its peak. `cause` then gets what could explain that, or NULL. */
enum excess excess_of(const struct device *device, const struct measurement *row,
                      const char **cause);

/*
 * Sets the `floor`, `healthy_from`, `verdict` and `disturbed` of every row. A host copy over a link
 * that is slower than the card's best gets that best as its `peak`, so that its gap shows what the
 * link costs.
 */
void judge_device(struct device *device);

#endif
