/* Wrong results, failing memory and faults that need a reset. No other program excuses them. */
#include "diagnose/figure.h"
#include "diagnose/rules.h"

#define RETIRED_PAGES_FOR_RETURN 60 /* NVIDIA's threshold for replacing a board */

static void wrong_results(const struct machine *machine, struct device *device)
{
    const char *ids = NULL, *first_reason = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (!facts_true(&row->conditions, CONDITION_WRONG_RESULTS))
            continue;
        first_reason = first_reason ? first_reason : row->reason;
        ids = pool_join(machine->scratch, ids, ", ", row->id);
    }
    if (!ids || machine_find_finding(machine, FINDING_WRONG_RESULTS, device))
        return;

    machine_add_finding(
        machine, FINDING_WRONG_RESULTS, SEVERITY_FAIL, device,
        "This device gave wrong results, so nothing that it computes or copies can be trusted.");
    add_evidence(machine, "In %s: %s.", ids,
                 first_reason ? first_reason : "the output failed its check");
    add_advice(machine, "Undo any overclock or undervolt, check the cooling and the power, and run "
                        "`gpugauge stress`. If it happens again, take the device out of service.");
}

static void add_from_test(struct pool *pool, const char **evidence, const struct measurement *row)
{
    const char *bits = facts_text(&row->conditions, CONDITION_ERROR_BITS);
    const char *addresses = facts_text(&row->conditions, CONDITION_ERROR_ADDRESSES);
    double errors = figure_condition(row, CONDITION_MEMORY_ERRORS);
    double alias_bytes = figure_condition(row, CONDITION_ALIAS_BYTES);
    if (errors > 0)
        add_phrase(pool, evidence, " ", "Wrong words in %s: %s, in the bits %s; first %s.", row->id,
                   grouped(errors, 0).text, bits ? bits : "unknown",
                   addresses ? addresses : "unknown");
    if (known(alias_bytes))
        add_phrase(pool, evidence, " ",
                   "Addresses %s apart share one cell: the memory wraps around, as on a card that "
                   "claims more than it has.",
                   SIZE(alias_bytes));

    double uncorrected = figure_condition(row, CONDITION_NEW_ECC_UNCORRECTED);
    double given_up = known_or(figure_condition(row, CONDITION_NEW_RETIRED_PAGES), 0) +
                      known_or(figure_condition(row, CONDITION_NEW_REMAPPED_ROWS), 0);
    if (uncorrected > 0)
        add_phrase(pool, evidence, " ", "Errors that ECC could not correct during the run: %.0f.",
                   uncorrected);
    if (given_up > 0)
        add_phrase(pool, evidence, " ",
                   "Pages or rows that the driver gave up during the run: %.0f.", given_up);
}

static void note_corrected_errors(struct device *device)
{
    double corrected = 0, replays = 0;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        corrected += known_or(figure_condition(row, CONDITION_NEW_ECC_CORRECTED), 0);
        replays += known_or(figure_condition(row, CONDITION_NEW_PCIE_REPLAYS), 0);
    }
    if (corrected > 0)
        device_add_note(device,
                        "Errors that ECC corrected during the run: %s. No result was harmed; a "
                        "count that grows in every run is a sign of wear.",
                        grouped(corrected, 0).text);
    if (replays > 0)
        device_add_note(device,
                        "Packets that the PCIe link had to send again during the run: %s. Many are "
                        "a sign of a poor riser or contact.",
                        grouped(replays, 0).text);
}

