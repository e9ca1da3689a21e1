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

static const struct chip *reported_chip(const struct device *device)
{
    const struct chip *chip = chip_of_target(reported_text(device, FACT_TARGET));
    return chip ? chip : chip_of_target(device->name);
}

const struct chip *device_chip(const struct device *device)
{
    const struct card *card = card_named(facts_text(&device->facts, FACT_CARD));
    return card ? chip_named(card->chip) : reported_chip(device);
}

/* OpenCL counts RDNA's compute units in pairs, and the vector engines of Intel's Xe cores. */
static bool unit_count_differs(const struct device *device, const struct card *card)
{
    const struct chip *chip = card->capability ? NULL : chip_named(card->chip);
    double count = reported_number(device, FACT_SM_COUNT);
    return chip && known(count) && count != card->sm_count &&
           count != card->sm_count * chip->opencl_units;
}

/* ECC, the driver and on a Jetson the system each keep some memory back. */
static bool memory_size_differs(const struct device *device, const struct card *card)
{
    double share = reported_number(device, FACT_MEMORY_BYTES) / (card->memory_gib * GIB);
    return share < 0.8 || share > 1.03;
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
                   WEIGHT_SHAPE * unit_count_differs(device, card) +
                   WEIGHT_SHAPE * bus_width_differs(device, card);
    total += WEIGHT_PCI_ID * (device_reports(device, FACT_PCI_ID) && !has_pci_id(card, device));
    total += WEIGHT_MEMORY * memory_size_differs(device, card);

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
    bool mixed_models; /* rows of different chips or sizes fit equally well */
    bool open_ended;   /* the name covers versions that no row lists */
    bool has_desktop_row;
};

static void offer(struct search *search, const struct card *card)
{
    search->open_ended |= card_is(card, TRAIT_VARIES);
    search->has_desktop_row |= !card_is(card, TRAIT_LAPTOP);

    struct identity *identity = &search->identity;
    double score = disagreement(search->device, card);
    if (score < search->least - TIE) {
        search->least = score;
        identity->version_count = 0;
        search->mixed_models = identity->more_versions = false;
    }
    if (score > search->least + TIE)
        return;
    if (identity->version_count < MAX_VERSIONS)
        identity->versions[identity->version_count++] = card;
    else
        identity->more_versions = true;
    search->mixed_models |= !text_equal(card->chip, identity->versions[0]->chip) ||
                            card->sm_count != identity->versions[0]->sm_count;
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

/* One id of AMD's or Intel's may be several products, which a driver's name can tell apart. */
static void narrow_by_name(struct search *search, const struct name_key *key)
{
    struct identity *identity = &search->identity;
    if (identity->versions[0]->capability)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < identity->version_count; i++)
        if (card_has_driver_name(identity->versions[i], key))
            identity->versions[kept++] = identity->versions[i];
    if (kept)
        identity->version_count = kept;
    identity->inferred = search->mixed_models && identity->version_count > 1;
}

/* The rows that a chip's name leaves open, or a PCI id whose revision is not known. */
static void offer_relatives(struct search *search)
{
    const struct device *device = search->device;
    const struct chip *chip = reported_chip(device);
    const char *pci_id = reported_text(device, FACT_PCI_ID);
    if (pci_id ? device_reports(device, FACT_PCI_REVISION) : !chip_of_target(device->name))
        return;
    for (const struct card *card = cards; card < cards + card_count; card++)
        if (!card->capability &&
            (pci_id ? card_may_have_pci_id(card, pci_id) : chip_named(card->chip) == chip))
            offer(search, card);
    search->identity.inferred = true;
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

    /* Drivers older than the card call it "Graphics Device", and AMD's often name only a series. */
    struct name_key key = name_key(device->name);
    bool by_pci_id = !key.text[0] || key.cut_short || text_equal(key.text, "device") ||
                     device_is_bus_only(device) ||
                     (device_reports(device, FACT_PCI_ID) &&
                      !text_starts(reported_text(device, FACT_PCI_ID), "10de:"));
    for (size_t i = 0; by_pci_id && i < card_count; i++)
        if (has_pci_id(&cards[i], device))
            offer(search, &cards[i]);
    if (search->identity.version_count > 0) {
        narrow_by_name(search, &key);
        return false;
    }

    for (size_t i = 0; i < card_count; i++)
        if (card_has_driver_name(&cards[i], &key))
            offer(search, &cards[i]);
    search->identity.inferred = key.cut_short;
    if (search->identity.version_count == 0)
        offer_relatives(search);
    return !search->identity.inferred;
}

struct identity identify(const struct device *device)
{
    struct search search = {.device = device, .least = INFINITY};
    bool by_name = !device_is_cpu(device) && find_rows(&search);
    if (search.identity.version_count == 0)
        return (struct identity){0};

    /* A card that is only near a row is not that row: it is another product, or a partition. */
    const struct card *card = likeliest(device, &search.identity);
    if (unit_count_differs(device, card))
        return (struct identity){0};
    if (search.identity.inferred &&
        (search.mixed_models || (memory_size_differs(device, card) && !card_is_integrated(card))))
        return search.identity;

    search.identity.card = card;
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
