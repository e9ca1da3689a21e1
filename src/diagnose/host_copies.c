/* Rules about the rate of copies between the host and a GPU. */
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/rules.h"

/* Thunderbolt 3 and 4 carry four lanes of PCIe 3, and leave the data 22 to 25 Gb/s of them. */
#define THUNDERBOLT_LEAST_RATE 2.0e9
#define THUNDERBOLT_MOST_RATE 3.2e9
#define WORTH_PINNING 1.2 /* pinned over pageable */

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

static const char *slow_copy_advice(const struct machine *machine, const struct device *device,
                                    const struct measurement *row)
{
    if (figure_condition(row, CONDITION_NEW_PCIE_REPLAYS) > 0)
        return machine_is_virtual(machine)
                   ? "The link is making errors. Show the provider this report."
                   : "The link is making errors. Take out any riser, and reseat the card.";
    if (figure_is_remote(device, row))
        return "The host buffer was on another NUMA node: mend that first.";
    if (!pcie_link_was_seen(pcie_link_of(device)))
        return pool_printf(
            machine->scratch,
            "Causes that fit: a narrower or older slot, a Thunderbolt enclosure, or host memory on "
            "a far NUMA node. `gpugauge topo --measure` tells them apart. %s",
            vendor_advice(device, ADVICE_SEE_HOST_LINK));
    if (machine_is_virtual(machine))
        return "Causes that fit: the hypervisor's IOMMU, memory on a far NUMA node, or other "
               "guests' traffic. It matters only to programs that copy much.";
    return "Causes that fit: a far NUMA node, an IOMMU, slow host memory, or other traffic on the "
           "same uplink. `gpugauge topo --measure` tells them apart.";
}

static void host_link_slow(const struct machine *machine, struct device *device)
{
    const struct measurement *row = slowest_copy(device);
    if (!row)
        return;

    struct pool *pool = machine->scratch;
    struct pcie_link link = host_link_narrowest(device);
    double link_rate = pcie_link_rate(link);
    double replays = figure_condition(row, CONDITION_NEW_PCIE_REPLAYS);
    bool link_seen = pcie_link_was_seen(link);
    machine_add_finding(
        machine, FINDING_HOST_LINK_SLOW, severity_of(row->verdict), device,
        "Pinned copies %s the GPU run at %s, where %s usually gives %s or more.%s",
        figure_is_host_to_device(row) ? "to" : "from", RATE(row->value),
        link_seen ? "this link" : "the card's best link", RATE(row->floor),
        link_seen && !(replays > 0) ? " The host is the cause, and the card is sound." : "");
    add_evidence(machine, "That is %s of PCIe %.0f x%.0f (%s); %s.",
                 PERCENT(row->value / link_rate), link.generation, link.width, RATE(link_rate),
                 floors[FLOOR_PINNED].evidence);

    const char *fits = link_seen ? NULL : pcie_links_that_fit(pool, device, row->value);
    if (fits)
        add_evidence(machine, "It would be normal for PCIe %s.", fits);
    if (!link_seen && row->value > THUNDERBOLT_LEAST_RATE && row->value < THUNDERBOLT_MOST_RATE)
        add_advice(machine, "The rate fits a Thunderbolt enclosure, or PCIe 3 x4.");
    if (replays > 0)
        add_evidence(machine, "The link sent %s packets again during the copies.",
                     grouped(replays, 0).text);
    add_advice(machine, "%s", slow_copy_advice(machine, device, row));
}

static void numa_remote(const struct machine *machine, struct device *device)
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

    double healthy = floors[FLOOR_PINNED].typical * pcie_link_rate(host_link_narrowest(device));
    double gpu_node = facts_number(&device->facts, FACT_NUMA_NODE);
    if (worst->value >= healthy) {
        device_add_note(device, "The host buffer was on another NUMA node than the GPU, and copies "
                                "still reached a healthy rate.");
        return;
    }

    machine_add_finding(machine, FINDING_NUMA_REMOTE,
                        worst->value >= worst->healthy_from ? SEVERITY_INFO : SEVERITY_WARN, device,
                        "The host buffer was on another NUMA node than the GPU, so copies crossed "
                        "between nodes. That can cost over half their rate.");
    add_evidence(machine, "The GPU is on node %.0f and the buffer was on node %.0f; %s ran at %s.",
                 gpu_node, figure_condition(worst, CONDITION_NUMA_NODE), figure_label(worst),
                 RATE(worst->value));
    add_advice(machine,
               "Run under `numactl --cpunodebind=%.0f --membind=%.0f`, or give the job or "
               "container that node's CPUs and memory.",
               gpu_node, gpu_node);
}

static void pageable_memory(const struct machine *machine, struct device *device)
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

    if (pinned && known(ratio)) {
        machine_add_finding(machine, FINDING_PAGEABLE_MEMORY, SEVERITY_INFO, device,
                            "Copies from ordinary memory are %.1f times slower than from pinned "
                            "memory on this host.",
                            ratio);
        add_evidence(machine, "%s pageable against %s pinned.", RATE(pageable->value),
                     RATE(pinned->value));
    } else {
        machine_add_finding(machine, FINDING_PAGEABLE_MEMORY, SEVERITY_INFO, device,
                            "The host copies used pageable memory, which the driver copies once "
                            "more on the host. They do not show what the link can do.");
        add_evidence(machine,
                     "%s ran at %s. A pinned run (`bandwidthTest --memory=pinned`) shows the link.",
                     figure_label(pageable), RATE(pageable->value));
    }
    add_advice(machine, "%s",
               device_id_is_of(device->id, "opencl")
                   ? "Allocate transfer buffers with CL_MEM_ALLOC_HOST_PTR."
                   : vendor_advice(device, ADVICE_PINNED_MEMORY));
}

const struct rule host_copies_rules[] = {
    {STAGE_RATES, .of_device = numa_remote},
    {STAGE_RATES, .of_device = host_link_slow},
    {STAGE_REMARKS, .of_device = pageable_memory},
    {0},
};
