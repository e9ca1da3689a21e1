/* The CUDA back end: contexts and their memory. */
#include "backend/cuda/session.h"

#include "backend/residency.h"
#include "probe/pci.h"

static void close_session(struct session *base)
{
    struct cuda_session *session = cuda_session(base);
    cuda_drop_builds(base);

    /* Streams, events, modules and memory go with the context. */
    if (session->context)
        CUDA_CALL(NULL, cuCtxDestroy_v2, session->context);
    residency_close(base);
    pool_free(session->pool);
}

/* It is taken off this thread's stack, so that any thread may use it and close it. */
static bool create_context(struct cuda_session *session, int handle, struct error *error)
{
    drv_context created = NULL, popped;
    if (!CUDA_CALL(error, cuCtxCreate_v2, &created, DRV_CTX_MAP_HOST, handle))
        return false;
    session->context = created;
    return CUDA_CALL(error, cuCtxPopCurrent_v2, &popped) && cuda_enter(&session->base, error);
}

static bool create_queues(struct cuda_session *session, struct error *error)
{
    for (size_t i = 0; i < QUEUE_COUNT; i++)
        if (!CUDA_CALL(error, cuStreamCreate, &session->streams[i], DRV_STREAM_NON_BLOCKING))
            return false;
    for (size_t i = 0; i < ARRAY_SIZE(session->marks); i++)
        if (!CUDA_CALL(error, cuEventCreate, &session->marks[i], 0))
            return false;
    return CUDA_CALL(error, cuEventCreate, &session->side_done, DRV_EVENT_DISABLE_TIMING);
}

static size_t attribute_or(int handle, unsigned attribute, size_t fallback)
{
    double value = cuda_attribute(handle, attribute);
    return value > 0 ? (size_t)value : fallback;
}

/* The newest PTX that a driver of this CUDA version (12040 for 12.4) takes: 84 for 8.4. */
static int newest_ptx(int cuda_version)
{
    /* The versions that some kernel needs, from the PTX manual's release notes. */
    static const struct {
        int cuda, ptx;
    } releases[] = {{13000, 90}, {12090, 88}, {12080, 87}, {12040, 84}, {12020, 82}, {12000, 80},
                    {11080, 78}, {11010, 71}, {11000, 70}, {10020, 65}, {10010, 64}, {10000, 63},
                    {9010, 61},  {9000, 60},  {8000, 50},  {7000, 42},  {6050, 41}};
    for (size_t i = 0; i < ARRAY_SIZE(releases); i++)
        if (cuda_version >= releases[i].cuda)
            return releases[i].ptx;
    return 32;
}

/* The fallbacks only shape launches: no figure rests on them. */
static void read_limits(struct cuda_session *session, int handle)
{
    int version = 0, capability = cuda_capability(handle);
    CUDA_CALL(NULL, cuDriverGetVersion, &version);
    session->base = (struct session){
        .backend = &cuda_backend,
        .units = attribute_or(handle, DRV_MULTIPROCESSOR_COUNT, 256),
        .items_per_unit = attribute_or(handle, DRV_MAX_THREADS_PER_MULTIPROCESSOR, 1024),
        .max_group_size = attribute_or(handle, DRV_MAX_THREADS_PER_BLOCK, 512),
        .max_buffer_bytes = SIZE_MAX / 2,
        .cache_bytes = attribute_or(handle, DRV_L2_CACHE_SIZE, 0),
        .memory_is_hosts = attribute_or(handle, DRV_INTEGRATED, 0),
        .capability = capability,
        .ptx_version = newest_ptx(version),
    };
    /* A module for Fermi has Fermi's limit on any card. */
    session->max_grid_width =
        capability >= 30 ? attribute_or(handle, DRV_MAX_GRID_DIM_X, 65535) : 65535;
}

static struct session *open_session(const struct device *device, struct error *error)
{
    int handle;
    if (!cuda_find_device(device, &handle, error))
        return NULL;

