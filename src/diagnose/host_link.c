/* Rules about the way between the host's memory and the GPU's. */
#include "diagnose/host_link.h"

#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "diagnose/machine.h"
#include "diagnose/rules.h"
#include "diagnose/wiring.h"

#define WORTH_PINNING 1.2 /* pinned over pageable */
#define BEST_PINNED_SHARE 0.92
#define FEWEST_LANES_BY_DESIGN 4
#define NEWEST_HOST_GENERATION 5

static bool is_laptop_part(const struct device *device)
{
    const char *name = device->name ? device->name : "";
    return facts_true(&device->facts, FACT_LAPTOP) || strcasestr(name, "Laptop") ||
           strcasestr(name, "Max-Q") || strcasestr(name, "Mobile");
}

static double lanes_expected(const struct device *device, double width)
{
    const struct facts *facts = &device->facts;

    /* The maker of a laptop, or of a board of four GPUs, shares the lanes out. */
    double on_board = facts_number(facts, FACT_GPUS_PER_BOARD);
    if (is_laptop_part(device) || on_board > 2 ||
        (facts_true(facts, FACT_MULTI_GPU_BOARD) && on_board != 2))
        return fmax(width, FEWEST_LANES_BY_DESIGN);

    double card = facts_number(facts, FACT_PCIE_WIDTH_CARD);
    if (known(card))
        return card;

    /* The driver gives 16 as the most for some x8 cards, so half of it proves nothing. */
    double most = facts_number(facts, FACT_PCIE_WIDTH_MAX);
    return width < most / 2 ? most : width;
}

struct pcie_link host_link_best(const struct device *device)
{
    struct pcie_link best = pcie_link_of(device);
    if (best.basis == PCIE_UNKNOWN)
        return best;

    double card = known_or(facts_number(&device->facts, FACT_PCIE_GENERATION_CARD),
                           facts_number(&device->facts, FACT_PCIE_GENERATION_MAX));
    if (card <= PCIE_NEWEST_GENERATION)
        best.generation = fmax(best.generation, card);
    best.width = fmax(best.width, lanes_expected(device, best.width));
    return best;
}

struct pcie_link host_link_narrowest(const struct device *device)
{
    struct pcie_link link = pcie_link_of(device);
    double generation = facts_number(&device->facts, FACT_HOP_GENERATION);
    double width = facts_number(&device->facts, FACT_HOP_WIDTH);
    if (!known(generation) && link.generation > NEWEST_HOST_GENERATION)
        link.generation = NEWEST_HOST_GENERATION;
    if (facts_text(&device->facts, FACT_HOP_ADDRESS) &&
        pcie_rate(generation, width) < pcie_rate(link.generation, link.width))
        return (struct pcie_link){generation, width, PCIE_NEGOTIATED};
    return link;
}

static bool is_virtual(const struct report *report)
{
    return facts_true(&report->facts, FACT_VIRTUAL_MACHINE);
}

/* A copy that outran the link proves that the link was read before it had trained up. */
static bool outrun(const struct device *device, struct pcie_link link)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_PINNED) | FAMILY_BIT(FAMILY_PAGEABLE)) &&
            row->value > pcie_rate(link.generation, link.width))
            return true;
    }
    return false;
}

/* The slower links on which this would be a healthy rate; NULL if there is none. */
static const char *links_that_fit(struct pool *pool, struct pcie_link best, double rate)
{
    const char *list = NULL;
    for (int generation = (int)best.generation, found = 0; generation >= 1; generation--) {
        for (int width = 16; width >= 1 && found < 3; width /= 2) {
            double share = rate / pcie_rate(generation, width);
            if (width > best.width || share < floors[FLOOR_PINNED].share ||
                share > BEST_PINNED_SHARE)
                continue;
            list = pool_join(pool, list, " or ", pool_printf(pool, "%d x%d", generation, width));
            found++;
        }
    }
    return list;
}

/* The pinned copy that lies furthest under its floor, whether or not that is an alarm. */
static const struct measurement *slowest_copy(const struct device *device)
{
    const struct measurement *worst = figure_slowest(device, FAMILY_BIT(FAMILY_PINNED));
    if (worst)
        return worst;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_PINNED)) && row->verdict == VERDICT_OK &&
            row->value < row->floor && (!worst || row->value < worst->value))
            worst = row;
    }
    return worst;
}

