/* What each lesson reads from a GPU's figures, and the means to say it. */
#ifndef GG_LEARN_READINGS_H
#define GG_LEARN_READINGS_H

#include "learn/lesson.h"

reading_function warps_measured, warps_on_paper, bandwidth_measured, bandwidth_on_paper,
    coalescing_measured, coalescing_on_paper, caches_measured, caches_on_paper, latency_measured,
    latency_on_paper, banks_measured, banks_on_paper, divergence_measured, divergence_on_paper,
    transfers_measured, transfers_on_paper, roofline_measured, roofline_on_paper, tensor_measured,
    tensor_on_paper, gpus_measured, gpus_on_paper, exercise_on_paper;

/* Adds a sentence, unless one of the as_* functions among its arguments had no figure to give. */
void say(struct study *study, const char *format, ...) PRINTF_LIKE(2, 3);

/* A figure counts only if it is known and above zero. */
const char *as_quantity(struct study *study, double value, const char *unit);
const char *as_rate(struct study *study, double bytes_per_s);
const char *as_share(struct study *study, double fraction);
const char *as_count(struct study *study, double count);
const char *as_factor(struct study *study, double factor); /* "0.25", "4.2", "18" */

/* "18 times as fast as", "about as fast as" or "24% as fast as". */
const char *as_speed_against(struct study *study, double rate, double other_rate);

/* Each is UNKNOWN unless the row was measured. */
double study_value(const struct study *study, const char *id);
double study_condition(const struct study *study, const char *id, const char *condition);

double study_fact(const struct study *study, const char *id);
double study_peak(const struct study *study, const char *id);

/* The marked points of a series that runs by rising x. All are unknown if it was not measured. */
struct outline {
    struct point first, second, last, best;
    struct point near_best; /* the first that reaches NEAR_BEST of the best */
};

#define NEAR_BEST 0.9
#define WORD_BYTES 4

struct outline study_outline(const struct study *study, const char *id);

#endif
