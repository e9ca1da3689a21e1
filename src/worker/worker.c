/* A process that runs the jobs it is assigned, one after another, until its pipe closes. */
#include <stdlib.h>

#include "model/json.h"
#include "worker/message.h"
#include "worker/supervisor.h"

static bool run_job(struct process *parent, const struct named_job *jobs, const char *const *texts,
                    struct error *error)
{
    const char *report_json = texts[0], *name = texts[1], *request_json = texts[2];
    while (jobs->name && !text_equal(jobs->name, name))
        jobs++;
    if (!jobs->name)
        return fail(error, ERROR_FAILED, "the worker does not know the job '%s'", name);
    struct report *report = report_read_json(report_json, strlen(report_json), error);
    if (!report)
        return false;

    struct job job = {record_read_json(report->pool, &run_request_record, request_json, error),
                      report,
                      report->devices,
                      report->device_count,
                      parent,
                      .subject = texts[3]};
    bool succeeded = job.request && jobs->function(&job, error);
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
        if (run_job(parent, jobs, assignment->texts, &error))
            error = (struct error){0};
        else if (error.kind == ERROR_NONE)
            fail(&error, ERROR_FAILED, "it stopped without giving a reason");

        char kind[16];
        snprintf(kind, sizeof(kind), "%d", (int)error.kind);
        message_send(parent, (struct message){MESSAGE_END, {kind, error.message, error.remedy}});
    }
    process_exit();
}
