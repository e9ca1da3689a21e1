/* Each native kernel on each path that this CPU runs, against plain C, at sizes that end
 * mid-register. */
#include "check.h"

#include "backend/cpu/kernels.h"
#include "measure/bench/access.h"
#include "measure/bench/workload.h"

#define COUNT (2 * BEACON_PERIOD + 4 * 67 + 3)
#define BEACONS 3
#define SEED_A (TAG_MASK - 1000) /* the tags wrap */
#define SEED_B 77

static const struct cpu_path *path;
static struct session *session;
static struct buffer a, b, out, counters;
static struct error error;

#define RUN(name, items, ...)                                                                      \
    assert_true(cpu_backend.launch(                                                                \
        session, &(struct launch){NULL, name, items, 1, LAUNCH_ARGUMENTS(__VA_ARGS__)}, &error))

static uint32_t *words_of(const struct buffer *buffer)
{
    return buffer->host;
}

static float real_at(const struct buffer *buffer, size_t index)
{
    float real;
    memcpy(&real, words_of(buffer) + index, sizeof(real));
    return real;
}

static void assert_tally(uint32_t proofs, uint32_t errors)
{
    assert_int_equal(words_of(&counters)[TALLY_PROOFS], proofs);
    assert_int_equal(words_of(&counters)[TALLY_ERRORS], errors);
    memset(counters.host, 0, counters.bytes);
}

static void write_pattern(struct buffer *buffer, uint32_t seed)
{
    RUN("memory_write_x1", COUNT + 9, ARG_BUFFER(buffer), ARG_UINT(COUNT), ARG_UINT(seed));
}

static int open_path(void **state)
{
    (void)state;
    session = cpu_open_path(path, &error);
    assert_non_null(session);
    struct buffer *arrays[] = {&a, &b, &out};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        assert_true(cpu_backend.allocate(session, MEMORY_DEVICE, (COUNT + 1) * VECTOR_BYTES,
                                         arrays[i], &error));
    assert_true(cpu_backend.allocate(session, MEMORY_DEVICE, 8, &counters, &error));
    write_pattern(&a, SEED_A);
    write_pattern(&b, SEED_B);
    return 0;
}

static int close_path(void **state)
{
    (void)state;
    struct buffer *buffers[] = {&a, &b, &out, &counters};
    for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
        cpu_backend.release(session, buffers[i]);
    cpu_backend.close(session);
    return 0;
}

static void write_gives_the_pattern_and_stops_at_the_end(void **state)
{
    (void)state;
    for (uint32_t i = 0; i < 4 * COUNT; i++)
        assert_int_equal(words_of(&a)[i], pattern_word(SEED_A, i / 4, i % 4));
    assert_int_equal(words_of(&a)[4 * COUNT], 0);
}

static void read_a(void)
{
    RUN("memory_read_x1", COUNT, ARG_BUFFER(&a), ARG_BUFFER(&counters), ARG_UINT(COUNT),
        ARG_UINT(SEED_A));
}

static void read_sees_a_flipped_bit_in_any_lane(void **state)
{
    (void)state;
    read_a();
    assert_tally(BEACONS, 0);

    for (size_t lane = 0; lane < 16; lane++)
        words_of(&a)[4096 * (lane + 1) + lane] ^= 1U << 2 * lane;
    words_of(&a)[4 * COUNT - 1] ^= 1;
    read_a();
    assert_tally(BEACONS, 17);
}

static void a_beacon_without_its_mark_is_no_proof(void **state)
{
    (void)state;
    words_of(&a)[4 * BEACON_PERIOD] ^= BEACON_MARK;
    read_a();
    assert_tally(BEACONS - 1, 0);
}

static void verify(float weight_a, float weight_b)
{
    RUN("memory_verify", COUNT, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(COUNT),
        ARG_UINT(SEED_A), ARG_UINT(SEED_B), ARG_FLOAT(weight_a), ARG_FLOAT(weight_b));
}

static void streams_are_exact_and_verify_counts_errors(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        float weight_a, weight_b;
    } streams[] = {{"memory_copy_x1", 1, 0},
                   {"memory_scale_x1", 4, 0},
                   {"memory_add_x1", 1, 1},
                   {"memory_triad_x1", 1, 4}};

    for (size_t k = 0; k < ARRAY_SIZE(streams); k++) {
        float weight_a = streams[k].weight_a, weight_b = streams[k].weight_b;
        words_of(&out)[4 * COUNT] = 1;
        RUN(streams[k].kernel, COUNT, ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b),
            ARG_UINT(COUNT), ARG_FLOAT(4));
        for (size_t i = 0; i < 4 * COUNT; i++)
            assert_true(real_at(&out, i) == weight_a * real_at(&a, i) + weight_b * real_at(&b, i));
        assert_int_equal(words_of(&out)[4 * COUNT], 1);
        verify(weight_a, weight_b);
        assert_tally(BEACONS, 0);

        words_of(&out)[1] ^= 1;
        words_of(&out)[5003] ^= 1;
        words_of(&out)[4 * COUNT - 2] ^= 1;
        verify(weight_a, weight_b);
        assert_tally(BEACONS - 1, 3);
    }
}

