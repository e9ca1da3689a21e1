/* Cards with healthy figures, for the tests of the rules to spoil. */
#ifndef GG_TESTS_SOUND_CARD_H
#define GG_TESTS_SOUND_CARD_H

#include "reported.h"

#include "catalogue/pcie.h"
#include "diagnose/diagnose.h"
#include "model/kinds.h"

struct sound_card {
    struct reported reported;
    double l2_mib, generation, lanes, watts, memory_share;
    bool ecc;
};

/* clang-format off */
static const struct sound_card
    H100 = {{"NVIDIA H100 80GB HBM3", "9.0", 132, 1980, 2619, 5120, 79.2}, 50, 5, 16, 700, 0.92, true},
    T4 = {{"Tesla T4", "7.5", 40, 1590, 5001, 256, 14.6}, 4, 3, 16, 70, 0.76, true},
    K40 = {{"Tesla K40c", "3.5", 15, 745, 3004, 384, 11.2}, 1.5, 3, 16, 235, 0.66, true},
    GTX_1070 = {{"GeForce GTX 1070", "6.1", 15, 1683, 4004, 256, 7.9}, 2, 3, 16, 150, 0.77, false},
    RTX_5060 = {{"NVIDIA GeForce RTX 5060", "12.0", 30, 2497, 14001, 128, 7.5}, 24, 5, 8, 145, 0.88, false},
    H100_SLICE = {{"NVIDIA H100 80GB HBM3 MIG 1g.10gb", "9.0", 16, 1980, 2619, 640, 9.75}, 6.25, 5, 16, 700, 0.6, true};
/* clang-format on */

static inline struct measurement *row_of(const struct device *device, const char *id)
{
    struct measurement *row = measurements_find(&device->measurements, id);
    assert_non_null(row);
    return row;
}

/* Adds a row at a share of its peak, or of 1e12 where it has none. */
static inline struct measurement *add_row(struct device *device, const char *id, double share)
{
    struct measurement *row = measurements_add(&device->measurements, id);
    row->tool = TOOL_GPUGAUGE;
    measurement_succeed(row, 1);
    catalogue_apply(device);
    row->value = share * known_or(row->peak, 1e12);
    facts_set_text(&row->conditions, CONDITION_THROTTLE, THROTTLE_NONE, NULL);
    if (text_starts(id, "memory.") || text_starts(id, "transfer."))
        facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, GIB, NULL);
    return row;
}

/* Puts an arithmetic row at a share of what that clock allows. */
static inline void run_at(struct device *device, const char *id, double clock_hz, double share)
{
    struct measurement *row = row_of(device, id);
    const struct peak *peak = device_find_peak(device, measurement_kind(id)->peak_id);
    facts_set_number(&row->conditions, CONDITION_CLOCK, clock_hz, NULL);
    row->value = share * peak->value * clock_hz / peak->clock_hz;
}

/* Has the copies see that link, and reach a healthy share of it. */
static inline void train_link(struct device *device, double generation, double lanes)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *row = device->measurements.items[i];
        if (!text_starts(row->id, "transfer."))
            continue;
        facts_set_number(&row->conditions, CONDITION_PCIE_GENERATION, generation, NULL);
        facts_set_number(&row->conditions, CONDITION_PCIE_WIDTH, lanes, NULL);
        row->value = (strstr(row->id, "pinned") ? 0.78 : 0.3) * pcie_rate(generation, lanes);
    }
}

static inline struct device *add_unmeasured(struct report *report, const struct sound_card *card)
{
    struct device *device = add_reported(report, card->reported);
    report_number(device, FACT_L2_BYTES, card->l2_mib * MIB);
    report_number(device, FACT_PCIE_GENERATION, 1); /* idle */
    report_number(device, FACT_PCIE_GENERATION_MAX, card->generation);
    report_number(device, FACT_PCIE_GENERATION_CARD, card->generation);
    report_number(device, FACT_PCIE_WIDTH, card->lanes);
    report_number(device, FACT_PCIE_WIDTH_MAX, 16);
    report_number(device, FACT_POWER_LIMIT, card->watts);
    report_number(device, FACT_POWER_LIMIT_DEFAULT, card->watts);
    facts_set_number(&device->facts, FACT_UTILIZATION, 0, SOURCE_DRIVER);
    facts_set_number(&device->facts, FACT_OTHER_PROCESSES, 0, SOURCE_DRIVER);
    facts_set_flag(&device->facts, FACT_ECC, card->ecc, SOURCE_DRIVER);
    if (card == &H100_SLICE)
        facts_set_text(&device->facts, FACT_MIG_PROFILE, "1g.10gb", SOURCE_DRIVER);
    catalogue_apply(device);
    return device;
}

static inline struct device *add_sound(struct report *report, const struct sound_card *card)
{
    struct device *device = add_unmeasured(report, card);
    add_row(device, "memory.read", card->memory_share + 0.04);
    add_row(device, "memory.write", card->memory_share + 0.05);
    add_row(device, "memory.triad", card->memory_share);
    add_row(device, "memory.memcpy", card->memory_share - 0.02);
    add_row(device, "transfer.h2d.pinned", 1);
    add_row(device, "transfer.d2h.pinned", 1);
    add_row(device, "transfer.h2d.pageable", 1);
    train_link(device, card->generation, card->lanes);
    add_row(device, "compute.fp32", 1);
    run_at(device, "compute.fp32", card->reported.mhz * 1e6, card == &K40 ? 0.68 : 0.98);
    if (known(device_peak(device, "tensor.fp16"))) {
        add_row(device, "tensor.fp16", 1);
        run_at(device, "tensor.fp16", card->reported.mhz * 0.88e6, 0.98);
    }
    return device;
}

static inline void conclude(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
    diagnose(report);
}

#endif
