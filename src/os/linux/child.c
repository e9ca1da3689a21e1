#include "os/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/linux/console.h"

#define WITNESS_WAIT_NS 50000000

static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
static atomic_bool waiting[ARRAY_SIZE(relayed)];
static bool relaying;

/*
 * Ctrl-C and a batch system signal every process of the job, and `kill` only this one. Nothing in
 * the signal tells which, and a second Ctrl-C would break off the program's own cleaning up. So a
 * third process stands by, and is asked whether it got the signal too.
 */
struct child {
    pid_t pid, witness;
    int witness_socket;
};

static void note_signal(int number)
{
    for (size_t i = 0; i < ARRAY_SIZE(relayed); i++)
        if (relayed[i] == number)
            waiting[i] = true;
}

void child_relay_signals(void)
{
    relaying = true;
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < ARRAY_SIZE(relayed); i++) {
        struct sigaction before, action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
        if (sigaction(relayed[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(relayed[i], &action, NULL);
    }
}

bool child_signal_is_waiting(void)
{
    bool any = false;
    for (size_t i = 0; i < ARRAY_SIZE(relayed); i++)
        any |= waiting[i];
    return any;
}

/* It starts with all signals blocked. */
static _Noreturn void be_witness(int socket)
{
    prctl(PR_SET_NAME, "signal-witness");
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != socket)
            close(stream);
    for (int number; recv(socket, &number, sizeof(number), 0) == sizeof(number);) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        bool seen = sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = WITNESS_WAIT_NS}) > 0;
        send(socket, &seen, sizeof(seen), MSG_NOSIGNAL);
    }
    _exit(0);
}

static void start_witness(struct child *child)
{
    int ends[2];
    if (!relaying || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return;
    child->witness = fork();
    close(ends[child->witness ? 1 : 0]);
    if (!child->witness)
        be_witness(ends[1]);
    child->witness_socket = ends[0];
}

static void dismiss_witness(struct child *child)
{
    if (child->witness_socket >= 0)
        close(child->witness_socket);
    if (child->witness > 0 && kill(child->witness, SIGKILL) == 0)
        waitpid(child->witness, NULL, 0);
}

/* A program such as `timeout` leaves our group, and so misses what the group gets. */
static bool child_got(const struct child *child, int number)
{
    bool seen = false;
    if (send(child->witness_socket, &number, sizeof(number), MSG_NOSIGNAL) > 0)
        recv(child->witness_socket, &seen, sizeof(seen), 0);
    return seen && getpgid(child->pid) == getpgrp();
}

static char **environment_with(struct pool *pool, const char *const *variables)
{
    char **all = NULL;
    size_t count = 0;
    for (char **ours = environ; *ours; ours++) {
        bool replaced = false;
        for (const char *const *added = variables; *added; added++)
            replaced |= !strncmp(*ours, *added, strcspn(*added, "=") + 1);
        if (!replaced)
            POOL_PUSH(pool, all, count, *ours);
    }
    do
        POOL_PUSH(pool, all, count, (char *)*variables);
    while (*variables++);
    return all;
}

static _Noreturn void become(const char *const *words, char **environment, const sigset_t *mask,
                             int complaints)
{
    console_restore();
    for (size_t i = 0; relaying && i < ARRAY_SIZE(relayed); i++)
        if (signal(relayed[i], SIG_DFL) == SIG_IGN)
            signal(relayed[i], SIG_IGN);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvpe(words[0], (char *const *)words, environment);
    int cause = errno;
    _exit(write(complaints, &cause, sizeof(cause)) > 0 ? 0 : CHILD_CANNOT_RUN);
}

struct child *child_start(struct pool *pool, const char *const *words, const char *const *variables,
                          struct child_ending *ending, struct error *error)
{
    struct child *child = pool_alloc(pool, sizeof(*child));
    char **environment = environment_with(pool, variables);
    child->witness_socket = -1;

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    start_witness(child);
    int complaints[2];
    bool piped = pipe2(complaints, O_CLOEXEC) == 0;
    child->pid = piped ? fork() : -1;
    if (child->pid == 0)
        become(words, environment, &before, complaints[1]);
    int cause = child->pid < 0 ? errno : 0;
    if (piped) {
        close(complaints[1]);
        if (child->pid > 0 && read(complaints[0], &cause, sizeof(cause)) > 0) {
            waitpid(child->pid, NULL, 0);
            ending->code = cause == ENOENT ? CHILD_NOT_FOUND : CHILD_CANNOT_RUN;
        }
        close(complaints[0]);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (!cause)
        return child;
    dismiss_witness(child);
    fail(error, ERROR_FAILED, "cannot run %s: %s", words[0], strerror(cause));
    return NULL;
}

bool child_has_ended(struct child *child, struct child_ending *ending)
{
    int status = 0;
    bool ended = waitpid(child->pid, &status, WNOHANG) != 0;
    for (size_t i = 0; i < ARRAY_SIZE(relayed); i++) {
        if (!waiting[i])
            continue;
        if (!ended && !child_got(child, relayed[i]))
            kill(child->pid, relayed[i]);
        waiting[i] = false;
    }
    if (!ended)
        return false;

    dismiss_witness(child);
    ending->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    ending->code = ending->signal ? 128 + ending->signal : WEXITSTATUS(status);
    return true;
}

void child_ask_to_end(struct child *child)
{
    kill(child->pid, SIGTERM);
}
