/*
 * Every portable kernel under Oclgrind, built as OpenCL 1.1. It reports what a GPU lets pass: an
 * access out of bounds, a race, a barrier that some items miss. It is too slow for whole
 * benchmarks.
 */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/data.h"
#include "measure/bench/buffers.h"
#include "measure/bench/rotation.h"
#include "measure/stress/memtest.h"
#include "programs.h"

#define GROUP 32
#define COUNT 512 /* vectors in each array */
#define WORDS (4 * COUNT)
#define SEED_A 1
#define SEED_B 2
#define A_STEP ARG_FLOAT(ROTATE_FACTOR), ARG_FLOAT(-ROTATE_FACTOR)

static char log_path[] = "/tmp/gpugauge-oclgrind-XXXXXX";
static FILE *alarms;
static struct report *report;
static struct session *session;
static struct buffer a, b, out, counters;
static struct error error;

/* With one group too many where a grid may be rounded up. */
#define OVER(items) ((items) / GROUP + 1)
#define RUN(program, name, groups, ...)                                                            \
    run_launch(                                                                                    \
        &(struct launch){&program##_program, name, groups, GROUP, LAUNCH_ARGUMENTS(__VA_ARGS__)})

static const char *new_alarms(void)
{
    static char text[1000];
    clearerr(alarms);
    text[fread(text, 1, sizeof(text) - 1, alarms)] = '\0';
    assert_int_equal(fseek(alarms, 0, SEEK_END), 0);
    return text;
}

static void run_launch(const struct launch *launch)
{
    if (!opencl_backend.launch(session, launch, &error) || !opencl_backend.finish(session, &error))
        fail_msg("%s: %s", launch->kernel, error.message);
    const char *complaint = new_alarms();
    if (*complaint)
        fail_msg("%s: %s", launch->kernel, complaint);
}

static struct argument result(size_t index)
{
    struct argument word = {0};
    assert_true(buffer_read(session, &out, 4 * index, &word.integer, 4, &error));
    return word;
}

static void assert_proofs(uint32_t proofs)
{
    uint32_t counts[2], zeros[2] = {0};
    assert_true(buffer_read(session, &counters, 0, counts, sizeof(counts), &error));
    assert_true(buffer_write(session, &counters, 0, zeros, sizeof(zeros), &error));
    assert_int_equal(counts[TALLY_ERRORS], 0);
    assert_int_equal(counts[TALLY_PROOFS], proofs);
}

static void assert_out_holds(float weight_a, float weight_b)
{
    RUN(memory, "memory_verify", OVER(COUNT), ARG_BUFFER(&out), ARG_BUFFER(&counters),
        ARG_UINT(COUNT), ARG_UINT(SEED_A), ARG_UINT(SEED_B), ARG_FLOAT(weight_a),
        ARG_FLOAT(weight_b));
    assert_proofs(1);
}

static int open_device(void **state)
{
    (void)state;
    alarms = fdopen(mkstemp(log_path), "r");
    assert_non_null(alarms);
    setenv("OCL_ICD_VENDORS", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", 1);
    setenv("OCLGRIND_BUILD_OPTIONS", "-cl-std=CL1.1", 1);
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_LOG", log_path, 1);

    report = report_new("test");
    assert_true(opencl_backend.discover(report, &error) && report->device_count == 1);
    session = opencl_backend.open(report->devices[0], &error);
    assert_non_null(session);
    struct buffer *arrays[] = {&a, &b, &out};
    for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
        assert_true(opencl_backend.allocate(session, MEMORY_DEVICE, 4 * WORDS, arrays[i], &error));
    assert_true(opencl_backend.allocate(session, MEMORY_DEVICE, 8, &counters, &error));
    assert_true(buffer_write(session, &counters, 0, &(uint64_t){0}, 8, &error));
    RUN(memory, "memory_write_x1", OVER(COUNT), ARG_BUFFER(&a), ARG_UINT(COUNT), ARG_UINT(SEED_A));
    RUN(memory, "memory_write_x1", OVER(COUNT), ARG_BUFFER(&b), ARG_UINT(COUNT), ARG_UINT(SEED_B));
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    struct buffer *buffers[] = {&a, &b, &out, &counters};
    for (size_t i = 0; session && i < ARRAY_SIZE(buffers); i++)
        buffer_release(session, buffers[i]);
    opencl_backend.close(session);
    report_free(report);
    return fclose(alarms) | unlink(log_path);
}

static void oclgrind_does_complain(void **state)
{
    (void)state;
    struct launch too_far = {&memory_program, "memory_write_x1", OVER(COUNT), GROUP,
                             LAUNCH_ARGUMENTS(ARG_BUFFER(&out), ARG_UINT(COUNT + 1), ARG_UINT(0))};
    assert_true(opencl_backend.launch(session, &too_far, &error));
    assert_true(opencl_backend.finish(session, &error));
    assert_contains(new_alarms(), "Invalid write");
}

static void streams(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        float weight_a, weight_b;
    } kinds[] = {{"copy", 1, 0}, {"scale", 2, 0}, {"add", 1, 1}, {"triad", 1, 2}};

    for (unsigned share = 1; share <= 4; share *= 2) {
        size_t groups = OVER(COUNT / share);
        RUN(memory, pool_printf(report->pool, "memory_read_x%u", share), groups, ARG_BUFFER(&a),
            ARG_BUFFER(&counters), ARG_UINT(COUNT), ARG_UINT(SEED_A));
        assert_proofs(1);
        RUN(memory, pool_printf(report->pool, "memory_write_x%u", share), groups, ARG_BUFFER(&out),
            ARG_UINT(COUNT), ARG_UINT(SEED_B));
        assert_int_equal(result(WORDS - 1).integer, pattern_word(SEED_B, COUNT - 1, 3));
        assert_out_holds(0, 1);

        for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
            RUN(stream, pool_printf(report->pool, "memory_%s_x%u", kinds[i].name, share), groups,
                ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b), ARG_UINT(COUNT), ARG_FLOAT(2));
            assert_out_holds(kinds[i].weight_a, kinds[i].weight_b);
        }
    }
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        RUN(stream, pool_printf(report->pool, "memory_%s_words", kinds[i].name),
            OVER(WORDS / STREAM_WORDS), ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b),
            ARG_UINT(COUNT), ARG_FLOAT(2));
        assert_out_holds(kinds[i].weight_a, kinds[i].weight_b);
    }
}

