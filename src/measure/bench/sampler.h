/* Timing, on the device's clock, of anything that can be queued. */
#ifndef GG_MEASURE_BENCH_SAMPLER_H
#define GG_MEASURE_BENCH_SAMPLER_H

#include "measure/row.h"

#define SAMPLES_MAX LAPS_MAX

struct timing {
    double run_s; /* the median */
    double spread;
    size_t samples;
};

/* One run of what is timed. `queue` gets `what`, and need not wait. */
struct work {
    struct session *session;
    bool (*queue)(struct session *session, const void *what, struct error *error);
    const void *what;
    bool is_host_work; /* the driver does it on the CPU, so its samples scatter in every take */
    size_t runs; /* how often it has been queued, timed or not: what a check of results needs */
    double warm_run_s;    /* if a warm-up has just timed it, or 0; `sample` uses it up */
    struct timing timing; /* from the latest call of `sample` */
};

struct work work_of_launch(struct session *session, const struct launch *launch);
struct work work_of_copy(struct session *session, const struct copy *copy);

struct sampling {
    double sample_s; /* short work is repeated until one sample lasts about this long */
    size_t samples;  /* at most SAMPLES_MAX */
    size_t retakes;  /* how often scattered samples may be taken anew */
    struct job *job; /* is asked before each sample whether to go on; may be NULL */
};

/* The time of one run, as the mean of `runs` in a row. Fails if the timer shows none. */
bool time_runs(struct work *work, size_t runs, double *run_s, struct error *error);

/* The same behind one unmeasured run, which compiles it and keeps the device from waiting. */
bool time_warm_runs(struct work *work, size_t runs, double *run_s, struct error *error);

/*
 * Unless it is warm, runs the work unmeasured, which compiles it and wakes the device, and then
 * takes samples. Short work is timed behind a run of itself, so that the device never waits for the
 * host.
 */
bool sample(struct work *work, const struct sampling *sampling, struct error *error);

/* Runs the work until two windows in a row agree, which a rising clock does not let them. */
bool settle(struct work *work, const struct sampling *sampling, double window_s,
            struct error *error);

/*
 * Some cards hold a low clock steadily for a while. Runs the work for as long as one run takes over
 * `slow_run_s`, which may be unknown, and for `patience_s` at most.
 */
bool outlast_slowness(struct work *work, const struct sampling *sampling, double slow_run_s,
                      double patience_s, struct error *error);

#endif
