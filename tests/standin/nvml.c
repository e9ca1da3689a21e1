/* libnvidia-ml.so.1. What a GPU's file leaves out is not supported. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "machine.h"
#include "vendor/nvidia/nvml_api.h"

#define NVML_FUNCTION(...) DRIVER_FUNCTION(nvml_api, __VA_ARGS__)

enum { ML_UNINITIALIZED = 1, ML_WRONG_STRUCT_VERSION = 25 };

struct nvml_handle {
    int gpu;
    bool instance;
};

static struct nvml_handle whole[MAX_GPUS], instances[MAX_GPUS];
static bool started;

static unsigned enter(const char *call, int gpu)
{
    RETURN_UNLESS(started, ML_UNINITIALIZED);
    RETURN_IF_FAILED(machine_enter(call, gpu).status);
    if (gpu == NO_GPU)
        return ML_SUCCESS;
    if (machine_state()->lost[gpu])
        return ML_GPU_IS_LOST;
    if (!gpu_value(gpu, "lost") ||
        (gpu_value(gpu, "keeps_handle") && text_starts(call, "nvmlDeviceGetHandle")))
        return ML_SUCCESS;
    return (unsigned)known_or(gpu_number(gpu, "lost_status"), ML_UNKNOWN);
}

static bool divided(int gpu)
{
    return gpu_value(gpu, "whole_uuid");
}

static unsigned give(const char *call, const struct nvml_handle *handle, const char *key,
                     unsigned *number)
{
    RETURN_IF_FAILED(enter(call, handle->gpu));
    RETURN_UNLESS(!handle->instance && gpu_value(handle->gpu, key), ML_NOT_SUPPORTED);
    *number = (unsigned)gpu_number(handle->gpu, key);
    return ML_SUCCESS;
}

static unsigned give_wide(const char *call, const struct nvml_handle *handle, const char *key,
                          unsigned long long *number)
{
    unsigned narrow;
    RETURN_IF_FAILED(give(call, handle, key, &narrow));
    *number = narrow;
    return ML_SUCCESS;
}

static unsigned give_text(const char *value, char *text, unsigned bytes)
{
    RETURN_UNLESS(value, ML_NOT_SUPPORTED);
    return (unsigned)snprintf(text, bytes, "%s", value) < bytes ? ML_SUCCESS : ML_INSUFFICIENT_SIZE;
}

#define NUMBER(name, key)                                                                          \
    NVML_FUNCTION(name, ML_GPU handle, unsigned *number)                                           \
    {                                                                                              \
        return give(THIS_CALL, handle, key, number);                                               \
    }

#define NUMBER_OF(name, key)                                                                       \
    NVML_FUNCTION(name, ML_GPU handle, unsigned which, unsigned *number)                           \
    {                                                                                              \
        return give(THIS_CALL, handle, key, number);                                               \
    }

#define TEXT(name, key)                                                                            \
    NVML_FUNCTION(name, ML_GPU handle, char *text, unsigned bytes)                                 \
    {                                                                                              \
        RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));                                           \
        bool of_whole = divided(handle->gpu) && !handle->instance;                                 \
        return give_text(gpu_text(handle->gpu, of_whole ? "whole_" key : (key)), text, bytes);     \
    }

/* clang-format off */
TEXT(nvmlDeviceGetName, "name")
TEXT(nvmlDeviceGetUUID, "uuid")
TEXT(nvmlDeviceGetSerial, "serial")
TEXT(nvmlDeviceGetVbiosVersion, "vbios")
NUMBER(nvmlDeviceGetFanSpeed, "fan_percent")
NUMBER(nvmlDeviceGetMultiGpuBoard, "multi_gpu_board")
NUMBER(nvmlDeviceGetBoardId, "board")
NUMBER(nvmlDeviceGetDisplayActive, "display_active")
NUMBER(nvmlDeviceGetPerformanceState, "performance_state")
NUMBER(nvmlDeviceGetPowerUsage, "power_mw")
NUMBER(nvmlDeviceGetEnforcedPowerLimit, "power_limit_mw")
NUMBER(nvmlDeviceGetPowerManagementLimit,
       gpu_value(handle->gpu, "set_power_limit_mw") ? "set_power_limit_mw" : "power_limit_mw")
