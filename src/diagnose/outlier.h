/* Which of several like cards is the slow one: in one machine, and across a fleet. */
#ifndef GG_DIAGNOSE_OUTLIER_H
#define GG_DIAGNOSE_OUTLIER_H

#include "model/report.h"

/* Equal for cards that should be equally fast: "Tesla K80, ECC on". NULL for a nameless one. */
const char *outlier_group_name(struct pool *pool, const struct device *device);

/*
 * Equal for figures that were taken by the same method: the measurement's id, to which another
 * tool's name and buffer size are added. NULL for a figure that says nothing about the card.
 * `small_buffers` is whether the device has the finding `small-buffer`.
 */
const char *outlier_series_id(struct pool *pool, const struct device *device,
                              const struct measurement *row, bool small_buffers);

/* What the comparison needs of one row. */
struct outlier_figure {
    double value, spread;
    double per_cycle;  /* arithmetic over the clock that it ran at; else unknown */
    double floor;      /* unknown for a figure that is not judged alone */
    bool at_rating;    /* it is what the card is sold to give */
    bool at_own_clock; /* the card ran at its rated clock, or at its default power limit */
};

struct outlier_figure outlier_figure_of(const struct device *device, const struct measurement *row);

/* The figures of like cards that set a norm. It starts zeroed. */
struct outlier_sample {
    double *values, *per_cycle;
    size_t count, per_cycle_count;
};

void outlier_sample_add(struct outlier_sample *sample, struct pool *pool,
                        const struct outlier_figure *figure);

struct outlier_norm {
    size_t count;
    double median, median_per_cycle;
    double noise; /* the shortfall, as a fraction, that healthy members may show */
};

/* Sorts the sample. */
struct outlier_norm outlier_norm_of(struct outlier_sample *sample);

/* What one card falls short in. It starts zeroed. */
struct outlier {
    const char *worst_id; /* NULL while the card is within the norm */
    enum verdict verdict;
    double worst_shortfall;
    size_t worst_among;
    const char *evidence;
    size_t series_count;
};

/* Returns `warn` or `fail` for a figure that falls short, and else `unknown`. */
enum verdict outlier_weigh(struct outlier *outlier, struct pool *pool, const char *series_id,
                           const struct outlier_norm *norm, const struct outlier_figure *figure);

/* Adds the finding, if the card falls short in anything. */
void outlier_report(const struct outlier *outlier, struct report *report,
                    const struct device *device);

#endif
