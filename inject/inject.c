/* The library's life: from the driver's call, through the first context, to the program's exit. */
#include "inject.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define TICK_NS 20000000
#define LAST_WAIT_NS 3000000000

enum phase { WAITING_FOR_CONTEXT, RUNNING, ENDED };

static _Atomic enum phase phase;
static _Atomic enum inject_status ending = INJECT_FINISHED;
static pid_t owner;
static void *_Atomic subscriber;
static sem_t wake, done;

__attribute__((visibility("default"))) int InitializeInjection(void);

static bool take_within(sem_t *semaphore, long limit_ns)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + limit_ns) / 1000000000;
    end.tv_nsec = (end.tv_nsec + limit_ns) % 1000000000;
    return sem_timedwait(semaphore, &end) == 0;
}

/* There can be one subscriber, and the program may want to be it. */
static void unsubscribe(void)
{
    void *ours = atomic_exchange(&subscriber, NULL);
    if (ours)
        cupti.cuptiUnsubscribe(ours);
}

static void wind_up(void)
{
    unsubscribe();
    if (ending == INJECT_STEPPED_ASIDE || !channel_is_open())
        trace_stop();
    bool was_taken_over = trace_finish();
    channel_flush();
    counters_stop();
    channel_put_status(ending, was_taken_over);
}

/* The thread does the work, so that a driver that hangs cannot hold the program for long. */
static void end(enum inject_status why)
{
    enum phase was = getpid() == owner ? atomic_exchange(&phase, ENDED) : ENDED;
    if (was == ENDED)
        return;
    ending = why;
    if (was == WAITING_FOR_CONTEXT) {
        wind_up();
        return;
    }
    sem_post(&wake);
    for (uint64_t end_ns = now_ns() + LAST_WAIT_NS;
         now_ns() < end_ns && !take_within(&done, TICK_NS);)
        continue;
}

static void step_aside(void)
{
    end(INJECT_STEPPED_ASIDE);
}

static void finish(void)
{
    end(INJECT_FINISHED);
}

static void *pass_records_on(void *unused)
{
    (void)unused;
    unsubscribe();
    while (!take_within(&wake, TICK_NS) && channel_is_open()) {
        clocks_align();
        cupti.cuptiActivityFlushAll(0);
        channel_flush();
        for (uint32_t ordinal = 0; ordinal < MOST_GPUS; ordinal++)
            if (trace_has_described(ordinal))
                counters_start(ordinal);
        counters_read();
        hooks_install(step_aside);
    }
    wind_up();
    sem_post(&done);
    return NULL;
}

/* The program's signals stay with its own threads. */
static void start_thread(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, pass_records_on, NULL) == 0)
        pthread_detach(thread);
    else
        phase = WAITING_FOR_CONTEXT;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The program waits for this, so that the counters see its first kernel. Other GPUs follow later.
 */
static void on_context(void *user, unsigned domain, uint32_t id, const void *data)
{
    (void)user, (void)domain, (void)id;
    if (!atomic_compare_exchange_strong(&phase, &(enum phase){WAITING_FOR_CONTEXT}, RUNNING))
        return;

    uint32_t ordinal;
    if (cupti.cuptiGetDeviceId(*(void *const *)data, &ordinal) == PTI_SUCCESS) {
        trace_describe_gpu(ordinal);
        counters_start(ordinal);
    }
    /* Handlers run in reverse, so this one comes before those that CUPTI has added meanwhile. */
    atexit(finish);
    start_thread();
}

static int driver_version(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    unsigned (*get)(int *) = library ? dlsym(library, "cuDriverGetVersion") : NULL;
    int version = 0;
    return get && get(&version) == DRV_SUCCESS ? version : 0;
}

int InitializeInjection(void)
{
    const char *address = getenv(ADDRESS_VARIABLE);
    if (owner || !address || !channel_open(address))
        return 1;
    owner = getpid();
    counters_wanted = !getenv(NO_COUNTERS_VARIABLE);

    int version = driver_version();
    if (!version || !cupti_load(version)) {
        channel_put_status(INJECT_NO_CUPTI, 0);
        return 1;
    }
    void *handle = NULL;
    if (cupti.cuptiSubscribe(&handle, on_context, NULL) == PTI_SUCCESS)
        subscriber = handle;
    clocks_align();
    unsigned status = trace_start();
    if (status != PTI_SUCCESS) {
        trace_stop();
        unsubscribe();
        channel_put_status(INJECT_TRACE_REFUSED, status);
        return 1;
    }

    channel_put_status(INJECT_TRACING, framework_loaded());
    sem_init(&wake, 0, 0);
    sem_init(&done, 0, 0);
    hooks_install(step_aside);
    atexit(finish);
    if (!subscriber || cupti.cuptiEnableCallback(1, handle, PTI_DOMAIN_RESOURCE,
                                                 PTI_CONTEXT_CREATED) != PTI_SUCCESS) {
        phase = RUNNING;
        start_thread();
    }
    return 1;
}
