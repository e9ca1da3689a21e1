/* Plateaus in curves that an H100 gave, and the size of the arrays for each kind of device. */
#include "check.h"

#include "measure/bench/arrays.h"
#include "measure/bench/curve.h"

/* KiB, then GB/s or ns. */
/* clang-format off */
static const double h100_rates[][2] = {
    {16, 31387}, {32, 31388}, {48, 31385}, {64, 31374}, {80, 31380}, {96, 31368}, {112, 31381},
    {128, 31383}, {160, 31420}, {192, 31393}, {224, 29704}, {256, 27878}, {320, 25271},
    {384, 22695}, {448, 21091}, {512, 19694}, {640, 17950}, {768, 16345}, {896, 14851},
    {1024, 14071}, {1280, 12466}, {1536, 11048}, {1792, 10428}, {2048, 10018}, {2560, 9498},
    {3072, 9043}, {3584, 8783}, {4096, 8588}, {5120, 8328}, {6144, 8174}, {7168, 8094},
    {8192, 8032}, {10240, 7961}, {12288, 7926}, {14336, 7888}, {16384, 7881}, {20480, 7846},
    {24576, 7842}, {28672, 7839}, {32768, 7829}, {40960, 5148}, {49152, 3298}, {57344, 3174},
    {65536, 3159}, {81920, 3154}, {98304, 3152}, {114688, 3150}, {131072, 3154}, {163840, 3153},
    {196608, 3159}, {229376, 3157}, {262144, 3157}, {327680, 3154}, {393216, 3154}, {458752, 3159},
    {524288, 3153},
};
static const double h100_latencies[][2] = {
    {4, 20}, {8, 20}, {12, 20}, {16, 20}, {20, 20}, {24, 20}, {28, 20}, {32, 20}, {40, 20},
    {48, 20}, {56, 20}, {64, 20}, {80, 20}, {96, 20}, {112, 20}, {128, 20}, {160, 20}, {192, 20},
    {224, 20}, {256, 49}, {320, 113}, {384, 135}, {448, 138}, {512, 140}, {640, 140}, {768, 140},
    {896, 140}, {1024, 140}, {1280, 140}, {1536, 141}, {1792, 140}, {2048, 140}, {2560, 140},
    {3072, 140}, {3584, 140}, {4096, 140}, {5120, 140}, {6144, 140}, {7168, 140}, {8192, 140},
    {10240, 140}, {12288, 140}, {14336, 140}, {16384, 140}, {20480, 140}, {24576, 140},
    {28672, 219}, {32768, 265}, {40960, 266}, {49152, 265}, {57344, 346}, {65536, 345},
    {81920, 346}, {98304, 345}, {114688, 347}, {131072, 345}, {163840, 343}, {196608, 344},
    {229376, 344}, {262144, 345}, {327680, 345}, {393216, 346}, {458752, 345}, {524288, 346},
};
/* clang-format on */

static const struct cache_bounds h100 = {{256 * KIB, 50 * MIB, 0}};

static struct curve curve_of(const double (*points)[2], size_t count)
{
    struct curve curve = {.count = count};
    for (size_t i = 0; i < count; i++) {
        curve.bytes[i] = points[i][0] * KIB;
        curve.values[i] = points[i][1];
        curve.cycles[i] = UNKNOWN;
    }
    return curve;
}

static void assert_plateau(const struct curve *curve, enum level level, double value,
                           double end_bytes)
{
    struct plateau plateau;
    assert_true(curve_plateau(curve, &h100, level, &plateau));
    assert_close(plateau.value, value, 0.01);
    assert_close(plateau.end_bytes, end_bytes, 0);
}

static void the_levels_of_an_h100_are_found(void **state)
{
    (void)state;
    struct curve rates = curve_of(h100_rates, ARRAY_SIZE(h100_rates));
    struct curve latencies = curve_of(h100_latencies, ARRAY_SIZE(h100_latencies));
    assert_plateau(&rates, LEVEL_L1, 31380, 224 * KIB);
    assert_plateau(&rates, LEVEL_L2, 7860, 32 * MIB);
    assert_plateau(&latencies, LEVEL_L1, 20, 224 * KIB);
    assert_plateau(&latencies, LEVEL_L2, 140, 24 * MIB);
    assert_plateau(&latencies, LEVEL_MEMORY, 345, 512 * MIB);
    assert_false(curve_plateau(&latencies, &h100, LEVEL_L3, &(struct plateau){0}));
}

