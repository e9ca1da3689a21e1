/* A clock that is held down: by the power brake, heat, a power limit, or no known cause. */
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/rules.h"

#define COOL_C 60
#define HOT_C 80
#define IDLE_STATE 8 /* P8 */

/* Where a throttle reason was seen: during a measurement, or in the device's state. */
struct throttling {
    bool seen;
    const struct measurement *row; /* NULL for the state */
    double clock_hz, temperature_c, power_w;
};

static bool is_idle(const struct device *device)
{
    const struct facts *facts = &device->facts;
    double use = facts_number(facts, FACT_UTILIZATION);
    return facts_has_word(facts, FACT_THROTTLE, THROTTLE_IDLE) || use == 0 ||
           (!known(use) && facts_number(facts, FACT_PERFORMANCE_STATE) >= IDLE_STATE);
}

static struct throttling during(const struct measurement *row)
{
    return (struct throttling){
        true, row, known_or(figure_condition(row, CONDITION_SUSTAINED_CLOCK), figure_clock(row)),
        figure_condition(row, CONDITION_TEMPERATURE), figure_condition(row, CONDITION_POWER)};
}

/* Prefers the measurement, of those in `families`, whose clock was lowest. */
static struct throttling find_throttle(const struct device *device, const char *reason,
                                       unsigned families)
{
    struct throttling lowest = {0};
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (!figure_throttled_by(row, reason) || !(FAMILY_BIT(family_of(row)) & families))
            continue;
        if (!lowest.seen || during(row).clock_hz < known_or(lowest.clock_hz, INFINITY))
            lowest = during(row);
    }

    const struct facts *facts = &device->facts;
    if (lowest.seen || !facts_has_word(facts, FACT_THROTTLE, reason))
        return lowest;
    return (struct throttling){true, NULL, facts_number(facts, FACT_CLOCK_NOW),
                               facts_number(facts, FACT_TEMPERATURE),
                               facts_number(facts, FACT_POWER)};
}

static double clock_share(const struct device *device, struct throttling throttling)
{
    return throttling.clock_hz / facts_number(&device->facts, FACT_CLOCK);
}

static void add_throttling(const struct machine *machine, const struct device *device,
                           const char *what, struct throttling throttling)
{
    struct pool *pool = machine->scratch;
    double rated_hz = facts_number(&device->facts, FACT_CLOCK);
    const char *figures = NULL;
    if (known(throttling.clock_hz))
        figures = known(rated_hz) ? pool_printf(pool, "%s against a rated %s",
                                                HERTZ(throttling.clock_hz), HERTZ(rated_hz))
                                  : pool_strdup(pool, HERTZ(throttling.clock_hz));
    if (known(throttling.temperature_c))
        add_phrase(pool, &figures, ", ", "%s", CELSIUS(throttling.temperature_c));
    if (known(throttling.power_w))
        add_phrase(pool, &figures, ", ", "%s", WATTS(throttling.power_w));
    add_evidence(machine, "The driver reported %s%s%s%s%s.", what, throttling.row ? " during " : "",
                 throttling.row ? throttling.row->id : "", figures ? ": " : "",
                 figures ? figures : "");
}

static const char *loss_text(const struct machine *machine, const struct device *device,
                             struct throttling throttling)
{
    double share = clock_share(device, throttling);
    if (!(share < HELD_DOWN) || (!throttling.row && is_idle(device)))
        return "";
    return pool_printf(machine->scratch, " The clock fell by as much as %s.", PERCENT(1 - share));
}

static void power_brake(const struct machine *machine, struct device *device)
{
    struct throttling brake = find_throttle(device, THROTTLE_POWER_BRAKE, ~0u);
    if (!brake.seen)
        return;

    struct finding *finding =
        machine_add_finding(machine, FINDING_POWER_BRAKE, SEVERITY_FAIL, device,
                            "The machine is holding the GPU's power brake, which cuts its clock.%s",
                            loss_text(machine, device, brake));
    add_throttling(machine, device, "the power brake", brake);
    add_advice(machine, "Check the power supplies, the card's power cables and the management "
                        "controller's log. On a rented machine, ask for another.");
    clock_mark_held_figures(device, finding->severity);
}

/* Laptops raise the software flag while cool, at idle or at full speed. */
static bool heat_is_real(const struct device *device, struct throttling heat)
{
    if (!heat.row && is_idle(device))
        return heat.seen && !(heat.temperature_c < HOT_C);
    if (!heat.row || !(heat.temperature_c < COOL_C))
        return heat.seen;
    return clock_share(device, heat) < HELD_DOWN;
}

/* Old cards give this one flag for heat and for power, and raise it while they change state. */
static struct throttling unnamed_slowdown(const struct device *device)
{
    struct throttling slowdown = find_throttle(device, THROTTLE_HARDWARE_SLOWDOWN, ~0u);
    if (find_throttle(device, THROTTLE_POWER_BRAKE, ~0u).seen ||
        clock_share(device, slowdown) >= HELD_DOWN || (!slowdown.row && is_idle(device)))
        slowdown.seen = false;
    return slowdown;
}

