#include "probe/pci.h"

#include "probe/display.h"
#include "probe/pci_health.h"
#include "probe/pci_links.h"
#include "probe/sysfs.h"

#define BASE_CLASS_DISPLAY 0x03
#define CLASS_3D_CONTROLLER 0x0302 /* a GPU that offers no display */
#define CLASS_ACCELERATOR 0x1200   /* AMD's Instinct MI300, and other vendors' NPUs */
#define INTEL_GRAPHICS_ADDRESS "0000:00:02.0"
#define ANY_DEVICE 0

static const struct {
    unsigned vendor, device;
} not_gpus[] = {
    /* Management chips of servers. */
    {0x1a03, ANY_DEVICE}, /* ASPEED */
    {0x102b, ANY_DEVICE}, /* Matrox G200 */
    {0x19e5, ANY_DEVICE}, /* Huawei iBMC */
    {0x18ca, ANY_DEVICE}, /* XGI */
    {0x126f, ANY_DEVICE}, /* Silicon Motion */
    {0x1002, 0x515e},     /* ATI ES1000 */
    {0x1002, 0x4752},     /* ATI Rage XL */
    /* Adapters of virtual machines. */
    {0x1013, ANY_DEVICE}, /* Cirrus */
    {0x1234, ANY_DEVICE}, /* QEMU */
    {0x1af4, ANY_DEVICE}, /* virtio */
    {0x1b36, ANY_DEVICE}, /* QXL */
    {0x15ad, ANY_DEVICE}, /* VMware */
    {0x80ee, ANY_DEVICE}, /* VirtualBox */
    {0x1414, ANY_DEVICE}, /* Hyper-V and WSL2 */
    {0x5333, ANY_DEVICE}, /* S3, of Virtual PC */
    {0x5853, ANY_DEVICE}, /* Xen */
    {0x1ab8, ANY_DEVICE}, /* Parallels */
    {0x1d0f, ANY_DEVICE}, /* Amazon */
    {0x1ae0, ANY_DEVICE}, /* Google */
};

struct pci_function {
    const char *address, *folder;
    unsigned class_code, vendor, device; /* 0 where unreadable */
};

static unsigned read_code(struct pool *pool, const char *folder, const char *name)
{
    double code = sysfs_number(pool, folder, name);
    return code >= 0 && code <= 0xffffff ? (unsigned)code : 0;
}

static struct pci_function function_at(struct pool *pool, const char *address)
{
    const char *folder = sysfs_pci_folder(pool, address);
    return (struct pci_function){address, folder, read_code(pool, folder, "class") >> 8,
                                 read_code(pool, folder, "vendor"),
                                 read_code(pool, folder, "device")};
}

static bool is_adapter(const struct pci_function *function)
{
    return function->class_code >> 8 == BASE_CLASS_DISPLAY ||
           (function->class_code == CLASS_ACCELERATOR && function->vendor == PCI_VENDOR_AMD);
}

static bool is_gpu(const struct pci_function *function)
{
    for (size_t i = 0; i < ARRAY_SIZE(not_gpus); i++)
        if (function->vendor == not_gpus[i].vendor &&
            (not_gpus[i].device == ANY_DEVICE || function->device == not_gpus[i].device))
            return false;
    return is_adapter(function) && function->vendor != 0;
}

/* Some OpenCL drivers give no address, and then any driven GPU of that vendor may be theirs. */
static bool is_seen(struct pool *pool, const struct report *report, const struct pci_function *gpu)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
        if (text_equal(address, gpu->address))
            return true;
        if (!address && !device_is_cpu(device) &&
            text_equal(facts_text(&device->facts, FACT_VENDOR), pci_vendor_name(gpu->vendor)) &&
            sysfs_link_name(pool, gpu->folder, "driver"))
            return true;
    }
    return false;
}

void pci_add_unseen_gpus(struct report *report)
{
    struct pool *scratch = pool_new();
    size_t added = 0;
    for (const char *const *address = sysfs_list(scratch, SYSFS_PCI_DEVICES); *address; address++) {
        struct pci_function gpu = function_at(scratch, *address);
        /* A virtual function links to its `physfn`, and is no GPU of its own. */
        if (!is_gpu(&gpu) || sysfs_link_name(scratch, gpu.folder, "physfn") ||
            is_seen(scratch, report, &gpu))
            continue;

        const char *id = pool_printf(scratch, PCI_DEVICE_PREFIX "%zu", added++);
        struct device *device = report_add_device(report, id, NULL, report->host);
        facts_set_text(&device->facts, FACT_PCI_ADDRESS, gpu.address, SOURCE_SYSTEM);
        pci_name_device(device, gpu.vendor, gpu.device);
    }
    pool_free(scratch);
}

