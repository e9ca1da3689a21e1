/* A GPU that is lost or missing, and a driver that does not work or is the last for its card. */
#include <ctype.h>

#include "catalogue/catalogue.h"
#include "diagnose/rules.h"
#include "vendor/vendor.h"

static bool is_nvidia(const struct device *device)
{
    return vendor_of(device) == &nvidia_vendor;
}

static bool is_held_by(const struct device *device, const char *driver_prefix)
{
    return text_starts(facts_text(&device->facts, FACT_KERNEL_DRIVER), driver_prefix);
}

static bool is_set_aside(const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    return driver &&
           (strstr(driver, "vfio") || strstr(driver, "stub") || strstr(driver, "pciback"));
}

static const char *name_of(const struct device *device)
{
    return device->name ? device->name : "GPU";
}

/* "470", or NULL for a card that is still supported, or a Jetson, whose driver is its system's. */
static const char *legacy_branch(const struct device *device)
{
    const char *last = facts_text(&device->facts, FACT_LAST_DRIVER);
    return last && isdigit((unsigned char)last[0]) ? last : NULL;
}

static const char *needed_driver(struct pool *pool, const struct device *device)
{
    const char *branch = legacy_branch(device);
    if (branch)
        return pool_printf(pool, "The %s needs NVIDIA's %s branch; no later one supports it.",
                           name_of(device), branch);
    if (text_equal(facts_text(&device->facts, FACT_ARCHITECTURE), "Blackwell"))
        return pool_printf(pool,
                           "The %s needs NVIDIA's current driver, with the open kernel modules.",
                           name_of(device));
    if (text_equal(facts_text(&device->facts, FACT_LAST_DRIVER), STILL_SUPPORTED))
        return pool_printf(pool, "The %s takes NVIDIA's current driver.", name_of(device));
    return NULL;
}

static const char *holder(struct pool *pool, const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    if (!driver || !address)
        return NULL;
    if (is_held_by(device, "none"))
        return pool_printf(pool, "No kernel driver holds the %s at %s.", name_of(device), address);
    return pool_printf(
        pool, "The kernel driver %s holds the %s at %s%s.", driver, name_of(device), address,
        is_set_aside(device)                                 ? ", for a virtual machine"
        : is_nvidia(device) && !is_held_by(device, "nvidia") ? ", and cannot run CUDA"
                                                             : "");
}

static const char *how_to_release(const struct device *device)
{
    if (is_set_aside(device))
        return "Run gpugauge in the virtual machine that it is given to, or unbind it to use it "
               "here.";
    if (is_held_by(device, "nouveau"))
        return "NVIDIA's packages blacklist nouveau; reboot after installing them.";
    return NULL;
}

static const char *joined(struct pool *pool, const char *first, const char *second)
{
    return second ? pool_join(pool, first, " ", second) : first;
}

static struct finding *raise_for(struct report *report, const struct incident *incident,
                                 const char *id, const char *summary)
{
    struct finding *finding =
        report_add_finding(report, id, SEVERITY_FAIL, incident->device, "%s", summary);
    if (incident->host)
        finding->host = incident->host;
    finding->evidence = incident->seen;
    finding->advice = incident->remedy;
    return finding;
}

static const char *loss_summary(struct pool *pool, const struct incident *loss)
{
    if (!loss->step)
        return pool_printf(pool, "%s no longer answers the driver.",
                           loss->subject ? loss->subject : "This GPU");
    return pool_printf(pool, "The %s%s, and nothing more could be run on it.",
                       loss->kind == INCIDENT_CRASH ? "driver crashed" : "device was lost",
                       *loss->step ? pool_printf(pool, " during \"%s\"", loss->step) : "");
}

static void device_lost(struct report *report)
{
    for (size_t i = 0; i < report->incident_count; i++) {
        const struct incident *loss = &report->incidents[i];
        if (loss->kind != INCIDENT_CRASH && loss->kind != INCIDENT_LOST)
            continue;
        struct finding *finding =
            raise_for(report, loss, FINDING_DEVICE_LOST, loss_summary(report->pool, loss));
        if (loss->device && device_is_cpu(loss->device))
            finding->advice = "Run it again. If it crashes at the same step, report it as a bug.";
        else
            finding->advice =
                joined(report->pool,
                       loss->remedy ? loss->remedy : vendor_advice(loss->device, ADVICE_KERNEL_LOG),
                       "Then reboot. If it happens again, check the card's power cables, seating "
                       "and cooling.");
    }
}

