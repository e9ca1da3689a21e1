/* Holds the clock during arithmetic work against what this card should run at. */
#ifndef GG_DIAGNOSE_CLOCK_H
#define GG_DIAGNOSE_CLOCK_H

#include "model/report.h"

#define HELD_DOWN 0.95 /* of the rated clock */

struct clock_standing {
    enum verdict verdict; /* unknown where the row shows no clock, or the card has no rated one */
    double clock_hz, floor_hz;
    const char *floor_name; /* completes "1,590 MHz, ..." */
};

struct clock_standing clock_standing(const struct device *device, const struct measurement *row);

/* The row whose clock stands worst, or NULL if none is judged. */
const struct measurement *clock_worst_row(const struct device *device);

/* Rates are judged at the clock seen, so they take the verdict of whatever held it down. */
void clock_mark_held_figures(const struct device *device, enum severity severity);

/* Whether the driver blamed the power cap during the row, and the power bears that out. */
bool clock_at_power_limit(const struct device *device, const struct measurement *row);

/* Whether a lowered power limit held the clock under the base clock, in work that is not tensor
 * work. */
bool clock_is_capped_under_base(const struct device *device, const struct measurement *row);

/* Whether that happened to a memory benchmark, so that the limit is to blame for its rate. */
bool clock_starves_memory(const struct device *device, const struct measurement *row);

/* Whether the enforced power limit is under the card's default, whoever set it. */
bool power_limit_is_lowered(const struct device *device);

#endif
