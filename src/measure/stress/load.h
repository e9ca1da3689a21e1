/* A load: work that comes in short slices, each timed on the device and checked. */
#ifndef GG_MEASURE_STRESS_LOAD_H
#define GG_MEASURE_STRESS_LOAD_H

#include "measure/bench/workload.h"
#include "measure/stress/memtest.h"

/* A running load: the benchmarks' own kernels, the memory test, or both side by side. */
struct load_state {
    struct open_device open;
    struct measurement *row;
    struct workload *workloads[2];
    size_t workload_count;
    double checked;         /* results of the workloads so far */
    struct memtest memtest; /* has a session only if the load uses it */
    const char *shortfall;  /* set by a load that got only a part of the memory that it needs */
};

struct slice {
    double work;      /* bytes or operations */
    double elapsed_s; /* on the device's clock */
    double clock_hz;  /* counted inside the kernel; may be unknown */
    bool conclusive;  /* enough has been checked by now for the load to pass */
};

struct load {
    const char *id;
    bool (*start)(struct load_state *state, struct error *error); /* stop it even if this fails */
    double time_share;                                            /* of the whole run */
    bool optional;  /* a device may lack the unit that it is for, and still pass */
    bool has_burst; /* its first slice, after a pause, runs before the clock has fallen */
};

/* In the order in which they run. The last has a NULL id. */
extern const struct load stress_loads[];

/*
 * Takes well under a second, and keeps the row's conditions up to date. Fails with
 * ERROR_WRONG_RESULTS once it has found a fault and has no more to learn of it.
 */
bool load_step(struct load_state *state, struct slice *slice, struct error *error);
void load_stop(struct load_state *state);

#endif
