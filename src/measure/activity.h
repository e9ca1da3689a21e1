/*
 * Samples what other programs do on GPUs, through the sensors alone: it opens no context.
 *
 * Each GPU gets the row KIND_ACTIVITY. Its value is the mean utilisation, which may be unknown, and
 * its conditions are the means of the other figures. Only the clock and the throttle reasons are
 * those of the busy time. Its series has the same for ACTIVITY_MOST_POINTS equal steps at most,
 * each at the time of its end, so memory is bounded however long it runs.
 */
#ifndef GG_MEASURE_ACTIVITY_H
#define GG_MEASURE_ACTIVITY_H

#include "vendor/vendor.h"
#include "worker/job.h"

#define ACTIVITY_MOST_POINTS 128

/* One interval of one GPU. */
struct activity_reading {
    const char *absent; /* why there is none, as a clause; or NULL */
    double time_s;      /* of its end */
    double figures[ACTIVITY_COUNT];
    struct sensor_sample sensors;
};

/* Gets a reading for each of the job's devices. */
typedef void activity_observer(struct job *job, const struct activity_reading *readings);

/*
 * Samples all the job's devices, as the request's `activity_*` say, and publishes. Cancelling is
 * its normal end. It returns at once if none has sensors. `observer` may be NULL.
 */
bool activity_sample(struct job *job, activity_observer *observer, struct error *error);

/* The same without an observer. Start it with run_on_all_gpus, or as a task of your own. */
job_function activity_job;

#endif
