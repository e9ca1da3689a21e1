/* What each rule about one GPU raises, and what must raise nothing. */
#include "sound_card.h"

#include "diagnose/floors.h"

enum action {
    END,
    FACT,      /* a number */
    FLAG,      /* a fact that is true */
    CONDITION, /* a number, on the rows whose ids start with `rows` */
    THROTTLE,  /* the reason `id`, likewise */
    MARK,      /* a condition that is true, likewise */
    SHARE,     /* of their peaks */
    ADD,       /* the row `rows`, at a share of its peak */
    CLOCK,     /* in MHz, with the rate in step */
    LINK,      /* the generation `value` at `lanes` */
    TOOL,      /* `id` measured them, and saw no clock */
    FAIL,      /* they could not be measured */
    DROP,      /* they were not asked for */
};

struct change {
    enum action action;
    const char *rows, *id;
    double value, lanes;
};

struct situation {
    const char *name;
    const struct sound_card *card;
    struct change changes[5];
    enum verdict verdict;
    const char *alarms; /* every warn and fail, in order */
    const char *note;   /* an `info` that must be there */
};

#define OK VERDICT_OK, ""
#define WARN VERDICT_WARN
#define FAILS VERDICT_FAIL
#define NO_VERDICT VERDICT_UNKNOWN, ""
#define ALL ""

