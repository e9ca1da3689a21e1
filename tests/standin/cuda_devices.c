/* libcuda.so.1: starting, and the devices that it shows. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "context.h"

static int visible[MAX_GPUS], visible_count;
static bool started;

static const struct {
    unsigned attribute;
    const char *key;
    double scale;
} attributes[] = {
    {DRV_MAX_THREADS_PER_BLOCK, "threads_per_block", 1},
    {DRV_MAX_GRID_DIM_X, "grid_width", 1},
    {DRV_CLOCK_RATE, "rated_mhz", 1e3},
    {DRV_MULTIPROCESSOR_COUNT, "sms", 1},
    {DRV_KERNEL_EXEC_TIMEOUT, "watchdog", 1},
    {DRV_TCC_DRIVER, "tcc", 1},
    {DRV_INTEGRATED, "integrated", 1},
    {DRV_ECC_ENABLED, "ecc", 1},
    {DRV_MEMORY_CLOCK_RATE, "rated_memory_mhz", 1e3},
    {DRV_GLOBAL_MEMORY_BUS_WIDTH, "bus_bits", 1},
    {DRV_L2_CACHE_SIZE, "l2_bytes", 1},
    {DRV_MAX_THREADS_PER_MULTIPROCESSOR, "threads_per_sm", 1},
    {DRV_ASYNC_ENGINE_COUNT, "copy_engines", 1},
    {DRV_COMPUTE_CAPABILITY_MAJOR, "major", 1},
    {DRV_COMPUTE_CAPABILITY_MINOR, "minor", 1},
    {DRV_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, "shared_bytes", 1},
    {DRV_MAX_REGISTERS_PER_MULTIPROCESSOR, "registers", 1},
    {DRV_MULTI_GPU_BOARD, "multi_gpu_board", 1},
    {DRV_MULTI_GPU_BOARD_GROUP_ID, "board", 1},
    {DRV_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, "fp32_to_fp64", 1},
    {DRV_GPU_PCI_DEVICE_ID, "pci_id", 1},
};

int driver_cuda_version(void)
{
    return (int)json_integer_value(json_object_get(machine(), "cuda_version"));
}

static int gpu_named(const char *entry, size_t length)
{
    char *end;
    long index = strtol(entry, &end, 10);
    if (length && end == entry + length)
        return index >= 0 && index < gpu_count() ? (int)index : NO_GPU;
    for (int gpu = 0; length && gpu < gpu_count(); gpu++)
        if (strncmp(gpu_text(gpu, "uuid"), entry, length) == 0)
            return gpu;
    return NO_GPU;
}

static unsigned show(int gpu)
{
    for (int i = 0; i < visible_count; i++)
        RETURN_UNLESS(visible[i] != gpu, DRV_INVALID_DEVICE);
    if (!gpu_value(gpu, "lost"))
        visible[visible_count++] = gpu;
    return DRV_SUCCESS;
}

static unsigned find_visible(void)
{
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    visible_count = 0;
    for (int gpu = 0; !list && gpu < gpu_count(); gpu++)
        show(gpu);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        int gpu = gpu_named(list, length);
        if (gpu == NO_GPU)
            break;
        RETURN_IF_FAILED(show(gpu));
        list += length + (list[length] == ',');
    }
    started = visible_count > 0;
    return started ? DRV_SUCCESS : DRV_NO_DEVICE;
}

/* Like the real one, it may be called again, and from several threads. */
CUDA_FUNCTION(cuInit, unsigned flags)
{
    RETURN_UNLESS(flags == 0, DRV_INVALID_VALUE);
    RETURN_IF_FAILED(machine_enter(THIS_CALL, NO_GPU).status);

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    unsigned status = started ? DRV_SUCCESS : find_visible();
    pthread_mutex_unlock(&lock);
    return status;
}

unsigned enter_device(const char *call, int device, int *gpu)
{
    RETURN_UNLESS(started, DRV_NOT_INITIALIZED);
    RETURN_UNLESS(device >= 0 && device < visible_count, DRV_INVALID_DEVICE);
    *gpu = visible[device];
    return machine_enter(call, *gpu).status;
}

