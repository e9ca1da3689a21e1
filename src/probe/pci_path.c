#include "probe/pci_path.h"

#include "catalogue/pcie.h"
#include "probe/sysfs.h"
#include "probe/topology_sysfs.h"

/* Addresses from the root port down. Each two of them are the ends of one link. */
struct path {
    const char **ends;
    size_t count;
};

/* A function's folder lies in its bridge's, as in "devices/pci0000:00/0000:00:01.0/0000:01:00.0".
 */
static struct path path_to(struct pool *pool, const char *gpu)
{
    struct path path = {0};
    char *rest = pool_strdup(pool, sysfs_link_target(pool, SYSFS_PCI_DEVICES, gpu));
    while (rest) {
        const char *name = strsep(&rest, "/");
        if (text_starts(name, "pci") || !strchr(name, ':'))
            path.count = 0;
        else
            POOL_PUSH(pool, path.ends, path.count, name);
    }
    if (path.count >= 4 && topology_is_switch_on_chip(pool, path.ends[path.count - 3], gpu))
        path.count -= 2;
    return path;
}

static double rate_of(struct hop hop)
{
    return pcie_rate(hop.generation, hop.width);
}

static void describe_slowest_hop(struct facts *found, const struct path *path, struct hop own)
{
    struct hop slowest = own;
    const char *address = NULL;
    if (!known(rate_of(own)))
        return;
    for (size_t i = 0; i + 2 < path->count; i += 2) {
        struct hop hop = topology_hop(found->pool, path->ends[i], path->ends[i + 1], NULL);
        if (!known(rate_of(hop)))
            return;
        if (rate_of(hop) < rate_of(slowest)) {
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
    struct path path = path_to(pool, gpu);
    if (path.count == 0 || path.count % 2 != 0)
        return;

    const char *port = path.ends[path.count - 2], *card = path.ends[path.count - 1];
    struct hop own = topology_hop(pool, port, card, gpu);
    if (generation_limit < own.generation)
        own.generation = generation_limit;
    facts_set_number(found, FACT_PCIE_GENERATION_MAX, own.generation, SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_GENERATION_HOST, topology_link_end(pool, port).generation_max,
                     SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_GENERATION_CARD, topology_link_end(pool, card).generation_max,
                     SOURCE_SYSTEM);
    facts_set_number(found, FACT_PCIE_WIDTH, own.width, SOURCE_SYSTEM);
    describe_slowest_hop(found, &path, own);
}
