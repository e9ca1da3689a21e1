/* Lints data/cards.csv and data/architectures.csv by arithmetic. Each complaint names its row. */
#include "check.h"

#include <regex.h>

#include "catalogue/apply.h"
#include "catalogue/names.h"
#include "catalogue/pcie.h"

static size_t alarms;

#define require(row, condition)                                                                    \
    ((condition) ? (void)0 : (print_error("%s: not (%s)\n", row, #condition), (void)alarms++))

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    bool matched = regexec(&compiled, text ? text : "", 0, NULL, 0) == 0;
    regfree(&compiled);
    return matched;
}

/* Published figures are rounded, some to two decimals. An empty cell agrees with anything. */
static bool agrees(double computed, double published)
{
    return !known(published) || fabs(computed - published) <= fmax(0.015 * published, 0.0055);
}

static void for_each_card(void (*lint)(const struct card *, const struct device *))
{
    alarms = 0;
    struct report *report = report_new("spec");
    for (size_t i = 0; i < card_count; i++)
        lint(&cards[i], describe_card(report, &cards[i]));
    report_free(report);
    assert_int_equal(alarms, 0);
}

static void lint_cells(const struct card *card, const struct device *device)
{
    (void)device;
    const char *row = card->name;
    require(row, matches(card->name, "^[-A-Za-z0-9 ()]+$") && card_named(card->name) == card);
    require(row, matches(card->vendor, "^(NVIDIA|AMD|Intel)$"));
    require(row, matches(card->pci_ids, "^([0-9a-f]{4}(\\.[0-9a-f]{2})?( |$))*$"));
    require(row, matches(card->launch_date, "^(20[0-9]{2}(-(0[1-9]|1[0-2])(-[0-3][0-9])?)?)?$"));
    require(row, matches(card->traits,
                         "^((" TRAIT_NO_TENSOR_CORES "|" TRAIT_HALF_RATE_ACCUMULATE
                         "|" TRAIT_QUARTER_RATE_TENSOR "|" TRAIT_FP64_SWITCH "|" TRAIT_FP64_CUT
                         "|" TRAIT_REBUILT "|" TRAIT_INTEGRATED "|" TRAIT_NO_DISPLAY
                         "|" TRAIT_LAPTOP "|" TRAIT_C2C "|" TRAIT_NVLINK_BRIDGE "|" TRAIT_HALF_WIDTH
                         "|" TRAIT_VARIES ")( |$))*$"));
    require(row, card->chip && card->gpus_per_board >= 1 && card->memory_gib > 0);
    require(row, !(card->base_mhz > card->boost_mhz) && !(card->tensor_mhz > card->boost_mhz));
    require(row, known(card->pcie_generation) == known(card->pcie_lanes));
    require(row,
            !known(card->pcie_lanes) || pcie_rate(card->pcie_generation, card->pcie_lanes) > 0);
    require(row, !card->note || matches(card->note, "\\.$"));
}

static void lint_memory(const struct card *card, const struct device *device)
{
    const struct memory_type *type = memory_type_named(card->memory_type);
    require(card->name, type && card->pin_gbps <= type->fastest_gbps);
    require(card->name, fmod(card->bus_bits, 32) == 0);
    require(card->name, device_peak(device, PEAK_MEMORY) > 0);
    require(card->name, agrees(device_peak(device, PEAK_MEMORY) / 1e9, card->published_gbs));
}

static void lint_compute(const struct card *card, const struct device *device)
{
    const char *row = card->name;
    double fp32 = device_peak(device, PEAK_FP32) / 1e12;
    require(row, fp32 > 0 && agrees(fp32, card->published_fp32));

    /* Makers publish the rate with the switch on, and with FP16 accumulation. */
    double fp64 =
        card_is(card, TRAIT_FP64_SWITCH) ? fp32 / 3 : device_peak(device, PEAK_FP64) / 1e12;
    double tensor = device_peak(device, "tensor.fp16") / 1e12 *
                    (card_is(card, TRAIT_HALF_RATE_ACCUMULATE) ? 2 : 1);
    require(row, agrees(fp64, card->published_fp64));
    require(row, agrees(tensor, card->published_tensor));
}

static void lint_architecture(const struct card *card, const struct device *device)
{
    const char *row = card->name;
    if (!text_equal(card->vendor, VENDOR_NVIDIA)) {
        const struct chip *chip = chip_named(card->chip);
        require(row, chip && !card->capability);
        require(row, chip && text_equal(chip->architecture, card->architecture));
        require(row, chip && card->cores == card->sm_count * chip->cores_per_unit);
        return;
    }
    const struct architecture *own = architecture_of_capability(card->capability);
    const struct architecture *family = architecture_of_chip(card->chip);
    require(row, own && family && text_equal(own->name, family->name));
    if (!own)
        return;
    require(row, card->cores == card->sm_count * own->cores_per_sm);
    require(row, card_is(card, TRAIT_NO_TENSOR_CORES) == text_starts(card->chip, "TU11"));

    bool geforce = text_starts(card->name, "GeForce");
    if (geforce && cell_has(own->traits, TRAIT_HALF_RATE_GEFORCE) &&
        facts_number(&device->facts, FACT_TENSOR_CORES) > 0)
        require(row, card_is(card, TRAIT_HALF_RATE_ACCUMULATE));
    if (geforce && known(own->geforce_fp64_ratio))
        require(row, card->fp64_ratio == own->geforce_fp64_ratio);
}

/* A driver gives the first of a row's driver names, and the row's own shape and clocks. */
static void lint_recognition(const struct card *card, const struct device *listed)
{
    struct error error = {0};
    require(card->name, card_from_typed(card->name, &error) == card);
    require(card->name, card_from_typed(listed->name, &error) == card);

    struct report *report = report_new("info");
    const char *name = card->driver_names ? card->driver_names : card->name;
    struct device *device = report_add_device(
        report, "cuda:0", pool_strndup(report->pool, name, strcspn(name, "|")), NULL);
    static const char *const ids[] = {
        FACT_COMPUTE_CAPABILITY, FACT_SM_COUNT,     FACT_CLOCK,
        FACT_MEMORY_BYTES,       FACT_MEMORY_CLOCK, FACT_MEMORY_BUS_BITS};
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        const struct fact *fact = facts_find(&listed->facts, ids[i]);
        if (fact)
            facts_set(&device->facts, &(struct fact){fact->id, fact->type, fact->number, fact->text,
                                                     SOURCE_DRIVER});
    }
    catalogue_apply(device);
    require(card->name, facts_text(&device->facts, FACT_CARD));
    require(card->name, fabs(device_peak(device, PEAK_MEMORY) / card_bandwidth(card) - 1) < 0.001);
    require(card->name, device_peak(device, PEAK_FP32) == device_peak(listed, PEAK_FP32));
    require(card->name,
            text_equal(facts_text(&device->facts, FACT_MEMORY_TYPE), card->memory_type));
    report_free(report);
}

static void cells_are_well_formed(void **state)
{
    (void)state;
    for_each_card(lint_cells);
}

static void pin_rate_times_width_is_the_published_bandwidth(void **state)
{
    (void)state;
    for_each_card(lint_memory);
}

static void units_times_clock_are_the_published_rates(void **state)
{
    (void)state;
    for_each_card(lint_compute);
}

static void cards_agree_with_their_architectures(void **state)
{
    (void)state;
    for_each_card(lint_architecture);
}

static void every_row_can_be_typed_and_is_recognised_from_a_driver(void **state)
{
    (void)state;
    for_each_card(lint_recognition);
}

static void architectures_are_complete_and_consistent(void **state)
{
    (void)state;
    alarms = 0;
    for (const struct architecture *a = architectures; a < architectures + architecture_count;
         a++) {
        const char *row = a->capability;
        require(row, matches(row, "^[1-9][0-9]?\\.[0-9]$") && architecture_of_capability(row) == a);
        require(row, a->name && a->last_cuda && a->last_driver);
        require(row, a->cores_per_sm > 0 && a->fp64 <= a->cores_per_sm / 2);
        require(row, a->registers_per_sm > 0 && a->shared_kib_per_sm > 0 && a->threads_per_sm > 0);
        require(row, (a->tensor_cores_per_sm > 0) == (a->tensor_fp16 > 0));
        require(row, a->tensor_bf16 == 0 || a->tensor_bf16 == a->tensor_fp16);
        require(row, a->tensor_tf32 == a->tensor_bf16 / 2);
        require(row, a->tensor_fp8 == 0 || a->tensor_fp8 == 2 * a->tensor_fp16);
    }
    assert_int_equal(alarms, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_are_well_formed),
        cmocka_unit_test(pin_rate_times_width_is_the_published_bandwidth),
        cmocka_unit_test(units_times_clock_are_the_published_rates),
        cmocka_unit_test(cards_agree_with_their_architectures),
        cmocka_unit_test(every_row_can_be_typed_and_is_recognised_from_a_driver),
        cmocka_unit_test(architectures_are_complete_and_consistent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
