/* The driver's copies between host and device. No kernel checks them, so old cards work too. */
#include "base/units.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/test_data.h"
#include "measure/bench/workload.h"
#include "probe/numa.h"

#define SWEEP_BYTES_LEAST 64
#define WARM_UP_SAMPLES 4
#define BYTES_LEAST MIB
#define PAGEABLE_BYTES_MAX (32 * MIB) /* such copies are slow, and no faster when larger */
#define FAST_HOST_SHARE 0.75 /* of the link's peak, which a sound host reaches with any buffer */
#define OTHER_BUFFERS 2

struct staging {
    struct buffer device, host[MEMORY_PAGEABLE + 1];
    struct buffer others[OTHER_BUFFERS]; /* pinned, and held from one race to the next */
    uint64_t loads;
};

/* The first `up_bytes` of both buffers go to the device, and the next `down_bytes` come back. */
struct transfer {
    const struct buffer *host, *device;
    size_t bytes; /* that both buffers have */
    size_t up_bytes, down_bytes;
    uint64_t seed;
};

/* Sets the buffers and `bytes`, and allocates what is not there yet. */
static bool transfer_open(struct bench *bench, enum memory_kind memory, struct transfer *transfer,
                          struct error *error)
{
    struct session *session = bench->session;
    if (!bench->staging)
        bench->staging = pool_alloc(bench->pool, sizeof(*bench->staging));
    struct buffer *device = &bench->staging->device, *host = &bench->staging->host[memory];

    size_t bytes =
        power_of_two_within(min_size(bench->effort.transfer_bytes_max, session->max_buffer_bytes));
    if (!device->bytes &&
        !buffer_allocate(session, MEMORY_DEVICE, bytes, BYTES_LEAST, device, error))
        return false;
    bytes = memory == MEMORY_PAGEABLE ? min_size(device->bytes, PAGEABLE_BYTES_MAX) : device->bytes;
    if (!host->bytes && !buffer_allocate(session, memory, bytes, BYTES_LEAST, host, error))
        return false;
    *transfer = (struct transfer){.host = host, .device = device, .bytes = host->bytes};
    return true;
}

static struct copy copy_between(const struct buffer *to, const struct buffer *from, size_t offset,
                                size_t bytes)
{
    return (struct copy){
        .to = to, .from = from, .to_offset = offset, .from_offset = offset, .bytes = bytes};
}

/* Puts new data at the start of each direction, and none at its end. */
static bool transfer_load(struct bench *bench, struct transfer *transfer, struct error *error)
{
    char *data = transfer->host->host;
    transfer->seed = ++bench->staging->loads << 40;
    test_data_fill(data, transfer->up_bytes + transfer->down_bytes, transfer->seed);
    if (!transfer->down_bytes)
        return true;

    struct copy up =
        copy_between(transfer->device, transfer->host, transfer->up_bytes, transfer->down_bytes);
    if (!copy_and_wait(bench->session, &up, error))
        return false;
    test_data_clear(data + transfer->up_bytes, transfer->down_bytes);
    return true;
}

/* Compares every byte at the end of each direction. */
static bool transfer_check(struct bench *bench, const struct transfer *transfer,
                           struct error *error)
{
    /* The CPU takes seconds to read write-combined memory. */
    struct transfer readable = *transfer;
    if (transfer->host->kind == MEMORY_WRITE_COMBINED &&
        !transfer_open(bench, MEMORY_PINNED, &readable, error))
        return false;

    size_t up_bytes = min_size(transfer->up_bytes, readable.bytes);
    struct copy back = copy_between(readable.host, transfer->device, 0, up_bytes);
    test_data_clear(readable.host->host, up_bytes);
    return (!up_bytes || copy_and_wait(bench->session, &back, error)) &&
           test_data_check(readable.host->host, up_bytes + transfer->down_bytes, transfer->seed,
                           error);
}

static void release_others(struct bench *bench)
{
    for (size_t i = 0; bench->staging && i < OTHER_BUFFERS; i++)
        buffer_release(bench->session, &bench->staging->others[i]);
}

void staging_release(struct bench *bench)
{
    struct staging *staging = bench->staging;
    if (!staging)
        return;
    release_others(bench);
    buffer_release(bench->session, &staging->device);
    for (size_t i = 0; i < ARRAY_SIZE(staging->host); i++)
        buffer_release(bench->session, &staging->host[i]);
    bench->staging = NULL;
}

