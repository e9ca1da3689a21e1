#include "worker/channel.h"

void job_run(job_function *function, const struct run_request *request, struct report *report,
             struct job_channel *channel, struct error *error)
{
    struct job job = {request,         report,
                      report->devices, report->device_count,
                      channel,         facts_text(&report->facts, JOB_SUBJECT)};
    facts_remove(&report->facts, JOB_SUBJECT);
    *error = (struct error){0};
    if (function(&job, error))
        *error = (struct error){0};
    else if (error->kind == ERROR_NONE)
        fail(error, ERROR_FAILED, "it stopped without giving a reason");
}

void job_step(struct job *job, const char *step, const char *detail, double fraction)
{
    job->channel->step(job->channel, &(struct run_progress){NULL, step, detail, fraction});
}

void job_publish(struct job *job)
{
    job->channel->publish(job->channel, job->report);
}

bool job_cancelled(struct job *job)
{
    return job->channel->cancelled(job->channel);
}

void job_claim_host(struct job *job)
{
    if (job->channel->hold_host)
        job->channel->hold_host(job->channel, true);
}

void job_release_host(struct job *job)
{
    if (job->channel->hold_host)
        job->channel->hold_host(job->channel, false);
}
