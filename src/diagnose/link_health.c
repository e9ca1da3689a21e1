/* What a GPU is reached through: errors on its links, its fabric and its memory windows. */
#include "catalogue/pcie.h"
#include "diagnose/rules.h"

/* A link that changes its speed can make a few. One with a poor contact makes thousands. */
#define MANY_CORRECTED 100

static const char link_summary[] = "A link of this GPU has failed, which ends the programs on it.";
static const char reseat[] = "Power off, take out any riser, and reseat the card and its cables.";

struct link_count {
    const char *fact;
    double from;
    enum severity severity;
    bool nvlink;
    const char *words;
};

static const struct link_count link_counts[] = {
    {FACT_PCIE_FATAL, 1, SEVERITY_FAIL, false, "Fatal PCIe errors"},
    {FACT_NVLINK_FATAL, 1, SEVERITY_FAIL, true, "Fatal NVLink errors"},
    {FACT_NEW_NVLINK_RECOVERIES, 1, SEVERITY_FAIL, true, "NVLinks that retrained during the run"},
    {FACT_PCIE_NONFATAL, 1, SEVERITY_WARN, false, "PCIe errors that could not be corrected"},
    {FACT_NEW_PCIE_CORRECTED, MANY_CORRECTED, SEVERITY_WARN, false,
     "PCIe errors that were corrected during the run"},
    {FACT_NEW_NVLINK_CORRECTED, MANY_CORRECTED, SEVERITY_WARN, true,
     "NVLink errors that were corrected during the run"},
};

/* From PCIe 6 on, a sound link sends some packets again all the time. */
static bool replays_by_design(const struct device *device)
{
    return pcie_link_of(device).generation >= 6;
}

static void link_errors(const struct machine *machine, struct device *device)
{
    const struct link_count *worst = NULL;
    const char *evidence = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(link_counts); i++) {
        double count = facts_number(&device->facts, link_counts[i].fact);
        bool expected = link_counts[i].fact == FACT_NEW_PCIE_CORRECTED && replays_by_design(device);
        if (!(count >= link_counts[i].from) || expected)
            continue;
        worst = worst ? worst : &link_counts[i];
        add_phrase(machine->scratch, &evidence, " ", "%s: %s.", link_counts[i].words,
                   grouped(count, 0).text);
    }
    if (!worst || machine_find_finding(machine, FINDING_LINK_ERRORS, device))
        return;

    machine_add_finding(machine, FINDING_LINK_ERRORS, worst->severity, device, "%s %s.",
                        worst->nvlink ? "An NVLink of this GPU" : "This GPU's PCIe link",
                        worst->severity == SEVERITY_FAIL
                            ? "has failed, which ends the programs that use it"
                            : "is making errors, which slow it and can come before a failure");
    add_evidence(machine, "%s", evidence);
    if (machine_is_virtual(machine))
        add_advice(machine, "Show the provider this report, and ask for another host.");
    else if (worst->nvlink)
        add_advice(machine, "%s If the errors return after a reset, have the board serviced.",
                   vendor_advice(device, ADVICE_SEE_PEER_LINKS));
    else
        add_advice(machine, "%s If the errors return, try another slot.", reseat);
}

static void raise_fabric(const struct machine *machine, const struct incident *incident)
{
    incident_add_finding(machine, incident, FINDING_FABRIC_NOT_READY, SEVERITY_FAIL,
                         incident->device
                             ? "This GPU has not joined its NVSwitch fabric, and is unfit for work "
                               "until it does."
                             : "The NVSwitch fabric is not ready, so CUDA cannot start.",
                         vendor_own_advice(&nvidia_vendor, ADVICE_START_FABRIC));
}

static void fabric_not_ready(const struct machine *machine, struct device *device)
{
    const char *state = facts_text(&device->facts, FACT_FABRIC_STATE);
    if (!state || text_equal(state, FABRIC_READY) ||
        machine_find_finding(machine, FINDING_FABRIC_NOT_READY, device))
        return;
    const char *seen = pool_printf(machine->scratch, "Its fabric state is \"%s\".", state);
    raise_fabric(machine, &(struct incident){.device = device, .seen = seen});
}

static void raise_bar(const struct machine *machine, const struct incident *incident)
{
    incident_add_finding(
        machine, incident, FINDING_BAR_UNASSIGNED, SEVERITY_FAIL,
        "A memory window (BAR) of the GPU got no address, so no driver can start "
        "the card.",
        machine_is_virtual(machine)
            ? "Give the virtual machine UEFI firmware and a larger 64-bit MMIO space."
            : "In the firmware, turn on Above 4G Decoding and turn off CSM. If that "
              "does not help, boot with `pci=realloc`.");
}

static void bar_unassigned(const struct machine *machine, struct device *device)
{
    const char *bars = facts_text(&device->facts, FACT_BAR_UNASSIGNED);
    if (!bars || machine_find_finding(machine, FINDING_BAR_UNASSIGNED, device))
        return;
    const char *seen = pool_printf(machine->scratch, "Without an address: %s.", bars);
    raise_bar(machine, &(struct incident){.device = device, .seen = seen});
}

static void bus_silent(const struct machine *machine, struct device *device)
{
    if (!facts_true(&device->facts, FACT_BUS_SILENT) ||
        machine_find_finding(machine, FINDING_DEVICE_LOST, device))
        return;
    machine_add_finding(machine, FINDING_DEVICE_LOST, SEVERITY_WARN, device,
                        "This GPU does not answer on the PCI bus. It has fallen off, or it is a "
                        "laptop's and asleep.");
    add_evidence(machine, "lspci reads all ones from it (rev ff, header type 7f).");
    add_advice(machine, "Start a program on it, and run lspci again. %s",
               vendor_advice(device, ADVICE_KERNEL_LOG));
}

/* A log can show these faults without showing which GPU has them. */
static void link_incident(const struct machine *whole, const struct incident *incident)
{
    if (incident->kind == INCIDENT_FABRIC) {
        raise_fabric(whole, incident);
    } else if (incident->kind == INCIDENT_BAR) {
        raise_bar(whole, incident);
    } else if (incident->kind == INCIDENT_LINK_FATAL) {
        incident_add_finding(whole, incident, FINDING_LINK_ERRORS, SEVERITY_FAIL, link_summary,
                             reseat);
    } else if (incident->kind == INCIDENT_NETWORK) {
        incident_add_finding(whole, incident, FINDING_NETWORK_DOWN, SEVERITY_WARN,
                             pool_printf(whole->scratch,
                                         "%s has failed, which slows or ends jobs that span nodes.",
                                         incident->subject ? incident->subject : "An RDMA port"),
                             "`ibstat` shows the ports. Check the cable and the switch port.");
    }
}

const struct rule link_health_rules[] = {
    {STAGE_IDENTITY, .of_incident = link_incident}, {STAGE_STATE, .of_device = link_errors},
    {STAGE_STATE, .of_device = fabric_not_ready},   {STAGE_STATE, .of_device = bar_unassigned},
    {STAGE_STATE, .of_device = bus_silent},         {0},
};
