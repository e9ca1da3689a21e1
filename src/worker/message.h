/*
 * What a worker and its parent say to each other. Both are one program, so structs go as they are.
 */
#ifndef GG_WORKER_MESSAGE_H
#define GG_WORKER_MESSAGE_H

#include "worker/job.h"

enum message_kind {
    MESSAGE_ASSIGN, /* to the worker: a function, and the job's report as JSON */
    MESSAGE_GRANT,  /* to the worker: the host is its own */
    MESSAGE_STEP,   /* a fraction, and the step and its detail, each ended by a NUL */
    MESSAGE_REPORT, /* JSON */
    MESSAGE_ALIVE,
    MESSAGE_CLAIM,
    MESSAGE_RELEASE,
    MESSAGE_END, /* a struct error, of kind ERROR_NONE after a success */
};

struct message {
    enum message_kind kind;
    job_function *function;
    double fraction;
    size_t length;
    char *payload;
};

/* Each fails once the other side has gone. */
bool message_send(int socket, const struct message *message);
bool message_send_report(int socket, struct message message, const struct report *report);

/* The caller frees the payload, which a NUL follows. */
bool message_receive(int socket, struct message *message);

#endif
