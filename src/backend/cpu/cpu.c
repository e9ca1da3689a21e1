/* The native back end. Work is done when it is queued, so both queues are always empty. */
#include <errno.h>

#include "backend/cpu/kernels.h"
#include "backend/cpu/machine.h"
#include "base/units.h"
#include "os/host.h"
#include "os/quota.h"

struct cpu_session {
    struct session base;
    struct pool *pool;
    const struct cpu_path *path;
    struct cpu_machine machine;
    struct team *team;
    double busy_s; /* since the timer started */
};

static struct cpu_session *cpu_session(struct session *session)
{
    return (struct cpu_session *)session;
}

static bool discover(struct report *report, struct error *error)
{
    struct cpu_machine machine;
    if (!cpu_machine_load(&machine, error))
        return false;
    cpu_describe(&machine, report);
    cpu_machine_free(&machine);
    return true;
}

static void close_session(struct session *base)
{
    struct cpu_session *session = cpu_session(base);
    team_stop(session->team);
    cpu_machine_free(&session->machine);
    pool_free(session->pool);
}

static size_t register_bytes_of(const struct cpu_path *path)
{
    return (size_t)path->fp32_lanes * sizeof(float);
}

struct session *cpu_open_path(const struct cpu_path *path, struct error *error)
{
    struct pool *pool = pool_new();
    struct cpu_session *session = pool_alloc(pool, sizeof(*session));
    session->pool = pool;
    struct cpu_machine *machine = &session->machine;
    if (cpu_machine_load(machine, error))
        session->team = team_start(pool, machine, error);
    if (!session->team) {
        close_session(&session->base);
        return NULL;
    }

    session->path = path;
    session->base = (struct session){
        .backend = &cpu_backend,
        .units = machine->core_count,
        .items_per_unit = 1,
        .max_group_size = 1,
        .max_buffer_bytes = SIZE_MAX / 2,
        .cache_bytes = max_size(cpu_cache_bytes(machine, HWLOC_OBJ_L2CACHE),
                                cpu_cache_bytes(machine, HWLOC_OBJ_L3CACHE)),
        .memory_is_hosts = true,
        .is_cpu = true,
        .is_native = true,
        .register_bytes = register_bytes_of(path),
    };
    return &session->base;
}

static struct session *open_session(const struct device *device, struct error *error)
{
    (void)device;
    return cpu_open_path(cpu_best_path(), error);
}

static bool free_bytes(struct session *session, size_t *bytes, struct error *error)
{
    (void)session;
    double available = quota_now().available_bytes;
    if (!known(available))
        return fail(error, ERROR_FAILED, "/proc/meminfo does not say how much memory is free");
    *bytes = (size_t)available;
    return true;
}

/* A page lands on the NUMA node of the thread that first writes it, which later works on it. */
static void touch_share(void *context, size_t member, size_t members)
{
    const struct buffer *buffer = context;
    struct item_span span = span_of(buffer->bytes, PAGE_BYTES, member, members);
    for (size_t at = span.begin; at < span.end; at += PAGE_BYTES)
        ((volatile char *)buffer->host)[at] = 0;
}

static bool allocate(struct session *session, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error)
{
    *buffer = (struct buffer){0};
    if (kind == MEMORY_WRITE_COMBINED)
        return fail(error, ERROR_UNSUPPORTED, "the CPU has no write-combined memory");

    /* Past a container's limit the mapping succeeds, and the process is killed for using it. */
    size_t room = 0;
    if (!free_bytes(session, &room, error))
        return false;
    if (bytes > room)
        return fail(error, ERROR_NO_MEMORY, "%s of memory asked for, and %s is free",
                    quantity((double)bytes, UNIT_BYTES).text,
                    quantity((double)room, UNIT_BYTES).text);

    void *host = host_pages_allocate(bytes);
    if (!host)
        return fail(error, ERROR_NO_MEMORY, "cannot map %s: %s",
                    quantity((double)bytes, UNIT_BYTES).text, strerror(errno));
    *buffer = (struct buffer){.bytes = bytes, .host = host, .kind = kind};
    team_run(cpu_session(session)->team, touch_share, buffer);
    return true;
}

static void release(struct session *session, struct buffer *buffer)
{
    (void)session;
    if (buffer->host)
        host_pages_free(buffer->host, buffer->bytes);
    *buffer = (struct buffer){0};
}

static void run_timed(struct cpu_session *session, team_task *task, void *context)
{
    struct team_times times = team_run(session->team, task, context);
    session->busy_s += times.elapsed_s;
    session->base.worked_s += times.elapsed_s;
    session->base.displaced_s += times.displaced_s;
}

static void copy_share(void *context, size_t member, size_t members)
{
    const struct copy *copy = context;
    struct item_span span = span_of(copy->bytes, PAGE_BYTES, member, members);
    memcpy((char *)copy->to->host + copy->to_offset + span.begin,
           (const char *)copy->from->host + copy->from_offset + span.begin, span.end - span.begin);
}

static bool run_copy(struct session *base, const struct copy *copy, struct error *error)
{
    (void)error;
    struct cpu_session *session = cpu_session(base);
    struct copy shared = *copy;
    run_timed(session, copy_share, &shared);
    return true;
}

struct kernel_run {
    const struct native_kernel *kernel;
    const struct launch *launch;
};

static void launch_share(void *context, size_t member, size_t members)
{
    const struct kernel_run *run = context;
    run->kernel->run(&(struct native_call){run->launch, member, members});
}

static const struct native_kernel *find_kernel(const struct cpu_path *path, const char *name)
{
    for (const struct native_kernel *const *list = path->kernel_lists; *list; list++)
        for (const struct native_kernel *kernel = *list; kernel->name; kernel++)
            if (text_equal(kernel->name, name))
                return kernel;
    return NULL;
}

static const struct cpu_path *path_within(const struct cpu_path *widest, size_t register_bytes)
{
    if (!register_bytes || register_bytes >= register_bytes_of(widest))
        return widest;
    const struct cpu_path *const *path = cpu_paths;
    while (path[1] && (register_bytes_of(*path) > register_bytes || !(*path)->runs_here()))
        path++;
    return *path;
}

static bool run_launch(struct session *base, const struct launch *launch, struct error *error)
{
    struct cpu_session *session = cpu_session(base);
    const struct cpu_path *path = path_within(session->path, launch->access.register_bytes);
    struct kernel_run run = {find_kernel(path, launch->kernel), launch};
    if (!run.kernel)
        return fail(error, ERROR_UNSUPPORTED, "the CPU back end has no kernel for this");
    if (launch->group_size != 1)
        return fail(error, ERROR_FAILED, "%s was launched in groups of %zu, and the CPU takes 1",
                    launch->kernel, launch->group_size);
    run_timed(session, launch_share, &run);
    return true;
}

static bool finish(struct session *session, struct error *error)
{
    (void)session;
    (void)error;
    return true;
}

static bool start_timer(struct session *session, struct error *error)
{
    (void)error;
    cpu_session(session)->busy_s = 0;
    return true;
}

static bool stop_timer(struct session *session, double *elapsed_s, struct error *error)
{
    (void)error;
    *elapsed_s = cpu_session(session)->busy_s;
    return true;
}

const struct backend cpu_backend = {
    .name = "cpu",
    .role = BACKEND_CPU,
    .discover_step = "reading the CPU",
    .discover = discover,
    .open = open_session,
    .close = close_session,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .copy = run_copy,
    .launch = run_launch,
    .finish = finish,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
};
