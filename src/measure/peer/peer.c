/* Measures each pair of GPUs: by copy engine and by kernel, with peer access on and off. */
#include "measure/peer/peer.h"

#include "kernels/data.h"
#include "measure/again.h"
#include "measure/peer/host.h"
#include "probe/topology.h"
#include "worker/outcome.h"

struct method {
    const char *bandwidth, *latency, *duplex; /* the ids of its rows */
    enum route route;
};

static const struct method staged = {KIND_PEER_BANDWIDTH_STAGED, KIND_PEER_LATENCY_STAGED,
                                     KIND_PEER_DUPLEX_STAGED, ROUTE_ENGINE};
static const struct method direct[] = {
    {KIND_PEER_BANDWIDTH, KIND_PEER_LATENCY, KIND_PEER_DUPLEX, ROUTE_ENGINE},
    {KIND_PEER_BANDWIDTH_KERNEL, KIND_PEER_LATENCY_KERNEL, KIND_PEER_DUPLEX_KERNEL, ROUTE_KERNEL},
};

/* Link i leads from endpoint i to the other. */
struct couple {
    struct job *job;
    struct endpoint *endpoints[2];
    struct link *links[2];
};

static size_t bytes_wanted(const struct link *link)
{
    return link_is_nvlink(link) ? PEER_NVLINK_BYTES : PEER_PCIE_BYTES;
}

static struct flow flow_from(const struct couple *couple, size_t side, enum route route,
                             size_t bytes)
{
    struct endpoint *sender = couple->endpoints[side], *receiver = couple->endpoints[1 - side];
    bytes = min_size(bytes, min_size(sender->source.bytes, receiver->target.bytes));
    return (struct flow){.route = route, .endpoint = sender, .receiver = receiver, .bytes = bytes};
}

/* A copy that had to shrink for want of memory may not reach the link's rate. */
static void record_rate(const struct flow *flow, size_t directions, size_t wanted,
                        struct measurement *row)
{
    flow_record(flow, (double)(directions * flow->bytes), row);
    if (flow->bytes < wanted)
        facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
}

static bool measure_one_way(const struct couple *couple, size_t side, const struct method *method,
                            size_t bytes, struct error *error)
{
    struct measurements *rows = &couple->links[side]->measurements;
    struct flow large = flow_from(couple, side, method->route, bytes);
    struct measurement *row = row_add(rows, method->bandwidth);
    if (flows_measure(couple->job, &large, 1, error))
        record_rate(&large, 1, bytes, row);
    else if (!row_fail(row, error))
        return false;

    struct flow small = flow_from(couple, side, method->route, VECTOR_BYTES);
    row = row_add(rows, method->latency);
    if (!flows_measure(couple->job, &small, 1, error))
        return row_fail(row, error);
    flow_record(&small, UNKNOWN, row);
    return true;
}

static bool measure_duplex(const struct couple *couple, const struct method *method, size_t bytes,
                           struct error *error)
{
    struct flow flows[] = {flow_from(couple, 0, method->route, bytes),
                           flow_from(couple, 1, method->route, bytes)};
    bool measured = flows_measure(couple->job, flows, 2, error), goes_on = true;
    for (size_t side = 0; side < 2; side++) {
        struct measurement *row = row_add(&couple->links[side]->measurements, method->duplex);
        if (measured)
            record_rate(&flows[side], 2, bytes, row);
        else
            goes_on = row_fail(row, error);
    }
    return goes_on;
}

static bool measure_method(const struct couple *couple, const struct method *method, size_t bytes,
                           struct error *error)
{
    return measure_one_way(couple, 0, method, bytes, error) &&
           measure_one_way(couple, 1, method, bytes, error) &&
           measure_duplex(couple, method, bytes, error);
}

static bool give_up_method(const struct couple *couple, const struct method *method,
                           const struct error *error)
{
    const char *const ids[] = {method->bandwidth, method->latency, method->duplex};
    bool goes_on = true;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
            goes_on = row_fail(row_add(&couple->links[side]->measurements, ids[i]), error);
    return goes_on;
}

static bool give_up_direct(const struct couple *couple, const struct error *error)
{
    return give_up_method(couple, &direct[0], error) && give_up_method(couple, &direct[1], error);
}

static bool set_access(const struct couple *couple, size_t side, bool enabled, struct error *error)
{
    struct session *session = couple->endpoints[side]->open.session;
    return session->backend->peer->set_access(session, couple->endpoints[1 - side]->open.session,
                                              enabled, error);
}

