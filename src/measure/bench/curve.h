/* A rate or a latency against the size of the working set, and the plateaus that caches make. */
#ifndef GG_MEASURE_BENCH_CURVE_H
#define GG_MEASURE_BENCH_CURVE_H

#include "measure/bench/bench.h"

#define CURVE_POINTS_MAX 96

struct curve {
    size_t count;
    double bytes[CURVE_POINTS_MAX]; /* rising */
    double values[CURVE_POINTS_MAX];
    double cycles[CURVE_POINTS_MAX]; /* of a latency, or unknown */
    struct error failure;
};

enum level { LEVEL_L1, LEVEL_L2, LEVEL_L3, LEVEL_MEMORY };

/* The most that one working set can have of each cache; 0 for a level that is not there. */
struct cache_bounds {
    double bytes[LEVEL_MEMORY];
};

struct plateau {
    double value, cycles, spread; /* medians, and the spread of its points */
    double middle_bytes, end_bytes;
    size_t points;
};

/* Returns false if the curve has no flat stretch where that level could be. */
bool curve_plateau(const struct curve *curve, const struct cache_bounds *bounds, enum level level,
                   struct plateau *plateau);

/* Sets one point, on the first `bytes` of an array. `value` comes as a neighbour's, or unknown. */
typedef bool point_function(struct bench *bench, size_t bytes, double *value, double *cycles,
                            struct error *error);

enum curve_kind { CURVE_RATE, CURVE_LATENCY };

/*
 * Fills a row with the whole curve, or with the plateau that its id names. The first call of a kind
 * measures the curve, at sizes that are multiples of `granule_bytes`.
 */
bool curve_measure(struct bench *bench, enum curve_kind kind, size_t granule_bytes,
                   point_function *measure, struct measurement *row, struct error *error);

/* Says in a note why a GPU's L2 plateaus end short of its size. Returns whether they do. */
bool curve_note_l2(struct device *device);

#endif
