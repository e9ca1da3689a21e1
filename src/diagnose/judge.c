#include "diagnose/judge.h"

#include "catalogue/identify.h"
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/wording.h"

#define LONG_COPY_BYTES 100e6
#define LONG_SWEEP_S 200e-6
#define FIRST_TURING 75
#define ROOMY_SHARE 0.8 /* of the memory; a larger model may spill into the host's */

/* Shares of a peak. */
#define MEASURING_ERROR 1.03
#define MEMORY_OVERCLOCK 1.15
#define FASTEST_CACHE 20       /* the L2 of an RTX 6000 Ada gives 4.6 */
#define BOOST 1.9              /* a Max-Q GPU's top clock over its rated one */
#define BOOST_OTHER_VENDOR 1.4 /* their rated clocks are near the top */
#define OTHER_VERSION 2.5      /* of a card whose peak is not confirmed */
#define SXM2_NVLINK_TO_HOST 75e9

static const struct standard not_judged = {NULL, UNKNOWN, UNKNOWN, false, 0};

static struct standard share_of(const struct floor *floor, double ceiling)
{
    if (!floor || !(ceiling > 0))
        return not_judged;
    return (struct standard){floor, ceiling, floor->share * ceiling, floor->warn_at_most, 0};
}

/*
 * Much besides the memory can hold a language model back. So a high rate passes on any card, and a
 * low one counts only where llama.cpp is known to do well: through CUDA, on GDDR cards since
 * Turing, with room to spare.
 */
static struct standard weights_standard(const struct device *device, const struct measurement *row)
{
    struct standard standard = share_of(&floors[FLOOR_LLAMA_BENCH], row->peak);
    bool known_to_do_well = text_equal(facts_text(&row->conditions, CONDITION_ENGINE), "CUDA") &&
                            device_capability(device) >= FIRST_TURING &&
                            !facts_true(&device->facts, FACT_LAPTOP) &&
                            text_starts(facts_text(&device->facts, FACT_MEMORY_TYPE), "GDDR") &&
                            figure_condition(row, CONDITION_BUFFER_BYTES) <
                                ROOMY_SHARE * facts_number(&device->facts, FACT_MEMORY_BYTES);
    return known_to_do_well || row->value >= standard.value ? standard : not_judged;
}

static struct standard stream_standard(const struct device *device, const struct measurement *row)
{
    if (measurement_is(row->id, KIND_MEMORY_WEIGHTS))
        return weights_standard(device, row);
    struct standard standard = share_of(memory_floor(device), row->peak);
    if (!figure_from_log(row))
        return standard;

    /* Another tool's dot product measures its reduction: 46% of the peak on a healthy GH200. */
    if (measurement_is(row->id, KIND_MEMORY_DOT))
        return not_judged;
    if (measurement_is(row->id, KIND_MEMORY_COPY) || measurement_is(row->id, KIND_MEMORY_SCALE))
        standard.value *= floors[FLOOR_TWO_ARRAY_KERNEL].share;
    else if (text_equal(row->tool, "clpeak"))
        standard.value *= floors[FLOOR_CLPEAK_READ].share;
    return standard;
}

static struct standard memcpy_standard(const struct device *device, const struct measurement *row)
{
    const struct floor *memory = memory_floor(device);
    if (!memory || memory == &floors[FLOOR_MIG_MEMORY])
        return share_of(memory, row->peak);
    if (!(figure_condition(row, CONDITION_BUFFER_BYTES) >= LONG_COPY_BYTES))
        return share_of(&floors[FLOOR_MEMCPY_SHORT], row->peak);
    return share_of(&floors[ecc_may_cost(device) ? FLOOR_MEMCPY_ECC : FLOOR_MEMCPY], row->peak);
}

/* Over a link that makes no errors, slow copies are the host's doing, and the card is sound. */
static struct standard pinned_standard(const struct device *device, const struct measurement *row)
{
    struct standard standard =
        share_of(&floors[FLOOR_PINNED], pcie_link_rate(host_link_narrowest(device)));
    if (!(figure_condition(row, CONDITION_NEW_PCIE_REPLAYS) > 0)) {
        standard.warn_at_most = true;
        standard.healthy_from = floors[FLOOR_PINNED_HOST].share * standard.ceiling;
    }
    return standard;
}