NUMBER(nvmlDeviceGetPowerManagementDefaultLimit, "default_power_limit_mw")
NUMBER(nvmlDeviceGetCurrPcieLinkGeneration, "link_generation")
NUMBER(nvmlDeviceGetCurrPcieLinkWidth, "link_width")
NUMBER(nvmlDeviceGetMaxPcieLinkGeneration, "slot_generation")
NUMBER(nvmlDeviceGetGpuMaxPcieLinkGeneration, "card_generation")
NUMBER(nvmlDeviceGetMaxPcieLinkWidth, "card_width")
NUMBER(nvmlDeviceGetVirtualizationMode, "virtualization")
NUMBER(nvmlDeviceGetRetiredPagesPendingStatus, "retirement_pending")
NUMBER_OF(nvmlDeviceGetClockInfo, which == ML_CLOCK_MEMORY ? "memory_mhz" : "mhz")
NUMBER_OF(nvmlDeviceGetMaxClockInfo, which == ML_CLOCK_MEMORY ? "rated_memory_mhz" : "max_mhz")
NUMBER_OF(nvmlDeviceGetTemperature, which == ML_SENSOR_GPU ? "temperature_c" : "")
NUMBER_OF(nvmlDeviceGetTemperatureThreshold, which == ML_THRESHOLD_SLOWDOWN ? "slowdown_c"
                                             : which == ML_THRESHOLD_MEMORY ? "memory_limit_c" : "")
/* clang-format on */

NVML_FUNCTION(nvmlInit_v2, void)
{
    RETURN_IF_FAILED(machine_enter(THIS_CALL, NO_GPU).status);
    for (int gpu = 0; gpu < gpu_count(); gpu++) {
        whole[gpu] = (struct nvml_handle){gpu, false};
        instances[gpu] = (struct nvml_handle){gpu, true};
    }
    started = true;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlSystemGetDriverVersion, char *text, unsigned bytes)
{
    RETURN_IF_FAILED(enter(THIS_CALL, NO_GPU));
    return give_text(json_string_value(json_object_get(machine(), "driver")), text, bytes);
}

NVML_FUNCTION(nvmlSystemGetConfComputeState, ml_confidential *state)
{
    RETURN_IF_FAILED(enter(THIS_CALL, NO_GPU));
    *state = (ml_confidential){.feature = json_is_true(json_object_get(machine(), "confidential"))};
    return ML_SUCCESS;
}

/* The slices of one card share its address, and NVML counts the card once. */
static bool first_of_its_card(int gpu)
{
    for (int other = 0; other < gpu; other++)
        if (text_equal(gpu_text(other, "pci_address"), gpu_text(gpu, "pci_address")))
            return false;
    return true;
}

NVML_FUNCTION(nvmlDeviceGetCount_v2, unsigned *count)
{
    RETURN_IF_FAILED(enter(THIS_CALL, NO_GPU));
    *count = 0;
    for (int gpu = 0; gpu < gpu_count(); gpu++)
        *count += first_of_its_card(gpu);
    return ML_SUCCESS;
}

/* NVML counts in the order of the bus, and CUDA in that of the file. */
NVML_FUNCTION(nvmlDeviceGetHandleByIndex_v2, unsigned index, ML_GPU *handle)
{
    for (int gpu = 0; gpu < gpu_count(); gpu++) {
        unsigned before = 0;
        for (int other = 0; other < gpu_count(); other++)
            before += first_of_its_card(other) &&
                      strcmp(gpu_text(other, "pci_address"), gpu_text(gpu, "pci_address")) < 0;
        if (before == index) {
            RETURN_IF_FAILED(enter(THIS_CALL, gpu));
            *handle = &whole[gpu];
            return ML_SUCCESS;
        }
    }
    return ML_INVALID_ARGUMENT;
}

static unsigned give_handle(const char *call, const char *key, const char *wanted, ML_GPU *handle)
{
    for (int gpu = 0; gpu < gpu_count(); gpu++) {
        bool own = strcasecmp(gpu_text(gpu, key), wanted) == 0;
        if (own || text_equal(gpu_text(gpu, "whole_uuid"), wanted)) {
            RETURN_IF_FAILED(enter(call, gpu));
            *handle = text_starts(wanted, "MIG-") ? &instances[gpu] : &whole[gpu];
            return ML_SUCCESS;
        }
    }
    return ML_NOT_FOUND;
}

