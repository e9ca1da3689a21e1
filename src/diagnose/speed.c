/* Rules about the rates of the memory and of the arithmetic units. */
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "diagnose/rules.h"
#include "diagnose/sharing.h"

#define LOW_MEMORY_CLOCK 0.85 /* of the rated one; a GeForce's P2 state takes up to 9% */

static struct finding *add_slow(struct report *report, const struct device *device, const char *id,
                                const struct measurement *row)
{
    struct standard standard = standard_for(device, row);
    struct finding *finding = report_add_finding(
        report, id, severity_of(row->verdict), device,
        "%s runs at %s, %s under the %s that healthy cards reach.", figure_label(row),
        quantity(row->value, row->unit).text, PERCENT(1 - row->value / row->floor),
        quantity(row->floor, row->unit).text);
    finding->evidence = pool_printf(
        report->pool, "That is %s of the peak of %s%s. The floor for %s%s is %s: %s.",
        PERCENT(row->value / standard.ceiling), quantity(standard.ceiling, row->unit).text,
        standard.ceiling != row->peak
            ? pool_printf(report->pool, " at the %s seen", HERTZ(figure_clock(row)))
            : "",
        standard.floor->name,
        standard.value < standard.floor->share * standard.ceiling ? " by this method" : "",
        PERCENT(standard.value / standard.ceiling), standard.floor->evidence);
    return finding;
}

static const struct measurement *slowest_stress(const struct device *device, bool of_memory)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_STRESS)) && row->verdict == VERDICT_WARN &&
            measurement_is(row->id, KIND_STRESS_MEMORY) == of_memory)
            return row;
    }
    return NULL;
}

#define ADVICE_MEMORY_CLOCK                                                                        \
    "`nvidia-smi -q -d CLOCK,PERFORMANCE` shows a lock or a low power state; `nvidia-smi -rmc` "   \
    "lifts a lock."

/* Another program excuses the rates, but it cannot hold the memory's clock down. */
static void judge_memory_clock(struct report *report, const struct device *device)
{
    double seen_hz = UNKNOWN, rated_hz = facts_number(&device->facts, FACT_MEMORY_CLOCK);
    for (size_t i = 0; i < device->measurements.count; i++)
        seen_hz =
            fmax(seen_hz, figure_condition(device->measurements.items[i], CONDITION_MEMORY_CLOCK));
    if (!(seen_hz < LOW_MEMORY_CLOCK * rated_hz) || !memory_floor(device))
        return;

    struct finding *finding = report_add_finding(
        report, FINDING_MEMORY_SLOW, severity_of(verdict_against(seen_hz, rated_hz, false)), device,
        "The memory runs at %s of its rated clock, and is slower by as much.",
        PERCENT(seen_hz / rated_hz));
    finding->evidence = pool_printf(report->pool, "It ran at %s under load, against a rated %s.",
                                    HERTZ(seen_hz), HERTZ(rated_hz));
    finding->advice = ADVICE_MEMORY_CLOCK;
}

void rule_memory_slow(struct report *report, struct device *device)
{
    if (sharing_disturbed(device)) {
        judge_memory_clock(report, device);
        return;
    }

    const struct measurement *row = figure_slowest(device, OF_MEMORY);
    if (!row && !(row = slowest_stress(device, true)))
        return;

    struct finding *finding = add_slow(report, device, FINDING_MEMORY_SLOW, row);
    double seen_hz = figure_condition(row, CONDITION_MEMORY_CLOCK);
    double rated_hz = facts_number(&device->facts, FACT_MEMORY_CLOCK);
    if (seen_hz < LOW_MEMORY_CLOCK * rated_hz) {
        finding->evidence = pool_printf(report->pool, "%s The memory ran at %s of its rated %s.",
                                        finding->evidence, HERTZ(seen_hz), HERTZ(rated_hz));
        finding->advice = "The memory clock is the cause. " ADVICE_MEMORY_CLOCK;
    } else if (known(seen_hz)) {
        finding->advice =
            "The memory clock was normal. Causes that fit: a low SM clock, hot memory, "
            "or an overclock whose errors force retries. `gpugauge stress` shows the "
            "clock and the temperature, and tests the memory.";
    } else {
        finding->advice = "Causes that fit: memory left in a low power state (as on battery), "
                          "another program on the GPU, or heat. `nvidia-smi -q -d "
                          "CLOCK,PERFORMANCE,PIDS` during a run tells them apart.";
    }
}

void rule_compute_slow(struct report *report, struct device *device)
{
    const struct measurement *row = figure_slowest(device, OF_ARITHMETIC);
    if (!row && !(row = slowest_stress(device, false)))
        return;

    struct finding *finding = add_slow(report, device, FINDING_COMPUTE_SLOW, row);
    if (known(figure_clock(row)))
        finding->advice = "The clock does not explain this. Causes that fit: a GPU shared out of "
                          "sight (vGPU, MPS, time slicing), or a product whose units are capped. "
                          "`nvidia-smi -q` shows the virtualisation and compute modes.";
    else
        finding->advice = "The clock during the run is not known. Causes that fit: a power limit, "
                          "heat, a locked clock, or another program. `nvidia-smi -q -d "
                          "CLOCK,PERFORMANCE,PIDS` during a run tells them apart.";
}

