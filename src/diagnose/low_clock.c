/* A clock under the card's floor. It gives one finding, which is throttling's if that fits. */
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/rules.h"

/* The finding that already names what held this row's clock down, or NULL. */
static struct finding *known_cause(const struct machine *machine, const struct device *device,
                                   const struct measurement *row)
{
    if (figure_throttled_by(row, THROTTLE_POWER_BRAKE))
        return machine_find_finding(machine, FINDING_POWER_BRAKE, device);
    if (figure_throttled_by(row, THROTTLE_THERMAL) ||
        figure_throttled_by(row, THROTTLE_HARDWARE_THERMAL) ||
        figure_throttled_by(row, THROTTLE_HARDWARE_SLOWDOWN))
        return machine_find_finding(machine, FINDING_THERMAL_THROTTLE, device);
    if (power_limit_is_lowered(device) && clock_at_power_limit(device, row))
        return machine_find_finding(machine, FINDING_POWER_CAPPED, device);
    return NULL;
}

static void report_low_clock(const struct machine *machine, const struct device *device,
                             const struct measurement *row, struct clock_standing standing)
{
    double rated_hz = facts_number(&device->facts, FACT_CLOCK);
    double power_w = figure_condition(row, CONDITION_POWER);
    double limit_w = facts_number(&device->facts, FACT_POWER_LIMIT);
    const char *reasons = facts_text(&row->conditions, CONDITION_THROTTLE);
    machine_add_finding(machine, FINDING_CLOCK_LOW, severity_of(standing.verdict), device,
                        "The GPU ran at %s, which is %s of its rated clock, and its arithmetic is "
                        "slower by as much.",
                        HERTZ(standing.clock_hz), PERCENT(standing.clock_hz / rated_hz));
    add_evidence(machine,
                 "It is rated for %s, and during %s it fell under %s, %s. Throttle reasons: %s.",
                 HERTZ(rated_hz), row->id, HERTZ(standing.floor_hz), standing.floor_name,
                 reasons ? reasons : "not known");
    if (known(power_w / limit_w))
        add_evidence(machine, "It drew %s of %s.", WATTS(power_w), WATTS(limit_w));
    if (figure_throttled_by(row, THROTTLE_APPLICATION_CLOCKS))
        add_advice(machine, "A clock setting holds it down. %s",
                   vendor_advice(device, ADVICE_LIFT_CLOCK_SETTING));
    else if (clock_at_power_limit(device, row))
        add_advice(
            machine,
            "A sound card needs far less power at this clock. Causes that fit: a faulty power "
            "sensor, or a worn chip. If a reboot does not mend it, have the card serviced.");
    else if (figure_throttled_by(row, THROTTLE_POWER_CAP))
        add_advice(
            machine,
            "The power drawn does not bear the cap out. Check the power cables and supplies, and "
            "power the machine off and on. If it stays, have the card serviced.");
    else
        add_advice(
            machine,
            "Causes that fit: a locked clock, a power-saving mode, or a fault of the board. %s",
            vendor_advice(device, ADVICE_SEE_CLOCK_LOCK));
}

static void clock_low(const struct machine *machine, struct device *device)
{
    const struct measurement *row = clock_worst_row(device);
    if (!row)
        return;

    struct clock_standing standing = clock_standing(device, row);
    double rated_hz = facts_number(&device->facts, FACT_CLOCK);
    if (standing.verdict == VERDICT_OK) {
        if (figure_throttled_by(row, THROTTLE_APPLICATION_CLOCKS) &&
            standing.clock_hz < HELD_DOWN * rated_hz)
            device_add_note(device, "A clock setting holds this GPU at %s, under its rated %s. %s",
                            HERTZ(standing.clock_hz), HERTZ(rated_hz),
                            vendor_advice(device, ADVICE_SEE_CLOCKS));
        return;
    }

    /* A limit that somebody chose is a warning at most, and heat until it halves the base clock. */
    struct finding *cause = known_cause(machine, device, row);
    enum severity severity = severity_of(standing.verdict);
    if (cause &&
        (text_equal(cause->id, FINDING_POWER_CAPPED) || standing.clock_hz >= standing.floor_hz / 2))
        severity = SEVERITY_WARN;
    if (!cause)
        report_low_clock(machine, device, row, standing);
    else if (cause->severity < severity)
        cause->severity = severity;
    clock_mark_held_figures(device, severity);
}

const struct rule low_clock_rules[] = {
    {STAGE_LIMITS, .of_device = clock_low},
    {0},
};
