/* Describes and measures each pair of GPUs: by engine and by kernel, with peer access on and off.
 */
#include "measure/peer/peer.h"

#include "kernels/data.h"
#include "measure/again.h"
#include "probe/topology.h"
#include "worker/outcome.h"

struct peer_method {
    const char *bandwidth, *latency, *duplex; /* the ids of its rows */
    enum route route;
};

static const struct peer_method staged = {KIND_PEER_BANDWIDTH_STAGED, KIND_PEER_LATENCY_STAGED,
                                          KIND_PEER_DUPLEX_STAGED, ROUTE_ENGINE};
static const struct peer_method direct[] = {
    {KIND_PEER_BANDWIDTH, KIND_PEER_LATENCY, KIND_PEER_DUPLEX, ROUTE_ENGINE},
    {KIND_PEER_BANDWIDTH_KERNEL, KIND_PEER_LATENCY_KERNEL, KIND_PEER_DUPLEX_KERNEL, ROUTE_KERNEL},
};

/* Link i leads from endpoint i to the other. */
struct gpu_pair {
    struct job *job;
    struct endpoint *endpoints[2];
    struct link *links[2];
};

static void describe_pair(struct report *report, const struct device *from, const struct device *to)
{
    struct link *link = report_add_link(report, from->id, to->id, from->host);
    const struct backend *backend = backend_of(from->id);
    if (backend && backend->peer && backend == backend_of(to->id))
        backend->peer->describe(from, to, link);
}

bool topology_job(struct job *job, struct error *error)
{
    (void)error;
    job_step(job, "asking how the GPUs are wired", NULL, UNKNOWN);
    for (size_t from = 0; from < job->device_count; from++)
        for (size_t to = 0; to < job->device_count; to++)
            if (from != to)
                describe_pair(job->report, job->devices[from], job->devices[to]);
    for (size_t i = 0; vendors[i]; i++)
        if (vendors[i]->describe_links)
            vendors[i]->describe_links(job->report);
    job_publish(job);
    return true;
}

static size_t bytes_wanted(const struct link *link)
{
    return link_is_nvlink(link) ? PEER_NVLINK_BYTES : PEER_PCIE_BYTES;
}

