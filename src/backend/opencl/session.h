/* An open OpenCL device, and the parts of the back end that work on it. */
#ifndef GG_BACKEND_OPENCL_SESSION_H
#define GG_BACKEND_OPENCL_SESSION_H

#include "backend/kernel_cache.h"
#include "backend/opencl/driver.h"
#include "backend/residency.h"

struct opencl_queue {
    cl_command_queue id;
    cl_event latest;      /* the last command queued */
    cl_event first_timed; /* the first one since the timer started */
};

struct opencl_session {
    struct session base;
    struct pool *pool;
    struct opencl_device device;
    const cl_icd_dispatch *api;
    cl_context context;
    int nvidia_capability; /* 90 for 9.0, and 0 on other devices */

    size_t usable_bytes, allocated_bytes; /* of the device's memory */

    struct opencl_queue queues[QUEUE_COUNT];
    bool timing;
    cl_event before_timer; /* the main queue's last command when the timer started */

    struct kernel_cache kernels;
};

static inline struct opencl_session *opencl_session(struct session *session)
{
    return (struct opencl_session *)session;
}

/* OpenCL's handles are pointers, which a buffer keeps as an integer. */
static inline cl_mem opencl_memory(const struct buffer *buffer)
{
    return (cl_mem)(uintptr_t)buffer->handle; // NOLINT(performance-no-int-to-ptr)
}

/* memory.c */
bool opencl_free_memory(struct session *base, size_t *bytes, struct error *error);
bool opencl_allocate(struct session *base, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error);
void opencl_release(struct session *base, struct buffer *buffer);

/* programs.c */
struct kernel_cache opencl_kernel_cache(struct pool *pool);
void opencl_release_programs(struct opencl_session *session);

/* queues.c */
bool opencl_open_queues(struct opencl_session *session, struct error *error);
void opencl_close_queues(struct opencl_session *session);
bool opencl_copy(struct session *base, const struct copy *copy, struct error *error);
bool opencl_launch(struct session *base, const struct launch *launch, struct error *error);
bool opencl_finish(struct session *base, struct error *error);
bool opencl_start_timer(struct session *base, struct error *error);
bool opencl_stop_timer(struct session *base, double *elapsed_s, struct error *error);

#endif
