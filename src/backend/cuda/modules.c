/*
 * From PTX to kernels. Loading PTX holds up every other call of the driver for as long as it takes
 * to compile. The driver's linker compiles without that lock, so other threads use it to work
 * ahead.
 */
#include "backend/cuda/session.h"

#include "os/host.h"
#include "os/quota.h"
#include "os/thread.h"

#define THREADS_MAX 3

struct build {
    const char *ptx;
    drv_link link;
    void *image; /* belongs to the link; NULL on failure */
    struct semaphore *done;
};

struct builders {
    struct session *session;
    struct build *builds;
    size_t count;
    atomic_size_t next;
    struct thread *threads[THREADS_MAX];
    size_t thread_count;
};

static const char *ptx_of(const struct session *session, const struct program *program)
{
    return session->capability / 10 == 2 ? program->ptx_fermi : program->ptx;
}

static void *compile(struct session *session, struct build *build)
{
    void *image = NULL;
    size_t bytes;
    bool compiled =
        cuda_enter(session, NULL) &&
        CUDA_CALL_OPTIONAL(NULL, cuLinkCreate_v2, 0, NULL, NULL, &build->link) &&
        CUDA_CALL_OPTIONAL(NULL, cuLinkAddData_v2, build->link, DRV_JIT_INPUT_PTX,
                           (void *)build->ptx, strlen(build->ptx) + 1, "kernels", 0, NULL, NULL) &&
        CUDA_CALL_OPTIONAL(NULL, cuLinkComplete, build->link, &image, &bytes);
    return compiled ? image : NULL;
}

static void *build_in_turn(void *argument)
{
    struct builders *builders = argument;
    for (size_t i; (i = atomic_fetch_add(&builders->next, 1)) < builders->count;) {
        builders->builds[i].image = compile(builders->session, &builders->builds[i]);
        semaphore_give(builders->builds[i].done);
    }
    return NULL;
}

static struct build *find_build(const struct builders *builders, const char *ptx)
{
    for (size_t i = 0; i < builders->count; i++)
        if (text_equal(builders->builds[i].ptx, ptx))
            return &builders->builds[i];
    return NULL;
}

/* Each GPU may have a thread that feeds it, and none of those may lose its core. */
static double spare_cores(void)
{
    int gpus = 1;
    CUDA_CALL(NULL, cuDeviceGetCount, &gpus);
    return floor(fmin(host_usable_cpu_count(), quota_now().cpus) / fmax(gpus, 1)) - 1;
}

void cuda_build_ahead(struct session *base, const struct program *const *programs, size_t count)
{
    struct cuda_session *session = cuda_session(base);
    struct builders *builders = pool_alloc(session->pool, sizeof(*builders));
    builders->session = base;
    session->builders = builders;
    for (size_t i = 0; i < count && base->capability >= 20; i++) {
        const char *ptx = ptx_of(base, programs[i]);
        if (ptx && !find_build(builders, ptx))
            POOL_PUSH(session->pool, builders->builds, builders->count,
                      (struct build){.ptx = ptx, .done = semaphore_new(0)});
    }

    double wanted = fmin(spare_cores(), (double)min_size(builders->count, THREADS_MAX));
    while ((double)builders->thread_count < wanted &&
           (builders->threads[builders->thread_count] = thread_start(build_in_turn, builders)))
        builders->thread_count++;
}

void cuda_await_builds(struct session *session)
{
    struct builders *builders = cuda_session(session)->builders;
    while (builders && builders->thread_count)
        thread_join(builders->threads[--builders->thread_count]);
}

void cuda_drop_builds(struct session *session)
{
    struct builders *builders = cuda_session(session)->builders;
    if (!builders)
        return;
    atomic_store(&builders->next, builders->count);
    cuda_await_builds(session);
    for (size_t i = 0; i < builders->count; i++) {
        if (builders->builds[i].link)
            CUDA_CALL_OPTIONAL(NULL, cuLinkDestroy, builders->builds[i].link);
        semaphore_free(builders->builds[i].done);
    }
}

/* Waits for it, if a thread has it or will. */
static const void *image_of(const struct builders *builders, const char *ptx)
{
    struct build *build = builders ? find_build(builders, ptx) : NULL;
    if (build && builders->thread_count) {
        semaphore_take(build->done);
        semaphore_give(build->done);
    }
    return build ? build->image : NULL;
}

bool cuda_load_module(struct session *session, struct compiled *module)
{
    struct error *error = &module->failure;
    int capability = session->capability;
    if (capability && capability < 20)
        return fail(error, ERROR_UNSUPPORTED,
                    "on compute capability 1.x, kernels run through OpenCL alone");

    const char *ptx = ptx_of(session, module->source);
    if (!ptx)
        return fail(error, ERROR_UNSUPPORTED, "this GPU lacks the instruction");

    /* Where building ahead has failed, compiling here says why. */
    drv_module id;
    const void *image = image_of(cuda_session(session)->builders, ptx);
    if (image && CUDA_CALL(NULL, cuModuleLoadDataEx, &id, image, 0, NULL, NULL)) {
        module->id = id;
        return true;
    }

    char log[512] = "";
    unsigned options[] = {DRV_JIT_ERROR_LOG_BUFFER, DRV_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof(log) - 1)}; /* NOLINT(performance-no-int-to-ptr) */
    if (CUDA_CALL(error, cuModuleLoadDataEx, &id, ptx, ARRAY_SIZE(options), options, values)) {
        module->id = id;
        return true;
    }

    log[strcspn(log, "\n")] = '\0';
    return log[0] && fail_within(error, "compiling the %s kernels (%s)", module->source->name, log);
}

void *cuda_find_function(struct session *session, void *module, const char *name,
                         struct error *error)
{
    (void)session;
    drv_function function;
    return CUDA_CALL(error, cuModuleGetFunction, &function, module, name) ? function : NULL;
}
