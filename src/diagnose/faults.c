/* Rules about wrong results and failing memory. Another program on the GPU excuses neither. */
#include "diagnose/figure.h"
#include "diagnose/rules.h"

#define RETIRED_PAGES_FOR_RETURN 60 /* NVIDIA's threshold for replacing a board */

void rule_wrong_results(struct report *report, struct device *device)
{
    const char *ids = NULL, *first_reason = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (!facts_true(&row->conditions, CONDITION_WRONG_RESULTS))
            continue;
        first_reason = first_reason ? first_reason : row->reason;
        ids = pool_join(report->pool, ids, ", ", row->id);
    }
    if (!ids || report_find_finding(report, FINDING_WRONG_RESULTS, device))
        return;

    struct finding *finding = report_add_finding(
        report, FINDING_WRONG_RESULTS, SEVERITY_FAIL, device,
        "This device gave wrong results, so nothing that it computes or copies can be trusted.");
    finding->evidence = pool_printf(report->pool, "In %s: %s.", ids,
                                    first_reason ? first_reason : "the output failed its check");
    finding->advice = "Undo any overclock or undervolt, check the cooling and the power, and run "
                      "`gpugauge stress`. If it happens again, take the device out of service.";
}

struct evidence {
    struct pool *pool;
    const char *text;
};

static void add(struct evidence *evidence, const char *format, ...) PRINTF_LIKE(2, 3);
static void add(struct evidence *evidence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    evidence->text = pool_join(evidence->pool, evidence->text, " ",
                               pool_vprintf(evidence->pool, format, arguments));
    va_end(arguments);
}

static void add_from_test(struct evidence *evidence, const struct measurement *row)
{
    const char *bits = facts_text(&row->conditions, CONDITION_ERROR_BITS);
    const char *addresses = facts_text(&row->conditions, CONDITION_ERROR_ADDRESSES);
    double errors = figure_condition(row, CONDITION_MEMORY_ERRORS);
    double alias_bytes = figure_condition(row, CONDITION_ALIAS_BYTES);
    if (errors > 0)
        add(evidence, "Wrong words in %s: %s, in the bits %s; first %s.", row->id,
            grouped(errors, 0).text, bits ? bits : "unknown", addresses ? addresses : "unknown");
    if (known(alias_bytes))
        add(evidence,
            "Addresses %s apart share one cell: the memory wraps around, as on a card that claims "
            "more than it has.",
            SIZE(alias_bytes));

    double uncorrected = figure_condition(row, CONDITION_NEW_ECC_UNCORRECTED);
    double given_up = known_or(figure_condition(row, CONDITION_NEW_RETIRED_PAGES), 0) +
                      known_or(figure_condition(row, CONDITION_NEW_REMAPPED_ROWS), 0);
    if (uncorrected > 0)
        add(evidence, "Errors that ECC could not correct during the run: %.0f.", uncorrected);
    if (given_up > 0)
        add(evidence, "Pages or rows that the driver gave up during the run: %.0f.", given_up);
}

static double total_of(const struct device *device, const char *condition)
{
    double total = 0;
    for (size_t i = 0; i < device->measurements.count; i++)
        total += known_or(figure_condition(device->measurements.items[i], condition), 0);
    return total;
}

static void note_corrected_errors(struct device *device)
{
    double corrected = total_of(device, CONDITION_NEW_ECC_CORRECTED);
    double replays = total_of(device, CONDITION_NEW_PCIE_REPLAYS);
    if (corrected > 0)
        device_add_note(device,
                        "Errors that ECC corrected during the run: %s. No result was harmed; "
                        "a count that grows in every run is a sign of wear.",
                        grouped(corrected, 0).text);
    if (replays > 0)
        device_add_note(device,
                        "Packets that the PCIe link had to send again during the run: %s. Many "
                        "are a sign of a poor riser or contact.",
                        grouped(replays, 0).text);
}

void rule_memory_errors(struct report *report, struct device *device)
{
    const struct facts *facts = &device->facts;
    struct evidence evidence = {report->pool, NULL};
    for (size_t i = 0; i < device->measurements.count; i++)
        add_from_test(&evidence, device->measurements.items[i]);
    note_corrected_errors(device);

    bool worn_out = facts_true(facts, FACT_REMAP_FAILED) ||
                    facts_number(facts, FACT_RETIRED_PAGES) >= RETIRED_PAGES_FOR_RETURN;
    bool failed_now = evidence.text != NULL;
    if (facts_true(facts, FACT_REMAP_FAILED))
        add(&evidence, "A bad row could not be remapped.");
    else if (worn_out)
        add(&evidence, "%.0f pages have been retired.", facts_number(facts, FACT_RETIRED_PAGES));
    if (facts_true(facts, FACT_MEMORY_UNREPAIRABLE))
        add(&evidence, "The driver has found memory that it cannot repair.");
    if (facts_true(facts, FACT_SRAM_OVER_THRESHOLD))
        add(&evidence, "Uncorrectable SRAM errors have passed NVIDIA's threshold for a return.");
    if (facts_number(facts, FACT_ECC_UNCORRECTED) > 0)
        add(&evidence, "Errors that ECC could not correct since the driver was loaded: %.0f.",
            facts_number(facts, FACT_ECC_UNCORRECTED));
    if (facts_true(facts, FACT_REMAP_PENDING))
        add(&evidence, "A bad page or row stays in use until the GPU is reset.");
    if (!evidence.text || report_find_finding(report, FINDING_MEMORY_ERRORS, device))
        return;

    struct finding *finding =
        report_add_finding(report, FINDING_MEMORY_ERRORS, SEVERITY_FAIL, device,
                           "This device's memory has errors, which can corrupt results or end "
                           "programs.");
    finding->evidence = evidence.text;
    if (worn_out)
        finding->advice = "The card has run out of spare memory. Have it replaced.";
    else if (facts_true(facts, FACT_MEMORY_UNREPAIRABLE) ||
             facts_true(facts, FACT_SRAM_OVER_THRESHOLD))
        finding->advice = "No reset mends this. Have the card replaced.";
    else if (failed_now)
        finding->advice = "Undo any memory overclock, check the cooling, and run `gpugauge stress` "
                          "again. If the errors return, replace the device or send it back.";
    else
        finding->advice = "Reset the GPU (`nvidia-smi -r`) or reboot, so that the driver takes the "
                          "bad memory out of use. Then run `gpugauge stress`.";
}