static void every_access_pattern_does_each_vector_whole_and_in_parts(void **state)
{
    (void)state;
    struct launch triad = {NULL, "memory_triad_x1", COUNT, 1,
                           LAUNCH_ARGUMENTS(ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b),
                                            ARG_UINT(COUNT), ARG_FLOAT(4))};
    for (size_t i = 0; i < cpu_access_count; i++) {
        for (size_t parts = 0; parts <= 3; parts += 3) {
            memset(out.host, 0xFF, out.bytes);
            triad.access = cpu_accesses[i];
            triad.access.parts = parts;
            for (; triad.access.part < max_size(parts, 1); triad.access.part++) {
                assert_true(isnan(real_at(&out, 4 * COUNT - 1)));
                assert_true(cpu_backend.launch(session, &triad, &error));
            }
            assert_int_equal(words_of(&out)[4 * COUNT], UINT32_MAX);
            verify(1, 4);
            assert_tally(BEACONS, 0);
        }
    }
}

static void dot_is_right_and_equals_its_prediction(void **state)
{
    (void)state;
    static const uint32_t turn_counts[] = {1, 32, 75, 1024};
    for (size_t k = 0; k < ARRAY_SIZE(turn_counts); k++) {
        uint32_t turns = turn_counts[k], groups = 41, count = groups * 2 * turns;
        float found[41];
        RUN("memory_dot", groups + 1, ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b),
            ARG_UINT(count), ARG_UINT(turns));
        memcpy(found, out.host, sizeof(found));
        for (size_t group = 0; group < groups; group++) {
            double sum = 0;
            for (size_t i = group * 8 * turns; i < (group + 1) * 8 * turns; i++)
                sum += (double)real_at(&a, i) * real_at(&b, i);
            assert_true(fabs(found[group] - sum) < 1e-3);
        }

        memset(out.host, 0, sizeof(found));
        RUN("memory_dot_expected", groups + 1, ARG_BUFFER(&out), ARG_UINT(SEED_A), ARG_UINT(SEED_B),
            ARG_UINT(count), ARG_UINT(turns));
        assert_memory_equal(out.host, found, sizeof(found));
        assert_int_equal(words_of(&out)[groups], 0);
    }
}

#define ITEMS (2 * ROTATE_PERIOD + 5)
#define TURNS 3
#define ANGLE ROTATE_FACTOR

static void rotate(double *x, double *y, size_t steps)
{
    for (; steps > 0; steps--) {
        *x += ANGLE * *y;
        *y -= ANGLE * *x;
    }
}

static double rotated_sum(unsigned item)
{
    double sum = 0;
    for (unsigned k = 0; k < ROTATE_PAIRS; k++) {
        double x = rotate_start(item, 2 * k), y = rotate_start(item, 2 * k + 1);
        rotate(&x, &y, TURNS * ROTATE_STEPS);
        sum += x + y;
    }
    return sum;
}

static void floating_point_kernels_take_every_step(void **state)
{
    (void)state;
    RUN("compute_fp32", ITEMS, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(TURNS),
        ARG_FLOAT(ANGLE), ARG_FLOAT(-ANGLE));
    for (unsigned item = 0; item < ITEMS; item++)
        assert_true(fabs(real_at(&out, item) - rotated_sum(item)) < 1e-2);
    assert_int_equal(words_of(&out)[ITEMS], 0);

    RUN("compute_fp64", ITEMS, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(TURNS));
    for (unsigned item = 0; item < ITEMS; item++)
        assert_true(fabs(((double *)out.host)[item] - rotated_sum(item)) < 1e-10);
}

/* Paths with few registers take two steps at once, which rounds differently. */
static void a_long_launch_stays_within_the_tolerance(void **state)
{
    (void)state;
    static const char *const ids[] = {"compute.fp32", "compute.fp64"};
    struct pool *pool = pool_new();
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        struct workload_request request = {.id = ids[i], .launch_s = 0.05};
        struct workload *workload = workload_open(session, NULL, &request, pool, &error);
        assert_non_null(workload);
        assert_true(cpu_backend.launch(session, &workload->launch, &error));
        assert_true(workload_check(workload, &error));
        workload_close(workload);
    }
    pool_free(pool);
}

static void the_integer_kernel_wraps(void **state)
{
    (void)state;
    RUN("compute_int32", ITEMS, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(TURNS),
        ARG_UINT(12345), ARG_UINT(0x87654321));
    for (unsigned item = 0; item < ITEMS; item++) {
        uint32_t sum = 0;
        for (unsigned k = 0; k < ROTATE_PAIRS; k++) {
            uint32_t x = rotate_start(item, 2 * k), y = rotate_start(item, 2 * k + 1);
            for (size_t step = 0; step < TURNS * ROTATE_STEPS; step++) {
                x += 12345 * y;
                y += 0x87654321 * x;
            }
            sum += x + y;
        }
        assert_int_equal(words_of(&out)[item], sum);
    }
}

