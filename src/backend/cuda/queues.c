/* Copies, launches and the timer, on two streams. */
#include "backend/cuda/session.h"

#include "backend/residency.h"

bool cuda_stream(struct session *base, enum queue queue, drv_stream *stream, struct error *error)
{
    struct cuda_session *session = cuda_session(base);
    *stream = session->streams[queue];
    if (!cuda_enter(base, error))
        return false;
    if (queue == QUEUE_MAIN || session->side_busy)
        return true;

    /* A wait between streams costs microseconds, so it is queued only if the second is used. */
    session->side_busy = true;
    return !session->timing ||
           CUDA_CALL(error, cuStreamWaitEvent, *stream, session->marks[session->lap], 0);
}

bool cuda_copy(struct session *session, const struct copy *copy, struct error *error)
{
    const struct buffer *to = copy->to, *from = copy->from;
    drv_stream stream;
    if (!cuda_stream(session, copy->queue, &stream, error))
        return false;

    if (from->host)
        return CUDA_CALL(error, cuMemcpyHtoDAsync_v2, to->handle + copy->to_offset,
                         (const char *)from->host + copy->from_offset, copy->bytes, stream);
    if (to->host)
        return CUDA_CALL(error, cuMemcpyDtoHAsync_v2, (char *)to->host + copy->to_offset,
                         from->handle + copy->from_offset, copy->bytes, stream);
    return CUDA_CALL(error, cuMemcpyDtoDAsync_v2, to->handle + copy->to_offset,
                     from->handle + copy->from_offset, copy->bytes, stream);
}

bool cuda_launch(struct session *base, const struct launch *launch, struct error *error)
{
    struct cuda_session *session = cuda_session(base);
    drv_stream stream;
    if (!cuda_stream(base, launch->queue, &stream, error))
        return false;
    drv_function function = kernel_cache_get(&session->kernels, base, launch, error);
    if (!function)
        return false;

    void *arguments[LAUNCH_MAX_ARGUMENTS];
    for (size_t i = 0; i < launch->argument_count; i++) {
        const struct argument *argument = &launch->arguments[i];
        arguments[i] =
            argument->buffer ? (void *)&argument->buffer->handle : (void *)&argument->integer;
    }

    size_t rows = (launch->groups + session->max_grid_width - 1) / session->max_grid_width;
    size_t columns = (launch->groups + rows - 1) / rows;
    return CUDA_CALL(error, cuLaunchKernel, function, (unsigned)columns, (unsigned)rows, 1,
                     (unsigned)launch->group_size, 1, 1, 0, stream, arguments, NULL);
}

bool cuda_finish(struct session *base, struct error *error)
{
    struct cuda_session *session = cuda_session(base);
    if (!cuda_enter(base, error))
        return false;
    bool busy = session->side_busy;
    session->side_busy = false;
    return (!busy || CUDA_CALL(error, cuStreamSynchronize, session->streams[QUEUE_SIDE])) &&
           CUDA_CALL(error, cuStreamSynchronize, session->streams[QUEUE_MAIN]);
}

/* Makes what comes next on QUEUE_MAIN wait for QUEUE_SIDE. */
static bool join_side(struct cuda_session *session, struct error *error)
{
    bool busy = session->side_busy;
    session->side_busy = false;
    return !busy ||
           (CUDA_CALL(error, cuEventRecord, session->side_done, session->streams[QUEUE_SIDE]) &&
            CUDA_CALL(error, cuStreamWaitEvent, session->streams[QUEUE_MAIN], session->side_done,
                      0));
}

static bool set_mark(struct cuda_session *session, size_t index, struct error *error)
{
    session->lap = index;
    return cuda_enter(&session->base, error) && join_side(session, error) &&
           CUDA_CALL(error, cuEventRecord, session->marks[index], session->streams[QUEUE_MAIN]);
}

bool cuda_start_timer(struct session *base, struct error *error)
{
    struct cuda_session *session = cuda_session(base);
    session->timing = set_mark(session, 0, error);
    return session->timing;
}

bool cuda_next_lap(struct session *base, struct error *error)
{
    return set_mark(cuda_session(base), cuda_session(base)->lap + 1, error);
}

bool cuda_stop_timer(struct session *base, double *elapsed_s, struct error *error)
{
    struct cuda_session *session = cuda_session(base);
    const drv_event *marks = session->marks;
    session->timing = false;
    if (!cuda_next_lap(base, error) || !CUDA_CALL(error, cuEventSynchronize, marks[session->lap]))
        return false;

    for (size_t i = 0; i < session->lap; i++) {
        float elapsed_ms = 0;
        if (!CUDA_CALL(error, cuEventElapsedTime, &elapsed_ms, marks[i], marks[i + 1]))
            return false;
        elapsed_s[i] = elapsed_ms * 1e-3;
    }
    return residency_check_budget(base, error);
}
