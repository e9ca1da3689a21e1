/*
 * Every benchmark on small arrays, and then with its work spoilt, which its check must notice.
 *
 * A first run shows which benchmarks the device supports, and what each one times. Each then loses
 * half of that work, and gets the further faults that are listed here. Every fault that changes a
 * result must be noticed. Whether half a grid does is found by running both grids on the same data.
 */
#include "gpu/rig.h"

#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"

#define BENCHMARKS_MAX 128
#define TIMED_KERNELS_MAX 16
#define LARGE_COPY_BYTES (2 * MIB) /* smaller ones carry inputs and results for the checks */

enum fault { HALF_THE_GROUPS, HALF_OF_AN_ARGUMENT, FLIPPED_BIT, HALF_OF_A_COPY };

static const struct injected_fault {
    const char *id, *kernel; /* the start of its name; NULL for all that the benchmark times */
    enum fault fault;
    size_t argument;
} injected_faults[] = {
    {"memory.read", "memory_write", FLIPPED_BIT, 0},
    {"memory.write", "memory_write", FLIPPED_BIT, 0},
    {"memory.copy", "memory_verify", HALF_THE_GROUPS, 0},
    {"memory.scale", "memory_scale", FLIPPED_BIT, 0},
    {"memory.add", "memory_add", FLIPPED_BIT, 0},
    {"memory.dot", "memory_write", FLIPPED_BIT, 0},
    {"compute.fp32", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.fp32", "compute", FLIPPED_BIT, 0},
    {"compute.fp64", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.int32", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.int8", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"tensor.fp16", "tensor", HALF_OF_AN_ARGUMENT, 2},
    {"tensor.fp8", "tensor", FLIPPED_BIT, 0},
    {"tensor.sparse.int8", "tensor", HALF_OF_AN_ARGUMENT, 2},
    {"cache.shared", "shared", HALF_OF_AN_ARGUMENT, 2},
    {"cache.curve", "memory_write", FLIPPED_BIT, 0},
    {"latency.shared", "chase_shared", HALF_OF_AN_ARGUMENT, 2},
    {"latency.curve", "chase_memory", HALF_OF_AN_ARGUMENT, 2},
    {"latency.launch", "launch_empty", HALF_OF_AN_ARGUMENT, 1},
    {"pattern.plain", "access_copy", FLIPPED_BIT, 0},
    {"pattern.random", "access_random", HALF_THE_GROUPS, 0},
    {"pattern.random", "access_random", HALF_OF_AN_ARGUMENT, 3},
    {"pattern.occupancy", "access_looped", HALF_OF_AN_ARGUMENT, 2},
    {"pattern.banks", "shared_banks", HALF_OF_AN_ARGUMENT, 4},
    {"pattern.divergence", "access_divergent", FLIPPED_BIT, 0},
    {"roofline.fp32", "roofline_copy", HALF_OF_AN_ARGUMENT, 3},
};

static const struct effort small_effort = {.sample_s = 2e-4,
                                           .samples = 2,
                                           .point_samples = 1,
                                           .array_bytes_max = 2 * MIB,
                                           .transfer_bytes_max = 4 * MIB};
static const struct backend *real;
static const struct injected_fault *injected_fault;
static bool result_changed, timing;

/* What the first run showed, by the benchmark's index. */
static struct first_run {
    bool supported, times_copies;
    const char *timed_kernels[TIMED_KERNELS_MAX];
    size_t timed_count;
} first_runs[BENCHMARKS_MAX], *first_run;

static bool is_timed(const char *kernel)
{
    for (size_t i = 0; i < first_run->timed_count; i++)
        if (text_equal(first_run->timed_kernels[i], kernel))
            return true;
    return false;
}

static bool noted_start(struct session *session, struct error *error)
{
    timing = true;
    return real->start_timer(session, error);
}

static bool noted_stop(struct session *session, double *elapsed_s, struct error *error)
{
    timing = false;
    return real->stop_timer(session, elapsed_s, error);
}

static bool noted_launch(struct session *session, const struct launch *launch, struct error *error)
{
    if (timing && !is_timed(launch->kernel)) {
        assert_true(first_run->timed_count < TIMED_KERNELS_MAX);
        first_run->timed_kernels[first_run->timed_count++] =
            pool_strdup(rig.report->pool, launch->kernel);
    }
    return real->launch(session, launch, error);
}

static bool noted_copy(struct session *session, const struct copy *copy, struct error *error)
{
    first_run->times_copies |= timing;
    return real->copy(session, copy, error);
}

/* A back end copies to and from the device, and not between two buffers of the host. */
static char *contents_of(const struct buffer *buffer, struct pool *pool)
{
    char *contents = pool_alloc(pool, buffer->bytes);
    if (buffer->host)
        memcpy(contents, buffer->host, buffer->bytes);
    else
        assert_true(buffer_read(rig.session, buffer, 0, contents, buffer->bytes, NULL));
    return contents;
}

static void put_back(const struct buffer *buffer, const char *contents)
{
    if (buffer->host)
        memcpy(buffer->host, contents, buffer->bytes);
    else
        assert_true(buffer_write(rig.session, buffer, 0, contents, buffer->bytes, NULL));
}

/* Gives what a launch leaves in each of its buffers, and puts back what they held before. */
static void try_launch(const struct launch *launch, char *results[], struct pool *pool)
{
    const struct argument *arguments = launch->arguments;
    char *before[LAUNCH_MAX_ARGUMENTS] = {0};
    for (size_t i = 0; i < launch->argument_count; i++)
        before[i] = arguments[i].buffer ? contents_of(arguments[i].buffer, pool) : NULL;
    assert_true(real->launch(rig.session, launch, NULL) && real->finish(rig.session, NULL));
    for (size_t i = 0; i < launch->argument_count; i++)
        results[i] = before[i] ? contents_of(arguments[i].buffer, pool) : NULL;
    for (size_t i = 0; i < launch->argument_count; i++)
        if (before[i])
            put_back(arguments[i].buffer, before[i]);
}

/* A buffer that differs between two whole launches holds times, and no result. */
static bool results_differ(const struct launch *whole, const struct launch *spoilt)
{
    char *first[LAUNCH_MAX_ARGUMENTS] = {0}, *second[LAUNCH_MAX_ARGUMENTS] = {0};
    char *third[LAUNCH_MAX_ARGUMENTS] = {0};
    struct pool *pool = pool_new();
    assert_true(real->finish(rig.session, NULL));
    try_launch(whole, first, pool);
    try_launch(whole, second, pool);
    try_launch(spoilt, third, pool);

    bool differ = false;
    for (size_t i = 0; i < whole->argument_count; i++) {
        size_t bytes = first[i] ? whole->arguments[i].buffer->bytes : 0;
        differ |= bytes && memcmp(first[i], second[i], bytes) == 0 &&
                  memcmp(first[i], third[i], bytes) != 0;
    }
    pool_free(pool);
    return differ;
}

/* In the second copy of a workload's results where there is one, which no reference covers. */
static bool flip_a_bit(struct session *session, const struct buffer *buffer, struct error *error)
{
    size_t offset = buffer->bytes > 2 * KIB ? KIB + 4 : 0;
    uint32_t word = 0;
    if (!buffer_read(session, buffer, offset, &word, sizeof(word), error))
        return false;
    word ^= 1U << 30;
    return buffer_write(session, buffer, offset, &word, sizeof(word), error);
}

static bool spoilt_launch(struct session *session, const struct launch *launch, struct error *error)
{
    const char *kernel = injected_fault->kernel;
    if (injected_fault->fault == HALF_OF_A_COPY ||
        !(kernel ? text_starts(launch->kernel, kernel) : is_timed(launch->kernel)))
        return real->launch(session, launch, error);

    struct launch spoilt = *launch;
    if (injected_fault->fault == HALF_THE_GROUPS) {
        spoilt.groups = max_size(spoilt.groups / 2, 1);
        result_changed =
            result_changed || (spoilt.groups != launch->groups && results_differ(launch, &spoilt));
    }
    /* A tensor kernel takes at least one turn. */
    uint32_t *argument = &spoilt.arguments[injected_fault->argument].integer;
    if (injected_fault->fault == HALF_OF_AN_ARGUMENT)
        *argument = max_size(*argument / 2, text_equal(launch->kernel, "tensor"));
    return real->launch(session, &spoilt, error) &&
           (injected_fault->fault != FLIPPED_BIT ||
            flip_a_bit(session, launch->arguments[0].buffer, error));
}

static bool spoilt_copy(struct session *session, const struct copy *copy, struct error *error)
{
    struct copy spoilt = *copy;
    if (injected_fault->fault == HALF_OF_A_COPY && copy->bytes >= LARGE_COPY_BYTES)
        spoilt.bytes /= 2;
    return real->copy(session, &spoilt, error);
}

static struct bench new_bench(void)
{
    return (struct bench){.session = rig.session,
                          .device = rig.device,
                          .pool = rig.report->pool,
                          .effort = small_effort};
}

static bool applies(const struct benchmark *benchmark)
{
    return rig.session->backend != &cpu_backend || !(benchmark->traits & GPU_ONLY);
}

/* What some devices lack, or what arrays this small cannot show. */
static bool may_be_unsupported(const char *id)
{
    static const char *const optional[] = {"tensor.",         "compute.fp16",
                                           "compute.fp64",    "compute.int8",
                                           "cache.l",         "latency.memory",
                                           "latency.l1",      "latency.l2",
                                           "latency.l3",      "link.h2d.write_combined",
                                           "link.h2d.kernel", "link.d2h.kernel"};
    for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
        if (text_starts(id, optional[i]))
            return true;
    return false;
}

/* The arrays are made beforehand, so that the work of warming up is no benchmark's own. */
static bool measure_through(const struct backend *backend, const struct benchmark *benchmark,
                            struct bench *bench, bool with_arrays, struct error *error)
{
    struct measurement *row = measurements_add(&rig.device->measurements, benchmark->id);
    assert_true(!with_arrays || arrays_prepare(bench, error));
    rig.session->backend = backend;
    bool measured = benchmark_measure(benchmark, bench, row, error);
    rig.session->backend = real;
    assert_true(!measured || (row->status == STATUS_OK && row->value >= 0 && row->unit));
    return measured;
}

static void every_benchmark_gives_a_checked_figure(void **state)
{
    (void)state;
    real = rig.session->backend;
    struct backend noting = *real;
    noting.start_timer = noted_start;
    noting.stop_timer = noted_stop;
    noting.launch = noted_launch;
    noting.copy = noted_copy;

    struct bench bench = new_bench();
    const struct benchmark *benchmark;
    size_t failures = 0;
    for (size_t i = 0; (benchmark = benchmark_at(i)); i++) {
        assert_true(i < BENCHMARKS_MAX);
        struct error error = {0};
        if (!applies(benchmark))
            continue;
        first_run = &first_runs[i];
        first_run->supported = measure_through(&noting, benchmark, &bench, true, &error);
        if (!first_run->supported &&
            !(error.kind == ERROR_UNSUPPORTED && may_be_unsupported(benchmark->id))) {
            print_error("%s: %s\n", benchmark->id, error.message);
            failures++;
        }
    }
    benchmarks_finish(&bench);
    assert_int_equal(failures, 0);
}

/* Work that is spoilt must be called wrong, and work that came out the same must not. */
static bool is_judged_rightly(const struct benchmark *benchmark, const struct injected_fault *fault)
{
    struct backend spoilt = *real;
    spoilt.launch = spoilt_launch;
    spoilt.copy = spoilt_copy;
    injected_fault = fault;
    result_changed = fault->kernel || fault->fault == HALF_OF_A_COPY;

    struct bench bench = new_bench();
    struct error error = {0};
    bool measured = measure_through(&spoilt, benchmark, &bench, !fault->kernel, &error);
    benchmarks_finish(&bench);

    bool right = result_changed ? !measured && error.kind == ERROR_WRONG_RESULTS : measured;
    if (!right)
        print_error("%s misjudged fault %d: %s\n", benchmark->id, fault->fault, error.message);
    else if (!result_changed)
        print_message("%s: half the groups give the same results\n", benchmark->id);
    return right;
}

static void spoilt_work_gives_no_figure(void **state)
{
    (void)state;
    static const struct injected_fault half_the_groups = {.fault = HALF_THE_GROUPS},
                                       half_of_a_copy = {.fault = HALF_OF_A_COPY};
    const struct benchmark *benchmark;
    size_t tried = 0, right = 0, listed = 0;
    for (size_t i = 0; (benchmark = benchmark_at(i)); i++) {
        const struct injected_fault *faults[ARRAY_SIZE(injected_faults) + 2];
        size_t count = 0;
        first_run = &first_runs[i];
        for (size_t j = 0; j < ARRAY_SIZE(injected_faults); j++)
            if (text_equal(injected_faults[j].id, benchmark->id))
                faults[count++] = &injected_faults[j];
        listed += count;
        if (first_run->timed_count)
            faults[count++] = &half_the_groups;
        if (first_run->times_copies)
            faults[count++] = &half_of_a_copy;

        for (size_t j = 0; j < count && first_run->supported; j++, tried++)
            right += is_judged_rightly(benchmark, faults[j]);
    }
    print_message("%zu faults injected\n", tried);
    assert_int_equal(listed, ARRAY_SIZE(injected_faults));
    assert_true(tried > 0);
    assert_int_equal(right, tried);
}

static void the_copy_needs_no_kernel(void **state)
{
    (void)state;
    struct bench bench = new_bench();
    struct measurement *row = measurements_add(&rig.device->measurements, "memory.memcpy");
    struct error error = {0};
    bool measured = measure_memcpy_by_host(&bench, row, &error);
    benchmarks_finish(&bench);
    assert_string_equal(error.message, "");
    assert_true(measured && row->value > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_benchmark_gives_a_checked_figure),
        cmocka_unit_test(spoilt_work_gives_no_figure),
        cmocka_unit_test(the_copy_needs_no_kernel),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
