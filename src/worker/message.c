#include "worker/message.h"

#include <stdlib.h>

#include "model/json.h"

/* A header gives the kind and each text's length, as words of four bytes with the lowest first. */
#define HEADER_WORDS (1 + MESSAGE_TEXTS)

bool message_send(struct process *to, struct message message)
{
    size_t words[HEADER_WORDS] = {message.kind};
    for (size_t i = 0; i < MESSAGE_TEXTS; i++)
        words[i + 1] = message.texts[i] ? strlen(message.texts[i]) : 0;
    uint8_t header[4 * HEADER_WORDS];
    for (size_t i = 0; i < sizeof(header); i++)
        header[i] = (uint8_t)(words[i / 4] >> i % 4 * 8);

    bool sent = process_send(to, header, sizeof(header));
    for (size_t i = 0; sent && i < MESSAGE_TEXTS; i++)
        sent = process_send(to, message.texts[i], words[i + 1]);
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
    uint8_t header[4 * HEADER_WORDS];
    if (!process_receive(from, header, sizeof(header)))
        return NULL;
    size_t words[HEADER_WORDS] = {0}, bytes = sizeof(struct message);
    for (size_t i = 0; i < sizeof(header); i++)
        words[i / 4] |= (size_t)header[i] << i % 4 * 8;
    for (size_t i = 0; i < MESSAGE_TEXTS; i++)
        bytes += words[i + 1] + 1;

    struct message *message = bytes <= GIB ? calloc(1, bytes) : NULL;
    if (!message)
        return NULL;
    message->kind = (enum message_kind)words[0];
    char *text = (char *)(message + 1);
    for (size_t i = 0; i < MESSAGE_TEXTS; text += words[++i] + 1) {
        message->texts[i] = text;
        if (!process_receive(from, text, words[i + 1])) {
            free(message);
            return NULL;
        }
    }
    return message;
}
