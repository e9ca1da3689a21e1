/* Our declarations against NVIDIA's own. Most of the checks are made while this file compiles. */
#include "check.h"

#include "vendor/nvidia/nvml.h"
#include "vendor/nvidia/nvml_api.h"

#ifdef NVML_HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include NVML_HEADER

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define assert_same_member(ours, our_member, theirs, their_member)                                 \
    do {                                                                                           \
        assert_int_equal(sizeof(ours), sizeof(theirs));                                            \
        assert_int_equal(offsetof(ours, our_member), offsetof(theirs, their_member));              \
        assert_int_equal(sizeof(((ours *)0)->our_member), sizeof(((theirs *)0)->their_member));    \
    } while (0)

static void structs_have_the_same_layout(void **state)
{
    (void)state;
    assert_same_member(ml_pci, domain, nvmlPciInfo_t, domain);
    assert_same_member(ml_pci, bus, nvmlPciInfo_t, bus);
    assert_same_member(ml_pci, device, nvmlPciInfo_t, device);
    assert_same_member(ml_pci, pci_id, nvmlPciInfo_t, pciDeviceId);
    assert_same_member(ml_pci, bus_id, nvmlPciInfo_t, busId);
    assert_same_member(ml_memory, used, nvmlMemory_t, used);
    assert_same_member(ml_memory_v2, used, nvmlMemory_v2_t, used);
    assert_same_member(ml_utilization, gpu_percent, nvmlUtilization_t, gpu);
    assert_same_member(ml_margin, margin_c, nvmlMarginTemperature_t, marginTemperature);
    assert_same_member(ml_c2c, enabled, nvmlC2cModeInfo_v1_t, isC2cEnabled);
    assert_same_member(ml_confidential, feature, nvmlConfComputeSystemState_t, ccFeature);
    assert_same_member(ml_bar, total, nvmlBAR1Memory_t, bar1Total);
    assert_same_member(ml_repairs, channel_pending, nvmlRepairStatus_t, bChannelRepairPending);
    assert_same_member(ml_repairs, tpc_pending, nvmlRepairStatus_t, bTpcRepairPending);
    assert_same_member(ml_unrepairable, found, nvmlUnrepairableMemoryStatus_v1_t,
                       bUnrepairableMemory);
    assert_same_member(ml_sram, over_threshold, nvmlEccSramErrorStatus_t, bThresholdExceeded);
    assert_same_member(ml_spare_rows, none, nvmlRowRemapperHistogramValues_t, none);
    assert_same_member(ml_fabric, status, nvmlGpuFabricInfo_t, status);
    assert_same_member(ml_fabric, state, nvmlGpuFabricInfo_t, state);
    assert_int_equal(ML_STRUCT_VERSION(ml_repairs, 1), nvmlRepairStatus_v1);
    assert_int_equal(ML_STRUCT_VERSION(ml_sram, 1), nvmlEccSramErrorStatus_v1);
    assert_same_member(ml_field, scope, nvmlFieldValue_t, scopeId);
    assert_same_member(ml_field, id, nvmlFieldValue_t, fieldId);
    assert_same_member(ml_field, type, nvmlFieldValue_t, valueType);
    assert_same_member(ml_field, status, nvmlFieldValue_t, nvmlReturn);
    assert_same_member(ml_field, value, nvmlFieldValue_t, value);
    assert_same_member(ml_utilization, memory_percent, nvmlUtilization_t, memory);
    assert_same_member(ml_gpm_support, supported, nvmlGpmSupport_t, isSupportedDevice);
    assert_same_member(ml_gpm_metric, status, nvmlGpmMetric_t, nvmlReturn);
    assert_same_member(ml_gpm_metric, value, nvmlGpmMetric_t, value);
    assert_int_equal(offsetof(ml_gpm_query, count), offsetof(nvmlGpmMetricsGet_t, numMetrics));
    assert_int_equal(offsetof(ml_gpm_query, earlier), offsetof(nvmlGpmMetricsGet_t, sample1));
    assert_int_equal(offsetof(ml_gpm_query, later), offsetof(nvmlGpmMetricsGet_t, sample2));
    assert_int_equal(offsetof(ml_gpm_query, metrics), offsetof(nvmlGpmMetricsGet_t, metrics));
    assert_int_equal(ML_STRUCT_VERSION(ml_memory_v2, 2), nvmlMemory_v2);
    assert_int_equal(ML_STRUCT_VERSION(ml_margin, 1), nvmlMarginTemperature_v1);
}

