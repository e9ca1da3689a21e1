/* The accounts of gaps, and what holds of the verdict on any report. */
#include "sound_card.h"

#include <stdlib.h>

#define TRIALS 1000

static const struct gap_step *step_of(const struct measurement *row, const char *cause)
{
    for (size_t i = 0; i < row->gap_count; i++)
        if (text_equal(row->gap[i]->cause, cause))
            return row->gap[i];
    return NULL;
}

/* As a share of the peak. */
static double loss(const struct measurement *row, const char *cause)
{
    return step_of(row, cause) ? step_of(row, cause)->loss / row->peak : 0;
}

static void a_mix_loses_what_pure_traffic_does_and_then_turnaround(void **state)
{
    struct device *device = add_sound(*state, &H100);
    conclude(*state);
    const struct measurement *triad = row_of(device, "memory.triad");
    double unmixed = 3 / (2 / 0.96 + 1 / 0.97);
    assert_close(loss(triad, "refresh-and-row-changes"), 1 - unmixed, 1e-9);
    assert_close(loss(triad, "read-write-turnaround"), unmixed - 0.92, 1e-9);
    assert_int_equal(step_of(triad, "read-write-turnaround")->basis, BASIS_MEASURED);
    assert_int_equal(step_of(triad, "refresh-and-row-changes")->basis, BASIS_TYPICAL);
    assert_null(step_of(triad, "ecc"));
    assert_null(step_of(row_of(device, "memory.read"), "read-write-turnaround"));
}

static void no_cause_is_invented_for_slow_memory(void **state)
{
    struct device *device = add_unmeasured(*state, &H100);
    const struct measurement *read = add_row(device, "memory.read", 0.5);
    add_row(device, "memory.write", 0.5);
    const struct measurement *triad = add_row(device, "memory.triad", 0.45);
    conclude(*state);
    assert_close(loss(read, "unexplained"), 0.88 - 0.5, 1e-9);
    assert_close(loss(triad, "unexplained"), 0.88 - 0.45, 1e-9);
}

static void a_low_memory_clock_and_ecc_are_named(void **state)
{
    struct measurement *triad = add_row(add_unmeasured(*state, &K40), "memory.triad", 0.33);
    facts_set_number(&triad->conditions, CONDITION_MEMORY_CLOCK, 1502e6, NULL);
    conclude(*state);
    assert_close(loss(triad, "memory-clock"), 0.5, 1e-9);
    assert_close(loss(triad, "ecc"), 0.5 * 0.13, 1e-9);
    assert_int_equal(step_of(triad, "ecc")->basis, BASIS_TYPICAL);
    assert_contains(report_find_finding(*state, "memory-slow", NULL)->advice, "clock is the cause");
}

static void keplers_cost_of_ecc_stays_with_gddr5(void **state)
{
    struct device *gddr7 = add_unmeasured(*state, &RTX_5060);
    facts_set_flag(&gddr7->facts, FACT_ECC, true, SOURCE_DRIVER);
    const struct measurement *new = add_row(gddr7, "memory.triad", 0.66);
    const struct measurement *t4 = add_row(add_unmeasured(*state, &T4), "memory.triad", 0.66);
    conclude(*state);
    assert_null(step_of(new, "ecc"));
    assert_close(loss(t4, "ecc"), 1.0 / 16, 1e-9);
    assert_true(loss(new, "unexplained") > 0.1 && loss(t4, "unexplained") > 0.1);
    assert_null(strstr(step_of(t4, "refresh-rows-and-turnaround")->evidence, "K80"));
}

static void a_link_is_held_against_the_cards_best(void **state)
{
    struct device *device = add_sound(*state, &H100);
    train_link(device, 4, 8);
    conclude(*state);
    const struct measurement *pinned = row_of(device, "transfer.h2d.pinned");
    assert_close(pinned->peak, 63.0e9, 0.001);
    assert_close(loss(pinned, "pcie-generation"), 0.5, 1e-9);
    assert_close(loss(pinned, "pcie-width"), 0.25, 1e-9);
    assert_close(loss(pinned, "packet-headers"), 0.25 * 20 / 276, 1e-9);
    assert_contains(step_of(pinned, "encoding")->evidence, "128/130");
    assert_close(loss(row_of(device, "transfer.h2d.pageable"), "pageable-staging"),
                 0.25 * (0.78 - 0.3), 1e-9);
    assert_int_equal(step_of(row_of(device, "transfer.h2d.pageable"), "pageable-staging")->basis,
                     BASIS_MEASURED);
}

