#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/linux/program.h"

#define PARENT_SOCKET 3

/* _exit skips the handler that would call this. */
void __lsan_do_leak_check(void) __attribute__((weak)); /* NOLINT(bugprone-reserved-identifier) */

struct process {
    pid_t pid;  /* 0 once it has been reaped */
    int socket; /* -1 once it is closed */
    int status; /* from waitpid */
};

/* Returns an errno value. */
static int spawn(struct process *process, const struct program *program, int socket)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, socket, PARENT_SOCKET);
    if (fcntl(STDERR_FILENO, F_GETFD) < 0)
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

    /* These are held back until process_parent has said what becomes of them. */
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &held);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    int cause =
        posix_spawnp(&process->pid, program->path, &files, &attributes, program->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return cause;
}

/* Above the standard streams, which may be closed, and above PARENT_SOCKET. */
static int renumbered(int socket)
{
    int higher = fcntl(socket, F_DUPFD_CLOEXEC, PARENT_SOCKET + 1);
    close(socket);
    return higher;
}

struct process *process_start(struct pool *pool, const char *argument, struct error *error)
{
    struct program program;
    if (!program_find(pool, &program, error))
        return NULL;
    POOL_PUSH(pool, program.words, program.word_count, pool_strdup(pool, argument));
    POOL_PUSH(pool, program.words, program.word_count, NULL);

    struct process *process = pool_alloc(pool, sizeof(*process));
    int ends[2], cause = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    if (!cause) {
        process->socket = renumbered(ends[0]);
        int theirs = renumbered(ends[1]);
        cause = process->socket < 0 || theirs < 0 ? EMFILE : spawn(process, &program, theirs);
        if (theirs >= 0)
            close(theirs);
        if (cause)
            process_close_pipe(process);
    }
    if (cause) {
        fail(error, ERROR_FAILED, "cannot start a worker process: %s", strerror(cause));
        return NULL;
    }

    /* The parent must outlast a process that is frozen in the middle of a message. */
    struct timeval limit = {.tv_sec = 10};
    setsockopt(process->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
    setsockopt(process->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    return process;
}

static bool transfer(int socket, char *bytes, size_t length, bool sending)
{
    while (length) {
        ssize_t moved =
            sending ? send(socket, bytes, length, MSG_NOSIGNAL) : recv(socket, bytes, length, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        bytes += moved;
        length -= (size_t)moved;
    }
    return true;
}

bool process_send(struct process *process, const void *bytes, size_t length)
{
    return transfer(process->socket, (char *)bytes, length, true);
}

bool process_receive(struct process *process, void *bytes, size_t length)
{
    return transfer(process->socket, bytes, length, false);
}

void process_wait(struct process *const *processes, bool *ready, size_t count, double limit_s)
{
    struct pollfd sockets[count + 1];
    for (size_t i = 0; i < count; i++)
        sockets[i] = (struct pollfd){processes[i] ? processes[i]->socket : -1, POLLIN, 0};
    poll(sockets, count, (int)(limit_s * 1e3));
    for (size_t i = 0; i < count; i++)
        ready[i] = sockets[i].revents != 0;
}

void process_close_pipe(struct process *process)
{
    if (process->socket < 0)
        return;
    /* Closing alone would not be noticed while a fork of the caller holds this end too. */
    shutdown(process->socket, SHUT_RDWR);
    close(process->socket);
    process->socket = -1;
}

void process_interrupt(struct process *process)
{
    if (process->pid > 0)
        kill(process->pid, SIGTERM);
}

void process_kill(struct process *process)
{
    if (process->pid > 0)
        kill(process->pid, SIGKILL);
}

bool process_reap(struct process *process, double patience_s)
{
    double end_s = clock_now_s() + patience_s;
    /* Where the caller ignores SIGCHLD, waitpid fails once the process has gone. */
    while (process->pid > 0 && waitpid(process->pid, &process->status, WNOHANG) == 0) {
        if (clock_now_s() >= end_s)
            return false;
        clock_sleep_s(0.001);
    }
    process->pid = 0;
    return true;
}

const char *process_ending(struct pool *pool, const struct process *process)
{
    return WIFSIGNALED(process->status)
               ? pool_strdup(pool, strsignal(WTERMSIG(process->status)))
               : pool_printf(pool, "exit status %d", WEXITSTATUS(process->status));
}

bool process_was_killed(const struct process *process)
{
    return WIFSIGNALED(process->status) && WTERMSIG(process->status) == SIGKILL;
}

long process_id(const struct process *process)
{
    return process->pid;
}

static atomic_bool interrupted;

static void note_interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = true;
}

struct process *process_parent(void)
{
    /* A parent that died before this call is noticed at the first use of the socket. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "gpugauge"); /* and not "exe" */
    fcntl(PARENT_SOCKET, F_SETFD, FD_CLOEXEC);

    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGHUP, SIG_IGN); /* what a hang-up means is the parent's decision */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    static struct process parent = {.socket = PARENT_SOCKET};
    return &parent;
}

bool process_interrupted(void)
{
    return interrupted;
}

void process_exit(void)
{
    if (__lsan_do_leak_check)
        __lsan_do_leak_check();
    _exit(0);
}