static void memory_errors(const struct machine *machine, struct device *device)
{
    const struct facts *facts = &device->facts;
    struct pool *pool = machine->scratch;
    const char *evidence = NULL;
    for (size_t i = 0; i < device->measurements.count; i++)
        add_from_test(pool, &evidence, device->measurements.items[i]);
    note_corrected_errors(device);

    bool worn_out = facts_true(facts, FACT_REMAP_FAILED) ||
                    facts_number(facts, FACT_RETIRED_PAGES) >= RETIRED_PAGES_FOR_RETURN;
    bool failed_now = evidence != NULL;
    if (facts_true(facts, FACT_REMAP_FAILED))
        add_phrase(pool, &evidence, " ", "A bad row could not be remapped.");
    else if (worn_out)
        add_phrase(pool, &evidence, " ", "%.0f pages have been retired.",
                   facts_number(facts, FACT_RETIRED_PAGES));
    if (facts_true(facts, FACT_MEMORY_UNREPAIRABLE))
        add_phrase(pool, &evidence, " ", "The driver has found memory that it cannot repair.");
    if (facts_true(facts, FACT_SRAM_OVER_THRESHOLD))
        add_phrase(pool, &evidence, " ",
                   "Uncorrectable SRAM errors have passed NVIDIA's threshold for a return.");
    if (facts_number(facts, FACT_ECC_UNCORRECTED) > 0)
        add_phrase(pool, &evidence, " ",
                   "Errors that ECC could not correct since the driver was loaded: %.0f.",
                   facts_number(facts, FACT_ECC_UNCORRECTED));
    if (facts_true(facts, FACT_REMAP_PENDING))
        add_phrase(pool, &evidence, " ", "A bad page or row stays in use until the GPU is reset.");
    if (!evidence || machine_find_finding(machine, FINDING_MEMORY_ERRORS, device))
        return;

    machine_add_finding(
        machine, FINDING_MEMORY_ERRORS, SEVERITY_FAIL, device,
        "This device's memory has errors, which can corrupt results or end programs.");
    add_evidence(machine, "%s", evidence);
    if (worn_out)
        add_advice(machine, "The card has run out of spare memory. Have it replaced.");
    else if (facts_true(facts, FACT_MEMORY_UNREPAIRABLE) ||
             facts_true(facts, FACT_SRAM_OVER_THRESHOLD))
        add_advice(machine, "No reset mends this. Have the card replaced.");
    else if (failed_now)
        add_advice(machine,
                   "Undo any memory overclock, check the cooling, and run `gpugauge stress` again. "
                   "If the errors return, replace the device or send it back.");
    else
        add_advice(
            machine,
            "%s That makes the driver take the bad memory out of use. Then run `gpugauge stress`.",
            vendor_advice(device, ADVICE_RESET));
}

static void memory_worn(const struct machine *machine, struct device *device)
{
    double banks = facts_number(&device->facts, FACT_BANKS_WITHOUT_SPARES);
    if (!(banks > 0) || facts_true(&device->facts, FACT_REMAP_FAILED))
        return;
    machine_add_finding(machine, FINDING_MEMORY_WORN, SEVERITY_WARN, device,
                        "A part of this GPU's memory has no spare row left, so its next bad row "
                        "cannot be repaired.");
    add_evidence(machine, "Banks with no spare row: %.0f.", banks);
    add_advice(machine, "It works for now. Plan to replace the card.");
}

static void memory_hot(const struct machine *machine, struct device *device)
{
    double now_c = facts_number(&device->facts, FACT_MEMORY_TEMPERATURE);
    double limit_c = facts_number(&device->facts, FACT_MEMORY_TEMPERATURE_MAX);
    if (!(now_c >= limit_c) || machine_find_finding(machine, FINDING_THERMAL_THROTTLE, device))
        return;
    machine_add_finding(machine, FINDING_THERMAL_THROTTLE, SEVERITY_WARN, device,
                        "This GPU's memory is so hot that the card must slow down.");
    add_evidence(machine, "It is at %s, and its limit is %s.", CELSIUS(now_c), CELSIUS(limit_c));
    add_advice(machine, "Check the airflow, and the contact of the cooler with the memory.");
}

static void reset_required(const struct machine *machine, struct device *device)
{
    const char *action = facts_text(&device->facts, FACT_RECOVERY_ACTION), *evidence = NULL;
    if (action && !text_equal(action, RECOVERY_NONE))
        evidence = pool_printf(machine->scratch, "The driver's recovery action is \"%s\".", action);
    if (facts_true(&device->facts, FACT_REPAIR_PENDING))
        add_phrase(machine->scratch, &evidence, " ",
                   "A faulty memory channel or TPC stays in use until the GPU is reset.");
    if (!evidence || machine_find_finding(machine, FINDING_RESET_REQUIRED, device))
        return;

    machine_add_finding(machine, FINDING_RESET_REQUIRED, SEVERITY_FAIL, device,
                        "This GPU has had a fault, and is unfit for work until it is reset.");
    add_evidence(machine, "%s", evidence);
    add_advice(machine, "Stop its work. %s Then run `gpugauge stress`.",
               action && strcasestr(action, "reboot") ? "Reboot the machine."
                                                      : vendor_advice(device, ADVICE_RESET));
}

const struct rule faults_rules[] = {
    {STAGE_STATE, .of_device = wrong_results},  {STAGE_STATE, .of_device = memory_errors},
    {STAGE_STATE, .of_device = reset_required}, {STAGE_STATE, .of_device = memory_worn},
    {STAGE_LIMITS, .of_device = memory_hot},    {0},
};
