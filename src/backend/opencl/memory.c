/* Buffers on the device, and pinned ones on the host. */
#include "backend/opencl/session.h"
#include "base/units.h"
#include "os/quota.h"

bool opencl_free_memory(struct session *base, size_t *bytes, struct error *error)
{
    (void)error;
    struct opencl_session *session = opencl_session(base);
    double left = (double)session->usable_bytes - (double)session->allocated_bytes;
    left = fmin(left, opencl_free_bytes(&session->device));
    if (base->memory_is_hosts)
        left = fmin(left, quota_now().available_bytes);
    *bytes = residency_room(base, (size_t)fmax(left, 0));
    return true;
}

/* During an allocation, CL_OUT_OF_RESOURCES also means that memory has run out. */
static bool check_allocation(cl_int status, const char *call, struct error *error)
{
    return opencl_check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status,
                        call, error);
}

/* A driver takes memory at its first use, which would put a failure and a delay in a timed run. */
static bool commit(struct opencl_session *session, struct buffer *buffer, struct error *error)
{
    const char zero = 0;
    cl_int status = session->api->clEnqueueWriteBuffer(
        session->queues[QUEUE_MAIN].id, opencl_memory(buffer), CL_TRUE, 0, 1, &zero, 0, NULL, NULL);
    return check_allocation(status, "clEnqueueWriteBuffer", error);
}

/* The mapping of a buffer made with CL_MEM_ALLOC_HOST_PTR is what every vendor pins. */
static bool map(struct opencl_session *session, struct buffer *buffer, struct error *error)
{
    cl_int status;
    buffer->host = session->api->clEnqueueMapBuffer(
        session->queues[QUEUE_MAIN].id, opencl_memory(buffer), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
        0, buffer->bytes, 0, NULL, NULL, &status);
    return check_allocation(status, "clEnqueueMapBuffer", error);
}

/* Drivers allocate more than there is, and then silently page buffers out to the host. */
static bool check_room(struct session *base, enum memory_kind kind, size_t bytes,
                       struct error *error)
{
    size_t room = 0;
    if (kind == MEMORY_DEVICE)
        opencl_free_memory(base, &room, error);
    else
        room = (size_t)known_or(quota_now().available_bytes, (double)bytes);
    if (bytes <= room)
        return true;
    return fail(error, ERROR_NO_MEMORY, "%s of memory asked for, and %s is free",
                quantity((double)bytes, UNIT_BYTES).text, quantity((double)room, UNIT_BYTES).text);
}

bool opencl_allocate(struct session *base, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error)
{
    struct opencl_session *session = opencl_session(base);
    *buffer = (struct buffer){0};
    if (kind == MEMORY_WRITE_COMBINED)
        return fail(error, ERROR_UNSUPPORTED, "OpenCL has no write-combined memory");
    if (kind == MEMORY_MAPPED)
        return fail(error, ERROR_UNSUPPORTED,
                    "OpenCL cannot keep a kernel's buffer in the host's memory");
    if (!check_room(base, kind, bytes, error))
        return false;

    struct video_memory before = video_memory_now(base->adapter);
    cl_int status;
    cl_mem_flags flags = CL_MEM_READ_WRITE | (kind == MEMORY_PINNED ? CL_MEM_ALLOC_HOST_PTR : 0);
    cl_mem memory = session->api->clCreateBuffer(session->context, flags, bytes, NULL, &status);
    if (!check_allocation(status, "clCreateBuffer", error))
        return false;

    *buffer = (struct buffer){.bytes = bytes, .handle = (uintptr_t)memory, .kind = kind};
    if (kind == MEMORY_DEVICE)
        session->allocated_bytes += bytes;
    if (kind == MEMORY_DEVICE
            ? commit(session, buffer, error) && residency_check_buffer(base, before, bytes, error)
            : map(session, buffer, error))
        return true;
    opencl_release(base, buffer);
    return false;
}

void opencl_release(struct session *base, struct buffer *buffer)
{
    struct opencl_session *session = opencl_session(base);
    if (!buffer->handle)
        return;

    /* Queued copies know pinned memory by its address alone, so they must end before it goes. */
    opencl_finish(base, NULL);
    if (buffer->host) {
        cl_command_queue queue = session->queues[QUEUE_MAIN].id;
        session->api->clEnqueueUnmapMemObject(queue, opencl_memory(buffer), buffer->host, 0, NULL,
                                              NULL);
        session->api->clFinish(queue);
    }
    session->api->clReleaseMemObject(opencl_memory(buffer));
    if (buffer->kind == MEMORY_DEVICE)
        session->allocated_bytes -= buffer->bytes;
    *buffer = (struct buffer){0};
}
