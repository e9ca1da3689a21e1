#include "backend/opencl/driver.h"

#include <ctype.h>

#include "base/text.h"
#include "os/system.h"
#include "probe/pci.h"

/* Part of cl_nv_device_attribute_query, and missing from the Khronos headers. */
#define DEVICE_COPY_ENGINES_NV 0x4007
#define DEVICE_PCI_BUS_NV 0x4008
#define DEVICE_PCI_SLOT_NV 0x4009
#define DEVICE_PCI_DOMAIN_NV 0x400A

/* The answer to CL_DEVICE_TOPOLOGY_AMD. */
struct amd_topology {
    cl_uint type;
    cl_uchar unused[17];
    cl_uchar bus, device, function;
};

struct device_query {
    const struct opencl_device *device;
    struct pool *pool;
    const char *extensions;
};

static bool ask(const struct opencl_device *device, cl_device_info query, void *answer,
                size_t bytes)
{
    return device->api->clGetDeviceInfo(device->id, query, bytes, answer, NULL) == CL_SUCCESS;
}

static size_t answer_bytes(const struct opencl_device *device, cl_device_info query)
{
    size_t bytes = 0;
    return device->api->clGetDeviceInfo(device->id, query, 0, NULL, &bytes) ? 0 : bytes;
}

double opencl_number(const struct opencl_device *device, cl_device_info query)
{
    cl_uint narrow;
    cl_ulong wide;
    if (answer_bytes(device, query) == sizeof(wide))
        return ask(device, query, &wide, sizeof(wide)) ? (double)wide : UNKNOWN;
    return ask(device, query, &narrow, sizeof(narrow)) ? narrow : UNKNOWN;
}

static double positive(const struct opencl_device *device, cl_device_info query)
{
    return unknown_if_zero(opencl_number(device, query));
}

/* Without the spaces that some drivers pad it with; NULL if that leaves nothing. */
static const char *text(const struct device_query *query, cl_device_info name)
{
    size_t bytes = min_size(answer_bytes(query->device, name), 64 * KIB);
    char *answer = pool_alloc(query->pool, bytes + 1);
    if (!bytes || !ask(query->device, name, answer, bytes))
        return NULL;

    answer += strspn(answer, " ");
    size_t length = strlen(answer);
    while (length && isspace((unsigned char)answer[length - 1]))
        answer[--length] = '\0';
    return length ? text_valid(query->pool, answer) : NULL;
}

static bool has_extension(const struct device_query *query, const char *name)
{
    return query->extensions && strstr(query->extensions, name);
}

