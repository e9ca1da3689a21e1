#include "worker/supervisor.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "model/json.h"
#include "os/clock.h"
#include "worker/channel.h"
#include "worker/message.h"
#include "worker/worker.h"

#define POLL_MS 20
#define GRACE_S 0.3     /* for a job to end by itself, after a stop */
#define LAST_WAIT_S 0.5 /* for killed workers to go; together these stay under a second */
#define EXIT_WAIT_S 10.0

struct member {
    struct worker worker;
    const struct backend *backend;
    struct task *task; /* NULL while it is idle */
    struct message report;
    double silent_s;
    bool wants_host;
};

struct supervisor {
    struct pool *pool;
    const struct run_request *request;
    struct report *report;
    double deadline_s; /* may be unknown */
    enum ending stop;  /* ENDING_RETURNED until the run is stopped */
    double stopped_s;
    struct member **members;
    size_t member_count;
    struct member *host_holder;
};

struct supervisor *supervisor_new(const struct run_request *request, struct report *report)
{
    struct pool *pool = pool_new();
    struct supervisor *supervisor = pool_alloc(pool, sizeof(*supervisor));
    *supervisor = (struct supervisor){.pool = pool, .request = request, .report = report};
    supervisor->deadline_s = clock_now_s() + request->timeout_s;
    return supervisor;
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
    for (size_t i = 0; i < supervisor->member_count; i++)
        if (supervisor->members[i]->task)
            worker_signal(&supervisor->members[i]->worker, SIGTERM);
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

static struct report *brief_for(const struct task *task, const struct report *report)
{
    struct report view = {.command = report->command, .host = report->host, .facts = report->facts};
    view.devices = (struct device **)task->devices;
    view.device_count = task->device_count;
    view.links = report->links;
    view.link_count = report->link_count;
    struct report *brief = report_copy(&view);
    facts_set_text(&brief->facts, JOB_SUBJECT, task->subject, SOURCE_DERIVED);
    return brief;
}

static void note_step(struct supervisor *supervisor, struct task *task,
                      struct run_progress progress)
{
    snprintf(task->step, sizeof(task->step), "%s", progress.step);
    progress.device = task->device_count == 1 ? task->devices[0]->id : NULL;
    if (supervisor->request->on_progress)
        supervisor->request->on_progress(&progress, supervisor->request->context);
}

/* A worker is cancelled by any SIGINT or SIGTERM, also by one that was sent to it alone. */
static enum ending ending_of_return(struct supervisor *supervisor, const struct task *task)
{
    if (task->error.kind != ERROR_CANCELLED)
        return ENDING_RETURNED;
    stop(supervisor, ENDING_INTERRUPTED);
    return supervisor->stop;
}

struct caller {
    struct job_channel channel;
    struct supervisor *supervisor;
    struct task *task;
};

static void caller_step(struct job_channel *channel, const struct run_progress *progress)
{
    struct caller *caller = (struct caller *)channel;
    note_step(caller->supervisor, caller->task, *progress);
}

static void caller_publish(struct job_channel *channel, const struct report *report)
{
    struct task *task = ((struct caller *)channel)->task;
    report_free(task->published);
    task->published = report_copy(report);
}

static bool caller_cancelled(struct job_channel *channel)
{
    return must_stop(((struct caller *)channel)->supervisor);
}

static void run_here(struct supervisor *supervisor, struct task *task)
{
    struct caller caller = {
        {caller_step, caller_publish, caller_cancelled, NULL}, supervisor, task};
    struct report *brief = brief_for(task, supervisor->report);
    job_run(task->function, supervisor->request, brief, &caller.channel, &task->error);
    task->ending = ending_of_return(supervisor, task);
    report_free(brief);
}

static void end_task(struct supervisor *supervisor, struct member *member, enum ending ending)
{
    struct task *task = member->task;
    task->ending = ending;
    if (member->report.payload) {
        struct error error;
        task->published = report_read_json(member->report.payload, member->report.length, &error);
        if (!task->published)
            fail(&task->error, ERROR_FAILED, "the worker's results are damaged: %s", error.message);
    }
    free(member->report.payload);
    member->report.payload = NULL;
    member->task = NULL;
    member->wants_host = false;
    if (supervisor->host_holder == member)
        supervisor->host_holder = NULL;
    if (!task->keep_worker || ending != ENDING_RETURNED || task->error.kind != ERROR_NONE)
        worker_dismiss(&member->worker);
}

static void abandon(struct supervisor *supervisor, struct member *member, enum ending ending)
{
    worker_signal(&member->worker, SIGKILL);
    end_task(supervisor, member, ending);
}

static void note_death(struct supervisor *supervisor, struct member *member)
{
    if (supervisor_stopped(supervisor)) {
        abandon(supervisor, member, supervisor->stop);
        return;
    }

    struct error *error = &member->task->error;
    if (!worker_reap(&member->worker, LAST_WAIT_S))
        fail(error, ERROR_FAILED, "it closed its connection");
    else if (WIFSIGNALED(member->worker.status))
        fail(error, ERROR_FAILED, "%s", strsignal(WTERMSIG(member->worker.status)));
    else
        fail(error, ERROR_FAILED, "exit status %d", WEXITSTATUS(member->worker.status));

    bool killed = WIFSIGNALED(member->worker.status) && WTERMSIG(member->worker.status) == SIGKILL;
    abandon(supervisor, member, killed ? ENDING_KILLED : ENDING_CRASHED);
}

static struct member *worker_for(struct supervisor *supervisor, struct task *task)
{
    for (size_t i = 0; i < supervisor->member_count; i++) {
        struct member *member = supervisor->members[i];
        if (!member->task && member->worker.socket >= 0 && member->backend == task->backend)
            return member;
    }

