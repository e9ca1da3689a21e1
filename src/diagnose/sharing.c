/* Whether gpugauge had the GPU to itself. */
#include "diagnose/figure.h"
#include "diagnose/rules.h"

#define IN_USE 0.10
#define IN_HEAVY_USE 0.50        /* an idle desktop shows less, even at its lowest clock */
#define BEYOND_WINDOWS 0.35      /* a video or a moving window, at the lowest clock, shows less */
#define HELD_BYTES (256.0 * MIB) /* in a container, the only sign on a MIG slice */

bool sharing_disturbed(const struct device *device)
{
    const struct measurement *first = NULL;
    bool slow = false;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        /* The activity is that of the other programs, and they cannot disturb it. */
        if (!first && row->status == STATUS_OK && !measurement_is(row->id, KIND_ACTIVITY))
            first = row;
        slow |= row->value < row->healthy_from;
    }
    if (!first)
        return false;

    double use = facts_number(&device->facts, FACT_UTILIZATION);
    double processes = facts_number(&device->facts, FACT_OTHER_PROCESSES);

    /* A pasted nvidia-smi is of another moment, and may show the benchmark itself. */
    if (figure_from_log(first))
        return slow && use >= (processes > 0 ? IN_USE : IN_HEAVY_USE);

    /* Every window is a listed process there, and they come and go. */
    if (device_under_wddm(device))
        return use >= (slow ? BEYOND_WINDOWS : IN_HEAVY_USE);

    bool desktop = facts_true(&device->facts, FACT_DISPLAY_ACTIVE);
    if (!known(use) && slow) /* as on a MIG slice, where a holder's work cannot be seen */
        return processes > 0 || figures_most(device, CONDITION_OTHER_PROCESSES) > 0 ||
               (!desktop && facts_number(&device->facts, FACT_MEMORY_USED_BYTES) >= HELD_BYTES);
    return use >= (desktop && !slow ? IN_HEAVY_USE : IN_USE) ||
           figures_most(device, CONDITION_OTHER_PROCESSES) > processes;
}

static void add_busy_evidence(const struct machine *machine, const struct device *device)
{
    struct pool *pool = machine->scratch;
    double use = facts_number(&device->facts, FACT_UTILIZATION);
    double used_bytes = facts_number(&device->facts, FACT_MEMORY_USED_BYTES);
    double before = facts_number(&device->facts, FACT_OTHER_PROCESSES);
    double during = figures_most(device, CONDITION_OTHER_PROCESSES);

    const char *seen = NULL;
    if (known(use))
        seen = pool_printf(pool, "utilisation %s", PERCENT(use));
    if (used_bytes > 0)
        add_phrase(pool, &seen, ", ", "%s in use", SIZE(used_bytes));
    if (before > 0)
        add_phrase(pool, &seen, ", ", "%.0f other process%s", before, before > 1 ? "es" : "");

    if (seen)
        add_evidence(machine, "Outside the measurements: %s.", seen);
    if (during > known_or(before, 0) && !device_under_wddm(device))
        add_evidence(machine, "A process opened the GPU during them.");
}

static void gpu_busy(const struct machine *machine, struct device *device)
{
    bool disturbed = false;
    for (size_t i = 0; i < device->measurements.count; i++)
        disturbed |= device->measurements.items[i]->disturbed;
    if (!disturbed)
        return;

    machine_add_finding(
        machine, FINDING_GPU_BUSY, SEVERITY_WARN, device,
        "Another program was using this GPU, so its speeds are disturbed and are not judged.");
    add_busy_evidence(machine, device);
    add_advice(machine,
               "Stop that program, or wait for it, and measure again. %s `gpugauge watch` shows "
               "what it keeps busy.",
               vendor_advice(device, ADVICE_LIST_PROCESSES));
}

static void mig_slice(const struct machine *machine, struct device *device)
{
    const char *profile = facts_text(&device->facts, FACT_MIG_PROFILE);
    if (!profile)
        return;

    machine_add_finding(
        machine, FINDING_MIG_SLICE, SEVERITY_INFO, device,
        "This is a MIG slice (%s), not a whole GPU. Its peaks are its own share of the card's.",
        profile);
    double sm_count = facts_number(&device->facts, FACT_SM_COUNT);
    double memory_bytes = facts_number(&device->facts, FACT_MEMORY_BYTES);
    if (known(sm_count) && known(memory_bytes))
        add_evidence(machine, "It has %.0f SMs and %s of memory.", sm_count, SIZE(memory_bytes));
    else
        add_evidence(machine, "The driver names the profile %s.", profile);
    add_advice(machine, "Do not hold it against the whole card's datasheet. The clock, the power "
                        "limit and the host link are shared with the other slices.");
}

static void vgpu(const struct machine *machine, struct device *device)
{
    if (!facts_true(&device->facts, FACT_VGPU))
        return;
    machine_add_finding(machine, FINDING_VGPU, SEVERITY_INFO, device,
                        "This is a virtual GPU, which takes turns on a card with other guests. Its "
                        "rates are shown and not judged.");
    add_evidence(machine,
                 "The driver or the name says so. The share of time is the hypervisor's choice.");
    add_advice(machine, "Ask the provider what share this profile is promised.");
}

static void confidential_computing(const struct machine *machine, struct device *device)
{
    if (!facts_true(&device->facts, FACT_CONFIDENTIAL))
        return;
    machine_add_finding(machine, FINDING_CONFIDENTIAL_COMPUTING, SEVERITY_INFO, device,
                        "Confidential computing is on, so the CPU encrypts every copy. Copies are "
                        "slow by design, and are not judged.");
    add_evidence(machine, "The driver reports that mode.");
    add_advice(machine, "Keep data on the GPU. Work that stays there loses little.");
}

const struct rule sharing_rules[] = {
    {STAGE_STATE, .of_device = gpu_busy},
    {STAGE_STATE, .of_device = mig_slice},
    {STAGE_STATE, .of_device = vgpu},
    {STAGE_STATE, .of_device = confidential_computing},
    {0},
};