CUDA_FUNCTION(cuDriverGetVersion, int *version)
{
    RETURN_IF_FAILED(machine_enter(THIS_CALL, NO_GPU).status);
    *version = driver_cuda_version();
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuGetErrorString, unsigned status, const char **text)
{
    RETURN_IF_FAILED(machine_enter(THIS_CALL, NO_GPU).status);
    *text = status == DRV_OUT_OF_MEMORY ? "out of memory" : "a stand-in's error";
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceGetCount, int *count)
{
    RETURN_UNLESS(started, DRV_NOT_INITIALIZED);
    RETURN_IF_FAILED(machine_enter(THIS_CALL, NO_GPU).status);
    *count = visible_count;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceGet, int *device, int ordinal)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(THIS_CALL, ordinal, &gpu));
    *device = ordinal;
    return DRV_SUCCESS;
}

static unsigned give_text(const char *call, int device, const char *key, char *text, int bytes)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(call, device, &gpu));
    snprintf(text, (size_t)bytes, "%s", gpu_text(gpu, key));
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceGetName, char *name, int bytes, int device)
{
    return give_text(THIS_CALL, device, "name", name, bytes);
}

CUDA_FUNCTION(cuDeviceGetPCIBusId, char *address, int bytes, int device)
{
    return give_text(THIS_CALL, device, "pci_address", address, bytes);
}

CUDA_FUNCTION(cuDeviceGetAttribute, int *value, unsigned attribute, int device)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(THIS_CALL, device, &gpu));
    RETURN_UNLESS(attribute <= json_integer_value(json_object_get(machine(), "last_attribute")),
                  DRV_INVALID_VALUE);
    for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
        if (attributes[i].attribute == attribute && gpu_value(gpu, attributes[i].key)) {
            *value = (int)(unsigned)(gpu_number(gpu, attributes[i].key) * attributes[i].scale);
            return DRV_SUCCESS;
        }
    }
    return DRV_INVALID_VALUE;
}

CUDA_FUNCTION(cuDeviceTotalMem_v2, size_t *bytes, int device)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(THIS_CALL, device, &gpu));
    *bytes = (size_t)gpu_number(gpu, "memory_bytes");
    return DRV_SUCCESS;
}

static unsigned give_uuid(const char *call, int device, bool of_whole_gpu, unsigned char *bytes)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(call, device, &gpu));
    const char *whole = of_whole_gpu ? gpu_text(gpu, "whole_uuid") : NULL;
    const char *text = (whole ? whole : gpu_text(gpu, "uuid")) + strlen("GPU");
    for (size_t i = 0; i < 16; i++, text += 2) {
        text += *text == '-';
        bytes[i] = (unsigned char)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceGetLuid, char *luid, unsigned *node_mask, int device)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(THIS_CALL, device, &gpu));
    memcpy(luid, &(uint64_t){FIRST_LUID + (unsigned)gpu}, sizeof(uint64_t));
    *node_mask = 1;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceGetUuid, drv_uuid *uuid, int device)
{
    return give_uuid(THIS_CALL, device, true, (unsigned char *)uuid);
}

CUDA_FUNCTION(cuDeviceGetUuid_v2, drv_uuid *uuid, int device)
{
    return give_uuid(THIS_CALL, device, false, (unsigned char *)uuid);
}

static unsigned give_pair(const char *call, int from, int to, const char *key, int *value)
{
    int gpu;
    RETURN_IF_FAILED(enter_device(call, from, &gpu));
    RETURN_UNLESS(to >= 0 && to < visible_count, DRV_INVALID_DEVICE);
    *value = json_is_true(pair_value(gpu, visible[to], key));
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuDeviceCanAccessPeer, int *can, int device, int peer)
{
    return give_pair(THIS_CALL, device, peer, "access", can);
}

CUDA_FUNCTION(cuDeviceGetP2PAttribute, int *value, unsigned attribute, int from, int to)
{
    RETURN_UNLESS(attribute == DRV_P2P_NATIVE_ATOMIC_SUPPORTED, DRV_INVALID_VALUE);
    RETURN_UNLESS(from != to, DRV_INVALID_DEVICE);
    return give_pair(THIS_CALL, from, to, "atomics", value);
}
