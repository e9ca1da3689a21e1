/* Each way in which a naive peak is wrong, against the vendors' own figures. */
#include "reported.h"

#include "catalogue/pcie.h"

#define assert_peak(device, id, expected) assert_close(device_peak(device, id), expected, 0.005)
#define assert_no_peak(device, id) assert_null(device_find_peak(device, id))
#define assert_fact(device, id, expected)                                                          \
    assert_close(facts_number(&(device)->facts, id), expected, 0)
#define assert_text(device, id, expected)                                                          \
    assert_true(text_equal(facts_text(&(device)->facts, id), expected))
#define H100 "NVIDIA H100 80GB HBM3", "9.0", 132, 1980, 2619, 5120, 79.2

static bool is_unconfirmed(const struct device *device, const char *id)
{
    return device_find_peak(device, id)->unconfirmed;
}

static struct measurement *measure(struct device *device, const char *id, double value)
{
    struct measurement *measurement = measurements_add(&device->measurements, id);
    measurement_succeed(measurement, value);
    return measurement;
}

static void the_drivers_memory_clock_is_doubled_for_every_type(void **state)
{
    static const struct {
        const char *name;
        double mhz, bits, gbs;
    } cases[] = {
        {"Tesla C1060", 800, 512, 102.4},
        {"GeForce GTX 1070", 4004, 256, 256.3},
        {"Tesla K80", 2505, 384, 240.5},
        {"GeForce GTX 1080 Ti", 5505, 352, 484.4},
        {"Tesla T4", 5001, 256, 320.1},
        {"NVIDIA GeForce RTX 4090", 10501, 384, 1008.1},
        {"NVIDIA GeForce RTX 5090", 14001, 512, 1792.1},
        {"Tesla V100S-PCIE-32GB", 1107, 4096, 1133.6},
        {"NVIDIA H100 PCIe", 1593, 5120, 2039},
        {"NVIDIA H100 80GB HBM3", 2619, 5120, 3352},
        {"NVIDIA H200", 3201, 6016, 4814},
        {"NVIDIA B200", 3996, 7680, 7672},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_peak(GPU(cases[i].name), PEAK_MEMORY, cases[i].gbs * 1e9);
        assert_peak(GPU("Unlisted", .memory_mhz = cases[i].mhz, .bus_bits = cases[i].bits),
                    PEAK_MEMORY, cases[i].gbs * 1e9);
    }
    assert_string_equal(device_find_peak(GPU("Tesla C1060"), PEAK_MEMORY)->formula,
                        "800 MHz x 2 x 512 bit / 8");
}

static void the_reported_width_wins_and_says_so(void **state)
{
    struct device *h200 = GPU("NVIDIA H200", "9.0", 132, 1980, 3201, 6144);
    assert_text(h200, FACT_CARD, "H200");
    assert_peak(h200, PEAK_MEMORY, 4917e9);
    assert_string_equal(device_find_peak(h200, PEAK_MEMORY)->source, SOURCE_DERIVED);
    assert_string_equal(device_find_peak(GPU("NVIDIA H200"), PEAK_MEMORY)->source,
                        SOURCE_CATALOGUE);
}

static void integrated_gpus_report_false_clocks(void **state)
{
    assert_peak(GPU("NVIDIA GB10", "12.1", 48, 2418, 8533, 256, 119.7), PEAK_MEMORY, 273e9);
    assert_peak(GPU("Orin", "8.7", 16, 1300, 1300, 128, 61.4), PEAK_MEMORY, 204.8e9);
    assert_peak(GPU("Orin", "8.7", 8, 918, 918, 64, 15.3), PEAK_MEMORY, 102.4e9);
    assert_peak(GPU("NVIDIA Thor", "11.0", 20, 1049, 0, 0, 122.8), PEAK_MEMORY, 273e9);
    assert_peak(GPU("NVIDIA Tegra X1", "5.3", 1, 922, 13, 64, 3.87), PEAK_MEMORY, 25.6e9);

    struct device *unlisted = GPU("Unlisted", "8.7", 8, 918, 918, 64);
    assert_no_peak(unlisted, PEAK_MEMORY);
    assert_no_peak(unlisted, PEAK_HOST_LINK);
    assert_contains(unlisted->notes[0], "no memory peak");
}

