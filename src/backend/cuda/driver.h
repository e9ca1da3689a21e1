/*
 * The part of libcuda.so.1 that is used, declared from its documentation. The symbols are those
 * that every driver since 340 exports, and enumerations are `unsigned`. A test holds all of this
 * against cuda.h.
 */
#ifndef GG_BACKEND_CUDA_DRIVER_H
#define GG_BACKEND_CUDA_DRIVER_H

#include "base/error.h"

#include "os/system.h"

#define CUDA_LIBRARY BY_SYSTEM("libcuda.so.1", "nvcuda.dll")

enum {
    DRV_SUCCESS = 0,
    DRV_OUT_OF_MEMORY = 2,
    DRV_STUB_LIBRARY = 34,
    DRV_DEVICE_UNAVAILABLE = 46,
    DRV_NO_DEVICE = 100,
    DRV_INVALID_DEVICE = 101,
    DRV_NO_BINARY_FOR_GPU = 209,
    DRV_ECC_UNCORRECTABLE = 214,
    DRV_PEER_ACCESS_UNSUPPORTED = 217,
    DRV_NVLINK_UNCORRECTABLE = 220,
    DRV_JIT_COMPILER_NOT_FOUND = 221,
    DRV_UNSUPPORTED_PTX_VERSION = 222,
    DRV_JIT_COMPILATION_DISABLED = 223,
    DRV_CONTAINED = 226,
    DRV_OPERATING_SYSTEM = 304,
    DRV_ILLEGAL_ADDRESS = 700,
    DRV_LAUNCH_TIMEOUT = 702,
    DRV_PEER_ACCESS_ALREADY_ENABLED = 704,
    DRV_PEER_ACCESS_NOT_ENABLED = 705,
    DRV_CONTEXT_IS_DESTROYED = 709,
    DRV_ASSERT = 710,
    DRV_HARDWARE_STACK_ERROR = 714,
    DRV_ILLEGAL_INSTRUCTION = 715,
    DRV_MISALIGNED_ADDRESS = 716,
    DRV_INVALID_ADDRESS_SPACE = 717,
    DRV_INVALID_PC = 718,
    DRV_LAUNCH_FAILED = 719,
    DRV_TENSOR_MEMORY_LEAK = 721,
    DRV_NOT_SUPPORTED = 801,
    DRV_SYSTEM_NOT_READY = 802,
    DRV_SYSTEM_DRIVER_MISMATCH = 803,
    DRV_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
    DRV_MPS_CLIENT_TERMINATED = 810,
    DRV_EXTERNAL_DEVICE = 911,
    DRV_UNKNOWN = 999,
};

enum {
    DRV_MAX_THREADS_PER_BLOCK = 1,
    DRV_MAX_GRID_DIM_X = 5,
    DRV_CLOCK_RATE = 13,
    DRV_MULTIPROCESSOR_COUNT = 16,
    DRV_KERNEL_EXEC_TIMEOUT = 17,
    DRV_INTEGRATED = 18,
    DRV_ECC_ENABLED = 32,
    DRV_TCC_DRIVER = 35,
    DRV_MEMORY_CLOCK_RATE = 36,
    DRV_GLOBAL_MEMORY_BUS_WIDTH = 37,
    DRV_L2_CACHE_SIZE = 38,
    DRV_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    DRV_ASYNC_ENGINE_COUNT = 40,
    DRV_COMPUTE_CAPABILITY_MAJOR = 75,
    DRV_COMPUTE_CAPABILITY_MINOR = 76,
    DRV_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,
    DRV_MAX_REGISTERS_PER_MULTIPROCESSOR = 82,
    DRV_MULTI_GPU_BOARD = 84,
    DRV_MULTI_GPU_BOARD_GROUP_ID = 85,
    DRV_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO = 87,
    DRV_MAX_BLOCKS_PER_MULTIPROCESSOR = 106,
    DRV_MPS_ENABLED = 133,
    DRV_GPU_PCI_DEVICE_ID = 139,
};

enum { DRV_CTX_MAP_HOST = 0x8, DRV_STREAM_NON_BLOCKING = 0x1, DRV_EVENT_DISABLE_TIMING = 0x2 };
enum { DRV_HOST_PORTABLE = 0x1, DRV_HOST_DEVICEMAP = 0x2, DRV_HOST_WRITECOMBINED = 0x4 };
enum { DRV_JIT_ERROR_LOG_BUFFER = 5, DRV_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6 };
enum { DRV_JIT_INPUT_PTX = 1 };
enum { DRV_P2P_NATIVE_ATOMIC_SUPPORTED = 3 };

/* Under NVIDIA's own tags, so that the test can compare whole prototypes. */
typedef struct CUctx_st *drv_context;
typedef struct CUstream_st *drv_stream;
typedef struct CUevent_st *drv_event;
typedef struct CUmod_st *drv_module;
typedef struct CUfunc_st *drv_function;
typedef struct CUlinkState_st *drv_link;
typedef struct CUuuid_st drv_uuid; /* 16 bytes */
typedef unsigned long long drv_address;

