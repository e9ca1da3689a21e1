/* libcuda.so.1: allocating and copying. */
#include <stdio.h>
#include <stdlib.h>

#include "context.h"
#include "memory.h"

#define COPY_LATENCY_S 2e-6
#define ZERO_PAGE_GAIN 3 /* pages that were never written are all one page, which is cached */

double rate_of(int gpu, const char *key)
{
    const json_t *rate = json_object_get(gpu_value(gpu, "rates"), key);
    if (json_number_value(rate) <= 0) {
        fprintf(stderr, "the stand-in GPU has no rate for %s\n", key);
        abort();
    }
    return json_number_value(rate);
}

double peer_rate(int from, int to, bool direct)
{
    if (from == to)
        return rate_of(from, "mixed") / 2;
    if (direct)
        return json_number_value(pair_value(from, to, "rate"));
    return 0.7 * fmin(rate_of(from, "to_host"), rate_of(to, "to_gpu"));
}

static size_t free_bytes_of(int gpu)
{
    return (size_t)(gpu_number(gpu, "memory_bytes") - gpu_number(gpu, "used_bytes")) -
           memory_held_bytes(gpu);
}

CUDA_FUNCTION(cuMemGetInfo_v2, size_t *free_bytes, size_t *total_bytes)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    *free_bytes = free_bytes_of(current->gpu);
    *total_bytes = (size_t)gpu_number(current->gpu, "memory_bytes");
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuMemAlloc_v2, drv_address *address, size_t bytes)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(bytes, DRV_INVALID_VALUE);
    int gpu = current->gpu;
    RETURN_UNLESS(bytes <= free_bytes_of(gpu) && !(bytes > gpu_number(gpu, "largest_free_bytes")),
                  DRV_OUT_OF_MEMORY);
    struct region *region = memory_allocate(gpu, current, bytes);
    RETURN_UNLESS(region, DRV_OUT_OF_MEMORY);
    *address = region->address;
    machine_state()->worked[gpu] += !current->has_allocated;
    current->has_allocated = true;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuMemHostAlloc, void **host, size_t bytes, unsigned flags)
{
    (void)flags;
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(bytes, DRV_INVALID_VALUE);
    const json_t *limit = json_object_get(machine(), "pinned_limit_bytes");
    RETURN_UNLESS(!json_is_number(limit) ||
                      (double)(memory_held_bytes(NO_GPU) + bytes) <= json_number_value(limit),
                  DRV_OUT_OF_MEMORY);
    struct region *region = memory_allocate(NO_GPU, current, bytes);
    RETURN_UNLESS(region, DRV_OUT_OF_MEMORY);
    *host = region->stored;
    return DRV_SUCCESS;
}

static unsigned release(const char *call, drv_address address, bool pinned)
{
    RETURN_IF_FAILED(enter_context(call).status);
    struct region *region = memory_find(address, 1);
    RETURN_UNLESS(region && region->address == address && pinned == (region->gpu == NO_GPU),
                  DRV_INVALID_VALUE);
    timeline_drain();
    memory_release(region);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuMemFree_v2, drv_address address)
{
    return release(THIS_CALL, address, false);
}

CUDA_FUNCTION(cuMemFreeHost, void *host)
{
    return release(THIS_CALL, (uintptr_t)host, true);
}

CUDA_FUNCTION(cuMemHostGetDevicePointer_v2, drv_address *address, void *host, unsigned flags)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(flags == 0 && memory_find((uintptr_t)host, 1), DRV_INVALID_VALUE);
    *address = (uintptr_t)host;
    return DRV_SUCCESS;
}

static struct injection enter_copy(const char *call, drv_stream stream, size_t bytes)
{
    struct injection injection = enter_context(call);
    if (!injection.status && stream->context != current)
        injection.status = DRV_INVALID_HANDLE;
    if (bytes < LARGE_BYTES)
        injection.skip = injection.corrupt = false;
    if (injection.skip)
        timeline_work(stream, (struct resource){RESOURCE_MEMORY, NO_GPU}, COPY_LATENCY_S);
    return injection;
}

static size_t middle_word(size_t bytes)
{
    return bytes / 2 / WORD_BYTES * WORD_BYTES;
}