double opencl_group_limit(const struct opencl_device *device)
{
    size_t widths[16] = {0};
    double limit = positive(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (ask(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, widths, sizeof(widths)) && widths[0])
        limit = fmin(limit, (double)widths[0]);
    return limit;
}

uint64_t opencl_luid(const struct opencl_device *device)
{
    uint64_t luid;
    bool valid = opencl_number(device, CL_DEVICE_LUID_VALID_KHR) > 0 &&
                 ask(device, CL_DEVICE_LUID_KHR, &luid, sizeof(luid));
    return valid ? luid : 0;
}

double opencl_free_bytes(const struct opencl_device *device)
{
    size_t free_kib[4] = {0};
    if (opencl_number(device, CL_DEVICE_VENDOR_ID) != PCI_VENDOR_AMD ||
        !ask(device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD, free_kib, sizeof(free_kib)))
        return UNKNOWN;
    return (double)free_kib[0] * KIB;
}

static const char *vendor(const struct device_query *query)
{
    unsigned id = (unsigned)known_or(opencl_number(query->device, CL_DEVICE_VENDOR_ID), 0);
    const char *name = pci_vendor_name(id == PCI_VENDOR_AMD_CPU ? PCI_VENDOR_AMD : id);
    return name ? name : text(query, CL_DEVICE_VENDOR);
}

static bool ask_nvidia_location(const struct opencl_device *device,
                                cl_device_pci_bus_info_khr *location)
{
    cl_uint slot;
    if (!ask(device, DEVICE_PCI_BUS_NV, &location->pci_bus, sizeof(cl_uint)) ||
        !ask(device, DEVICE_PCI_SLOT_NV, &slot, sizeof(slot)))
        return false;
    if (!ask(device, DEVICE_PCI_DOMAIN_NV, &location->pci_domain, sizeof(cl_uint)))
        location->pci_domain = 0;
    location->pci_device = slot >> 3;
    location->pci_function = slot & 7;
    return true;
}

static bool ask_amd_location(const struct opencl_device *device,
                             cl_device_pci_bus_info_khr *location)
{
    struct amd_topology topology;
    if (!ask(device, CL_DEVICE_TOPOLOGY_AMD, &topology, sizeof(topology)) ||
        topology.type != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD)
        return false;
    *location = (cl_device_pci_bus_info_khr){0, topology.bus, topology.device, topology.function};
    return true;
}

static const char *pci_address(const struct device_query *query)
{
    const struct opencl_device *device = query->device;
    cl_device_pci_bus_info_khr at;
    bool found =
        (has_extension(query, "cl_khr_pci_bus_info") &&
         ask(device, CL_DEVICE_PCI_BUS_INFO_KHR, &at, sizeof(at))) ||
        (has_extension(query, "cl_nv_device_attribute_query") &&
         ask_nvidia_location(device, &at)) ||
        (has_extension(query, "cl_amd_device_attribute_query") && ask_amd_location(device, &at));
    if (!found)
        return NULL;
    return pool_printf(query->pool, "%04x:%02x:%02x.%x", at.pci_domain, at.pci_bus, at.pci_device,
                       at.pci_function);
}

static const char *uuid(const struct device_query *query, const char *name)
{
    static const cl_uchar unset[CL_UUID_SIZE_KHR];
    cl_uchar bytes[CL_UUID_SIZE_KHR];
    if (!has_extension(query, "cl_khr_device_uuid") ||
        !ask(query->device, CL_DEVICE_UUID_KHR, bytes, sizeof(bytes)) ||
        memcmp(bytes, unset, sizeof(bytes)) == 0)
        return NULL;
    return backend_uuid_text(query->pool, strstr(name, " MIG "), bytes);
}

static void set_flag(struct facts *facts, const char *id, const struct device_query *query,
                     cl_device_info name)
{
    double answer = opencl_number(query->device, name);
    if (known(answer))
        facts_set_flag(facts, id, answer != 0, SOURCE_DRIVER);
}

static void describe_nvidia(const struct device_query *query, struct facts *facts)
{
    double major = positive(query->device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    double minor = opencl_number(query->device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    if (known(major + minor))
        facts_set_text(facts, FACT_COMPUTE_CAPABILITY,
                       pool_printf(query->pool, "%d.%d", (int)major, (int)minor), SOURCE_DRIVER);
    facts_set_number(facts, FACT_COPY_ENGINES, positive(query->device, DEVICE_COPY_ENGINES_NV),
                     SOURCE_DRIVER);
    set_flag(facts, FACT_WATCHDOG, query, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV);
    set_flag(facts, FACT_INTEGRATED, query, CL_DEVICE_INTEGRATED_MEMORY_NV);
}

/* The size of the "global memory cache" is no fact: NVIDIA's and AMD's drivers give that of L1. */
static void describe_gpu(const struct device_query *query, struct device *described)
{
    struct facts *facts = &described->facts;
    facts_set_number(facts, FACT_SM_COUNT, positive(query->device, CL_DEVICE_MAX_COMPUTE_UNITS),
                     SOURCE_DRIVER);
    facts_set_number(facts, FACT_THREADS_PER_BLOCK, opencl_group_limit(query->device),
                     SOURCE_DRIVER);
    facts_set_number(facts, FACT_SHARED_BYTES_PER_BLOCK,
                     positive(query->device, CL_DEVICE_LOCAL_MEM_SIZE), SOURCE_DRIVER);
    facts_set_text(facts, FACT_UUID, uuid(query, described->name), SOURCE_DRIVER);
    facts_set_text(facts, FACT_PCI_ADDRESS, pci_address(query), SOURCE_DRIVER);
    set_flag(facts, FACT_ECC, query, CL_DEVICE_ERROR_CORRECTION_SUPPORT);
    set_flag(facts, FACT_INTEGRATED, query, CL_DEVICE_HOST_UNIFIED_MEMORY);
    if (has_extension(query, "cl_nv_device_attribute_query"))
        describe_nvidia(query, facts);
    /* Only NVIDIA has another model, TCC, which has no watchdog and no LUID. */
    if (SYSTEM_IS_WINDOWS) {
        bool tcc = facts_false(facts, FACT_WATCHDOG) && !opencl_luid(query->device);
        facts_set_text(facts, FACT_DRIVER_MODEL, tcc ? "TCC" : "WDDM", SOURCE_DRIVER);
    }
}

struct device *opencl_describe(const struct opencl_device *device, const char *id,
                               struct report *report)
{
    struct device_query query = {device, report->pool, NULL};
    query.extensions = text(&query, CL_DEVICE_EXTENSIONS);

    /* AMD names a device by its instruction set, such as "gfx1100". */
    const char *name = text(&query, CL_DEVICE_NAME), *board = NULL;
    if (has_extension(&query, "cl_amd_device_attribute_query"))
        board = text(&query, CL_DEVICE_BOARD_NAME_AMD);
    if (!name)
        name = "OpenCL device";
    struct device *described = report_add_device(report, id, board ? board : name, report->host);

    cl_device_type type = 0;
    bool is_cpu = ask(device, CL_DEVICE_TYPE, &type, sizeof(type)) && (type & CL_DEVICE_TYPE_CPU);
    struct facts *facts = &described->facts;
    facts_set_text(facts, FACT_KIND, is_cpu ? "cpu" : "gpu", SOURCE_DRIVER);
    facts_set_text(facts, FACT_VENDOR, vendor(&query), SOURCE_DRIVER);
    if (text_starts(name, "gfx"))
        facts_set_text(facts, FACT_TARGET, pool_strndup(query.pool, name, strcspn(name, ":")),
                       SOURCE_DRIVER);
    facts_set_number(facts, FACT_CLOCK, positive(device, CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1e6,
                     SOURCE_DRIVER);
    facts_set_number(facts, FACT_MEMORY_BYTES, positive(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                     SOURCE_DRIVER);
    facts_set_text(facts, FACT_DRIVER_VERSION, text(&query, CL_DRIVER_VERSION), SOURCE_DRIVER);
    if (is_cpu) {
        facts_set_number(facts, FACT_THREADS, positive(device, CL_DEVICE_MAX_COMPUTE_UNITS),
                         SOURCE_DRIVER);
        device_add_note(described, "These kernels are shaped for GPUs, and reach a small part of "
                                   "what a CPU can do. `--device cpu:0` measures that.");
    } else {
        describe_gpu(&query, described);

        /* From RDNA on, AMD's own OpenCL counts pairs of compute units. */
        if (text_starts(name, "gfx1"))
            facts_set_number(facts, FACT_SM_COUNT, 2 * facts_number(facts, FACT_SM_COUNT),
                             SOURCE_DERIVED);
    }
    return described;
}