void rule_above_peak(struct report *report, struct device *device)
{
    const struct measurement *worst = NULL;
    enum excess worst_excess = EXCESS_NONE;
    const char *worst_cause = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const char *cause = NULL;
        enum excess excess = excess_of(device, device->measurements.items[i], &cause);
        if (excess > worst_excess) {
            worst = device->measurements.items[i];
            worst_excess = excess;
            worst_cause = cause;
        }
    }
    if (!worst)
        return;

    const struct peak *peak = figure_peak(device, worst);
    struct finding *finding = report_add_finding(
        report, FINDING_ABOVE_PEAK, worst_cause ? SEVERITY_INFO : SEVERITY_WARN, device,
        "%s shows %s, %s times the peak: %s.", figure_label(worst),
        quantity(worst->value, worst->unit).text, grouped(worst->value / worst->peak, 2).text,
        worst_cause ? worst_cause : "this card cannot do that");
    finding->evidence = pool_printf(
        report->pool, "The peak is %s%s%s.", quantity(worst->peak, worst->unit).text,
        peak && peak->formula ? ", from " : "", peak && peak->formula ? peak->formula : "");
    finding->advice = worst_cause
                          ? "Nothing is wrong, but do not quote it as the card's rated speed."
                          : "Do not trust the figure. The work may not have run, or the "
                            "card is not what its name says. `gpugauge info` checks the "
                            "name, and `gpugauge bench` checks every result.";
}

void rule_small_buffer(struct report *report, struct device *device)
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

    struct finding *finding = report_add_finding(
        report, FINDING_SMALL_BUFFER, SEVERITY_INFO, device,
        "%s on %s %s, so it does not show what the %s can do and is not judged.",
        figure_label(small), SIZE(figure_condition(small, CONDITION_BUFFER_BYTES)),
        figure_too_small(device, small), figure_in(small, OF_MEMORY) ? "memory" : "link");

    struct traffic traffic = measurement_kind(small->id)->traffic;
    double moved_bytes =
        figure_condition(small, CONDITION_BUFFER_BYTES) * fmax(1, traffic.reads + traffic.writes);
    double l2_bytes = facts_number(&device->facts, FACT_L2_BYTES);
    finding->evidence =
        pool_printf(report->pool, "One pass moves %s in %s%s.", SIZE(moved_bytes),
                    quantity(moved_bytes / small->value, UNIT_SECONDS).text,
                    known(l2_bytes) && figure_in(small, OF_MEMORY)
                        ? pool_printf(report->pool, ", and the L2 holds %s", SIZE(l2_bytes))
                        : "");
    finding->advice = figure_from_log(small)
                          ? "Measure with buffers of 512 MiB or more, as `gpugauge` does."
                          : "Free more memory and measure again.";
}

void rule_ecc_overhead(struct report *report, struct device *device)
{
    bool measured = false;
    for (size_t i = 0; i < device->measurements.count; i++)
        measured |= figure_in(device->measurements.items[i], OF_MEMORY);
    if (!measured || !facts_true(&device->facts, FACT_ECC) || !memory_is_gddr(device) ||
        text_equal(facts_text(&device->facts, FACT_MEMORY_TYPE), "GDDR7"))
        return;

    struct finding *finding =
        report_add_finding(report, FINDING_ECC_OVERHEAD, SEVERITY_INFO, device,
                           "ECC is on. GDDR keeps its check bits among the data, which takes some "
                           "of the capacity and of the bandwidth.");
    finding->evidence =
        memory_floor(device) == &floors[FLOOR_GDDR5_ECC]
            ? "Triad loses 13% to it on the K20c, K40c and K80. The floor allows for that."
            : "The floor allows for that.";
    finding->advice = "Keep it where results must be right. `nvidia-smi -e 0` and a reboot trade "
                      "it for speed.";
}

/* The commonest question of all: why a healthy card's copy falls short of the datasheet. */
void note_normal_copy(struct report *report, struct device *device)
{
    (void)report;
    const struct measurement *copy = figure_find(device, KIND_MEMORY_MEMCPY);
    const struct floor *memory = memory_floor(device);
    if (!copy || !figure_from_log(copy) || copy->verdict != VERDICT_OK ||
        copy->value > copy->peak || figure_find(device, KIND_MEMORY_TRIAD) || !memory ||
        !memory->typical)
        return;

    const char *type = facts_text(&device->facts, FACT_MEMORY_TYPE);
    device_add_note(device,
                    "The copy's %s, counting reads and writes, is %s of the peak of %s. That is "
                    "normal for %s. A STREAM kernel gets about %s GB/s%s.",
                    RATE(copy->value), PERCENT(copy->value / copy->peak), RATE(copy->peak),
                    type ? type : memory->name, grouped(memory->typical * copy->peak / 1e9, 0).text,
                    memory == &floors[FLOOR_GDDR5_ECC] ? " with ECC on, and more without" : "");
}

void note_unknown_card(struct report *report, struct device *device)
{
    (void)report;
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
