/* The socket to gpugauge, and the clock that both ends share. */
#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_S 2
#define CLOCK_STEP_NS 1000000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int descriptor = -1;
static struct stat identity;
static char message[MESSAGE_BYTES];
static size_t message_bytes;
static _Atomic int64_t cupti_ahead_ns;

bool channel_open(const char *address)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    size_t length = strnlen(address, sizeof(place.sun_path) - 1);
    memcpy(place.sun_path + 1, address, length);

    /* The number of a closed standard stream must stay free. */
    int low = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (low < 0)
        return false;
    int high = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
    if (high < 0)
        return false;

    struct timeval limit = {.tv_sec = PATIENCE_S};
    setsockopt(high, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    if (connect(high, (struct sockaddr *)&place,
                offsetof(struct sockaddr_un, sun_path) + 1 + length) ||
        fstat(high, &identity)) {
        close(high);
        return false;
    }
    descriptor = high;
    return true;
}

bool channel_is_open(void)
{
    return descriptor >= 0;
}

/* A program may close every descriptor, and then get our number for a file of its own. */
static bool is_still_ours(void)
{
    struct stat now;
    return descriptor >= 0 && !fstat(descriptor, &now) && now.st_ino == identity.st_ino &&
           now.st_dev == identity.st_dev;
}

static void send_message(void)
{
    ssize_t sent = -1;
    while (is_still_ours() && (sent = send(descriptor, message, message_bytes, MSG_NOSIGNAL)) < 0 &&
           errno == EINTR)
        continue;
    if (sent < 0)
        descriptor = -1;
    message_bytes = 0;
}

void channel_put(const void *record)
{
    size_t bytes = ((const struct record_head *)record)->bytes;
    pthread_mutex_lock(&lock);
    if (message_bytes + bytes > sizeof(message))
        send_message();
    memcpy(message + message_bytes, record, bytes);
    message_bytes += bytes;
    pthread_mutex_unlock(&lock);
}

void channel_flush(void)
{
    pthread_mutex_lock(&lock);
    if (message_bytes)
        send_message();
    pthread_mutex_unlock(&lock);
}

void channel_put_status(enum inject_status status, uint32_t detail)
{
    channel_put(&(struct status_record){HEAD_OF(status_record, RECORD_STATUS, NO_ORDINAL), now_ns(),
                                        status, detail});
    channel_flush();
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* CUPTI tells the time of day, which may be set. Following its jitter would blur the records. */
void clocks_align(void)
{
    uint64_t before_ns = now_ns(), cupti_ns = 0;
    if (cupti.cuptiGetTimestamp(&cupti_ns) != PTI_SUCCESS)
        return;
    uint64_t after_ns = now_ns();
    int64_t ahead_ns = (int64_t)(cupti_ns - after_ns);
    if (llabs(ahead_ns - cupti_ahead_ns) > CLOCK_STEP_NS + (int64_t)(after_ns - before_ns))
        cupti_ahead_ns = ahead_ns;
}

uint64_t from_cupti_ns(uint64_t cupti_ns)
{
    return cupti_ns - (uint64_t)cupti_ahead_ns;
}
