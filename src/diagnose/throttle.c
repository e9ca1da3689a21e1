/* What the driver says held the clock down: the power brake, heat, or a power limit. */
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/rules.h"

#define COOL_C 60
#define HOT_C 80
#define IDLE_STATE 8 /* P8 */

/* Where a throttle reason was seen: during a measurement, or in the device's state. */
struct sighting {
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

static struct sighting during(const struct measurement *row)
{
    return (struct sighting){
        true, row, known_or(figure_condition(row, CONDITION_SUSTAINED_CLOCK), figure_clock(row)),
        figure_condition(row, CONDITION_TEMPERATURE), figure_condition(row, CONDITION_POWER)};
}

static struct sighting in_state(const struct device *device)
{
    const struct facts *facts = &device->facts;
    return (struct sighting){true, NULL, facts_number(facts, FACT_CLOCK_NOW),
                             facts_number(facts, FACT_TEMPERATURE),
                             facts_number(facts, FACT_POWER)};
}

/* Prefers the measurement, of those in `families`, whose clock was lowest. */
static struct sighting sight(const struct device *device, const char *reason, unsigned families)
{
    struct sighting lowest = {0};
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (!figure_throttled_by(row, reason) || !(FAMILY_BIT(family_of(row)) & families))
            continue;
        if (!lowest.seen || during(row).clock_hz < known_or(lowest.clock_hz, INFINITY))
            lowest = during(row);
    }
    if (!lowest.seen && facts_has_word(&device->facts, FACT_THROTTLE, reason))
        return in_state(device);
    return lowest;
}

static double clock_share(const struct device *device, struct sighting sighting)
{
    return sighting.clock_hz / facts_number(&device->facts, FACT_CLOCK);
}

static void add_sighting(const struct machine *machine, const struct device *device,
                         const char *what, struct sighting sighting)
{
    struct pool *pool = machine->scratch;
    double rated_hz = facts_number(&device->facts, FACT_CLOCK);
    const char *figures = NULL;
    if (known(sighting.clock_hz))
        figures = known(rated_hz) ? pool_printf(pool, "%s against a rated %s",
                                                HERTZ(sighting.clock_hz), HERTZ(rated_hz))
                                  : pool_strdup(pool, HERTZ(sighting.clock_hz));
    if (known(sighting.temperature_c))
        add_phrase(pool, &figures, ", ", "%s", CELSIUS(sighting.temperature_c));
    if (known(sighting.power_w))
        add_phrase(pool, &figures, ", ", "%s", WATTS(sighting.power_w));
    add_evidence(machine, "The driver reported %s%s%s%s%s.", what, sighting.row ? " during " : "",
                 sighting.row ? sighting.row->id : "", figures ? ": " : "", figures ? figures : "");
}

static const char *cost(struct pool *pool, const struct device *device, struct sighting sighting)
{
    double share = clock_share(device, sighting);
    if (!(share < HELD_DOWN) || (!sighting.row && is_idle(device)))
        return "";
    return pool_printf(pool, " Arithmetic loses %s of its rate.", PERCENT(1 - share));
}

static void power_brake(const struct machine *machine, struct device *device)
{
    struct sighting brake = sight(device, THROTTLE_POWER_BRAKE, ~0u);
    if (!brake.seen)
        return;

    struct finding *finding =
        machine_add_finding(machine, FINDING_POWER_BRAKE, SEVERITY_FAIL, device,
                            "The machine is holding the GPU's power brake, which cuts its clock.%s",
                            cost(machine->scratch, device, brake));
    add_sighting(machine, device, "the power brake", brake);
    add_advice(machine, "Check the power supplies, the card's power cables and the management "
                        "controller's log. On a rented machine, ask for another.");
    clock_mark_held_figures(device, finding->severity);
}

/* Laptops raise the software flag while cool, at idle or at full speed. */
static bool heat_is_real(const struct device *device, struct sighting heat)
{
    if (!heat.row && is_idle(device))
        return heat.seen && !(heat.temperature_c < HOT_C);
    if (!heat.row || !(heat.temperature_c < COOL_C))
        return heat.seen;
    return clock_share(device, heat) < HELD_DOWN;
}

/* Old cards give this one flag for heat and for power, and raise it while they change state. */
static struct sighting unnamed_slowdown(const struct device *device)
{
    struct sighting slowdown = sight(device, THROTTLE_HARDWARE_SLOWDOWN, ~0u);
    if (sight(device, THROTTLE_POWER_BRAKE, ~0u).seen ||
        clock_share(device, slowdown) >= HELD_DOWN || (!slowdown.row && is_idle(device)))
        slowdown.seen = false;
    return slowdown;
}

static bool report_early_stop(const struct machine *machine, const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        double limit_c = figure_condition(row, CONDITION_STOPPED_AT);
        if (!known(limit_c))
            continue;
        machine_add_finding(
            machine, FINDING_THERMAL_THROTTLE, SEVERITY_WARN, device,
            "The stress test stopped early, because the GPU reached the limit of %s.",
            CELSIUS(limit_c));
        add_sighting(machine, device, "that temperature", during(row));
        add_advice(machine,
                   "Check the fans, the airflow and the thermal paste, then run it again.");
        return true;
    }
    return false;
}

static void thermal_throttle(const struct machine *machine, struct device *device)
{
    if (report_early_stop(machine, device))
        return;

    const char *summary = "The GPU is slowing itself down because it is too hot.";
    const char *what = "a hardware thermal slowdown";
    struct sighting heat = sight(device, THROTTLE_HARDWARE_THERMAL, ~0u);
    if (!heat.seen) {
        what = "a thermal slowdown";
        heat = sight(device, THROTTLE_THERMAL, ~0u);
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
                            summary, cost(machine->scratch, device, heat));
    add_sighting(machine, device, what, heat);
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
    struct sighting cap = sight(device, THROTTLE_POWER_CAP, ~0u);
    struct finding *finding = machine_add_finding(
        machine, FINDING_POWER_CAPPED, setter ? SEVERITY_INFO : SEVERITY_WARN, device,
        "%s limits the power to %s, below the card's default of %s, so heavy work runs at a lower "
        "clock.%s",
        setter ? setter : "A setting", WATTS(limit_w), WATTS(default_w),
        cap.seen ? cost(machine->scratch, device, cap) : "");
    if (cap.seen)
        add_sighting(machine, device, "the power cap", cap);
    else
        add_evidence(
            machine,
            "Nothing here drew enough to reach the limit; `gpugauge stress` shows what it costs.");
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
                            "power policy and supplies.");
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
    struct sighting cap = sight(device, THROTTLE_POWER_CAP, FAMILY_BIT(FAMILY_FLOATING));
    if (!cap.seen || clock_share(device, cap) >= HELD_DOWN || (!cap.row && is_idle(device)) ||
        (cap.row && clock_standing(device, cap.row).verdict > VERDICT_OK))
        return;

    machine_add_finding(machine, FINDING_POWER_CAPPED, SEVERITY_INFO, device,
                        "The card's power limit is holding its clock down, as designed.%s",
                        cost(machine->scratch, device, cap));
    add_sighting(machine, device, "the power cap", cap);
    add_advice(machine, "Nothing needs mending. Small cards such as the T4 and L4 always run so.");
}

const struct rule throttle_rules[] = {
    {STAGE_THROTTLING, .of_device = power_brake},
    {STAGE_THROTTLING, .of_device = thermal_throttle},
    {STAGE_THROTTLING, .of_device = power_capped},
    {0},
};
