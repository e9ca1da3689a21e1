/* What a worker and its parent say to each other: a kind, and up to four texts. */
#ifndef GG_WORKER_MESSAGE_H
#define GG_WORKER_MESSAGE_H

#include "model/report.h"
#include "os/process.h"

#define WORKER_ARGUMENT "--internal-worker"
#define MESSAGE_TEXTS 4

enum message_kind {
    MESSAGE_HELLO,  /* the program's version; no release may change this message */
    MESSAGE_ASSIGN, /* to the worker: the job's report, its name, the request, the subject */
    MESSAGE_GRANT,  /* to the worker: it may use the host alone */
    MESSAGE_STEP,   /* the step, its detail, and the fraction */
    MESSAGE_REPORT, /* JSON */
    MESSAGE_ALIVE,
    MESSAGE_CLAIM,
    MESSAGE_RELEASE,
    MESSAGE_END, /* an error's kind, which is ERROR_NONE after a success, message and remedy */
};

struct message {
    enum message_kind kind;
    const char *texts[MESSAGE_TEXTS]; /* NULL arrives as "" */
};

/* Each fails once the other side has gone. */
bool message_send(struct process *to, struct message message);
bool message_send_report(struct process *to, struct message message, const struct report *report);

/* Returns NULL on failure. The caller frees the message, and with it its texts. */
struct message *message_receive(struct process *from);

#endif
