/* What a run is asked to do. */
#ifndef GG_WORKER_REQUEST_H
#define GG_WORKER_REQUEST_H

#include "base/pool.h"

/* What a run needs of the devices. Each includes those before it. */
enum run_needs {
    NEEDS_FACTS,  /* what discovery finds, and the sensors; no driver stays loaded */
    NEEDS_DRIVER, /* jobs that ask the back end's driver, and measure nothing */
    NEEDS_COPIES,
    NEEDS_KERNELS,
};

/* One timed copy of the bandwidthTest command, whose sizes become a series. */
enum copy_direction { COPY_HOST_TO_DEVICE, COPY_DEVICE_TO_HOST, COPY_DEVICE_TO_DEVICE };

struct copy_request {
    bool directions[3]; /* by enum copy_direction */
    bool pageable, write_combined, host_timing;
    const double *sizes_bytes;
    size_t size_count;
};

struct run_progress {
    const char *device; /* its id, or NULL before any is known */
    const char *step;   /* a benchmark's id, or a few words */
    const char *detail; /* live figures as one short line, or NULL */
    double fraction;    /* of this device's work; may be unknown */
};

/* A member reaches the jobs through its row in request.c. test_layers.py demands that row. */
struct run_request {
    enum run_needs needs;
    const char *const *devices; /* ids, "gpu" or "all"; none means the default */
    size_t device_count;
    double timeout_s; /* of the whole run; if unknown, only a job that falls silent is ended */

    const char *const *benchmarks; /* id prefixes, or "all"; none means those of a check */
    size_t benchmark_count;
    bool sustained; /* a sustained figure for every tensor type */
    bool measure_peers;
    bool again; /* set by the run: only marked rows are measured; see measure/again.h */
    bool expects_other_programs; /* so no time goes into looking for them */

    double stress_s;
    double stress_memory_bytes; /* unknown for the default */
    double max_temperature_c;   /* unknown for the card's own slowdown temperature */

    struct copy_request copies;

    /* Of the activity's sampler. Each may be 0. */
    double activity_s;          /* without it, until the run is cancelled */
    double activity_interval_s; /* without it, ACTIVITY_SHORTEST_S */
    double activity_origin_s;   /* the clock_now_s that times count from; without it, the start */

    /* Both are optional, and are called in the caller's process and thread. */
    void (*on_progress)(const struct run_progress *progress, void *context);
    bool (*cancelled)(void *context);
    void *context;
};

/* The other requests only describe. */
static inline bool run_measures(const struct run_request *request)
{
    return request->needs >= NEEDS_COPIES;
}

extern const struct record run_request_record;

#endif
