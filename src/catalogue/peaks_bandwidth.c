/* The peaks of memory and of the link to the host. */
#include <stdlib.h>

#include "base/units.h"
#include "catalogue/pcie.h"
#include "catalogue/subject.h"

#define MIG_MEMORY_SLICES 8
#define VERSIONS_NOTE "Several cards share this name"

static const char *memory_text(struct pool *pool, const struct card *card)
{
    return pool_printf(pool, "%s at %s", quantity(card->memory_gib * GIB, UNIT_BYTES).text,
                       quantity(card_bandwidth(card), UNIT_BYTES_PER_S).text);
}

/* Names the versions that it may be whose memory differs. Returns whether their bandwidth does. */
static bool note_versions(const struct subject *subject)
{
    const struct card *card = subject->card;
    struct pool *pool = subject->device->pool;
    const char *others = NULL;
    bool bandwidth_differs = false;
    for (size_t i = 0; card && i < subject->identity.version_count; i++) {
        const struct card *version = subject->identity.versions[i];
        bool other_rate = fabs(card_bandwidth(version) / card_bandwidth(card) - 1) > 0.01;
        bandwidth_differs |= other_rate;
        if (other_rate || version->memory_gib != card->memory_gib)
            others = pool_join(
                pool, others, ", ",
                pool_printf(pool, "the %s has %s", version->name, memory_text(pool, version)));
    }
    if (others)
        device_add_note(subject->device,
                        VERSIONS_NOTE ", and nothing here says which this is. The figures are "
                                      "those of the %s, with %s; %s.",
                        card->name, memory_text(pool, card), others);
    return bandwidth_differs;
}

/* A partition's share of the bus is not known, so a row's width comes first. */
static void add_pin_rate_peak(const struct subject *subject, double pin_rate, const char *source,
                              bool unconfirmed)
{
    struct device *device = subject->device;
    double bits =
        subject->card ? subject->card->bus_bits : device_positive(device, FACT_MEMORY_BUS_BITS);
    struct peak *peak =
        device_set_peak(device, PEAK_MEMORY, pin_rate * bits / 8, UNIT_BYTES_PER_S, source,
                        "%s Gbps x %.0f bit / 8", grouped(pin_rate / 1e9, 3).text, bits);
    if (peak)
        peak->unconfirmed = unconfirmed;
}

/* For a slice whose driver gave no width, or the whole card's: "3g.20gb" of 40 GB has half. */
static double mig_bus_bits(const char *profile, const struct card *card)
{
    const char *size = strstr(profile, "g.");
    if (!card || !size)
        return UNKNOWN;
    double slices = round(strtol(size + 2, NULL, 10) / card->memory_gib * MIG_MEMORY_SLICES);
    return slices >= 1 && slices <= MIG_MEMORY_SLICES ? card->bus_bits * slices / MIG_MEMORY_SLICES
                                                      : UNKNOWN;
}

static void add_nvidia_memory_peak(const struct subject *subject)
{
    struct device *device = subject->device;
    const struct card *card = subject->card;
    double clock_hz = device_positive(subject->device, FACT_MEMORY_CLOCK);
    double bits = device_positive(subject->device, FACT_MEMORY_BUS_BITS);
    const char *profile = device_mig_profile(device);
    bool share_assumed = profile && (!known(bits) || (card && bits >= card->bus_bits));
    if (share_assumed)
        bits = mig_bus_bits(profile, card);

    facts_set_number(&device->facts, FACT_MEMORY_PIN_RATE, 2 * clock_hz,
                     subject_source(subject, FACT_MEMORY_CLOCK, FACT_MEMORY_CLOCK));
    const char *source = subject_source(subject, FACT_MEMORY_CLOCK, FACT_MEMORY_BUS_BITS);
    struct peak *peak =
        device_set_peak(device, PEAK_MEMORY, clock_hz * 2 * bits / 8, UNIT_BYTES_PER_S, source,
                        "%s MHz x 2 x %.0f bit / 8", grouped(clock_hz / 1e6, 1).text, bits);
    if (!peak)
        return;
    bool listed = text_equal(source, SOURCE_CATALOGUE);
    peak->unconfirmed = (listed && (note_versions(subject) || card_is(card, TRAIT_VARIES))) ||
                        share_assumed || subject_doubts(subject, FACT_MEMORY_CLOCK, "pin_gbps") ||
                        subject_doubts(subject, FACT_MEMORY_BUS_BITS, "bus_bits");
}

void subject_add_memory_peak(const struct subject *subject)
{
    struct device *device = subject->device;
    const struct card *card = subject->card;
    bool integrated = facts_true(&device->facts, FACT_INTEGRATED);

    /* Other vendors' kernel drivers may give the top rate. An integrated GPU's gives false ones. */
    subject_forget_notes(subject, VERSIONS_NOTE);
    if (!integrated && device_may_be_nvidia(device))
        add_nvidia_memory_peak(subject);
    else if (!integrated && device_reports(device, FACT_MEMORY_PIN_RATE))
        add_pin_rate_peak(subject, device_positive(device, FACT_MEMORY_PIN_RATE), SOURCE_DERIVED,
                          !card);
    else if (card)
        add_pin_rate_peak(subject, card->pin_gbps * 1e9, SOURCE_CATALOGUE,
                          note_versions(subject) || card_doubts(card, "pin_gbps") ||
                              card_doubts(card, "bus_bits") || card_is(card, TRAIT_VARIES));

    if (integrated && device_reports(device, FACT_MEMORY_CLOCK))
        subject_note(subject, card
                                  ? "The driver of an integrated GPU gives no true memory clock or "
                                    "width, so the memory peak is the catalogue's."
                                  : "The driver of an integrated GPU gives no true memory clock or "
                                    "width, and this one is not in the catalogue, so it has no "
                                    "memory peak.");
}

void subject_add_link_peak(const struct subject *subject)
{
    struct device *device = subject->device;
    if (text_equal(facts_text(&device->facts, FACT_HOST_LINK), "nvlink-c2c")) {
        double rate = device_positive(subject->device, FACT_HOST_LINK_RATE);
        device_set_peak(device, PEAK_HOST_LINK, rate, UNIT_BYTES_PER_S,
                        subject_source(subject, FACT_HOST_LINK_RATE, FACT_HOST_LINK_RATE),
                        "NVLink-C2C: %s GB/s both ways / 2", grouped(2 * rate / 1e9, 0).text);
        return;
    }

    static const char *const bases[] = {[PCIE_UNDER_LOAD] = "during a copy",
                                        [PCIE_NEGOTIATED] = "as negotiated",
                                        [PCIE_CARD_BEST] = "the card's best"};
    struct pcie_link link = pcie_link_of(device);
    if (link.basis == PCIE_UNKNOWN)
        return;
    bool assumed = link.basis == PCIE_CARD_BEST;
    struct peak *peak =
        device_set_peak(device, PEAK_HOST_LINK, pcie_link_rate(link), UNIT_BYTES_PER_S,
                        assumed && subject->card ? SOURCE_CATALOGUE : SOURCE_DERIVED, "%s (%s)",
                        pcie_formula(device->pool, link.generation, link.width), bases[link.basis]);
    peak->unconfirmed =
        assumed && (subject_doubts(subject, FACT_PCIE_GENERATION_CARD, "pcie_generation") ||
                    subject_doubts(subject, FACT_PCIE_WIDTH_CARD, "pcie_lanes"));
}
