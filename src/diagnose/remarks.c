/* What a reader needs to know so as not to misread a figure. */
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "diagnose/rules.h"

static void above_peak(const struct machine *machine, struct device *device)
{
    const struct measurement *worst = NULL;
    const char *worst_cause = NULL, *cause;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (exceeds_peak(device, row, &cause) && (!worst || (worst_cause && !cause))) {
            worst = row;
            worst_cause = cause;
        }
    }
    if (!worst)
        return;

    const struct peak *peak = figure_peak(device, worst);
    machine_add_finding(machine, FINDING_ABOVE_PEAK, worst_cause ? SEVERITY_INFO : SEVERITY_WARN,
                        device, "%s shows %s, %s times the peak: %s.", figure_label(worst),
                        quantity(worst->value, worst->unit).text,
                        grouped(worst->value / worst->peak, 2).text,
                        worst_cause ? worst_cause : "this card cannot do that");
    add_evidence(machine, "The peak is %s%s%s.", quantity(worst->peak, worst->unit).text,
                 peak && peak->formula ? ", from " : "",
                 peak && peak->formula ? peak->formula : "");
    add_advice(machine, worst_cause
                            ? "Nothing is wrong, but do not quote it as the card's rated speed."
                            : "Do not trust the figure. The work may not have run, or the card is "
                              "not what its name says. `gpugauge info` checks the name, and "
                              "`gpugauge bench` checks every result.");
}

static void small_buffer(const struct machine *machine, struct device *device)
{
    const struct measurement *small = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_too_small(device, row) &&
            (!small || (figure_in(row, OF_MEMORY) && !figure_in(small, OF_MEMORY))))
            small = row;
    }
    if (!small || device_is_cpu(device))
        return;

    machine_add_finding(machine, FINDING_SMALL_BUFFER, SEVERITY_INFO, device,
                        "%s on %s %s, so it does not show what the %s can do and is not judged.",
                        figure_label(small), SIZE(figure_condition(small, CONDITION_BUFFER_BYTES)),
                        figure_too_small(device, small),
                        figure_in(small, OF_MEMORY) ? "memory" : "link");

    struct traffic traffic = measurement_kind(small->id)->traffic;
    double moved_bytes =
        figure_condition(small, CONDITION_BUFFER_BYTES) * fmax(1, traffic.reads + traffic.writes);
    double l2_bytes = facts_number(&device->facts, FACT_L2_BYTES);
    add_evidence(machine, "One pass moves %s in %s%s.", SIZE(moved_bytes),
                 quantity(moved_bytes / small->value, UNIT_SECONDS).text,
                 known(l2_bytes) && figure_in(small, OF_MEMORY)
                     ? pool_printf(machine->scratch, ", and the L2 holds %s", SIZE(l2_bytes))
                     : "");
    add_advice(machine, figure_from_log(small)
                            ? "Measure with buffers of 512 MiB or more, as `gpugauge` does."
                            : "Free more memory and measure again.");
}

static void ecc_overhead(const struct machine *machine, struct device *device)
{
    bool measured = false;
    for (size_t i = 0; i < device->measurements.count; i++)
        measured |= figure_in(device->measurements.items[i], OF_MEMORY);
    if (!measured || !ecc_takes_bandwidth(device))
        return;

    machine_add_finding(machine, FINDING_ECC_OVERHEAD, SEVERITY_INFO, device,
                        "ECC is on. GDDR keeps its check bits among the data, which takes some of "
                        "the capacity and of the bandwidth.");
    add_evidence(
        machine,
        memory_floor(device) == &floors[FLOOR_GDDR5_ECC]
            ? "Triad loses 13%% to it on the K20c, K40c and K80. The floor allows for that."
            : "The floor allows for that.");
    add_advice(machine, "Keep it where results must be right. %s",
               vendor_advice(device, ADVICE_TURN_ECC_OFF));
}

/* The commonest question of all: why a healthy card's copy falls short of the datasheet. */
static void note_normal_copy(const struct machine *machine, struct device *device)
{
    const struct measurement *copy = figure_find(device, KIND_MEMORY_MEMCPY);
    const struct floor *memory = memory_floor(device);
    if (!copy || !figure_from_log(copy) || copy->verdict != VERDICT_OK ||
        copy->value > copy->peak || figure_find(device, KIND_MEMORY_TRIAD) || !memory ||
        !memory->typical)
        return;

    const char *type = facts_text(&device->facts, FACT_MEMORY_TYPE);
    double stream_rate = memory->typical * copy->peak;
    const char *stream = /* A kernel is no slower than a copy, whatever is typical. */
        stream_rate < copy->value
            ? ""
            : pool_printf(machine->scratch, " A STREAM kernel gets about %s GB/s%s.",
                          grouped(stream_rate / 1e9, 0).text,
                          memory == &floors[FLOOR_GDDR5_ECC] ? " with ECC on, and more without"
                                                             : "");
    device_add_note(device,
                    "The copy's %s, counting reads and writes, is %s of the peak of %s. That is "
                    "normal for %s.%s",
                    RATE(copy->value), PERCENT(copy->value / copy->peak), RATE(copy->peak),
                    type ? type : memory->name, stream);
}

static void note_unknown_card(const struct machine *machine, struct device *device)
{
    (void)machine;
    if (device->peak_count > 0 || device_is_cpu(device) || facts_text(&device->facts, FACT_CARD))
        return;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (row->status == STATUS_OK && figure_from_log(row)) {
            device_add_note(device, "This is no card that the catalogue knows, so its figures have "
                                    "no peak and are not judged. Name it with --card NAME.");
            return;
        }
    }
}

const struct rule remarks_rules[] = {
    {STAGE_REMARKS, .of_device = above_peak},        {STAGE_REMARKS, .of_device = small_buffer},
    {STAGE_REMARKS, .of_device = ecc_overhead},      {STAGE_REMARKS, .of_device = note_normal_copy},
    {STAGE_REMARKS, .of_device = note_unknown_card}, {0},
};