/* clang-format off */
#define CUDA_FUNCTIONS(REQUIRED, OPTIONAL)                                                         \
    REQUIRED(cuInit, unsigned flags)                                                               \
    REQUIRED(cuDriverGetVersion, int *version)                                                     \
    OPTIONAL(cuGetErrorString, unsigned status, const char **text)                                 \
    REQUIRED(cuDeviceGetCount, int *count)                                                         \
    REQUIRED(cuDeviceGet, int *device, int ordinal)                                                \
    REQUIRED(cuDeviceGetName, char *name, int bytes, int device)                                   \
    REQUIRED(cuDeviceGetAttribute, int *value, unsigned attribute, int device)                     \
    OPTIONAL(cuDeviceTotalMem_v2, size_t *bytes, int device)                                       \
    OPTIONAL(cuDeviceGetPCIBusId, char *address, int bytes, int device)                            \
    OPTIONAL(cuDeviceGetLuid, char *luid, unsigned *node_mask, int device) \
    OPTIONAL(cuDeviceGetUuid, drv_uuid *uuid, int device)                                          \
    OPTIONAL(cuDeviceGetUuid_v2, drv_uuid *uuid, int device)                                       \
    REQUIRED(cuCtxCreate_v2, drv_context *context, unsigned flags, int device)                     \
    REQUIRED(cuCtxDestroy_v2, drv_context context)                                                 \
    REQUIRED(cuCtxSetCurrent, drv_context context)                                                 \
    REQUIRED(cuCtxPopCurrent_v2, drv_context *context)                                             \
    REQUIRED(cuMemGetInfo_v2, size_t *free_bytes, size_t *total_bytes)                             \
    REQUIRED(cuMemAlloc_v2, drv_address *address, size_t bytes)                                    \
    REQUIRED(cuMemFree_v2, drv_address address)                                                    \
    REQUIRED(cuMemHostAlloc, void **host, size_t bytes, unsigned flags)                            \
    REQUIRED(cuMemFreeHost, void *host)                                                            \
    OPTIONAL(cuMemHostGetDevicePointer_v2, drv_address *address, void *host, unsigned flags)       \
    REQUIRED(cuMemcpyHtoDAsync_v2, drv_address to, const void *from, size_t bytes, drv_stream)     \
    REQUIRED(cuMemcpyDtoHAsync_v2, void *to, drv_address from, size_t bytes, drv_stream)           \
    REQUIRED(cuMemcpyDtoDAsync_v2, drv_address to, drv_address from, size_t bytes, drv_stream)     \
    REQUIRED(cuStreamCreate, drv_stream *stream, unsigned flags)                                   \
    REQUIRED(cuStreamSynchronize, drv_stream stream)                                               \
    REQUIRED(cuStreamWaitEvent, drv_stream stream, drv_event event, unsigned flags)                \
    REQUIRED(cuEventCreate, drv_event *event, unsigned flags)                                      \
    REQUIRED(cuEventRecord, drv_event event, drv_stream stream)                                    \
    REQUIRED(cuEventSynchronize, drv_event event)                                                  \
    REQUIRED(cuEventElapsedTime, float *milliseconds, drv_event start, drv_event stop)             \
    REQUIRED(cuModuleLoadDataEx, drv_module *module, const void *image, unsigned option_count,     \
             unsigned *options, void **values)                                                     \
    OPTIONAL(cuLinkCreate_v2, unsigned option_count, unsigned *options, void **values, drv_link *) \
    OPTIONAL(cuLinkAddData_v2, drv_link link, unsigned type, void *data, size_t bytes,             \
             const char *name, unsigned option_count, unsigned *options, void **values)            \
    OPTIONAL(cuLinkComplete, drv_link link, void **image, size_t *bytes)                           \
    OPTIONAL(cuLinkDestroy, drv_link link)                                                         \
    REQUIRED(cuModuleGetFunction, drv_function *function, drv_module module, const char *name)     \
    REQUIRED(cuLaunchKernel, drv_function function, unsigned grid_x, unsigned grid_y,              \
             unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,                \
             unsigned shared_bytes, drv_stream stream, void **arguments, void **extra)             \
    OPTIONAL(cuDeviceCanAccessPeer, int *can, int device, int peer)                                \
    OPTIONAL(cuDeviceGetP2PAttribute, int *value, unsigned attribute, int from, int to)            \
    OPTIONAL(cuCtxEnablePeerAccess, drv_context peer, unsigned flags)                              \
    OPTIONAL(cuCtxDisablePeerAccess, drv_context peer)                                             \
    OPTIONAL(cuMemcpyPeerAsync, drv_address to, drv_context to_context, drv_address from,          \
             drv_context from_context, size_t bytes, drv_stream stream)
/* clang-format on */

#define CUDA_MEMBER(name, ...) unsigned (*name)(__VA_ARGS__); /* NOLINT(*-macro-parentheses) */

struct cuda_api {
    CUDA_FUNCTIONS(CUDA_MEMBER, CUDA_MEMBER)
};

/* Valid once `cuda_start` has succeeded. An optional function may be NULL. */
extern struct cuda_api cuda_api;

/*
 * Loads and starts the driver, and counts its devices; none is a success. Fails with
 * ERROR_UNSUPPORTED only if there is no such library.
 */
bool cuda_start(int *device_count, struct error *error);

/* True for DRV_SUCCESS. Otherwise fails with the kind, the cause and any remedy of `status`. */
bool cuda_check(unsigned status, const char *function, struct error *error);

bool cuda_lacks(const char *function, struct error *error);

#define CUDA_CALL(error, function, ...) cuda_check(cuda_api.function(__VA_ARGS__), #function, error)
#define CUDA_CALL_OPTIONAL(error, function, ...)                                                   \
    (cuda_api.function ? CUDA_CALL(error, function, __VA_ARGS__) : cuda_lacks(#function, error))

/* UNKNOWN if this driver does not have the attribute. */
double cuda_attribute(int device, unsigned attribute);

/* 90 for compute capability 9.0, and 0 if the driver does not say. */
int cuda_capability(int device);

#endif
