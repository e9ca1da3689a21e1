#include "worker/supervisor.h"

#include <stdlib.h>

#include "model/json.h"
#include "os/clock.h"
#include "worker/message.h"

#define POLL_S 0.02
#define GRACE_S 0.3     /* for a job to end by itself, after a stop */
#define LAST_WAIT_S 0.5 /* for killed workers to go; together these stay under a second */
#define EXIT_WAIT_S 10.0

struct worker {
    struct process *process;
    bool used, dismissed;
    const struct backend *backend;
    struct task *task;      /* NULL while it is idle */
    struct message *report; /* the last that it sent, which alone is parsed */
    double silent_s;
    bool wants_host;
};

struct supervisor {
    struct pool *pool;
    const struct run_request *request;
    const struct named_job *jobs;
    struct report *report;
    double deadline_s; /* may be unknown */
    enum ending stop;  /* ENDING_RETURNED until the run is stopped */
    double stopped_s;
    struct worker **workers;
    size_t worker_count;
    struct worker *host_holder;
};

static struct worker *start_worker(struct supervisor *supervisor, struct error *error)
{
    struct process *process = process_start(supervisor->pool, WORKER_ARGUMENT, error);
    if (!process)
        return NULL;

    struct worker *worker = NULL;
    struct message *hello = message_receive(process);
    if (hello && text_equal(hello->texts[0], GPUGAUGE_VERSION)) {
        worker = pool_alloc(supervisor->pool, sizeof(*worker));
        worker->process = process;
        POOL_PUSH(supervisor->pool, supervisor->workers, supervisor->worker_count, worker);
    } else {
        process_close_pipe(process);
        process_kill(process);
        process_reap(process, LAST_WAIT_S);
        fail_with_remedy(error, ERROR_FAILED,
                         "check that the program of gpugauge " GPUGAUGE_VERSION
                         " is installed, and runs",
                         "cannot start a worker process: the program %s%.20s",
                         hello ? "has version " : "did not answer", hello ? hello->texts[0] : "");
    }
    free(hello);
    return worker;
}

struct supervisor *supervisor_new(const struct run_request *request, const struct named_job *jobs,
                                  struct report *report, struct error *error)
{
    struct pool *pool = pool_new();
    struct supervisor *supervisor = pool_alloc(pool, sizeof(*supervisor));
    *supervisor =
        (struct supervisor){.pool = pool, .request = request, .jobs = jobs, .report = report};
    supervisor->deadline_s = clock_now_s() + request->timeout_s;
    if (start_worker(supervisor, error))
        return supervisor;
    pool_free(pool);
    return NULL;
}

bool supervisor_stopped(const struct supervisor *supervisor)
{
    return supervisor->stop != ENDING_RETURNED;
}

static void stop(struct supervisor *supervisor, enum ending why)
{
    if (supervisor_stopped(supervisor))
        return;
    supervisor->stop = why;
    supervisor->stopped_s = clock_now_s();
    for (size_t i = 0; i < supervisor->worker_count; i++)
        if (supervisor->workers[i]->task)
            process_interrupt(supervisor->workers[i]->process);
}

static bool must_stop(struct supervisor *supervisor)
{
    const struct run_request *request = supervisor->request;
    if (request->cancelled && request->cancelled(request->context))
        stop(supervisor, ENDING_INTERRUPTED);
    if (clock_now_s() > supervisor->deadline_s)
        stop(supervisor, ENDING_TIMED_OUT);
    return supervisor_stopped(supervisor);
}

static void note_step(struct supervisor *supervisor, struct task *task, const char *const *texts)
{
    snprintf(task->step, sizeof(task->step), "%s", texts[0]);
    struct run_progress progress = {task->device_count == 1 ? task->devices[0]->id : NULL, texts[0],
                                    *texts[1] ? texts[1] : NULL, strtod(texts[2], NULL)};
    if (supervisor->request->on_progress)
        supervisor->request->on_progress(&progress, supervisor->request->context);
}

