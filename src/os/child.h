/* A user's program, run as `time` runs it: with our streams, and with the signals meant for it. */
#ifndef GG_OS_CHILD_H
#define GG_OS_CHILD_H

#include "base/error.h"
#include "base/pool.h"

struct child;

struct child_ending {
    int code;   /* as a shell gives it */
    int signal; /* that ended it, or 0 */
};

/* A shell's codes for a program that did not start. */
enum { CHILD_CANNOT_RUN = 126, CHILD_NOT_FOUND = 127 };

/*
 * For the program only, since the library handles no signal. From now on the signals that end a
 * process are noted, and passed to a child unless it got them too.
 */
void child_relay_signals(void);
bool child_signal_is_waiting(void); /* one has come that no child has had */

/*
 * `words` and `variables` end with NULL. The latter are "NAME=value", and join our environment.
 * On failure, sets `ending` if the program itself is the cause.
 */
struct child *child_start(struct pool *pool, const char *const *words, const char *const *variables,
                          struct child_ending *ending, struct error *error);

/* Passes signals on. Call it often, until it returns true. */
bool child_has_ended(struct child *child, struct child_ending *ending);
void child_ask_to_end(struct child *child);

#endif
