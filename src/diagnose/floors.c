#include "diagnose/floors.h"

#include "catalogue/identify.h"
#include "catalogue/pcie.h"
#include "model/kinds.h"

#define FAIL_UNDER 0.75

/* Percentages are of the peak. Memory figures are STREAM triad unless they say otherwise. */
/* clang-format off */
const struct floor floors[FLOOR_COUNT] = {
    [FLOOR_GDDR3] = {"GDDR3", 0.72, 0.80, false, "a Tesla C1060 reaches 80%"},
    [FLOOR_GDDR5] = {"GDDR5", 0.75, 0.82, false, "seven cards from the GTX 580 to the K80 reach 77 to 89%"},
    [FLOOR_GDDR5X] = {"GDDR5X", 0.72, 0.80, false, "a TITAN Xp reaches 80%; a GTX 1080 reads at 74% and a 1080 Ti at 85%"},
    [FLOOR_GDDR6] = {"GDDR6", 0.80, 0.88, false, "an A40 reaches 96% and an RX 6900 XT 85%; a T4 reads at 82%"},
    [FLOOR_GDDR6X] = {"GDDR6X", 0.83, 0.87, false, "a fluid solver reaches 89% on an RTX 3090 and 85% on an RTX 4090"},
    [FLOOR_GDDR7] = {"GDDR7", 0.82, 0.88, false, "a fluid solver reaches 85% on an RTX 5090; an RTX 5060 reads at 94%"},
    [FLOOR_GDDR5_ECC] = {"GDDR5 with ECC", 0.65, 0.71, false, "with ECC on, a K40c reaches 66%, a K20c 72% and a K80 74%"},
    [FLOOR_LATER_GDDR_ECC] = {"GDDR with ECC", 0.65, 0, false, "ECC costs later GDDR no more than it does GDDR5, where a K40c reaches 66%"},
    [FLOOR_GDDR_OTHER_VENDOR] = {"GDDR of other vendors", 0.75, 0, true, "an RX 6900 XT reaches 85%, and few others are known"},
    [FLOOR_GDDR_ECC_OTHER_VENDOR] = {"GDDR with ECC of other vendors", 0.60, 0, true, "no measurement is known"},
    [FLOOR_HBM2] = {"HBM2", 0.85, 0.88, false, "a V100 reaches 88% and an A100 40 GB 87%"},
    [FLOOR_HBM2_PASCAL] = {"HBM2 on Pascal", 0.72, 0.75, false, "a P100 is reported near 75%"},
    [FLOOR_HBM2E] = {"HBM2e", 0.86, 0.90, false, "A100 80 GB cards reach 88 to 93% and an H100 PCIe 90%"},
    [FLOOR_HBM3] = {"HBM3", 0.88, 0.92, false, "an H100 SXM reaches 92% and a GH200 94%"},
    [FLOOR_HBM3E] = {"HBM3e", 0.87, 0.90, false, "an H200 reaches 91% and a B300 89%"},
    [FLOOR_HBM_OTHER_VENDOR] = {"HBM of other vendors", 0.65, 0.74, true, "an MI210 reaches 75% and an MI300X 73%; an MI355X reads at 61%"},
    [FLOOR_GV100] = {"the Quadro GV100", 0.61, 0.64, false, "public logs of it show 61 to 66%"},
    [FLOOR_GTX_970] = {"the GTX 970", 0.65, 0.69, false, "only seven eighths of its bus serve its first 3.5 GB"},
    [FLOOR_H20] = {"the H20", 0.75, 0, true, "its 78 SMs may not fill a bus that was made for 132"},
    [FLOOR_OTHER_MEMORY] = {"graphics memory", 0.72, 0, false, "no known type of graphics memory has a lower floor"},
    [FLOOR_MIG_MEMORY] = {"a MIG slice", 0.50, 0, true, "a slice's few SMs need not fill its share of the memory"},

    /* Shares of the memory type's floor, not of the peak. */
    [FLOOR_TWO_ARRAY_KERNEL] = {"another tool's copy and scale", 0.88, 0, false, "BabelStream's scale reaches 95% of its triad on an H100 and 87% on a GH200"},
    [FLOOR_CLPEAK_READ] = {"clpeak's reads", 0.80, 0, false, "clpeak reads at 66% of the peak on a Quadro GV100, and 90% on a V100"},
    [FLOOR_MEMORY_TEST] = {"the memory test", 0.85, 0, true, "its sweeps read and write the same addresses, and compare every word"},

    [FLOOR_LLAMA_BENCH] = {"llama.cpp on a dense model", 0.45, 0, true, "published runs on one GDDR card reach 49 to 91%"},
    [FLOOR_MEMCPY] = {"the driver's copy", 0.70, 0, false, "the driver's copy reaches 90% on an H100 at 512 MiB"},
    [FLOOR_MEMCPY_ECC] = {"the driver's copy with ECC", 0.60, 0, false, "the driver's copy reaches 71 to 74% on a K80 with ECC on"},
    [FLOOR_MEMCPY_SHORT] = {"the driver's copy under 100 MB", 0.60, 0, false, "bandwidthTest's default copy reaches 62% on a P100, 75% on a C1060 and 84% on an RTX 2080 Ti"},

    /* Shares of a link's rate after encoding. */
    [FLOOR_PINNED] = {"pinned host copies", 0.70, 0.75, false, "pinned copies reach 75 to 88% of a PCIe link"},
    [FLOOR_PINNED_HOST] = {"a slow host", 0.55, 0, true, "virtual machines with sound H100s reach 56 to 69%"},
    [FLOOR_PEER_THROUGH_CPU] = {"peer copies through a CPU", 0.60, 0, false, "pairs on one Intel CPU are reported at 63 to 65% of their link"},
    [FLOOR_PEER] = {"peer copies", 0.70, 0, false, "A100 pairs reach 92% of an NVLink bridge; PCIe copies reach 75 to 88% of their link"},
    [FLOOR_PEER_ACROSS_SOCKETS] = {"peer copies across sockets", 0.45, 0, false, "A100 pairs on two sockets reach 49 to 55% of PCIe 3 x16"},
    [FLOOR_COLLECTIVE] = {"collectives", 0.60, 0, false, "rings of eight reach 73% on V100, 78% on A100, 82% on H100, 76% on B200 and 70% on MI300X"},
    [FLOOR_COLLECTIVE_PCIE] = {"collectives over PCIe", 0.10, 0, true, "four K80 reach 16%, and four L40S with no peer access 17%"},
    [FLOOR_COLLECTIVE_NETWORK] = {"collectives between hosts", 0.60, 0, true, "a ring reaches 92 to 96% of a 400 Gb/s port"},

    /* Shares of the peak at the clock seen, or at the rated clock where none was. */
    [FLOOR_ARITHMETIC] = {"arithmetic", 0.85, 0, false, "multiply-add loops reach 99% on an H100"},
    [FLOOR_ARITHMETIC_KEPLER] = {"arithmetic on Kepler and older", 0.55, 0, false, "these chips fill their cores only by issuing two instructions at once"},
    [FLOOR_ARITHMETIC_NO_CLOCK] = {"arithmetic at an unknown clock", 0.75, 0, true, "a healthy card at its power limit runs well under its boost clock"},
    [FLOOR_ARITHMETIC_OTHER_VENDOR] = {"arithmetic of other vendors", 0.70, 0, true, "an Arc B580 reaches 99% in FP32, and an MI300X 77% in FP64"},
    [FLOOR_ARITHMETIC_SECOND_ISSUE] = {"arithmetic with dual or packed issue", 0.35, 0, true, "most code issues once: an RX 7700 XT reaches 50% and an RX 9070 XT 53%, though an MI300X reaches 82%"},
};
/* clang-format on */

