/* Kernels that stream through memory: read, write and STREAM's five; and the driver's copy. */
#include <stdio.h>

#include "measure/bench/access.h"
#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"

#define SCALAR 2.0F /* a power of two keeps the results exact, fused or not */
#define LEAD_IN_PARTS 16
#define DOT_BYTES_CPU (32 * KIB)
#define DOT_TOLERANCE 1e-5 /* for each product in a sum; a product is 0.1 on average */
#define WORDS_BYTES (STREAM_WORDS * sizeof(float))

struct launch_shape {
    size_t item_bytes; /* of each array */
    size_t group_size;
};

/*
 * The first suits every device, and is all that a CPU gets: access.c searches for it. The last is
 * for STREAM's kernels alone.
 */
static const struct launch_shape stream_shapes[] = {
    {16, 256}, {16, 1024}, {32, 256}, {32, 1024}, {64, 256}, {64, 1024}, {WORDS_BYTES, 1024}};
static const struct launch_shape dot_shapes[] = {{512, 256}, {128, 256}, {128, 1024}, {512, 1024}};

struct streaming {
    const char *name;
    size_t vectors;
    struct launch launch; /* with its arguments */
    char kernel[32];
};

/* One of STREAM's kernels, which leaves a weighted sum of A and B in C. */
struct stream {
    const char *name;
    float weight_a, weight_b;
};

static const struct stream stream_copy = {"copy", 1, 0}, stream_scale = {"scale", SCALAR, 0},
                           stream_add = {"add", 1, 1}, stream_triad = {"triad", 1, SCALAR};

typedef void shape_function(struct streaming *streaming, struct launch_shape shape);

static void set_grid(struct streaming *streaming, struct launch_shape shape)
{
    size_t group_bytes = shape.item_bytes * shape.group_size;
    streaming->launch.group_size = shape.group_size;
    streaming->launch.groups = (streaming->vectors * VECTOR_BYTES + group_bytes - 1) / group_bytes;
}

static void shape_stream(struct streaming *streaming, struct launch_shape shape)
{
    (void)snprintf(streaming->kernel, sizeof(streaming->kernel),
                   shape.item_bytes == WORDS_BYTES ? "memory_%s_words" : "memory_%s_x%zu",
                   streaming->name, shape.item_bytes / VECTOR_BYTES);
    streaming->launch.kernel = streaming->kernel;
    set_grid(streaming, shape);
}

static void shape_dot(struct streaming *streaming, struct launch_shape shape)
{
    struct launch *launch = &streaming->launch;
    launch->arguments[launch->argument_count - 1] = ARG_UINT(shape.item_bytes / 2 / VECTOR_BYTES);
    set_grid(streaming, shape);
}

/* A part of the same launch goes first, which loads the kernel and keeps the device from waiting.
 */
static bool time_trial(struct session *session, const struct launch *launch, double *run_s,
                       struct error *error)
{
    struct work work = work_of_launch(session, launch);
    struct launch lead_in = *launch;
    lead_in.groups = max_size(launch->groups / LEAD_IN_PARTS, 1);
    return session->backend->launch(session, &lead_in, error) && time_runs(&work, 1, run_s, error);
}

/* Leaves the launch in the fastest shape. The figure comes from later runs, not from the trials. */
static bool search(struct bench *bench, struct streaming *streaming, shape_function *apply,
                   const struct launch_shape *shapes, size_t count, struct measurement *row,
                   struct error *error)
{
    struct session *session = bench->session;
    struct launch_shape best = shapes[0];
    double best_s = INFINITY;
    while (best.group_size > 1 && best.group_size > session->max_group_size)
        best.group_size /= 2;

    for (size_t i = 0; i < count && !session->is_cpu; i++) {
        if (shapes[i].group_size > session->max_group_size)
            continue;
        apply(streaming, shapes[i]);
        double run_s;
        if (!may_go_on(bench->open.job, error) ||
            !time_trial(session, &streaming->launch, &run_s, error)) {
            /* A group may be too large for the registers that this kernel needs. */
            if (i == 0 || error->kind == ERROR_DEVICE_LOST || error->kind == ERROR_CANCELLED)
                return false;
        } else if (run_s < best_s) {
            best = shapes[i];
            best_s = run_s;
        }
    }

