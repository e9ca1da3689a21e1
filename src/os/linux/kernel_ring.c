#include "os/kernel_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/klog.h>
#include <unistd.h>

#define SYSLOG_ACTION_READ_ALL 3
#define SYSLOG_ACTION_SIZE_BUFFER 10
#define RECORD_MOST_BYTES 8192
#define RING_MOST_BYTES (64 * MIB) /* so that a flood of messages cannot keep us reading */

static char *read_by_call(void)
{
    int ring_bytes = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
    if (ring_bytes <= 0)
        return NULL;
    /* The prefixes make the text longer than the ring. */
    size_t room = min_size(2 * (size_t)ring_bytes, RING_MOST_BYTES);
    char *text = malloc(room + 1);
    int length = text ? klogctl(SYSLOG_ACTION_READ_ALL, text, (int)room) : -1;
    if (length < 0) {
        free(text);
        return NULL;
    }
    text[length] = '\0';
    return text;
}

static char *read_device(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    char *text = NULL, record[RECORD_MOST_BYTES];
    size_t length = 0, total = 0;
    FILE *stream = open_memstream(&text, &length);
    while (stream && total < RING_MOST_BYTES) {
        ssize_t count = read(descriptor, record, sizeof(record));
        if (count > 0)
            total += fwrite(record, 1, (size_t)count, stream);
        else if (count == 0 || (errno != EPIPE && errno != EINTR)) /* EPIPE: the ring moved on */
            break;
    }
    if (stream)
        fclose(stream);
    close(descriptor);
    return text;
}

/* Containers often forbid one way and leave the other. */
char *kernel_ring_read(const char *root, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/dev/kmsg", root);
    char *text = *root ? NULL : read_by_call();
    if (!text && !(text = read_device(path)))
        fail(error, ERROR_UNSUPPORTED, "%s",
             errno == ENOENT ? "it is hidden here, as in most containers"
                             : "only root may read it here");
    return text;
}
