/* The cores that this process may use, what the system says about them, and their threads. */
#ifndef GG_BACKEND_CPU_MACHINE_H
#define GG_BACKEND_CPU_MACHINE_H

#include <hwloc.h>

#include "base/error.h"
#include "model/report.h"

struct cpu_machine {
    hwloc_topology_t topology; /* cut down to the process's CPU set */
    hwloc_bitmap_t places;     /* one hardware thread on each core that is used */
    size_t core_count;         /* of those */
    size_t machine_core_count;
};

/* Uses no more cores than the process's quota allows, and spreads them over the machine. */
bool cpu_machine_load(struct cpu_machine *machine, struct error *error);
void cpu_machine_free(struct cpu_machine *machine);

/* All data caches of one level that the used cores reach; 0 if unknown. */
size_t cpu_cache_bytes(const struct cpu_machine *machine, hwloc_obj_type_t level);

void cpu_describe(const struct cpu_machine *machine, struct report *report);

/* One thread on each of a machine's chosen cores. The caller's own thread is never bound. */
struct team;

/* `member` runs from 0 to `members` - 1, and always names the same core. */
typedef void team_task(void *context, size_t member, size_t members);

/* `pool` and `machine` must outlive the team. */
struct team *team_start(struct pool *pool, const struct cpu_machine *machine, struct error *error);
void team_stop(struct team *team); /* accepts NULL */

struct team_times {
    double elapsed_s; /* from the first member's start to the last one's end, without waking them */
    double displaced_s; /* the longest that a member had to wait for its core in that time */
};

/* Runs `task` on every member at once. */
struct team_times team_run(struct team *team, team_task *task, void *context);

#endif
