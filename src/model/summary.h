/* What `compare` and `fleet` say about several devices at once. */
#ifndef GG_MODEL_SUMMARY_H
#define GG_MODEL_SUMMARY_H

#include "base/common.h"

struct comparison_cell {
    double value; /* unknown where the cell is a text, or empty */
    const char *text;
    double ratio; /* to the row's first cell */
    bool changed; /* two runs of one GPU that differ beyond their noise */
};

/* The sections of a comparison of profiles, in their order. Their ids are the profile's words. */
#define SECTION_RUN "run"
#define SECTION_ACCOUNT "account"
#define SECTION_KERNELS "kernels"
#define SECTION_LAUNCHES "launches"

/* Cell i belongs to the report's device i. */
struct comparison_row {
    const char *id;      /* of a fact, a peak or a measurement */
    const char *section; /* "facts", "peaks", "measurements", or one of those above */
    const char *label;
    const char *unit;
    struct comparison_cell **cells;
    size_t cell_count;
};

struct distribution {
    const char *id; /* of a measurement */
    const char *unit;
    double count;
    double minimum, lower_quartile, median, upper_quartile, maximum;
    double *histogram; /* counts in equal bins from the minimum to the maximum */
    size_t bin_count;
};

/* Like cards. */
struct group {
    const char *name;
    double device_count, host_count;
    struct distribution **distributions;
    size_t distribution_count;
};

#endif