static void describe(struct device *device, const struct pci_function *gpu, bool is_virtual)
{
    struct pool *pool = device->pool;
    struct facts found = {.pool = pool};
    const char *driver = sysfs_link_name(pool, gpu->folder, "driver");
    const char *revision = sysfs_text(pool, gpu->folder, "revision");
    double numa_node = sysfs_number(pool, gpu->folder, "numa_node");

    facts_set_text(&found, FACT_VENDOR, pci_vendor_name(gpu->vendor), SOURCE_SYSTEM);
    facts_set_text(&found, FACT_PCI_ID, pool_printf(pool, "%04x:%04x", gpu->vendor, gpu->device),
                   SOURCE_SYSTEM);
    if (text_starts(revision, "0x"))
        facts_set_text(&found, FACT_PCI_REVISION, revision + 2, SOURCE_SYSTEM);
    facts_set_text(&found, FACT_KERNEL_DRIVER, driver ? driver : "none", SOURCE_SYSTEM);
    if (numa_node >= 0)
        facts_set_number(&found, FACT_NUMA_NODE, numa_node, SOURCE_SYSTEM);
    if (gpu->vendor == PCI_VENDOR_INTEL && text_equal(gpu->address, INTEL_GRAPHICS_ADDRESS))
        facts_set_flag(&found, FACT_INTEGRATED, true, SOURCE_SYSTEM);
    if (gpu->class_code == CLASS_3D_CONTROLLER || gpu->class_code == CLASS_ACCELERATOR)
        facts_set_flag(&found, FACT_DISPLAY_OUTPUTS, false, SOURCE_SYSTEM);
    display_describe(&found, gpu->folder);
    pci_read_bars(&found, gpu->address, !device_is_bus_only(device));
    pci_read_errors(&device->facts, gpu->address);

    /* The rate of an emulated port, or of one inside a processor, is made up. */
    if (!is_virtual && !facts_true(&device->facts, FACT_INTEGRATED) &&
        !facts_find(&device->facts, FACT_HOST_LINK))
        pci_path_describe(&found, gpu->address,
                          facts_number(&device->facts, FACT_PCIE_GENERATION_MAX));

    for (size_t i = 0; i < found.count; i++)
        if (!facts_find(&device->facts, found.items[i].id))
            facts_set(&device->facts, &found.items[i]);
}

/* A server's management chip counts here: the cable is often in its socket. */
static void find_monitors(struct pool *scratch, struct report *report)
{
    facts_remove(&report->facts, FACT_MONITOR_ON);
    for (const char *const *address = sysfs_list(scratch, SYSFS_PCI_DEVICES); *address; address++) {
        struct pci_function adapter = function_at(scratch, *address);
        const char *monitors =
            is_adapter(&adapter) ? display_connectors(scratch, adapter.folder).connected : NULL;
        if (!monitors)
            continue;
        const char *vendor = is_gpu(&adapter) ? pci_vendor_name(adapter.vendor) : NULL;
        facts_add_word(&report->facts, FACT_MONITOR_ON,
                       pool_printf(scratch, "%s of the %s %s at %s", monitors,
                                   vendor ? vendor : "display", vendor ? "GPU" : "adapter",
                                   *address),
                       SOURCE_SYSTEM);
    }
}

static bool in_virtual_machine(struct pool *pool)
{
    char first_cpu[8 * KIB] = {0};
    sysfs_read(pool, "/proc", "cpuinfo", first_cpu, sizeof(first_cpu) - 1);

    /* Arm has no such flag, so the firmware's name for the machine must tell. */
    const char *product = sysfs_text(pool, "/sys/class/dmi/id", "product_name");
    return strstr(first_cpu, " hypervisor") || text_equal(product, "Virtual Machine") ||
           text_starts(product, "VMware") || text_starts(product, "KVM") ||
           text_equal(sysfs_text(pool, "/sys/class/dmi/id", "sys_vendor"), "QEMU");
}

const char *pci_link_end(struct pool *pool, const char *gpu)
{
    struct bridge_path path = pci_path_to(pool, gpu);
    bool is_whole = path.count > 0 && path.count % 2 == 0;
    return is_whole && !in_virtual_machine(pool) ? path.ends[path.count - 1] : NULL;
}

void pci_describe_devices(struct report *report)
{
    struct pool *scratch = pool_new();
    bool is_virtual = in_virtual_machine(scratch);
    if (is_virtual)
        facts_set_flag(&report->facts, FACT_VIRTUAL_MACHINE, true, SOURCE_SYSTEM);
    for (size_t i = 0; i < report->device_count; i++) {
        const char *address = facts_text(&report->devices[i]->facts, FACT_PCI_ADDRESS);
        struct pci_function gpu =
            address ? function_at(scratch, address) : (struct pci_function){0};
        if (is_gpu(&gpu))
            describe(report->devices[i], &gpu, is_virtual);
    }
    find_monitors(scratch, report);
    pool_free(scratch);
}
