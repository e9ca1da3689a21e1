#include "catalogue/identify.h"

#include "catalogue/names.h"

/* How much each disagreement with a row counts. */
#define WEIGHT_ARCHITECTURE 32.0
#define WEIGHT_SHAPE 8.0
#define WEIGHT_PCI_ID 4.0
#define WEIGHT_MEMORY 3.0
#define WEIGHT_POWER_MODE 1.0
#define TIE 0.05

/* A healthy card's best memory figure is at least this share of its peak. */
#define PLAUSIBLE_SHARE 0.65

bool device_reports(const struct device *device, const char *id)
{
    const struct fact *fact = facts_find(&device->facts, id);
    return fact && !text_equal(fact->source, SOURCE_CATALOGUE);
}

const char *device_mig_profile(const struct device *device)
{
    const char *profile = facts_text(&device->facts, FACT_MIG_PROFILE);
    const char *suffix = device->name ? strstr(device->name, " MIG ") : NULL;
    return profile || !suffix ? profile : suffix + strlen(" MIG ");
}

/* A profile ends in its GiB and its series, as in "A10-4Q", "A100-1-5CME" and "M60-2B4". */
static bool names_a_vgpu_profile(const char *name)
{
    static const char *const patterns[] = {
        "*-[0-9][ABCQ]", "*-[0-9][0-9][ABCQ]", "*-[0-9][0-9][0-9][ABCQ]", "GRID *-*[0-9]B4",
        "*-*[0-9]CME",   "*-*[0-9][CQ] MIG *", "GRID K[12][0-9]0Q"};
    for (size_t i = 0; name && i < ARRAY_SIZE(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

bool device_may_be_nvidia(const struct device *device)
{
    return !gpu_maker(device) || gpu_made_by(device, VENDOR_NVIDIA);
}

bool device_is_vgpu(const struct device *device)
{
    return facts_true(&device->facts, FACT_VGPU) ||
           (device_may_be_nvidia(device) && names_a_vgpu_profile(device->name));
}

double device_positive(const struct device *device, const char *id)
{
    double number = facts_number(&device->facts, id);
    return number > 0 ? number : UNKNOWN;
}

static double reported_number(const struct device *device, const char *id)
{
    return device_reports(device, id) ? device_positive(device, id) : UNKNOWN;
}

static const char *reported_text(const struct device *device, const char *id)
{
    return device_reports(device, id) ? facts_text(&device->facts, id) : NULL;
}

static bool has_pci_id(const struct card *card, const struct device *device)
{
    return card_has_pci_id(card, reported_text(device, FACT_PCI_ID),
                           reported_text(device, FACT_PCI_REVISION));
}

static bool architecture_differs(const struct device *device, const struct card *card)
{
    const char *capability = reported_text(device, FACT_COMPUTE_CAPABILITY);
    return capability && card->capability && !text_equal(capability, card->capability);
}

/* Slices and integrated GPUs misreport their shape, and other vendors count it otherwise. */
static bool shape_is_comparable(const struct device *device, const struct card *card)
{
    return text_equal(card->vendor, VENDOR_NVIDIA) && !card_is_integrated(card) &&
           !device_mig_profile(device) && !device_is_vgpu(device);
}

static bool sm_count_differs(const struct device *device, const struct card *card)
{
    double count = reported_number(device, FACT_SM_COUNT);
    if (count < card->sm_count && facts_true(&device->facts, FACT_MPS))
        return false;
    return shape_is_comparable(device, card) && known(count) && count != card->sm_count;
}

/* Drivers have given both whole stacks and enabled channels as the width of one card's HBM. */
static bool bus_width_differs(const struct device *device, const struct card *card)
{
    double tolerance = text_starts(card->memory_type, "HBM") ? 0.1 : 0;
    return shape_is_comparable(device, card) &&
           fabs(reported_number(device, FACT_MEMORY_BUS_BITS) / card->bus_bits - 1) > tolerance;
}

/* From 0 for equal figures to 1 for those a quarter apart; 0 if either is unknown. */
static double distance(double a, double b)
{
    return known(a / b) ? fmin(1, 4 * fabs(log(a / b))) : 0;
}

static double disagreement(const struct device *device, const struct card *card)
{
    double total = WEIGHT_ARCHITECTURE * architecture_differs(device, card) +
                   WEIGHT_SHAPE * sm_count_differs(device, card) +
                   WEIGHT_SHAPE * bus_width_differs(device, card);
    total += WEIGHT_PCI_ID * (device_reports(device, FACT_PCI_ID) && !has_pci_id(card, device));

    /* ECC, the driver and on a Jetson the system each keep some memory back. */
    double memory_share = reported_number(device, FACT_MEMORY_BYTES) / (card->memory_gib * GIB);
    total += WEIGHT_MEMORY * (memory_share < 0.8 || memory_share > 1.03);

    if (!card_is_integrated(card))
        return total + WEIGHT_MEMORY * distance(2 * reported_number(device, FACT_MEMORY_CLOCK),
                                                card->pin_gbps * 1e9);

    /* A Jetson's power mode can switch SMs off and lower the clock. */
    return total +
           WEIGHT_POWER_MODE * distance(reported_number(device, FACT_SM_COUNT), card->sm_count) +
           WEIGHT_POWER_MODE * distance(reported_number(device, FACT_CLOCK), card->boost_mhz * 1e6);
}

struct search {
    const struct device *device;
    struct identity identity;
    double least;
    bool mixed_models; /* rows of different chips or sizes were offered */
    bool open_ended;   /* the name covers versions that no row lists */
    bool has_desktop_row;
    const struct card *first_offered;
};

static void offer(struct search *search, const struct card *card)
{
    if (!search->first_offered)
        search->first_offered = card;
    search->mixed_models |= !text_equal(card->chip, search->first_offered->chip) ||
                            card->sm_count != search->first_offered->sm_count;
    search->open_ended |= card_is(card, TRAIT_VARIES);
    search->has_desktop_row |= !card_is(card, TRAIT_LAPTOP);

    struct identity *identity = &search->identity;
    double score = disagreement(search->device, card);
    if (score < search->least - TIE) {
        search->least = score;
        identity->version_count = 0;
    }
    if (score <= search->least + TIE && identity->version_count < MAX_VERSIONS)
        identity->versions[identity->version_count++] = card;
}

/* The original, unless the memory figures suit another version and not it. */
static const struct card *likeliest(const struct device *device, const struct identity *identity)
{
    double best_rate = UNKNOWN;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *measurement = device->measurements.items[i];
        if (measurement->status == STATUS_OK && measurement_in(measurement->id, OF_MEMORY))
            best_rate = fmax(best_rate, measurement->value);
    }
    for (size_t i = 0; i < identity->version_count; i++) {
        double share = best_rate / card_bandwidth(identity->versions[i]);
        if (share >= PLAUSIBLE_SHARE && share <= 1)
            return identity->versions[i];
    }
    return identity->versions[0];
}

/* Returns whether the name decided, so that the device can be held to it. */
static bool find_rows(struct search *search)
{
    const struct device *device = search->device;
    const struct card *chosen = card_named(reported_text(device, FACT_CARD));
    if (chosen) {
        offer(search, chosen);
        return false;
    }

    /* Drivers older than the card call it "Graphics Device". */
    struct name_key key = name_key(device->name);
    bool by_pci_id = !key.text[0] || key.cut_short || text_equal(key.text, "device") ||
                     device_is_bus_only(device);
    for (size_t i = 0; by_pci_id && i < card_count; i++)
        if (has_pci_id(&cards[i], device))
            offer(search, &cards[i]);
    if (search->identity.version_count > 0)
        return false;

    for (size_t i = 0; i < card_count; i++)
        if (card_has_driver_name(&cards[i], &key))
            offer(search, &cards[i]);
    if (key.cut_short && search->mixed_models)
        search->identity.version_count = 0;
    return !key.cut_short;
}

struct identity identify(const struct device *device)
{
    struct search search = {.device = device, .least = INFINITY};
    bool by_name = !device_is_cpu(device) && find_rows(&search);
    if (search.identity.version_count == 0)
        return (struct identity){0};

    const struct card *card = search.identity.card = likeliest(device, &search.identity);
    struct identity mismatch = {
        .contradicted = card,
        .wrong_architecture = architecture_differs(device, card),
        .wrong_sm_count = sm_count_differs(device, card),
        .wrong_bus_width = bus_width_differs(device, card),
    };
    if (!mismatch.wrong_architecture && !mismatch.wrong_sm_count && !mismatch.wrong_bus_width)
        return search.identity;

    /* A card that fits no row may still be a genuine version that is not listed. */
    bool is_mismatch =
        mismatch.wrong_architecture
            ? architecture_of_capability(reported_text(device, FACT_COMPUTE_CAPABILITY)) != NULL
            : search.has_desktop_row && !search.open_ended &&
                  ((mismatch.wrong_sm_count && !card_doubts(card, "sm_count")) ||
                   (mismatch.wrong_bus_width && !card_doubts(card, "bus_bits")));
    return by_name && is_mismatch && !device_is_vgpu(device) ? mismatch : (struct identity){0};
}
