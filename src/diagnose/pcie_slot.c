/* Holds the lanes and the generation of a GPU's link against what the card can do. */
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/rules.h"

/* A copy that outran the link proves that the link was read before it had trained up. */
static bool copy_exceeds(const struct device *device, struct pcie_link link)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_PINNED) | FAMILY_BIT(FAMILY_PAGEABLE)) &&
            row->value > pcie_link_rate(link))
            return true;
    }
    return false;
}

static void report_narrow(const struct machine *machine, struct device *device, const char *what,
                          double width, double expected)
{
    /* Clouds halve the lanes of cards that sit in slots. A baseboard gives its modules all. */
    const struct facts *facts = &device->facts;
    bool is_module =
        known(facts_number(facts, FACT_NVLINKS_CARD)) && !facts_true(facts, FACT_NVLINK_BRIDGE);
    bool designed = 2 * width >= expected && (facts_true(facts, FACT_HALF_WIDTH_ALLOWED) ||
                                              (machine_is_virtual(machine) && !is_module));
    struct finding *finding = machine_add_finding(
        machine, FINDING_PCIE_NARROW, designed ? SEVERITY_INFO : SEVERITY_WARN, device,
        "%s has %.0f of the card's %.0f lanes, so host copies get %s of their rate at most. Work "
        "that stays on the GPU loses nothing.",
        what, width, expected, PERCENT(width / expected));
    if (designed)
        add_advice(
            machine,
            "Nothing needs mending: servers and clouds give this card half its lanes by design.");
    else if (machine_is_virtual(machine))
        add_advice(machine, "That is how the provider's host is built or set up. If copies matter, "
                            "ask for another.");
    else
        add_advice(machine, "Check how the slot is wired and what shares its lanes, take out any "
                            "riser, and reseat the card.");
    figures_mark(&device->measurements, FAMILY_BIT(FAMILY_PINNED), finding->severity);
}

static void pcie_narrow(const struct machine *machine, struct device *device)
{
    /* A log may show the width and no generation. */
    const struct facts *facts = &device->facts;
    struct pcie_link link = pcie_link_of(device), hop = host_link_narrowest(device);
    double width =
        link.basis == PCIE_UNDER_LOAD ? link.width : facts_number(facts, FACT_PCIE_WIDTH);
    double expected = host_link_lanes_expected(device, width);
    if (facts_true(facts, FACT_INTEGRATED) || facts_text(facts, FACT_HOST_LINK) ||
        copy_exceeds(device, link))
        return;

    /* In a report with the tree, a switch that has lost lanes gets one finding for all its GPUs. */
    bool in_tree =
        machine->report->node_count && hop.width < facts_number(facts, FACT_HOP_WIDTH_MAX);
    if (width > 0 && width < expected) {
        report_narrow(machine, device, "The link", width, expected);
        add_evidence(machine,
                     link.basis == PCIE_UNDER_LOAD
                         ? "The link was x%.0f during a copy."
                         : "The link was x%.0f when it was read. A few systems drop lanes while "
                           "idle; `gpugauge bench transfer` reads it during a copy.",
                     width);
    } else if (hop.width < link.width && !in_tree && !copy_exceeds(device, hop)) {
        report_narrow(machine, device, "A hop above the card", hop.width, link.width);
        add_evidence(machine, "The switch at %s reaches the host by PCIe %.0f x%.0f.",
                     facts_text(facts, FACT_HOP_ADDRESS), hop.generation, hop.width);
    }
}

/* The slowest hop that was read, with nothing assumed of hidden ones. */
static struct pcie_link slowest_seen(const struct device *gpu)
{
    return facts_text(&gpu->facts, FACT_HOP_ADDRESS) ? host_link_narrowest(gpu) : pcie_link_of(gpu);
}

/* How many GPUs of one name were seen at each generation. */
struct generations {
    size_t count[PCIE_NEWEST_GENERATION + 1];
};

