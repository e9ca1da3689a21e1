/* Takes each device and machine through the table of checks. */
#include "catalogue/identify.h"
#include "catalogue/pcie.h"
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "model/report_types.h"

struct check_target {
    const struct machine *machine;
    const struct device *device; /* NULL for the machine as a whole */
    struct finding_list findings;
};

static bool has_judged_figure(const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++)
        if (device->measurements.items[i]->verdict != VERDICT_UNKNOWN)
            return true;
    return false;
}

static bool has_like_pair(const struct machine *machine, bool measured)
{
    bool *seen = pool_alloc(machine->scratch, machine->device_count);
    for (size_t i = 0; i < machine->gpu_count; i++) {
        if (measured && !has_judged_figure(machine->gpus[i]))
            continue;
        size_t like = machine_like_index(machine, machine->gpus[i]);
        if (seen[like])
            return true;
        seen[like] = true;
    }
    return false;
}

static bool applies_to_machine(const struct check_kind *kind, const struct machine *machine)
{
    if (kind->fact && facts_find(&machine->report->facts, kind->fact))
        return true;
    return kind->subject == FOR_MACHINE ||
           (kind->subject == FOR_ITS_GPUS && machine->gpu_count > 0) ||
           (kind->subject == FOR_SEVERAL_GPUS && machine->gpu_count > 1) ||
           (kind->subject == FOR_LIKE_GPUS && has_like_pair(machine, false));
}

static bool applies_to_device(const struct check_kind *kind, const struct device *device)
{
    const struct facts *facts = &device->facts;
    bool gpu = !device_is_cpu(device), discrete = gpu && !facts_true(facts, FACT_INTEGRATED);
    switch (kind->subject) {
    case FOR_ANY_DEVICE:
        return true;
    case FOR_GPU:
        return gpu;
    case FOR_DISCRETE_GPU:
        return discrete;
    case FOR_PCIE_GPU:
        return discrete && !facts_text(facts, FACT_HOST_LINK);
    case FOR_DIAGNOSED_GPU:
        return facts_find(facts, kind->fact);
    case FOR_RANK:
        for (size_t i = 0; i < device->measurements.count; i++)
            if (family_of(device->measurements.items[i]) == FAMILY_COLLECTIVE)
                return true;
        return false;
    case FOR_TENSOR_GPU:
        return facts_number(facts, FACT_TENSOR_CORES) > 0;
    case FOR_NVLINK_GPU:
        return facts_number(facts, FACT_NVLINKS) > 0 ||
               (facts_number(facts, FACT_NVLINKS_CARD) > 0 &&
                !facts_true(facts, FACT_NVLINK_BRIDGE) && !facts_text(facts, FACT_MIG_PROFILE));
    case FOR_ECC_GPU:
        return gpu && (facts_true(facts, FACT_ECC) || facts_find(facts, kind->fact));
    case FOR_SWITCHED_GPU:
        return facts_number(facts, FACT_NVSWITCH_LINKS) > 0 || facts_find(facts, kind->fact);
    default:
        return false;
    }
}

static void worsen(struct check *check, enum verdict verdict)
{
    static const enum check_status statuses[] = {
        [VERDICT_OK] = CHECK_PASSED, [VERDICT_WARN] = CHECK_WARNED, [VERDICT_FAIL] = CHECK_FAILED};
    if (statuses[verdict] > check->status)
        check->status = statuses[verdict];
}

/* Figures that pass do not make up for one of their family that is missing. */
static void weigh_figures(const struct check_target *target, const struct check_kind *kind,
                          const struct measurements *rows, struct check *check)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct measurement *row = rows->items[i];
        if (!(FAMILY_BIT(family_of(row)) & kind->figures))
            continue;
        worsen(check, row->verdict);
        if (check->needed || row->verdict != VERDICT_UNKNOWN)
            continue;

        check->needed = figure_is_missing(row) || row->disturbed;
        if (check->needed || !check->reason)
            check->reason = row->status != STATUS_OK ? row->reason
                            : row->disturbed         ? "another program was using the GPU"
                            : target->device         ? why_not_judged(target->device, row)
                                                     : "nothing is known of the path";
    }
}

/* Whether it has a figure that says something of the hardware, judged or not. */
static bool has_sound_figure(const struct device *device, unsigned families)
{
    for (size_t i = 0; i < device->measurements.count; i++)
        if (figure_in(device->measurements.items[i], families) &&
            !figure_too_small(device, device->measurements.items[i]))
            return true;
    return false;
}

static bool has_own_figure(const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++)
        if (figure_in(device->measurements.items[i], ~0u) &&
            !figure_from_log(device->measurements.items[i]))
            return true;
    return false;
}

