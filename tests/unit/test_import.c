/* Numbers in logs, and logs that end anywhere. tests/e2e/test_explain.py has the readings. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalogue/apply.h"
#include "check.h"
#include "diagnose/diagnose.h"
#include "import/import.h"
#include "import/scan.h"
#include "os/file.h"

#define CORPUS_STRIDE_BYTES 101
#define LAST_DECIMAL 0.1 /* what a figure such as 0.36 loses with its last digit */

static double number(const char *word)
{
    return span_number((struct span){word, strlen(word)});
}

static void numbers_are_read_as_logs_spell_them(void **state)
{
    (void)state;
    assert_true(number("73475.7") == 73475.7);
    assert_true(number("25,165,824") == 25165824);
    assert_true(number("5426,9") == 5426.9);
    assert_true(number("82258,056") == 82258.056);
    assert_true(number("0,360") == 0.36);
    assert_true(number("2.5e+06") == 2.5e6);
    assert_true(number("-8") == -8);
    assert_false(known(number("0x10")) || known(number("1.2.3")) || known(number("N/A")) ||
                 known(number("")) || known(number("1e999")));
}

static void patterns_allow_for_lost_spaces_and_case(void **state)
{
    (void)state;
    size_t index = 0;
    struct span name;
    assert_true(scan("device 3:Tesla C1060", "Device %u: %s", &index, &name));
    assert_true(index == 3 && span_is(name, "Tesla C1060"));
    assert_true(scan("I got Device 7", "*Device %u$", &index) && index == 7);
    assert_false(scan("Device 7 of 8", "Device %u$", &index));
    assert_false(scan("Device 12345678901", "Device %u", &index));
}

static struct report *explained(const char *text, size_t length)
{
    struct report *report = report_new("explain");
    if (!import_log(report, "host", text, length, NULL, NULL)) {
        report_free(report);
        return NULL;
    }
    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
    diagnose(report);
    return report;
}

/* A sweep's value (a collective's too), the best of several and a sum rightly change with what is
 * there. */
static bool is_single_figure(const struct measurement *row)
{
    return !row->point_count && !text_equal(row->tool, "clpeak") &&
           !(text_equal(row->id, "memory.memcpy") && text_starts(row->tool, "p2p"));
}

static void check_rows(const struct measurements *cut, const struct measurements *whole,
                       const char *where)
{
    for (size_t i = 0; i < cut->count; i++) {
        const struct measurement *row = cut->items[i], *full = measurements_find(whole, row->id);
        if (row->status != STATUS_OK || text_starts(row->id, "collective.") ||
            (full && !is_single_figure(full)))
            continue;
        double unit = text_equal(row->unit, "s") ? 1e-6 : 1e9;
        /* Until nvbandwidth's test that writes has come, the one that reads stands for it. */
        char of_reads[128];
        snprintf(of_reads, sizeof(of_reads), "%s@reads", row->id);
        if (!(fabs(row->value - measurements_value(whole, row->id)) <= 2 * LAST_DECIMAL * unit) &&
            !(fabs(row->value - measurements_value(whole, of_reads)) <= 2 * LAST_DECIMAL * unit))
            fail_msg("%s: %s is %g", where, row->id, row->value);
    }
}

static void check_against_whole(const struct report *cut, const struct report *whole,
                                const char *where)
{
    for (size_t i = 0; i < cut->device_count; i++) {
        const struct device *device = cut->devices[i];
        const struct device *full = report_find_device(
            whole, device->id, text_equal(device->host, "host") ? NULL : device->host);
        if (full)
            check_rows(&device->measurements, &full->measurements, where);
    }
    for (size_t i = 0; i < cut->link_count; i++) {
        const struct link *link = cut->links[i];
        const struct link *full = report_find_link(whole, link->from, link->to, NULL);
        if (!full || (link->path && !text_equal(link->path, full->path)))
            fail_msg("%s: the link from %s to %s differs", where, link->from, link->to);
        else
            check_rows(&link->measurements, &full->measurements, where);
    }
    for (size_t i = 0; i < cut->finding_count; i++) {
        const struct finding *finding = cut->findings[i];
        /* A cut text rightly does not pass, and a fault's first sign stands until its cause is
         * read. */
        bool is_first_sign =
            whole->verdict == VERDICT_FAIL && (text_equal(finding->id, "diagnostic-failed") ||
                                               text_equal(finding->id, "link-errors"));
        bool from_the_cut = is_first_sign || text_equal(finding->id, "not-measured") ||
                            text_equal(finding->id, "unread-evidence");
        if (finding->severity > SEVERITY_INFO && !from_the_cut &&
            !report_find_finding(whole, finding->id, NULL))
            fail_msg("%s: %s", where, finding->summary);
    }
}

static void cut_each(const char *folder, const char *pattern, size_t stride)
{
    struct pool *pool = pool_new();
    glob_t paths;
    assert_int_equal(glob(pool_printf(pool, "%s/%s", folder, pattern), 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        size_t length;
        char *text = file_read(paths.gl_pathv[i], &length, NULL);
        assert_non_null(text);
        struct report *whole = explained(text, length);
        for (size_t end = 1; whole && end < length; end += stride) {
            struct report *cut = explained(text, end);
            if (cut)
                check_against_whole(cut, whole,
                                    pool_printf(pool, "%s cut at %zu", paths.gl_pathv[i], end));
            report_free(cut);
        }
        report_free(whole);
        free(text);
    }
    globfree(&paths);
    pool_free(pool);
}

static void a_log_cut_at_any_byte_gives_no_wrong_figure_or_alarm(void **state)
{
    (void)state;
    cut_each(FIXTURES, "*/*.txt", 1);
}

static void nor_does_one_of_the_corpus(void **state)
{
    (void)state;
    const char *corpus = getenv("GPUGAUGE_CORPUS");
    if (!corpus || !*corpus)
        skip();
    cut_each(corpus, "*/*.txt", CORPUS_STRIDE_BYTES);
    cut_each(corpus, "cases/*.log", CORPUS_STRIDE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_as_logs_spell_them),
        cmocka_unit_test(patterns_allow_for_lost_spaces_and_case),
        cmocka_unit_test(a_log_cut_at_any_byte_gives_no_wrong_figure_or_alarm),
        cmocka_unit_test(nor_does_one_of_the_corpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
