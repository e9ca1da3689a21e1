#include "worker/worker.h"

#include <stdlib.h>

#include "model/json.h"
#include "worker/message.h"

static job_function *function_named(const struct named_job *jobs, const char *name)
{
    for (const struct named_job *job = jobs; job->name; job++)
        if (text_equal(job->name, name))
            return job->function;
    return NULL;
}

static bool run_job(struct process *parent, const struct named_job *jobs,
                    const struct message *assignment, struct error *error)
{
    const char *json = assignment->texts[0], *name = assignment->texts[1];
    struct report *report = report_read_json(json, strlen(json), error);
    if (!report)
        return false;

    struct run_request request;
    struct job job = {
        &request, report, report->devices, report->device_count, parent, assignment->texts[3]};
    job_function *function = function_named(jobs, name);
    bool succeeded = function && run_request_read(report->pool, assignment->texts[2], &request)
                         ? function(&job, error)
                         : fail(error, ERROR_FAILED, "the worker does not know the job '%s'", name);
    report_free(report);
    return succeeded;
}

void worker_serve_if_asked(int argc, char **argv, const struct named_job *jobs)
{
    process_is_program(argc);
    if (argc != 2 || !text_equal(argv[1], WORKER_ARGUMENT))
        return;

    struct process *parent = process_parent();
    if (!message_send(parent, (struct message){MESSAGE_HELLO, {GPUGAUGE_VERSION}}))
        _Exit(EXIT_FAILURE);
    for (struct message *assignment; (assignment = message_receive(parent)); free(assignment)) {
        struct error error = {0};
        if (run_job(parent, jobs, assignment, &error))
            error = (struct error){0};
        else if (error.kind == ERROR_NONE)
            fail(&error, ERROR_FAILED, "it stopped without giving a reason");

        char kind[16];
        snprintf(kind, sizeof(kind), "%d", (int)error.kind);
        message_send(parent, (struct message){MESSAGE_END, {kind, error.message, error.remedy}});
    }
    process_exit();
}
