#include "worker/message.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "model/json.h"

static bool send_all(int socket, const char *bytes, size_t length)
{
    while (length) {
        ssize_t sent = send(socket, bytes, length, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        bytes += sent;
        length -= (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, char *bytes, size_t length)
{
    while (length) {
        ssize_t received = recv(socket, bytes, length, 0);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        bytes += received;
        length -= (size_t)received;
    }
    return true;
}

bool message_send(int socket, const struct message *message)
{
    struct message header;
    memset(&header, 0, sizeof(header)); /* its padding too */
    header.kind = message->kind;
    header.function = message->function;
    header.fraction = message->fraction;
    header.length = message->length;
    return send_all(socket, (const char *)&header, sizeof(header)) &&
           send_all(socket, message->payload, message->length);
}

bool message_send_report(int socket, struct message message, const struct report *report)
{
    FILE *stream = open_memstream(&message.payload, &message.length);
    if (!stream)
        return false;
    bool written = report_write_json(report, stream, false);
    bool sent = fclose(stream) == 0 && written && message_send(socket, &message);
    free(message.payload);
    return sent;
}

bool message_receive(int socket, struct message *message)
{
    if (!receive_all(socket, (char *)message, sizeof(*message)) || message->length > GIB)
        return false;

    message->payload = calloc(message->length + 1, 1);
    if (message->payload && receive_all(socket, message->payload, message->length))
        return true;
    free(message->payload);
    return false;
}
