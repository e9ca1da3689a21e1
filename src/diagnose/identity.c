/* Whether a device is what it says it is. */
#include "diagnose/identity.h"

#include "base/units.h"
#include "catalogue/board.h"
#include "catalogue/identify.h"
#include "catalogue/names.h"

static void raise_mismatch(struct report *report, const struct device *device,
                           const struct identity *identity)
{
    struct pool *pool = report->pool;
    const struct facts *facts = &device->facts;
    const struct card *card = identity->contradicted;
    const char *seen = NULL, *expected = NULL;
    if (identity->wrong_architecture) {
        const char *capability = facts_text(facts, FACT_COMPUTE_CAPABILITY);
        seen = pool_printf(pool, "compute capability %s (%s)", capability,
                           architecture_of_capability(capability)->name);
        expected = pool_printf(pool, "%s (%s)", card->capability,
                               architecture_of_capability(card->capability)->name);
    }
    if (identity->wrong_sm_count) {
        seen = pool_join(pool, seen, " and ",
                         pool_printf(pool, "%.0f SMs", facts_number(facts, FACT_SM_COUNT)));
        expected =
            pool_join(pool, expected, " and ", pool_printf(pool, "%.0f SMs", card->sm_count));
    }
    if (identity->wrong_bus_width) {
        seen = pool_join(
            pool, seen, " and ",
            pool_printf(pool, "a %.0f-bit memory bus", facts_number(facts, FACT_MEMORY_BUS_BITS)));
        expected =
            pool_join(pool, expected, " and ", pool_printf(pool, "%.0f bits", card->bus_bits));
    }

    struct finding *finding = report_add_finding(
        report, FINDING_SPEC_MISMATCH, SEVERITY_FAIL, device,
        "This GPU calls itself %s, but is no known version of that card. Counterfeits are lesser "
        "chips with a rewritten name.",
        device->name);
    finding->evidence =
        pool_printf(pool, "It reports %s, where the %s has %s.", seen, card->name, expected);
    finding->advice = "Its peaks here follow from what it reports, not from its name. Run "
                      "`gpugauge stress` to see whether all of its memory exists, and show the "
                      "report to the seller.";
}

void identity_spec_mismatch(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (facts_find(&device->facts, FACT_CARD))
            continue;
        struct identity identity = identify(device);
        if (identity.contradicted)
            raise_mismatch(report, device, &identity);
    }
}

/* ECC and the driver keep up to an eighth back, and some sizes are stated in decimal. */
#define LEAST_OF_STOCK 0.80
#define MOST_OF_STOCK 1.03

/* Before Pascal, board makers sold most cards in sizes that the catalogue does not list. */
#define FIRST_OF_FIXED_SIZES 60

static void judge_memory_size(struct report *report, const struct device *device)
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
    struct finding *finding = report_add_finding(
        report, FINDING_MEMORY_SIZE_DIFFERS, less && sure ? SEVERITY_WARN : SEVERITY_INFO, device,
        "This %s has %s of memory, which %s.", card->name, quantity(bytes, UNIT_BYTES).text,
        less ? "is less than any stock card of that name" : "no stock card of that name has");
    finding->evidence = pool_printf(report->pool, "The catalogue has it with %s.",
                                    quantity(card->memory_gib * GIB, UNIT_BYTES).text);
    finding->advice =
        less ? "Causes that fit: failed memory that was switched off, a rewritten name, or a "
               "limit set by a container. Ask the seller or the provider."
             : "It was probably rebuilt with other memory. `gpugauge stress` shows whether all of "
               "it works.";
}

void identity_memory_size(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        judge_memory_size(report, report->devices[i]);
}

void identity_unknown_architecture(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const char *capability = facts_text(&device->facts, FACT_COMPUTE_CAPABILITY);
        bool is_nvidia = text_equal(facts_text(&device->facts, FACT_VENDOR), VENDOR_NVIDIA);
        if (!is_nvidia || !capability || architecture_of_capability(capability) ||
            report_has_like_before(report, i))
            continue;

        struct finding *finding = report_add_finding(
            report, FINDING_UNKNOWN_ARCHITECTURE, SEVERITY_WARN, device,
            "This release does not know compute capability %s, so it gives no core count and no "
            "compute peaks, and does not judge those figures.",
            capability);
        finding->evidence = pool_printf(
            report->pool, "The driver does not tell what an SM holds, and the table ends at %s.",
            architectures[architecture_count - 1].capability);
        finding->advice = "Update gpugauge, or add a row to its data/architectures.csv.";
    }
}

void identity_dual_gpu_board(struct report *report)
{
    board_raise_findings(report);
}
