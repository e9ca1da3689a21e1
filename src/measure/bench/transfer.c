/* The driver's copies between host and device. */
#include "base/units.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/staging.h"
#include "measure/bench/workload.h"
#include "probe/numa.h"

#define SWEEP_BYTES_LEAST 64
#define WARM_UP_SAMPLES 4

static enum memory_kind host_memory_of(const struct measurement_kind *kind)
{
    if (text_equal(kind->id, KIND_LINK_H2D_WRITE_COMBINED))
        return MEMORY_WRITE_COMBINED;
    return kind->family == FAMILY_PAGEABLE ? MEMORY_PAGEABLE : MEMORY_PINNED;
}

/* A row of no direction copies to the GPU. */
static bool open_and_load(struct bench *bench, const struct measurement *row,
                          struct passage *passage, struct error *error)
{
    const struct measurement_kind *kind = measurement_kind(row->id);
    if (!passage_open(bench, host_memory_of(kind), passage, error))
        return false;

    passage->down_bytes = kind->direction == DIRECTION_BOTH      ? passage->bytes / 2
                          : kind->direction == DIRECTION_TO_HOST ? passage->bytes
                                                                 : 0;
    passage->up_bytes = passage->bytes - passage->down_bytes;
    return passage_load(bench, passage, error);
}

static bool queue_passage(struct session *session, const void *what, struct error *error)
{
    const struct passage *passage = what;
    struct copy up = {.to = passage->device, .from = passage->host, .bytes = passage->up_bytes};
    struct copy down = {.to = passage->host,
                        .from = passage->device,
                        .to_offset = up.bytes,
                        .from_offset = up.bytes,
                        .bytes = passage->down_bytes,
                        .queue = up.bytes ? QUEUE_SIDE : QUEUE_MAIN};
    return (!up.bytes || session->backend->copy(session, &up, error)) &&
           (!down.bytes || session->backend->copy(session, &down, error));
}

static bool measure_transfer(struct bench *bench, struct measurement *row, struct error *error)
{
    struct passage passage;
    struct work work = {.session = bench->session, .queue = queue_passage, .what = &passage};
    double run_s;
    if (!open_and_load(bench, row, &passage, error))
        return false;

    /* An idle link has trained down, and takes a moment to come back. */
    bool pageable = passage.host->kind == MEMORY_PAGEABLE;
    if ((!pageable && !bench_warm_up(bench, &work, WARM_UP_SAMPLES, UNKNOWN, error)) ||
        !bench_sample(bench, &work, row, &run_s, error) || !passage_check(bench, &passage, error))
        return false;

    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES,
                     (double)max_size(passage.up_bytes, passage.down_bytes), NULL);
    if (measurement_in(row->id, OF_HOST_LINK))
        facts_set_number(&row->conditions, CONDITION_NUMA_NODE,
                         numa_node_of_buffer(passage.host->host, passage.host->bytes), NULL);
    measurement_succeed(row, (double)passage.bytes / run_s);
    return true;
}

static double size_at_rate(const struct measurement *row, double rate)
{
    for (size_t i = 1; i < row->point_count; i++) {
        const struct point *below = row->series[i - 1], *above = row->series[i];
        if (below->value < rate && above->value >= rate)
            return below->x *
                   pow(above->x / below->x, (rate - below->value) / (above->value - below->value));
    }
    return UNKNOWN;
}

static bool measure_sweep(struct bench *bench, struct measurement *row, struct error *error)
{
    struct passage whole, part;
    struct work work = {.session = bench->session, .queue = queue_passage, .what = &part};
    double run_s = UNKNOWN;
    if (!open_and_load(bench, row, &whole, error))
        return false;

    row->x_label = "Copy size";
    row->x_unit = UNIT_BYTES;
    part = whole;
    for (size_t bytes = SWEEP_BYTES_LEAST; bytes < whole.bytes; bytes *= 2) {
        *(whole.up_bytes ? &part.up_bytes : &part.down_bytes) = bytes;
        if (!bench_sample_point(bench, &work, &run_s, error))
            return false;
        measurement_add_point(row, (double)bytes, (double)bytes / run_s);
    }

    part = whole;
    if (!bench_sample(bench, &work, row, &run_s, error) || !passage_check(bench, &whole, error))
        return false;
    double rate = (double)whole.bytes / run_s;
    measurement_add_point(row, (double)whole.bytes, rate);
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)whole.bytes, NULL);
    facts_set_number(&row->conditions, CONDITION_LATENCY, row->series[0]->x / row->series[0]->value,
                     NULL);
    facts_set_number(&row->conditions, CONDITION_HALF_RATE_BYTES, size_at_rate(row, rate / 2),
                     NULL);
    measurement_succeed(row, rate);
    return true;
}

