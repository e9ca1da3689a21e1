/* Runs jobs, side by side in workers, and keeps the run's deadline. */
#ifndef GG_WORKER_SUPERVISOR_H
#define GG_WORKER_SUPERVISOR_H

#include "backend/backend.h"
#include "worker/job.h"

/* Without a time-out for the whole run, a job may stay this long in one driver call. */
#define SUPERVISOR_SILENCE_LIMIT_S 60.0

enum ending {
    ENDING_RETURNED, /* `error` says whether it succeeded */
    ENDING_CRASHED,  /* `error` names the signal */
    ENDING_KILLED,   /* by someone else */
    ENDING_HUNG,     /* silent for too long */
    ENDING_TIMED_OUT,
    ENDING_INTERRUPTED,
};

struct task {
    job_function *function;        /* one of the supervisor's jobs */
    const char *subject;           /* what a job without devices is about; or NULL */
    const struct backend *backend; /* a worker that has loaded its driver is used first; or NULL */
    bool keep_worker;              /* for a later task of that back end */
    bool may_hang;                 /* so it is given up after a few silent seconds */
    struct device *const *devices; /* of the run's report */
    size_t device_count;

    enum ending ending;
    struct error error;
    char step[200];           /* the last that it named; empty if none */
    struct report *published; /* the last that it sent, which the caller frees; or NULL */
};

struct supervisor;

/* The deadline counts from now. Fails if no worker starts, lest that look like a missing driver. */
struct supervisor *supervisor_new(const struct run_request *request, const struct named_job *jobs,
                                  struct report *report, struct error *error);

/* Leaves no worker behind, or else names it in a note. */
void supervisor_free(struct supervisor *supervisor);

/*
 * Returns when all the tasks have ended. Each job gets a copy of the report's facts, of its own
 * devices and of the links. Once the run has been stopped, tasks end without starting.
 */
void supervisor_run(struct supervisor *supervisor, struct task *tasks, size_t count);

bool supervisor_stopped(const struct supervisor *supervisor);

/* The other side. Returns unless this process is a worker. Its supervisor has the same `jobs`. */
void worker_serve_if_asked(int argc, char **argv, const struct named_job *jobs);

#endif
