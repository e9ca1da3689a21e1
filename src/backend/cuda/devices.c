/* The devices that the driver shows, what it says of each, and why it may show none. */
#include "backend/cuda/session.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

static const struct {
    const char *id;
    unsigned attribute;
    double scale;
} numbers[] = {
    {FACT_SM_COUNT, DRV_MULTIPROCESSOR_COUNT, 1},
    {FACT_CLOCK, DRV_CLOCK_RATE, 1e3},
    {FACT_MEMORY_CLOCK, DRV_MEMORY_CLOCK_RATE, 1e3},
    {FACT_MEMORY_BUS_BITS, DRV_GLOBAL_MEMORY_BUS_WIDTH, 1},
    {FACT_L2_BYTES, DRV_L2_CACHE_SIZE, 1},
    {FACT_SHARED_BYTES_PER_SM, DRV_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 1},
    {FACT_REGISTERS_PER_SM, DRV_MAX_REGISTERS_PER_MULTIPROCESSOR, 1},
    {FACT_THREADS_PER_SM, DRV_MAX_THREADS_PER_MULTIPROCESSOR, 1},
    {FACT_COPY_ENGINES, DRV_ASYNC_ENGINE_COUNT, 1},
    {FACT_FP32_TO_FP64, DRV_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 1},
};

static const struct {
    const char *id;
    unsigned attribute;
} flags[] = {
    {FACT_ECC, DRV_ECC_ENABLED},
    {FACT_INTEGRATED, DRV_INTEGRATED},
    {FACT_WATCHDOG, DRV_KERNEL_EXEC_TIMEOUT},
    {FACT_MULTI_GPU_BOARD, DRV_MULTI_GPU_BOARD},
};

static void read_attributes(int handle, struct facts *facts)
{
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        double value = unknown_if_zero(cuda_attribute(handle, numbers[i].attribute));
        facts_set_number(facts, numbers[i].id, value * numbers[i].scale, SOURCE_DRIVER);
    }
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
        double value = cuda_attribute(handle, flags[i].attribute);
        if (known(value))
            facts_set_flag(facts, flags[i].id, value != 0, SOURCE_DRIVER);
    }
    if (SYSTEM_IS_WINDOWS)
        facts_set_text(facts, FACT_DRIVER_MODEL,
                       cuda_attribute(handle, DRV_TCC_DRIVER) > 0 ? "TCC" : "WDDM", SOURCE_DRIVER);
    /* Older drivers lack the attribute, and this variable is how a client's SMs are limited. */
    if (cuda_attribute(handle, DRV_MPS_ENABLED) > 0 || getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE"))
        facts_set_flag(facts, FACT_MPS, true, SOURCE_DRIVER);
    if (facts_true(facts, FACT_MULTI_GPU_BOARD))
        facts_set_number(facts, FACT_BOARD_ID, cuda_attribute(handle, DRV_MULTI_GPU_BOARD_GROUP_ID),
                         SOURCE_DRIVER);

    size_t bytes = 0;
    if (CUDA_CALL_OPTIONAL(NULL, cuDeviceTotalMem_v2, &bytes, handle) && bytes)
        facts_set_number(facts, FACT_MEMORY_BYTES, (double)bytes, SOURCE_DRIVER);
}

PRINTF_LIKE(3, 4)
static void set_text(struct facts *facts, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    facts_set_text(facts, id, pool_vprintf(facts->pool, format, arguments), SOURCE_DRIVER);
    va_end(arguments);
}

static void read_uuid(int handle, struct facts *facts)
{
    unsigned char bytes[UUID_BYTES] = {0};
    /* For a MIG instance the older call gives the whole GPU's. */
    bool own = CUDA_CALL_OPTIONAL(NULL, cuDeviceGetUuid_v2, (drv_uuid *)bytes, handle);
    if (!own && !CUDA_CALL_OPTIONAL(NULL, cuDeviceGetUuid, (drv_uuid *)bytes, handle))
        return;

    bool is_instance = own && facts_find(facts, FACT_MIG_PROFILE);
    set_text(facts, FACT_UUID, "%s", backend_uuid_text(facts->pool, is_instance, bytes));
}

static void read_pci(int handle, struct facts *facts)
{
    char address[32] = "";
    unsigned domain = 0, bus = 0, slot = 0, function = 0;
    if (CUDA_CALL_OPTIONAL(NULL, cuDeviceGetPCIBusId, address, sizeof(address) - 1, handle) &&
        sscanf(address, "%x:%x:%x.%x", &domain, &bus, &slot, &function) == 4)
        set_text(facts, FACT_PCI_ADDRESS, "%04x:%02x:%02x.%x", domain, bus, slot, function);

    unsigned id = (unsigned)known_or(cuda_attribute(handle, DRV_GPU_PCI_DEVICE_ID), 0);
    if (id)
        set_text(facts, FACT_PCI_ID, "%04x:%04x", id & 0xFFFF, id >> 16);
}