static void end_task(struct supervisor *supervisor, struct worker *worker, enum ending ending)
{
    struct task *task = worker->task;
    task->ending = ending;
    if (worker->report) {
        const char *json = worker->report->texts[0];
        struct error error;
        task->published = report_read_json(json, strlen(json), &error);
        if (!task->published)
            fail(&task->error, ERROR_FAILED, "the worker's results are damaged: %s", error.message);
    }
    free(worker->report);
    worker->report = NULL;
    worker->task = NULL;
    worker->wants_host = false;
    if (supervisor->host_holder == worker)
        supervisor->host_holder = NULL;
    worker->dismissed =
        !task->keep_worker || ending != ENDING_RETURNED || task->error.kind != ERROR_NONE;
    if (worker->dismissed)
        process_close_pipe(worker->process);
}

static void abandon(struct supervisor *supervisor, struct worker *worker, enum ending ending)
{
    process_kill(worker->process);
    end_task(supervisor, worker, ending);
}

static void note_death(struct supervisor *supervisor, struct worker *worker)
{
    if (must_stop(supervisor)) {
        abandon(supervisor, worker, supervisor->stop);
        return;
    }

    struct process *process = worker->process;
    fail(&worker->task->error, ERROR_FAILED, "%s",
         process_reap(process, LAST_WAIT_S) ? process_ending(supervisor->pool, process)
                                            : "it closed its connection");
    abandon(supervisor, worker, process_was_killed(process) ? ENDING_KILLED : ENDING_CRASHED);
}

static struct worker *worker_for(struct supervisor *supervisor, struct task *task)
{
    for (size_t i = 0; i < supervisor->worker_count; i++) {
        struct worker *worker = supervisor->workers[i];
        if (!worker->task && !worker->dismissed &&
            (!worker->used || worker->backend == task->backend))
            return worker;
    }
    return start_worker(supervisor, &task->error);
}

static void assign(struct supervisor *supervisor, struct task *task)
{
    struct worker *worker = worker_for(supervisor, task);
    if (!worker)
        return;
    *worker = (struct worker){
        .process = worker->process, .used = true, .backend = task->backend, .task = task};

    const struct report *report = supervisor->report;
    struct report view = {.command = report->command, .host = report->host, .facts = report->facts};
    view.devices = (struct device **)task->devices;
    view.device_count = task->device_count;
    view.links = report->links;
    view.link_count = report->link_count;

    const struct named_job *job = supervisor->jobs;
    while (job->name && job->function != task->function)
        job++;
    const char *request =
        record_write_json(supervisor->pool, &run_request_record, supervisor->request);
    if (!message_send_report(
            worker->process,
            (struct message){MESSAGE_ASSIGN, {NULL, job->name, request, task->subject}}, &view))
        note_death(supervisor, worker);
}

static void listen_to(struct supervisor *supervisor, struct worker *worker)
{
    struct message *message = message_receive(worker->process);
    if (!message) {
        note_death(supervisor, worker);
        return;
    }

    const char *const *texts = message->texts;
    worker->silent_s = 0;
    if (message->kind == MESSAGE_STEP) {
        note_step(supervisor, worker->task, texts);
    } else if (message->kind == MESSAGE_REPORT) {
        struct message *older = worker->report;
        worker->report = message;
        message = older;
    } else if (message->kind == MESSAGE_CLAIM) {
        worker->wants_host = true;
    } else if (message->kind == MESSAGE_RELEASE && supervisor->host_holder == worker) {
        supervisor->host_holder = NULL;
    } else if (message->kind == MESSAGE_END) {
        fail_with_remedy(&worker->task->error, (enum error_kind)strtol(texts[0], NULL, 10),
                         texts[2], "%s", texts[1]);
        /* A worker is cancelled by any SIGINT or SIGTERM, also by one sent to it alone. */
        bool cancelled = worker->task->error.kind == ERROR_CANCELLED;
        if (cancelled)
            stop(supervisor, ENDING_INTERRUPTED);
        end_task(supervisor, worker, cancelled ? supervisor->stop : ENDING_RETURNED);
    }
    free(message);
}