static void dot_product(void **state)
{
    (void)state;
    double wanted = 0;
    for (unsigned i = WORDS / 2; i < WORDS; i++)
        wanted += ARG_UINT(pattern_word(SEED_A, i / 4, i % 4)).real *
                  ARG_UINT(pattern_word(SEED_B, i / 4, i % 4)).real;

    RUN(stream, "memory_dot", 3, ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_BUFFER(&b), ARG_UINT(COUNT),
        ARG_UINT(COUNT / GROUP / 4));
    assert_close(result(1).real, wanted, 1e-4);
    RUN(memory, "memory_write_x1", 1, ARG_BUFFER(&out), ARG_UINT(COUNT), ARG_UINT(0));
    RUN(stream, "memory_dot_expected", 3, ARG_BUFFER(&out), ARG_UINT(SEED_A), ARG_UINT(SEED_B),
        ARG_UINT(COUNT), ARG_UINT(COUNT / GROUP / 4));
    assert_close(result(1).real, wanted, 1e-4);
}

/* Of item 0, after one turn. */
static double rotated_sum(struct rotation end)
{
    double sum = 0;
    for (unsigned k = 0; k < ROTATE_PAIRS; k++)
        sum += (end.xx + end.yx) * rotate_start(0, 2 * k) +
               (end.xy + end.yy) * rotate_start(0, 2 * k + 1);
    return sum;
}

static void arithmetic(void **state)
{
    (void)state;
    double wanted = rotated_sum(rotation_after(ROTATE_FACTOR, ROTATE_STEPS)), found;
    RUN(compute, "compute_fp32", 2, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1), A_STEP);
    assert_close(result(0).real, wanted, 1e-4);
    RUN(compute, "compute_fp64", 2, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1));
    assert_true(buffer_read(session, &out, 0, &found, sizeof(found), &error));
    assert_close(found, wanted, 1e-12);
    RUN(access, "access_divergent", 2, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1), A_STEP,
        ARG_UINT(4));
    assert_close(result(0).real, wanted, 1e-4);
    RUN(int32, "compute_int32", 2, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1),
        ARG_UINT(1), ARG_UINT(-1));
    assert_int_equal(result(0).integer,
                     (uint32_t)lround(rotated_sum(rotation_after(1, ROTATE_STEPS))));
}

static void roofline(void **state)
{
    (void)state;
    unsigned steps = 64 + 8 + 1;
    struct rotation end = rotation_after(ROTATE_FACTOR, steps);
    RUN(access, "roofline_copy", OVER(GROUP), ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_UINT(GROUP),
        ARG_UINT(steps), A_STEP);
    RUN(access, "roofline_verify", OVER(GROUP), ARG_BUFFER(&out), ARG_BUFFER(&counters),
        ARG_UINT(GROUP), ARG_UINT(SEED_A), ARG_FLOAT(end.xx), ARG_FLOAT(end.xy), ARG_FLOAT(end.yx),
        ARG_FLOAT(end.yy), ARG_FLOAT(1e-4F));
    assert_proofs(1);
}