/* clang-format off */
static const struct situation situations[] = {
    {"an idle link at Gen1", &H100, {{END}}, OK, "pageable-memory"},
    {"a tensor burst at 1,755 MHz under the power cap", &H100,
     {{CLOCK, "tensor.", .value = 1755}, {THROTTLE, "tensor.", THROTTLE_POWER_CAP}}, OK},
    {"dense tensor work far under the rated clock", &H100,
     {{CLOCK, "tensor.", .value = 1200}, {THROTTLE, "tensor.", THROTTLE_POWER_CAP}}, OK},
    {"a small card that always runs at its cap", &T4,
     {{CLOCK, "compute.", .value = 900}, {THROTTLE, ALL, THROTTLE_POWER_CAP}}, OK, "power-capped"},
    {"a x8 card in a x16 slot", &RTX_5060, {{END}}, OK},
    {"ECC on GDDR5, and Kepler's FP32", &K40, {{END}}, OK, "ecc-overhead"},
    {"a MIG slice", &H100_SLICE, {{END}}, OK, "mig-slice"},
    {"a GeForce above its rated clock", &GTX_1070, {{CLOCK, "compute.", .value = 1960}}, OK},
    {"a slot of an older generation", &H100,
     {{FACT, .id = FACT_PCIE_GENERATION_MAX, 4}, {LINK, .value = 4, 16}}, OK, "pcie-old-generation"},
    {"a desktop that draws a little", &GTX_1070,
     {{FLAG, .id = FACT_DISPLAY_ACTIVE}, {FACT, .id = FACT_UTILIZATION, 0.2}}, OK},
    {"an idle program beside healthy figures", &H100, {{FACT, .id = FACT_OTHER_PROCESSES, 1}}, OK},
    {"a thermal flag on a cool card at full speed", &GTX_1070,
     {{THROTTLE, "compute.", THROTTLE_THERMAL}, {CONDITION, ALL, CONDITION_TEMPERATURE, 45}}, OK},
    {"a far NUMA node that costs nothing", &H100,
     {{FACT, .id = FACT_NUMA_NODE, 1}, {CONDITION, "transfer.", CONDITION_NUMA_NODE, 0}}, OK},
    {"corrected ECC errors", &H100, {{FACT, .id = FACT_ECC_CORRECTED, 3}}, OK},
    {"very slow pageable copies", &H100, {{SHARE, "transfer.h2d.pageable", .value = 0.01}}, OK},
    {"a tensor path that is a lower bound", &H100,
     {{SHARE, "tensor.", .value = 0.3}, {MARK, "tensor.", CONDITION_LOWER_BOUND}}, OK},
    {"a slow driver copy beside healthy kernels", &H100, {{SHARE, "memory.memcpy", .value = 0.46}}, OK},
    {"a copy inside the L2", &H100,
     {{SHARE, "memory.memcpy", .value = 1.6}, {CONDITION, "memory.memcpy", CONDITION_BUFFER_BYTES, 8e6}},
     OK, "small-buffer"},
    {"clpeak's low reads", &H100, {{TOOL, ALL, "clpeak"}, {SHARE, "memory.read", .value = 0.66}}, OK},
    {"a laptop's boost in a log", &RTX_5060,
     {{TOOL, ALL, "clpeak"}, {SHARE, "compute.", .value = 1.6}}, OK, "above-peak"},

    /* The floor of HBM3 is 88%. */
    {"memory just over 90% of its floor", &H100, {{SHARE, "memory.triad", .value = 0.795}}, OK},
    {"memory just under that", &H100, {{SHARE, "memory.triad", .value = 0.79}}, WARN, "memory-slow"},
    {"memory just over 75% of its floor", &H100, {{SHARE, "memory.triad", .value = 0.665}}, WARN, "memory-slow"},
    {"memory just under that, too", &H100, {{SHARE, "memory.triad", .value = 0.655}}, FAILS, "memory-slow"},
    {"a slow driver copy alone", &H100,
     {{DROP, "memory.triad"}, {SHARE, "memory.memcpy", .value = 0.46}}, FAILS, "memory-slow"},
    {"memory far above its peak", &H100, {{SHARE, "memory.read", .value = 2}}, WARN, "above-peak"},
    {"half the FP32 rate at full clock", &H100, {{SHARE, "compute.", .value = 0.5}}, FAILS, "compute-slow"},
    {"the same in a log with no clock", &H100,
     {{TOOL, ALL, "clpeak"}, {SHARE, "compute.", .value = 0.5}}, WARN, "compute-slow"},
    {"a clock locked low", &H100, {{CLOCK, "compute.", .value = 900}}, FAILS, "clock-low"},
    {"a clock just under the base clock", &H100, {{CLOCK, "compute.", .value = 1500}}, WARN, "clock-low"},
    {"the base clock itself", &H100, {{CLOCK, "compute.", .value = 1590}}, OK},
    {"a low clock under tensor work alone", &H100, {{DROP, "compute."}, {CLOCK, "tensor.", .value = 345}}, FAILS, "clock-low"},
    {"a clock under the base at the card's own limit", &H100,
     {{CLOCK, "compute.", .value = 1400}, {THROTTLE, ALL, THROTTLE_POWER_CAP}, {CONDITION, ALL, CONDITION_POWER, 690}},
     OK, "power-capped"},
    {"a power cap that the power does not bear out", &H100,
     {{CLOCK, "compute.", .value = 1400}, {THROTTLE, ALL, THROTTLE_POWER_CAP}, {CONDITION, ALL, CONDITION_POWER, 120}},
     WARN, "clock-low"},
    {"a small card locked at its base clock", &T4, {{CLOCK, "compute.", .value = 585}}, WARN, "clock-low"},
    {"copies at 60% of a full link", &H100, {{SHARE, "transfer.d2h.pinned", .value = 0.6}}, OK, "host-link-slow"},
    {"slow copies on a link that makes errors", &H100,
     {{SHARE, "transfer.d2h.pinned", .value = 0.3}, {CONDITION, "transfer.", CONDITION_NEW_PCIE_REPLAYS, 900}},
     FAILS, "host-link-slow"},
    {"slow copies on a full link", &H100, {{SHARE, "transfer.d2h.pinned", .value = 0.3}}, WARN, "host-link-slow"},
    {"four lanes of sixteen", &H100, {{LINK, .value = 5, 4}}, WARN, "pcie-narrow"},
    {"four lanes of eight", &RTX_5060, {{LINK, .value = 5, 4}}, WARN, "pcie-narrow"},
    {"a link that stays at Gen1 under load", &H100, {{LINK, .value = 1, 16}}, WARN, "pcie-old-generation"},
    {"a far NUMA node that costs", &H100,
     {{FACT, .id = FACT_NUMA_NODE, 1}, {CONDITION, "transfer.", CONDITION_NUMA_NODE, 0},
      {SHARE, "transfer.h2d.pinned", .value = 0.5}}, WARN, "numa-remote host-link-slow"},
    {"a lowered power limit", &H100, {{FACT, .id = FACT_POWER_LIMIT, 350}}, WARN, "power-capped"},
    {"heat", &H100,
     {{CLOCK, "compute.", .value = 1300}, {THROTTLE, "compute.", THROTTLE_THERMAL},
      {CONDITION, ALL, CONDITION_TEMPERATURE, 88}}, WARN, "thermal-throttle"},
    {"heat that leaves a third of the clock", &H100,
     {{CLOCK, "compute.", .value = 660}, {THROTTLE, "compute.", THROTTLE_THERMAL},
      {CONDITION, ALL, CONDITION_TEMPERATURE, 88}}, FAILS, "thermal-throttle"},
    {"the power brake", &H100,
     {{CLOCK, "compute.", .value = 495}, {THROTTLE, ALL, THROTTLE_POWER_BRAKE}}, FAILS, "power-brake"},
    {"the power brake beside an idle program", &H100,
     {{THROTTLE, ALL, THROTTLE_POWER_BRAKE}, {SHARE, "memory.", .value = 0.3},
      {FACT, .id = FACT_OTHER_PROCESSES, 1}}, FAILS, "memory-slow power-brake"},
    {"a busy GPU", &H100,
     {{FACT, .id = FACT_UTILIZATION, 1}, {SHARE, ALL, .value = 0.4}, {LINK, .value = 5, 4}}, WARN, "gpu-busy pcie-narrow"},
    {"a program that starts during the run", &H100,
     {{CONDITION, "memory.", CONDITION_OTHER_PROCESSES, 1}, {SHARE, "memory.", .value = 0.4}}, WARN, "gpu-busy"},
    {"wrong results on a busy GPU", &H100,
     {{FACT, .id = FACT_UTILIZATION, 1}, {FAIL, "compute."}, {MARK, "compute.", CONDITION_WRONG_RESULTS}},
     FAILS, "wrong-results gpu-busy"},
    {"a failed remap", &H100, {{FLAG, .id = FACT_REMAP_FAILED}}, FAILS, "memory-errors"},

    {"a stress load at the power cap", &H100,
     {{ADD, "stress.tensor"}, {CLOCK, "stress.", .value = 1400}, {THROTTLE, "stress.", THROTTLE_POWER_CAP}}, OK},
    {"a stress load that the clock does not explain", &H100,
     {{ADD, "stress.fp32"}, {CLOCK, "stress.", .value = 1980}, {SHARE, "stress.", .value = 0.2}}, WARN, "compute-slow"},
    {"an uncorrected error under stress", &H100,
     {{ADD, "stress.mixed", .value = 1}, {CONDITION, "stress.", CONDITION_NEW_ECC_UNCORRECTED, 1}}, FAILS, "memory-errors"},
    {"a row remapped under stress", &H100,
     {{ADD, "stress.mixed", .value = 1}, {CONDITION, "stress.", CONDITION_NEW_REMAPPED_ROWS, 1}}, FAILS, "memory-errors"},
    {"replays and corrected errors under stress", &H100,
     {{ADD, "stress.mixed", .value = 1}, {CONDITION, "stress.", CONDITION_NEW_PCIE_REPLAYS, 2},
      {CONDITION, "stress.", CONDITION_NEW_ECC_CORRECTED, 1}}, OK},

    {"nothing measured", &H100, {{DROP, ALL}}, WARN, "not-measured"},
    {"one measurement that failed", &H100, {{FAIL, "memory.write"}}, WARN, "not-measured"},
    {"no figure of the arithmetic", &H100, {{DROP, "compute."}}, NO_VERDICT},
    {"only figures that are not judged", &H100, {{DROP, ALL}, {ADD, "pattern.plain", .value = 0.9}}, NO_VERDICT},
};
/* clang-format on */