/* Access is on for one pair at a time, because without NVSwitch a GPU may have only eight peers. */
static bool measure_direct(const struct couple *couple, struct error *error)
{
    if (couple->links[0]->peer_access == ANSWER_NO || couple->links[1]->peer_access == ANSWER_NO) {
        fail(error, ERROR_UNSUPPORTED, "the driver offers no peer access between these GPUs");
        return give_up_direct(couple, error);
    }

    bool enabled = set_access(couple, 0, true, error) && set_access(couple, 1, true, error);
    if (!enabled && error->kind == ERROR_UNSUPPORTED && couple->links[0]->peer_access == ANSWER_YES)
        error->kind = ERROR_FAILED; /* it was offered, so this is no missing feature */
    bool goes_on = enabled || give_up_direct(couple, error);
    for (size_t i = 0; enabled && goes_on && i < ARRAY_SIZE(direct); i++)
        goes_on = measure_method(couple, &direct[i], bytes_wanted(couple->links[0]), error);
    set_access(couple, 0, false, NULL);
    set_access(couple, 1, false, NULL);
    return goes_on;
}

/* Why the two cannot copy to each other at all; or false. */
static bool out_of_reach(const struct couple *couple, struct error *why)
{
    const struct session *one = couple->endpoints[0]->open.session,
                         *other = couple->endpoints[1]->open.session;
    if (!one || !other)
        return !fail(why, ERROR_FAILED, "%s could not be opened",
                     couple->endpoints[one ? 1 : 0]->open.device->id);
    if (one->backend != other->backend || !one->backend->peer)
        return !fail(why, ERROR_UNSUPPORTED, "peer copies are measured between CUDA devices only");
    return false;
}

static bool measure_couple(struct job *job, struct endpoint *one, struct endpoint *other,
                           bool again, double fraction, struct error *error)
{
    const struct device *a = one->open.device, *b = other->open.device;
    struct couple couple = {job,
                            {one, other},
                            {report_find_link(job->report, a->id, b->id, a->host),
                             report_find_link(job->report, b->id, a->id, a->host)}};
    if (!couple.links[0] || !couple.links[1])
        return true;
    if (again && !again_any_wanted(&couple.links[0]->measurements) &&
        !again_any_wanted(&couple.links[1]->measurements))
        return true;

    const char *step = pool_printf(job->report->pool, "%s and %s", a->id, b->id);
    job_step(job, step, NULL, fraction);
    bool goes_on = out_of_reach(&couple, error)
                       ? give_up_method(&couple, &staged, error) && give_up_direct(&couple, error)
                       : measure_method(&couple, &staged, PEER_PCIE_BYTES, error) &&
                             measure_direct(&couple, error);
    job_publish(job);
    return goes_on;
}

static bool measure_couples(struct job *job, struct endpoint *endpoints, bool again,
                            struct error *error)
{
    size_t count = job->device_count, done = 0;
    double couples = (double)(count * (count - 1)) / 2;
    for (size_t one = 0; one < count; one++)
        for (size_t other = one + 1; other < count; other++)
            if (!measure_couple(job, &endpoints[one], &endpoints[other], again,
                                (double)done++ / couples, error))
                return false;
    return true;
}

/* A GPU that will not open costs its own rows, and not the others'. */
static bool open_endpoints(struct job *job, struct endpoint *endpoints, struct error *error)
{
    struct report *report = job->report;
    size_t bytes = PEER_PCIE_BYTES;
    for (size_t i = 0; i < report->link_count; i++)
        bytes = max_size(bytes, bytes_wanted(report->links[i]));

    for (size_t i = 0; i < job->device_count; i++) {
        struct device *device = job->devices[i];
        struct open_device open;
        if (!may_go_on(job, error))
            return false;
        endpoints[i].open.device = device;
        if (device_open(&open, job, device, WATCHED, error) &&
            endpoint_open(&endpoints[i], open, i, bytes, error))
            continue;
        fail_within(error, "%s", device->id);
        if (error->kind == ERROR_DEVICE_LOST)
            return false;
        outcome_incomplete(report, "%s", error_text(error).text);
    }
    job_publish(job);
    return true;
}

static bool measure_all(struct job *job, bool again, struct error *error)
{
    struct endpoint *endpoints =
        pool_alloc(job->report->pool, job->device_count * sizeof(*endpoints));
    bool finished = open_endpoints(job, endpoints, error) &&
                    peer_measure_host_links(job, endpoints, job->device_count, again, error) &&
                    measure_couples(job, endpoints, again, error);
    for (size_t i = 0; i < job->device_count; i++)
        endpoint_close(&endpoints[i]);
    return finished;
}

bool peer_job(struct job *job, struct error *error)
{
    return measure_all(job, false, error);
}

static bool peer_again_job(struct job *job, struct error *error)
{
    return measure_all(job, true, error);
}

static void steps(struct run *run)
{
    run_on_all_gpus(run, topology_job);
    topology_describe(run->report);
    if (run->request->measure_peers) {
        run_on_all_gpus(run, peer_job);
        run_again(run, run_on_all_gpus, peer_again_job);
    }
}

const struct procedure topo_procedure = {
    steps,
    .jobs = {{"topology", topology_job}, {"peers", peer_job}, {"peers-again", peer_again_job}}};