static void cross_host_link(drv_stream stream, bool to_gpu, const char *host, size_t bytes)
{
    static const char zeros[64];
    int gpu = current->gpu;
    double rate = rate_of(gpu, to_gpu ? "to_gpu" : "to_host");
    if (!memory_find((uintptr_t)host, bytes))
        rate = fmin(rate, rate_of(gpu, "pageable"));
    if (to_gpu && bytes >= MIB && memcmp(host + bytes - sizeof(zeros), zeros, sizeof(zeros)) == 0)
        rate *= ZERO_PAGE_GAIN;

    bool own_engine = gpu_number(gpu, "copy_engines") > 1;
    struct resource link = {to_gpu || !own_engine ? RESOURCE_TO_GPU : RESOURCE_TO_HOST,
                            (int)gpu_number(gpu, "uplink")};
    timeline_work(stream, link, COPY_LATENCY_S + (double)bytes / rate);
}

CUDA_FUNCTION(cuMemcpyHtoDAsync_v2, drv_address to, const void *from, size_t bytes,
              drv_stream stream)
{
    struct injection injection = enter_copy(THIS_CALL, stream, bytes);
    RETURN_IF_FAILED(injection.status);
    RETURN_UNLESS(memory_find(to, bytes), DRV_INVALID_VALUE);
    RETURN_UNLESS(!injection.skip, DRV_SUCCESS);

    memory_write(to, from, bytes);
    if (injection.corrupt)
        memory_flip_bit(to + middle_word(bytes));
    cross_host_link(stream, true, from, bytes);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuMemcpyDtoHAsync_v2, void *to, drv_address from, size_t bytes, drv_stream stream)
{
    struct injection injection = enter_copy(THIS_CALL, stream, bytes);
    RETURN_IF_FAILED(injection.status);
    RETURN_UNLESS(memory_find(from, bytes), DRV_INVALID_VALUE);
    RETURN_UNLESS(!injection.skip, DRV_SUCCESS);

    memory_read(from, to, bytes);
    if (injection.corrupt) {
        unsigned char *spoilt = (unsigned char *)to + middle_word(bytes);
        memory_read(from + middle_word(bytes), spoilt, 1);
        *spoilt ^= 1;
    }
    cross_host_link(stream, false, to, bytes);
    return DRV_SUCCESS;
}

static void copy_between_gpus(drv_stream stream, int from, int to, size_t bytes)
{
    bool direct = current->reaches[from == current->gpu ? to : from];
    double latency_s = direct ? json_number_value(pair_value(from, to, "latency_s")) : 12e-6;
    timeline_work(stream, (struct resource){RESOURCE_PEER, from * MAX_GPUS + to},
                  latency_s + (double)bytes / peer_rate(from, to, direct));
}

static unsigned copy_on_devices(const char *call, drv_address to, drv_address from, size_t bytes,
                                drv_stream stream)
{
    struct injection injection = enter_copy(call, stream, bytes);
    RETURN_IF_FAILED(injection.status);
    const struct region *target = memory_find(to, bytes), *source = memory_find(from, bytes);
    RETURN_UNLESS(target && source, DRV_INVALID_VALUE);
    RETURN_UNLESS(!injection.skip, DRV_SUCCESS);

    int gpu = current->gpu;
    memory_copy(to, from, bytes);
    if (injection.corrupt || (target->gpu != NO_GPU && current->reaches[target->gpu] &&
                              json_is_true(pair_value(gpu, target->gpu, "corrupts"))))
        memory_flip_bit(to + middle_word(bytes));

    if (target->gpu == NO_GPU || source->gpu == NO_GPU) {
        cross_host_link(stream, source->gpu == NO_GPU,
                        (source->gpu == NO_GPU ? source : target)->stored, bytes);
    } else if (source->gpu != target->gpu) {
        copy_between_gpus(stream, source->gpu, target->gpu, bytes);
    } else {
        double moved = 2 * (double)bytes;
        double rate = rate_of(gpu, moved <= gpu_number(gpu, "l2_bytes") ? "l2" : "mixed");
        timeline_work(stream, (struct resource){RESOURCE_MEMORY, gpu},
                      COPY_LATENCY_S + moved / rate);
    }
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuMemcpyDtoDAsync_v2, drv_address to, drv_address from, size_t bytes,
              drv_stream stream)
{
    return copy_on_devices(THIS_CALL, to, from, bytes, stream);
}

CUDA_FUNCTION(cuMemcpyPeerAsync, drv_address to, drv_context to_context, drv_address from,
              drv_context from_context, size_t bytes, drv_stream stream)
{
    const struct region *target = memory_find(to, bytes), *source = memory_find(from, bytes);
    RETURN_UNLESS(target && target->owner == to_context && source && source->owner == from_context,
                  DRV_INVALID_VALUE);
    return copy_on_devices(THIS_CALL, to, from, bytes, stream);
}