static void change_row(struct device *device, struct measurement *row, const struct change *change)
{
    switch (change->action) {
    case CONDITION:
        facts_set_number(&row->conditions, change->id, change->value, NULL);
        break;
    case THROTTLE:
        facts_set_text(&row->conditions, CONDITION_THROTTLE, change->id, NULL);
        break;
    case MARK:
        facts_set_flag(&row->conditions, change->id, true, NULL);
        break;
    case SHARE:
        row->value = change->value * row->peak;
        break;
    case CLOCK:
        run_at(device, row->id, change->value * 1e6, 0.98);
        break;
    case TOOL:
        row->tool = change->id;
        facts_remove(&row->conditions, CONDITION_CLOCK);
        break;
    case FAIL:
        measurement_give_up(row, STATUS_ERROR, "it failed");
        break;
    default:
        break;
    }
}

static void apply(struct device *device, const struct change *change)
{
    if (change->action == FACT)
        facts_set_number(&device->facts, change->id, change->value, SOURCE_DRIVER);
    else if (change->action == FLAG)
        facts_set_flag(&device->facts, change->id, true, SOURCE_DRIVER);
    else if (change->action == LINK)
        train_link(device, change->value, change->lanes);
    else if (change->action == ADD)
        add_row(device, change->rows, change->value);

    struct measurements *rows = &device->measurements;
    size_t kept = 0, matched = 0;
    for (size_t i = 0; i < rows->count; i++) {
        bool matches = change->rows && text_starts(rows->items[i]->id, change->rows);
        matched += matches;
        if (matches)
            change_row(device, rows->items[i], change);
        if (!matches || change->action != DROP)
            rows->items[kept++] = rows->items[i];
    }
    rows->count = kept;
    assert_true(matched || !change->rows);
}