static bool has_evidence(const struct check_target *target, const struct check_kind *kind)
{
    const struct report *report = target->machine->report;
    const struct device *device = target->device;
    if (!device)
        return kind->evidence == BY_WHOLE_RUN    ? !report->partial && !report->incomplete
               : kind->evidence == BY_LIKE_CARDS ? has_like_pair(target->machine, true)
               : kind->evidence == BY_PORTS      ? facts_number(&report->facts, kind->fact) > 0
                                                 : facts_find(&report->facts, kind->fact) != NULL;

    switch (kind->evidence) {
    case BY_ANSWER:
        return report_type(report)->from_logs ? facts_text(&device->facts, FACT_DRIVER_VERSION) ||
                                                    has_sound_figure(device, ~0u)
                                              : !device_is_bus_only(device);
    case BY_CATALOGUE:
        return facts_text(&device->facts, FACT_CARD) &&
               (device_reports(device, FACT_SM_COUNT) || device_reports(device, FACT_MEMORY_BYTES));
    case BY_OWN_FIGURES:
        return has_own_figure(device);
    case BY_CLOCK:
        return clock_worst_row(device) != NULL;
    case BY_PCIE_LINK:
        return pcie_link_was_seen(pcie_link_of(device));
    case BY_NVLINKS:
        return facts_number(&device->facts, FACT_NVLINKS) > 0;
    case BY_LINK_COUNTS:
        return facts_find(&device->facts, FACT_PCIE_REPLAYS) ||
               facts_find(&device->facts, FACT_PCIE_CORRECTED);
    default:
        return facts_find(&device->facts, kind->fact) ||
               (kind->condition && figure_with(&device->measurements, kind->condition));
    }
}

static void weigh_kernel_log(const struct machine *machine, struct check *check)
{
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const char *shown = facts_text(&machine->gpus[i]->facts, FACT_KERNEL_LOG);
        worsen(check, !shown                                  ? VERDICT_UNKNOWN
                      : text_equal(shown, KERNEL_LOG_FAULT)   ? VERDICT_FAIL
                      : text_equal(shown, KERNEL_LOG_WARNING) ? VERDICT_WARN
                                                              : VERDICT_OK);
    }
    check->reason = facts_text(&machine->report->facts, FACT_KERNEL_LOG_UNREAD);
}

static void weigh_evidence(const struct check_target *target, const struct check_kind *kind,
                           struct check *check)
{
    const struct machine *machine = target->machine;
    if (kind->evidence == BY_KERNEL_LOG) {
        weigh_kernel_log(machine, check);
    } else if (!kind->figures) {
        worsen(check, has_evidence(target, kind) ? VERDICT_OK : VERDICT_UNKNOWN);
        check->needed = kind->evidence == BY_WHOLE_RUN && check->status == CHECK_NOT_CHECKED;
    } else if (target->device) {
        weigh_figures(target, kind, &target->device->measurements, check);
        check->needed |= kind->essential && report_type(machine->report)->needs_essentials &&
                         !has_sound_figure(target->device, kind->figures);
    } else {
        for (size_t i = 0; i < machine->pair_count; i++)
            weigh_figures(target, kind, &machine->pairs[i].link->measurements, check);
    }
    if (check->needed && check->status == CHECK_PASSED)
        check->status = CHECK_NOT_CHECKED;
}

/* A machine's own checks take the findings of all its devices. */
static enum verdict worst_finding(const struct check_target *target, const struct check_kind *kind)
{
    enum verdict worst = VERDICT_UNKNOWN;
    for (size_t i = 0; i < target->findings.count; i++) {
        const struct finding *finding = target->findings.items[i];
        bool concerns = target->device || !finding->device || !check_is_of_a_device(kind);
        if (concerns && finding->severity != SEVERITY_INFO &&
            verdict_of(finding->severity) > worst && check_kind_of_finding(finding->id) == kind)
            worst = verdict_of(finding->severity);
    }
    return worst;
}

static void examine_target(const struct check_target *target)
{
    const struct machine *machine = target->machine;
    const struct device *device = target->device;
    for (const struct check_kind *kind = check_kinds; kind < check_kinds + check_kind_count;
         kind++) {
        enum verdict found = worst_finding(target, kind);
        bool applies = device ? applies_to_device(kind, device) : applies_to_machine(kind, machine);
        if ((device && !check_is_of_a_device(kind)) || (!applies && found == VERDICT_UNKNOWN))
            continue;

        const char *without = kind->without ? kind->without : "not part of this run";
        struct check *check =
            report_add_check(machine->report, kind->id, device ? device->id : NULL, machine->host);
        if (applies)
            weigh_evidence(target, kind, check);
        worsen(check, found);
        if (check->status != CHECK_NOT_CHECKED) {
            check->reason = NULL;
            check->needed = false;
        } else if (!check->reason) {
            check->reason =
                report_type(machine->report)->from_logs ? "the log does not show it" : without;
        }
    }
}

void examine(const struct machine *machine)
{
    for (size_t i = 0; i < machine->device_count; i++)
        examine_target(&(struct check_target){machine, machine->devices[i].device,
                                              machine->devices[i].findings});
    examine_target(&(struct check_target){machine, NULL, machine->findings});
}
