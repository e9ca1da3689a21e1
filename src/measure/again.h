/*
 * A figure that would raise an alarm is measured a second time, and the better attempt stands.
 *
 * The run marks such rows, runs a job that replaces the marked rows of its own copy of the report,
 * settles what that job published, and removes the marks that are left.
 */
#ifndef GG_MEASURE_AGAIN_H
#define GG_MEASURE_AGAIN_H

#include "model/report.h"

/* Marks each row that would be `warn` or `fail` if the report were diagnosed now. */
void again_mark(struct report *report);
void again_unmark(struct report *report);

bool again_wanted(const struct measurements *rows, const char *id);
bool again_any_wanted(const struct measurements *rows);

/* Whether a row of the device, or of a link from it or to it, is marked. */
bool again_concerns(const struct report *report, const struct device *device);

/*
 * Makes `second`, which a job published, fit to be merged into `report`, and to be freed before it.
 * A marked row becomes the better attempt, with CONDITION_FIRST_VALUE and the signs of a fault that
 * either attempt saw. Where the second ended in an error, the first stays, and the error is a row
 * of its own, "ID@again".
 */
void again_settle(struct report *report, struct report *second);

#endif
