#include "os/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "os/clock.h"

struct thread {
    pthread_t id;
};

struct thread *thread_start(void *(*function)(void *), void *argument)
{
    struct thread *thread = malloc(sizeof(*thread));
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = thread ? pthread_create(&thread->id, NULL, function, argument) : ENOMEM;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status == 0)
        return thread;
    free(thread);
    errno = status;
    return NULL;
}

void thread_join(struct thread *thread)
{
    pthread_join(thread->id, NULL);
    free(thread);
}

void thread_yield(void)
{
    sched_yield();
}

/* A sem_t cannot wait by the monotonic clock before glibc 2.30. */
struct semaphore {
    pthread_mutex_t lock;
    pthread_cond_t given;
    unsigned count;
};

struct semaphore *semaphore_new(unsigned count)
{
    struct semaphore *semaphore = malloc(sizeof(*semaphore));
    if (!semaphore)
        abort();
    *semaphore = (struct semaphore){.lock = PTHREAD_MUTEX_INITIALIZER, .count = count};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&semaphore->given, &attributes);
    pthread_condattr_destroy(&attributes);
    return semaphore;
}

void semaphore_free(struct semaphore *semaphore)
{
    pthread_cond_destroy(&semaphore->given);
    pthread_mutex_destroy(&semaphore->lock);
    free(semaphore);
}

void semaphore_give(struct semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->lock);
    semaphore->count++;
    pthread_cond_signal(&semaphore->given);
    pthread_mutex_unlock(&semaphore->lock);
}

void semaphore_take(struct semaphore *semaphore)
{
    while (!semaphore_take_within(semaphore, 3600))
        continue;
}

bool semaphore_take_within(struct semaphore *semaphore, double limit_s)
{
    double due_s = clock_now_s() + limit_s;
    struct timespec due = {(time_t)due_s, (long)(fmod(due_s, 1) * 1e9)};
    pthread_mutex_lock(&semaphore->lock);
    while (!semaphore->count &&
           pthread_cond_timedwait(&semaphore->given, &semaphore->lock, &due) == 0)
        continue;
    bool taken = semaphore->count > 0;
    semaphore->count -= taken;
    pthread_mutex_unlock(&semaphore->lock);
    return taken;
}
