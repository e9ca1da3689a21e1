/* Stands in for worker/job.c, so that a test calls a job in its own process. */
#ifndef GG_TESTS_DIRECT_JOB_H
#define GG_TESTS_DIRECT_JOB_H

#include "worker/job.h"

/* Each is optional. */
static struct {
    void (*step)(const char *step, const char *detail, double fraction);
    void (*publish)(const struct report *report);
    bool (*cancelled)(void);
} job_watcher;

void job_step(struct job *job, const char *step, const char *detail, double fraction)
{
    (void)job;
    if (job_watcher.step)
        job_watcher.step(step, detail, fraction);
}

void job_publish(struct job *job)
{
    if (job_watcher.publish)
        job_watcher.publish(job->report);
}

bool job_cancelled(struct job *job)
{
    (void)job;
    return job_watcher.cancelled && job_watcher.cancelled();
}

void job_claim_host(struct job *job)
{
    (void)job;
}

void job_release_host(struct job *job)
{
    (void)job;
}

#endif
