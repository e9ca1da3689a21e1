/* The facts that follow from a device's catalogue row and architecture. */
#include <stdlib.h>

#include "catalogue/names.h"
#include "catalogue/subject.h"

/* Turing's device ids: TU102, TU104 and TU106 have tensor cores, and TU117 and TU116 none. */
#define TURING_FIRST_ID 0x1e00
#define TU117_FIRST_ID 0x1f80

#define WIDEST_OVERCLOCK 1.45
#define GH200_HOST_BYTES_PER_S 450e9 /* half of the advertised 900 GB/s */

double subject_unit_count(const struct subject *subject)
{
    const struct fact *count = facts_find(&subject->device->facts, FACT_SM_COUNT);
    bool unclear = !subject->card && subject->chip->opencl_units != 1 && count &&
                   text_equal(count->source, SOURCE_LOG);
    return unclear ? UNKNOWN : device_positive(subject->device, FACT_SM_COUNT);
}

static void add_number(struct device *device, const char *id, double number, const char *source)
{
    if (!facts_find(&device->facts, id))
        facts_set_number(&device->facts, id, number, source);
}

static void add_listed_number(struct device *device, const char *id, double number)
{
    add_number(device, id, number, SOURCE_CATALOGUE);
}

static void add_listed_text(struct device *device, const char *id, const char *text)
{
    if (!facts_find(&device->facts, id))
        facts_set_text(&device->facts, id, text, SOURCE_CATALOGUE);
}

static void add_listed_flag(struct device *device, const char *id, bool flag)
{
    if (!facts_find(&device->facts, id))
        facts_set_flag(&device->facts, id, flag, SOURCE_CATALOGUE);
}

static void add_board_facts(struct device *device, const struct identity *identity)
{
    /* Versions may be different boards: the A2 and the four GPUs of an A16 share one PCI id. */
    const struct card *card = identity->card;
    for (size_t i = 0; i < identity->version_count; i++)
        if (identity->versions[i]->gpus_per_board != card->gpus_per_board)
            return;
    add_listed_number(device, FACT_GPUS_PER_BOARD, card->gpus_per_board);
    add_listed_number(device, FACT_BOARD_POWER, card->board_watts);
    add_listed_number(device, FACT_PCIE_GENERATION_CARD, card->pcie_generation);
    add_listed_number(device, FACT_PCIE_WIDTH_CARD, card->pcie_lanes);
}

static void add_card_facts(struct device *device, const struct card *card)
{
    add_listed_text(device, FACT_CARD, card->name);
    add_listed_text(device, FACT_VENDOR, card->vendor);
    add_listed_text(device, FACT_LAUNCH_DATE, card->launch_date);
    add_listed_text(device, FACT_CHIP, card->chip);
    add_listed_text(device, FACT_ARCHITECTURE, card->architecture);
    add_listed_text(device, FACT_COMPUTE_CAPABILITY, card->capability);
    if (card->base_mhz < card->boost_mhz)
        add_listed_number(device, FACT_BASE_CLOCK, card->base_mhz * 1e6);
    add_listed_number(device, FACT_CLOCK, card->boost_mhz * 1e6);

    /* Boards of one name can carry DDR3 or GDDR5, and no overclock is as wide as that gap. */
    double ratio = 2 * device_positive(device, FACT_MEMORY_CLOCK) / (card->pin_gbps * 1e9);
    bool other_memory =
        card->capability && !card_is_integrated(card) && fmax(ratio, 1 / ratio) > WIDEST_OVERCLOCK;
    if (!other_memory)
        add_listed_text(device, FACT_MEMORY_TYPE, card->memory_type);

    if (text_equal(card->vendor, VENDOR_NVIDIA) && !card_is_integrated(card))
        add_listed_number(device, FACT_MEMORY_CLOCK, round(card->pin_gbps * 1e3) * 1e6 / 2);
    else
        add_listed_number(device, FACT_MEMORY_PIN_RATE, round(card->pin_gbps * 1e3) * 1e6);
    if (card_is(card, TRAIT_INTEGRATED))
        add_listed_flag(device, FACT_INTEGRATED, true);

    /* The whole card's figures are not a slice's. */
    if (!device_mig_profile(device) && !device_is_vgpu(device)) {
        add_listed_number(device, FACT_SM_COUNT, card->sm_count);
        add_listed_number(device, FACT_MEMORY_BYTES, card->memory_gib * GIB);
        add_listed_number(device, FACT_MEMORY_BUS_BITS, card->bus_bits);
        add_listed_number(device, FACT_NVLINKS_CARD, card->nvlinks);
    }

    add_listed_number(device, FACT_NVLINK_RATE, card->nvlink_gbs * 1e9 / 2);
    if (card_is(card, TRAIT_NVLINK_BRIDGE))
        add_listed_flag(device, FACT_NVLINK_BRIDGE, true);
    if (card_is(card, TRAIT_HALF_WIDTH))
        add_listed_flag(device, FACT_HALF_WIDTH_ALLOWED, true);
    if (card_is(card, TRAIT_NO_DISPLAY))
        add_listed_flag(device, FACT_DISPLAY_OUTPUTS, false);
    if (card_is(card, TRAIT_LAPTOP))
        add_listed_flag(device, FACT_LAPTOP, true);
}

