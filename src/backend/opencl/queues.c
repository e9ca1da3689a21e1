/*
 * Queuing copies and kernels, and timing them. The timer queues nothing of its own: it runs from
 * the device's stamp at the start of the first command to its stamp at the end of the last.
 */
#include "backend/opencl/session.h"

/* NVIDIA's grids were no wider than this before Kepler. */
#define NARROW_GRID_GROUPS 65535

/* Where a command goes, what it waits for, and the event that it makes. */
struct opencl_command {
    struct opencl_queue *queue;
    cl_uint wait_count;
    const cl_event *wait;
    cl_event event;
};

static void hold_event(struct opencl_session *session, cl_event *holder, cl_event event)
{
    if (event)
        session->api->clRetainEvent(event);
    if (*holder)
        session->api->clReleaseEvent(*holder);
    *holder = event;
}

static void reset_timer(struct opencl_session *session)
{
    session->timing = false;
    hold_event(session, &session->before_timer, NULL);
    for (int i = 0; i < QUEUE_COUNT; i++)
        hold_event(session, &session->queues[i].first_timed, NULL);
}

bool opencl_open_queues(struct opencl_session *session, struct error *error)
{
    cl_int status = CL_SUCCESS;
    for (int i = 0; i < QUEUE_COUNT && status == CL_SUCCESS; i++)
        session->queues[i].id = session->api->clCreateCommandQueue(
            session->context, session->device.id, CL_QUEUE_PROFILING_ENABLE, &status);
    return opencl_check(status, "clCreateCommandQueue", error);
}

void opencl_close_queues(struct opencl_session *session)
{
    reset_timer(session);
    for (int i = 0; i < QUEUE_COUNT && session->queues[i].id; i++) {
        session->api->clFinish(session->queues[i].id);
        hold_event(session, &session->queues[i].latest, NULL);
        session->api->clReleaseCommandQueue(session->queues[i].id);
    }
}

static struct opencl_command begin_command(struct opencl_session *session, enum queue queue)
{
    struct opencl_command command = {.queue = &session->queues[queue]};
    if (queue == QUEUE_SIDE && session->before_timer && !command.queue->first_timed) {
        command.wait_count = 1;
        command.wait = &session->before_timer;
    }
    return command;
}

static bool end_command(struct opencl_session *session, const struct opencl_command *command,
                        cl_int status, const char *call, struct error *error)
{
    if (!opencl_check(status, call, error))
        return false;

    struct opencl_queue *queue = command->queue;
    hold_event(session, &queue->latest, command->event);
    if (session->timing && !queue->first_timed)
        hold_event(session, &queue->first_timed, command->event);
    session->api->clReleaseEvent(command->event);

    /* A driver may hold commands back until it is flushed, and the queues would then take turns. */
    return opencl_check(session->api->clFlush(queue->id), "clFlush", error);
}

bool opencl_copy(struct session *base, const struct copy *copy, struct error *error)
{
    struct opencl_session *session = opencl_session(base);
    const struct buffer *to = copy->to, *from = copy->from;
    if (to->host && from->host)
        return fail(error, ERROR_UNSUPPORTED, "OpenCL does not copy from the host to the host");

    struct opencl_command command = begin_command(session, copy->queue);
    cl_command_queue queue = command.queue->id;
    if (from->host) {
        cl_int status = session->api->clEnqueueWriteBuffer(
            queue, opencl_memory(to), CL_FALSE, copy->to_offset, copy->bytes,
            (const char *)from->host + copy->from_offset, command.wait_count, command.wait,
            &command.event);
        return end_command(session, &command, status, "clEnqueueWriteBuffer", error);
    }
    if (to->host) {
        cl_int status = session->api->clEnqueueReadBuffer(
            queue, opencl_memory(from), CL_FALSE, copy->from_offset, copy->bytes,
            (char *)to->host + copy->to_offset, command.wait_count, command.wait, &command.event);
        return end_command(session, &command, status, "clEnqueueReadBuffer", error);
    }
    cl_int status = session->api->clEnqueueCopyBuffer(
        queue, opencl_memory(from), opencl_memory(to), copy->from_offset, copy->to_offset,
        copy->bytes, command.wait_count, command.wait, &command.event);
    return end_command(session, &command, status, "clEnqueueCopyBuffer", error);
}

static bool set_arguments(struct opencl_session *session, cl_kernel kernel,
                          const struct launch *launch, struct error *error)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < launch->argument_count && status == CL_SUCCESS; i++) {
        const struct argument *argument = &launch->arguments[i];
        cl_mem memory = argument->buffer ? opencl_memory(argument->buffer) : NULL;
        if (argument->buffer)
            status = session->api->clSetKernelArg(kernel, i, sizeof(cl_mem), &memory);
        else
            status = session->api->clSetKernelArg(kernel, i, sizeof(cl_uint), &argument->integer);
    }
    return opencl_check(status, "clSetKernelArg", error);
}

