#include "worker/worker.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/json.h"
#include "os/clock.h"
#include "worker/channel.h"
#include "worker/message.h"

#define HEARTBEAT_S 0.25

/* A worker leaves by _exit, so as not to run its parent's exit handlers. That skips this one. */
void __lsan_do_leak_check(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

struct parent {
    struct job_channel channel;
    int socket;
    double heartbeat_due_s;
};

static volatile sig_atomic_t cancel_requested;

static void request_cancel(int signal_number)
{
    (void)signal_number;
    cancel_requested = true;
}

static void tell(struct job_channel *channel, struct message message)
{
    if (!message_send(((struct parent *)channel)->socket, &message))
        _exit(EXIT_FAILURE);
}

static void send_step(struct job_channel *channel, const struct run_progress *progress)
{
    char text[512];
    int length = snprintf(text, sizeof(text), "%.200s%c%.300s", progress->step, '\0',
                          progress->detail ? progress->detail : "");
    tell(channel,
         (struct message){MESSAGE_STEP, NULL, progress->fraction, (size_t)length + 1, text});
}

static void send_report(struct job_channel *channel, const struct report *report)
{
    if (!message_send_report(((struct parent *)channel)->socket,
                             (struct message){.kind = MESSAGE_REPORT}, report))
        _exit(EXIT_FAILURE);
}

/* A job that asks is not inside a driver call, so asking is its sign of life. */
static bool is_cancelled(struct job_channel *channel)
{
    struct parent *parent = (struct parent *)channel;
    double now_s = clock_now_s();
    if (now_s >= parent->heartbeat_due_s) {
        parent->heartbeat_due_s = now_s + HEARTBEAT_S;
        tell(channel, (struct message){.kind = MESSAGE_ALIVE});
    }
    return cancel_requested;
}

static void hold_host(struct job_channel *channel, bool held)
{
    tell(channel, (struct message){.kind = held ? MESSAGE_CLAIM : MESSAGE_RELEASE});
    if (!held)
        return;

    struct message grant;
    if (!message_receive(((struct parent *)channel)->socket, &grant))
        _exit(EXIT_FAILURE);
    free(grant.payload);
}

static void serve(int socket, const struct run_request *request)
{
    struct parent parent = {{send_step, send_report, is_cancelled, hold_host}, socket, 0};
    struct message assignment;
    while (message_receive(socket, &assignment)) {
        struct error error;
        struct report *report = report_read_json(assignment.payload, assignment.length, &error);
        free(assignment.payload);
        if (report)
            job_run(assignment.function, request, report, &parent.channel, &error);
        tell(&parent.channel, (struct message){.kind = MESSAGE_END,
                                               .length = sizeof(error),
                                               .payload = (char *)&error});
        report_free(report);
    }
}

static _Noreturn void become_worker(int socket, pid_t parent_pid, const sigset_t *stop_signals,
                                    const struct run_request *request)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent_pid)
        _exit(EXIT_FAILURE);

    struct sigaction action = {.sa_handler = request_cancel, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, stop_signals, NULL);

    /* What a driver prints must not end up in the results. */
    dup2(STDERR_FILENO, STDOUT_FILENO);

    serve(socket, request);
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    _exit(EXIT_SUCCESS);
}

bool worker_start(struct worker *worker, const struct run_request *request, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(error, ERROR_FAILED, "cannot start a worker process: %s", strerror(errno));

    /* The parent must outlast a worker that is frozen in the middle of a message. */
    struct timeval limit = {.tv_sec = 10};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));

    /* Held back until the worker has its own handler. */
    sigset_t stop_signals, before;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, &before);

    pid_t parent_pid = getpid(), pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_worker(ends[1], parent_pid, &stop_signals, request);
    }
    int fork_errno = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);

    if (pid < 0) {
        close(ends[0]);
        return fail(error, ERROR_FAILED, "cannot start a worker process: %s", strerror(fork_errno));
    }
    *worker = (struct worker){.pid = pid, .socket = ends[0]};
    return true;
}

void worker_signal(const struct worker *worker, int signal_number)
{
    if (worker->pid > 0)
        kill(worker->pid, signal_number);
}

void worker_dismiss(struct worker *worker)
{
    if (worker->socket < 0)
        return;
    /* Closing alone would not be noticed: workers that were forked later hold this end too. */
    shutdown(worker->socket, SHUT_RDWR);
    close(worker->socket);
    worker->socket = -1;
}

bool worker_reap(struct worker *worker, double patience_s)
{
    double end_s = clock_now_s() + patience_s;
    /* Where the caller ignores SIGCHLD, waitpid fails once the worker has gone. */
    while (worker->pid > 0 && waitpid(worker->pid, &worker->status, WNOHANG) == 0) {
        if (clock_now_s() >= end_s)
            return false;
        clock_sleep_s(0.001);
    }
    worker->pid = 0;
    return true;
}
