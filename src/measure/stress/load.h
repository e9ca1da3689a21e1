/* A load: work that comes in short slices, each timed on the device and checked. */
#ifndef GG_MEASURE_STRESS_LOAD_H
#define GG_MEASURE_STRESS_LOAD_H

#include "measure/row.h"

/* What a load is started with. */
struct load_site {
    struct session *session;
    struct device *device;
    struct measurement *row;
    double memory_bytes; /* that the user asked to have tested; unknown for the default */
    struct job *job;

    const char *shortfall; /* set by a load that got only a part of the memory that it needs */
};

struct slice {
    double work;      /* bytes or operations */
    double elapsed_s; /* on the device's clock */
    double clock_hz;  /* counted inside the kernel; may be unknown */
    bool conclusive;  /* enough has been checked by now for the load to pass */
};

struct load {
    const char *id;
    double time_share; /* of the whole run */
    bool optional;     /* a device may lack the unit that it is for, and still pass */
    bool has_burst;    /* its first slice, after a pause, runs before the clock has fallen */

    /* Returns the load's state, which lives in the row's pool. */
    void *(*start)(struct load_site *site, struct error *error);

    /*
     * Takes well under a second, and keeps the row's conditions up to date. Fails with
     * ERROR_WRONG_RESULTS once it has found a fault and has no more to learn of it.
     */
    bool (*step)(void *state, struct slice *slice, struct error *error);

    void (*stop)(void *state);
};

extern const struct load memory_load, fp32_load, tensor_load, mixed_load;

#endif