static size_t grid_rows(const struct opencl_session *session, size_t groups)
{
    bool is_narrow = session->nvidia_capability && session->nvidia_capability < 30;
    return is_narrow && groups > NARROW_GRID_GROUPS ? (groups - 1) / NARROW_GRID_GROUPS + 1 : 1;
}

bool opencl_launch(struct session *base, const struct launch *launch, struct error *error)
{
    struct opencl_session *session = opencl_session(base);
    cl_kernel kernel = kernel_cache_get(&session->kernels, base, launch, error);
    if (!kernel || !set_arguments(session, kernel, launch, error))
        return false;

    size_t rows = grid_rows(session, launch->groups);
    size_t columns = (launch->groups + rows - 1) / rows;
    size_t grid[] = {columns * launch->group_size, rows}, group[] = {launch->group_size, 1};
    struct opencl_command command = begin_command(session, launch->queue);
    cl_int status = session->api->clEnqueueNDRangeKernel(
        command.queue->id, kernel, rows > 1 ? 2 : 1, NULL, grid, group, command.wait_count,
        command.wait, &command.event);
    return end_command(session, &command, status, launch->kernel, error);
}

/* clFinish may succeed after a command has failed, which only its event then tells. */
static bool finish_queue(struct opencl_session *session, const struct opencl_queue *queue,
                         struct error *error)
{
    if (!queue->latest)
        return true;

    cl_int outcome = CL_COMPLETE, status = session->api->clFinish(queue->id);
    if (status == CL_SUCCESS)
        status = session->api->clGetEventInfo(queue->latest, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                              sizeof(outcome), &outcome, NULL);
    if (status == CL_SUCCESS && outcome < 0)
        status = outcome;
    if (opencl_check(status, "the device stopped its work", error))
        return true;

    /* A fault or a watchdog's reset leaves the context unusable, whatever code reports it. */
    if (error && error->kind == ERROR_FAILED)
        error->kind = ERROR_DEVICE_LOST;
    return false;
}

bool opencl_finish(struct session *base, struct error *error)
{
    struct opencl_session *session = opencl_session(base);
    bool finished = true;
    for (int i = 0; i < QUEUE_COUNT; i++)
        finished &= finish_queue(session, &session->queues[i], finished ? error : NULL);
    return finished;
}

bool opencl_start_timer(struct session *base, struct error *error)
{
    (void)error;
    struct opencl_session *session = opencl_session(base);
    reset_timer(session);
    hold_event(session, &session->before_timer, session->queues[QUEUE_MAIN].latest);
    session->timing = true;
    return true;
}

static bool read_stamp(struct opencl_session *session, cl_event event, cl_profiling_info moment,
                       cl_ulong *stamp_ns, struct error *error)
{
    cl_int status =
        session->api->clGetEventProfilingInfo(event, moment, sizeof(*stamp_ns), stamp_ns, NULL);
    return opencl_check(status, "clGetEventProfilingInfo", error);
}

static bool read_timer(struct opencl_session *session, double *elapsed_s, struct error *error)
{
    cl_ulong first_ns = CL_ULONG_MAX, last_ns = 0;
    for (int i = 0; i < QUEUE_COUNT; i++) {
        const struct opencl_queue *queue = &session->queues[i];
        cl_ulong start_ns, end_ns;
        if (!queue->first_timed)
            continue;
        if (!read_stamp(session, queue->first_timed, CL_PROFILING_COMMAND_START, &start_ns,
                        error) ||
            !read_stamp(session, queue->latest, CL_PROFILING_COMMAND_END, &end_ns, error))
            return false;
        if (end_ns < start_ns || end_ns == 0)
            return fail(error, ERROR_FAILED, "the OpenCL driver's time stamps make no sense");
        first_ns = start_ns < first_ns ? start_ns : first_ns;
        last_ns = end_ns > last_ns ? end_ns : last_ns;
    }
    *elapsed_s = last_ns > first_ns ? (double)(last_ns - first_ns) * 1e-9 : 0;
    return true;
}

bool opencl_stop_timer(struct session *base, double *elapsed_s, struct error *error)
{
    struct opencl_session *session = opencl_session(base);
    bool timed = opencl_finish(base, error) && read_timer(session, elapsed_s, error);
    reset_timer(session);
    return timed && residency_check_budget(base, error);
}
