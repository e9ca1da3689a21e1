/* Ways of reaching memory that miss its peak, each against what makes it worse. */
#include "base/units.h"
#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/workload.h"
#include "model/maker.h"

#define WORD_BYTES sizeof(uint32_t)
#define RANDOM_SHARE 4 /* of the array that is read, since small chunks are slow */
#define WAYS_MAX 32
#define OCCUPANCY_GROUP_SIZE 128

/* Measures at one `x`, or gives an unknown rate where the device cannot have that. */
typedef bool rate_function(struct bench *bench, const struct arrays *arrays, size_t x, double *rate,
                           struct error *error);

static struct launch copying_words(const struct session *session, const struct arrays *arrays,
                                   size_t offset_bytes)
{
    size_t words = arrays->bytes / WORD_BYTES;
    struct launch launch = launch_over(session, &access_program, "access_copy", words);
    SET_ARGUMENTS(&launch, ARG_BUFFER(&arrays->c), ARG_BUFFER(&arrays->a), ARG_UINT(words),
                  ARG_UINT(offset_bytes / WORD_BYTES));
    return launch;
}

static bool measure_plain(struct bench *bench, struct measurement *row, struct error *error)
{
    struct launch launch = copying_words(bench->session, bench->arrays, 0);
    struct work work = work_of_launch(bench->session, &launch);
    return pattern_measure(bench, &work, &bench->arrays->c, ONLY(SEED_A), 2, row, error);
}

static bool misaligned_rate(struct bench *bench, const struct arrays *arrays, size_t offset_bytes,
                            double *rate, struct error *error)
{
    struct launch launch = copying_words(bench->session, arrays, offset_bytes);
    struct work work = work_of_launch(bench->session, &launch);
    if (!pattern_fill(bench, &arrays->c, SEED_SPOILT, error) ||
        !bench_sample_point(bench, &work, error))
        return false;
    *rate = 2 * (double)arrays->bytes / work.timing.run_s;
    return pattern_check(bench, &arrays->c, ONLY(SEED_A), error);
}

/* For a kernel that reads `count` elements and checks them as it goes. */
static bool reading_rate(struct bench *bench, const struct launch *launch, size_t count,
                         size_t element_bytes, double *rate, struct error *error)
{
    struct work work = work_of_launch(bench->session, launch);
    if (!tally_clear(bench, error) || !bench_sample_point(bench, &work, error))
        return false;
    *rate = (double)(count * element_bytes) / work.timing.run_s;
    return tally_check(bench, work.runs * beacons_within(count), error);
}

static bool strided_rate(struct bench *bench, const struct arrays *arrays, size_t stride,
                         double *rate, struct error *error)
{
    struct session *session = bench->session;
    size_t words = arrays->bytes / WORD_BYTES, count = words / stride;
    struct launch fill = launch_over(session, &access_program, "access_fill_words", words);
    struct launch read =
        launch_over(session, &access_program, "access_strided", count / STRIDE_LOADS);
    SET_ARGUMENTS(&fill, ARG_BUFFER(&arrays->c), ARG_UINT(words));
    SET_ARGUMENTS(&read, ARG_BUFFER(&arrays->c), ARG_BUFFER(&bench->tally), ARG_UINT(count),
                  ARG_UINT(stride));
    return session->backend->launch(session, &fill, error) &&
           reading_rate(bench, &read, count, WORD_BYTES, rate, error);
}

static bool random_rate(struct bench *bench, const struct arrays *arrays, size_t chunk_bytes,
                        double *rate, struct error *error)
{
    /* With only one checkpoint, a launch that stopped after it would pass for a whole one. */
    size_t count = max_size(arrays->vectors / RANDOM_SHARE,
                            min_size(arrays->vectors, (size_t)2 * BEACON_PERIOD));
    struct launch launch = launch_over(bench->session, &access_program, "access_random", count);
    SET_ARGUMENTS(&launch, ARG_BUFFER(&arrays->a), ARG_BUFFER(&bench->tally), ARG_UINT(count),
                  ARG_UINT(SEED_A), ARG_UINT(bits_for(chunk_bytes / VECTOR_BYTES)),
                  ARG_UINT(bits_for(arrays->bytes / chunk_bytes)));
    return reading_rate(bench, &launch, count, VECTOR_BYTES, rate, error);
}

