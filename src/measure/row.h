/*
 * The life of a row, which is the same for benchmarks, copies, peers and stress: open the device,
 * begin the row, measure, end the row. Whether a row leaves the run incomplete is not decided here,
 * but by the rule in diagnose/unmeasured.c.
 */
#ifndef GG_MEASURE_ROW_H
#define GG_MEASURE_ROW_H

#include "backend/backend.h"
#include "measure/telemetry.h"
#include "worker/job.h"

/* A device that a job has opened. */
struct open_device {
    struct job *job;
    struct device *device;
    struct session *session;     /* NULL while closed */
    struct telemetry *telemetry; /* NULL if it is not watched, or has no sensors */
};

enum watching { UNWATCHED, WATCHED };

/* Names the step, and opens a session. A failure leaves the device closed. */
bool device_open(struct open_device *open, struct job *job, struct device *device,
                 enum watching watching, struct error *error);
void device_close(struct open_device *open); /* accepts one that is closed */

/* Adds a row of this program's, in place of any earlier one of that id. */
struct measurement *row_add(struct measurements *rows, const char *id);

/* Adds a row to the device, and names it as the job's step. */
struct measurement *row_begin(const struct open_device *open, const char *id, const char *detail,
                              double fraction);

/* Takes away the row's figure, and gives it the error's status. Returns whether the job goes on. */
bool row_fail(struct measurement *row, const struct error *error);

/* Publishes the row, as failed unless it was `measured`. Returns whether the job goes on. */
bool row_end(struct job *job, struct measurement *row, bool measured, const struct error *error);

/* Fails with ERROR_CANCELLED if the job was asked to stop. A NULL job never is. */
bool may_go_on(struct job *job, struct error *error);

#endif
