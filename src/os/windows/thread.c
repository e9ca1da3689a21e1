#include "os/thread.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "os/windows/system.h"

struct thread {
    HANDLE handle;
    void *(*function)(void *);
    void *argument;
};

static DWORD WINAPI enter(void *started)
{
    const struct thread *thread = started;
    thread->function(thread->argument);
    return 0;
}

struct thread *thread_start(void *(*function)(void *), void *argument)
{
    struct thread *thread = malloc(sizeof(*thread));
    if (!thread)
        return NULL;
    *thread = (struct thread){.function = function, .argument = argument};
    thread->handle = CreateThread(NULL, 0, enter, thread, 0, NULL);
    if (thread->handle)
        return thread;
    free(thread);
    errno = EAGAIN;
    return NULL;
}

void thread_join(struct thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    free(thread);
}

void thread_yield(void)
{
    SwitchToThread();
}

/* A `struct semaphore *` is the system's handle itself. */
struct semaphore *semaphore_new(unsigned count)
{
    HANDLE semaphore = CreateSemaphoreW(NULL, (LONG)count, LONG_MAX, NULL);
    if (!semaphore)
        abort();
    return semaphore;
}

void semaphore_free(struct semaphore *semaphore)
{
    CloseHandle(semaphore);
}

void semaphore_give(struct semaphore *semaphore)
{
    ReleaseSemaphore(semaphore, 1, NULL);
}

void semaphore_take(struct semaphore *semaphore)
{
    WaitForSingleObject(semaphore, INFINITE);
}

bool semaphore_take_within(struct semaphore *semaphore, double limit_s)
{
    return WaitForSingleObject(semaphore, milliseconds_of(limit_s)) == WAIT_OBJECT_0;
}
