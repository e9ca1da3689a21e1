#include "probe/topology_tree.h"

#include <hwloc.h>
#include <stdlib.h>

#include "probe/pci.h"
#include "probe/sysfs.h"

#define CLASS_NETWORK 0x02 /* the upper byte */
#define CLASS_INFINIBAND 0x0c06
#define CLASS_OTHER_BRIDGE 0x0680

struct pci_walk {
    struct pool *pool;
    const struct report *report;
    hwloc_topology_t topology;
    const struct bridge_place *place;
    struct pci_tree tree;
};

static hwloc_topology_t load_topology(void)
{
    /* The first visits every CPU, and the others load drivers, which only workers may do. */
    static const char *const unwanted[] = {"x86",  "opencl",    "cuda", "nvml",
                                           "rsmi", "levelzero", "gl"};
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(unwanted); i++)
        hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_ALL);
    if (hwloc_topology_load(topology) == 0)
        return topology;
    hwloc_topology_destroy(topology);
    return NULL;
}

/* A bridge's attributes begin with those of a device. */
static const char *address_of(struct pool *pool, hwloc_obj_t function)
{
    const struct hwloc_pcidev_attr_s *pci = &function->attr->pcidev;
    return pool_printf(pool, "%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->dev, pci->func);
}

static bool is_reported_gpu(const struct report *report, const char *address)
{
    for (size_t i = 0; i < report->device_count; i++)
        if (text_equal(facts_text(&report->devices[i]->facts, FACT_PCI_ADDRESS), address))
            return true;
    return false;
}

static struct part *add_part(struct pci_walk *walk, enum part_kind kind, hwloc_obj_t function,
                             struct part *parent, hwloc_obj_t port)
{
    struct part *part = pool_alloc(walk->pool, sizeof(*part));
    *part = (struct part){.kind = kind,
                          .address = address_of(walk->pool, function),
                          .parent = parent,
                          .place = walk->place,
                          .port = port ? address_of(walk->pool, port) : NULL,
                          .link = {UNKNOWN, UNKNOWN, UNKNOWN}};
    part->lower_end = part->address;
    POOL_PUSH(walk->pool, walk->tree.parts, walk->tree.count, part);
    return part;
}

static void drop_if_childless(struct pci_walk *walk, const struct part *part)
{
    walk->tree.count -= walk->tree.parts[walk->tree.count - 1] == part;
}

static void add_endpoint(struct pci_walk *walk, hwloc_obj_t function, struct part *parent,
                         hwloc_obj_t port)
{
    const struct hwloc_pcidev_attr_s *pci = &function->attr->pcidev;
    const char *address = address_of(walk->pool, function);
    bool is_network = pci->class_id >> 8 == CLASS_NETWORK || pci->class_id == CLASS_INFINIBAND;

    if (is_reported_gpu(walk->report, address)) {
        add_part(walk, PART_GPU, function, parent, port);
    } else if (pci->vendor_id == PCI_VENDOR_NVIDIA && pci->class_id == CLASS_OTHER_BRIDGE) {
        add_part(walk, PART_NVSWITCH, function, parent, port);
    } else if (is_network &&
               !sysfs_exists(walk->pool, sysfs_pci_folder(walk->pool, address), "physfn")) {
        struct part *nic = add_part(walk, PART_NIC, function, parent, port);
        for (hwloc_obj_t name = function->io_first_child; name; name = name->next_sibling)
            if (name->name)
                nic->interfaces = pool_join(walk->pool, nic->interfaces, ", ",
                                            pool_strdup(walk->pool, name->name));
    }
}

/* A GPU takes the place of the switch on its chip. */
static void fold_switch_on_chip(struct pci_walk *walk, struct part *part)
{
    struct part *last = walk->tree.parts[walk->tree.count - 1];
    if (last->kind != PART_GPU || last->parent != part ||
        walk->tree.parts[walk->tree.count - 2] != part ||
        !pci_is_switch_on_chip(walk->pool, part->address, last->address))
        return;

    part->kind = PART_GPU;
    part->address = last->address;
    walk->tree.count--;
}

/*
 * Only root may read a bridge's role, but its depth tells: below a port, a bridge is the upstream
 * port of a switch, and the bridges below that are the switch's own ports.
 */
/* NOLINTNEXTLINE(misc-no-recursion): each level uses up bus numbers, of which there are 256 */
static void add_below_port(struct pci_walk *walk, hwloc_obj_t port, struct part *parent)
{
    for (hwloc_obj_t child = port->io_first_child; child; child = child->next_sibling) {
        if (child->type == HWLOC_OBJ_PCI_DEVICE)
            add_endpoint(walk, child, parent, port);
        if (child->type != HWLOC_OBJ_BRIDGE)
            continue;

        struct part *part = add_part(walk, PART_SWITCH, child, parent, port);
        for (hwloc_obj_t below = child->io_first_child; below; below = below->next_sibling) {
            if (below->type == HWLOC_OBJ_BRIDGE)
                add_below_port(walk, below, part);
            else if (below->type == HWLOC_OBJ_PCI_DEVICE)
                add_endpoint(walk, below, part, NULL);
        }
        fold_switch_on_chip(walk, part);
        if (part->kind == PART_SWITCH)
            drop_if_childless(walk, part);
    }
}

static void add_host_bridge(struct pci_walk *walk, hwloc_obj_t bridge)
{
    for (hwloc_obj_t child = bridge->io_first_child; child; child = child->next_sibling) {
        if (child->type == HWLOC_OBJ_PCI_DEVICE) {
            add_endpoint(walk, child, NULL, NULL);
        } else if (child->type == HWLOC_OBJ_BRIDGE) {
            struct part *port = add_part(walk, PART_ROOT_PORT, child, NULL, NULL);
            add_below_port(walk, child, port);
            drop_if_childless(walk, port);
        }
    }
}

static hwloc_obj_t first_covering(hwloc_topology_t topology, hwloc_obj_type_t type,
                                  hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t object = NULL;
    do
        object = hwloc_get_next_obj_by_type(topology, type, object);
    while (object && !hwloc_bitmap_isincluded(cpus, object->cpuset));
    return object;
}

struct host_bridge {
    struct bridge_place place;
    hwloc_obj_t object;
};

static struct host_bridge locate(const struct pci_walk *walk, hwloc_obj_t bridge)
{
    hwloc_const_cpuset_t cpus = hwloc_get_non_io_ancestor_obj(walk->topology, bridge)->cpuset;
    hwloc_obj_t socket = first_covering(walk->topology, HWLOC_OBJ_PACKAGE, cpus);
    hwloc_obj_t node = first_covering(walk->topology, HWLOC_OBJ_NUMANODE, cpus);
    const char *processor = socket ? hwloc_obj_get_info_by_name(socket, "CPUModel") : NULL;
    return (struct host_bridge){{socket ? socket->logical_index : UNKNOWN,
                                 node ? node->os_index : UNKNOWN,
                                 pool_strdup(walk->pool, processor)},
                                bridge};
}

static int compare_numbers(double a, double b)
{
    a = known_or(a, -1);
    b = known_or(b, -1);
    return (a > b) - (a < b);
}

static int compare_bridges(const void *left, const void *right)
{
    const struct host_bridge *a = left, *b = right;
    int order = compare_numbers(a->place.socket, b->place.socket);
    order = order ? order : compare_numbers(a->place.numa_node, b->place.numa_node);
    return order ? order : compare_numbers(a->object->logical_index, b->object->logical_index);
}

struct pci_tree topology_tree_read(struct pool *pool, const struct report *report)
{
    struct pci_walk walk = {.pool = pool, .report = report, .topology = load_topology()};
    if (!walk.topology)
        return walk.tree;

    struct host_bridge *bridges = NULL;
    size_t count = 0;
    for (hwloc_obj_t bridge = NULL; (bridge = hwloc_get_next_bridge(walk.topology, bridge));)
        if (bridge->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_HOST)
            POOL_PUSH(pool, bridges, count, locate(&walk, bridge));
    if (count)
        qsort(bridges, count, sizeof(*bridges), compare_bridges);

    for (size_t i = 0; i < count; i++) {
        walk.place = &bridges[i].place;
        add_host_bridge(&walk, bridges[i].object);
    }
    hwloc_topology_destroy(walk.topology);
    return walk.tree;
}