enum verdict verdict_against(double value, double floor, bool warn_at_most)
{
    if (!known(value) || !known(floor))
        return VERDICT_UNKNOWN;
    if (value < FAIL_UNDER * floor && !warn_at_most)
        return VERDICT_FAIL;
    return value < HEALTHY_SHARE_OF_FLOOR * floor ? VERDICT_WARN : VERDICT_OK;
}

enum severity severity_of(enum verdict verdict)
{
    if (verdict == VERDICT_FAIL)
        return SEVERITY_FAIL;
    return verdict == VERDICT_WARN ? SEVERITY_WARN : SEVERITY_INFO;
}

const struct floor *arithmetic_floor_of_others(const struct device *device,
                                               const struct measurement *row)
{
    bool twice =
        chip_issues_twice(device_chip(device)) && !measurement_is(row->id, KIND_COMPUTE_FP64);
    return &floors[twice ? FLOOR_ARITHMETIC_SECOND_ISSUE : FLOOR_ARITHMETIC_OTHER_VENDOR];
}

static bool memory_is_gddr(const struct device *device)
{
    return text_starts(facts_text(&device->facts, FACT_MEMORY_TYPE), "GDDR");
}

bool ecc_takes_bandwidth(const struct device *device)
{
    return facts_true(&device->facts, FACT_ECC) && memory_is_gddr(device) &&
           !text_equal(facts_text(&device->facts, FACT_MEMORY_TYPE), "GDDR7");
}

