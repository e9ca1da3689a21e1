#include "base/units.h"
#include "catalogue/apply.h"
#include "catalogue/names.h"
#include "catalogue/subject.h"
#include "command/command.h"
#include "diagnose/diagnose.h"

/* A token reads every weight once, so a model that fills the memory has one rate at any width. */
static void add_what_fits(struct device *device)
{
    struct facts *facts = &device->facts;
    double bytes = facts_number(facts, FACT_MEMORY_BYTES);
    facts_set_number(facts, FACT_FITS_16_BIT, bytes / 2, SOURCE_DERIVED);
    facts_set_number(facts, FACT_FITS_8_BIT, bytes, SOURCE_DERIVED);
    facts_set_number(facts, FACT_FITS_4_BIT, bytes * 2, SOURCE_DERIVED);
    facts_set_number(facts, FACT_FITS_TOKENS, device_peak(device, PEAK_MEMORY) / bytes,
                     SOURCE_DERIVED);
}

static void add_board_totals(struct device *device, const struct card *card)
{
    static const char *const ids[] = {PEAK_MEMORY, PEAK_FP32, PEAK_FP64};
    double count = card->gpus_per_board;
    facts_set_number(&device->facts, FACT_BOARD_MEMORY_BYTES, count * card->memory_gib * GIB,
                     SOURCE_CATALOGUE);
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        const struct peak *one = device_find_peak(device, ids[i]);
        if (one)
            device_set_peak(device, peak_id_for_board(device->pool, one->id), count * one->value,
                            one->unit, SOURCE_CATALOGUE, "%.0f GPUs x %s", count, one->formula)
                ->unconfirmed = one->unconfirmed;
    }
}

static void note_traits(struct device *device, const struct card *card)
{
    if (card->note)
        device_add_note(device, "%s", card->note);
    if (card_is(card, TRAIT_NO_TENSOR_CORES))
        device_add_note(device,
                        "It has no tensor cores, unlike the RTX cards of its architecture.");
    if (card_is(card, TRAIT_HALF_RATE_ACCUMULATE))
        device_add_note(device, "Its floating-point tensor peaks are halved by the FP32 "
                                "accumulation that training uses. Advertised figures assume FP16 "
                                "accumulation, and often sparsity too.");
    else if (device_find_peak(device, PEAK_TENSOR_TF32))
        device_add_note(device, "Tensor peaks are dense. Advertised figures often assume sparsity, "
                                "and are twice as high.");
    if (chip_issues_twice(chip_named(card->chip)))
        device_add_note(device, "Its FP32 figure counts two multiply-adds a core each clock, "
                                "which only some code can issue.");
    if (card_is(card, TRAIT_LAPTOP))
        device_add_note(device, "Each laptop's maker sets the clocks and the power limit, so a "
                                "given one can be well above or below these figures.");
    if (card_is_integrated(card))
        device_add_note(device, "Its memory is shared with the CPU, so the system takes a part.");
}

static void note_doubts(struct device *device, const struct card *card)
{
    static const char *const figures[][2] = {
        {"launch_date", "launch date"},
        {"chip", "chip"},
        {"gpus_per_board", "GPUs per board"},
        {"sm_count", "SM count"},
        {"boost_mhz", "clock"},
        {"tensor_mhz", "tensor clock"},
        {"memory_gib", "memory size"},
        {"memory_type", "memory type"},
        {"bus_bits", "bus width"},
        {"pin_gbps", "rate per pin"},
        {"pcie_generation", "PCIe generation"},
        {"pcie_lanes", "PCIe width"},
        {"nvlink_gbs", "NVLink rate"},
        {"board_watts", "power"},
    };
    const char *doubted = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        if (card_doubts(card, figures[i][0]))
            doubted = pool_join(device->pool, doubted, ", ", figures[i][1]);
    if (doubted)
        device_add_note(device, "No source confirms these figures: %s.",
                        gpu_wording(device->pool, device, doubted));
}

static void note_variants(struct device *device, const struct card *card, const char *typed)
{
    struct name_key key = name_key(card->name);
    const char *variants = NULL;
    const struct card *fitting = next_card_fitting(typed, NULL);
    for (const struct card *other = cards; other < cards + card_count; other++) {
        if (other != card && (other == fitting || card_has_driver_name(other, &key)))
            variants = pool_join(device->pool, variants, ", ", other->name);
        if (other == fitting)
            fitting = next_card_fitting(typed, other);
    }
    if (variants)
        device_add_note(device, "Variants: %s.", variants);
}

static bool describe_named(struct report *report, const char *name, struct error *error)
{
    const struct card *card = card_from_typed(name, error);
    if (!card)
        return false;

    struct device *device = describe_typed_card(report, card, name);
    add_what_fits(device);
    if (card->gpus_per_board > 1)
        add_board_totals(device, card);
    note_traits(device, card);
    note_doubts(device, card);
    note_variants(device, card, name);
    diagnose_boards(report);
    return true;
}

static struct report *run_spec(struct gg_request *request, struct error *error)
{
    const struct words *words = &request->arguments;
    if (request->list == (words->count > 0)) {
        fail(error, ERROR_INPUT, "spec takes either a card's name, such as 'gtx 1070', or --list");
        return NULL;
    }

    struct report *report = report_begin("spec");
    for (size_t i = 0; request->list && i < card_count; i++)
        describe_card(report, &cards[i]);
    const char *name = words_joined(report->pool, words->items, words->count);
    return report_keep_if(report, request->list || describe_named(report, name, error));
}

static const struct command_option options[] = {LIST_OPTION, {0}};

const struct command spec_command = {
    .name = "spec",
    .arguments = "NAME",
    .summary = "Look up what a card should deliver",
    .description = "Looks a card up in the catalogue. It needs no GPU and no driver, and the name "
                   "needs no quotes.",
    .examples = {{"gpugauge spec 1070", "The GeForce GTX 1070"},
                 {"gpugauge spec h100 sxm --verbose", "With each term explained"},
                 {"gpugauge spec --list", "The whole catalogue"}},
    .options = options,
    .run = run_spec,
    .exit_code = exit_regardless,
};
