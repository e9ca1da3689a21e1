/* What the benchmarks of one device share: its session, the effort to spend, and costly buffers. */
#ifndef GG_MEASURE_BENCH_BENCH_H
#define GG_MEASURE_BENCH_BENCH_H

#include "measure/bench/sampler.h"
#include "measure/bench/workload.h"

/* Tests lower these, so that an interpreter or a sanitizer gets through the very same code. */
struct effort {
    double sample_s;      /* the other durations are multiples of this */
    size_t samples;       /* of a single figure */
    size_t point_samples; /* of one point of a series */
    size_t array_bytes_max, transfer_bytes_max;
};

extern const struct effort full_effort;

/* Members after `tensor_path` are filled at their first use, by the file named. */
struct bench {
    struct session *session;
    const struct device *device;
    struct pool *pool; /* outlives the session */
    struct effort effort;
    struct open_device open; /* its job and telemetry; tests leave it empty */
    const void *variant;     /* of the current benchmark */
    bool uses_host;          /* the current benchmark does, so the link is watched too */
    enum tensor_path tensor_path;

    double loaded_until_s;       /* benchmarks.c: when a row last kept the SMs busy */
    struct buffer tally;         /* bench.c */
    struct arrays *arrays;       /* arrays.c */
    struct staging *staging;     /* transfer.c */
    struct workload **workloads; /* compute.c */
    size_t workload_count;
    struct curve *rate_curve, *latency_curve; /* curve.c */
};

struct sampling bench_point_sampling(const struct bench *bench);

/* `peak_run_s`, which may be unknown, is what one run would take at the device's peak. */
bool bench_warm_up(const struct bench *bench, struct work *work, double window_samples,
                   double peak_run_s, struct error *error);

/* Samples the work and the sensors, and notes both in the row. The caller sets the value. */
bool bench_sample(struct bench *bench, struct work *work, struct measurement *row,
                  struct error *error);
bool bench_sample_point(struct bench *bench, struct work *work, struct error *error);
void bench_note_timing(struct measurement *row, const struct timing *timing);

/* For a run that reads or writes `buffer_bytes`, `passes` times in all. Returns true. */
bool succeed_with_rate(struct measurement *row, size_t buffer_bytes, unsigned passes, double run_s);

/* For a series that shows what something costs: its lowest point is the row's value. */
void succeed_with_worst_point(struct measurement *row);

/* The counters of kernels/data.h, in `bench->tally`: clear them, launch, and say what is due. */
bool tally_clear(struct bench *bench, struct error *error);
bool tally_check(struct bench *bench, size_t proofs, struct error *error);

/* The proofs that one launch over `count` indices leaves. */
size_t beacons_within(size_t count);

#endif
