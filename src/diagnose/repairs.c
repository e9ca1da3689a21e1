/* The rule about what the driver itself says that a GPU needs. */
#include "diagnose/rules.h"

void rule_reset_required(struct report *report, struct device *device)
{
    const char *action = facts_text(&device->facts, FACT_RECOVERY_ACTION), *evidence = NULL;
    if (action && !text_equal(action, RECOVERY_NONE))
        evidence = pool_printf(report->pool, "The driver's recovery action is \"%s\".", action);
    if (facts_true(&device->facts, FACT_REPAIR_PENDING))
        evidence = pool_join(report->pool, evidence, " ",
                             "A faulty memory channel or TPC stays in use until the GPU is reset.");
    if (!evidence || report_find_finding(report, FINDING_RESET_REQUIRED, device))
        return;

    struct finding *finding =
        report_add_finding(report, FINDING_RESET_REQUIRED, SEVERITY_FAIL, device,
                           "This GPU has had a fault, and is unfit for work until it is reset.");
    finding->evidence = evidence;
    finding->advice = action && strcasestr(action, "reboot")
                          ? "Stop its work and reboot the machine. Then run `gpugauge stress`."
                          : "Stop its work, and reset the GPU (`nvidia-smi -r`) or reboot. Then "
                            "run `gpugauge stress`.";
}