    struct member *member = pool_alloc(supervisor->pool, sizeof(*member));
    if (!worker_start(&member->worker, supervisor->request, &task->error))
        return NULL;
    member->backend = task->backend;
    POOL_PUSH(supervisor->pool, supervisor->members, supervisor->member_count, member);
    return member;
}

static void assign(struct supervisor *supervisor, struct task *task)
{
    struct member *member = worker_for(supervisor, task);
    if (!member)
        return;
    member->task = task;
    member->silent_s = 0;

    struct message assignment = {.kind = MESSAGE_ASSIGN, .function = task->function};
    struct report *brief = brief_for(task, supervisor->report);
    if (!message_send_report(member->worker.socket, assignment, brief))
        note_death(supervisor, member);
    report_free(brief);
}

static void listen_to(struct supervisor *supervisor, struct member *member)
{
    struct message message;
    if (!message_receive(member->worker.socket, &message)) {
        note_death(supervisor, member);
        return;
    }

    member->silent_s = 0;
    if (message.kind == MESSAGE_STEP) {
        const char *detail = message.payload + strlen(message.payload) + 1;
        note_step(supervisor, member->task,
                  (struct run_progress){NULL, message.payload, *detail ? detail : NULL,
                                        message.fraction});
    } else if (message.kind == MESSAGE_REPORT) {
        /* Only the last one is ever parsed. */
        char *older = member->report.payload;
        member->report = message;
        message.payload = older;
    } else if (message.kind == MESSAGE_CLAIM) {
        member->wants_host = true;
    } else if (message.kind == MESSAGE_RELEASE && supervisor->host_holder == member) {
        supervisor->host_holder = NULL;
    } else if (message.kind == MESSAGE_END && message.length == sizeof(struct error)) {
        memcpy(&member->task->error, message.payload, message.length);
        end_task(supervisor, member, ending_of_return(supervisor, member->task));
    }
    free(message.payload);
}

static void pass_host_on(struct supervisor *supervisor)
{
    /* A holder that has hung is not using the host, and must not cost the others their time. */
    double patience_s = fmax(1, fmin(10, supervisor->request->timeout_s / 4));
    if (supervisor->host_holder && supervisor->host_holder->silent_s > patience_s)
        supervisor->host_holder = NULL;

    for (size_t i = 0; i < supervisor->member_count; i++) {
        struct member *member = supervisor->members[i];
        if (!member->wants_host || (supervisor->host_holder && !supervisor_stopped(supervisor)))
            continue;
        member->wants_host = false;
        supervisor->host_holder = member;
        message_send(member->worker.socket, &(struct message){.kind = MESSAGE_GRANT});
    }
}

static void enforce_limits(struct supervisor *supervisor, double waited_s)
{
    bool out_of_grace = must_stop(supervisor) && clock_now_s() > supervisor->stopped_s + GRACE_S;
    for (size_t i = 0; i < supervisor->member_count; i++) {
        struct member *member = supervisor->members[i];
        if (!member->task)
            continue;
        member->silent_s += member->wants_host ? 0 : waited_s;
        if (out_of_grace)
            abandon(supervisor, member, supervisor->stop);
        else if (!known(supervisor->deadline_s) && member->silent_s > SUPERVISOR_SILENCE_LIMIT_S)
            abandon(supervisor, member, ENDING_HUNG);
    }
}

static void supervise(struct supervisor *supervisor)
{
    struct pollfd *sockets =
        pool_alloc(supervisor->pool, (supervisor->member_count + 1) * sizeof(*sockets));
    for (;;) {
        bool busy = false;
        for (size_t i = 0; i < supervisor->member_count; i++) {
            struct member *member = supervisor->members[i];
            sockets[i] = (struct pollfd){member->task ? member->worker.socket : -1, POLLIN, 0};
            busy |= member->task != NULL;
        }
        if (!busy)
            return;

        double before_s = clock_now_s();
        poll(sockets, supervisor->member_count, POLL_MS);
        /* A longer wait means that the whole run was suspended, as by Ctrl-Z. */
        double waited_s = fmin(clock_now_s() - before_s, 1);

        for (size_t i = 0; i < supervisor->member_count; i++)
            if (sockets[i].revents && supervisor->members[i]->task)
                listen_to(supervisor, supervisor->members[i]);
        enforce_limits(supervisor, waited_s);
        pass_host_on(supervisor);
    }
}

void supervisor_run(struct supervisor *supervisor, struct task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (must_stop(supervisor))
            tasks[i].ending = supervisor->stop;
        else if (supervisor->request->use_workers)
            assign(supervisor, &tasks[i]);
        else
            run_here(supervisor, &tasks[i]);
    }
    supervise(supervisor);
}

void supervisor_free(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->member_count; i++)
        worker_dismiss(&supervisor->members[i]->worker);

    /* The kernel takes a while to undo a process's hold on a GPU. */
    double end_s = clock_now_s() + EXIT_WAIT_S;
    for (size_t i = 0; i < supervisor->member_count; i++) {
        struct worker *worker = &supervisor->members[i]->worker;
        while (!worker_reap(worker, POLL_MS / 1e3)) {
            if (must_stop(supervisor))
                end_s = fmin(end_s, supervisor->stopped_s + GRACE_S);
            if (clock_now_s() < end_s)
                continue;
            worker_signal(worker, SIGKILL);
            if (!worker_reap(worker, end_s + LAST_WAIT_S - clock_now_s()))
                report_add_note(supervisor->report,
                                "Process %ld was killed, and goes as soon as the driver lets it.",
                                (long)worker->pid);
            break;
        }
    }
    pool_free(supervisor->pool);
}
