/* What the judge, the gap accounts and the rules all need to know about one figure. */
#ifndef GG_DIAGNOSE_FIGURE_H
#define GG_DIAGNOSE_FIGURE_H

#include "base/units.h"
#include "model/kinds.h"
#include "model/report.h"

/* The size from which a host copy runs at the link's rate. */
#define FULL_HOST_COPY_BYTES 16e6

/* The size under which a collective shows latency more than the links. */
#define FULL_COLLECTIVE_BYTES (64.0 * MIB)

#define LAST_KEPLER 37 /* as device_capability gives it */

enum family family_of(const struct measurement *row);

/* Whether the row holds a figure, and is of one of `families`, which are FAMILY_BITs. */
bool figure_in(const struct measurement *row, unsigned families);

/* Whether it holds a rate of arithmetic: a benchmark's, or a stress load's. */
bool figure_is_arithmetic(const struct measurement *row);

/* The first row whose results were wrong; or NULL. */
const struct measurement *figure_wrong(const struct measurements *rows);

/* Whether it found wrong results or memory errors. */
bool figure_found_errors(const struct measurement *row);

/* The largest value of a condition in any of the device's rows; unknown if none has it. */
double figures_most(const struct device *device, const char *condition);

/* The first row that has this condition, whatever its value; or NULL. */
const struct measurement *figure_with(const struct measurements *rows, const char *condition);

/* The first row that holds a figure of this kind, whatever its "@" suffix; or NULL. */
const struct measurement *figure_find(const struct device *device, const char *kind_id);

/* Of the figures in `families`, the one furthest under its floor; NULL if all pass. */
const struct measurement *figure_slowest(const struct device *device, unsigned families);

/* Whether the run set out to take it, and came back with neither a figure nor a fault. */
bool figure_is_missing(const struct measurement *row);

/* Whether it is further under its floor than `other`, which may be NULL. The verdict counts first.
 */
bool figure_is_worse(const struct measurement *row, const struct measurement *other);

/* A judged figure is no better than a finding about it. */
void figure_mark(struct measurement *row, enum severity severity);
void figures_mark(const struct measurements *rows, unsigned families, enum severity severity);

const char *figure_label(const struct measurement *row);
double figure_condition(const struct measurement *row, const char *id);
bool figure_from_log(const struct measurement *row);
bool figure_is_host_to_device(const struct measurement *row);

/* Why a memory or host copy figure says little about the hardware; NULL if it is large enough. */
const char *figure_too_small(const struct device *device, const struct measurement *row);

/* The SM clock during the row: counted in the kernel, or else sampled. */
double figure_clock(const struct measurement *row);

/* The device's peak that the row is held against; NULL if there is none. */
const struct peak *figure_peak(const struct device *device, const struct measurement *row);

/* The row's peak at figure_clock; unknown if no clock was seen. */
double figure_peak_at_clock(const struct device *device, const struct measurement *row);

bool figure_throttled_by(const struct measurement *row, const char *reason);

/* Whether its host buffer lay on another NUMA node than the GPU. */
bool figure_is_remote(const struct device *device, const struct measurement *row);

/*
 * Whether another program was seen at work. One that only holds the GPU open is not. It reads the
 * rows' `healthy_from`, since a desktop's light use counts only against a slow figure.
 */
bool sharing_disturbed(const struct device *device);

#endif
