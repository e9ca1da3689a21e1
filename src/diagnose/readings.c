/* Rules about what only other tools' output shows: one reading of the sensors, or their tests. */
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/rules.h"

#define FULLY_BUSY 0.90
#define STUCK_SHARE 0.22 /* of the rated clock; the lowest base clock of any card is 29% */
#define STUCK_ON_ANY_CARD_HZ 150e6
#define IMPOSSIBLE_POWER 2.0    /* times the most that the card may draw */
#define LEAST_MATRIX_SHARE 0.25 /* of the FP32 peak; a healthy RTX A400 holds 65% */

/* Cards of several makers now and then report hundreds of watts that they cannot draw. */
static void false_readings(const struct machine *machine, struct device *device)
{
    struct facts *facts = &device->facts;
    double power_w = facts_number(facts, FACT_POWER);
    double limit_w = facts_number(facts, FACT_POWER_LIMIT);
    double most_w = fmax(limit_w, fmax(facts_number(facts, FACT_POWER_LIMIT_DEFAULT),
                                       facts_number(facts, FACT_BOARD_POWER)));
    if (limit_w > 0 && power_w > IMPOSSIBLE_POWER * most_w) {
        device_add_note(device,
                        "The power of %s under a limit of %s is a false reading, and is left out.",
                        WATTS(power_w), WATTS(limit_w));
        facts_remove(facts, FACT_POWER);
    }
    if (facts_true(facts, FACT_FAN_UNREADABLE) &&
        !machine_find_finding(machine, FINDING_DEVICE_LOST, device))
        device_add_note(device, "The fan's speed reads ERR!, but the GPU answers. Working cards "
                                "show that too; see that the fan turns under load.");
}

static bool slowdown_is_named(const struct facts *facts)
{
    return facts_has_word(facts, FACT_THROTTLE, THROTTLE_POWER_BRAKE) ||
           facts_has_word(facts, FACT_THROTTLE, THROTTLE_THERMAL) ||
           facts_has_word(facts, FACT_THROTTLE, THROTTLE_HARDWARE_THERMAL) ||
           facts_has_word(facts, FACT_THROTTLE, THROTTLE_HARDWARE_SLOWDOWN);
}

static void clock_stuck(const struct machine *machine, struct device *device)
{
    const struct facts *facts = &device->facts;
    double clock_hz = facts_number(facts, FACT_CLOCK_NOW),
           use = facts_number(facts, FACT_UTILIZATION);
    double rated_hz = facts_number(facts, FACT_CLOCK);
    if (!(use >= FULLY_BUSY && clock_hz > 0 &&
          clock_hz < known_or(STUCK_SHARE * rated_hz, STUCK_ON_ANY_CARD_HZ)) ||
        !text_equal(facts_find(facts, FACT_CLOCK_NOW)->source, SOURCE_LOG) ||
        slowdown_is_named(facts) || clock_worst_row(device))
        return;

    /* Some Radeons report full load while idle, and a laptop's maker chooses its clocks. */
    const char *level = facts_text(facts, FACT_PERFORMANCE_LEVEL);
    bool set = text_equal(level, "low") || text_equal(level, "manual") ||
               facts_has_word(facts, FACT_THROTTLE, THROTTLE_APPLICATION_CLOCKS) ||
               power_limit_is_lowered(device);
    bool sure = vendor_of(device) == &nvidia_vendor
                    ? !facts_true(facts, FACT_LAPTOP) && !facts_true(facts, FACT_INTEGRATED)
                    : facts_false(facts, FACT_DISPLAY_OUTPUTS);
    machine_add_finding(machine, FINDING_CLOCK_LOW, sure && !set ? SEVERITY_FAIL : SEVERITY_WARN,
                        device, "The GPU is %s busy, and its clock is stuck at %s.", PERCENT(use),
                        HERTZ(clock_hz));
    if (known(rated_hz))
        add_evidence(machine, "It is rated for %s.", HERTZ(rated_hz));
    if (known(facts_number(facts, FACT_TEMPERATURE)))
        add_evidence(machine, "It is at %s.", CELSIUS(facts_number(facts, FACT_TEMPERATURE)));
    if (known(facts_number(facts, FACT_POWER) / facts_number(facts, FACT_POWER_LIMIT)))
        add_evidence(machine, "It draws %s of %s.", WATTS(facts_number(facts, FACT_POWER)),
                     WATTS(facts_number(facts, FACT_POWER_LIMIT)));
    add_evidence(machine, "That is one reading of the sensors.");
    add_advice(machine, set ? "A setting of the clock or the power holds it down. Lift that."
                            : "If it stays so under load, power the machine off and on, and update "
                              "the firmware. If it returns, have the card serviced.");
}