    apply(streaming, best);
    if (!session->is_cpu)
        facts_set_text(&row->conditions, CONDITION_SHAPE,
                       pool_printf(bench->pool, "%zu threads a block, %zu bytes a thread",
                                   best.group_size, best.item_bytes),
                       NULL);
    return true;
}

static bool search_stream(struct bench *bench, struct streaming *streaming, struct measurement *row,
                          struct error *error)
{
    size_t count = ARRAY_SIZE(stream_shapes) - (streaming->launch.program != &stream_program);
    return search(bench, streaming, shape_stream, stream_shapes, count, row, error);
}

static bool read_pattern_a(struct bench *bench, const struct buffer *input, struct measurement *row,
                           struct error *error)
{
    size_t vectors = input->bytes / VECTOR_BYTES;
    struct streaming streaming = {"read", vectors, .launch.program = &memory_program};
    struct work work = work_of_launch(bench->session, &streaming.launch);
    SET_ARGUMENTS(&streaming.launch, ARG_BUFFER(input), ARG_BUFFER(&bench->tally),
                  ARG_UINT(vectors), ARG_UINT(SEED_A));
    return tally_clear(bench, error) && search_stream(bench, &streaming, row, error) &&
           tally_clear(bench, error) && bench_sample(bench, &work, row, error) &&
           tally_check(bench, work.runs * beacons_within(vectors), error) &&
           succeed_with_rate(row, input->bytes, 1, work.timing.run_s);
}

static bool write_pattern(struct bench *bench, const struct buffer *output, struct measurement *row,
                          struct error *error)
{
    struct streaming streaming = {"write", output->bytes / VECTOR_BYTES,
                                  .launch.program = &memory_program};
    struct work work = work_of_launch(bench->session, &streaming.launch);
    SET_ARGUMENTS(&streaming.launch, ARG_BUFFER(output), ARG_UINT(streaming.vectors),
                  ARG_UINT(SEED_WRITTEN));
    return search_stream(bench, &streaming, row, error) &&
           pattern_measure(bench, &work, output, ONLY(SEED_WRITTEN), 1, row, error);
}

static bool measure_read(struct bench *bench, struct measurement *row, struct error *error)
{
    return read_pattern_a(bench, &bench->arrays->a, row, error);
}

static bool measure_write(struct bench *bench, struct measurement *row, struct error *error)
{
    return write_pattern(bench, &bench->arrays->c, row, error);
}

static bool measure_stream(struct bench *bench, struct measurement *row, struct error *error)
{
    const struct arrays *arrays = bench->arrays;
    const struct stream *stream = bench->variant;
    struct traffic traffic = measurement_kind(row->id)->traffic;
    struct streaming streaming = {stream->name, arrays->vectors, .launch.program = &stream_program};
    struct work work = work_of_launch(bench->session, &streaming.launch);
    struct mixture due = {SEED_A, SEED_B, stream->weight_a, stream->weight_b};
    SET_ARGUMENTS(&streaming.launch, ARG_BUFFER(&arrays->c), ARG_BUFFER(&arrays->a),
                  ARG_BUFFER(&arrays->b), ARG_UINT(arrays->vectors), ARG_FLOAT(SCALAR));
    return search_stream(bench, &streaming, row, error) &&
           (!bench->session->is_native || access_search(bench, &streaming.launch, row, error)) &&
           pattern_measure(bench, &work, &arrays->c, due, traffic.reads + traffic.writes, row,
                           error);
}

/* Reads the sums that `dot` left in C, and compares them with sums of the patterns themselves. */
static bool check_dot(struct bench *bench, const struct arrays *arrays, const struct launch *dot,
                      struct error *error)
{
    struct session *session = bench->session;
    size_t bytes = dot->groups * sizeof(float), products = 4 * arrays->vectors / dot->groups;
    float *found = pool_alloc(bench->pool, bytes), *wanted = pool_alloc(bench->pool, bytes);
    struct launch expected = *dot;
    expected.kernel = "memory_dot_expected";
    expected.arguments[1] = ARG_UINT(SEED_A);
    expected.arguments[2] = ARG_UINT(SEED_B);
    if (!buffer_read(session, &arrays->c, 0, found, bytes, error) ||
        !pattern_fill(bench, &arrays->c, SEED_WRITTEN, error) ||
        !session->backend->launch(session, &expected, error) ||
        !buffer_read(session, &arrays->c, 0, wanted, bytes, error))
        return false;

