/* One figure, with what is needed to judge it. */
#ifndef GG_MODEL_MEASUREMENT_H
#define GG_MODEL_MEASUREMENT_H

#include "model/facts.h"

#define TOOL_GPUGAUGE "gpugauge"

enum status { STATUS_OK, STATUS_SKIPPED, STATUS_UNSUPPORTED, STATUS_ERROR };
enum verdict { VERDICT_UNKNOWN, VERDICT_OK, VERDICT_WARN, VERDICT_FAIL };
enum basis { BASIS_NONE, BASIS_MEASURED, BASIS_DERIVED, BASIS_TYPICAL };

struct gap_step {
    const char *cause;
    double loss; /* negative for a gain, such as a clock above the rated one */
    enum basis basis;
    const char *evidence;
};

struct point {
    double x, value;
    struct facts conditions;
};

struct measurement {
    struct pool *pool;
    const char *id; /* a kind's id; a second figure of that kind adds "@" and what sets it apart */
    enum status status;
    const char *reason; /* for every status but ok */
    double value;
    const char *unit;
    const char *counts; /* how the work is counted */
    const char *tool;   /* TOOL_GPUGAUGE, or the program whose log it came from */
    double spread;      /* the interquartile range over the median */
    double samples;
    double sustained; /* where `value` is a burst */
    struct facts conditions;
    const char *x_label, *x_unit;
    struct point **series;
    size_t point_count;

    /* Filled from the peaks and by the rules. */
    double peak;
    double floor;         /* the bottom of what healthy cards reach by this method */
    double healthy_from;  /* the least value that is still `ok`, a little under the floor */
    enum verdict verdict; /* unknown: shown, and not judged */
    bool disturbed;       /* another program was using the GPU */
    struct gap_step **gap;
    size_t gap_count;
};

struct measurements {
    struct pool *pool;
    struct measurement **items;
    size_t count;
};

/*
 * Adds a row, or empties the one of that id. It starts as skipped, with the unit and counting of
 * its kind and every figure unknown.
 */
struct measurement *measurements_add(struct measurements *list, const char *id);
struct measurement *measurements_find(const struct measurements *list, const char *id);
double measurements_value(const struct measurements *list, const char *id); /* UNKNOWN unless ok */

void measurement_succeed(struct measurement *measurement, double value);
void measurement_give_up(struct measurement *measurement, enum status status,
                         const char *reason_format, ...) PRINTF_LIKE(3, 4);

struct point *measurement_add_point(struct measurement *measurement, double x, double value);
struct gap_step *measurement_add_gap(struct measurement *measurement, const char *cause,
                                     double loss, enum basis basis, const char *evidence);

#endif
