#include "probe/pci_links.h"

#include <stdlib.h>

#include "catalogue/pcie.h"
#include "probe/pci.h"
#include "probe/sysfs.h"

#define WIDEST_LINK 32

#define VEGA_10_SWITCH 0x1470 /* which has the vendor id of AMD's processors */

/* From the PCI Express Base Specification. */
#define CONFIG_BYTES 4096
#define EXTENDED_CAPABILITIES 0x100
#define CAPABILITY_ACS 0x000D
#define ACS_CONTROL 6
#define ACS_REQUEST_REDIRECT 0x04
#define ACS_COMPLETION_REDIRECT 0x08

/* A function that is powered down reads as all zeros or all ones. */
struct link_end pci_read_link(struct pool *pool, const char *address, const char *which)
{
    const char *folder = sysfs_pci_folder(pool, address);
    double speed = sysfs_number(pool, folder, pool_printf(pool, "%s_link_speed", which));
    double width = sysfs_number(pool, folder, pool_printf(pool, "%s_link_width", which));
    return (struct link_end){pcie_generation_of(speed * 1e9),
                             width >= 1 && width <= WIDEST_LINK ? width : UNKNOWN};
}

/* Unlike fmin, unknown if either is. */
static double lower_of_both(double a, double b)
{
    return known(a) && known(b) ? fmin(a, b) : UNKNOWN;
}

/* amdgpu lists the link's power states, such as "0: 2.5GT/s, x1". The first may be narrow. */
static bool drops_lanes_at_idle(struct pool *pool, const char *gpu, double width, double width_max)
{
    const char *lowest = sysfs_text(pool, sysfs_pci_folder(pool, gpu), "pp_dpm_pcie");
    const char *lanes = lowest ? strstr(lowest, ", x") : NULL;
    return lanes && width < width_max && strtol(lanes + strlen(", x"), NULL, 10) == (long)width;
}

double hop_rate(struct hop hop)
{
    return pcie_rate(hop.generation, hop.width);
}

struct hop pci_hop(struct pool *pool, const char *port, const char *lower_end, const char *gpu)
{
    struct link_end upper = pci_read_link(pool, port, "max");
    struct link_end lower = pci_read_link(pool, lower_end, "max");
    struct link_end now = pci_read_link(pool, lower_end, "current");
    struct hop hop = {now.generation, now.width, lower_of_both(upper.width, lower.width)};
    if (!gpu)
        return hop;
    hop.generation = lower_of_both(upper.generation, lower.generation);
    if (drops_lanes_at_idle(pool, gpu, hop.width, hop.width_max))
        hop.width = UNKNOWN;
    return hop;
}

bool pci_is_switch_on_chip(struct pool *pool, const char *upstream_port, const char *gpu)
{
    const char *folder = sysfs_pci_folder(pool, upstream_port);
    double vendor = sysfs_number(pool, folder, "vendor");
    if (vendor == PCI_VENDOR_AMD_CPU && sysfs_number(pool, folder, "device") == VEGA_10_SWITCH)
        return true;
    return (vendor == PCI_VENDOR_AMD || vendor == PCI_VENDOR_INTEL) &&
           vendor == sysfs_number(pool, sysfs_pci_folder(pool, gpu), "vendor");
}

enum answer pci_port_redirects(struct pool *pool, const char *address)
{
    uint8_t config[CONFIG_BYTES];
    if (sysfs_read(pool, sysfs_pci_folder(pool, address), "config", config, sizeof(config)) <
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

/* A function's folder lies in its bridge's, as in "pci0000:00/0000:00:01.0/0000:01:00.0". */
struct bridge_path pci_path_to(struct pool *pool, const char *gpu)
{
    struct bridge_path path = {0};
    char *rest = pool_strdup(pool, sysfs_link_target(pool, SYSFS_PCI_DEVICES, gpu));
    while (rest) {
        const char *name = strsep(&rest, "/");
        if (text_starts(name, "pci") || !strchr(name, ':'))
            path.count = 0;
        else
            POOL_PUSH(pool, path.ends, path.count, name);
    }
    if (path.count >= 4 && pci_is_switch_on_chip(pool, path.ends[path.count - 3], gpu))
        path.count -= 2;
    return path;
}

static void describe_slowest_hop(struct facts *found, const struct bridge_path *path,
                                 struct hop own)
{
    struct hop slowest = own;
    const char *address = NULL;
    if (!known(hop_rate(own)))
        return;
    for (size_t i = 0; i + 2 < path->count; i += 2) {
        struct hop hop = pci_hop(found->pool, path->ends[i], path->ends[i + 1], NULL);
        if (!known(hop_rate(hop)))
            return;
        if (hop_rate(hop) < hop_rate(slowest)) {
            slowest = hop;
            address = path->ends[i + 1];
        }
    }
    facts_set_number(found, FACT_HOP_GENERATION, slowest.generation, SOURCE_SYSTEM);
    facts_set_number(found, FACT_HOP_WIDTH, slowest.width, SOURCE_SYSTEM);
    facts_set_number(found, FACT_HOP_WIDTH_MAX, slowest.width_max, SOURCE_SYSTEM);
    facts_set_text(found, FACT_HOP_ADDRESS, address, SOURCE_SYSTEM);
}

void pci_path_describe(struct facts *found, const char *gpu, double generation_limit)
{
    struct pool *pool = found->pool;
    struct bridge_path path = pci_path_to(pool, gpu);
    if (path.count == 0 || path.count % 2 != 0)
        return;

    const char *port = path.ends[path.count - 2], *card = path.ends[path.count - 1];
    struct hop own = pci_hop(pool, port, card, gpu);
    if (generation_limit < own.generation)
        own.generation = generation_limit;
    facts_set_number(found, FACT_PCIE_GENERATION_MAX, own.generation, SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_GENERATION_HOST, pci_read_link(pool, port, "max").generation,
                     SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_GENERATION_CARD, pci_read_link(pool, card, "max").generation,
                     SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_WIDTH, own.width, SOURCE_SYSTEM);
    describe_slowest_hop(found, &path, own);
}