static struct standard arithmetic_standard(const struct device *device,
                                           const struct measurement *row)
{
    if (!device_may_be_nvidia(device))
        return share_of(arithmetic_floor_of_others(device, row),
                        fmin(row->peak, figure_peak_at_clock(device, row)));

    double at_clock = figure_peak_at_clock(device, row);
    int capability = device_capability(device);

    enum floor_id id = known(at_clock) ? FLOOR_ARITHMETIC : FLOOR_ARITHMETIC_NO_CLOCK;
    if (capability > 0 && capability <= LAST_KEPLER)
        id = FLOOR_ARITHMETIC_KEPLER;

    struct standard standard = share_of(&floors[id], known_or(at_clock, row->peak));
    if (!known(at_clock))
        standard.warn_at_most = true;
    return standard;
}

/* A stress test fails a card for its errors. Of its speed, it warns. */
static struct standard stress_standard(const struct device *device, const struct measurement *row)
{
    struct standard standard = not_judged;
    if (!measurement_is(row->id, KIND_STRESS_MEMORY)) {
        if (known(figure_peak_at_clock(device, row)))
            standard = arithmetic_standard(device, row);
    } else if (figure_condition(row, CONDITION_TESTED_BYTES) >= LONG_SWEEP_S * row->peak) {
        standard = share_of(memory_floor(device), row->peak);
        standard.value *= floors[FLOOR_MEMORY_TEST].share;
    }
    standard.warn_at_most = true;
    return standard;
}

static struct standard family_standard(const struct device *device, const struct measurement *row)
{
    switch (family_of(row)) {
    case FAMILY_STREAM:
        return stream_standard(device, row);
    case FAMILY_MEMCPY:
        return memcpy_standard(device, row);
    case FAMILY_PINNED:
        return pinned_standard(device, row);
    case FAMILY_FLOATING:
        return arithmetic_standard(device, row);
    case FAMILY_TENSOR:
        /* Other tools' tensor kernels reach anything from 46 to 98% on one healthy H100. */
        return figure_from_log(row) ? not_judged : arithmetic_standard(device, row);
    case FAMILY_STRESS:
        return stress_standard(device, row);
    default:
        return not_judged;
    }
}

/* What rules a judgement out, whatever the floors say; or NULL. */
static const char *exemption(const struct device *device, const struct measurement *row)
{
    if (device_is_cpu(device))
        return "a CPU's figures have no floor";
    if (facts_true(&device->facts, FACT_VGPU))
        return "a virtual GPU's share is not known";
    if (facts_true(&device->facts, FACT_CONFIDENTIAL) && figure_in(row, OF_HOST_LINK))
        return "confidential computing encrypts them";
    if (figure_too_small(device, row))
        return "the buffers were too small";
    if (figure_in(row, OF_MEMORY) && !device_may_be_nvidia(device) &&
        row->value > MEMORY_OVERCLOCK * row->peak)
        return "a cache served it";
    if (facts_true(&row->conditions, CONDITION_UNTRIED))
        return "the kernel is untried";
    return facts_true(&row->conditions, CONDITION_LOWER_BOUND) ? "the figure is a lower bound"
                                                               : NULL;
}

const char *why_not_judged(const struct device *device, const struct measurement *row)
{
    const char *why = exemption(device, row);
    if (why)
        return why;
    if (family_of(row) == FAMILY_COLLECTIVE)
        return figure_condition(row, CONDITION_HOSTS) > 1 &&
                       !known(figure_condition(row, CONDITION_PORT_RATE))
                   ? "the log does not show the network's speed"
                   : "that needs the card, the ranks, and sizes at which the curve is level";
    return known(row->peak) ? "no floor is known for it" : "no peak is known for it";
}

struct standard standard_for(const struct device *device, const struct measurement *row)
{
    if (row->status != STATUS_OK || exemption(device, row))
        return not_judged;

    struct standard standard = family_standard(device, row);
    const struct peak *peak = figure_peak(device, row);
    if ((peak && peak->unconfirmed) || (figure_in(row, OF_MEMORY) && !device_may_be_nvidia(device)))
        standard.warn_at_most = true;
    return standard;
}

static const char *memory_excess_cause(const struct device *device, const struct measurement *row)
{
    if (row->value > FASTEST_CACHE * row->peak)
        return NULL;
    if (figure_too_small(device, row))
        return "the cache served it, not the memory";
    if (!device_may_be_nvidia(device))
        return "a large last-level cache or compression can add to the memory's rate";
    if (row->value <= MEMORY_OVERCLOCK * row->peak)
        return "the memory may be overclocked, or a cache may have served a part of it";

    /* With the L2's size unknown, a buffer of this size may well fit in it. */
    bool l2_known = known(facts_number(&device->facts, FACT_L2_BYTES));
    if (!l2_known && figure_condition(row, CONDITION_BUFFER_BYTES) < LONG_COPY_BYTES)
        return "the buffer is small enough for a large L2 cache";
    return NULL;
}

