/*
 * A rule reads a report and adds findings to it. Its one declaration is a row in the table at the
 * end of its file.
 *
 * Rules run after the devices' own figures have been judged: their `floor`, `verdict` and
 * `disturbed` are set. A disturbed figure has no verdict, so no finding about a rate rests on it. A
 * report may hold tens of thousands of devices, so a rule for one device walks neither the other
 * devices nor the findings. machine.h has the look-ups that it may use.
 */
#ifndef GG_DIAGNOSE_RULES_H
#define GG_DIAGNOSE_RULES_H

#include "diagnose/wording.h"
#include "vendor/vendor.h"

/*
 * Stages run in this order, which is also that of the findings. A rule may depend on earlier
 * stages, and never on another rule of its own stage.
 */
enum stage {
    STAGE_IDENTITY = 1, /* what a device is */
    STAGE_STATE,        /* its faults, and who shares it */
    STAGE_RATES,        /* reads the figures' verdicts, which no rule has changed yet */
    STAGE_REMARKS,      /* likewise, for what helps to understand a figure */
    STAGE_THROTTLING,   /* from here on, a rule may mark the figures that its finding concerns */
    STAGE_LIMITS,       /* a clock or a link that is slow, whether or not throttling explains it */
    STAGE_PEERS,        /* gives the rates between GPUs their verdicts */
    STAGE_MACHINE,      /* the GPUs together; it may mark those rates */
    STAGE_UNMEASURED,   /* what is missing, unless an earlier finding says why */
    STAGE_END,
};

/* A rule has one of these functions. A table ends with a row of zeros. `whole` stands for the
 * whole report: it can take findings, and lists no devices. */
struct rule {
    enum stage stage;
    void (*of_device)(const struct machine *machine, struct device *device);
    void (*of_machine)(const struct machine *machine);
    void (*of_report)(const struct machine *whole);
    void (*of_incident)(const struct machine *whole, const struct incident *incident);
    /* Gets `whole` for a host that has no device. */
    void (*of_kernel_log)(const struct machine *machine, const struct incident *incident);
};

/* The files that hold rules. Each defines the table NAME_rules. */
/* clang-format off */
#define RULE_FILES(X) \
    X(driver) X(toolkit) X(identity) X(board) X(display) X(faults) X(kernel_log) X(readings) \
    X(sharing) X(slow_rates) X(remarks) X(host_copies) \
    X(throttle) X(pcie_slot) X(peer_access) X(peer_rates) X(collectives) X(nvlink) X(wiring) \
    X(link_health) X(network) X(outlier) X(unmeasured)
/* clang-format on */

#define DECLARE_RULES(name) extern const struct rule name##_rules[];
RULE_FILES(DECLARE_RULES)

#endif
