/* `profile` needs a library inside the program, and inject/ is written for Linux. */
#include "os/child.h"
#include "os/inbox.h"

static void *refuse(struct error *error)
{
    fail(error, ERROR_UNSUPPORTED,
         "profile is not available on Windows; run it under WSL 2, or use 'gpugauge watch'");
    return NULL;
}

struct inbox *inbox_open(struct pool *pool, size_t longest_bytes, struct error *error)
{
    (void)pool, (void)longest_bytes;
    return refuse(error);
}

struct child *child_start(struct pool *pool, const char *const *words, const char *const *variables,
                          struct child_ending *ending, struct error *error)
{
    (void)pool, (void)words, (void)variables, (void)ending;
    return refuse(error);
}

void child_relay_signals(void)
{
}

bool child_signal_is_waiting(void)
{
    return false;
}

/* Nothing can call the rest, since there is never an inbox or a child. */

void inbox_close(struct inbox *inbox)
{
    (void)inbox;
}

const char *inbox_library(const struct inbox *inbox)
{
    (void)inbox;
    return NULL;
}

const char *inbox_address(const struct inbox *inbox)
{
    (void)inbox;
    return NULL;
}

bool inbox_take(struct inbox *inbox, double limit_s, struct inbox_message *message)
{
    (void)inbox, (void)limit_s, (void)message;
    return false;
}

bool child_has_ended(struct child *child, struct child_ending *ending)
{
    (void)child, (void)ending;
    return true;
}

void child_ask_to_end(struct child *child)
{
    (void)child;
}