static bool occupancy_rate(struct bench *bench, const struct arrays *arrays, size_t items_per_unit,
                           double *rate, struct error *error)
{
    const struct session *session = bench->session;
    size_t group_size = min_size(OCCUPANCY_GROUP_SIZE, session->max_group_size);
    struct launch launch = {.program = &access_program,
                            .kernel = "access_looped",
                            .groups = session->units * items_per_unit / group_size,
                            .group_size = group_size,
                            LAUNCH_ARGUMENTS(ARG_BUFFER(&arrays->a), ARG_BUFFER(&bench->tally),
                                             ARG_UINT(arrays->vectors), ARG_UINT(SEED_A))};
    *rate = UNKNOWN;
    return items_per_unit > max_size(session->items_per_unit, OCCUPANCY_GROUP_SIZE) ||
           reading_rate(bench, &launch, arrays->vectors, VECTOR_BYTES, rate, error);
}

struct access_pattern {
    const char *x_label, *x_unit;
    rate_function *rate;
    size_t count, xs[10];
};

/* clang-format off */
static const struct access_pattern
    strides = {"Stride in words", NULL, strided_rate, 6, {1, 2, 4, 8, 16, 32}},
    offsets = {"Offset", UNIT_BYTES, misaligned_rate, 7, {0, 4, 16, 32, 64, 96, 128}},
    chunks = {"Chunk size", UNIT_BYTES, random_rate, 10,
              {16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192}},
    occupancies = {"Threads per SM", NULL, occupancy_rate, 8,
                   {128, 256, 384, 512, 768, 1024, 1536, 2048}};
/* clang-format on */

static bool measure_pattern(struct bench *bench, struct measurement *row, struct error *error)
{
    const struct arrays *arrays = bench->arrays;
    const struct access_pattern *pattern = bench->variant;
    row->x_label = gpu_wording(bench->pool, bench->device, pattern->x_label);
    row->x_unit = pattern->x_unit;
    for (size_t i = 0; i < pattern->count; i++) {
        double rate;
        if (!pattern->rate(bench, arrays, pattern->xs[i], &rate, error))
            return false;
        if (known(rate))
            measurement_add_point(row, (double)pattern->xs[i], rate);
    }
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)arrays->bytes, NULL);
    succeed_with_worst_point(row);
    return true;
}

static bool add_ways(struct bench *bench, struct measurement *row, unsigned ways,
                     struct error *error)
{
    struct workload_request request = {row->id, bench->effort.sample_s, ways, TENSOR_BEST};
    struct workload *workload =
        workload_open(bench->session, bench->device, &request, bench->pool, error);
    if (!workload)
        return false;

    struct work work = work_of_launch(bench->session, &workload->launch);
    work.warm_run_s = request.launch_s;
    bool measured = bench_sample_point(bench, &work, error) && workload_check(workload, error);
    if (measured)
        measurement_add_point(row, ways, workload->work / work.timing.run_s);
    workload_close(workload);
    return measured;
}

static bool measure_ways(struct bench *bench, struct measurement *row, struct error *error)
{
    row->x_label = bench->variant;
    for (unsigned ways = 1; ways <= WAYS_MAX; ways *= 2)
        if (!add_ways(bench, row, ways, error))
            return false;
    succeed_with_worst_point(row);
    return true;
}

const struct benchmark pattern_benchmarks[] = {
    {KIND_PATTERN_PLAIN, measure_plain, .traits = GPU_ONLY | ON_ARRAYS},
    {KIND_PATTERN_STRIDE, measure_pattern, .traits = GPU_ONLY | ON_ARRAYS, .variant = &strides},
    {KIND_PATTERN_MISALIGNED, measure_pattern, .traits = GPU_ONLY | ON_ARRAYS, .variant = &offsets},
    {KIND_PATTERN_RANDOM, measure_pattern, .traits = GPU_ONLY | ON_ARRAYS, .variant = &chunks},
    {KIND_PATTERN_OCCUPANCY, measure_pattern, .traits = GPU_ONLY | ON_ARRAYS,
     .variant = &occupancies},
    {KIND_PATTERN_BANKS, measure_ways, .traits = GPU_ONLY, .variant = "Threads in one bank"},
    {KIND_PATTERN_DIVERGENCE, measure_ways, .traits = GPU_ONLY, .variant = "Paths taken"},
    {0},
};
