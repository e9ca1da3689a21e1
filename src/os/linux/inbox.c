#include "os/inbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "os/clock.h"

/* cmake/inject.cmake writes these. */
extern const unsigned char inject_library[];
extern const size_t inject_library_bytes;

struct inbox {
    const char *library, *address;
    int library_file;
    struct pollfd sockets[INBOX_MOST_SENDERS + 1]; /* the listener, and then the slots */
    int processes[INBOX_MOST_SENDERS + 1];
    size_t socket_count, next;
    void *buffer;
    size_t buffer_bytes;
};

/* A file in memory works where /tmp is full or may hold no code, and goes with this process. */
static bool lend_library(struct inbox *inbox, struct pool *pool)
{
    inbox->library_file = memfd_create("gpugauge-inject", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    inbox->library = pool_printf(pool, "/proc/%d/fd/%d", getpid(), inbox->library_file);
    return inbox->library_file >= 0 &&
           write(inbox->library_file, inject_library, inject_library_bytes) ==
               (ssize_t)inject_library_bytes &&
           !fcntl(inbox->library_file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW);
}

/* An address that starts with a NUL is in no folder. */
static bool listen_for_senders(struct inbox *inbox, struct pool *pool)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    inbox->address = pool_printf(pool, "gpugauge-%d-%.9f", getpid(), clock_now_s());
    const char *end = stpcpy(place.sun_path + 1, inbox->address);
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    inbox->sockets[inbox->socket_count++] = (struct pollfd){listener, POLLIN, 0};
    return listener >= 0 &&
           !bind(listener, (struct sockaddr *)&place, (socklen_t)(end - (char *)&place)) &&
           !listen(listener, INBOX_MOST_SENDERS);
}

struct inbox *inbox_open(struct pool *pool, size_t longest_bytes, struct error *error)
{
    struct inbox *inbox = pool_alloc(pool, sizeof(*inbox));
    inbox->buffer = pool_alloc(pool, longest_bytes);
    inbox->buffer_bytes = longest_bytes;
    if (lend_library(inbox, pool) && listen_for_senders(inbox, pool))
        return inbox;
    fail(error, ERROR_FAILED, "cannot prepare to profile: %s", strerror(errno));
    inbox_close(inbox);
    return NULL;
}

void inbox_close(struct inbox *inbox)
{
    for (size_t i = 0; i < inbox->socket_count; i++)
        if (inbox->sockets[i].fd >= 0)
            close(inbox->sockets[i].fd);
    if (inbox->library_file >= 0)
        close(inbox->library_file);
}

const char *inbox_library(const struct inbox *inbox)
{
    return inbox->library;
}

const char *inbox_address(const struct inbox *inbox)
{
    return inbox->address;
}

static bool admit(struct inbox *inbox)
{
    int sender = accept4(inbox->sockets[0].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (sender < 0)
        return false;

    size_t at = 1;
    while (at < inbox->socket_count && inbox->sockets[at].fd >= 0)
        at++;
    struct ucred peer;
    if (at == ARRAY_SIZE(inbox->sockets) ||
        getsockopt(sender, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) ||
        peer.uid != geteuid()) {
        close(sender);
        return true;
    }
    inbox->sockets[at] = (struct pollfd){sender, POLLIN, POLLIN};
    inbox->processes[at] = peer.pid;
    inbox->socket_count = max_size(inbox->socket_count, at + 1);
    return true;
}

bool inbox_take(struct inbox *inbox, double limit_s, struct inbox_message *message)
{
    if (poll(inbox->sockets, inbox->socket_count, (int)(limit_s * 1e3)) <= 0)
        return false;
    if (inbox->sockets[0].revents && !admit(inbox))
        clock_sleep_s(limit_s); /* there is no descriptor left */

    /* In turn, so that a busy sender holds up no other. */
    for (size_t tried = 1; tried < inbox->socket_count; tried++) {
        inbox->next = (inbox->next + 1) % (inbox->socket_count - 1);
        struct pollfd *sender = &inbox->sockets[inbox->next + 1];
        ssize_t length =
            sender->revents ? recv(sender->fd, inbox->buffer, inbox->buffer_bytes, 0) : 0;
        if (!sender->revents || (length < 0 && (errno == EAGAIN || errno == EINTR)))
            continue;
        if (length <= 0) {
            close(sender->fd);
            sender->fd = -1;
        }
        *message = (struct inbox_message){inbox->next, inbox->processes[inbox->next + 1],
                                          inbox->buffer, length > 0 ? (size_t)length : 0};
        return true;
    }
    return false;
}
