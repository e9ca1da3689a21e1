/* The facts of vendors whose drivers are not at hand, from the answers that those drivers give. */
#include "check.h"

#include "backend/opencl/driver.h"

struct reply {
    cl_device_info query;
    const void *value;
    size_t bytes;
};

/* clang-format off */
#define TEXT(query, text) {query, text, sizeof(text)}
#define VALUES(query, type, ...) {query, (const type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})}
#define UINT(query, value) VALUES(query, cl_uint, value)
#define ULONG(query, value) VALUES(query, cl_ulong, value)
/* clang-format on */

/* The device's id is its list of replies. */
static cl_int get_device_info(cl_device_id id, cl_device_info query, size_t room, void *value,
                              size_t *bytes)
{
    const struct reply *reply = (const struct reply *)id;
    while (reply->value && reply->query != query)
        reply++;
    if (!reply->value || (value && room < reply->bytes))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, reply->value, reply->bytes);
    if (bytes)
        *bytes = reply->bytes;
    return CL_SUCCESS;
}

static struct opencl_device device_of(const struct reply *replies)
{
    static const cl_icd_dispatch api = {.clGetDeviceInfo = get_device_info};
    return (struct opencl_device){.api = &api, .id = (cl_device_id)replies};
}

static const struct device *describe(void **state, const struct reply *replies)
{
    struct opencl_device device = device_of(replies);
    return opencl_describe(&device, "opencl:0", *state);
}

static void nvidia_has_the_identity_that_cuda_gives(void **state)
{
    const struct reply replies[] = {
        TEXT(CL_DEVICE_NAME, "NVIDIA H100 80GB HBM3"),
        TEXT(CL_DEVICE_EXTENSIONS,
             "cl_nv_device_attribute_query cl_khr_device_uuid cl_khr_pci_bus_info"),
        ULONG(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU),
        UINT(CL_DEVICE_VENDOR_ID, 0x10de),
        UINT(CL_DEVICE_MAX_COMPUTE_UNITS, 132),
        UINT(CL_DEVICE_MAX_CLOCK_FREQUENCY, 1980),
        ULONG(CL_DEVICE_GLOBAL_MEM_SIZE, 80 * GIB),
        ULONG(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 32 * KIB * 132),
        UINT(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 9),
        UINT(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 0),
        VALUES(CL_DEVICE_PCI_BUS_INFO_KHR, cl_uint, 1, 0xcb, 0, 0),
        VALUES(CL_DEVICE_UUID_KHR, cl_uchar, 0xa0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
               15),
        {0},
    };
    const struct device *device = describe(state, replies);
    const struct facts *facts = &device->facts;
    assert_false(device_is_cpu(device));
    assert_int_equal(device_capability(device), 90);
    assert_string_equal(facts_text(facts, FACT_VENDOR), "NVIDIA");
    assert_string_equal(facts_text(facts, FACT_UUID), "GPU-a0010203-0405-0607-0809-0a0b0c0d0e0f");
    assert_string_equal(facts_text(facts, FACT_PCI_ADDRESS), "0001:cb:00.0");
    assert_close(facts_number(facts, FACT_SM_COUNT), 132, 0);
    assert_close(facts_number(facts, FACT_CLOCK), 1.98e9, 0);
    assert_close(facts_number(facts, FACT_MEMORY_BYTES), 80.0 * GIB, 0);
    assert_null(facts_find(facts, FACT_L2_BYTES));
}

static void an_old_nvidia_driver_gives_bus_and_slot(void **state)
{
    const struct reply replies[] = {
        TEXT(CL_DEVICE_NAME, "Tesla C1060"),
        TEXT(CL_DEVICE_EXTENSIONS, "cl_nv_device_attribute_query"),
        UINT(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 1),
        UINT(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 3),
        UINT(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, 1),
        UINT(0x4008, 0x83),
        UINT(0x4009, 5 << 3),
        {0},
    };
    const struct facts *facts = &describe(state, replies)->facts;
    assert_string_equal(facts_text(facts, FACT_COMPUTE_CAPABILITY), "1.3");
    assert_string_equal(facts_text(facts, FACT_PCI_ADDRESS), "0000:83:05.0");
    assert_true(facts_true(facts, FACT_WATCHDOG));
    assert_null(facts_find(facts, FACT_UUID));
}

static void amd_is_named_by_its_board(void **state)
{
    const struct reply replies[] = {
        TEXT(CL_DEVICE_NAME, "gfx90a:sramecc+:xnack-"),
        TEXT(CL_DEVICE_BOARD_NAME_AMD, "AMD Instinct MI210"),
        TEXT(CL_DEVICE_EXTENSIONS, "cl_amd_device_attribute_query"),
        UINT(CL_DEVICE_VENDOR_ID, 0x1002),
        VALUES(CL_DEVICE_TOPOLOGY_AMD, cl_uchar, [0] = 1, [21] = 0xc3, [22] = 0, [23] = 0),
        VALUES(CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, size_t, 2048, 1024),
        {0},
    };
    const struct device *device = describe(state, replies);
    assert_string_equal(device->name, "AMD Instinct MI210");
    assert_string_equal(facts_text(&device->facts, FACT_TARGET), "gfx90a");
    assert_string_equal(facts_text(&device->facts, FACT_PCI_ADDRESS), "0000:c3:00.0");
    assert_int_equal(device_capability(device), 0);

    struct opencl_device handle = device_of(replies);
    assert_close(opencl_free_bytes(&handle), 2.0 * MIB, 0);
}

static void zeros_and_padding_are_not_facts(void **state)
{
    const struct reply replies[] = {
        TEXT(CL_DEVICE_NAME, "  Intel(R) UHD Graphics 630 "),
        TEXT(CL_DEVICE_EXTENSIONS, "cl_khr_device_uuid"),
        UINT(CL_DEVICE_VENDOR_ID, 0x8086),
        UINT(CL_DEVICE_HOST_UNIFIED_MEMORY, 1),
        UINT(CL_DEVICE_MAX_CLOCK_FREQUENCY, 0),
        VALUES(CL_DEVICE_UUID_KHR, cl_uchar, [15] = 0),
        {0},
    };
    const struct device *device = describe(state, replies);
    assert_string_equal(device->name, "Intel(R) UHD Graphics 630");
    assert_true(facts_true(&device->facts, FACT_INTEGRATED));
    assert_null(facts_find(&device->facts, FACT_CLOCK));
    assert_null(facts_find(&device->facts, FACT_UUID));
}

static void a_driver_that_answers_nothing_gives_a_bare_device(void **state)
{
    const struct reply replies[] = {{0}};
    const struct device *device = describe(state, replies);
    assert_string_equal(device->name, "OpenCL device");
    assert_int_equal(device->facts.count, 1);
}

static int make_report(void **state)
{
    *state = report_new("info");
    return 0;
}

static int free_report(void **state)
{
    report_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvidia_has_the_identity_that_cuda_gives),
        cmocka_unit_test(an_old_nvidia_driver_gives_bus_and_slot),
        cmocka_unit_test(amd_is_named_by_its_board),
        cmocka_unit_test(zeros_and_padding_are_not_facts),
        cmocka_unit_test(a_driver_that_answers_nothing_gives_a_bare_device),
    };
    return cmocka_run_group_tests(tests, make_report, free_report);
}