static void geforce_accumulates_at_half_rate(void **state)
{
    assert_peak(GPU("GeForce RTX 2080 Ti"), "tensor.fp16", 53.8e12);
    assert_peak(GPU("Quadro RTX 6000"), "tensor.fp16", 130.5e12);
    assert_peak(GPU("GeForce RTX 3090"), "tensor.bf16", 71e12);
    assert_peak(GPU("GeForce RTX 4090"), "tensor.fp16", 165.2e12);
    assert_peak(GPU("GeForce RTX 4090"), "tensor.tf32", 82.6e12);
    assert_peak(GPU("GeForce RTX 4090"), "tensor.fp8", 330.3e12);
    assert_peak(GPU("GeForce RTX 4090"), "tensor.int8", 660.6e12);
    assert_peak(GPU("GeForce RTX 5090"), "tensor.fp16", 209.5e12);
    assert_peak(GPU("RTX PRO 6000 Blackwell Workstation Edition"), "tensor.fp16", 503.8e12);
    assert_peak(GPU("NVIDIA A10G"), "tensor.fp16", 70e12);

    struct device *unlisted = GPU("NVIDIA GeForce RTX 4095", "8.9", 128, 2520);
    assert_peak(unlisted, "tensor.fp16", 165.2e12);
    assert_true(is_unconfirmed(unlisted, "tensor.fp16"));
    assert_true(is_unconfirmed(GPU("NVIDIA L40"), "tensor.fp16"));
}

static double fp64_ratio(const struct device *device)
{
    return device_peak(device, PEAK_FP32) / device_peak(device, PEAK_FP64);
}

