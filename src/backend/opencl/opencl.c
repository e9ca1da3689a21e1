/* The OpenCL back end: finding devices, and opening one. */
#include "backend/opencl/session.h"

#define LARGEST_GROUP 1024

static bool discover(struct report *report, struct error *error)
{
    size_t count;
    const struct opencl_device *devices = opencl_list_devices(&count, error);
    for (size_t i = 0; devices && i < count; i++)
        opencl_describe(&devices[i], pool_printf(report->pool, "opencl:%zu", i), report);
    return devices != NULL;
}

static size_t largest_group(const struct opencl_device *device)
{
    double limit = known_or(opencl_group_limit(device), 1);
    size_t size = LARGEST_GROUP;
    while ((double)size > limit)
        size /= 2;
    return size;
}

/* OpenCL has no query for this. Too high a guess only makes groups wait for their turn. */
static size_t items_per_unit(const struct session *session, const struct facts *facts)
{
    /* Intel's compute unit is one execution unit, of at most 8 threads and 32 lanes. */
    bool is_intel = text_equal(facts_text(facts, FACT_VENDOR), VENDOR_INTEL);
    double items = known_or(facts_number(facts, FACT_THREADS_PER_SM),
                            session->is_cpu || is_intel ? 256 : 2048);
    return max_size((size_t)items, session->max_group_size);
}

#define LARGEST_INFINITY_CACHE (256.0 * MIB)

static size_t last_cache_bytes(const struct opencl_session *session, const struct facts *facts)
{
    double bytes = fmax(facts_number(facts, FACT_L2_BYTES), facts_number(facts, FACT_L3_BYTES));
    if (session->base.is_cpu || text_equal(facts_text(facts, FACT_VENDOR), VENDOR_INTEL))
        bytes = known_or(bytes, opencl_number(&session->device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE));

    /* Nothing tells the Infinity Cache of a chip that is newer than the catalogue. */
    if (!session->base.memory_is_hosts && text_equal(facts_text(facts, FACT_VENDOR), VENDOR_AMD) &&
        !facts_find(facts, FACT_ARCHITECTURE))
        bytes = known_or(bytes, LARGEST_INFINITY_CACHE);
    return (size_t)known_or(bytes, 0);
}

/* The driver keeps a share for the context and the display, and does not say how large. */
static size_t usable_bytes(const struct opencl_session *session, const struct facts *facts)
{
    double total = known_or(opencl_number(&session->device, CL_DEVICE_GLOBAL_MEM_SIZE), 0);
    double drivers_share = fmin(fmax(total / 64, 192.0 * MIB), total / 4);
    double used = known_or(facts_number(facts, FACT_MEMORY_USED_BYTES), 0);
    return (size_t)fmax(total - drivers_share - used, 0);
}

static void read_limits(struct opencl_session *session, const struct device *described)
{
    const struct opencl_device *device = &session->device;
    const struct facts *facts = &described->facts;
    struct session *base = &session->base;

    base->is_cpu = device_is_cpu(described);
    base->memory_is_hosts = base->is_cpu || facts_true(facts, FACT_INTEGRATED);
    base->units = (size_t)fmax(opencl_number(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    base->max_group_size = largest_group(device);
    base->items_per_unit = items_per_unit(base, facts);
    base->cache_bytes = last_cache_bytes(session, facts);
    session->usable_bytes = usable_bytes(session, facts);
    base->max_buffer_bytes = (size_t)known_or(opencl_number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                                              (double)session->usable_bytes / 4);
    session->nvidia_capability = device_capability(described);
}

static bool create_context(struct opencl_session *session, struct error *error)
{
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)session->device.platform, 0};
    cl_int status;
    session->context =
        session->api->clCreateContext(properties, 1, &session->device.id, NULL, NULL, &status);
    return opencl_check(status, "clCreateContext", error);
}

static void close_session(struct session *base)
{
    struct opencl_session *session = opencl_session(base);
    opencl_close_queues(session);
    opencl_release_programs(session);
    if (session->context)
        session->api->clReleaseContext(session->context);
    residency_close(base);
    pool_free(session->pool);
}

static struct session *open_session(const struct device *described, struct error *error)
{
    size_t count, ordinal = (size_t)device_id_ordinal(described->id);
    const struct opencl_device *devices = opencl_list_devices(&count, error);
    if (!devices)
        return NULL;
    if (ordinal >= count) {
        fail(error, ERROR_DEVICE_LOST, "the OpenCL drivers no longer list %s", described->id);
        return NULL;
    }

    struct pool *pool = pool_new();
    struct opencl_session *session = pool_alloc(pool, sizeof(*session));
    session->base.backend = &opencl_backend;
    session->pool = pool;
    session->kernels = opencl_kernel_cache(pool);
    session->device = devices[ordinal];
    session->api = session->device.api;
    read_limits(session, described);
    double pci_vendor = opencl_number(&session->device, CL_DEVICE_VENDOR_ID);
    residency_open(&session->base, described, opencl_luid(&session->device),
                   (unsigned)known_or(pci_vendor, 0));
    if (create_context(session, error) && opencl_open_queues(session, error))
        return &session->base;
    close_session(&session->base);
    return NULL;
}

const struct backend opencl_backend = {
    .name = "opencl",
    .role = BACKEND_PORTABLE,
    .discover_step = "starting OpenCL",
    .discover = discover,
    .open = open_session,
    .close = close_session,
    .free_bytes = opencl_free_memory,
    .allocate = opencl_allocate,
    .release = opencl_release,
    .copy = opencl_copy,
    .launch = opencl_launch,
    .finish = opencl_finish,
    .start_timer = opencl_start_timer,
    .stop_timer = opencl_stop_timer,
};