    for (size_t i = 0; i < dot->groups; i++)
        if (!(fabsf(found[i] - wanted[i]) <= DOT_TOLERANCE * sqrt((double)products)))
            return fail(error, ERROR_WRONG_RESULTS, "a partial sum is %g, and %g was due", found[i],
                        wanted[i]);
    return true;
}

static bool measure_dot(struct bench *bench, struct measurement *row, struct error *error)
{
    const struct arrays *arrays = bench->arrays;
    struct streaming streaming = {
        .vectors = arrays->vectors,
        .launch = {.program = &stream_program,
                   .kernel = "memory_dot",
                   LAUNCH_ARGUMENTS(ARG_BUFFER(&arrays->c), ARG_BUFFER(&arrays->a),
                                    ARG_BUFFER(&arrays->b), ARG_UINT(arrays->vectors),
                                    ARG_UINT(0))}};
    struct work work = work_of_launch(bench->session, &streaming.launch);
    const struct launch_shape native = {DOT_BYTES_CPU, 1};
    bool is_native = bench->session->is_native;
    return search(bench, &streaming, shape_dot, is_native ? &native : dot_shapes,
                  is_native ? 1 : ARRAY_SIZE(dot_shapes), row, error) &&
           pattern_fill(bench, &arrays->c, SEED_SPOILT, error) &&
           bench_sample(bench, &work, row, error) &&
           check_dot(bench, arrays, &streaming.launch, error) &&
           succeed_with_rate(row, arrays->bytes, 2, work.timing.run_s);
}

static bool measure_memcpy(struct bench *bench, struct measurement *row, struct error *error)
{
    if (!arrays_prepare(bench, error)) {
        bool lacks_kernels = error->kind == ERROR_UNSUPPORTED || error->kind == ERROR_FAILED;
        return lacks_kernels && measure_memcpy_by_host(bench, row, error);
    }
    const struct arrays *arrays = bench->arrays;
    struct copy copy = {.to = &arrays->c, .from = &arrays->a, .bytes = arrays->bytes};
    struct work work = work_of_copy(bench->session, &copy);
    return pattern_measure(bench, &work, &arrays->c, ONLY(SEED_A), 2, row, error);
}

bool measure_mapped(struct bench *bench, struct measurement *row, struct error *error)
{
    bool reading = text_equal(row->id, KIND_LINK_H2D_KERNEL);
    struct buffer mapped;
    if (!buffer_allocate(bench->session, MEMORY_MAPPED, bench->effort.transfer_bytes_max, MIB,
                         &mapped, error))
        return false;
    bool measured = reading ? pattern_fill(bench, &mapped, SEED_A, error) &&
                                  read_pattern_a(bench, &mapped, row, error)
                            : write_pattern(bench, &mapped, row, error);
    bench->session->backend->finish(bench->session, NULL);
    buffer_release(bench->session, &mapped);
    return measured;
}

const struct benchmark memory_benchmarks[] = {
    {KIND_MEMORY_READ, measure_read, .traits = IN_CHECK | ON_ARRAYS},
    {KIND_MEMORY_WRITE, measure_write, .traits = IN_CHECK | ON_ARRAYS},
    {KIND_MEMORY_COPY, measure_stream, IN_CHECK | ON_ARRAYS, &stream_copy, &stream_program},
    {KIND_MEMORY_SCALE, measure_stream, IN_CHECK | ON_ARRAYS, &stream_scale, &stream_program},
    {KIND_MEMORY_ADD, measure_stream, IN_CHECK | ON_ARRAYS, &stream_add, &stream_program},
    {KIND_MEMORY_TRIAD, measure_stream, IN_CHECK | ON_ARRAYS, &stream_triad, &stream_program},
    {KIND_MEMORY_DOT, measure_dot, IN_CHECK | ON_ARRAYS, .program = &stream_program},
    {KIND_MEMORY_MEMCPY, measure_memcpy, .traits = IN_CHECK},
    {0},
};