static const char *excess_cause(const struct device *device, const struct measurement *row)
{
    const struct peak *peak = figure_peak(device, row);
    if (peak && peak->unconfirmed && row->value <= OTHER_VERSION * row->peak)
        return "the peak is not certain for this version of the card";
    if (figure_in(row, OF_MEMORY))
        return memory_excess_cause(device, row);
    if (figure_in(row, OF_HOST_LINK)) {
        bool sxm2 = device->name && strstr(device->name, "SXM2");
        return sxm2 && row->value < SXM2_NVLINK_TO_HOST * (family_of(row) == FAMILY_DUPLEX ? 2 : 1)
                   ? "a POWER host reaches this card over NVLink, not PCIe"
                   : NULL;
    }
    double boost = device_may_be_nvidia(device) ? BOOST : BOOST_OTHER_VENDOR;
    if (!known(figure_condition(row, CONDITION_CLOCK)) && row->value <= boost * row->peak)
        return "cards boost above their rated clock";
    return NULL;
}

bool exceeds_peak(const struct device *device, const struct measurement *row, const char **cause)
{
    if (device_is_cpu(device) || !figure_in(row, OF_MEMORY | OF_HOST_LINK | OF_ARITHMETIC))
        return false;

    double ceiling = row->peak;
    if (figure_in(row, OF_ARITHMETIC))
        ceiling = fmax(ceiling, figure_peak_at_clock(device, row));
    else if (figure_in(row, OF_MEMORY))
        ceiling *= fmax(1, figure_condition(row, CONDITION_MEMORY_CLOCK) /
                               facts_number(&device->facts, FACT_MEMORY_CLOCK));
    if (!(row->value > MEASURING_ERROR * ceiling))
        return false;

    *cause = excess_cause(device, row);
    return true;
}

static void judge_row(const struct device *device, struct measurement *row)
{
    if (figure_in(row, OF_HOST_LINK) && known(row->peak)) {
        double directions = family_of(row) == FAMILY_DUPLEX ? 2 : 1;
        row->peak = fmax(row->peak, directions * pcie_link_rate(host_link_best(device)));
    }

    struct standard standard = standard_for(device, row);
    row->floor = standard.value;
    row->healthy_from =
        standard.healthy_from > 0 ? standard.healthy_from : HEALTHY_SHARE_OF_FLOOR * standard.value;
    row->verdict = row->value >= row->healthy_from
                       ? VERDICT_OK
                       : verdict_against(row->value, standard.value, standard.warn_at_most);
    row->disturbed = false;

    const char *cause;
    if (exceeds_peak(device, row, &cause) && !cause)
        row->verdict = VERDICT_WARN;

    /* A stress row is first of all a test of results, and holds a figure only if it passed. */
    if (row->verdict == VERDICT_UNKNOWN && figure_in(row, FAMILY_BIT(FAMILY_STRESS)))
        row->verdict = VERDICT_OK;
    if (figure_found_errors(row))
        row->verdict = VERDICT_FAIL;
}

/* The driver's copy may run on a copy engine that cannot fill the bus, as it seems to on an H20. */
static void excuse_slow_memcpy(struct device *device)
{
    const struct measurement *triad = figure_find(device, KIND_MEMORY_TRIAD);
    for (size_t i = 0; triad && triad->verdict == VERDICT_OK && i < device->measurements.count;
         i++) {
        struct measurement *row = device->measurements.items[i];
        if (family_of(row) != FAMILY_MEMCPY || row->verdict == VERDICT_OK ||
            !(row->value < row->floor))
            continue;
        row->verdict = VERDICT_UNKNOWN;
        row->floor = row->healthy_from = UNKNOWN;
        device_add_note(device,
                        "The driver's copy reaches only %s of the peak, but kernels show that the "
                        "memory is healthy. Copy with a kernel where it matters.",
                        PERCENT(row->value / row->peak));
    }
}

void judge_device(struct device *device)
{
    struct measurements *rows = &device->measurements;
    for (size_t i = 0; i < rows->count; i++)
        judge_row(device, rows->items[i]);
    if (!sharing_disturbed(device)) {
        excuse_slow_memcpy(device);
        return;
    }

    for (size_t i = 0; i < rows->count; i++) {
        if (rows->items[i]->status != STATUS_OK)
            continue;
        rows->items[i]->disturbed = true;
        rows->items[i]->verdict = VERDICT_UNKNOWN;
    }
}