struct overlap {
    const struct passage *passage;
    struct launch launch;
};

static bool queue_overlap(struct session *session, const void *what, struct error *error)
{
    const struct overlap *overlap = what;
    return queue_passage(session, overlap->passage, error) &&
           session->backend->launch(session, &overlap->launch, error);
}

static bool time_overlap(struct bench *bench, const struct passage *passage,
                         struct workload *workload, double copy_s, struct measurement *row,
                         struct error *error)
{
    struct overlap overlap = {passage, workload->launch};
    struct work kernel = work_of_launch(bench->session, &workload->launch);
    struct work both = {.session = bench->session, .queue = queue_overlap, .what = &overlap};
    double kernel_s, both_s;
    overlap.launch.queue = QUEUE_SIDE;
    if (!bench_sample_point(bench, &kernel, &kernel_s, error) || !workload_check(workload, error) ||
        !bench_sample(bench, &both, row, &both_s, error) || !workload_check(workload, error) ||
        !passage_check(bench, passage, error))
        return false;

    double hidden = (copy_s + kernel_s - both_s) / fmin(copy_s, kernel_s);
    measurement_succeed(row, fmin(fmax(hidden, 0), 1));
    return true;
}

static bool measure_overlap(struct bench *bench, struct measurement *row, struct error *error)
{
    struct passage passage;
    struct work copy = {.session = bench->session, .queue = queue_passage, .what = &passage};
    struct workload_request request = {.id = KIND_COMPUTE_FP32};
    if (!open_and_load(bench, row, &passage, error) ||
        !bench_sample_point(bench, &copy, &request.launch_s, error) ||
        !passage_load(bench, &passage, error))
        return false;

    struct workload *workload =
        workload_open(bench->session, bench->device, &request, bench->pool, error);
    bool measured =
        workload && time_overlap(bench, &passage, workload, request.launch_s, row, error);
    workload_close(workload);
    return measured;
}

bool measure_memcpy_by_host(struct bench *bench, struct measurement *row, struct error *error)
{
    struct session *session = bench->session;
    struct passage passage;
    if (!passage_open(bench, MEMORY_PAGEABLE, &passage, error))
        return false;

    size_t bytes = passage.up_bytes = min_size(passage.bytes, passage.device->bytes / 2);
    struct copy within = {
        .to = passage.device, .from = passage.device, .to_offset = bytes, .bytes = bytes};
    struct copy back = {
        .to = passage.host, .from = passage.device, .from_offset = bytes, .bytes = bytes};
    struct work work = work_of_copy(session, &within);
    double run_s;
    if (!passage_load(bench, &passage, error) || !queue_passage(session, &passage, error) ||
        !bench_sample(bench, &work, row, &run_s, error))
        return false;

    memset(passage.host->host, 0, bytes);
    if (!copy_and_wait(session, &back, error) ||
        !test_data_check(passage.host->host, bytes, passage.seed, error))
        return false;
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)bytes, NULL);
    measurement_succeed(row, 2 * (double)bytes / run_s);
    return true;
}

const struct benchmark transfer_benchmarks[] = {
    {KIND_TRANSFER_H2D_PINNED, measure_transfer, .traits = ON_HOST_LINK | IN_CHECK},
    {KIND_TRANSFER_D2H_PINNED, measure_transfer, .traits = ON_HOST_LINK | IN_CHECK},
    {KIND_TRANSFER_DUPLEX_PINNED, measure_transfer, .traits = ON_HOST_LINK | IN_CHECK},
    {KIND_TRANSFER_H2D_PAGEABLE, measure_transfer, .traits = ON_HOST_LINK | IN_CHECK},
    {KIND_TRANSFER_D2H_PAGEABLE, measure_transfer, .traits = ON_HOST_LINK | IN_CHECK},
    {KIND_LINK_H2D_SWEEP, measure_sweep, .traits = ON_HOST_LINK},
    {KIND_LINK_D2H_SWEEP, measure_sweep, .traits = ON_HOST_LINK},
    {KIND_LINK_H2D_WRITE_COMBINED, measure_transfer, .traits = ON_HOST_LINK},
    {0},
};

const struct benchmark overlap_benchmarks[] = {
    {KIND_LINK_OVERLAP, measure_overlap, .traits = ON_HOST_LINK},
    {0},
};