static void access_patterns(void **state)
{
    (void)state;
    RUN(access, "access_copy", OVER(WORDS), ARG_BUFFER(&out), ARG_BUFFER(&a), ARG_UINT(WORDS),
        ARG_UINT(3));
    assert_out_holds(1, 0);
    RUN(access, "access_fill_words", OVER(WORDS), ARG_BUFFER(&out), ARG_UINT(WORDS));
    RUN(access, "access_strided", OVER(WORDS / 8 / STRIDE_LOADS), ARG_BUFFER(&out),
        ARG_BUFFER(&counters), ARG_UINT(WORDS / 8), ARG_UINT(8));
    assert_proofs(1);
    RUN(access, "access_random", OVER(COUNT), ARG_BUFFER(&a), ARG_BUFFER(&counters),
        ARG_UINT(COUNT), ARG_UINT(SEED_A), ARG_UINT(2), ARG_UINT(bits_for(COUNT / 4)));
    assert_proofs(1);
    RUN(access, "access_looped", 3, ARG_BUFFER(&a), ARG_BUFFER(&counters), ARG_UINT(COUNT),
        ARG_UINT(SEED_A));
    assert_proofs(1);
}

static void shared_memory(void **state)
{
    (void)state;
    uint32_t words = 0, vectors = 0;
    for (unsigned k = 0; k < SHARED_LOADS; k++) {
        words += scramble(k * SHARED_STEP);
        for (unsigned lane = 0; lane < 4; lane++)
            vectors += scramble(4 * k * SHARED_STEP + lane);
    }

    /* A step of one less than the tile takes the other items to its far end. */
    RUN(hierarchy, "shared_read", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(2),
        ARG_UINT(SHARED_WORDS - 1));
    RUN(hierarchy, "shared_read", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1),
        ARG_UINT(SHARED_STEP));
    assert_int_equal(result(0).integer, vectors);
    RUN(hierarchy, "shared_banks", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(1),
        ARG_UINT(SHARED_STEP), ARG_UINT(32));
    assert_int_equal(result(0).integer, words);
    RUN(hierarchy, "chase_shared", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(72));
    assert_int_equal(result(0).integer, 72 * (SHARED_STEP + 1) % SHARED_WORDS * 4);
}

static void caches(void **state)
{
    (void)state;
    RUN(hierarchy, "cache_read", 3, ARG_BUFFER(&a), ARG_BUFFER(&counters), ARG_UINT(COUNT),
        ARG_UINT(SEED_A), ARG_UINT(9), ARG_UINT(3), ARG_UINT((4 << CACHE_SPACING_BITS) / 3));
    assert_proofs(3);

    unsigned nodes = WORDS / CHASE_NODE_WORDS - 5, bits = bits_for(nodes);
    RUN(hierarchy, "chase_link", OVER(nodes), ARG_BUFFER(&b), ARG_UINT(nodes), ARG_UINT(bits));
    RUN(hierarchy, "chase_memory", 1, ARG_BUFFER(&out), ARG_BUFFER(&counters), ARG_UINT(80),
        ARG_BUFFER(&b), ARG_UINT(nodes), ARG_UINT(bits));
    assert_int_equal(result(0).integer, shuffled(80 % nodes, nodes, bits) * CHASE_NODE_WORDS);
}

static void the_memory_test_is_clean(void **state)
{
    (void)state;
    struct measurement *row = measurements_add(&report->devices[0]->measurements, "stress.memory");
    struct memtest test;
    double moved_bytes;
    assert_true(memtest_open(&test, session, row, &error) && memtest_take(&test, NULL, 1, &error));
    while (test.patterns_done == 0)
        assert_true(memtest_prepare(&test, &error) && memtest_queue(&test, QUEUE_MAIN, &error) &&
                    memtest_collect(&test, &moved_bytes, &error));
    memtest_close(&test);
    assert_true(test.errors.words == 0);
    assert_string_equal(new_alarms(), "");
}

int main(void)
{
    /* The last one overwrites B. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_memory_test_is_clean),
        cmocka_unit_test(oclgrind_does_complain),
        cmocka_unit_test(streams),
        cmocka_unit_test(dot_product),
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(roofline),
        cmocka_unit_test(access_patterns),
        cmocka_unit_test(shared_memory),
        cmocka_unit_test(caches),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