static const char *slow_copy_advice(const struct report *report, const struct device *device,
                                    const struct measurement *row)
{
    if (figure_condition(row, CONDITION_NEW_PCIE_REPLAYS) > 0)
        return is_virtual(report)
                   ? "The link is making errors. Show the provider this report."
                   : "The link is making errors. Take out any riser, and reseat the card.";
    if (figure_is_remote(device, row))
        return "The host buffer was on another NUMA node: mend that first.";
    if (!pcie_link_was_seen(pcie_link_of(device)))
        return "Causes that fit: a narrower or older slot, a Thunderbolt enclosure, or host memory "
               "on a far NUMA "
               "node. `nvidia-smi -q` during a copy shows the link, and `gpugauge topo "
               "--measure` tells them apart.";
    if (is_virtual(report))
        return "Causes that fit: the hypervisor's IOMMU, memory on a far NUMA node, or other "
               "guests' "
               "traffic. It matters only to programs that copy much.";
    return "Causes that fit: a far NUMA node, an IOMMU, slow host memory, or other traffic on the "
           "same uplink. `gpugauge topo --measure` tells them apart.";
}

void rule_host_link_slow(struct report *report, struct device *device)
{
    const struct measurement *row = slowest_copy(device);
    if (!row)
        return;

    struct pool *pool = report->pool;
    struct pcie_link link = host_link_narrowest(device);
    double link_rate = pcie_rate(link.generation, link.width);
    double replays = figure_condition(row, CONDITION_NEW_PCIE_REPLAYS);
    bool link_seen = pcie_link_was_seen(link);
    struct finding *finding = report_add_finding(
        report, FINDING_HOST_LINK_SLOW, severity_of(row->verdict), device,
        "Pinned copies %s the GPU run at %s, where %s usually gives %s or more.%s",
        figure_is_host_to_device(row) ? "to" : "from", RATE(row->value),
        link_seen ? "this link" : "the card's best link", RATE(row->floor),
        link_seen && !(replays > 0) ? " The host is the cause, and the card is sound." : "");
    finding->evidence = pool_printf(pool, "That is %s of PCIe %.0f x%.0f (%s); %s.",
                                    PERCENT(row->value / link_rate), link.generation, link.width,
                                    RATE(link_rate), floors[FLOOR_PINNED].evidence);

    const char *fits = link_seen ? NULL : links_that_fit(pool, link, row->value);
    if (fits)
        finding->evidence =
            pool_printf(pool, "%s It would be normal for PCIe %s.", finding->evidence, fits);
    if (replays > 0)
        finding->evidence =
            pool_printf(pool, "%s The link sent %s packets again during the copies.",
                        finding->evidence, grouped(replays, 0).text);
    finding->advice = slow_copy_advice(report, device, row);
}

static struct finding *report_narrow(struct report *report, struct device *device, const char *what,
                                     double width, double expected)
{
    /* Clouds halve the lanes of cards that sit in slots. A baseboard gives its modules all. */
    const struct facts *facts = &device->facts;
    bool is_module =
        known(facts_number(facts, FACT_NVLINKS_CARD)) && !facts_true(facts, FACT_NVLINK_BRIDGE);
    bool designed = 2 * width >= expected && (facts_true(facts, FACT_HALF_WIDTH_ALLOWED) ||
                                              (is_virtual(report) && !is_module));
    struct finding *finding = report_add_finding(
        report, FINDING_PCIE_NARROW, designed ? SEVERITY_INFO : SEVERITY_WARN, device,
        "%s has %.0f of the card's %.0f lanes, so host copies get %s of their rate at most. "
        "Work that stays on the GPU loses nothing.",
        what, width, expected, PERCENT(width / expected));
    if (designed)
        finding->advice =
            "Nothing needs mending: servers and clouds give this card half its lanes by design.";
    else if (is_virtual(report))
        finding->advice = "That is how the provider's host is built or set up. If copies matter, "
                          "ask for another.";
    else
        finding->advice =
            "Check how the slot is wired and what shares its lanes, take out any riser, "
            "and reseat the card.";
    figures_mark(&device->measurements, FAMILY_BIT(FAMILY_PINNED), finding->severity);
    return finding;
}