static void a_narrower_hop_above_the_card_is_a_step(void **state)
{
    struct device *device = add_sound(*state, &H100);
    facts_set_number(&device->facts, FACT_HOP_GENERATION, 4, SOURCE_SYSTEM);
    facts_set_number(&device->facts, FACT_HOP_WIDTH, 16, SOURCE_SYSTEM);
    facts_set_text(&device->facts, FACT_HOP_ADDRESS, "0000:18:00.0", SOURCE_SYSTEM);
    struct measurement *pinned = row_of(device, "transfer.h2d.pinned");
    pinned->value /= 2;
    conclude(*state);
    assert_close(loss(pinned, "narrow-hop"), 0.5, 1e-9);
    assert_close(loss(pinned, "packet-headers"), 0.5 * 20 / 276, 1e-9);
    assert_contains(step_of(pinned, "narrow-hop")->evidence, "0000:18:00.0 is PCIe 4 x16");
}

static void the_clock_is_a_loss_or_a_gain(void **state)
{
    struct device *capped = add_sound(*state, &H100), *boosted = add_sound(*state, &GTX_1070);
    struct measurement *tensor = row_of(capped, "tensor.fp16");
    run_at(capped, "tensor.fp16", 1755e6, 0.99);
    facts_set_text(&tensor->conditions, CONDITION_THROTTLE, THROTTLE_POWER_CAP, NULL);
    run_at(capped, "compute.fp32", 1979e6, 0.99);
    run_at(boosted, "compute.fp32", 1.1 * 1683e6, 0.99);
    conclude(*state);
    assert_close(loss(tensor, "clock"), 1 - 1755.0 / 1830, 1e-9);
    assert_contains(step_of(tensor, "clock")->evidence, "power limit");
    assert_null(step_of(row_of(capped, "compute.fp32"), "clock"));
    assert_close(loss(row_of(boosted, "compute.fp32"), "clock"), -0.1, 1e-9);
}

static double uniform(double least, double most)
{
    return least + drand48() * (most - least);
}

static bool sometimes(void)
{
    return drand48() < 0.15;
}

static void disarrange_row(struct device *device, struct measurement *row)
{
    static const char *const reasons[] = {THROTTLE_POWER_CAP, THROTTLE_THERMAL,
                                          THROTTLE_POWER_BRAKE, THROTTLE_HARDWARE_SLOWDOWN};
    struct facts *conditions = &row->conditions;
    if (sometimes())
        row->value *= uniform(0.05, 1);
    if (sometimes())
        facts_set_number(conditions, CONDITION_BUFFER_BYTES, exp2(uniform(10, 31)), NULL);
    if (sometimes())
        facts_set_number(conditions, CONDITION_MEMORY_CLOCK,
                         facts_number(&device->facts, FACT_MEMORY_CLOCK) * uniform(0.1, 1.1), NULL);
    if (sometimes())
        facts_set_number(conditions, CONDITION_NUMA_NODE, 0, NULL);
    if (drand48() < 0.02)
        facts_set_text(conditions, CONDITION_THROTTLE, reasons[lrand48() % 4], NULL);
    if (sometimes())
        facts_remove(conditions, conditions->items[lrand48() % (long)conditions->count].id);
    if (sometimes())
        row->tool = "another tool";
}

static struct report *stock;

static int fill_stock(void **state)
{
    static const struct sound_card *const cards[] = {&H100,     &T4,       &K40,
                                                     &GTX_1070, &RTX_5060, &H100_SLICE};
    (void)state;
    stock = report_new("check");
    for (size_t i = 0; i < ARRAY_SIZE(cards); i++)
        add_sound(stock, cards[i]);
    return 0;
}

static int free_stock(void **state)
{
    (void)state;
    report_free(stock);
    return 0;
}

/* One of the cards, with some of its figures spoilt and some of its facts missing. */
static struct report *any_report(long seed)
{
    srand48(seed);
    struct report *report = report_new("check");
    struct device *device =
        report_add_device_copy(report, stock->devices[(size_t)seed % stock->device_count]);
    if (sometimes())
        train_link(device, floor(uniform(1, 4)), exp2(floor(uniform(0, 4))));
    if (sometimes())
        facts_set_number(&device->facts, FACT_NUMA_NODE, 1, SOURCE_SYSTEM);
    if (sometimes())
        facts_set_number(&device->facts, FACT_OTHER_PROCESSES, 1, SOURCE_DRIVER);
    while (sometimes())
        facts_remove(&device->facts, device->facts.items[lrand48() % (long)device->facts.count].id);
    for (size_t i = 0; i < device->measurements.count; i++)
        disarrange_row(device, device->measurements.items[i]);
    return report;
}