static void diagnostic_failed(const struct machine *machine, struct device *device)
{
    const char *failed = facts_text(&device->facts, FACT_DIAGNOSTIC_FAILED);
    const char *warned = facts_text(&device->facts, FACT_DIAGNOSTIC_WARNED);
    if (!failed && !warned)
        return;
    machine_add_finding(machine, FINDING_DIAGNOSTIC_FAILED, failed ? SEVERITY_FAIL : SEVERITY_WARN,
                        device,
                        failed ? "This GPU failed DCGM's diagnostic."
                               : "This GPU did not cleanly pass DCGM's diagnostic, which shows no "
                                 "fault of the GPU itself.");
    add_evidence(machine, "%s%s%s.", failed ? failed : "", failed && warned ? "; " : "",
                 warned ? warned : "");
    add_advice(machine, "%s",
               failed ? vendor_advice(device, ADVICE_RESET)
                      : "Mend what the message names, such as heat or a setting.");
    add_advice(machine, failed ? "If it then fails again, take it out of service."
                               : "Then run the diagnostic again.");
}

/* gpu-burn names GPUs in the bus's order and tests them in CUDA's, which differ for unlike cards.
 */
static void matrix_load_slow(const struct machine *machine)
{
    bool alike = true;
    for (size_t i = 1; i < machine->gpu_count; i++)
        alike &= text_equal(machine->gpus[i]->name, machine->gpus[0]->name);
    for (size_t i = 0; i < machine->gpu_count; i++) {
        struct device *gpu = machine->gpus[i];
        for (size_t j = 0; j < gpu->measurements.count; j++) {
            struct measurement *row = gpu->measurements.items[j];
            if (family_of(row) != FAMILY_STRESS || !figure_from_log(row))
                continue;
            if (!alike && (row->status == STATUS_OK || figure_found_errors(row))) {
                device_add_note(gpu, "Among unlike cards, this result may be another's, unless "
                                     "CUDA_DEVICE_ORDER=PCI_BUS_ID was set.");
                break;
            }
            if (row->verdict != VERDICT_OK || !(row->value < LEAST_MATRIX_SHARE * row->peak) ||
                facts_true(&gpu->facts, FACT_MIG_MODE) || facts_true(&gpu->facts, FACT_VGPU))
                continue;
            machine_add_finding(machine, FINDING_COMPUTE_SLOW, SEVERITY_WARN, gpu,
                                "%s ran at %s, only %s of the peak.", row->tool,
                                quantity(row->value, row->unit).text,
                                PERCENT(row->value / row->peak));
            add_evidence(machine, "A card at its power limit still holds more than %s.",
                         PERCENT(LEAST_MATRIX_SHARE));
            add_advice(machine,
                       "`gpugauge stress` shows whether heat, power or a clock is the cause.");
            figure_mark(row, SEVERITY_WARN);
            break;
        }
    }
}

const struct rule readings_rules[] = {
    {STAGE_STATE, .of_device = false_readings},
    {STAGE_STATE, .of_device = diagnostic_failed},
    {STAGE_LIMITS, .of_device = clock_stuck},
    {STAGE_LIMITS, .of_machine = matrix_load_slow},
    {0},
};