static void no_gpu(struct report *report)
{
    for (size_t i = 0; i < report->incident_count; i++) {
        if (report->incidents[i].kind != INCIDENT_NO_GPU)
            continue;
        struct finding *finding = report_add_finding(
            report, FINDING_NO_GPU, SEVERITY_WARN, NULL,
            "This machine has no GPU, so its CPU was %s instead.", report->incidents[i].step);
        finding->evidence = "No compute GPU is on the PCI bus, and no driver shows one.";
        finding->advice = "If it should have one, check that `lspci` lists it; a virtual machine "
                          "must be given it.";
    }
}

static void tool_check_failed(struct report *report)
{
    for (size_t i = 0; i < report->incident_count; i++) {
        const struct incident *incident = &report->incidents[i];
        if (incident->kind == INCIDENT_WRONG_RESULTS)
            raise_for(report, incident, FINDING_WRONG_RESULTS,
                      pool_printf(report->pool, "%s held wrong values, so its rates prove nothing.",
                                  incident->subject));
    }
}

static void raise_no_driver(struct report *report, const struct device *device)
{
    struct pool *pool = report->pool;
    struct finding *finding =
        report_add_finding(report, FINDING_NO_DRIVER, SEVERITY_FAIL, device,
                           "No working driver reaches the %s.", name_of(device));
    finding->evidence = holder(pool, device);
    finding->advice =
        joined(pool, needed_driver(pool, device),
               is_set_aside(device) ? NULL : vendor_advice(device, ADVICE_INSTALL_DRIVER));
    finding->advice = joined(pool, finding->advice, how_to_release(device));
}

static void add_to_no_driver(struct pool *pool, struct finding *finding,
                             const struct device *device)
{
    finding->evidence = joined(pool, finding->evidence, holder(pool, device));
    finding->advice = joined(
        pool, joined(pool, needed_driver(pool, device), how_to_release(device)), finding->advice);
}

static bool repeats_earlier(const struct report *report, size_t index)
{
    return report_has_like_before(report, index) &&
           device_is_bus_only(report->devices[index - 1]) &&
           text_equal(facts_text(&report->devices[index - 1]->facts, FACT_KERNEL_DRIVER),
                      facts_text(&report->devices[index]->facts, FACT_KERNEL_DRIVER));
}

static void no_driver(struct report *report)
{
    for (size_t i = 0; i < report->incident_count; i++) {
        const struct incident *incident = &report->incidents[i];
        if (incident->kind == INCIDENT_NO_DRIVER)
            raise_for(report, incident, FINDING_NO_DRIVER,
                      incident->host
                          ? "The tool reached no GPU, because it found no working driver."
                          : "No working driver reaches the GPU.");
    }

    struct finding *raised = report_find_finding(report, FINDING_NO_DRIVER, NULL);
    bool others_work = report_has_driven_gpu(report);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (!device_is_bus_only(device))
            continue;

        /*
         * A GPU with its vendor's kernel driver is only hidden from this process, or lacks OpenCL.
         */
        bool lacks_driver = is_nvidia(device) ? !is_held_by(device, "nvidia")
                                              : is_held_by(device, "none") || is_set_aside(device);
        if (raised && is_nvidia(device)) {
            if (!repeats_earlier(report, i))
                add_to_no_driver(report->pool, raised, device);
        } else if (lacks_driver && !raised && (is_nvidia(device) || !others_work)) {
            raise_no_driver(report, device);
        }
    }
}

static void driver_legacy(const struct machine *machine, struct device *device)
{
    const char *branch = legacy_branch(device);
    if (!branch || machine_has_like_before(machine, device))
        return;

    const char *architecture = facts_text(&device->facts, FACT_ARCHITECTURE);
    const char *toolkit = facts_text(&device->facts, FACT_LAST_CUDA);
    machine_add_finding(machine, FINDING_DRIVER_LEGACY, SEVERITY_INFO, device,
                        "The last driver for the %s is the %s branch.", name_of(device), branch);
    add_evidence(machine, "Later branches dropped the %s architecture%s.",
                 architecture ? architecture : "card's",
                 toolkit
                     ? pool_printf(machine->scratch,
                                   ", and CUDA %s is the last toolkit that builds for it", toolkit)
                     : "");
    add_advice(machine,
               device_is_bus_only(device) && !is_held_by(device, "nvidia")
                   ? "Install the %s branch by name, not the newest driver."
                   : "Do not upgrade the driver beyond %s.",
               branch);
}

const struct rule driver_rules[] = {
    {STAGE_IDENTITY, .of_report = device_lost},   {STAGE_IDENTITY, .of_report = no_driver},
    {STAGE_IDENTITY, .of_report = no_gpu},        {STAGE_IDENTITY, .of_report = tool_check_failed},
    {STAGE_IDENTITY, .of_device = driver_legacy}, {0},
};
