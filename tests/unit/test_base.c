#include "check.h"

#include "base/error.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "os/file.h"

static void quantities_read_as_datasheets_print_them(void **state)
{
    (void)state;
    assert_string_equal(quantity(3.23e12, UNIT_BYTES_PER_S).text, "3,230 GB/s");
    assert_string_equal(quantity(49e9, UNIT_BYTES_PER_S).text, "49.0 GB/s");
    assert_string_equal(quantity_in(102.4e9, UNIT_BYTES_PER_S, UNITS_IEC).text, "95.4 GiB/s");
    assert_string_equal(quantity(50 * 0x1p20, UNIT_BYTES).text, "50 MiB");
    assert_string_equal(quantity(66.91e12, UNIT_FLOPS).text, "66.9 TFLOP/s");
    assert_string_equal(quantity(1.98e9, UNIT_HZ).text, "1,980 MHz");
    assert_string_equal(quantity(9.4e-6, UNIT_SECONDS).text, "9.40 µs");
    assert_string_equal(quantity(0.963, UNIT_RATIO).text, "96%");
    assert_string_equal(quantity(UNKNOWN, UNIT_WATTS).text, "unknown");
    assert_string_equal(grouped(-16896, 2).text, "-16,896");
}

static void an_outlier_moves_neither_median_nor_spread(void **state)
{
    (void)state;
    double values[] = {101, 3, 100, 99, 102};
    assert_close(stats_median(values, 5), 100, 0);
    assert_close(stats_spread(values, 5), 0.02, 1e-12);
    assert_false(known(stats_median(values, 0)));
    assert_false(known(stats_spread(values, 1)));
}

static void foreign_text_loses_controls_and_keeps_letters(void **state)
{
    (void)state;
    struct pool *pool = pool_new();
    assert_string_equal(text_printable(pool, "é\x1b[2J\t\xC2\x9B\xFF"), "é�[2J ��");
    assert_string_equal(text_valid(pool, "a\n\xE2\x82"), "a\n��");
    pool_free(pool);
}

static void an_endless_file_is_refused(void **state)
{
    (void)state;
    struct error error;
    size_t length;
    assert_null(file_read("/dev/zero", &length, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_string_equal(error.message, "/dev/zero: larger than the limit of 512 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_read_as_datasheets_print_them),
        cmocka_unit_test(an_outlier_moves_neither_median_nor_spread),
        cmocka_unit_test(foreign_text_loses_controls_and_keeps_letters),
        cmocka_unit_test(an_endless_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