static void the_roofline_turns_every_vector(void **state)
{
    (void)state;
    static const uint32_t step_counts[] = {0, 1, 70};
    for (size_t k = 0; k < ARRAY_SIZE(step_counts); k++) {
        double xx = 1, yx = 0, xy = 0, yy = 1;
        rotate(&xx, &yx, step_counts[k]);
        rotate(&xy, &yy, step_counts[k]);
        RUN("roofline_copy", COUNT, ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_UINT(COUNT),
            ARG_UINT(step_counts[k]), ARG_FLOAT(ANGLE), ARG_FLOAT(-ANGLE));
        for (size_t i = 0; i < 4 * COUNT; i += 2) {
            double x = real_at(&a, i), y = real_at(&a, i + 1);
            assert_true(fabs(real_at(&out, i) - (xx * x + xy * y)) < 1e-4);
            assert_true(fabs(real_at(&out, i + 1) - (yx * x + yy * y)) < 1e-4);
        }

        words_of(&out)[4 * COUNT - 1] = UINT32_MAX; /* not a number */
        RUN("roofline_verify", COUNT, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(COUNT),
            ARG_UINT(SEED_A), ARG_FLOAT(xx), ARG_FLOAT(xy), ARG_FLOAT(yx), ARG_FLOAT(yy),
            ARG_FLOAT(1e-3F));
        assert_tally(BEACONS, 1);
    }
}

static void read_cache(const struct buffer *buffer, uint32_t seed, uint32_t tiles, uint32_t turns)
{
    RUN("cache_read", 3, ARG_BUFFER(buffer), ARG_BUFFER(&counters), ARG_UINT(tiles * CACHE_LOADS),
        ARG_UINT(seed), ARG_UINT(turns), ARG_UINT(3));
}

static void cache_read_sees_a_fault_on_any_lap(void **state)
{
    (void)state;
    read_cache(&b, SEED_B, COUNT / CACHE_LOADS, COUNT);
    assert_tally(3, 0);
    read_cache(&out, 4, 64, 128);
    assert_tally(3, 3);

    words_of(&b)[20 * CACHE_LOADS * 4 + 9] ^= 8;
    read_cache(&b, SEED_B, 50, 100);
    assert_tally(3, 3);

    /* Of the groups that start at tiles 0, 16 and 33, only the second comes to tile 20. */
    read_cache(&b, SEED_B, 50, 13);
    assert_tally(3, 1);
}

static void the_chase_follows_the_ring(void **state)
{
    (void)state;
    RUN("chase_link", 1024, ARG_BUFFER(&a), ARG_UINT(1000), ARG_UINT(10));
    RUN("chase_memory", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(2048), ARG_BUFFER(&a),
        ARG_UINT(1000), ARG_UINT(10));
    assert_int_equal(words_of(&out)[0], shuffled(48, 1000, 10) * CHASE_NODE_WORDS);
}

static void a_kernel_without_a_native_form_is_unsupported(void **state)
{
    (void)state;
    struct launch launch = {.kernel = "shared_banks", .groups = 1, .group_size = 1};
    assert_false(cpu_backend.launch(session, &launch, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
}

#define ON_PATH(test) cmocka_unit_test_setup_teardown(test, open_path, close_path)

static void features_are_those_that_the_compiler_finds(void **state)
{
    (void)state;
#ifdef __x86_64__
    assert_int_equal(cpu_has_avx2(),
                     __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
    assert_int_equal(cpu_has_avx512(), !!__builtin_cpu_supports("avx512f"));
#else
    skip();
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_PATH(write_gives_the_pattern_and_stops_at_the_end),
        ON_PATH(read_sees_a_flipped_bit_in_any_lane),
        ON_PATH(a_beacon_without_its_mark_is_no_proof),
        ON_PATH(streams_are_exact_and_verify_counts_errors),
        ON_PATH(every_access_pattern_does_each_vector_whole_and_in_parts),
        ON_PATH(dot_is_right_and_equals_its_prediction),
        ON_PATH(floating_point_kernels_take_every_step),
        ON_PATH(a_long_launch_stays_within_the_tolerance),
        ON_PATH(the_integer_kernel_wraps),
        ON_PATH(the_roofline_turns_every_vector),
        ON_PATH(cache_read_sees_a_fault_on_any_lap),
        ON_PATH(the_chase_follows_the_ring),
        ON_PATH(a_kernel_without_a_native_form_is_unsupported),
    };
    const struct CMUnitTest once[] = {cmocka_unit_test(features_are_those_that_the_compiler_finds)};
    int failures = cmocka_run_group_tests(once, NULL, NULL);
    for (size_t i = 0; (path = cpu_paths[i]); i++) {
        print_message("%s%s\n", path->name, path->runs_here() ? "" : ": not on this CPU");
        if (path->runs_here())
            failures += cmocka_run_group_tests_name(path->name, tests, NULL, NULL);
    }
    return failures != 0;
}