static void a_curve_that_ends_in_the_cache_names_no_later_level(void **state)
{
    (void)state;
    struct curve curve = curve_of(h100_latencies, ARRAY_SIZE(h100_latencies));
    while (curve.bytes[curve.count - 1] > 16 * MIB)
        curve.count--;
    assert_plateau(&curve, LEVEL_L1, 20, 224 * KIB);
    assert_false(curve_plateau(&curve, &h100, LEVEL_L2, &(struct plateau){0}));
    assert_false(curve_plateau(&curve, &h100, LEVEL_MEMORY, &(struct plateau){0}));
}

static void no_plateau_is_larger_than_its_cache(void **state)
{
    (void)state;
    struct curve curve = curve_of(h100_rates, ARRAY_SIZE(h100_rates));
    for (size_t i = 0; curve.bytes[i] <= 320 * KIB; i++)
        curve.values[i] = 31380;
    assert_plateau(&curve, LEVEL_L1, 31380, 256 * KIB);
}

static void add_capacity(struct device *device, const char *id, double bytes)
{
    facts_set_number(&measurements_add(&device->measurements, id)->conditions,
                     CONDITION_CAPACITY_BYTES, bytes, NULL);
}

static void one_note_relates_the_plateaus_to_the_size_of_the_l2(void **state)
{
    (void)state;
    struct report *report = report_new("bench");
    struct device *device = report_add_device(report, "cuda:0", "GPU", NULL);
    facts_set_number(&device->facts, FACT_L2_BYTES, 50.0 * MIB, SOURCE_DRIVER);
    facts_set_text(&device->facts, FACT_COMPUTE_CAPABILITY, "9.0", SOURCE_DRIVER);
    assert_false(curve_note_l2(device));

    add_capacity(device, "cache.l2", 32.0 * MIB);
    add_capacity(device, "latency.l2", 24.0 * MIB);
    assert_true(curve_note_l2(device));
    static const char *const parts[] = {"has 50 MiB", "SMs up to 32 MiB", "thread up to 24 MiB",
                                        "two halves"};
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        assert_non_null(strstr(device->notes[0], parts[i]));

    facts_set_text(&device->facts, FACT_COMPUTE_CAPABILITY, "8.9", SOURCE_DRIVER);
    assert_true(curve_note_l2(device));
    assert_null(strstr(device->notes[1], "two halves"));
    report_free(report);
}

/* As on Kepler. */
static void loads_that_pass_the_l1_by_give_it_no_figure(void **state)
{
    (void)state;
    const struct cache_bounds bounds = {{256 * KIB, 1536 * KIB, 0}};
    struct curve curve = {0};
    struct plateau plateau;
    for (size_t bytes = 4 * KIB; bytes <= 64 * MIB; bytes *= 2) {
        curve.bytes[curve.count] = (double)bytes;
        curve.values[curve.count++] = bytes <= MIB ? 200 : 400;
    }
    assert_false(curve_plateau(&curve, &bounds, LEVEL_L1, &plateau));
    assert_true(curve_plateau(&curve, &bounds, LEVEL_L2, &plateau));
    assert_close(plateau.value, 200, 0);
}

static void arrays_outgrow_the_cache_and_fit_what_is_free(void **state)
{
    (void)state;
    static const struct {
        double peak;
        size_t cache_bytes, free_bytes, array_bytes;
    } cases[] = {
        {3352e9, 50 * MIB, 78 * GIB, 2 * GIB}, {3352e9, 50 * MIB, 256 * MIB, 64 * MIB},
        {272e9, 24 * MIB, 7 * GIB, GIB},       {14e9, 512 * KIB, GIB, 32 * MIB},
        {NAN, 0, 8 * GIB, 512 * MIB},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct report *report = report_new("test");
        struct device *device = report_add_device(report, "cuda:0", "GPU", NULL);
        struct session session = {.cache_bytes = cases[i].cache_bytes,
                                  .max_buffer_bytes = SIZE_MAX};
        struct bench bench = {.session = &session, .device = device, .effort = full_effort};
        device_set_peak(device, PEAK_MEMORY, cases[i].peak, "B/s", SOURCE_USER, "given");
        assert_int_equal(arrays_size(&bench, cases[i].free_bytes), cases[i].array_bytes);
        report_free(report);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_levels_of_an_h100_are_found),
        cmocka_unit_test(a_curve_that_ends_in_the_cache_names_no_later_level),
        cmocka_unit_test(no_plateau_is_larger_than_its_cache),
        cmocka_unit_test(one_note_relates_the_plateaus_to_the_size_of_the_l2),
        cmocka_unit_test(loads_that_pass_the_l1_by_give_it_no_figure),
        cmocka_unit_test(arrays_outgrow_the_cache_and_fit_what_is_free),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
