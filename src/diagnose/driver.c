/* A GPU that is lost or missing, and a driver that does not work or is the last for its card. */
#include "diagnose/rules.h"

#include "os/system.h"

static bool is_held_by(const struct device *device, const char *driver_prefix)
{
    return text_starts(facts_text(&device->facts, FACT_KERNEL_DRIVER), driver_prefix);
}

/* Whether it is kept for a virtual machine. */
static bool is_passed_through(const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    return driver &&
           (strstr(driver, "vfio") || strstr(driver, "stub") || strstr(driver, "pciback"));
}

static const char *name_of(const struct device *device)
{
    return device->name ? device->name : "GPU";
}

static struct driver_advice advice_for(struct pool *pool, const struct device *device)
{
    const struct vendor *vendor = vendor_of(device);
    struct driver_advice advice = {0};
    if (vendor->driver_advice)
        advice = vendor->driver_advice(pool, device, name_of(device));
    if (is_passed_through(device))
        advice.release =
            "Run gpugauge in the virtual machine that it is given to, or unbind it to use it here.";
    return advice;
}

static const char *holder(struct pool *pool, const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    if (!driver || !address)
        return NULL;
    if (is_held_by(device, "none"))
        return pool_printf(pool, "No kernel driver holds the %s at %s.", name_of(device), address);

    const char *held = pool_printf(pool, "The kernel driver %s holds the %s at %s", driver,
                                   name_of(device), address);
    const char *cannot = advice_for(pool, device).cannot;
    if (is_passed_through(device))
        return pool_printf(pool, "%s, for a virtual machine.", held);
    return pool_printf(pool, "%s.", cannot ? pool_join(pool, held, ", and cannot ", cannot) : held);
}

static const char *joined(struct pool *pool, const char *first, const char *second)
{
    return second ? pool_join(pool, first, " ", second) : first;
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

static void device_lost(const struct machine *whole, const struct incident *loss)
{
    if (loss->kind != INCIDENT_CRASH && loss->kind != INCIDENT_LOST)
        return;
    struct finding *finding = incident_add_finding(whole, loss, FINDING_DEVICE_LOST, SEVERITY_FAIL,
                                                   loss_summary(whole->scratch, loss),
                                                   vendor_advice(loss->device, ADVICE_KERNEL_LOG));
    if (loss->device && device_is_cpu(loss->device)) {
        /* This replaces the remedy, which is about GPUs. */
        finding->advice = "Run it again. If it crashes at the same step, report it as a bug.";
        return;
    }
    add_advice(
        whole,
        "Then reboot. If it happens again, check the card's power cables, seating and cooling.");
}

static void no_gpu(const struct machine *whole, const struct incident *incident)
{
    if (incident->kind != INCIDENT_NO_GPU)
        return;
    machine_add_finding(whole, FINDING_NO_GPU, SEVERITY_WARN, NULL,
                        BY_SYSTEM("This machine has no GPU, so its CPU was %s instead.",
                                  "No driver shows a GPU, so the CPU was %s instead."),
                        incident->step);
    add_evidence(whole,
                 BY_SYSTEM("No compute GPU is on the PCI bus, and no driver shows one.",
                           "CUDA and OpenCL show none. The PCI bus is not read on Windows."));
    add_advice(whole, BY_SYSTEM("If it should have one, check that `lspci` lists it; a virtual "
                                "machine must be given it.",
                                "If Device Manager lists a card, install its maker's driver."));
}

static void tool_check_failed(const struct machine *whole, const struct incident *incident)
{
    if (incident->kind == INCIDENT_WRONG_RESULTS)
        incident_add_finding(whole, incident, FINDING_WRONG_RESULTS, SEVERITY_FAIL,
                             pool_printf(whole->scratch,
                                         "%s held wrong values, so its rates prove nothing.",
                                         incident->subject),
                             NULL);
}

static void raise_no_driver(const struct machine *whole, const struct device *device)
{
    struct pool *pool = whole->report->pool;
    struct driver_advice advice = advice_for(pool, device);
    const char *install =
        is_passed_through(device) ? NULL : vendor_advice(device, ADVICE_INSTALL_DRIVER);
    incident_add_finding(whole, &(struct incident){.device = device, .seen = holder(pool, device)},
                         FINDING_NO_DRIVER, SEVERITY_FAIL,
                         pool_printf(pool, "No working driver reaches the %s.", name_of(device)),
                         joined(pool, joined(pool, advice.needed, install), advice.release));
}

static bool repeats_earlier(const struct report *report, size_t index)
{
    return report_has_like_before(report, index) &&
           device_is_bus_only(report->devices[index - 1]) &&
           text_equal(facts_text(&report->devices[index - 1]->facts, FACT_KERNEL_DRIVER),
                      facts_text(&report->devices[index]->facts, FACT_KERNEL_DRIVER));
}

static void no_driver(const struct machine *whole)
{
    struct report *report = whole->report;
    struct pool *pool = report->pool;
    for (size_t i = 0; i < report->incident_count; i++) {
        const struct incident *incident = &report->incidents[i];
        if (incident->kind == INCIDENT_NO_DRIVER)
            incident_add_finding(
                whole, incident, FINDING_NO_DRIVER, SEVERITY_FAIL,
                incident->host ? "The tool reached no GPU, because it found no working driver."
                               : "No working driver reaches the GPU.",
                NULL);
    }

    struct finding *raised = report_find_finding(report, FINDING_NO_DRIVER, NULL);
    bool others_work = report_has_driven_gpu(report);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (!device_is_bus_only(device))
            continue;

        /* With its vendor's kernel driver, a GPU is only hidden from us, or lacks OpenCL. */
        bool nvidia = vendor_of(device) == &nvidia_vendor;
        bool lacks_driver =
            nvidia ? !is_held_by(device, nvidia_vendor.kernel_driver)
                   : !others_work && (is_held_by(device, "none") || is_passed_through(device));
        if (raised && nvidia && !repeats_earlier(report, i)) {
            /* What this card needs goes before the general remedy. */
            struct driver_advice advice = advice_for(pool, device);
            raised->evidence = joined(pool, raised->evidence, holder(pool, device));
            raised->advice =
                joined(pool, joined(pool, advice.needed, advice.release), raised->advice);
        } else if (!raised && lacks_driver) {
            raise_no_driver(whole, device);
        }
    }
}

static void driver_legacy(const struct machine *machine, struct device *device)
{
    struct driver_advice advice = advice_for(machine->scratch, device);
    if (!advice.legacy_summary || machine_has_like_before(machine, device))
        return;
    machine_add_finding(machine, FINDING_DRIVER_LEGACY, SEVERITY_INFO, device, "%s",
                        advice.legacy_summary);
    add_evidence(machine, "%s", advice.legacy_evidence);
    add_advice(machine, "%s", advice.legacy_advice);
}

const struct rule driver_rules[] = {
    {STAGE_IDENTITY, .of_incident = device_lost},
    {STAGE_IDENTITY, .of_report = no_driver},
    {STAGE_IDENTITY, .of_incident = no_gpu},
    {STAGE_IDENTITY, .of_incident = tool_check_failed},
    {STAGE_IDENTITY, .of_device = driver_legacy},
    {0},
};