static void thermal_throttle(const struct machine *machine, struct device *device)
{
    const struct measurement *stopped = figure_with(&device->measurements, CONDITION_STOPPED_AT);
    if (stopped) {
        machine_add_finding(
            machine, FINDING_THERMAL_THROTTLE, SEVERITY_WARN, device,
            "The stress test stopped early, because the GPU reached the limit of %s.",
            CELSIUS(figure_condition(stopped, CONDITION_STOPPED_AT)));
        add_throttling(machine, device, "that temperature", during(stopped));
        add_advice(machine,
                   "Check the fans, the airflow and the thermal paste, then run it again.");
        return;
    }

    const char *summary = "The GPU is slowing itself down because it is too hot.";
    const char *what = "a hardware thermal slowdown";
    struct throttling heat = find_throttle(device, THROTTLE_HARDWARE_THERMAL, ~0u);
    if (!heat.seen) {
        what = "a thermal slowdown";
        heat = find_throttle(device, THROTTLE_THERMAL, ~0u);
        heat.seen = heat_is_real(device, heat);
    }
    if (!heat.seen) {
        summary = "The hardware is cutting the GPU's clock, for heat or for lack of power.";
        what = "a hardware slowdown";
        heat = unnamed_slowdown(device);
    }
    if (!heat.seen)
        return;

    struct finding *finding =
        machine_add_finding(machine, FINDING_THERMAL_THROTTLE, SEVERITY_WARN, device, "%s%s",
                            summary, loss_text(machine, device, heat));
    add_throttling(machine, device, what, heat);
    add_advice(
        machine,
        "Check the fans, the dust and the thermal paste; a card without a fan needs a server's "
        "airflow. `gpugauge stress` shows whether the clock falls as the temperature rises.");
    clock_mark_held_figures(device, finding->severity);
}

/* Who holds the limit under the card's default, where no user of the machine does; or NULL. */
static const char *limit_setter(const struct device *device)
{
    const struct facts *facts = &device->facts;
    double set_w = facts_number(facts, FACT_POWER_LIMIT_SET);
    if (set_w < facts_number(facts, FACT_POWER_LIMIT_DEFAULT))
        return NULL;
    if (facts_true(facts, FACT_LAPTOP))
        return "The laptop's power mode";
    return known(set_w) ? "The machine's management controller or firmware" : NULL;
}

static void report_lowered_limit(const struct machine *machine, const struct device *device)
{
    double limit_w = facts_number(&device->facts, FACT_POWER_LIMIT);
    double default_w = facts_number(&device->facts, FACT_POWER_LIMIT_DEFAULT);
    const char *setter = limit_setter(device), *command = vendor_of(device)->power_limit_command;
    struct throttling cap = find_throttle(device, THROTTLE_POWER_CAP, ~0u);

    /* A platform's limit is its design, until it takes the card under the clock that is promised.
     */
    const struct measurement *starved = figure_slowest(device, OF_MEMORY);
    if (starved && !clock_starves_memory(device, starved))
        starved = NULL;
    bool designed = setter && (facts_true(&device->facts, FACT_LAPTOP) || !cap.row ||
                               !clock_is_capped_under_base(device, cap.row));
    struct finding *finding = machine_add_finding(
        machine, FINDING_POWER_CAPPED,
        starved    ? severity_of(starved->verdict)
        : designed ? SEVERITY_INFO
                   : SEVERITY_WARN,
        device,
        "%s limits the power to %s, below the card's default of %s, so heavy work runs at a lower "
        "clock.%s",
        setter ? setter : "A setting", WATTS(limit_w), WATTS(default_w),
        cap.seen ? loss_text(machine, device, cap) : "");
    if (cap.seen)
        add_throttling(machine, device, "the power cap", cap);
    else
        add_evidence(
            machine,
            "Nothing here drew enough to reach the limit; `gpugauge stress` shows what it costs.");
    if (starved)
        add_evidence(machine,
                     "At that clock the GPU cannot keep its memory busy: %s ran at %s of the peak.",
                     starved->id, PERCENT(starved->value / starved->peak));
    if (!setter)
        add_advice(
            machine,
            "Unless that is meant, restore it with %s as root, or ask whoever runs the machine.",
            command ? pool_printf(machine->scratch, "`%s %.0f`", command, default_w)
                    : "its vendor's tool");
    else if (facts_true(&device->facts, FACT_LAPTOP))
        add_advice(machine, "For more, plug the laptop in and choose its performance mode.");
    else
        add_advice(machine, "The driver cannot raise it. Unless it is meant, check the machine's "
                            "power policy and supplies. On a rented machine, ask for another.");
    if (cap.row)
        clock_mark_held_figures(device, finding->severity);
}

static void power_capped(const struct machine *machine, struct device *device)
{
    if (power_limit_is_lowered(device)) {
        report_lowered_limit(machine, device);
        return;
    }

    /* Tensor work and stress loads take any card to its cap. Their gaps say so. */
    struct throttling cap = find_throttle(device, THROTTLE_POWER_CAP, FAMILY_BIT(FAMILY_FLOATING));
    if (!cap.seen || clock_share(device, cap) >= HELD_DOWN || (!cap.row && is_idle(device)) ||
        (cap.row && clock_standing(device, cap.row).verdict > VERDICT_OK))
        return;

    machine_add_finding(machine, FINDING_POWER_CAPPED, SEVERITY_INFO, device,
                        "The card's power limit is holding its clock down, as designed.%s",
                        loss_text(machine, device, cap));
    add_throttling(machine, device, "the power cap", cap);
    add_advice(machine, "Nothing needs mending. Small cards such as the T4 and L4 always run so.");
}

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

/* A clock under the floor gets a finding of its own only where no throttling explains it. */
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

    /* A known cause names the finding, and makes the card no fitter for work. */
    struct finding *cause = known_cause(machine, device, row);
    enum severity severity = severity_of(standing.verdict);
    if (!cause)
        report_low_clock(machine, device, row, standing);
    else if (cause->severity < severity)
        cause->severity = severity;
    clock_mark_held_figures(device, severity);
}

const struct rule throttle_rules[] = {
    {STAGE_THROTTLING, .of_device = power_brake},
    {STAGE_THROTTLING, .of_device = thermal_throttle},
    {STAGE_THROTTLING, .of_device = power_capped},
    {STAGE_LIMITS, .of_device = clock_low},
    {0},
};