static void fp64_differs_within_a_capability(void **state)
{
    static const struct {
        const char *name;
        double ratio;
    } cases[] = {
        {"Tesla C2075", 2},        {"GeForce GTX 580", 8},
        {"Tesla K40m", 3},         {"GeForce GTX 780 Ti", 24},
        {"GeForce GTX TITAN", 24}, {"Tesla P100-PCIE-16GB", 2},
        {"GeForce GTX 1070", 32},  {"A100-SXM4-40GB", 2},
        {"GeForce RTX 3090", 64},  {"B200", 2},
        {"B300 SXM6 AC", 64},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_close(fp64_ratio(GPU(cases[i].name)), cases[i].ratio, 1e-9);
    assert_close(fp64_ratio(GPU("GeForce GTX 785", "3.5", 12, 900)), 24, 1e-9);
    assert_no_peak(GPU("GeForce GTS 250"), PEAK_FP64);

    assert_peak(GPU("A100-SXM4-40GB"), "tensor.fp64", 19.5e12);
    assert_peak(GPU("B200"), "tensor.fp64", device_peak(GPU("B200"), PEAK_FP64));
    assert_peak(GPU("TITAN Xp"), PEAK_FP16, 12.15e12 / 64);
}

static void a_titans_switch_shows_in_its_rate(void **state)
{
    struct device *titan = GPU("GeForce GTX TITAN");
    measure(titan, "compute.fp64", 1.3e12);
    catalogue_apply(titan);
    assert_close(fp64_ratio(titan), 3, 1e-9);
}

static void tu116_and_tu117_have_no_tensor_cores(void **state)
{
    static const char *const names[] = {"GeForce GTX 1650", "GeForce GTX 1660 Ti with Max-Q Design",
                                        "GeForce MX450",    "NVIDIA T400",
                                        "Quadro T2000",     "NVIDIA T1200 Laptop GPU",
                                        "NVIDIA CMP 30HX"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        struct device *device = GPU(names[i], "7.5");
        assert_fact(device, FACT_TENSOR_CORES, 0);
        assert_no_peak(device, "tensor.fp16");
    }
    assert_fact(GPU("Unlisted", "7.5", 14, 1400, .pci_id = "10de:1fb7"), FACT_TENSOR_CORES, 0);
    assert_fact(GPU("Unlisted", "7.5", 36, 1400, .pci_id = "10de:1f0b"), FACT_TENSOR_CORES, 288);
    assert_null(facts_find(&GPU("Unlisted", "7.5", 36, 1400)->facts, FACT_TENSOR_CORES));
    assert_fact(GPU("Tesla T4"), FACT_TENSOR_CORES, 320);
}

static void the_h20_is_cut_and_is_no_h200(void **state)
{
    struct device *h20 = GPU("NVIDIA H20", "9.0", 78, 1980, 2619, 6144, 95);
    assert_peak(h20, PEAK_FP32, 39.5e12);
    assert_peak(h20, PEAK_FP64, 1e12);
    assert_close(device_peak(h20, "tensor.fp16"), 148e12, 0.015);
    assert_true(is_unconfirmed(h20, "tensor.fp16") && is_unconfirmed(h20, PEAK_FP64));
    assert_no_peak(h20, "tensor.fp64");
    assert_peak(GPU("NVIDIA H200"), "tensor.fp16", 989e12);
}

static void tensor_peaks_are_dense_and_at_their_own_clock(void **state)
{
    struct device *h100 = GPU(H100);
    assert_peak(h100, PEAK_FP32, 66.9e12);
    assert_peak(h100, PEAK_FP64, 33.5e12);
    assert_peak(h100, "tensor.fp64", 66.9e12);
    assert_peak(h100, "tensor.tf32", 494.7e12);
    assert_peak(h100, "tensor.bf16", 989.4e12);
    assert_peak(h100, "tensor.fp8", 1978.9e12);
    assert_close(device_find_peak(h100, "tensor.bf16")->clock_hz, 1830e6, 0);
    assert_close(device_find_peak(h100, PEAK_FP32)->clock_hz, 1980e6, 0);
    assert_false(is_unconfirmed(h100, "tensor.bf16"));
    assert_peak(GPU("NVIDIA H100 PCIe"), "tensor.bf16", 756e12);
    assert_peak(GPU("NVIDIA B200"), "tensor.bf16", 2250e12);
}

static void the_boards_own_clock_counts_and_no_passing_one(void **state)
{
    struct device *device = GPU("GeForce GTX 1070", "6.1", 15, 1797, 4004, 256, 7.9);
    facts_set_number(&device->facts, FACT_CLOCK_MAX, 2012e6, SOURCE_DRIVER);
    facts_set_number(&device->facts, FACT_MEMORY_CLOCK_NOW, 3802e6, SOURCE_DRIVER);
    facts_set_flag(&device->facts, FACT_ECC, true, SOURCE_DRIVER);
    catalogue_apply(device);
    assert_peak(device, PEAK_FP32, 1920 * 2 * 1797e6);
    assert_peak(device, PEAK_MEMORY, 256.3e9);
    assert_peak(GPU("Tesla K80", "3.7", 13, 824), PEAK_FP32, 2496 * 2 * 824e6);
}

static void a_mig_slice_gets_its_share_once(void **state)
{
    const char *name = "NVIDIA A100-SXM4-40GB MIG 1g.5gb";
    struct device *scaled = GPU(name, "8.0", 14, 1410, 1215, 640, 4.75);
    assert_text(scaled, FACT_MIG_PROFILE, "1g.5gb");
    assert_peak(scaled, PEAK_MEMORY, 1555e9 / 8);
    assert_peak(scaled, PEAK_FP32, 19.5e12 * 14 / 108);

    struct device *whole_width = GPU(name, "8.0", 14, 1410, 1215, 5120, 4.75);
    assert_peak(whole_width, PEAK_MEMORY, 1555e9 / 8);
    assert_true(is_unconfirmed(whole_width, PEAK_MEMORY));

    struct device *name_only = GPU("NVIDIA A100-SXM4-40GB MIG 3g.20gb");
    assert_peak(name_only, PEAK_MEMORY, 1555e9 / 2);
    assert_no_peak(name_only, PEAK_FP32);
}

static void the_c1060_does_622_and_rdna_counts_four(void **state)
{
    assert_peak(GPU("Tesla C1060", "1.3", 30, 1296), PEAK_FP32, 622e9);
    assert_peak(GPU("Tesla C1060"), PEAK_FP64, 78e9);
    struct device *radeon = GPU("AMD Radeon RX 7900 XTX", .vendor = "AMD");
    assert_peak(radeon, PEAK_FP32, 61.39e12);
    assert_peak(GPU("gfx90a:sramecc+:xnack-", NULL, 110), PEAK_FP32, 47.87e12);
}

static void nvidias_formulas_are_not_applied_to_others(void **state)
{
    struct device *listed =
        GPU("AMD Radeon RX 6800 XT", "10.3", 36, 2575, 1000, 256, .vendor = "AMD");
    assert_peak(listed, PEAK_MEMORY, 512e9);
    assert_peak(listed, PEAK_FP32, 20.74e12);
    assert_int_equal(GPU("gfx1999", NULL, 20, 2900, 1000, 256, .vendor = "AMD")->peak_count, 0);
}

static void pcie_rates_follow_encoding_and_headers(void **state)
{
    static const double x16_gbs[] = {4.00, 8.00, 15.75, 31.51, 63.02, 121.0};
    for (int generation = 1; generation <= PCIE_NEWEST_GENERATION; generation++)
        assert_close(pcie_rate(generation, 16), x16_gbs[generation - 1] * 1e9, 0.001);
    assert_false(known(pcie_rate(7, 16)) || known(pcie_rate(3, 0)));
    assert_close(pcie_packet_efficiency(128, false), 0.842, 0.001);
    assert_close(pcie_packet_efficiency(256, true), 0.928, 0.001);
    assert_peak(GPU("GeForce RTX 4060"), PEAK_HOST_LINK, 15.75e9);
    assert_peak(GPU("NVIDIA GH200 480GB"), PEAK_HOST_LINK, 450e9);
}

static void an_idle_links_generation_is_never_used(void **state)
{
    struct device *device = GPU(H100);
    facts_set_number(&device->facts, FACT_PCIE_GENERATION, 1, SOURCE_DRIVER);
    facts_set_number(&device->facts, FACT_PCIE_WIDTH, 16, SOURCE_DRIVER);
    facts_set_number(&device->facts, FACT_PCIE_GENERATION_MAX, 4, SOURCE_DRIVER);
    catalogue_apply(device);
    assert_peak(device, PEAK_HOST_LINK, 31.51e9);

    struct measurement *duplex = measure(device, "transfer.duplex.pinned", 20e9);
    facts_set_number(&duplex->conditions, CONDITION_PCIE_GENERATION, 3, NULL);
    facts_set_number(&duplex->conditions, CONDITION_PCIE_WIDTH, 16, NULL);
    catalogue_apply(device);
    assert_peak(device, PEAK_HOST_LINK, 15.75e9);
    assert_close(duplex->peak, 2 * 15.75e9, 0.001);
}

static void nvlink_is_stated_one_way(void **state)
{
    assert_fact(GPU("Tesla P100-SXM2-16GB"), FACT_NVLINK_RATE, 80e9);
    assert_fact(GPU("A100-SXM4-80GB"), FACT_NVLINK_RATE, 300e9);
    assert_fact(GPU(H100), FACT_NVLINK_RATE, 450e9);
}

static void one_name_covers_several_cards(void **state)
{
    const char *name = "NVIDIA GeForce RTX 3060";
    assert_text(GPU(name, "8.6", 28, 1777, 7501, 128, 7.8), FACT_CARD, "GeForce RTX 3060 8GB");
    assert_text(GPU(name, "8.6", 28, 1777, 7501, 192, 11.8), FACT_CARD, "GeForce RTX 3060");
    assert_text(GPU("GeForce GTX 1070", "6.1", 16), FACT_CARD, "GeForce GTX 1070 Laptop GPU");
    assert_text(GPU("GeForce GT 1030", "6.1", 3, 1379, 1050, 64), FACT_MEMORY_TYPE, "DDR4");

    struct device *name_only = GPU(name);
    assert_peak(name_only, PEAK_MEMORY, 360e9);
    assert_true(is_unconfirmed(name_only, PEAK_MEMORY));
    assert_contains(name_only->notes[0], "RTX 3060 8GB has 8 GiB at 240 GB/s");
    assert_contains(GPU("GeForce RTX 5060 Ti")->notes[0], "5060 Ti 8GB has 8 GiB");
    assert_null(facts_find(&GPU(NULL, .pci_id = "10de:25b6")->facts, FACT_GPUS_PER_BOARD));

    struct device *gddr5_board = GPU("GeForce GT 730", "3.5", 2, 902, 2505, 64);
    assert_null(facts_find(&gddr5_board->facts, FACT_MEMORY_TYPE));
    assert_peak(gddr5_board, PEAK_MEMORY, 40.1e9);
}

static void a_name_cut_short_counts_only_if_one_model_fits(void **state)
{
    assert_text(GPU("Tesla V100S-PCI..."), FACT_CARD, "Tesla V100S-PCIE-32GB");
    assert_int_equal(GPU("GeForce GTX 10...")->peak_count, 0);
    assert_int_equal(GPU("NVIDIA GeForce ...")->peak_count, 0);
}

static void an_unknown_capability_gets_no_guess(void **state)
{
    struct device *device = GPU("NVIDIA R100", "14.0", 200, 2000, 4000, 8192);
    assert_peak(device, PEAK_MEMORY, 8192e9);
    assert_null(facts_find(&device->facts, FACT_CORES));
    assert_no_peak(device, PEAK_FP32);
}

static void later_facts_undo_earlier_conclusions(void **state)
{
    struct device *device = GPU("NVIDIA GeForce RTX 3080");
    assert_fact(device, FACT_CORES, 8704);
    facts_set_number(&device->facts, FACT_SM_COUNT, 70, SOURCE_DRIVER);
    catalogue_apply(device);
    assert_fact(device, FACT_CORES, 8960);
    assert_peak(device, PEAK_MEMORY, 912.4e9);
    assert_int_equal(device->note_count, 0);
}

static void a_cpu_says_what_cannot_be_known(void **state)
{
    struct device *cpu = report_add_device(*state, "cpu:0", "A100", NULL);
    facts_set_text(&cpu->facts, FACT_KIND, "cpu", SOURCE_SYSTEM);
    facts_set_number(&cpu->facts, FACT_CORES, 8, SOURCE_SYSTEM);
    facts_set_number(&cpu->facts, FACT_CLOCK, 3e9, SOURCE_SYSTEM);
    facts_set_number(&cpu->facts, FACT_FP32_PER_CLOCK, 16, SOURCE_SYSTEM);
    catalogue_apply(cpu);
    assert_peak(cpu, PEAK_FP32, 768e9);
    assert_true(is_unconfirmed(cpu, PEAK_FP32));
    assert_no_peak(cpu, PEAK_MEMORY);
    assert_contains(cpu->notes[0], "cannot be known");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        REPORT_TEST(the_drivers_memory_clock_is_doubled_for_every_type),
        REPORT_TEST(the_reported_width_wins_and_says_so),
        REPORT_TEST(integrated_gpus_report_false_clocks),
        REPORT_TEST(geforce_accumulates_at_half_rate),
        REPORT_TEST(fp64_differs_within_a_capability),
        REPORT_TEST(a_titans_switch_shows_in_its_rate),
        REPORT_TEST(tu116_and_tu117_have_no_tensor_cores),
        REPORT_TEST(the_h20_is_cut_and_is_no_h200),
        REPORT_TEST(tensor_peaks_are_dense_and_at_their_own_clock),
        REPORT_TEST(the_boards_own_clock_counts_and_no_passing_one),
        REPORT_TEST(a_mig_slice_gets_its_share_once),
        REPORT_TEST(the_c1060_does_622_and_rdna_counts_four),
        REPORT_TEST(nvidias_formulas_are_not_applied_to_others),
        REPORT_TEST(pcie_rates_follow_encoding_and_headers),
        REPORT_TEST(an_idle_links_generation_is_never_used),
        REPORT_TEST(nvlink_is_stated_one_way),
        REPORT_TEST(one_name_covers_several_cards),
        REPORT_TEST(a_name_cut_short_counts_only_if_one_model_fits),
        REPORT_TEST(an_unknown_capability_gets_no_guess),
        REPORT_TEST(later_facts_undo_earlier_conclusions),
        REPORT_TEST(a_cpu_says_what_cannot_be_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
