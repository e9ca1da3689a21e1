/* Describes and measures each pair of GPUs: by engine and by kernel, with peer access on and off.
 */
#include "measure/peer/peer.h"

#include "kernels/data.h"
#include "measure/peer/endpoint_set.h"
#include "measure/peer/pair.h"
#include "probe/topology.h"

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

static bool measure_one_way(const struct gpu_pair *pair, size_t side,
                            const struct peer_method *method, size_t bytes, struct error *error)
{
    struct measurements *rows = &pair->links[side]->measurements;
    struct flow large = pair_flow(pair, side, method->route, bytes);
    struct measurement *row = row_add(rows, method->bandwidth);
    if (flows_measure(pair->job, &large, 1, error))
        flow_record_rate(&large, 1, bytes, row);
    else if (!row_fail(row, error))
        return false;

    struct flow small = pair_flow(pair, side, method->route, VECTOR_BYTES);
    row = row_add(rows, method->latency);
    if (!flows_measure(pair->job, &small, 1, error))
        return row_fail(row, error);
    flow_record(&small, UNKNOWN, row);
    return true;
}

static bool measure_duplex(const struct gpu_pair *pair, const struct peer_method *method,
                           size_t bytes, struct error *error)
{
    struct flow flows[] = {pair_flow(pair, 0, method->route, bytes),
                           pair_flow(pair, 1, method->route, bytes)};
    bool measured = flows_measure(pair->job, flows, 2, error), goes_on = true;
    for (size_t side = 0; side < 2; side++) {
        struct measurement *row = row_add(&pair->links[side]->measurements, method->duplex);
        if (measured)
            flow_record_rate(&flows[side], 2, bytes, row);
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

static bool measure_direct(const struct gpu_pair *pair, struct error *error)
{
    if (!pair_enable_access(pair, error))
        return give_up_direct(pair, error);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < ARRAY_SIZE(direct); i++)
        goes_on = measure_method(pair, &direct[i], link_copy_bytes(pair->links[0]), error);
    pair_disable_access(pair);
    return goes_on;
}

static bool measure_pair(struct job *job, struct endpoint *one, struct endpoint *other,
                         double fraction, struct error *error)
{
    const struct device *a = one->open.device, *b = other->open.device;
    struct gpu_pair pair = pair_of(job, one, other);
    if (!pair.links[0] || !pair.links[1] || (job->request->again && !pair_is_marked(&pair)))
        return true;

    job_step(job, pool_printf(job->report->pool, "%s and %s", a->id, b->id), NULL, fraction);
    bool goes_on = !pair_can_copy(&pair, error)
                       ? give_up_method(&pair, &staged, error) && give_up_direct(&pair, error)
                       : measure_method(&pair, &staged, PEER_PCIE_BYTES, error) &&
                             measure_direct(&pair, error);
    job_publish(job);
    return goes_on;
}

static bool measure_pairs(struct job *job, struct endpoint *endpoints, struct error *error)
{
    size_t count = job->device_count, done = 0;
    double pairs = (double)(count * (count - 1)) / 2;
    for (size_t one = 0; one < count; one++)
        for (size_t other = one + 1; other < count; other++)
            if (!measure_pair(job, &endpoints[one], &endpoints[other], (double)done++ / pairs,
                              error))
                return false;
    return true;
}

bool peer_job(struct job *job, struct error *error)
{
    struct endpoint_set set;
    bool finished = endpoint_set_open(&set, job, error);
    for (struct endpoint *each = set.items; finished && each < set.items + job->device_count;
         each++) {
        if (!each->open.session)
            continue;
        each->open.telemetry = telemetry_open(each->open.device);
        endpoint_add_host_buffer(each);
    }
    finished = finished && peer_measure_host_links(job, set.items, error) &&
               measure_pairs(job, set.items, error);
    endpoint_set_close(&set);
    return finished;
}

static void measure_all(struct run *run)
{
    run_on_all_gpus(run, peer_job);
}

static void steps(struct run *run)
{
    run_on_all_gpus(run, topology_job);
    topology_describe(run->report);
    if (run->request->measure_peers) {
        measure_all(run);
        run_again(run, measure_all);
    }
}

const struct procedure topo_procedure = {steps,
                                         .jobs = {{"topology", topology_job}, {"peers", peer_job}}};
