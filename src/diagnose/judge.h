/* The steps around the rules: floors and gap accounts before them, and checks after them. */
#ifndef GG_DIAGNOSE_JUDGE_H
#define GG_DIAGNOSE_JUDGE_H

#include "diagnose/floors.h"
#include "diagnose/machine.h"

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

/* Whether the figure is above its peak. `cause` then gets what could explain that, or NULL. */
bool exceeds_peak(const struct device *device, const struct measurement *row, const char **cause);

/*
 * Sets the `floor`, `healthy_from`, `verdict` and `disturbed` of every row. A host copy over a link
 * that is slower than the card's best gets that best as its `peak`, so that its gap shows what the
 * link costs.
 */
void judge_device(struct device *device);

/*
 * Replaces the `gap` of the memory, host link and arithmetic rows that have a
 * peak. The losses add up to `peak - value`. A cause takes no more than it costs a healthy card, or
 * than was measured, so whatever makes a card slow beyond that is left as "unexplained".
 */
void gap_account(struct device *device);

/* Adds the machine's `checks`, once the figures are judged and the rules have run. */
void examine(const struct machine *machine);

#endif
