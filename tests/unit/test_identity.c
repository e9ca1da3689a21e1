/* The rules about what a device is. Those that rest on sysfs are tested end to end. */
#include "reported.h"

#include "diagnose/diagnose.h"

static const struct finding *finding_of(void **state, const char *id, const struct device *device)
{
    struct report *report = *state;
    report->finding_count = 0;
    diagnose(report);
    return report_find_finding(report, id, device);
}

#define MISMATCH(device) finding_of(state, "spec-mismatch", device)

static void a_counterfeit_is_named_and_gets_its_real_peaks(void **state)
{
    struct device *fake = GPU("GeForce GTX 1050 Ti", "2.1", 4, 1566, 1804, 128, 4);
    const struct finding *finding = MISMATCH(fake);
    assert_int_equal(finding->severity, SEVERITY_FAIL);
    assert_contains(finding->evidence, "2.1 (Fermi) and 4 SMs");
    assert_contains(finding->evidence, "6.1 (Pascal) and 6 SMs");
    assert_close(facts_number(&fake->facts, FACT_CORES), 192, 0);
    assert_close(device_peak(fake, PEAK_MEMORY), 57.7e9, 0.001);
    assert_null(facts_find(&fake->facts, FACT_LAUNCH_DATE));
}

static void sm_count_or_bus_width_alone_contradicts_a_name(void **state)
{
    assert_contains(MISMATCH(GPU("NVIDIA GeForce RTX 4090", "8.9", 76, 2520, 10501, 384))->evidence,
                    "76 SMs");
    assert_contains(MISMATCH(GPU("GeForce GTX 1070", "6.1", 15, 1683, 4004, 128))->evidence,
                    "128-bit");
    assert_non_null(MISMATCH(GPU("NVIDIA H100 80GB HBM3", "9.0", 114, 1755, 1593, 5120)));
}

static void overclocks_variants_and_slices_are_no_mismatch(void **state)
{
    assert_null(MISMATCH(GPU("GeForce GTX 1070", "6.1", 15, 1797, 4104, 256, 7.9)));
    assert_null(MISMATCH(GPU("GeForce GTX 1070", "6.1", 16, 1645, 4004, 256, 7.9)));
    assert_null(MISMATCH(GPU("NVIDIA GeForce RTX 3080", "8.6", 70, 1710, 9501, 384, 11.8)));
    assert_null(MISMATCH(GPU("NVIDIA GeForce RTX 3050", "8.6", 18, 1755, 7001, 128, 7.8)));
    assert_null(MISMATCH(GPU("NVIDIA GeForce RTX 2080 Ti", "7.5", 68, 1545, 7000, 352, 22)));
    assert_null(MISMATCH(GPU("NVIDIA GeForce RTX 3050 Laptop GPU", "8.6", 20, 1500, 7001, 128)));
    assert_null(MISMATCH(GPU("GeForce GTX 660", "3.0", 6, 888, 2800, 256)));
    assert_null(MISMATCH(GPU("NVIDIA H200", "9.0", 132, 1980, 3201, 6144)));
    assert_null(MISMATCH(GPU("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "8.0", 14, 1410, 1215, 640)));
    assert_null(MISMATCH(GPU("Orin", "8.7", 4, 612, 612, 256, 15)));
    assert_null(MISMATCH(GPU("AMD Radeon RX 6800 XT", "10.3", 36, .vendor = "AMD")));
    assert_null(MISMATCH(GPU("GRID A100-4C", "8.0", 108, 1410, 1215, 5120, 4)));
}

static void mps_can_hide_sms(void **state)
{
    struct device *device = GPU("Tesla V100-SXM2-16GB", "7.0", 40, 1530, 877, 4096);
    assert_non_null(MISMATCH(device));
    facts_set_flag(&device->facts, FACT_MPS, true, SOURCE_DRIVER);
    catalogue_apply(device);
    assert_null(MISMATCH(device));
}

static void only_a_capability_outside_the_table_is_unknown(void **state)
{
    const char *id = "unknown-architecture";
    struct device *known_one = GPU("Unlisted", "12.0", 40, 2500);
    struct device *radeon = GPU("gfx90a", "9.4", 104, .vendor = "AMD");
    struct device *future = GPU("NVIDIA GeForce RTX 5090", "14.0", 200, 2500);
    assert_null(finding_of(state, id, known_one));
    assert_null(finding_of(state, id, radeon));
    assert_int_equal(finding_of(state, id, future)->severity, SEVERITY_WARN);
    assert_null(MISMATCH(future));
}

static void each_old_family_has_its_last_branch(void **state)
{
    static const char *const cases[][2] = {{"Tesla C1060", "340"},      {"GeForce GTX 580", "390"},
                                           {"Tesla K80", "470"},        {"GeForce GTX 970", "580"},
                                           {"GeForce GTX 1070", "580"}, {"TITAN V", "580"}};
    const char *id = "driver-legacy";
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_contains(finding_of(state, id, GPU(cases[i][0]))->summary, cases[i][1]);
    assert_null(finding_of(state, id, GPU("GeForce GTX 1650")));
    assert_null(finding_of(state, id, GPU("NVIDIA Tegra X1", "5.3")));
}

static void four_k80_gpus_need_one_finding(void **state)
{
    struct report *report = *state;
    GPU("Tesla K40m");
    for (int i = 0; i < 4; i++)
        GPU("Tesla K80");
    diagnose(report);
    for (size_t i = 0; i < report->device_count; i++)
        assert_int_equal(report_find_finding(report, "dual-gpu-board", report->devices[i]) != NULL,
                         i == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REPORT_TEST(a_counterfeit_is_named_and_gets_its_real_peaks),
        REPORT_TEST(sm_count_or_bus_width_alone_contradicts_a_name),
        REPORT_TEST(overclocks_variants_and_slices_are_no_mismatch),
        REPORT_TEST(mps_can_hide_sms),
        REPORT_TEST(only_a_capability_outside_the_table_is_unknown),
        REPORT_TEST(each_old_family_has_its_last_branch),
        REPORT_TEST(four_k80_gpus_need_one_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
