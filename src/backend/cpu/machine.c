#include "backend/cpu/machine.h"

#include <errno.h>

#include "os/quota.h"

/* What taskset or a scheduler has bound the process to. */
static void restrict_to_binding(hwloc_topology_t topology)
{
    hwloc_bitmap_t bound = hwloc_bitmap_alloc();
    if (bound && hwloc_topology_is_thissystem(topology) &&
        hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_topology_restrict(topology, bound, 0);
    hwloc_bitmap_free(bound);
}

static size_t count_cores(hwloc_topology_t topology)
{
    return hwloc_get_nbobjs_by_depth(topology,
                                     hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE));
}

/* A second thread on a core adds nothing to code that already keeps its units busy. */
static void choose_places(struct cpu_machine *machine)
{
    int depth = hwloc_get_type_or_below_depth(machine->topology, HWLOC_OBJ_CORE);
    size_t allowed = count_cores(machine->topology);
    machine->core_count = (size_t)fmax(fmin((double)allowed, floor(quota_now().cpus)), 1);
    for (size_t i = 0; i < machine->core_count; i++) {
        unsigned index = (unsigned)(i * allowed / machine->core_count);
        hwloc_obj_t core = hwloc_get_obj_by_depth(machine->topology, depth, index);
        hwloc_bitmap_set(machine->places, (unsigned)hwloc_bitmap_first(core->cpuset));
    }
}

bool cpu_machine_load(struct cpu_machine *machine, struct error *error)
{
    *machine = (struct cpu_machine){.places = hwloc_bitmap_alloc()};
    if (!machine->places || hwloc_topology_init(&machine->topology) ||
        hwloc_topology_set_flags(machine->topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
        hwloc_topology_load(machine->topology)) {
        fail(error, ERROR_FAILED, "hwloc cannot read the CPU's layout: %s", strerror(errno));
        cpu_machine_free(machine);
        return false;
    }

    machine->machine_core_count = count_cores(machine->topology);
    hwloc_bitmap_copy(machine->places, hwloc_topology_get_allowed_cpuset(machine->topology));
    hwloc_topology_restrict(machine->topology, machine->places, 0);
    hwloc_bitmap_zero(machine->places);
    restrict_to_binding(machine->topology);
    choose_places(machine);
    return true;
}

void cpu_machine_free(struct cpu_machine *machine)
{
    if (machine->topology)
        hwloc_topology_destroy(machine->topology);
    hwloc_bitmap_free(machine->places);
    *machine = (struct cpu_machine){0};
}

size_t cpu_cache_bytes(const struct cpu_machine *machine, hwloc_obj_type_t level)
{
    size_t bytes = 0;
    hwloc_obj_t cache = NULL;
    while ((cache = hwloc_get_next_obj_covering_cpuset_by_type(machine->topology, machine->places,
                                                               level, cache)))
        bytes += cache->attr->cache.size;
    return bytes;
}