static enum memory_kind host_memory_of(const struct measurement_kind *kind)
{
    if (text_equal(kind->id, KIND_LINK_H2D_WRITE_COMBINED))
        return MEMORY_WRITE_COMBINED;
    return kind->family == FAMILY_PAGEABLE ? MEMORY_PAGEABLE : MEMORY_PINNED;
}

/* A row of no direction copies to the GPU. */
static bool open_and_load(struct bench *bench, const struct measurement *row,
                          struct transfer *transfer, struct error *error)
{
    const struct measurement_kind *kind = measurement_kind(row->id);
    if (kind->family != FAMILY_PINNED)
        release_others(bench);
    if (!transfer_open(bench, host_memory_of(kind), transfer, error))
        return false;

    transfer->down_bytes = kind->direction == DIRECTION_BOTH      ? transfer->bytes / 2
                           : kind->direction == DIRECTION_TO_HOST ? transfer->bytes
                                                                  : 0;
    transfer->up_bytes = transfer->bytes - transfer->down_bytes;
    return transfer_load(bench, transfer, error);
}

static bool queue_transfer(struct session *session, const void *what, struct error *error)
{
    const struct transfer *transfer = what;
    struct copy up = {.to = transfer->device, .from = transfer->host, .bytes = transfer->up_bytes};
    struct copy down =
        copy_between(transfer->host, transfer->device, up.bytes, transfer->down_bytes);
    down.queue = up.bytes ? QUEUE_SIDE : QUEUE_MAIN;
    return (!up.bytes || session->backend->copy(session, &up, error)) &&
           (!down.bytes || session->backend->copy(session, &down, error));
}

static void swap_buffers(struct buffer *one, struct buffer *other)
{
    struct buffer kept = *one;
    *one = *other;
    *other = kept;
}

/*
 * Where the host holds copies back, their rate differs by a tenth with the pages that a buffer got.
 * So a few buffers race, as launch shapes do, and the figure comes from later runs of the winner.
 */
static bool race_buffers(struct bench *bench, struct transfer *transfer, struct work *work,
                         struct measurement *row, struct error *error)
{
    struct buffer *used = &bench->staging->host[MEMORY_PINNED];
    double best_s = work->warm_run_s;
    if (!((double)transfer->bytes / best_s <
          FAST_HOST_SHARE * device_peak(bench->device, PEAK_HOST_LINK)))
        return true;

    size_t count = 0;
    for (; count < OTHER_BUFFERS; count++) {
        struct buffer *other = &bench->staging->others[count];
        if (!other->bytes &&
            !buffer_allocate(bench->session, MEMORY_PINNED, used->bytes, used->bytes, other, NULL))
            break;
        swap_buffers(used, other);
        work->warm_run_s = best_s;
        if (!bench_sample_point(bench, work, error))
            return false;
        if (work->timing.run_s < best_s)
            best_s = work->timing.run_s;
        else
            swap_buffers(used, other);
    }
    if (count)
        facts_set_text(&row->conditions, CONDITION_SHAPE,
                       pool_printf(bench->pool, "the fastest of %zu host buffers", count + 1),
                       NULL);
    return transfer_load(bench, transfer, error);
}

static bool measure_transfer(struct bench *bench, struct measurement *row, struct error *error)
{
    struct transfer transfer;
    struct work work = {.session = bench->session, .queue = queue_transfer, .what = &transfer};
    if (!open_and_load(bench, row, &transfer, error))
        return false;

    /* An idle link has trained down, and takes a moment to come back. */
    work.is_host_work = transfer.host->kind == MEMORY_PAGEABLE;
    if ((!work.is_host_work && !bench_warm_up(bench, &work, WARM_UP_SAMPLES, UNKNOWN, error)) ||
        (measurement_kind(row->id)->family == FAMILY_PINNED &&
         !race_buffers(bench, &transfer, &work, row, error)) ||
        !bench_sample(bench, &work, row, error) || !transfer_check(bench, &transfer, error))
        return false;

    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES,
                     (double)max_size(transfer.up_bytes, transfer.down_bytes), NULL);
    if (measurement_in(row->id, OF_HOST_LINK))
        facts_set_number(&row->conditions, CONDITION_NUMA_NODE,
                         numa_node_of_buffer(transfer.host->host, transfer.host->bytes), NULL);
    measurement_succeed(row, (double)transfer.bytes / work.timing.run_s);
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
    struct transfer whole, part;
    struct work work = {.session = bench->session, .queue = queue_transfer, .what = &part};
    if (!open_and_load(bench, row, &whole, error))
        return false;

    row->x_label = "Copy size";
    row->x_unit = UNIT_BYTES;
    part = whole;
    for (size_t bytes = SWEEP_BYTES_LEAST; bytes < whole.bytes; bytes *= 2) {
        *(whole.up_bytes ? &part.up_bytes : &part.down_bytes) = bytes;
        if (!bench_sample_point(bench, &work, error))
            return false;
        measurement_add_point(row, (double)bytes, (double)bytes / work.timing.run_s);
    }

    part = whole;
    if (!bench_sample(bench, &work, row, error) || !transfer_check(bench, &whole, error))
        return false;
    double rate = (double)whole.bytes / work.timing.run_s;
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
    const struct transfer *transfer;
    struct launch launch;
};