static struct measurement *any_row(const struct report *report)
{
    const struct measurements *rows = &report->devices[0]->measurements;
    return rows->items[lrand48() % (long)rows->count];
}

static void assert_adds_up(const struct measurement *row, long seed)
{
    double sum = 0;
    for (size_t i = 0; i < row->gap_count; i++) {
        const struct gap_step *step = row->gap[i];
        sum += step->loss;
        if (!text_equal(step->cause, "unexplained") &&
            (step->basis == BASIS_NONE || !step->evidence || strstr(step->evidence, "unknown")))
            fail_msg("seed %ld: %s of %s lacks evidence", seed, step->cause, row->id);
        if (text_starts(step->cause, "refresh") || text_equal(step->cause, "small-buffer"))
            assert_int_equal(step->basis, BASIS_TYPICAL);
    }
    if (!row->gap_count || !(fabs(sum - (row->peak - row->value)) <= 1e-9 * row->peak))
        fail_msg("seed %ld: the gap of %s does not add up", seed, row->id);
}

static void gaps_add_up(void **state)
{
    (void)state;
    size_t accounts = 0;
    for (long seed = 0; seed < TRIALS; seed++) {
        struct report *report = any_report(seed);
        any_row(report)->value *= uniform(0.5, 3);
        conclude(report);
        const struct measurements *rows = &report->devices[0]->measurements;
        for (size_t i = 0; i < rows->count; i++) {
            if (!known(rows->items[i]->peak))
                continue;
            assert_adds_up(rows->items[i], seed);
            accounts++;
        }
        report_free(report);
    }
    assert_true(accounts > (size_t)7 * TRIALS);
}

static void a_worse_figure_never_gives_a_better_verdict(void **state)
{
    (void)state;
    size_t worsened = 0;
    for (long seed = 0; seed < TRIALS; seed++) {
        struct report *before = any_report(seed), *after = any_report(seed);
        struct measurement *row = any_row(after);
        row->value *= uniform(0.05, 1);
        conclude(before);
        conclude(after);

        enum verdict row_before = row_of(before->devices[0], row->id)->verdict;
        bool row_improved = row->verdict != VERDICT_UNKNOWN && row->verdict < row_before;
        if (row_improved || after->verdict < before->verdict)
            fail_msg("seed %ld: a lower %s improves the verdict", seed, row->id);
        worsened += after->verdict > before->verdict;
        report_free(before);
        report_free(after);
    }
    assert_true(worsened > TRIALS / 20);
}

static void missing_evidence_is_never_ok(void **state)
{
    (void)state;
    for (long seed = 0; seed < TRIALS; seed++) {
        struct report *report = any_report(seed);
        struct measurement *row = any_row(report);
        row->tool = TOOL_GPUGAUGE;
        if (seed % 5 < 2)
            measurement_give_up(row, seed % 5 ? STATUS_ERROR : STATUS_SKIPPED, "no figure");
        else if (seed % 5 == 2)
            report->partial = true;
        else if (seed % 5 == 3)
            report->incomplete = "another GPU would not open";
        else
            report->devices[0]->measurements.count = 0;
        conclude(report);
        assert_int_not_equal(report->verdict, VERDICT_OK);
        assert_true(row->status == STATUS_OK || row->verdict == VERDICT_UNKNOWN);
        report_free(report);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REPORT_TEST(a_mix_loses_what_pure_traffic_does_and_then_turnaround),
        REPORT_TEST(no_cause_is_invented_for_slow_memory),
        REPORT_TEST(a_low_memory_clock_and_ecc_are_named),
        REPORT_TEST(keplers_cost_of_ecc_stays_with_gddr5),
        REPORT_TEST(a_link_is_held_against_the_cards_best),
        REPORT_TEST(a_narrower_hop_above_the_card_is_a_step),
        REPORT_TEST(the_clock_is_a_loss_or_a_gain),
        cmocka_unit_test(gaps_add_up),
        cmocka_unit_test(a_worse_figure_never_gives_a_better_verdict),
        cmocka_unit_test(missing_evidence_is_never_ok),
    };
    return cmocka_run_group_tests(tests, fill_stock, free_stock);
}
