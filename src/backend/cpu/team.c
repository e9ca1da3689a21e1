#include "backend/cpu/machine.h"

#include <errno.h>
#include <stdatomic.h>

#include "os/clock.h"
#include "os/thread.h"

struct team_member {
    struct team *team;
    struct thread *thread;
    hwloc_const_cpuset_t place;
    struct semaphore *wake;
    double start_s, end_s, on_core_s;
};

struct team {
    hwloc_topology_t topology;
    team_task *task; /* NULL tells the members to leave */
    void *context;
    atomic_size_t awake;
    struct semaphore *done;
    size_t size;
    struct team_member members[];
};

static void *serve(void *argument)
{
    struct team_member *member = argument;
    struct team *team = member->team;

    /* Where a sandbox refuses the binding, the scheduler still spreads the threads. */
    hwloc_set_cpubind(team->topology, member->place, HWLOC_CPUBIND_THREAD);

    for (semaphore_take(member->wake); team->task; semaphore_take(member->wake)) {
        atomic_fetch_add(&team->awake, 1);
        while (atomic_load(&team->awake) < team->size)
            thread_yield();

        double before_s = clock_thread_s();
        member->start_s = clock_now_s();
        team->task(team->context, (size_t)(member - team->members), team->size);
        member->end_s = clock_now_s();
        member->on_core_s = clock_thread_s() - before_s;
        semaphore_give(team->done);
    }
    return NULL;
}

struct team *team_start(struct pool *pool, const struct cpu_machine *machine, struct error *error)
{
    struct team *team =
        pool_alloc(pool, sizeof(*team) + machine->core_count * sizeof(team->members[0]));
    team->topology = machine->topology;
    team->done = semaphore_new(0);

    hwloc_obj_t thread = NULL;
    while ((thread = hwloc_get_next_obj_inside_cpuset_by_type(team->topology, machine->places,
                                                              HWLOC_OBJ_PU, thread))) {
        struct team_member *member = &team->members[team->size];
        *member =
            (struct team_member){.team = team, .place = thread->cpuset, .wake = semaphore_new(0)};
        member->thread = thread_start(serve, member);
        if (!member->thread) {
            fail_with_remedy(error, ERROR_FAILED, "raise the limit on processes",
                             "cannot start %zu threads: %s", machine->core_count, strerror(errno));
            semaphore_free(member->wake);
            team_stop(team);
            return NULL;
        }
        team->size++;
    }
    return team;
}

static void wake_all(struct team *team, team_task *task, void *context)
{
    team->task = task;
    team->context = context;
    atomic_store(&team->awake, 0);
    for (size_t i = 0; i < team->size; i++)
        semaphore_give(team->members[i].wake);
}

void team_stop(struct team *team)
{
    if (!team)
        return;
    wake_all(team, NULL, NULL);
    for (size_t i = 0; i < team->size; i++) {
        thread_join(team->members[i].thread);
        semaphore_free(team->members[i].wake);
    }
    semaphore_free(team->done);
}

struct team_times team_run(struct team *team, team_task *task, void *context)
{
    wake_all(team, task, context);
    for (size_t i = 0; i < team->size; i++)
        semaphore_take(team->done);

    double first_s = UNKNOWN, last_s = UNKNOWN;
    for (size_t i = 0; i < team->size; i++) {
        first_s = fmin(first_s, team->members[i].start_s);
        last_s = fmax(last_s, team->members[i].end_s);
    }

    struct team_times times = {.elapsed_s = last_s - first_s};
    for (size_t i = 0; i < team->size; i++) {
        const struct team_member *member = &team->members[i];
        times.displaced_s = fmax(times.displaced_s, member->end_s - first_s - member->on_core_s);
    }
    return times;
}