    struct pool *pool = pool_new();
    struct cuda_session *session = pool_alloc(pool, sizeof(*session));
    session->pool = pool;
    session->kernels = (struct kernel_cache){pool, cuda_load_module, cuda_find_function, NULL, 0};
    read_limits(session, handle);
    uint64_t luid = 0;
    if (device_under_wddm(device))
        CUDA_CALL_OPTIONAL(NULL, cuDeviceGetLuid, (char *)&luid, &(unsigned){0}, handle);
    residency_open(&session->base, device, luid, PCI_VENDOR_NVIDIA);
    if (create_context(session, handle, error) && create_queues(session, error))
        return &session->base;

    if (error && error->kind == ERROR_NO_MEMORY)
        fail_with_remedy(error, ERROR_NO_MEMORY, "'nvidia-smi' shows who has it",
                         "the GPU has too little free memory even to be opened");
    close_session(&session->base);
    return NULL;
}

static bool free_bytes(struct session *session, size_t *bytes, struct error *error)
{
    size_t total_bytes;
    if (!cuda_enter(session, error) || !CUDA_CALL(error, cuMemGetInfo_v2, bytes, &total_bytes))
        return false;
    *bytes = residency_room(session, *bytes);
    return true;
}

static void release(struct session *session, struct buffer *buffer)
{
    if (buffer->bytes && cuda_enter(session, NULL)) {
        if (buffer->host)
            CUDA_CALL(NULL, cuMemFreeHost, buffer->host);
        else
            CUDA_CALL(NULL, cuMemFree_v2, buffer->handle);
    }
    *buffer = (struct buffer){0};
}

static bool allocate_pinned(enum memory_kind kind, size_t bytes, void **host, struct error *error)
{
    unsigned flags = kind == MEMORY_WRITE_COMBINED ? DRV_HOST_WRITECOMBINED
                     : kind == MEMORY_MAPPED       ? DRV_HOST_DEVICEMAP
                                                   : 0;
    unsigned status = cuda_api.cuMemHostAlloc(host, bytes, flags | DRV_HOST_PORTABLE);
    if (status == DRV_OUT_OF_MEMORY || status == DRV_OPERATING_SYSTEM)
        return fail_with_remedy(
            error, ERROR_NO_MEMORY,
            BY_SYSTEM("see 'ulimit -l' and the container's memory limit", "close other programs"),
            "the system will not pin enough memory");
    return cuda_check(status, "cuMemHostAlloc", error);
}

static bool allocate_on_card(struct session *session, size_t bytes, drv_address *address,
                             struct error *error)
{
    struct video_memory before = video_memory_now(session->adapter);
    if (!CUDA_CALL(error, cuMemAlloc_v2, address, bytes))
        return false;
    if (residency_check_buffer(session, before, bytes, error))
        return true;
    CUDA_CALL(NULL, cuMemFree_v2, *address);
    return false;
}

static bool allocate(struct session *session, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error)
{
    *buffer = (struct buffer){0};
    drv_address address = 0;
    void *host = NULL;
    if (!cuda_enter(session, error) ||
        !(kind == MEMORY_DEVICE ? allocate_on_card(session, bytes, &address, error)
                                : allocate_pinned(kind, bytes, &host, error)))
        return false;

    bool usable = kind != MEMORY_MAPPED ||
                  CUDA_CALL_OPTIONAL(error, cuMemHostGetDevicePointer_v2, &address, host, 0);
    *buffer = (struct buffer){.bytes = bytes, .host = host, .handle = address, .kind = kind};
    if (!usable)
        release(session, buffer);
    return usable;
}

const struct backend cuda_backend = {
    .name = "cuda",
    .role = BACKEND_NATIVE,
    .discover_step = "starting CUDA",
    .vendor = &nvidia_vendor,
    .visible_variable = "CUDA_VISIBLE_DEVICES",
    .explain_absence = cuda_explain_absence,
    .first_capability = 20, /* no PTX is built for 1.x, whose driver compiles OpenCL */
    .discover = cuda_discover,
    .open = open_session,
    .close = close_session,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .copy = cuda_copy,
    .launch = cuda_launch,
    .finish = cuda_finish,
    .start_timer = cuda_start_timer,
    .stop_timer = cuda_stop_timer,
    .next_lap = cuda_next_lap,
    .build_ahead = cuda_build_ahead,
    .await_builds = cuda_await_builds,
    .peer = &cuda_peer_operations,
};
