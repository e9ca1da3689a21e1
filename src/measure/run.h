/* Looks at this machine's devices and measures them. */
#ifndef GG_MEASURE_RUN_H
#define GG_MEASURE_RUN_H

#include "base/error.h"
#include "model/report.h"

enum run_kind { RUN_INFO, RUN_CHECK, RUN_BENCH, RUN_TOPO, RUN_STRESS, RUN_COPIES };

/* One timed copy of the bandwidthTest command, whose sizes become a series. */
enum copy_direction { COPY_HOST_TO_DEVICE, COPY_DEVICE_TO_HOST, COPY_DEVICE_TO_DEVICE };

struct copy_request {
    bool directions[3]; /* by enum copy_direction */
    bool pageable, write_combined, host_timing;
    const size_t *sizes_bytes;
    size_t size_count;
};

struct run_progress {
    const char *device; /* its id, or NULL before any is known */
    const char *step;   /* a benchmark's id, or a few words */
    const char *detail; /* live figures as one short line, or NULL */
    double fraction;    /* of this device's work; may be unknown */
};

struct run_request {
    enum run_kind kind;
    const char *const *devices; /* ids, "gpu" or "all"; none means the default */
    size_t device_count;
    double timeout_s; /* of the whole run; if unknown, only a job that falls silent is ended */
    bool use_workers; /* drivers are loaded in forked processes only; else devices take turns */

    const char *const *benchmarks; /* RUN_BENCH: id prefixes, or "all" */
    size_t benchmark_count;
    bool sustained;     /* RUN_BENCH: a sustained figure for every tensor type */
    bool measure_peers; /* RUN_TOPO */

    double stress_s;            /* RUN_STRESS */
    double stress_memory_bytes; /* unknown for the default */
    double max_temperature_c;   /* unknown for the card's own slowdown temperature */

    struct copy_request copies; /* RUN_COPIES */

    /* Both are optional, and are called in the caller's process and thread. */
    void (*on_progress)(const struct run_progress *progress, void *context);
    bool (*cancelled)(void *context);
    void *context;
};

/* The other requests only describe. */
static inline bool run_measures(const struct run_request *request)
{
    return request->kind != RUN_INFO && (request->kind != RUN_TOPO || request->measure_peers);
}

/*
 * Fills an empty report, whose `host` is set, with devices that have been through catalogue_apply,
 * their measurements, and the findings that only a live run can raise. The caller diagnoses it. A
 * figure that would raise an alarm has been measured twice (measure/again.h).
 *
 * Fails, with no report worth showing, for a request that names no benchmark or a malformed device
 * (ERROR_INPUT) or a device that is not there (ERROR_FAILED). Whatever else goes wrong is in the
 * report: see its `incomplete` and `partial`.
 */
bool run(const struct run_request *request, struct report *report, struct error *error);

#endif
