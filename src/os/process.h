/* Further processes of the gpugauge program, each with a two-way pipe to its parent. */
#ifndef GG_OS_PROCESS_H
#define GG_OS_PROCESS_H

#include "base/error.h"
#include "base/pool.h"

struct process;

/*
 * Says that this process is the program. Until then it is taken for a caller of the library, and
 * the program is the one that was built or installed with the library's file.
 */
void process_is_program(int argc);

/*
 * Starts the program with one argument. Its standard output goes to standard error, so that what a
 * driver prints stays out of the results. It dies with the calling thread.
 */
struct process *process_start(struct pool *pool, const char *argument, struct error *error);

/* Each fails once the other side has gone, and a parent's also after 10 s without progress. */
bool process_send(struct process *process, const void *bytes, size_t length);
bool process_receive(struct process *process, void *bytes, size_t length);

/* Waits until one of them has sent something or gone, and sets `ready`. Skips NULLs. */
void process_wait(struct process *const *processes, bool *ready, size_t count, double limit_s);

/* Each may be repeated, also after the process has ended. */
void process_close_pipe(struct process *process);
void process_interrupt(struct process *process);
void process_kill(struct process *process);

/* Fails if it is still there after `patience_s`, as it is while stuck in the kernel. */
bool process_reap(struct process *process, double patience_s);

/* After process_reap: a few words on how it ended, and whether that was a kill from outside. */
const char *process_ending(struct pool *pool, const struct process *process);
bool process_was_killed(const struct process *process);

long process_id(const struct process *process);

/* The rest is for the started process, which calls this one first. */
struct process *process_parent(void);

/* Whether its parent, Ctrl-C or anyone else has asked it to stop. */
bool process_interrupted(void);

/* Runs no exit handlers, since a driver's may hang. */
_Noreturn void process_exit(void);

#endif