static struct flow flow_from(const struct gpu_pair *pair, size_t side, enum route route,
                             size_t bytes)
{
    struct endpoint *sender = pair->endpoints[side], *receiver = pair->endpoints[1 - side];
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

static bool measure_one_way(const struct gpu_pair *pair, size_t side,
                            const struct peer_method *method, size_t bytes, struct error *error)
{
    struct measurements *rows = &pair->links[side]->measurements;
    struct flow large = flow_from(pair, side, method->route, bytes);
    struct measurement *row = row_add(rows, method->bandwidth);
    if (flows_measure(pair->job, &large, 1, error))
        record_rate(&large, 1, bytes, row);
    else if (!row_fail(row, error))
        return false;

    struct flow small = flow_from(pair, side, method->route, VECTOR_BYTES);
    row = row_add(rows, method->latency);
    if (!flows_measure(pair->job, &small, 1, error))
        return row_fail(row, error);
    flow_record(&small, UNKNOWN, row);
    return true;
}

static bool measure_duplex(const struct gpu_pair *pair, const struct peer_method *method,
                           size_t bytes, struct error *error)
{
    struct flow flows[] = {flow_from(pair, 0, method->route, bytes),
                           flow_from(pair, 1, method->route, bytes)};
    bool measured = flows_measure(pair->job, flows, 2, error), goes_on = true;
    for (size_t side = 0; side < 2; side++) {
        struct measurement *row = row_add(&pair->links[side]->measurements, method->duplex);
        if (measured)
            record_rate(&flows[side], 2, bytes, row);
        else
            goes_on = row_fail(row, error);
    }
    return goes_on;
}

static bool measure_method(const struct gpu_pair *pair, const struct peer_method *method,
                           size_t bytes, struct error *error)
{
    return measure_one_way(pair, 0, method, bytes, error) &&
           measure_one_way(pair, 1, method, bytes, error) &&
           measure_duplex(pair, method, bytes, error);
}

static bool give_up_method(const struct gpu_pair *pair, const struct peer_method *method,
                           const struct error *error)
{
    const char *const ids[] = {method->bandwidth, method->latency, method->duplex};
    bool goes_on = true;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
            goes_on = row_fail(row_add(&pair->links[side]->measurements, ids[i]), error);
    return goes_on;
}

static bool give_up_direct(const struct gpu_pair *pair, const struct error *error)
{
    return give_up_method(pair, &direct[0], error) && give_up_method(pair, &direct[1], error);
}

static bool set_access(const struct gpu_pair *pair, size_t side, bool enabled, struct error *error)
{
    struct session *session = pair->endpoints[side]->open.session;
    return session->backend->peer->set_access(session, pair->endpoints[1 - side]->open.session,
                                              enabled, error);
}

/* Access is on for one pair at a time, because without NVSwitch a GPU may have only eight peers. */
static bool measure_direct(const struct gpu_pair *pair, struct error *error)
{
    if (pair->links[0]->peer_access == ANSWER_NO || pair->links[1]->peer_access == ANSWER_NO) {
        fail(error, ERROR_UNSUPPORTED, "the driver offers no peer access between these GPUs");
        return give_up_direct(pair, error);
    }

    bool enabled = set_access(pair, 0, true, error) && set_access(pair, 1, true, error);
    if (!enabled && error->kind == ERROR_UNSUPPORTED && pair->links[0]->peer_access == ANSWER_YES)
        error->kind = ERROR_FAILED; /* it was offered, so this is no missing feature */
    bool goes_on = enabled || give_up_direct(pair, error);
    for (size_t i = 0; enabled && goes_on && i < ARRAY_SIZE(direct); i++)
        goes_on = measure_method(pair, &direct[i], bytes_wanted(pair->links[0]), error);
    set_access(pair, 0, false, NULL);
    set_access(pair, 1, false, NULL);
    return goes_on;
}

/* Fails if the two cannot copy to each other at all. */
static bool can_copy(const struct gpu_pair *pair, struct error *error)
{
    const struct session *one = pair->endpoints[0]->open.session,
                         *other = pair->endpoints[1]->open.session;
    if (!one || !other)
        return fail(error, ERROR_FAILED, "%s could not be opened",
                    pair->endpoints[one ? 1 : 0]->open.device->id);
    return (one->backend == other->backend && one->backend->peer) ||
           fail(error, ERROR_UNSUPPORTED, "peer copies are measured between CUDA devices only");
}

static bool measure_pair(struct job *job, struct endpoint *one, struct endpoint *other, bool again,
                         double fraction, struct error *error)
{
    const struct device *a = one->open.device, *b = other->open.device;
    struct gpu_pair pair = {job,
                            {one, other},
                            {report_find_link(job->report, a->id, b->id, a->host),
                             report_find_link(job->report, b->id, a->id, a->host)}};
    if (!pair.links[0] || !pair.links[1])
        return true;
    if (again && !again_any_wanted(&pair.links[0]->measurements) &&
        !again_any_wanted(&pair.links[1]->measurements))
        return true;

    job_step(job, pool_printf(job->report->pool, "%s and %s", a->id, b->id), NULL, fraction);
    bool goes_on = !can_copy(&pair, error)
                       ? give_up_method(&pair, &staged, error) && give_up_direct(&pair, error)
                       : measure_method(&pair, &staged, PEER_PCIE_BYTES, error) &&
                             measure_direct(&pair, error);
    job_publish(job);
    return goes_on;
}

static bool measure_pairs(struct job *job, struct endpoint *endpoints, bool again,
                          struct error *error)
{
    size_t count = job->device_count, done = 0;
    double pairs = (double)(count * (count - 1)) / 2;
    for (size_t one = 0; one < count; one++)
        for (size_t other = one + 1; other < count; other++)
            if (!measure_pair(job, &endpoints[one], &endpoints[other], again,
                              (double)done++ / pairs, error))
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
                    measure_pairs(job, endpoints, again, error);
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