/* A second slot is often one generation behind. Two behind, or behind most like GPUs, is a fault.
 */
static const char *odd_among_like(const struct machine *machine, const struct generations *seen,
                                  double generation)
{
    size_t like = 0, newer = 0;
    double newest = generation;
    for (int i = 1; i <= PCIE_NEWEST_GENERATION; i++) {
        like += seen->count[i];
        newer += i > generation ? seen->count[i] : 0;
        newest = seen->count[i] ? fmax(newest, i) : newest;
    }
    if (2 * newer <= like && newest < generation + 2)
        return NULL;
    return pool_printf(machine->scratch, "%zu of the %zu like cards here run up to PCIe %.0f.",
                       newer, like, newest);
}

static void judge_generation(const struct machine *machine, struct device *gpu,
                             const struct generations *seen)
{
    struct pcie_link own = pcie_link_of(gpu), link = slowest_seen(gpu), best = host_link_best(gpu);
    if (!(link.generation < best.generation) || copy_exceeds(gpu, link))
        return;

    double agreed = fmin(facts_number(&gpu->facts, FACT_PCIE_GENERATION_MAX),
                         facts_number(&gpu->facts, FACT_PCIE_GENERATION_HOST));
    bool fell_back = own.basis == PCIE_UNDER_LOAD && own.generation < agreed;
    const char *odd = odd_among_like(machine, seen, link.generation);
    if (!odd && link.generation == 1 && best.generation > 3 && link.basis == PCIE_UNDER_LOAD)
        odd = "No machine that takes this card has so old a slot.";

    struct finding *finding = machine_add_finding(
        machine, FINDING_PCIE_OLD_GENERATION, fell_back || odd ? SEVERITY_WARN : SEVERITY_INFO, gpu,
        "%s runs PCIe %.0f and the card can do %.0f, so host copies get %s of their rate at most.",
        link.generation < own.generation ? "A hop above the card" : "The link", link.generation,
        best.generation, PERCENT(pcie_rate(link.generation, 1) / pcie_rate(best.generation, 1)));
    if (fell_back)
        add_evidence(machine,
                     "It stayed there during a copy, though card and slot both offer %.0f.",
                     fmin(agreed, best.generation));
    else if (odd)
        add_evidence(machine, "%s", odd);
    else
        add_evidence(machine, known(agreed)
                                  ? "The machine offers no more."
                                  : "That was read during a copy; the slot's best is not known.");

    if (!fell_back && !odd)
        add_advice(machine, "It matters only to programs that copy much. A newer slot, or the "
                            "firmware's setting for this one, lifts it.");
    else if (machine_is_virtual(machine))
        add_advice(
            machine,
            "Only the provider can mend the link. Show them this report, or ask for another host.");
    else
        add_advice(machine, "A link falls back when its signal is poor, or by a setting. Take out "
                            "any riser, reseat the card, and check the firmware's PCIe settings.");
    figures_mark(&gpu->measurements, FAMILY_BIT(FAMILY_PINNED), finding->severity);
}

static void pcie_old_generation(const struct machine *machine)
{
    struct generations *seen = pool_alloc(machine->scratch, machine->device_count * sizeof(*seen));
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct device *gpu = machine->gpus[i];
        struct pcie_link link = slowest_seen(gpu);
        if (gpu->name && pcie_link_was_seen(link) && link.generation >= 1 &&
            link.generation <= PCIE_NEWEST_GENERATION)
            seen[machine_like_index(machine, gpu)].count[(int)link.generation]++;
    }
    for (size_t i = 0; i < machine->gpu_count; i++)
        judge_generation(machine, machine->gpus[i],
                         &seen[machine_like_index(machine, machine->gpus[i])]);
}

const struct rule pcie_slot_rules[] = {
    {STAGE_LIMITS, .of_device = pcie_narrow},
    {STAGE_LIMITS, .of_machine = pcie_old_generation},
    {0},
};
