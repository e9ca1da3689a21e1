#include "backend/cuda/driver.h"

#include "os/dynlib.h"
#include "os/thread.h"

struct cuda_api cuda_api;

#define REQUIRED(name, ...) DYNLIB_REQUIRED(struct cuda_api, name),
#define OPTIONAL(name, ...) DYNLIB_OPTIONAL(struct cuda_api, name),
static const struct dynlib_symbol symbols[] = {CUDA_FUNCTIONS(REQUIRED, OPTIONAL)};

struct cuda_failure {
    unsigned status;
    enum error_kind kind;
    const char *cause, *remedy; /* NULL where the driver's own words serve */
};

static const struct cuda_failure failures[] = {
    {DRV_OUT_OF_MEMORY, ERROR_NO_MEMORY, NULL, NULL},
    {DRV_STUB_LIBRARY, ERROR_FAILED,
     "libcuda.so.1 is the CUDA toolkit's stub, not the driver's library",
     "take the stubs folder out of LD_LIBRARY_PATH, and install NVIDIA's driver if it is missing"},
    {DRV_DEVICE_UNAVAILABLE, ERROR_FAILED,
     "the GPU is reserved for another process, or closed to compute",
     "'nvidia-smi' shows its compute mode and who holds it"},
    {DRV_NO_BINARY_FOR_GPU, ERROR_UNSUPPORTED, NULL, NULL},
    {DRV_PEER_ACCESS_UNSUPPORTED, ERROR_UNSUPPORTED, NULL, NULL},
    {DRV_JIT_COMPILER_NOT_FOUND, ERROR_FAILED, "the driver's PTX compiler is not installed",
     BY_SYSTEM("install the package that has libnvidia-ptxjitcompiler.so.1",
               "reinstall the driver")},
    {DRV_UNSUPPORTED_PTX_VERSION, ERROR_UNSUPPORTED, "the driver is too old for this instruction",
     "update it"},
    {DRV_JIT_COMPILATION_DISABLED, ERROR_FAILED, "the driver's PTX compiler is switched off",
     "unset CUDA_DISABLE_PTX_JIT"},
    {DRV_NOT_SUPPORTED, ERROR_UNSUPPORTED, NULL, NULL},
    {DRV_SYSTEM_NOT_READY, ERROR_NO_FABRIC, "the GPUs' NVSwitch fabric is not ready",
     "start nvidia-fabricmanager, of the driver's version"},
    {DRV_SYSTEM_DRIVER_MISMATCH, ERROR_FAILED,
     CUDA_LIBRARY " and the kernel module are of different driver versions",
     BY_SYSTEM("reboot, or reload the module, to finish the update",
               "reboot to finish the update")},
    {DRV_COMPAT_NOT_SUPPORTED_ON_DEVICE, ERROR_FAILED,
     CUDA_LIBRARY " is newer than the kernel module, which this GPU does not allow",
     "reboot after an update" BY_SYSTEM(", or take CUDA's compat folder out of LD_LIBRARY_PATH",
                                        "")},

    /* After any of these the context is dead. */
    {DRV_LAUNCH_TIMEOUT, ERROR_DEVICE_LOST, "the display's watchdog stopped a kernel",
     "close what else uses the GPU, and try again"},
    {DRV_ECC_UNCORRECTABLE, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_NVLINK_UNCORRECTABLE, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_ILLEGAL_ADDRESS, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_CONTEXT_IS_DESTROYED, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_HARDWARE_STACK_ERROR, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_ILLEGAL_INSTRUCTION, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_MISALIGNED_ADDRESS, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_INVALID_ADDRESS_SPACE, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_INVALID_PC, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_LAUNCH_FAILED, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_CONTAINED, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_ASSERT, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_TENSOR_MEMORY_LEAK, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_MPS_CLIENT_TERMINATED, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_EXTERNAL_DEVICE, ERROR_DEVICE_LOST, NULL, NULL},
    {DRV_UNKNOWN, ERROR_DEVICE_LOST, NULL, NULL},
};

static struct cuda_failure failure_of(unsigned status)
{
    for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
        if (failures[i].status == status)
            return failures[i];
    return (struct cuda_failure){status, ERROR_FAILED, NULL, NULL};
}

bool cuda_check(unsigned status, const char *function, struct error *error)
{
    if (status == DRV_SUCCESS)
        return true;
    struct cuda_failure failure = failure_of(status);
    if (failure.cause)
        return fail_with_remedy(error, failure.kind, failure.remedy, "%s", failure.cause);

    const char *text = NULL;
    if (!cuda_api.cuGetErrorString || cuda_api.cuGetErrorString(status, &text) != DRV_SUCCESS)
        text = NULL;
    return fail(error, failure.kind, "%s failed with CUDA error %u%s%s", function, status,
                text ? ", " : "", text ? text : "");
}

bool cuda_lacks(const char *function, struct error *error)
{
    return fail(error, ERROR_UNSUPPORTED, "this driver lacks %s", function);
}

static struct error load_error;

static void load(void)
{
    struct error error = {0};
    if (!dynlib_load(CUDA_LIBRARY, symbols, ARRAY_SIZE(symbols), &cuda_api, &error))
        load_error = error;
}

static bool will_not_start(unsigned status, const char *function, struct error *error)
{
    struct error cause;
    cuda_check(status, function, &cause);
    const char *remedy =
        SYSTEM_IS_WINDOWS ? "look at the card's status in Device Manager, or reinstall the driver"
        : status == DRV_OUT_OF_MEMORY
            ? "the driver needs much address space, so lift any 'ulimit -v'"
            : "check that the nvidia and nvidia_uvm modules are loaded, and read "
              "'dmesg | grep NVRM'";
    enum error_kind kind = cause.kind == ERROR_NO_FABRIC ? cause.kind : ERROR_FAILED;
    return fail_with_remedy(error, kind, *cause.remedy ? cause.remedy : remedy, "%s",
                            cause.message);
}

bool cuda_start(int *device_count, struct error *error)
{
    static atomic_int loaded;
    thread_once(&loaded, load);
    if (load_error.kind != ERROR_NONE)
        return fail_as(error, &load_error);

    *device_count = 0;
    unsigned status = cuda_api.cuInit(0);
    /* The second is the answer to a CUDA_VISIBLE_DEVICES that names one GPU twice. */
    if (status == DRV_NO_DEVICE || status == DRV_INVALID_DEVICE)
        return true;
    if (status != DRV_SUCCESS)
        return will_not_start(status, "cuInit", error);
    status = cuda_api.cuDeviceGetCount(device_count);
    return status == DRV_SUCCESS || will_not_start(status, "cuDeviceGetCount", error);
}

double cuda_attribute(int device, unsigned attribute)
{
    int value = 0;
    return cuda_api.cuDeviceGetAttribute(&value, attribute, device) == DRV_SUCCESS
               ? (double)(unsigned)value
               : UNKNOWN;
}

int cuda_capability(int device)
{
    return (int)known_or(10 * cuda_attribute(device, DRV_COMPUTE_CAPABILITY_MAJOR) +
                             cuda_attribute(device, DRV_COMPUTE_CAPABILITY_MINOR),
                         0);
}
