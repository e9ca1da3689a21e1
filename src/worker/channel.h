/* Where a job's calls go: to the parent of its worker, or straight to the caller of `run`. */
#ifndef GG_WORKER_CHANNEL_H
#define GG_WORKER_CHANNEL_H

#include "worker/job.h"

/* Each of the two starts its own state with this. */
struct job_channel {
    void (*step)(struct job_channel *channel, const struct run_progress *progress);
    void (*publish)(struct job_channel *channel, const struct report *report);
    bool (*cancelled)(struct job_channel *channel);
    void (*hold_host)(struct job_channel *channel, bool held); /* NULL where jobs take turns */
};

/*
 * Runs `function` on all the devices of `report`. After a success, `error` is of kind ERROR_NONE.
 */
void job_run(job_function *function, const struct run_request *request, struct report *report,
             struct job_channel *channel, struct error *error);

#endif