void rule_pcie_narrow(struct report *report, struct device *device)
{
    /* A log may show the width and no generation. */
    const struct facts *facts = &device->facts;
    struct pcie_link link = pcie_link_of(device), hop = host_link_narrowest(device);
    double width =
        link.basis == PCIE_UNDER_LOAD ? link.width : facts_number(facts, FACT_PCIE_WIDTH);
    double expected = lanes_expected(device, width);
    if (facts_true(facts, FACT_INTEGRATED) || facts_text(facts, FACT_HOST_LINK) ||
        outrun(device, link))
        return;

    /* Where the report has the tree, a switch that has lost lanes gets one finding for all its
     * GPUs. */
    bool in_tree = report->node_count && hop.width < facts_number(facts, FACT_HOP_WIDTH_MAX);
    if (width > 0 && width < expected)
        report_narrow(report, device, "The link", width, expected)->evidence =
            link.basis == PCIE_UNDER_LOAD
                ? pool_printf(report->pool, "The link was x%.0f during a copy.", width)
                : pool_printf(report->pool,
                              "The link was x%.0f when it was read. A few systems drop lanes while "
                              "idle; `gpugauge bench transfer` reads it during a copy.",
                              width);
    else if (hop.width < link.width && !in_tree && !outrun(device, hop))
        report_narrow(report, device, "A hop above the card", hop.width, link.width)->evidence =
            pool_printf(report->pool, "The switch at %s reaches the host by PCIe %.0f x%.0f.",
                        facts_text(facts, FACT_HOP_ADDRESS), hop.generation, hop.width);
}

/* The slowest hop that was read, with nothing assumed of hidden ones. */
static struct pcie_link slowest_seen(const struct device *gpu)
{
    return facts_text(&gpu->facts, FACT_HOP_ADDRESS) ? host_link_narrowest(gpu) : pcie_link_of(gpu);
}

/* A second slot is often one generation behind. Two behind, or behind most of its like, is a fault.
 */
static const char *odd_among_like(const struct machine *machine, const struct device *gpu,
                                  double generation)
{
    size_t like = 0, newer = 0;
    double newest = generation;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        struct pcie_link link = slowest_seen(machine->gpus[i]);
        if (!text_equal(machine->gpus[i]->name, gpu->name) || !pcie_link_was_seen(link))
            continue;
        like++;
        newer += link.generation > generation;
        newest = fmax(newest, link.generation);
    }
    if (2 * newer <= like && newest < generation + 2)
        return NULL;
    return pool_printf(machine->report->pool, "%zu of the %zu like cards here run up to PCIe %.0f.",
                       newer, like, newest);
}

static void judge_generation(const struct machine *machine, struct device *gpu)
{
    struct report *report = machine->report;
    struct pcie_link own = pcie_link_of(gpu), link = slowest_seen(gpu), best = host_link_best(gpu);
    if (!(link.generation < best.generation) || outrun(gpu, link))
        return;

    double agreed = fmin(facts_number(&gpu->facts, FACT_PCIE_GENERATION_MAX),
                         facts_number(&gpu->facts, FACT_PCIE_GENERATION_HOST));
    bool fell_back = own.basis == PCIE_UNDER_LOAD && own.generation < agreed;
    const char *odd = odd_among_like(machine, gpu, link.generation);
    if (!odd && link.generation == 1 && best.generation > 3 && link.basis == PCIE_UNDER_LOAD)
        odd = "No machine that takes this card has so old a slot.";

    struct finding *finding = report_add_finding(
        report, FINDING_PCIE_OLD_GENERATION, fell_back || odd ? SEVERITY_WARN : SEVERITY_INFO, gpu,
        "%s runs PCIe %.0f and the card can do %.0f, so host copies get %s of their rate at most.",
        link.generation < own.generation ? "A hop above the card" : "The link", link.generation,
        best.generation, PERCENT(pcie_rate(link.generation, 1) / pcie_rate(best.generation, 1)));
    if (fell_back)
        finding->evidence = pool_printf(
            report->pool, "It stayed there during a copy, though card and slot both offer %.0f.",
            fmin(agreed, best.generation));
    else if (odd)
        finding->evidence = odd;
    else
        finding->evidence = known(agreed)
                                ? "The machine offers no more."
                                : "That was read during a copy; the slot's best is not known.";

    if (!fell_back && !odd)
        finding->advice = "It matters only to programs that copy much. A newer slot, or the "
                          "firmware's setting for this one, lifts it.";
    else if (is_virtual(report))
        finding->advice =
            "Only the provider can mend the link. Show them this report, or ask for another host.";
    else
        finding->advice = "A link falls back when its signal is poor, or by a setting. Take out "
                          "any riser, reseat the card, and check the firmware's PCIe settings.";
    figures_mark(&gpu->measurements, FAMILY_BIT(FAMILY_PINNED), finding->severity);
}

