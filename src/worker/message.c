#include "worker/message.h"

#include <stdlib.h>

#include "model/json.h"

/* Both sides run on one machine, so it is sent as it lies in memory. */
struct message_header {
    uint32_t kind, lengths[MESSAGE_TEXTS];
};

bool message_send(struct process *to, struct message message)
{
    struct message_header header = {.kind = message.kind};
    for (size_t i = 0; i < MESSAGE_TEXTS; i++)
        header.lengths[i] = message.texts[i] ? (uint32_t)strlen(message.texts[i]) : 0;

    bool sent = process_send(to, &header, sizeof(header));
    for (size_t i = 0; sent && i < MESSAGE_TEXTS; i++)
        sent = process_send(to, message.texts[i], header.lengths[i]);
    return sent;
}

bool message_send_report(struct process *to, struct message message, const struct report *report)
{
    char *json;
    size_t length;
    FILE *stream = open_memstream(&json, &length);
    if (!stream)
        return false;
    bool written = report_write_json(report, stream, false);
    written &= fclose(stream) == 0;
    message.texts[0] = json;
    bool sent = written && message_send(to, message);
    free(json);
    return sent;
}

struct message *message_receive(struct process *from)
{
    struct message_header header;
    if (!process_receive(from, &header, sizeof(header)))
        return NULL;
    size_t bytes = sizeof(struct message);
    for (size_t i = 0; i < MESSAGE_TEXTS; i++)
        bytes += (size_t)header.lengths[i] + 1;

    struct message *message = bytes <= GIB ? calloc(1, bytes) : NULL;
    if (!message)
        return NULL;
    message->kind = (enum message_kind)header.kind;
    char *text = (char *)(message + 1);
    for (size_t i = 0; i < MESSAGE_TEXTS; text += header.lengths[i++] + 1) {
        message->texts[i] = text;
        if (!process_receive(from, text, header.lengths[i])) {
            free(message);
            return NULL;
        }
    }
    return message;
}
