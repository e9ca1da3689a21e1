/* Every benchmark on small arrays, and then with its work spoilt, which its check must notice. */
#include "gpu/rig.h"

#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"

enum fault { HALF_THE_GROUPS, HALF_OF_AN_ARGUMENT, FLIPPED_BIT, HALF_OF_A_COPY };

static const struct injected_fault {
    const char *id, *kernel; /* the start of its name */
    enum fault fault;
    size_t argument;
} injected_faults[] = {
    {"memory.read", "memory_read", HALF_THE_GROUPS, 0},
    {"memory.read", "memory_write", FLIPPED_BIT, 0},
    {"memory.write", "memory_write", HALF_THE_GROUPS, 0},
    {"memory.write", "memory_write", FLIPPED_BIT, 0},
    {"memory.copy", "memory_copy", HALF_THE_GROUPS, 0},
    {"memory.copy", "memory_verify", HALF_THE_GROUPS, 0},
    {"memory.scale", "memory_scale", FLIPPED_BIT, 0},
    {"memory.add", "memory_add", FLIPPED_BIT, 0},
    {"memory.triad", "memory_triad", HALF_THE_GROUPS, 0},
    {"memory.dot", "memory_write", FLIPPED_BIT, 0},
    {"memory.dot", "memory_dot", HALF_THE_GROUPS, 0},
    {"memory.memcpy", NULL, HALF_OF_A_COPY, 0},
    {"compute.fp32", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.fp32", "compute", FLIPPED_BIT, 0},
    {"compute.fp64", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.fp16", "compute", HALF_THE_GROUPS, 0},
    {"compute.int32", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"compute.int8", "compute", HALF_OF_AN_ARGUMENT, 2},
    {"tensor.fp16", "tensor", HALF_OF_AN_ARGUMENT, 2},
    {"tensor.fp8", "tensor", FLIPPED_BIT, 0},
    {"tensor.int8", "tensor", HALF_THE_GROUPS, 0},
    {"cache.shared", "shared", HALF_OF_AN_ARGUMENT, 2},
    {"cache.curve", "cache_read", HALF_THE_GROUPS, 0},
    {"cache.curve", "memory_write", FLIPPED_BIT, 0},
    {"latency.shared", "chase_shared", HALF_OF_AN_ARGUMENT, 2},
    {"latency.curve", "chase_memory", HALF_OF_AN_ARGUMENT, 2},
    {"latency.launch", "launch_empty", HALF_OF_AN_ARGUMENT, 1},
    {"pattern.plain", "access_copy", FLIPPED_BIT, 0},
    {"pattern.misaligned", "access_copy", HALF_THE_GROUPS, 0},
    {"pattern.stride", "access_strided", HALF_THE_GROUPS, 0},
    {"pattern.random", "access_random", HALF_OF_AN_ARGUMENT, 3},
    {"pattern.occupancy", "access_looped", HALF_OF_AN_ARGUMENT, 2},
    {"pattern.banks", "shared_banks", HALF_OF_AN_ARGUMENT, 4},
    {"pattern.divergence", "access_divergent", FLIPPED_BIT, 0},
    {"roofline.fp32", "roofline_copy", HALF_OF_AN_ARGUMENT, 3},
    {"transfer.h2d.pinned", NULL, HALF_OF_A_COPY, 0},
    {"transfer.d2h.pageable", NULL, HALF_OF_A_COPY, 0},
    {"transfer.duplex.pinned", NULL, HALF_OF_A_COPY, 0},
    {"link.d2h.sweep", NULL, HALF_OF_A_COPY, 0},
    {"link.h2d.write_combined", NULL, HALF_OF_A_COPY, 0},
    {"link.h2d.kernel", "memory_read", HALF_THE_GROUPS, 0},
    {"link.overlap", NULL, HALF_OF_A_COPY, 0},
};

static const struct effort small_effort = {.sample_s = 2e-4,
                                           .samples = 2,
                                           .point_samples = 1,
                                           .array_bytes_max = 2 * MIB,
                                           .transfer_bytes_max = 4 * MIB};
static const struct backend *real;
static const struct injected_fault *injected_fault;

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
    struct launch spoilt = *launch;
    if (!injected_fault->kernel || !text_starts(launch->kernel, injected_fault->kernel))
        return real->launch(session, launch, error);

    if (injected_fault->fault == HALF_THE_GROUPS)
        spoilt.groups = max_size(spoilt.groups / 2, 1);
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
    if (injected_fault->fault == HALF_OF_A_COPY && copy->bytes >= 2 * MIB)
        spoilt.bytes /= 2;
    return real->copy(session, &spoilt, error);
}

static const struct benchmark *benchmark_of(const char *id)
{
    for (size_t i = 0; i < benchmark_count; i++)
        if (text_equal(benchmarks[i].id, id))
            return &benchmarks[i];
    fail_msg("%s is no benchmark", id);
    return NULL;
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

static void every_benchmark_gives_a_checked_figure(void **state)
{
    (void)state;
    struct bench bench = new_bench();
    size_t failures = 0;
    for (size_t i = 0; i < benchmark_count; i++) {
        struct measurement *row = measurements_add(&rig.device->measurements, benchmarks[i].id);
        struct error error = {0};
        if (!applies(&benchmarks[i]))
            continue;
        bool measured = benchmarks[i].measure(&bench, row, &error);
        bool sound = measured ? row->status == STATUS_OK && row->value >= 0 && row->unit
                              : error.kind == ERROR_UNSUPPORTED && may_be_unsupported(row->id);
        if (!sound)
            print_error("%s: %g, %s\n", row->id, row->value, error.message);
        failures += !sound;
    }
    benchmarks_finish(&bench);
    assert_int_equal(failures, 0);
}

static void spoilt_work_gives_no_figure(void **state)
{
    (void)state;
    struct backend spoilt = *rig.session->backend;
    size_t misses = 0, noticed = 0;
    real = rig.session->backend;
    spoilt.launch = spoilt_launch;
    spoilt.copy = spoilt_copy;

    for (injected_fault = injected_faults;
         injected_fault < injected_faults + ARRAY_SIZE(injected_faults); injected_fault++) {
        const struct benchmark *benchmark = benchmark_of(injected_fault->id);
        if (!applies(benchmark) ||
            (injected_fault->fault == HALF_THE_GROUPS && rig.session->units == 1 &&
             text_starts(injected_fault->id, "cache.")))
            continue;

        struct bench bench = new_bench();
        struct measurement *row = measurements_add(&rig.device->measurements, benchmark->id);
        struct error error = {0};
        rig.session->backend = &spoilt;
        bool measured = benchmark->measure(&bench, row, &error);
        rig.session->backend = real;
        benchmarks_finish(&bench);

        noticed += !measured && error.kind == ERROR_WRONG_RESULTS;
        if (measured || (error.kind != ERROR_WRONG_RESULTS && error.kind != ERROR_UNSUPPORTED)) {
            print_error("%s missed fault %d: %s\n", row->id, injected_fault->fault, error.message);
            misses++;
        }
    }
    assert_int_equal(misses, 0);
    assert_true(noticed >= ARRAY_SIZE(injected_faults) / 3);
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
