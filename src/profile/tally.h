/* The sums that are kept of a run. None grows with its length. */
#ifndef GG_PROFILE_TALLY_H
#define GG_PROFILE_TALLY_H

#include "model/profile.h"
#include "profile/fit.h"

#define TALLY_STEPS 256
#define DURATION_CLASSES 8
#define KEPT_WAITS 16

/* A launch's arguments. */
struct shape {
    double blocks, threads_per_block, registers, shared_bytes;
};

/* What the whole run had come to. */
struct moment {
    double working_s, waiting_s, waits;
};

/* One function, or one route of copies, on one GPU. */
struct work_tally {
    struct gpu_tally *gpu;
    const char *name, *symbol;
    enum time_cause cause;
    enum route route; /* ROUTE_COUNT for a kernel */
    double launches, seconds, bytes;
    double tiny_s; /* in launches too short to keep a GPU busy */
    struct shape shape;
    double shape_lead_s; /* of the vote for the shape that takes most of its time */

    /* Launches of unlike lengths have unlike rates, so each class is fitted by itself. */
    struct fit_term classes[DURATION_CLASSES];

    /* The sweep fills the rest. Overlapping work shares each instant evenly. */
    double own_s, own_on_gpu_s;
    struct moment first; /* of its first launch */
};

struct gpu_tally {
    size_t index;
    struct gpu_record limits;
    const char *device; /* its id in the report */
    double busy_s, kernels_s;
    struct fit *fit; /* NULL without samples */
    size_t column_count;
    struct {
        double sampled_s, amounts[COUNTER_COUNT];
    } steps[TALLY_STEPS];
};

struct tally {
    struct pool *pool;
    struct gpu_tally *gpus[MOST_GPUS];
    size_t gpu_count;
    struct work_tally **works;
    size_t work_count;

    double cause_s[TIME_CAUSE_COUNT]; /* up to the end of the last work */
    struct wait {
        double seconds;
        struct moment end;
    } longest_waits[KEPT_WAITS];
    double step_s;
    struct {
        double kernels_s, copies_s;
    } steps[TALLY_STEPS];

    /* What the program's processes said. */
    size_t process_count, unfinished_count, taken_over_count;
    enum framework framework;
    bool said[INJECT_STATUS_COUNT];
    unsigned details[INJECT_STATUS_COUNT]; /* the last of each */
    double lost_launches;                  /* of kernels and copies, which CUPTI did not time */
};

#endif
