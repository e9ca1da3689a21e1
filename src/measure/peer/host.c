/* The link from each GPU to the host: alone, from the farthest NUMA node, and all at once. */
#include "measure/again.h"
#include "measure/bench/buffers.h"
#include "measure/peer/peer.h"
#include "probe/numa.h"

#define TO_GPU KIND_TRANSFER_H2D_PINNED
#define TO_HOST KIND_TRANSFER_D2H_PINNED
#define FROM_FAR_NODE KIND_LINK_H2D_FAR_NODE
#define TOGETHER KIND_LINK_D2H_TOGETHER

static bool left_out(const struct endpoint *endpoint, const char *id)
{
    return endpoint->open.job->request->again &&
           !again_wanted(&endpoint->open.device->measurements, id);
}

static struct flow host_flow(struct endpoint *endpoint, enum route route, const struct buffer *host)
{
    return (struct flow){.route = route, .endpoint = endpoint, .host = host, .bytes = host->bytes};
}

static void record(const struct flow *flow, struct measurement *row)
{
    flow_record(flow, (double)flow->bytes, row);
    facts_set_number(&row->conditions, CONDITION_NUMA_NODE,
                     numa_node_of_buffer(flow->host->host, flow->bytes), NULL);
}

static bool measure_alone(const char *id, struct flow flow, struct error *error)
{
    const struct open_device *open = &flow.endpoint->open;
    struct measurement *row = row_add(&open->device->measurements, id);
    if (!flow.bytes) {
        *error = flow.endpoint->host_error;
        return row_fail(row, error);
    }

    telemetry_begin(open->telemetry, true);
    bool measured = flows_measure(open->job, &flow, 1, error);
    telemetry_end(open->telemetry, &row->conditions);
    if (measured)
        record(&flow, row);
    return measured || row_fail(row, error);
}

/* There is no row on a machine of one node, nor where the buffer did not land on the far one. */
static bool measure_from_far_node(struct endpoint *endpoint, struct error *error)
{
    double far = numa_farthest_node(facts_number(&endpoint->open.device->facts, FACT_NUMA_NODE));
    struct buffer buffer;
    if (!known(far) || !endpoint_pin(endpoint, far, &buffer, NULL))
        return true;

    bool goes_on =
        numa_node_of_buffer(buffer.host, buffer.bytes) != far ||
        measure_alone(FROM_FAR_NODE, host_flow(endpoint, ROUTE_FROM_HOST, &buffer), error);
    buffer_release(endpoint->open.session, &buffer);
    return goes_on;
}

static bool measure_together(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    job_step(job, "all GPUs to the host at once", NULL, UNKNOWN);
    bool measured = flows_measure(job, flows, count, error), goes_on = true;
    for (size_t i = 0; i < count; i++) {
        struct measurement *row = row_add(&flows[i].endpoint->open.device->measurements, TOGETHER);
        if (flows[i].fault.kind != ERROR_NONE)
            goes_on &= row_fail(row, &flows[i].fault);
        else if (measured || error->kind == ERROR_WRONG_RESULTS)
            record(&flows[i], row);
        else
            goes_on &= row_fail(row, error);
    }
    job_publish(job);
    return goes_on;
}

bool peer_measure_host_links(struct job *job, struct endpoint *endpoints, struct error *error)
{
    struct pool *pool = job->report->pool;
    struct flow *flows = NULL;
    size_t flow_count = 0;
    bool together = false;
    for (struct endpoint *endpoint = endpoints; endpoint < endpoints + job->device_count;
         endpoint++) {
        if (!endpoint->open.session)
            continue;

        job_step(job, pool_printf(pool, "%s and the host", endpoint->open.device->id), NULL,
                 UNKNOWN);
        struct flow up = host_flow(endpoint, ROUTE_TO_HOST, &endpoint->host);
        struct flow down = host_flow(endpoint, ROUTE_FROM_HOST, &endpoint->host);
        bool goes_on =
            (left_out(endpoint, TO_GPU) || measure_alone(TO_GPU, down, error)) &&
            (left_out(endpoint, TO_HOST) || measure_alone(TO_HOST, up, error)) &&
            (left_out(endpoint, FROM_FAR_NODE) || measure_from_far_node(endpoint, error));
        job_publish(job);
        if (!goes_on)
            return fail_within(error, "%s", endpoint->open.device->id);
        if (known(measurements_value(&endpoint->open.device->measurements, TO_HOST)))
            POOL_PUSH(pool, flows, flow_count, up);
        together |= !left_out(endpoint, TOGETHER);
    }
    return !together || flow_count < 2 || measure_together(job, flows, flow_count, error);
}
