/* `spec` and `--card`. */
#include "catalogue/describe.h"
#include "base/units.h"
#include "catalogue/commands.h"
#include "catalogue/names.h"
#include "catalogue/subject.h"
#include "diagnose/diagnose.h"

struct device *describe_card(struct report *report, const struct card *card)
{
    const char *id = pool_printf(report->pool, "card:%zu", report->device_count);
    struct device *device = report_add_device(report, id, card_full_name(report->pool, card), NULL);
    catalogue_apply_card(device, card);
    return device;
}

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
            device_set_peak(device, pool_printf(device->pool, "board.%s", one->id),
                            count * one->value, one->unit, SOURCE_CATALOGUE, "%.0f GPUs x %s",
                            count, one->formula)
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
        device_add_note(device, "No source confirms these figures: %s.", doubted);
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

bool spec_describe(struct report *report, const char *name, struct error *error)
{
    const struct card *card = card_from_typed(name, error);
    if (!card)
        return false;

    struct device *device = describe_card(report, card);
    add_what_fits(device);
    if (card->gpus_per_board > 1)
        add_board_totals(device, card);
    note_traits(device, card);
    note_doubts(device, card);
    note_variants(device, card, name);
    diagnose_boards(report);
    return true;
}

void spec_list(struct report *report)
{
    for (size_t i = 0; i < card_count; i++)
        describe_card(report, &cards[i]);
}

static void assume_card(struct device *device, const struct card *card)
{
    struct identity identity = identify(device);
    struct name_key key = name_key(device->name);
    bool is_version = card_has_driver_name(card, &key);
    if ((identity.card || identity.contradicted) && !is_version) {
        device_add_note(device, "The log names this card itself, so --card does not apply to it.");
        return;
    }

    facts_set_text(&device->facts, FACT_CARD, card->name, SOURCE_USER);
    if (!identify(device).card) {
        facts_remove(&device->facts, FACT_CARD);
        device_add_note(device,
                        "What the log says of this GPU contradicts the %s, so --card does "
                        "not apply to it.",
                        card->name);
        return;
    }
    if (is_version && !key.cut_short)
        return;
    if (device->name)
        device_add_note(device, "The log calls it \"%s\"; the name here is from --card.",
                        device->name);
    facts_set_text(&device->facts, FACT_MIG_PROFILE, device_mig_profile(device), SOURCE_LOG);
    device->name = card_full_name(device->pool, card);
}

bool spec_assume_card(struct report *report, const char *name, struct error *error)
{
    const struct card *card = card_from_typed(name, error);
    for (size_t i = 0; card && i < report->device_count; i++)
        if (!device_is_cpu(report->devices[i]))
            assume_card(report->devices[i], card);
    return card != NULL;
}