static void assert_sentence(const char *text)
{
    assert_non_null(text);
    assert_int_equal(text[strlen(text) - 1], '.');
    assert_true(!strstr(text, "(null)") && !strstr(text, " nan"));
}

static void judge_situation(void **state)
{
    const struct situation *situation = *state;
    struct report *report = report_new("check");
    struct device *device = add_sound(report, situation->card);
    for (const struct change *change = situation->changes; change->action != END; change++)
        apply(device, change);
    conclude(report);

    const char *alarms = "";
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        assert_sentence(finding->summary);
        assert_sentence(finding->evidence);
        assert_sentence(finding->advice);
        if (finding->severity != SEVERITY_INFO)
            alarms = pool_join(report->pool, alarms, " ", finding->id);
    }
    assert_string_equal(alarms, situation->alarms);
    assert_int_equal(report->verdict, situation->verdict);
    if (situation->note)
        assert_non_null(report_find_finding(report, situation->note, device));
    report_free(report);
}

static void what_shows_how_kernels_behave_is_not_judged(void **state)
{
    static const char *const families[] = {"pattern.", "cache.", "latency.", "link.", "roofline."};
    for (double share = 0.001; share < 2; share *= 1500) {
        struct report *report = report_new("bench");
        struct device *device = add_sound(report, &H100);
        size_t first = device->measurements.count;
        for (size_t i = 0; i < measurement_kind_count; i++)
            for (size_t j = 0; j < ARRAY_SIZE(families); j++)
                if (text_starts(measurement_kinds[i].id, families[j]))
                    add_row(device, measurement_kinds[i].id, share);
        conclude(report);

        assert_int_equal(report->verdict, VERDICT_OK);
        assert_true(device->measurements.count > first + 20);
        for (size_t i = first; i < device->measurements.count; i++)
            assert_int_equal(device->measurements.items[i]->verdict, VERDICT_UNKNOWN);
        report_free(report);
    }
    (void)state;
}

static void advice_names_only_the_tools_of_the_cards_own_vendor(void **state)
{
    (void)state;
    static const char *const makers[] = {"NVIDIA", "AMD", "Intel"};
    for (size_t m = 0; m < ARRAY_SIZE(makers); m++) {
        struct report *report = report_new("check");
        struct device *device = add_sound(report, &H100);
        facts_set_text(&device->facts, FACT_VENDOR, makers[m], SOURCE_DRIVER);
        facts_set_flag(&device->facts, FACT_REPAIR_PENDING, true, SOURCE_DRIVER);
        facts_set_flag(&device->facts, FACT_REMAP_PENDING, true, SOURCE_DRIVER);
        facts_set_number(&device->facts, FACT_POWER_LIMIT, 300, SOURCE_DRIVER);
        facts_set_number(&report->facts, FACT_EXPECTED_GPUS, 2, SOURCE_DRIVER);
        row_of(device, "memory.triad")->value /= 4;
        row_of(device, "compute.fp32")->value /= 4;
        diagnose(report);

        size_t naming_nvidia_smi = 0;
        for (size_t i = 0; i < report->finding_count; i++)
            naming_nvidia_smi += strstr(report->findings[i]->advice, "nvidia-smi") != NULL;
        assert_true(report->finding_count >= 6);
        assert_true(m == 0 ? naming_nvidia_smi >= 5 : naming_nvidia_smi == 0);
        report_free(report);
    }
}

static void every_floor_has_its_evidence(void **state)
{
    (void)state;
    for (size_t i = 0; i < FLOOR_COUNT; i++) {
        assert_true(floors[i].name && floors[i].evidence);
        assert_true(floors[i].share > 0 && floors[i].share < 1);
        assert_true(floors[i].typical == 0 || floors[i].typical > floors[i].share);
    }
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(situations) + 3] = {
        cmocka_unit_test(what_shows_how_kernels_behave_is_not_judged),
        cmocka_unit_test(advice_names_only_the_tools_of_the_cards_own_vendor),
        cmocka_unit_test(every_floor_has_its_evidence),
    };
    for (size_t i = 0; i < ARRAY_SIZE(situations); i++)
        tests[i + 3] = (struct CMUnitTest){situations[i].name, judge_situation,
                                           .initial_state = (void *)&situations[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
