/* A piece of a run that calls a driver, and so runs in a worker. */
#ifndef GG_WORKER_JOB_H
#define GG_WORKER_JOB_H

#include "base/error.h"
#include "model/report.h"
#include "worker/request.h"

struct job {
    const struct run_request *request;
    struct report *report;   /* the job's own copy; only what it publishes reaches the caller */
    struct device **devices; /* in that copy: one, or the set of a peer test */
    size_t device_count;
    struct process *parent;
    const char *subject; /* its task's, or "" */
};

/* Returns false only if the device would not open or was lost, or the run was cancelled. */
typedef bool job_function(struct job *job, struct error *error);

/* A worker is told its job by name. A list of jobs ends with an empty row. */
struct named_job {
    const char *name;
    job_function *function;
};

/* Names what happens next, for the progress line and for the message if it never ends. */
void job_step(struct job *job, const char *step, const char *detail, double fraction);

/* Sends the job's report as it stands. Call it after each finished row; a row may be sent again. */
void job_publish(struct job *job);

/* Asking is also a sign of life: a job that makes none of these calls for a minute has hung. */
bool job_cancelled(struct job *job);

/*
 * Brackets work that the jobs of other GPUs would disturb, such as host copies. Waits until no
 * other job is between the two calls.
 */
void job_claim_host(struct job *job);
void job_release_host(struct job *job);

#endif
