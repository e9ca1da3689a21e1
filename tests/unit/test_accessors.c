/* What the public header gives of a finished report. */
#include "check.h"

#include "gpugauge/gpugauge.h"
#include "model/report.h"

static void checks_are_read_by_index(void **state)
{
    (void)state;
    struct report *made = report_new("check");
    gg_report *report = (gg_report *)made;
    report_add_check(made, "clock", "cuda:1", "node1")->status = CHECK_WARNED;
    struct check *undone = report_add_check(made, "complete", NULL, "node1");
    undone->reason = "it stopped early";
    undone->needed = true;

    assert_string_equal(gg_report_command(report), "check");
    assert_int_equal(gg_check_count(report), 2);
    assert_string_equal(gg_check_id(report, 0), "clock");
    assert_string_equal(gg_check_device(report, 0), "cuda:1");
    assert_string_equal(gg_check_host(report, 0), "node1");
    assert_int_equal(gg_check_status(report, 0), GG_CHECK_WARNED);
    assert_false(gg_check_needed(report, 0));
    assert_string_equal(gg_check_reason(report, 1), "it stopped early");
    assert_true(gg_check_needed(report, 1));
    assert_null(gg_check_id(report, 2));
    assert_int_equal(gg_check_status(report, 2), GG_CHECK_NOT_CHECKED);
    gg_report_free(report);
}

static void contradictory_flags_are_refused(void **state)
{
    (void)state;
    gg_report *report = (gg_report *)report_new("check");
    assert_int_equal(
        gg_report_write(report, "html", GG_WRITE_ANONYMOUS | GG_WRITE_IDENTIFY, stdout),
        GG_BAD_INPUT);
    gg_report_free(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(checks_are_read_by_index),
        cmocka_unit_test(contradictory_flags_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