NVML_FUNCTION(nvmlDeviceGetHandleByPciBusId_v2, const char *address, ML_GPU *handle)
{
    return give_handle(THIS_CALL, "pci_address", address, handle);
}

NVML_FUNCTION(nvmlDeviceGetHandleByUUID, const char *uuid, ML_GPU *handle)
{
    return give_handle(THIS_CALL, "uuid", uuid, handle);
}

static void fill_pci(const char *address, ml_pci *pci)
{
    char *rest;
    *pci = (ml_pci){.domain = (unsigned)strtoul(address, &rest, 16)};
    snprintf(pci->bus_id, sizeof(pci->bus_id), "%08X%s", pci->domain, rest);
    pci->bus = (unsigned)strtoul(rest + 1, &rest, 16);
    pci->device = (unsigned)strtoul(rest + 1, NULL, 16);
}

static unsigned give_pci(const char *call, const struct nvml_handle *handle, ml_pci *pci)
{
    RETURN_IF_FAILED(enter(call, handle->gpu));
    fill_pci(gpu_text(handle->gpu, "pci_address"), pci);
    pci->pci_id = (unsigned)known_or(gpu_number(handle->gpu, "pci_id"), 0);
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetPciInfo_v2, ML_GPU handle, ml_pci *pci)
{
    return give_pci(THIS_CALL, handle, pci);
}

NVML_FUNCTION(nvmlDeviceGetPciInfo_v3, ML_GPU handle, ml_pci *pci)
{
    return give_pci(THIS_CALL, handle, pci);
}

NVML_FUNCTION(nvmlDeviceGetC2cModeInfoV, ML_GPU handle, ml_c2c *c2c)
{
    return give(THIS_CALL, handle, "c2c", &c2c->enabled);
}

NVML_FUNCTION(nvmlDeviceGetPcieReplayCounter, ML_GPU handle, unsigned *count)
{
    int gpu = handle->gpu;
    RETURN_IF_FAILED(give(THIS_CALL, handle, "pcie_replays", count));
    if (machine_state()->contexts[gpu] > 0)
        machine_state()->new_replays[gpu] += (unsigned)known_or(gpu_number(gpu, "replays_rise"), 0);
    *count += machine_state()->new_replays[gpu];
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetMigMode, ML_GPU handle, unsigned *now, unsigned *pending)
{
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    RETURN_UNLESS(divided(handle->gpu), ML_NOT_SUPPORTED);
    *now = *pending = 1;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetMaxMigDeviceCount, ML_GPU handle, unsigned *count)
{
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    *count = divided(handle->gpu) ? 7 : 0;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetMigDeviceHandleByIndex, ML_GPU handle, unsigned index, ML_GPU *instance)
{
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    RETURN_UNLESS(divided(handle->gpu) && index == 2, ML_NOT_FOUND);
    *instance = &instances[handle->gpu];
    return ML_SUCCESS;
}

static unsigned give_memory(const char *call, const struct nvml_handle *handle, ml_memory *memory)
{
    RETURN_IF_FAILED(enter(call, handle->gpu));
    RETURN_UNLESS(handle->instance == divided(handle->gpu), ML_NOT_SUPPORTED);
    memory->total = (unsigned long long)gpu_number(handle->gpu, "memory_bytes");
    memory->used = (unsigned long long)gpu_number(handle->gpu, "used_bytes");
    memory->free = memory->total - memory->used;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetMemoryInfo, ML_GPU handle, ml_memory *memory)
{
    return give_memory(THIS_CALL, handle, memory);
}

NVML_FUNCTION(nvmlDeviceGetMemoryInfo_v2, ML_GPU handle, ml_memory_v2 *memory)
{
    ml_memory old;
    RETURN_UNLESS(memory->version == ML_STRUCT_VERSION(ml_memory_v2, 2), ML_WRONG_STRUCT_VERSION);
    RETURN_IF_FAILED(give_memory(THIS_CALL, handle, &old));
    *memory = (ml_memory_v2){memory->version, old.total, 0, old.free, old.used};
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetUtilizationRates, ML_GPU handle, ml_utilization *rates)
{
    rates->memory_percent = (unsigned)known_or(gpu_number(handle->gpu, "memory_percent"), 0);
    return give(THIS_CALL, handle, "utilization_percent", &rates->gpu_percent);
}

NUMBER_OF(nvmlDeviceGetPcieThroughput, which == ML_PCIE_IN ? "pcie_rx_kbps" : "pcie_tx_kbps")

