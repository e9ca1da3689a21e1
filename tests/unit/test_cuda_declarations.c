/* Our declarations against NVIDIA's own. Most of the checks are made while this file compiles. */
#include "check.h"

#include "backend/cuda/driver.h"

#ifdef CUDA_HEADER
/* This makes the header declare every version of a function under its symbol's name. */
#define __CUDA_API_VERSION_INTERNAL /* NOLINT(*-reserved-identifier,cert-dcl*) */
#include CUDA_HEADER

#define SAME_PROTOTYPE(name, ...)                                                                  \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned(__VA_ARGS__)), #name);
CUDA_FUNCTIONS(SAME_PROTOTYPE, SAME_PROTOTYPE)

#define STATUS(name)                                                                               \
    {                                                                                              \
        DRV_##name, CUDA_ERROR_##name                                                              \
    }
#define ATTRIBUTE(name)                                                                            \
    {                                                                                              \
        DRV_##name, CU_DEVICE_ATTRIBUTE_##name                                                     \
    }
#define OTHER(name)                                                                                \
    {                                                                                              \
        DRV_##name, CU_##name                                                                      \
    }

static void constants_have_the_same_values(void **state)
{
    (void)state;
    static const unsigned pairs[][2] = {
        {DRV_SUCCESS, CUDA_SUCCESS},
        STATUS(OUT_OF_MEMORY),
        STATUS(STUB_LIBRARY),
        STATUS(DEVICE_UNAVAILABLE),
        STATUS(NO_DEVICE),
        STATUS(INVALID_DEVICE),
        STATUS(NO_BINARY_FOR_GPU),
        STATUS(ECC_UNCORRECTABLE),
        STATUS(PEER_ACCESS_UNSUPPORTED),
        STATUS(NVLINK_UNCORRECTABLE),
        STATUS(JIT_COMPILER_NOT_FOUND),
        STATUS(UNSUPPORTED_PTX_VERSION),
        STATUS(JIT_COMPILATION_DISABLED),
        STATUS(OPERATING_SYSTEM),
        STATUS(ILLEGAL_ADDRESS),
        STATUS(LAUNCH_TIMEOUT),
        STATUS(PEER_ACCESS_ALREADY_ENABLED),
        STATUS(PEER_ACCESS_NOT_ENABLED),
        STATUS(CONTEXT_IS_DESTROYED),
        STATUS(HARDWARE_STACK_ERROR),
        STATUS(ILLEGAL_INSTRUCTION),
        STATUS(MISALIGNED_ADDRESS),
        STATUS(INVALID_ADDRESS_SPACE),
        STATUS(INVALID_PC),
        STATUS(LAUNCH_FAILED),
        STATUS(NOT_SUPPORTED),
        STATUS(SYSTEM_NOT_READY),
        STATUS(SYSTEM_DRIVER_MISMATCH),
        STATUS(COMPAT_NOT_SUPPORTED_ON_DEVICE),
        STATUS(CONTAINED),
        STATUS(ASSERT),
        STATUS(TENSOR_MEMORY_LEAK),
        STATUS(MPS_CLIENT_TERMINATED),
        STATUS(EXTERNAL_DEVICE),
        STATUS(UNKNOWN),
        ATTRIBUTE(MAX_THREADS_PER_BLOCK),
        ATTRIBUTE(MAX_GRID_DIM_X),
        ATTRIBUTE(CLOCK_RATE),
        ATTRIBUTE(MULTIPROCESSOR_COUNT),
        ATTRIBUTE(KERNEL_EXEC_TIMEOUT),
        ATTRIBUTE(INTEGRATED),
        ATTRIBUTE(ECC_ENABLED),
        ATTRIBUTE(TCC_DRIVER),
        ATTRIBUTE(MEMORY_CLOCK_RATE),
        ATTRIBUTE(GLOBAL_MEMORY_BUS_WIDTH),
        ATTRIBUTE(L2_CACHE_SIZE),
        ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        ATTRIBUTE(ASYNC_ENGINE_COUNT),
        ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR),
        ATTRIBUTE(COMPUTE_CAPABILITY_MINOR),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        ATTRIBUTE(MAX_REGISTERS_PER_MULTIPROCESSOR),
        ATTRIBUTE(MULTI_GPU_BOARD),
        ATTRIBUTE(MULTI_GPU_BOARD_GROUP_ID),
        ATTRIBUTE(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
        ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR),
        ATTRIBUTE(MPS_ENABLED),
        ATTRIBUTE(GPU_PCI_DEVICE_ID),
        OTHER(CTX_MAP_HOST),
        OTHER(STREAM_NON_BLOCKING),
        OTHER(EVENT_DISABLE_TIMING),
        OTHER(JIT_INPUT_PTX),
        OTHER(JIT_ERROR_LOG_BUFFER),
        OTHER(JIT_ERROR_LOG_BUFFER_SIZE_BYTES),
        {DRV_HOST_PORTABLE, CU_MEMHOSTALLOC_PORTABLE},
        {DRV_HOST_DEVICEMAP, CU_MEMHOSTALLOC_DEVICEMAP},
        {DRV_HOST_WRITECOMBINED, CU_MEMHOSTALLOC_WRITECOMBINED},
        {DRV_P2P_NATIVE_ATOMIC_SUPPORTED, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            fail_msg("pair %zu differs", i);
}
#else
static void constants_have_the_same_values(void **state)
{
    (void)state;
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_have_the_same_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
