/* Lends a library to the processes of a child, and takes their messages. It leaves no file. */
#ifndef GG_OS_INBOX_H
#define GG_OS_INBOX_H

#include "base/error.h"
#include "base/pool.h"

#define INBOX_MOST_SENDERS 256 /* at a time */

struct inbox;

/* A sender's slot is used again once it has gone, which is told by a message of no bytes. */
struct inbox_message {
    size_t slot;
    int process;
    const void *bytes; /* aligned for any record, and valid until the next message */
    size_t length;
};

/* Fails with ERROR_UNSUPPORTED on a system for which inject/ is not built. */
struct inbox *inbox_open(struct pool *pool, size_t longest_bytes, struct error *error);
void inbox_close(struct inbox *inbox);

const char *inbox_library(const struct inbox *inbox); /* a path, valid until it is closed */
const char *inbox_address(const struct inbox *inbox);

/* Returns false if nothing came within the limit, or a signal did. Only this user is heard. */
bool inbox_take(struct inbox *inbox, double limit_s, struct inbox_message *message);

#endif
