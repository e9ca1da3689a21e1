#include "measure/peer/endpoint_set.h"

#include "measure/link_errors.h"
#include "measure/peer/pair.h"
#include "os/thread.h"
#include "worker/outcome.h"

/* What one thread works on. It touches nothing else, since a report's pool has no lock. */
struct seat {
    struct thread *thread;
    const struct device *device;
    struct session *session;
    struct error error;
    struct facts errors_before;
};

static void *open_session(void *argument)
{
    struct seat *seat = argument;
    seat->session = backend_of(seat->device->id)->open(seat->device, &seat->error);
    return NULL;
}

static void *close_session(void *argument)
{
    struct seat *seat = argument;
    if (seat->session)
        seat->session->backend->close(seat->session);
    return NULL;
}

static void start_all(const struct endpoint_set *set, void *(*function)(void *))
{
    for (struct seat *seat = set->seats; seat < set->seats + set->job->device_count; seat++) {
        seat->thread = thread_start(function, seat);
        if (!seat->thread) /* a limit on threads */
            function(seat);
    }
}

static void join_all(const struct endpoint_set *set)
{
    for (size_t i = 0; i < set->job->device_count; i++)
        if (set->seats[i].thread)
            thread_join(set->seats[i].thread);
}

static bool add_buffers(const struct endpoint_set *set, struct error *error)
{
    struct report *report = set->job->report;
    size_t bytes = PEER_PCIE_BYTES;
    for (size_t i = 0; i < report->link_count; i++)
        bytes = max_size(bytes, link_copy_bytes(report->links[i]));

    for (size_t i = 0; i < set->job->device_count; i++) {
        struct endpoint *endpoint = &set->items[i];
        struct error *fault = &set->seats[i].error;
        if (!may_go_on(set->job, error))
            return false;
        if (endpoint->open.session && endpoint_open(endpoint, endpoint->open, i, bytes, fault))
            continue;
        fail_within(fault, "%s", endpoint->open.device->id);
        if (fault->kind == ERROR_DEVICE_LOST)
            return fail_as(error, fault);
        outcome_incomplete(report, "%s", error_text(fault).text);
    }
    return true;
}

bool endpoint_set_open(struct endpoint_set *set, struct job *job, struct error *error)
{
    struct pool *pool = job->report->pool;
    size_t count = job->device_count;
    *set = (struct endpoint_set){job, pool_alloc(pool, count * sizeof(*set->items)),
                                 pool_alloc(pool, count * sizeof(*set->seats))};
    for (size_t i = 0; i < count; i++)
        set->seats[i].device = job->devices[i];

    job_step(job, "opening the GPUs", NULL, 0);
    start_all(set, open_session);
    for (size_t i = 0; i < count; i++)
        set->seats[i].errors_before = link_errors_read(job->devices[i], ALL_LINKS);
    join_all(set);
    for (size_t i = 0; i < count; i++)
        set->items[i].open =
            (struct open_device){job, job->devices[i], set->seats[i].session, NULL};
    return add_buffers(set, error);
}

void endpoint_set_close(struct endpoint_set *set)
{
    struct job *job = set->job;
    job_publish(job);
    for (size_t i = 0; i < job->device_count; i++) {
        endpoint_release(&set->items[i]);
        telemetry_close(set->items[i].open.telemetry);
        set->seats[i].session = set->items[i].open.session;
    }
    start_all(set, close_session);
    for (size_t i = 0; i < job->device_count; i++)
        link_errors_record(job->devices[i], ALL_LINKS, &set->seats[i].errors_before);
    job_publish(job);
    join_all(set);
}