bool ecc_may_cost(const struct device *device)
{
    const char *type = facts_text(&device->facts, FACT_MEMORY_TYPE);
    if (text_starts(type, "HBM") || text_equal(type, "GDDR3"))
        return false;
    if (facts_find(&device->facts, FACT_ECC))
        return facts_true(&device->facts, FACT_ECC);

    const char *name = device->name ? device->name : "";
    return device_may_be_nvidia(device) && !strcasestr(name, "GeForce") &&
           !strcasestr(name, "TITAN") && !strcasestr(name, "Radeon");
}

const struct floor *memory_floor(const struct device *device)
{
    const char *type = facts_text(&device->facts, FACT_MEMORY_TYPE);
    if (device_is_cpu(device) || facts_true(&device->facts, FACT_INTEGRATED) ||
        text_starts(type, "LPDDR"))
        return NULL;
    if (facts_text(&device->facts, FACT_MIG_PROFILE))
        return &floors[FLOOR_MIG_MEMORY];

    /* These cards do not reach what their type of memory does elsewhere. */
    const char *card = facts_text(&device->facts, FACT_CARD);
    if (text_equal(card, "Quadro GV100"))
        return &floors[FLOOR_GV100];
    if (text_equal(card, "GeForce GTX 970"))
        return &floors[FLOOR_GTX_970];
    if (text_equal(card, "H20") || text_equal(card, "H20-3e"))
        return &floors[FLOOR_H20];

    if (!device_may_be_nvidia(device))
        return &floors[text_starts(type, "HBM")      ? FLOOR_HBM_OTHER_VENDOR
                       : ecc_takes_bandwidth(device) ? FLOOR_GDDR_ECC_OTHER_VENDOR
                                                     : FLOOR_GDDR_OTHER_VENDOR];
    if (ecc_may_cost(device))
        return &floors[text_equal(type, "GDDR5") ? FLOOR_GDDR5_ECC : FLOOR_LATER_GDDR_ECC];
    if (text_starts(type, "HBM") && device_capability(device) == 60)
        return &floors[FLOOR_HBM2_PASCAL];

    for (size_t i = 0; type && i < FLOOR_OTHER_MEMORY; i++)
        if (strcasecmp(type, floors[i].name) == 0)
            return &floors[i];
    return &floors[FLOOR_OTHER_MEMORY];
}

/* A board of four gives each peer a third of the links. Before Ampere, eight form a partial mesh.
 */
double nvlink_rate_among(const struct device *gpu, double count)
{
    if (facts_true(&gpu->facts, FACT_NVLINK_BRIDGE) || !(count > 1) ||
        (device_capability(gpu) < 80 && count < 8))
        return UNKNOWN;
    return facts_number(&gpu->facts, FACT_NVLINK_RATE) * fmin((count - 1) / 3, 1);
}

#define BEST_PINNED_SHARE 0.92

const char *pcie_links_that_fit(struct pool *pool, const struct device *gpu, double rate)
{
    struct pcie_link best = host_link_narrowest(gpu);
    const char *list = NULL;
    for (int generation = (int)known_or(best.generation, 0), found = 0; generation >= 1;
         generation--) {
        for (int width = 16; width >= 1 && found < 3; width /= 2) {
            double share = rate / pcie_rate(generation, width);
            if (width > best.width || share < floors[FLOOR_PINNED].share ||
                share > BEST_PINNED_SHARE)
                continue;
            list = pool_join(pool, list, " or ", pool_printf(pool, "%d x%d", generation, width));
            found++;
        }
    }
    return list;
}
