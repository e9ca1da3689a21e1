/* Rules about memory and arithmetic that run under their floors. */
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "diagnose/rules.h"

#define LOW_MEMORY_CLOCK 0.85 /* of the rated one; a GeForce's P2 state takes up to 9% */

static void add_slow(const struct machine *machine, const struct device *device, const char *id,
                     const struct measurement *row)
{
    struct standard standard = standard_for(device, row);
    machine_add_finding(machine, id, severity_of(row->verdict), device,
                        "%s runs at %s, %s under the %s that healthy cards reach.",
                        figure_label(row), quantity(row->value, row->unit).text,
                        PERCENT(1 - row->value / row->floor), quantity(row->floor, row->unit).text);
    add_evidence(machine, "That is %s of the peak of %s%s. The floor for %s%s is %s: %s.",
                 PERCENT(row->value / standard.ceiling), quantity(standard.ceiling, row->unit).text,
                 standard.ceiling != row->peak
                     ? pool_printf(machine->scratch, " at the %s seen", HERTZ(figure_clock(row)))
                     : "",
                 standard.floor->name,
                 standard.value < standard.floor->share * standard.ceiling ? " by this method" : "",
                 PERCENT(standard.value / standard.ceiling), standard.floor->evidence);
}

/* The slowest benchmark of memory or of arithmetic, or else a slow stress load of that kind. */
static const struct measurement *slow_row(const struct device *device, bool of_memory)
{
    const struct measurement *slowest =
        figure_slowest(device, of_memory ? OF_MEMORY : OF_ARITHMETIC);
    for (size_t i = 0; !slowest && i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_STRESS)) && row->verdict == VERDICT_WARN &&
            measurement_is(row->id, KIND_STRESS_MEMORY) == of_memory)
            slowest = row;
    }
    return slowest;
}

/* Another program excuses the rates, but it cannot hold the memory's clock down. */
static void judge_memory_clock(const struct machine *machine, const struct device *device)
{
    double seen_hz = figures_most(device, CONDITION_MEMORY_CLOCK);
    double rated_hz = facts_number(&device->facts, FACT_MEMORY_CLOCK);
    if (!(seen_hz < LOW_MEMORY_CLOCK * rated_hz) || !memory_floor(device))
        return;

    machine_add_finding(machine, FINDING_MEMORY_SLOW,
                        severity_of(verdict_against(seen_hz, rated_hz, false)), device,
                        "The memory runs at %s of its rated clock, and is slower by as much.",
                        PERCENT(seen_hz / rated_hz));
    add_evidence(machine, "It ran at %s under load, against a rated %s.", HERTZ(seen_hz),
                 HERTZ(rated_hz));
    add_advice(machine, "%s", vendor_advice(device, ADVICE_SEE_MEMORY_CLOCK_LOCK));
}

static void memory_slow(const struct machine *machine, struct device *device)
{
    if (sharing_disturbed(device)) {
        judge_memory_clock(machine, device);
        return;
    }

    const struct measurement *row = slow_row(device, true);
    if (!row || clock_starves_memory(device, row))
        return;

    add_slow(machine, device, FINDING_MEMORY_SLOW, row);
    double seen_hz = figure_condition(row, CONDITION_MEMORY_CLOCK);
    double rated_hz = facts_number(&device->facts, FACT_MEMORY_CLOCK);
    if (seen_hz < LOW_MEMORY_CLOCK * rated_hz) {
        add_evidence(machine, "The memory ran at %s of its rated %s.", HERTZ(seen_hz),
                     HERTZ(rated_hz));
        add_advice(machine, "The memory clock is the cause. %s",
                   vendor_advice(device, ADVICE_SEE_MEMORY_CLOCK_LOCK));
    } else if (known(seen_hz)) {
        add_advice(machine,
                   "The memory clock was normal. Causes that fit: a low %s clock, hot memory, or "
                   "an overclock whose errors force retries. `gpugauge stress` shows the clock and "
                   "the temperature, and tests the memory.",
                   gpu_unit_noun(device));
    } else {
        add_advice(machine,
                   "Causes that fit: memory left in a low power state (as on battery), another "
                   "program on the GPU, or heat. %s",
                   vendor_advice(device, ADVICE_WATCH_A_RUN));
    }
}

static void compute_slow(const struct machine *machine, struct device *device)
{
    const struct measurement *row = slow_row(device, false);
    if (!row)
        return;

    add_slow(machine, device, FINDING_COMPUTE_SLOW, row);
    if (known(figure_clock(row)))
        add_advice(machine,
                   "The clock does not explain this. Causes that fit: a GPU shared out of sight "
                   "(vGPU, MPS, time slicing), or a product whose units are capped. %s",
                   vendor_advice(device, ADVICE_SEE_SHARING));
    else
        add_advice(machine,
                   "The clock during the run is not known. Causes that fit: a power limit, heat, a "
                   "locked clock, or another program. %s",
                   vendor_advice(device, ADVICE_WATCH_A_RUN));
}

const struct rule slow_rates_rules[] = {
    {STAGE_RATES, .of_device = memory_slow},
    {STAGE_RATES, .of_device = compute_slow},
    {0},
};
