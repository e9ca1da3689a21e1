#include "probe/numa.h"

#include <hwloc.h>
#include <stdlib.h>

#include "os/thread.h"

#define PAGES_SAMPLED 15
#define THREAD_BY_NODE (HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET)

struct numa_binding {
    hwloc_bitmap_t former_cpus; /* NULL if the thread was not moved */
    bool memory_bound;
};

static hwloc_topology_t machine;

/* Caches, cores and devices take most of a full discovery, and binding needs none of them. */
static void load_machine(void)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    if (hwloc_topology_load(topology) == 0)
        machine = topology;
    else
        hwloc_topology_destroy(topology);
}

static int node_count(void)
{
    static atomic_int once;
    thread_once(&once, load_machine);
    return machine ? hwloc_get_nbobjs_by_type(machine, HWLOC_OBJ_NUMANODE) : 0;
}

static hwloc_obj_t one_of_several_nodes(double node)
{
    if (!(node >= 0 && node <= UINT16_MAX) || node_count() < 2)
        return NULL;
    return hwloc_get_numanode_obj_by_os_index(machine, (unsigned)node);
}

static bool user_chose_memory_policy(void)
{
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    hwloc_membind_policy_t policy = HWLOC_MEMBIND_DEFAULT;
    if (nodes)
        hwloc_get_membind(machine, nodes, &policy, THREAD_BY_NODE);
    hwloc_bitmap_free(nodes);
    return policy == HWLOC_MEMBIND_BIND || policy == HWLOC_MEMBIND_INTERLEAVE;
}

/* Returns the CPUs that the thread had, or NULL if it stays on them. */
static hwloc_bitmap_t move_thread(hwloc_obj_t node)
{
    hwloc_bitmap_t former = hwloc_bitmap_alloc(), near = hwloc_bitmap_alloc();
    bool moved = former && near && hwloc_get_cpubind(machine, former, HWLOC_CPUBIND_THREAD) == 0 &&
                 hwloc_bitmap_and(near, former, node->cpuset) == 0 && !hwloc_bitmap_iszero(near) &&
                 hwloc_set_cpubind(machine, near, HWLOC_CPUBIND_THREAD) == 0;
    hwloc_bitmap_free(near);
    if (moved)
        return former;
    hwloc_bitmap_free(former);
    return NULL;
}

struct numa_binding *numa_bind_thread(double node)
{
    hwloc_obj_t target = one_of_several_nodes(node);
    if (!target || user_chose_memory_policy())
        return NULL;

    struct numa_binding *binding = calloc(1, sizeof(*binding));
    if (!binding)
        return NULL;

    /* Containers often forbid memory policies. First touch from the right CPUs does as well. */
    binding->former_cpus = move_thread(target);
    binding->memory_bound =
        hwloc_set_membind(machine, target->nodeset, HWLOC_MEMBIND_BIND, THREAD_BY_NODE) == 0;
    if (binding->former_cpus || binding->memory_bound)
        return binding;
    free(binding);
    return NULL;
}

void numa_unbind_thread(struct numa_binding *binding)
{
    if (!binding)
        return;
    if (binding->memory_bound)
        hwloc_set_membind(machine, hwloc_topology_get_topology_nodeset(machine),
                          HWLOC_MEMBIND_DEFAULT, THREAD_BY_NODE);
    if (binding->former_cpus)
        hwloc_set_cpubind(machine, binding->former_cpus, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(binding->former_cpus);
    free(binding);
}

static int node_of_byte(const char *address)
{
    hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
    int node = -1;
    if (nodes &&
        hwloc_get_area_memlocation(machine, address, 1, nodes, HWLOC_MEMBIND_BYNODESET) == 0 &&
        hwloc_bitmap_weight(nodes) == 1)
        node = hwloc_bitmap_first(nodes);
    hwloc_bitmap_free(nodes);
    return node;
}

double numa_node_of_buffer(const void *buffer, size_t bytes)
{
    if (!buffer || bytes == 0 || node_count() == 0)
        return UNKNOWN;

    int nodes[PAGES_SAMPLED];
    for (size_t i = 0; i < PAGES_SAMPLED; i++)
        nodes[i] = node_of_byte((const char *)buffer + bytes / PAGES_SAMPLED * i);

    for (size_t i = 0; i < PAGES_SAMPLED; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < PAGES_SAMPLED; j++)
            votes += nodes[j] == nodes[i];
        if (nodes[i] >= 0 && 3 * votes > 2 * (size_t)PAGES_SAMPLED)
            return nodes[i];
    }
    return UNKNOWN;
}

/* Nodes of GPU, CXL or high-bandwidth memory have a subtype, and are no place for a host buffer. */
static bool is_memory_of_another_cpu(hwloc_obj_t node, hwloc_obj_t home)
{
    return node->attr->numanode.local_memory > 0 && !hwloc_bitmap_iszero(node->cpuset) &&
           !hwloc_bitmap_intersects(node->cpuset, home->cpuset) &&
           (!node->subtype || text_equal(node->subtype, "DRAM"));
}

double numa_farthest_node(double node)
{
    hwloc_obj_t home = one_of_several_nodes(node);
    if (!home)
        return UNKNOWN;

    struct hwloc_distances_s *distances = NULL;
    unsigned count = 1;
    hwloc_distances_get_by_type(machine, HWLOC_OBJ_NUMANODE, &count, &distances,
                                HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);

    double farthest = UNKNOWN;
    hwloc_uint64_t longest = 0;
    hwloc_obj_t other = NULL;
    while ((other = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, other))) {
        hwloc_uint64_t there = 0, back = 0;
        if (distances)
            hwloc_distances_obj_pair_values(distances, home, other, &there, &back);
        if (is_memory_of_another_cpu(other, home) && (!known(farthest) || there > longest)) {
            farthest = other->os_index;
            longest = there;
        }
    }
    if (distances)
        hwloc_distances_release(machine, distances);
    return farthest;
}
