/* Nothing else stands in this file, so that a test can link its own in its place. */
#include "worker/job.h"

#include <stdlib.h>

#include "os/clock.h"
#include "worker/message.h"

#define HEARTBEAT_S 0.25

static void tell(struct job *job, struct message message)
{
    if (!message_send(job->parent, message))
        _Exit(EXIT_FAILURE);
}

void job_step(struct job *job, const char *step, const char *detail, double fraction)
{
    char number[32];
    snprintf(number, sizeof(number), "%.17g", fraction);
    tell(job, (struct message){MESSAGE_STEP, {step, detail, number}});
}

void job_publish(struct job *job)
{
    if (!message_send_report(job->parent, (struct message){.kind = MESSAGE_REPORT}, job->report))
        _Exit(EXIT_FAILURE);
}

bool job_cancelled(struct job *job)
{
    static double heartbeat_due_s;
    double now_s = clock_now_s();
    if (now_s >= heartbeat_due_s) {
        heartbeat_due_s = now_s + HEARTBEAT_S;
        tell(job, (struct message){.kind = MESSAGE_ALIVE});
    }
    return process_interrupted();
}

void job_claim_host(struct job *job)
{
    tell(job, (struct message){.kind = MESSAGE_CLAIM});
    struct message *grant = message_receive(job->parent);
    if (!grant)
        _Exit(EXIT_FAILURE);
    free(grant);
}

void job_release_host(struct job *job)
{
    tell(job, (struct message){.kind = MESSAGE_RELEASE});
}
