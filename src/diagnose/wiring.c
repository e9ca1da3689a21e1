/* How GPUs are attached: a switch that has lost lanes, a shared uplink, and a missing GPU. */
#include "diagnose/rules.h"

/* Two GPUs on one uplink get half each. Contention for host memory costs far less. */
#define SHARED_UNDER 0.75

static bool has_gpu_below(const struct report *report, size_t at)
{
    for (size_t i = at + 1;
         i < report->node_count && report->nodes[i]->depth > report->nodes[at]->depth; i++)
        if (text_equal(report->nodes[i]->kind, "gpu"))
            return true;
    return false;
}

static void narrow_switch(const struct machine *whole)
{
    const struct report *report = whole->report;
    for (size_t i = 0; i < report->node_count; i++) {
        const struct node *node = report->nodes[i];
        double width = facts_number(&node->facts, FACT_PCIE_WIDTH);
        double widest = facts_number(&node->facts, FACT_PCIE_WIDTH_MAX);
        const char *address = facts_text(&node->facts, FACT_PCI_ADDRESS);
        bool is_switch = text_equal(node->kind, "switch") || text_equal(node->kind, "board");
        if (!is_switch || !address || !(width < widest) || !has_gpu_below(report, i))
            continue;

        machine_add_finding(whole, FINDING_PCIE_NARROW, SEVERITY_WARN, NULL,
                            "The PCIe switch at %s has a x%.0f link towards the host, so the "
                            "GPUs behind it share %.0f%% of the bandwidth that they could have.",
                            address, width, 100 * width / widest);
        add_evidence(whole, "Both ends of that link are capable of x%.0f.", widest);
        add_advice(
            whole,
            "Check how many lanes the slot is wired for, and reseat the card, riser or cable.");
    }
}

static double share_when_together(const struct device *gpu)
{
    const struct measurement *together =
        measurements_find(&gpu->measurements, KIND_LINK_D2H_TOGETHER);
    if (!together || together->disturbed)
        return UNKNOWN;
    return measurements_value(&gpu->measurements, KIND_LINK_D2H_TOGETHER) /
           measurements_value(&gpu->measurements, KIND_TRANSFER_D2H_PINNED);
}

/* "cuda:0 and 1 more share the root port ...", or NULL if the tree shows no such thing. */
static const char *shared_port(const struct machine *machine, const struct device *gpu)
{
    const char *port = facts_text(&gpu->facts, FACT_UPLINK), *others = NULL;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct device *other = machine->gpus[i];
        if (!text_equal(other->id, gpu->id) &&
            text_equal(port, facts_text(&other->facts, FACT_UPLINK)))
            others = pool_join(machine->scratch, others, ", ", other->id);
    }
    return others
               ? pool_printf(machine->scratch, "It shares the root port %s with %s.", port, others)
               : NULL;
}

static void shared_uplink(const struct machine *machine)
{
    size_t slowed = 0, slowest = 0;
    double least = SHARED_UNDER;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        double share = share_when_together(machine->gpus[i]);
        slowed += share < SHARED_UNDER;
        slowest = share < least ? i : slowest;
        least = fmin(least, share);
    }
    if (!slowed)
        return;

    const struct device *worst = machine->gpus[slowest];
    machine_add_finding(machine, FINDING_SHARED_UPLINK, SEVERITY_INFO, NULL,
                        "When all GPUs copy to the host at once, %zu of the %zu slow down, to as "
                        "little as %.0f%% of the rate that each gets alone.",
                        slowed, machine->gpu_count, 100 * least);
    const char *port = shared_port(machine, worst);
    const struct measurements *rates = &worst->measurements;
    add_evidence(
        machine, "%s gets %s alone and %s with the others. %s", worst->id,
        RATE(measurements_value(rates, KIND_TRANSFER_D2H_PINNED)),
        RATE(measurements_value(rates, KIND_LINK_D2H_TOGETHER)),
        port ? port
             : "No shared port is visible, so the limit is the host's memory or hidden wiring.");
    add_advice(machine, "This is how the machine is built. Stagger large host copies, or spread "
                        "them over GPUs that do not share an uplink.");
}

/* Holds the GPUs of each host against the number that the user expects. */
static void gpu_missing(const struct machine *machine)
{
    size_t usable = 0;
    const char *unusable = NULL;
    const struct device *card = NULL; /* the missing ones are probably of its make */
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct device *gpu = machine->gpus[i];
        const char *address = facts_text(&gpu->facts, FACT_PCI_ADDRESS);
        if (!card && vendor_of(gpu)->name && !facts_true(&gpu->facts, FACT_INTEGRATED))
            card = gpu;
        if (device_is_bus_only(gpu))
            unusable = pool_join(machine->scratch, unusable, ", ", address ? address : gpu->id);
        else
            usable++;
    }
    double expected = facts_number(&machine->report->facts, FACT_EXPECTED_GPUS);
    if (!((double)usable < expected))
        return;

    machine_add_finding(machine, FINDING_GPU_MISSING, SEVERITY_FAIL, NULL,
                        "Only %zu of the %.0f GPUs expected %s there.", usable, expected,
                        usable == 1 ? "is" : "are");
    if (unusable)
        add_evidence(machine, "On the PCI bus, but shown by no driver: %s.", unusable);
    else
        add_evidence(machine,
                     "GPUs that --device or a *_VISIBLE_DEVICES variable leaves out do not count.");
    add_advice(machine, "%s A card that is missing from both has lost power or its seat.",
               vendor_advice(card, ADVICE_LIST_GPUS));
}

const struct rule wiring_rules[] = {
    {STAGE_MACHINE, .of_report = narrow_switch},
    {STAGE_MACHINE, .of_machine = shared_uplink},
    {STAGE_MACHINE, .of_machine = gpu_missing},
    {0},
};