struct ml_gpm_counters {
    int gpu;
    double taken_s;
};

NVML_FUNCTION(nvmlGpmQueryDeviceSupport, ML_GPU handle, ml_gpm_support *support)
{
    RETURN_UNLESS(support->version == ML_GPM_VERSION, ML_WRONG_STRUCT_VERSION);
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    support->supported = gpu_value(handle->gpu, "gpm") != NULL;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlGpmSampleAlloc, ml_gpm_sample *sample)
{
    *sample = calloc(1, sizeof(**sample));
    return *sample ? ML_SUCCESS : ML_UNKNOWN;
}

NVML_FUNCTION(nvmlGpmSampleFree, ml_gpm_sample sample)
{
    free(sample);
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlGpmSampleGet, ML_GPU handle, ml_gpm_sample sample)
{
    struct timespec now;
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    RETURN_UNLESS(gpu_value(handle->gpu, "gpm"), ML_NOT_SUPPORTED);
    clock_gettime(CLOCK_MONOTONIC, &now);
    *sample = (struct ml_gpm_counters){handle->gpu, (double)now.tv_sec + (double)now.tv_nsec / 1e9};
    return ML_SUCCESS;
}

/* Two samples within the driver's refresh period of 100 ms give no number. */
NVML_FUNCTION(nvmlGpmMetricsGet, ml_gpm_query *query)
{
    RETURN_UNLESS(query->version == ML_GPM_VERSION, ML_WRONG_STRUCT_VERSION);
    RETURN_UNLESS(query->earlier->taken_s > 0, ML_INVALID_ARGUMENT);
    bool apart = query->later->taken_s - query->earlier->taken_s > 0.1;
    for (ml_gpm_metric *metric = query->metrics; metric < query->metrics + query->count; metric++) {
        char key[16];
        snprintf(key, sizeof(key), "%u", metric->id);
        const json_t *value = json_object_get(gpu_value(query->later->gpu, "gpm"), key);
        metric->status = value ? ML_SUCCESS : ML_NOT_SUPPORTED;
        metric->value = apart ? json_number_value(value) : UNKNOWN;
    }
    return ML_SUCCESS;
}

static unsigned give_processes(const char *call, const struct nvml_handle *handle, unsigned *count,
                               void *entries, size_t entry_bytes)
{
    int gpu = handle->gpu;
    RETURN_IF_FAILED(enter(call, gpu));
    RETURN_UNLESS(gpu_value(gpu, "listed_processes"), ML_NOT_SUPPORTED);
    unsigned room = *count;
    *count = (unsigned)gpu_number(gpu, "listed_processes") + (machine_state()->contexts[gpu] > 0);
    RETURN_UNLESS(*count <= room, ML_INSUFFICIENT_SIZE);
    memset(entries, 0, *count * entry_bytes);
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses, ML_GPU handle, unsigned *count,
              ml_process_v1 *entries)
{
    return give_processes(THIS_CALL, handle, count, entries, 16);
}

NVML_FUNCTION(nvmlDeviceGetComputeRunningProcesses_v3, ML_GPU handle, unsigned *count,
              ml_process *entries)
{
    return give_processes(THIS_CALL, handle, count, entries, 24);
}

NVML_FUNCTION(nvmlDeviceGetCurrentClocksEventReasons, ML_GPU handle, unsigned long long *reasons)
{
    return give_wide(THIS_CALL, handle, "throttle", reasons);
}

NVML_FUNCTION(nvmlDeviceGetCurrentClocksThrottleReasons, ML_GPU handle, unsigned long long *reasons)
{
    return give_wide(THIS_CALL, handle, "throttle", reasons);
}

NVML_FUNCTION(nvmlDeviceGetMarginTemperature, ML_GPU handle, ml_margin *margin)
{
    RETURN_UNLESS(margin->version == ML_STRUCT_VERSION(ml_margin, 1), ML_WRONG_STRUCT_VERSION);
    return give(THIS_CALL, handle, "margin_c", (unsigned *)&margin->margin_c);
}