static void describe(int handle, struct device *device)
{
    struct facts *facts = &device->facts;
    facts_set_text(facts, FACT_KIND, "gpu", SOURCE_DRIVER);
    facts_set_text(facts, FACT_VENDOR, VENDOR_NVIDIA, SOURCE_DRIVER);

    int capability = cuda_capability(handle), version = 0;
    if (capability)
        set_text(facts, FACT_COMPUTE_CAPABILITY, "%d.%d", capability / 10, capability % 10);
    if (CUDA_CALL(NULL, cuDriverGetVersion, &version) && version)
        set_text(facts, FACT_CUDA_VERSION, "%d.%d", version / 1000, version % 1000 / 10);

    const char *instance = strstr(device->name, " MIG ");
    if (instance)
        facts_set_text(facts, FACT_MIG_PROFILE, instance + strlen(" MIG "), SOURCE_DRIVER);

    read_attributes(handle, facts);
    read_uuid(handle, facts);
    read_pci(handle, facts);
}

bool cuda_discover(struct report *report, struct error *error)
{
    int count;
    if (!cuda_start(&count, error))
        return false;

    /* A GPU that does not answer is still listed, so that opening it reports the failure. */
    for (int ordinal = 0; ordinal < count; ordinal++) {
        char name[256] = "";
        int handle;
        bool answers = CUDA_CALL(NULL, cuDeviceGet, &handle, ordinal);
        bool named = answers && CUDA_CALL(NULL, cuDeviceGetName, name, sizeof(name) - 1, handle);
        struct device *device =
            report_add_device(report, pool_printf(report->pool, "cuda:%d", ordinal),
                              named && name[0] ? name : "Unnamed NVIDIA GPU", report->host);
        if (answers)
            describe(handle, device);
    }
    return true;
}

bool cuda_find_device(const struct device *device, int *handle, struct error *error)
{
    int count, ordinal = device_id_ordinal(device->id);
    if (!cuda_start(&count, error))
        return false;
    if (ordinal >= count)
        return fail(error, ERROR_DEVICE_LOST, "the driver no longer shows %s", device->id);
    return CUDA_CALL(error, cuDeviceGet, handle, ordinal);
}

enum absence cuda_explain_absence(const struct absence_signs *signs, struct pool *pool,
                                  struct error *why)
{
    bool sensors_fail = signs->sensors->kind == ERROR_FAILED;
    if (signs->own->kind == ERROR_UNSUPPORTED) {
        fail_with_remedy(why, ERROR_FAILED,
                         signs->kernel_driver_works && !SYSTEM_IS_WINDOWS
                             ? "install the driver's compute library or, in a container, pass "
                               "the GPU in (docker run --gpus all)"
                             : "install NVIDIA's driver",
                         CUDA_LIBRARY " is not installed");
        return ABSENCE_NO_DRIVER;
    }
    if (signs->own->kind != ERROR_NONE) {
        fail_as(why, signs->own);
        return ABSENCE_NO_DRIVER;
    }
    if (signs->visible && !sensors_fail) {
        fail_with_remedy(why, ERROR_FAILED, "unset it, or ask the scheduler for a GPU",
                         "CUDA_VISIBLE_DEVICES is '%s', which selects no GPU",
                         text_printable(pool, signs->visible));
        return ABSENCE_HIDDEN;
    }
    if (signs->kernel_driver_works && !sensors_fail) {
        fail_with_remedy(
            why, ERROR_FAILED,
            BY_SYSTEM("in a container or a batch job ask for it, otherwise check access to "
                      "/dev/nvidia*, and that a card in MIG mode has an instance",
                      "reboot, or reinstall the driver"),
            "the machine has an NVIDIA GPU that CUDA does not show to this process");
        return ABSENCE_HIDDEN;
    }
    if (signs->any_lost)
        return ABSENCE_LOST;
    fail_with_remedy(why, ERROR_FAILED,
                     BY_SYSTEM("'dmesg | grep NVRM'",
                               "Device Manager") " says why the driver did not take the card",
                     "CUDA finds no GPU%s%s", sensors_fail ? ", and " : "",
                     sensors_fail ? error_text(signs->sensors).text : "");
    return ABSENCE_NO_DRIVER;
}
