/* Threads, and the semaphores with which they wait for each other. */
#ifndef GG_OS_THREAD_H
#define GG_OS_THREAD_H

#include <stdatomic.h>
#include <stdbool.h>

/* Signals stay with the caller's threads. Returns NULL and sets errno on failure. */
struct thread *thread_start(void *(*function)(void *), void *argument);
void thread_join(struct thread *thread);
void thread_yield(void);

/* Returns when `function` has run, here or in another thread. `state` is static and starts at 0. */
void thread_once(atomic_int *state, void (*function)(void));

/* With a count of 1 it is a lock. Like a pool, it aborts if there is no memory for it. */
struct semaphore *semaphore_new(unsigned count);
void semaphore_free(struct semaphore *semaphore);
void semaphore_give(struct semaphore *semaphore);
void semaphore_take(struct semaphore *semaphore);
bool semaphore_take_within(struct semaphore *semaphore, double limit_s);

#endif