static void judge_generations(const struct machine *machine)
{
    for (size_t i = 0; i < machine->gpu_count; i++)
        judge_generation(machine, machine->gpus[i]);
}

void wiring_old_generation(struct report *report)
{
    for_each_machine(report, judge_generations);
}

void rule_numa_remote(struct report *report, struct device *device)
{
    const struct measurement *worst = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (figure_in(row, FAMILY_BIT(FAMILY_PINNED)) && figure_is_remote(device, row) &&
            !row->disturbed && (!worst || row->value < worst->value))
            worst = row;
    }
    if (!worst)
        return;

    struct pcie_link link = host_link_narrowest(device);
    double healthy = floors[FLOOR_PINNED].typical * pcie_rate(link.generation, link.width);
    double gpu_node = facts_number(&device->facts, FACT_NUMA_NODE);
    if (worst->value >= healthy) {
        device_add_note(device, "The host buffer was on another NUMA node than the GPU, and copies "
                                "still reached a healthy rate.");
        return;
    }

    struct finding *finding = report_add_finding(
        report, FINDING_NUMA_REMOTE,
        worst->value >= worst->healthy_from ? SEVERITY_INFO : SEVERITY_WARN, device,
        "The host buffer was on another NUMA node than the GPU, so copies crossed between nodes. "
        "That can cost over half their rate.");
    finding->evidence = pool_printf(
        report->pool, "The GPU is on node %.0f and the buffer was on node %.0f; %s ran at %s.",
        gpu_node, figure_condition(worst, CONDITION_NUMA_NODE), figure_label(worst),
        RATE(worst->value));
    finding->advice = pool_printf(report->pool,
                                  "Run under `numactl --cpunodebind=%.0f --membind=%.0f`, or give "
                                  "the job or container that node's CPUs and memory.",
                                  gpu_node, gpu_node);
}

void rule_pageable_memory(struct report *report, struct device *device)
{
    const struct measurement *pageable = figure_find(device, KIND_TRANSFER_H2D_PAGEABLE);
    const struct measurement *pinned = figure_find(device, KIND_TRANSFER_H2D_PINNED);
    if (!pageable) {
        pageable = figure_find(device, KIND_TRANSFER_D2H_PAGEABLE);
        pinned = figure_find(device, KIND_TRANSFER_D2H_PINNED);
    }
    if (!pageable || pageable->disturbed || device_is_cpu(device) ||
        facts_true(&device->facts, FACT_INTEGRATED))
        return;

    double ratio = pinned ? pinned->value / pageable->value : UNKNOWN;
    if (ratio < WORTH_PINNING)
        return;

    struct finding *finding;
    if (pinned && known(ratio)) {
        finding = report_add_finding(report, FINDING_PAGEABLE_MEMORY, SEVERITY_INFO, device,
                                     "Copies from ordinary memory are %.1f times slower than from "
                                     "pinned memory on this host.",
                                     ratio);
        finding->evidence = pool_printf(report->pool, "%s pageable against %s pinned.",
                                        RATE(pageable->value), RATE(pinned->value));
    } else {
        finding =
            report_add_finding(report, FINDING_PAGEABLE_MEMORY, SEVERITY_INFO, device,
                               "The host copies used pageable memory, which the driver copies "
                               "once more on the host. They do not show what the link can do.");
        finding->evidence = pool_printf(
            report->pool,
            "%s ran at %s. A pinned run (`bandwidthTest --memory=pinned`) shows the link.",
            figure_label(pageable), RATE(pageable->value));
    }
    finding->advice = device_id_is_of(device->id, "opencl")
                          ? "Allocate transfer buffers with CL_MEM_ALLOC_HOST_PTR."
                          : "Allocate transfer buffers with cudaMallocHost.";
}
