/* Whether a device is what it says it is. */
#include "catalogue/identify.h"
#include "catalogue/names.h"
#include "diagnose/rules.h"

static void spec_mismatch(const struct machine *machine, struct device *device)
{
    const struct facts *facts = &device->facts;
    if (facts_find(facts, FACT_CARD))
        return;
    struct identity identity = identify(device);
    const struct card *card = identity.contradicted;
    if (!card)
        return;

    struct pool *pool = machine->scratch;
    const char *seen = NULL, *expected = NULL;
    if (identity.wrong_architecture) {
        const char *capability = facts_text(facts, FACT_COMPUTE_CAPABILITY);
        seen = pool_printf(pool, "compute capability %s (%s)", capability,
                           architecture_of_capability(capability)->name);
        expected = pool_printf(pool, "%s (%s)", card->capability,
                               architecture_of_capability(card->capability)->name);
    }
    if (identity.wrong_sm_count) {
        add_phrase(pool, &seen, " and ", "%.0f %ss", facts_number(facts, FACT_SM_COUNT),
                   gpu_unit_noun(device));
        add_phrase(pool, &expected, " and ", "%.0f %ss", card->sm_count, gpu_unit_noun(device));
    }
    if (identity.wrong_bus_width) {
        add_phrase(pool, &seen, " and ", "a %.0f-bit memory bus",
                   facts_number(facts, FACT_MEMORY_BUS_BITS));
        add_phrase(pool, &expected, " and ", "%.0f bits", card->bus_bits);
    }

    machine_add_finding(machine, FINDING_SPEC_MISMATCH, SEVERITY_FAIL, device,
                        "This GPU calls itself %s, but is no known version of that card. "
                        "Counterfeits are lesser chips with a rewritten name.",
                        device->name);
    add_evidence(machine, "It reports %s, where the %s has %s.", seen, card->name, expected);
    add_advice(
        machine,
        "Its peaks here follow from what it reports, not from its name. Run `gpugauge stress` to "
        "see whether all of its memory exists, and show the report to the seller.");
}

/* ECC and the driver keep up to an eighth back, and some sizes are stated in decimal. */
#define LEAST_OF_STOCK 0.80
#define MOST_OF_STOCK 1.03

/* Before Pascal, board makers sold most cards in sizes that the catalogue does not list. */
#define FIRST_OF_FIXED_SIZES 60

static void memory_size_differs(const struct machine *machine, struct device *device)
{
    const struct facts *facts = &device->facts;
    const struct card *card = card_named(facts_text(facts, FACT_CARD));
    double bytes = facts_number(facts, FACT_MEMORY_BYTES), least = INFINITY;
    if (!card || !device_reports(device, FACT_MEMORY_BYTES) || !(bytes > 0) ||
        !text_equal(card->vendor, VENDOR_NVIDIA) || card_is_integrated(card) ||
        card_is(card, TRAIT_VARIES) || card_is(card, TRAIT_LAPTOP) ||
        card_doubts(card, "memory_gib") || facts_text(facts, FACT_MIG_PROFILE) ||
        facts_true(facts, FACT_VGPU))
        return;

    struct name_key key = name_key(device->name);
    for (const struct card *stock = cards; stock < cards + card_count; stock++) {
        double stock_bytes = stock->memory_gib * GIB;
        if (stock != card && !card_has_driver_name(stock, &key))
            continue;
        if (bytes >= LEAST_OF_STOCK * stock_bytes && bytes <= MOST_OF_STOCK * stock_bytes)
            return;
        least = fmin(least, stock_bytes);
    }

    /* A 32-bit program sees no more than 4 GiB of any card. */
    if (text_equal(facts_find(facts, FACT_MEMORY_BYTES)->source, SOURCE_LOG) &&
        bytes <= 4.0 * GIB && bytes >= 3.9 * GIB)
        return;

    bool less = bytes < least;
    bool sure = device_capability(device) >= FIRST_OF_FIXED_SIZES;
    machine_add_finding(
        machine, FINDING_MEMORY_SIZE_DIFFERS, less && sure ? SEVERITY_WARN : SEVERITY_INFO, device,
        "This %s has %s of memory, which %s.", card->name, SIZE(bytes),
        less ? "is less than any stock card of that name" : "no stock card of that name has");
    add_evidence(machine, "The catalogue has it with %s.", SIZE(card->memory_gib * GIB));
    add_advice(machine, less
                            ? "Causes that fit: failed memory that was switched off, a rewritten "
                              "name, or a limit set by a container. Ask the seller or the provider."
                            : "It was probably rebuilt with other memory. `gpugauge stress` shows "
                              "whether all of it works.");
}

static void unknown_architecture(const struct machine *machine, struct device *device)
{
    const char *capability = facts_text(&device->facts, FACT_COMPUTE_CAPABILITY);
    if (vendor_of(device) != &nvidia_vendor || !capability ||
        architecture_of_capability(capability) || machine_has_like_before(machine, device))
        return;

    machine_add_finding(machine, FINDING_UNKNOWN_ARCHITECTURE, SEVERITY_WARN, device,
                        "This release does not know compute capability %s, so it gives no core "
                        "count and no compute peaks, and does not judge those figures.",
                        capability);
    add_evidence(machine, "The driver does not tell what an SM holds, and the table ends at %s.",
                 architectures[architecture_count - 1].capability);
    add_advice(machine, "Update gpugauge, or add a row to its data/architectures.csv.");
}

const struct rule identity_rules[] = {
    {STAGE_IDENTITY, .of_device = spec_mismatch},
    {STAGE_IDENTITY, .of_device = memory_size_differs},
    {STAGE_IDENTITY, .of_device = unknown_architecture},
    {0},
};