static void constants_have_the_same_values(void **state)
{
    (void)state;
    static const uint64_t pairs[][2] = {
        {ML_SUCCESS, NVML_SUCCESS},
        {ML_NOT_SUPPORTED, NVML_ERROR_NOT_SUPPORTED},
        {ML_NOT_FOUND, NVML_ERROR_NOT_FOUND},
        {ML_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_SIZE},
        {ML_DRIVER_NOT_LOADED, NVML_ERROR_DRIVER_NOT_LOADED},
        {ML_FUNCTION_NOT_FOUND, NVML_ERROR_FUNCTION_NOT_FOUND},
        {ML_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST},
        {ML_VERSION_MISMATCH, NVML_ERROR_LIB_RM_VERSION_MISMATCH},
        {ML_CLOCK_SM, NVML_CLOCK_SM},
        {ML_CLOCK_MEMORY, NVML_CLOCK_MEM},
        {ML_SENSOR_GPU, NVML_TEMPERATURE_GPU},
        {ML_THRESHOLD_SLOWDOWN, NVML_TEMPERATURE_THRESHOLD_SLOWDOWN},
        {ML_STATE_UNKNOWN, NVML_PSTATE_UNKNOWN},
        {ML_ECC_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED},
        {ML_ECC_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED},
        {ML_ECC_VOLATILE, NVML_VOLATILE_ECC},
        {ML_RETIRED_SINGLE_BIT, NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS},
        {ML_RETIRED_DOUBLE_BIT, NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR},
        {ML_END_GPU, NVML_NVLINK_DEVICE_TYPE_GPU},
        {ML_END_CPU, NVML_NVLINK_DEVICE_TYPE_IBMNPU},
        {ML_END_SWITCH, NVML_NVLINK_DEVICE_TYPE_SWITCH},
        {ML_FIELD_NVLINK_MBPS, NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON},
        {ML_FIELD_POWER_INSTANT, NVML_FI_DEV_POWER_INSTANT},
        {ML_FIELD_SLOWDOWN_MARGIN, NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT},
        {ML_VALUE_UNSIGNED, NVML_VALUE_TYPE_UNSIGNED_INT},
        {ML_VALUE_SIGNED, NVML_VALUE_TYPE_SIGNED_INT},
        {ML_PATH_BOARD, NVML_TOPOLOGY_INTERNAL},
        {ML_PATH_SWITCH, NVML_TOPOLOGY_SINGLE},
        {ML_PATH_SWITCHES, NVML_TOPOLOGY_MULTIPLE},
        {ML_PATH_HOST_BRIDGE, NVML_TOPOLOGY_HOSTBRIDGE},
        {ML_PATH_NODE, NVML_TOPOLOGY_NODE},
        {ML_PATH_SYSTEM, NVML_TOPOLOGY_SYSTEM},
        {ML_THROTTLE_IDLE, nvmlClocksEventReasonGpuIdle},
        {ML_THROTTLE_APPLICATION_CLOCKS, nvmlClocksEventReasonApplicationsClocksSetting},
        {ML_THROTTLE_POWER_CAP, nvmlClocksEventReasonSwPowerCap},
        {ML_THROTTLE_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown},
        {ML_THROTTLE_SYNC_BOOST, nvmlClocksEventReasonSyncBoost},
        {ML_THROTTLE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown},
        {ML_THROTTLE_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown},
        {ML_THROTTLE_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown},
        {ML_THROTTLE_DISPLAY, nvmlClocksEventReasonDisplayClockSetting},
        {ML_INVALID_ARGUMENT, NVML_ERROR_INVALID_ARGUMENT},
        {ML_NO_PERMISSION, NVML_ERROR_NO_PERMISSION},
        {ML_INSUFFICIENT_POWER, NVML_ERROR_INSUFFICIENT_POWER},
        {ML_RESET_REQUIRED, NVML_ERROR_RESET_REQUIRED},
        {ML_UNKNOWN, NVML_ERROR_UNKNOWN},
        {ML_THROTTLE_BOARD_LIMIT, nvmlClocksEventReasonBoardLimit},
        {ML_THROTTLE_RELIABILITY, nvmlClocksEventReasonReliability},
        {ML_FIELD_C2C_LINKS, NVML_FI_DEV_C2C_LINK_COUNT},
        {ML_FIELD_C2C_MBPS, NVML_FI_DEV_C2C_LINK_GET_MAX_BW},
        {ML_VALUE_WIDEST, NVML_VALUE_TYPE_UNSIGNED_LONG_LONG},
        {ML_VIRTUALIZATION_VGPU, NVML_GPU_VIRTUALIZATION_MODE_VGPU},
        {ML_THRESHOLD_MEMORY, NVML_TEMPERATURE_THRESHOLD_MEM_MAX},
        {ML_FABRIC_NOT_STARTED, NVML_GPU_FABRIC_STATE_NOT_STARTED},
        {ML_FABRIC_IN_PROGRESS, NVML_GPU_FABRIC_STATE_IN_PROGRESS},
        {ML_FABRIC_COMPLETED, NVML_GPU_FABRIC_STATE_COMPLETED},
        {ML_FIELD_MEMORY_TEMPERATURE, NVML_FI_DEV_MEMORY_TEMP},
        {ML_FIELD_PCIE_CORRECTED, NVML_FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS},
        {ML_FIELD_PCIE_FATAL, NVML_FI_DEV_PCIE_COUNT_FATAL_ERROR},
        {ML_FIELD_RECOVERY_ACTION, NVML_FI_DEV_GET_GPU_RECOVERY_ACTION},
        {ML_FIELD_NVLINK_REPLAYS, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY},
        {ML_FIELD_NVLINK_RECOVERIES, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY},
        {ML_FIELD_NVLINK_CRC_ERRORS, NVML_FI_DEV_NVLINK_ERROR_DL_CRC},
        {ML_FIELD_NVLINK5_RECOVERIES, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS},
        {ML_FIELD_NVLINK5_BAD_PACKETS, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS},
        {ML_RECOVERY_NONE, NVML_GPU_RECOVERY_ACTION_NONE},
        {ML_RECOVERY_RESET, NVML_GPU_RECOVERY_ACTION_GPU_RESET},
        {ML_RECOVERY_REBOOT, NVML_GPU_RECOVERY_ACTION_NODE_REBOOT},
        {ML_RECOVERY_DRAIN_P2P, NVML_GPU_RECOVERY_ACTION_DRAIN_P2P},
        {ML_RECOVERY_DRAIN_AND_RESET, NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET},
        {NVML_MAX_NVLINKS, NVML_NVLINK_MAX_LINKS},
        {ML_GPM_BUSY, NVML_GPM_METRIC_GRAPHICS_UTIL},
        {ML_GPM_SM, NVML_GPM_METRIC_SM_UTIL},
        {ML_GPM_OCCUPANCY, NVML_GPM_METRIC_SM_OCCUPANCY},
        {ML_GPM_INTEGER, NVML_GPM_METRIC_INTEGER_UTIL},
        {ML_GPM_TENSOR, NVML_GPM_METRIC_ANY_TENSOR_UTIL},
        {ML_GPM_MEMORY, NVML_GPM_METRIC_DRAM_BW_UTIL},
        {ML_GPM_FP64, NVML_GPM_METRIC_FP64_UTIL},
        {ML_GPM_FP32, NVML_GPM_METRIC_FP32_UTIL},
        {ML_GPM_PCIE_OUT, NVML_GPM_METRIC_PCIE_TX_PER_SEC},
        {ML_GPM_PCIE_IN, NVML_GPM_METRIC_PCIE_RX_PER_SEC},
        {ML_GPM_NVLINK_IN, NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC},
        {ML_GPM_NVLINK_OUT, NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC},
        {ML_GPM_VERSION, NVML_GPM_METRICS_GET_VERSION},
        {ML_GPM_VERSION, NVML_GPM_SUPPORT_VERSION},
        {ML_PCIE_OUT, NVML_PCIE_UTIL_TX_BYTES},
        {ML_PCIE_IN, NVML_PCIE_UTIL_RX_BYTES},
        {ML_TEXT_BYTES, NVML_DEVICE_UUID_V2_BUFFER_SIZE},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            fail_msg("pair %zu differs", i);
}

/* With their types in place of ours, each prototype must be theirs. */
#undef ML_GPU
#define ML_GPU nvmlDevice_t
#define ml_pci nvmlPciInfo_t
#define ml_memory nvmlMemory_t
#define ml_memory_v2 nvmlMemory_v2_t
#define ml_utilization nvmlUtilization_t
#define ml_margin nvmlMarginTemperature_t
#define ml_c2c nvmlC2cModeInfo_v1_t
#define ml_confidential nvmlConfComputeSystemState_t
#define ml_bar nvmlBAR1Memory_t
#define ml_repairs nvmlRepairStatus_t
#define ml_unrepairable nvmlUnrepairableMemoryStatus_v1_t
#define ml_sram nvmlEccSramErrorStatus_t
#define ml_spare_rows nvmlRowRemapperHistogramValues_t
#define ml_fabric nvmlGpuFabricInfo_t
#define ml_field nvmlFieldValue_t
#define ml_gpm_sample nvmlGpmSample_t
#define ml_gpm_support nvmlGpmSupport_t
#define ml_gpm_query nvmlGpmMetricsGet_t
#define ml_process nvmlProcessInfo_t
#define ml_process_v1 nvmlProcessInfo_v1_t
#define SAME_PROTOTYPE(name, ...)                                                                  \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned(__VA_ARGS__)), #name);
NVML_FUNCTIONS(SAME_PROTOTYPE)

#else
static void nvml_h_is_not_installed(void **state)
{
    (void)state;
    skip();
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
#ifdef NVML_HEADER
        cmocka_unit_test(structs_have_the_same_layout),
        cmocka_unit_test(constants_have_the_same_values),
#else
        cmocka_unit_test(nvml_h_is_not_installed),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