static bool queue_overlap(struct session *session, const void *what, struct error *error)
{
    const struct overlap *overlap = what;
    return queue_transfer(session, overlap->transfer, error) &&
           session->backend->launch(session, &overlap->launch, error);
}

static bool time_overlap(struct bench *bench, const struct transfer *transfer,
                         struct workload *workload, double copy_s, struct measurement *row,
                         struct error *error)
{
    struct overlap overlap = {transfer, workload->launch};
    struct work kernel = work_of_launch(bench->session, &workload->launch);
    struct work both = {.session = bench->session, .queue = queue_overlap, .what = &overlap};
    overlap.launch.queue = QUEUE_SIDE;
    if (!bench_sample_point(bench, &kernel, error) || !workload_check(workload, error) ||
        !bench_sample(bench, &both, row, error) || !workload_check(workload, error) ||
        !transfer_check(bench, transfer, error))
        return false;

    double kernel_s = kernel.timing.run_s;
    double hidden = (copy_s + kernel_s - both.timing.run_s) / fmin(copy_s, kernel_s);
    measurement_succeed(row, fmin(fmax(hidden, 0), 1));
    return true;
}

static bool measure_overlap(struct bench *bench, struct measurement *row, struct error *error)
{
    struct transfer transfer;
    struct work copy = {.session = bench->session, .queue = queue_transfer, .what = &transfer};
    if (!open_and_load(bench, row, &transfer, error) || !bench_sample_point(bench, &copy, error) ||
        !transfer_load(bench, &transfer, error))
        return false;

    struct workload_request request = {KIND_COMPUTE_FP32, .launch_s = copy.timing.run_s};
    struct workload *workload =
        workload_open(bench->session, bench->device, &request, bench->pool, error);
    bool measured =
        workload && time_overlap(bench, &transfer, workload, request.launch_s, row, error);
    workload_close(workload);
    return measured;
}

bool measure_memcpy_by_host(struct bench *bench, struct measurement *row, struct error *error)
{
    struct session *session = bench->session;
    struct transfer transfer;
    if (!transfer_open(bench, MEMORY_PAGEABLE, &transfer, error))
        return false;

    size_t bytes = transfer.up_bytes = min_size(transfer.bytes, transfer.device->bytes / 2);
    struct copy within = {
        .to = transfer.device, .from = transfer.device, .to_offset = bytes, .bytes = bytes};
    struct copy back = {
        .to = transfer.host, .from = transfer.device, .from_offset = bytes, .bytes = bytes};
    struct work work = work_of_copy(session, &within);
    if (!transfer_load(bench, &transfer, error) || !queue_transfer(session, &transfer, error) ||
        !bench_sample(bench, &work, row, error))
        return false;

    test_data_clear(transfer.host->host, bytes);
    if (!copy_and_wait(session, &back, error) ||
        !test_data_check(transfer.host->host, bytes, transfer.seed, error))
        return false;
    return succeed_with_rate(row, bytes, 2, work.timing.run_s);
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
    {KIND_LINK_H2D_KERNEL, measure_mapped, .traits = ON_HOST_LINK},
    {KIND_LINK_D2H_KERNEL, measure_mapped, .traits = ON_HOST_LINK},
    {KIND_LINK_OVERLAP, measure_overlap, .traits = ON_HOST_LINK},
    {0},
};