/* An NVLink's count is that of link 0. The others have made no errors. */
static const char *field_key(int gpu, const ml_field *field)
{
    static const char *const keys[] = {
        [ML_FIELD_NVLINK_MBPS] = "nvlink_mbps",
        [ML_FIELD_C2C_LINKS] = "c2c_links",
        [ML_FIELD_C2C_MBPS] = "c2c_mbps",
        [ML_FIELD_POWER_INSTANT] = "power_mw",
        [ML_FIELD_SLOWDOWN_MARGIN] = "slowdown_margin_c",
        [ML_FIELD_MEMORY_TEMPERATURE] = "memory_c",
        [ML_FIELD_RECOVERY_ACTION] = "recovery_action",
        [ML_FIELD_PCIE_CORRECTED] = "pcie_corrected",
        [ML_FIELD_PCIE_FATAL] = "pcie_fatal",
        [ML_FIELD_NVLINK_REPLAYS] = "nvlink_replays",
        [ML_FIELD_NVLINK_RECOVERIES] = "nvlink_recoveries",
        [ML_FIELD_NVLINK_CRC_ERRORS] = "nvlink_crc_errors",
        [ML_FIELD_NVLINK5_RECOVERIES] = "nvlink5_recoveries",
        [ML_FIELD_NVLINK5_BAD_PACKETS] = "nvlink5_bad_packets",
    };
    bool has_scope = !field->scope || field->scope < json_array_size(gpu_value(gpu, "nvlinks"));
    return has_scope && field->id < ARRAY_SIZE(keys) && keys[field->id] ? keys[field->id] : "";
}

NVML_FUNCTION(nvmlDeviceGetFieldValues, ML_GPU handle, int count, ml_field *fields)
{
    RETURN_IF_FAILED(enter(THIS_CALL, handle->gpu));
    for (ml_field *field = fields; field < fields + count; field++) {
        const char *key = field_key(handle->gpu, field);
        field->status = gpu_value(handle->gpu, key) ? ML_SUCCESS : ML_NOT_SUPPORTED;
        field->type = field->id == ML_FIELD_SLOWDOWN_MARGIN ? ML_VALUE_SIGNED : ML_VALUE_UNSIGNED;
        double rise = json_number_value(json_object_get(gpu_value(handle->gpu, "rises"), key));
        double value = gpu_number(handle->gpu, key) + rise * machine_state()->worked[handle->gpu];
        field->value.as_signed = field->scope ? 0 : (int)known_or(value, 0);
    }
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetEccMode, ML_GPU handle, unsigned *now, unsigned *pending)
{
    RETURN_IF_FAILED(give(THIS_CALL, handle, "ecc", now));
    *pending = *now;
    return *now ? ML_SUCCESS : ML_NOT_SUPPORTED;
}

