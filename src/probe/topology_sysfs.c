#include "probe/topology_sysfs.h"

#include <stdlib.h>

#include "catalogue/pcie.h"
#include "probe/pci_names.h"
#include "probe/sysfs.h"

#define WIDEST_LINK 32

/* The switch on Vega 10 has the vendor id of AMD's processors. */
#define VENDOR_AMD_PROCESSORS 0x1022
#define VEGA_10_SWITCH 0x1470

/* From the PCI Express Base Specification. */
#define CONFIG_BYTES 4096
#define EXTENDED_CAPABILITIES 0x100
#define CAPABILITY_ACS 0x000D
#define ACS_CONTROL 6
#define ACS_REQUEST_REDIRECT 0x04
#define ACS_COMPLETION_REDIRECT 0x08

static const char *folder_of(struct pool *pool, const char *address)
{
    return pool_printf(pool, SYSFS_PCI_DEVICES "/%s", address);
}

/* A function that is powered down reads as all zeros or all ones. */
static double read_width(struct pool *pool, const char *folder, const char *name)
{
    double width = sysfs_number(pool, folder, name);
    return width >= 1 && width <= WIDEST_LINK ? width : UNKNOWN;
}

static double read_generation(struct pool *pool, const char *folder, const char *name)
{
    return pcie_generation_of(sysfs_number(pool, folder, name) * 1e9);
}

struct link_end topology_link_end(struct pool *pool, const char *address)
{
    const char *folder = folder_of(pool, address);
    return (struct link_end){
        .generation = read_generation(pool, folder, "current_link_speed"),
        .width = read_width(pool, folder, "current_link_width"),
        .generation_max = read_generation(pool, folder, "max_link_speed"),
        .width_max = read_width(pool, folder, "max_link_width"),
    };
}

/* Unlike fmin, unknown if either is. */
static double lower_of_both(double a, double b)
{
    return known(a) && known(b) ? fmin(a, b) : UNKNOWN;
}

/* amdgpu lists the link's power states, as in "0: 2.5GT/s, x1", and the first may have few lanes.
 */
static bool drops_lanes_at_idle(struct pool *pool, const char *gpu, double width, double width_max)
{
    const char *lowest = sysfs_text(pool, folder_of(pool, gpu), "pp_dpm_pcie");
    const char *lanes = lowest ? strstr(lowest, ", x") : NULL;
    return lanes && width < width_max && strtol(lanes + strlen(", x"), NULL, 10) == (long)width;
}

struct hop topology_hop(struct pool *pool, const char *port, const char *lower_end, const char *gpu)
{
    struct link_end upper = topology_link_end(pool, port);
    struct link_end lower = topology_link_end(pool, lower_end);
    struct hop hop = {lower.generation, lower.width,
                      lower_of_both(upper.width_max, lower.width_max)};
    if (!gpu)
        return hop;
    hop.generation = lower_of_both(upper.generation_max, lower.generation_max);
    if (drops_lanes_at_idle(pool, gpu, hop.width, hop.width_max))
        hop.width = UNKNOWN;
    return hop;
}

bool topology_is_switch_on_chip(struct pool *pool, const char *upstream_port, const char *gpu)
{
    const char *folder = folder_of(pool, upstream_port);
    double vendor = sysfs_number(pool, folder, "vendor");
    if (vendor == VENDOR_AMD_PROCESSORS && sysfs_number(pool, folder, "device") == VEGA_10_SWITCH)
        return true;
    return (vendor == PCI_VENDOR_AMD || vendor == PCI_VENDOR_INTEL) &&
           vendor == sysfs_number(pool, folder_of(pool, gpu), "vendor");
}

enum answer topology_port_redirects(struct pool *pool, const char *address)
{
    uint8_t config[CONFIG_BYTES];
    if (sysfs_read(pool, folder_of(pool, address), "config", config, sizeof(config)) <
        sizeof(config))
        return ANSWER_UNKNOWN;

    /* The count ends a list that a broken device has made circular. */
    size_t at = EXTENDED_CAPABILITIES;
    for (int left = CONFIG_BYTES / 4;
         left > 0 && at >= EXTENDED_CAPABILITIES && at + ACS_CONTROL < CONFIG_BYTES; left--) {
        if ((config[at] | config[at + 1] << 8) == CAPABILITY_ACS)
            return config[at + ACS_CONTROL] & (ACS_REQUEST_REDIRECT | ACS_COMPLETION_REDIRECT)
                       ? ANSWER_YES
                       : ANSWER_NO;
        at = (size_t)(config[at + 2] >> 4 | config[at + 3] << 4) & ~(size_t)3;
    }
    return ANSWER_NO;
}

const char *topology_iommu(struct pool *pool, const char *address)
{
    const char *type = sysfs_text(pool, folder_of(pool, address), "iommu_group/type");
    if (text_starts(type, "DMA"))
        return "translated";
    return text_equal(type, "identity") ? "passthrough" : NULL;
}

bool topology_is_virtual_function(struct pool *pool, const char *address)
{
    return sysfs_exists(pool, folder_of(pool, address), "physfn");
}

bool topology_in_virtual_machine(struct pool *pool)
{
    char first_cpu[8 * KIB] = {0};
    sysfs_read(pool, "/proc", "cpuinfo", first_cpu, sizeof(first_cpu) - 1);

    /* Arm has no such flag, so the firmware's name for the machine must tell. */
    const char *product = sysfs_text(pool, "/sys/class/dmi/id", "product_name");
    return strstr(first_cpu, " hypervisor") || text_equal(product, "Virtual Machine") ||
           text_starts(product, "VMware") || text_starts(product, "KVM") ||
           text_equal(sysfs_text(pool, "/sys/class/dmi/id", "sys_vendor"), "QEMU");
}
