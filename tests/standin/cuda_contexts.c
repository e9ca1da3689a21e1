/* libcuda.so.1: contexts, and their streams and events. */
#include <pthread.h>

#include "context.h"
#include "memory.h"

_Thread_local drv_context current;

struct injection enter_context(const char *call)
{
    if (!current)
        return (struct injection){.status = DRV_INVALID_CONTEXT};
    struct injection injection = machine_enter(call, current->gpu);
    if (machine_state()->lost[current->gpu])
        current->fatal_status = DRV_LAUNCH_FAILED;
    if (current->fatal_status)
        injection.status = current->fatal_status;
    return injection;
}

CUDA_FUNCTION(cuCtxCreate_v2, drv_context *context, unsigned flags, int device)
{
    (void)flags;
    int gpu;
    RETURN_IF_FAILED(enter_device(THIS_CALL, device, &gpu));
    RETURN_UNLESS(!machine_state()->lost[gpu], DRV_UNKNOWN);

    struct pool *pool = pool_new();
    *context = pool_alloc(pool, sizeof(**context));
    **context = (struct CUctx_st){.pool = pool, .gpu = gpu, .below = current};
    current = *context;
    machine_state()->contexts[gpu]++;
    machine_state()->opened[gpu]++;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuCtxDestroy_v2, drv_context context)
{
    RETURN_UNLESS(context, DRV_INVALID_VALUE);
    unsigned status = machine_enter(THIS_CALL, context->gpu).status;
    if (current == context)
        current = context->below;
    machine_state()->contexts[context->gpu]--;

    /* Contexts are the only things that the product makes and ends in several threads. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    timeline_drain();
    memory_release_all(context);
    pthread_mutex_unlock(&lock);
    pool_free(context->pool);
    return status;
}

CUDA_FUNCTION(cuCtxSetCurrent, drv_context context)
{
    RETURN_IF_FAILED(machine_enter(THIS_CALL, context ? context->gpu : NO_GPU).status);
    current = context;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuCtxPopCurrent_v2, drv_context *context)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    *context = current;
    current = current->below;
    (*context)->below = NULL;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuCtxEnablePeerAccess, drv_context peer, unsigned flags)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(flags == 0, DRV_INVALID_VALUE);
    RETURN_UNLESS(json_is_true(pair_value(current->gpu, peer->gpu, "access")),
                  DRV_PEER_ACCESS_UNSUPPORTED);
    RETURN_UNLESS(!current->reaches[peer->gpu], DRV_PEER_ACCESS_ALREADY_ENABLED);
    current->reaches[peer->gpu] = true;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuCtxDisablePeerAccess, drv_context peer)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(current->reaches[peer->gpu], DRV_PEER_ACCESS_NOT_ENABLED);
    current->reaches[peer->gpu] = false;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuStreamCreate, drv_stream *stream, unsigned flags)
{
    (void)flags;
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    *stream = pool_alloc(current->pool, sizeof(**stream));
    (*stream)->context = current;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuStreamSynchronize, drv_stream stream)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    timeline_drain();
    return stream->context->fatal_status;
}

CUDA_FUNCTION(cuStreamWaitEvent, drv_stream stream, drv_event event, unsigned flags)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(flags == 0, DRV_INVALID_VALUE);
    timeline_wait(stream, event);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuEventCreate, drv_event *event, unsigned flags)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    *event = pool_alloc(current->pool, sizeof(**event));
    **event = (struct CUevent_st){.context = current, .timed = !(flags & DRV_EVENT_DISABLE_TIMING)};
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuEventRecord, drv_event event, drv_stream stream)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(event->context == stream->context, DRV_INVALID_HANDLE);
    timeline_record(stream, event);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuEventSynchronize, drv_event event)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    timeline_drain();
    return event->context->fatal_status;
}

CUDA_FUNCTION(cuEventElapsedTime, float *milliseconds, drv_event start, drv_event stop)
{
    struct injection injection = enter_context(THIS_CALL);
    RETURN_IF_FAILED(injection.status);
    RETURN_UNLESS(start->timed && start->recorded && stop->timed && stop->recorded,
                  DRV_INVALID_HANDLE);
    *milliseconds = injection.skip ? 0 : (float)((stop->at_s - start->at_s) * 1e3);
    return DRV_SUCCESS;
}