NVML_FUNCTION(nvmlDeviceGetTotalEccErrors, ML_GPU handle, unsigned type, unsigned span,
              unsigned long long *count)
{
    RETURN_UNLESS(span == ML_ECC_VOLATILE, ML_NOT_SUPPORTED);
    return give_wide(THIS_CALL, handle,
                     type == ML_ECC_CORRECTED ? "ecc_corrected" : "ecc_uncorrected", count);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
NVML_FUNCTION(nvmlDeviceGetRetiredPages, ML_GPU handle, unsigned cause, unsigned *count,
              unsigned long long *addresses)
{
    unsigned room = *count;
    RETURN_UNLESS(addresses, ML_INVALID_ARGUMENT);
    RETURN_IF_FAILED(give(THIS_CALL, handle, "retired_pages", count));
    *count = cause == ML_RETIRED_DOUBLE_BIT ? *count : 0;
    return *count <= room ? ML_SUCCESS : ML_INSUFFICIENT_SIZE;
}

NVML_FUNCTION(nvmlDeviceGetRemappedRows, ML_GPU handle, unsigned *corrected, unsigned *uncorrected,
              unsigned *pending, unsigned *failed)
{
    RETURN_IF_FAILED(give(THIS_CALL, handle, "remapped_rows", uncorrected));
    *corrected = 0;
    *pending = gpu_number(handle->gpu, "retirement_pending") > 0;
    *failed = gpu_number(handle->gpu, "remap_failed") > 0;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetRowRemapperHistogram, ML_GPU handle, ml_spare_rows *banks)
{
    *banks = (ml_spare_rows){0};
    return give(THIS_CALL, handle, "banks_without_spares", &banks->none);
}

NVML_FUNCTION(nvmlDeviceGetRepairStatus, ML_GPU handle, ml_repairs *repairs)
{
    RETURN_UNLESS(repairs->version == ML_STRUCT_VERSION(ml_repairs, 1), ML_WRONG_STRUCT_VERSION);
    repairs->channel_pending = 0;
    return give(THIS_CALL, handle, "repair_pending", &repairs->tpc_pending);
}

NVML_FUNCTION(nvmlDeviceGetUnrepairableMemoryFlag_v1, ML_GPU handle, ml_unrepairable *memory)
{
    return give(THIS_CALL, handle, "unrepairable", &memory->found);
}

NVML_FUNCTION(nvmlDeviceGetSramEccErrorStatus, ML_GPU handle, ml_sram *sram)
{
    RETURN_UNLESS(sram->version == ML_STRUCT_VERSION(ml_sram, 1), ML_WRONG_STRUCT_VERSION);
    return give(THIS_CALL, handle, "sram_over_threshold", &sram->over_threshold);
}

NVML_FUNCTION(nvmlDeviceGetGpuFabricInfo, ML_GPU handle, ml_fabric *fabric)
{
    unsigned state;
    RETURN_IF_FAILED(give(THIS_CALL, handle, "fabric_state", &state));
    *fabric = (ml_fabric){.status = (unsigned)known_or(gpu_number(handle->gpu, "fabric_status"), 0),
                          .state = (unsigned char)state};
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetBAR1MemoryInfo, ML_GPU handle, ml_bar *bar)
{
    unsigned mib;
    RETURN_IF_FAILED(give(THIS_CALL, handle, "bar_mib", &mib));
    *bar = (ml_bar){.total = (unsigned long long)mib * MIB, .free = (unsigned long long)mib * MIB};
    return ML_SUCCESS;
}

static unsigned enter_nvlink(const char *call, const struct nvml_handle *handle, unsigned index,
                             const json_t **link)
{
    RETURN_IF_FAILED(enter(call, handle->gpu));
    const json_t *links = gpu_value(handle->gpu, "nvlinks");
    RETURN_UNLESS(json_array_size(links), ML_NOT_SUPPORTED);
    *link = json_array_get(links, index);
    return *link ? ML_SUCCESS : ML_INVALID_ARGUMENT;
}

NVML_FUNCTION(nvmlDeviceGetNvLinkState, ML_GPU handle, unsigned index, unsigned *up)
{
    const json_t *link;
    RETURN_IF_FAILED(enter_nvlink(THIS_CALL, handle, index, &link));
    *up = json_is_object(link);
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetNvLinkRemoteDeviceType, ML_GPU handle, unsigned index, unsigned *type)
{
    const json_t *link;
    RETURN_IF_FAILED(enter_nvlink(THIS_CALL, handle, index, &link));
    const char *end = json_string_value(json_object_get(link, "end"));
    *type = text_equal(end, "switch") ? ML_END_SWITCH
            : text_equal(end, "cpu")  ? ML_END_CPU
                                      : ML_END_GPU;
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetNvLinkRemotePciInfo_v2, ML_GPU handle, unsigned index, ml_pci *pci)
{
    const json_t *link;
    RETURN_IF_FAILED(enter_nvlink(THIS_CALL, handle, index, &link));
    const char *address = json_string_value(json_object_get(link, "pci_address"));
    fill_pci(address ? address : "FFFFFFFF:FF:FF.0", pci);
    return ML_SUCCESS;
}

NVML_FUNCTION(nvmlDeviceGetTopologyCommonAncestor, ML_GPU from, ML_GPU to, unsigned *level)
{
    static const char *const paths[] = {"PIX", "PXB", "PHB", "NODE", "SYS"};
    RETURN_IF_FAILED(enter(THIS_CALL, from->gpu));
    for (unsigned i = 0; i < ARRAY_SIZE(paths); i++) {
        if (text_equal(json_string_value(pair_value(from->gpu, to->gpu, "path")), paths[i])) {
            *level = ML_PATH_SWITCH * (i + 1);
            return ML_SUCCESS;
        }
    }
    return ML_NOT_SUPPORTED;
}

NVML_FUNCTION(nvmlDeviceOnSameBoard, ML_GPU from, ML_GPU to, int *same)
{
    RETURN_IF_FAILED(enter(THIS_CALL, from->gpu));
    *same = gpu_number(from->gpu, "board") == gpu_number(to->gpu, "board");
    return ML_SUCCESS;
}