/* No attribute tells a GTX 16 from an RTX 20, so an unlisted one is known by its name or id. */
static enum answer has_tensor_cores(const struct subject *subject)
{
    if (subject->architecture->tensor_cores_per_sm == 0 ||
        card_is(subject->card, TRAIT_NO_TENSOR_CORES))
        return ANSWER_NO;
    if (subject->card || !cell_has(subject->architecture->traits, TRAIT_TENSOR_CORES_OPTIONAL))
        return ANSWER_YES;

    static const char *const names_without[] = {"GTX",  "MX4",   "MX5",   "T400",  "T500", "T550",
                                                "T600", "T1000", "T1200", "T2000", "30HX"};
    for (size_t i = 0; i < ARRAY_SIZE(names_without); i++)
        if (subject_is_named(subject, names_without[i]))
            return ANSWER_NO;

    const char *pci_id = facts_text(&subject->device->facts, FACT_PCI_ID);
    long id = text_starts(pci_id, "10de:") ? strtol(pci_id + strlen("10de:"), NULL, 16) : 0;
    if (id >= TURING_FIRST_ID)
        return id < TU117_FIRST_ID ? ANSWER_YES : ANSWER_NO;
    return subject_is_named(subject, "RTX") && !subject->identity.contradicted ? ANSWER_YES
                                                                               : ANSWER_UNKNOWN;
}

static void add_tensor_facts(const struct subject *subject, double sm_count, const char *source)
{
    const struct architecture *architecture = subject->architecture;
    struct device *device = subject->device;
    enum answer present = has_tensor_cores(subject);
    if (present == ANSWER_NO)
        add_number(device, FACT_TENSOR_CORES, 0, source);
    if (present != ANSWER_YES)
        return;

    add_number(device, FACT_TENSOR_CORES, sm_count * architecture->tensor_cores_per_sm, source);
    const struct {
        const char *name;
        double rate;
    } precisions[] = {{"FP64", architecture->tensor_fp64}, {"TF32", architecture->tensor_tf32},
                      {"BF16", architecture->tensor_bf16}, {"FP16", architecture->tensor_fp16},
                      {"FP8", architecture->tensor_fp8},   {"INT8", architecture->tensor_int8},
                      {"FP4", architecture->tensor_fp4}};
    for (size_t i = 0; i < ARRAY_SIZE(precisions); i++)
        if (precisions[i].rate > 0)
            facts_add_word(&device->facts, FACT_TENSOR_PRECISIONS, precisions[i].name,
                           SOURCE_CATALOGUE);
}

static void add_architecture_facts(const struct subject *subject)
{
    const struct architecture *architecture = subject->architecture;
    struct device *device = subject->device;
    double sm_count = device_positive(subject->device, FACT_SM_COUNT);
    const char *source = subject_source(subject, FACT_SM_COUNT, FACT_SM_COUNT);

    add_listed_text(device, FACT_ARCHITECTURE, architecture->name);
    add_listed_number(device, FACT_CORES_PER_SM, architecture->cores_per_sm);
    add_number(device, FACT_CORES, sm_count * architecture->cores_per_sm, source);
    add_tensor_facts(subject, sm_count, source);
    add_listed_number(device, FACT_SHARED_BYTES_PER_SM, architecture->shared_kib_per_sm * KIB);
    add_listed_number(device, FACT_REGISTERS_PER_SM, architecture->registers_per_sm);
    add_listed_number(device, FACT_THREADS_PER_SM, architecture->threads_per_sm);
    add_listed_text(device, FACT_LAST_DRIVER, architecture->last_driver);
    add_listed_text(device, FACT_LAST_CUDA, architecture->last_cuda);
    if (cell_has(architecture->traits, TRAIT_INTEGRATED))
        add_listed_flag(device, FACT_INTEGRATED, true);
}

