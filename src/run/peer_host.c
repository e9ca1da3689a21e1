#include "run/peer_host.h"

#include "probe/numa.h"
#include "run/again.h"
#include "run/telemetry.h"

#define TO_GPU "transfer.h2d.pinned"
#define TO_HOST "transfer.d2h.pinned"
#define FROM_AFAR "link.h2d.far_node"
#define TOGETHER "link.d2h.together"

static bool left_out(const struct station *station, bool again, const char *id)
{
    return again && !again_wanted(&station->device->measurements, id);
}

static struct flow host_flow(struct station *station, enum route route, const struct buffer *host)
{
    return (struct flow){.route = route, .station = station, .host = host, .bytes = host->bytes};
}

static void record(const struct flow *flow, struct measurement *row)
{
    flow_record(flow, (double)flow->bytes, row);
    facts_set_number(&row->conditions, CONDITION_NUMA_NODE,
                     numa_node_of_buffer(flow->host->host, flow->bytes), NULL);
}

static bool measure_alone(struct job *job, const char *id, struct flow flow, struct error *error)
{
    struct device *device = flow.station->device;
    struct measurement *row = flow_add_row(&device->measurements, id);
    if (!flow.bytes) {
        *error = flow.station->host_error;
        return flow_give_up(row, error);
    }

    struct telemetry *telemetry = telemetry_open(device);
    telemetry_begin(telemetry, true);
    bool measured = flows_measure(job, &flow, 1, error);
    telemetry_end(telemetry, &row->conditions);
    telemetry_close(telemetry);
    if (measured)
        record(&flow, row);
    return measured || flow_give_up(row, error);
}

/* There is no row on a machine of one node, nor where the buffer did not land on the far one. */
static bool measure_from_afar(struct job *job, struct station *station, struct error *error)
{
    double far = numa_farthest_node(facts_number(&station->device->facts, FACT_NUMA_NODE));
    struct buffer buffer;
    if (!known(far) || !station_pin(station, far, &buffer, NULL))
        return true;

    bool goes_on =
        numa_node_of_buffer(buffer.host, buffer.bytes) != far ||
        measure_alone(job, FROM_AFAR, host_flow(station, ROUTE_FROM_HOST, &buffer), error);
    station->session->backend->release(station->session, &buffer);
    return goes_on;
}

static bool measure_together(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    job_step(job, "all GPUs to the host at once", NULL, UNKNOWN);
    bool measured = flows_measure(job, flows, count, error), goes_on = true;
    for (size_t i = 0; i < count; i++) {
        struct measurement *row = flow_add_row(&flows[i].station->device->measurements, TOGETHER);
        if (flows[i].fault.kind != ERROR_NONE)
            goes_on &= flow_give_up(row, &flows[i].fault);
        else if (measured || error->kind == ERROR_WRONG_RESULTS)
            record(&flows[i], row);
        else
            goes_on &= flow_give_up(row, error);
    }
    job_publish(job);
    return goes_on;
}

bool peer_measure_host_links(struct job *job, struct station *stations, size_t count, bool again,
                             struct error *error)
{
    struct pool *pool = job->report->pool;
    struct flow *flows = NULL;
    size_t flow_count = 0;
    bool together = false;
    for (struct station *station = stations; station < stations + count; station++) {
        if (!station->session)
            continue;

        job_step(job, pool_printf(pool, "%s and the host", station->device->id), NULL, UNKNOWN);
        struct flow up = host_flow(station, ROUTE_TO_HOST, &station->host);
        struct flow down = host_flow(station, ROUTE_FROM_HOST, &station->host);
        bool goes_on =
            (left_out(station, again, TO_GPU) || measure_alone(job, TO_GPU, down, error)) &&
            (left_out(station, again, TO_HOST) || measure_alone(job, TO_HOST, up, error)) &&
            (left_out(station, again, FROM_AFAR) || measure_from_afar(job, station, error));
        job_publish(job);
        if (!goes_on)
            return fail_within(error, "%s", station->device->id);
        if (known(measurements_value(&station->device->measurements, TO_HOST)))
            POOL_PUSH(pool, flows, flow_count, up);
        together |= !left_out(station, again, TOGETHER);
    }
    return !together || flow_count < 2 || measure_together(job, flows, flow_count, error);
}