/* The silence after which a job has probably hung. */
static double patience_s(const struct supervisor *supervisor)
{
    return fmax(1, fmin(10, supervisor->request->timeout_s / 4));
}

static void pass_host_on(struct supervisor *supervisor)
{
    /* A holder that has hung is not using the host, and must not cost the others their time. */
    if (supervisor->host_holder && supervisor->host_holder->silent_s > patience_s(supervisor))
        supervisor->host_holder = NULL;

    for (size_t i = 0; i < supervisor->worker_count; i++) {
        struct worker *worker = supervisor->workers[i];
        if (!worker->wants_host || (supervisor->host_holder && !supervisor_stopped(supervisor)))
            continue;
        worker->wants_host = false;
        supervisor->host_holder = worker;
        message_send(worker->process, (struct message){.kind = MESSAGE_GRANT});
    }
}

static void enforce_limits(struct supervisor *supervisor, double waited_s)
{
    bool out_of_grace = must_stop(supervisor) && clock_now_s() > supervisor->stopped_s + GRACE_S;
    for (size_t i = 0; i < supervisor->worker_count; i++) {
        struct worker *worker = supervisor->workers[i];
        if (!worker->task)
            continue;
        worker->silent_s += worker->wants_host ? 0 : waited_s;
        if (out_of_grace)
            abandon(supervisor, worker, supervisor->stop);
        else if (worker->task->may_hang ? worker->silent_s > patience_s(supervisor)
                                        : !known(supervisor->deadline_s) &&
                                              worker->silent_s > SUPERVISOR_SILENCE_LIMIT_S)
            abandon(supervisor, worker, ENDING_HUNG);
    }
}

static void supervise(struct supervisor *supervisor)
{
    size_t count = supervisor->worker_count;
    struct process **working = pool_alloc(supervisor->pool, count * sizeof(struct process *));
    bool *ready = pool_alloc(supervisor->pool, count * sizeof(*ready));
    for (;;) {
        bool busy = false;
        for (size_t i = 0; i < count; i++) {
            working[i] = supervisor->workers[i]->task ? supervisor->workers[i]->process : NULL;
            busy |= working[i] != NULL;
        }
        if (!busy)
            return;

        double before_s = clock_now_s();
        process_wait(working, ready, count, POLL_S);
        /* A longer wait means that the whole run was suspended, as by Ctrl-Z. */
        double waited_s = fmin(clock_now_s() - before_s, 1);

        for (size_t i = 0; i < count; i++)
            if (ready[i] && supervisor->workers[i]->task)
                listen_to(supervisor, supervisor->workers[i]);
        enforce_limits(supervisor, waited_s);
        pass_host_on(supervisor);
    }
}

void supervisor_run(struct supervisor *supervisor, struct task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (must_stop(supervisor))
            tasks[i].ending = supervisor->stop;
        else
            assign(supervisor, &tasks[i]);
    }
    supervise(supervisor);
}

void supervisor_free(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->worker_count; i++)
        process_close_pipe(supervisor->workers[i]->process);

    /* The kernel takes a while to undo a process's hold on a GPU. */
    double end_s = clock_now_s() + EXIT_WAIT_S;
    for (size_t i = 0; i < supervisor->worker_count; i++) {
        struct process *process = supervisor->workers[i]->process;
        while (!process_reap(process, POLL_S)) {
            if (must_stop(supervisor))
                end_s = fmin(end_s, supervisor->stopped_s + GRACE_S);
            if (clock_now_s() < end_s)
                continue;
            process_kill(process);
            if (!process_reap(process, end_s + LAST_WAIT_S - clock_now_s()))
                report_add_note(supervisor->report,
                                "Process %ld was killed, and goes as soon as the driver lets it.",
                                process_id(process));
            break;
        }
    }
    pool_free(supervisor->pool);
}