static void add_chip_facts(const struct subject *subject)
{
    const struct chip *chip = subject->chip;
    struct device *device = subject->device;
    struct facts *facts = &device->facts;
    add_listed_text(device, FACT_VENDOR, chip->target ? VENDOR_AMD : VENDOR_INTEL);
    add_listed_text(device, FACT_ARCHITECTURE, chip->architecture);
    add_listed_text(device, FACT_TARGET, chip->target);

    /* A row that fits has shown what OpenCL counted. */
    if (subject->card && facts_number(facts, FACT_SM_COUNT) != subject->card->sm_count)
        facts_set_number(facts, FACT_SM_COUNT, subject->card->sm_count, SOURCE_DERIVED);
    add_listed_number(device, FACT_CORES_PER_SM, chip->cores_per_unit);
    add_listed_number(device, FACT_CORES, subject_unit_count(subject) * chip->cores_per_unit);

    double bits =
        subject->card ? subject->card->bus_bits : device_positive(device, FACT_MEMORY_BUS_BITS);
    add_listed_number(device, FACT_L3_BYTES, chip->l3_mib * MIB * fmin(1, bits / chip->bus_bits));
}

/* With no driver and no row, the chip's name in pci.ids still tells the family. */
static void add_family_facts(struct device *device)
{
    const struct architecture *family = architecture_of_chip(facts_text(&device->facts, FACT_CHIP));
    if (!family || !gpu_made_by(device, VENDOR_NVIDIA))
        return;
    add_listed_text(device, FACT_ARCHITECTURE, family->name);
    add_listed_text(device, FACT_LAST_DRIVER, family->last_driver);
}

/* Rows that share a PCI id may be different products, which only pci.ids names together. */
static void name_from_catalogue(const struct subject *subject)
{
    struct device *device = subject->device;

    /* AMD's OpenCL may give only a target or a series, where the PCI id tells the product. */
    struct name_key key = name_key(device->name);
    bool vague = subject->card && !subject->card->capability &&
                 device_reports(device, FACT_KERNEL_DRIVER) &&
                 !card_has_driver_name(subject->card, &key);
    bool has_id_alone = !device->name && facts_find(&device->facts, FACT_PCI_ID);
    if (!device_is_bus_only(device) && !vague && !has_id_alone)
        return;
    const char *vendor = facts_text(&device->facts, FACT_VENDOR);
    const char *pci_id = facts_text(&device->facts, FACT_PCI_ID);
    bool settled =
        subject->identity.version_count == 1 || (subject->card && !subject->card->capability);
    if (subject->card && !subject->identity.inferred && (settled || !device->name))
        device->name = card_full_name(device->pool, subject->card);
    else if (!device->name && pci_id)
        device->name = pool_printf(device->pool, "%s GPU %s", vendor ? vendor : "Unknown", pci_id);
}

/* Two Blackwell GPUs share one CPU's NVLink-C2C, so only the driver knows the rate of each. */
static void add_superchip_facts(const struct subject *subject)
{
    struct device *device = subject->device;
    bool hopper = subject_is_named(subject, "GH200") ||
                  (subject->card && text_starts(subject->card->name, "GH200"));
    bool blackwell = subject_is_named(subject, "GB200") || subject_is_named(subject, "GB300");
    if (hopper || blackwell || card_is(subject->card, TRAIT_C2C))
        add_listed_text(device, FACT_HOST_LINK, "nvlink-c2c");
    if (hopper)
        add_listed_number(device, FACT_HOST_LINK_RATE, GH200_HOST_BYTES_PER_S);
}

void subject_add_facts(struct subject *subject)
{
    struct device *device = subject->device;
    struct facts *facts = &device->facts;
    name_from_catalogue(subject);
    if (!facts_find(facts, FACT_MIG_PROFILE))
        facts_set_text(facts, FACT_MIG_PROFILE, device_mig_profile(device), SOURCE_DERIVED);
    if (!facts_find(facts, FACT_VGPU) && device_is_vgpu(device))
        facts_set_flag(facts, FACT_VGPU, true, SOURCE_DERIVED);
    if (subject->card) {
        add_card_facts(device, subject->card);
        add_board_facts(device, &subject->identity);
    }
    add_superchip_facts(subject);
    if (subject_is_named(subject, "Laptop") || subject_is_named(subject, "Max-Q Design"))
        add_listed_flag(device, FACT_LAPTOP, true);

    const char *capability = facts_text(facts, FACT_COMPUTE_CAPABILITY);
    if (capability)
        add_listed_text(device, FACT_VENDOR, VENDOR_NVIDIA);
    else
        add_family_facts(device);
    if (gpu_made_by(device, VENDOR_NVIDIA))
        subject->architecture = architecture_of_capability(capability);
    if (subject->architecture)
        add_architecture_facts(subject);
    subject->chip = gpu_made_by(device, VENDOR_NVIDIA) ? NULL : device_chip(device);
    if (subject->chip)
        add_chip_facts(subject);
}
