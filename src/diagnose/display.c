/* Why a GPU shows no picture, as far as sysfs tells. */
#include "diagnose/rules.h"
#include "model/report_types.h"

struct display_cause {
    const char *summary, *evidence, *advice;
};

static struct display_cause without_outputs(const struct device *device)
{
    return (struct display_cause){
        "This GPU has no display outputs, so it cannot drive a monitor by itself.",
        text_equal(facts_find(&device->facts, FACT_DISPLAY_OUTPUTS)->source, SOURCE_CATALOGUE)
            ? "The catalogue lists none for it."
            : "It presents itself on the PCI bus as a processor without a display.",
        "It computes all the same. Connect a monitor to another GPU or to the mainboard."};
}

static struct display_cause with_connectors(struct pool *pool, const struct device *device,
                                            bool elsewhere)
{
    const char *evidence =
        pool_printf(pool, "Its connectors: %s.", facts_text(&device->facts, FACT_CONNECTORS));
    if (!elsewhere)
        return (struct display_cause){"No connector of this GPU detects a monitor.", evidence,
                                      "If one is plugged in, check that it is on and set to that "
                                      "input, and try another cable and socket."};
    return (struct display_cause){
        "The monitor is on another GPU, not on this one.", evidence,
        facts_true(&device->facts, FACT_LAPTOP)
            ? "That is usual in a laptop, where the other GPU shows what this one draws."
            : "For a picture from this GPU, move the cable to a socket on the card itself."};
}

static struct display_cause without_connectors(struct pool *pool, const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    bool nvidia = text_equal(driver, "nvidia");
    const char *turn_on = nvidia ? "If the screen stays dark, boot with nvidia-drm.modeset=1. X11 "
                                   "can drive a monitor without it."
                                 : "Take nomodeset off the kernel's command line.";
    if (facts_false(&device->facts, FACT_MODESET))
        return (struct display_cause){
            "Kernel modesetting is off, so this GPU's connectors cannot be read.",
            nvidia ? "nvidia_drm is not loaded with modeset=1."
                   : "The kernel was started with nomodeset.",
            turn_on};
    if (text_equal(driver, "none") || strstr(driver, "vfio"))
        return (struct display_cause){
            "No display driver holds this GPU, so its connectors cannot be read.",
            pool_printf(pool, "Its kernel driver: %s.", driver),
            "Give it its driver, then run `gpugauge info` again."};

    bool may_be_off = nvidia && !facts_true(&device->facts, FACT_MODESET);
    return (struct display_cause){
        "The kernel lists no display connector for this GPU.",
        may_be_off ? "Either modesetting is off, which only root can read, or it has no outputs."
                   : pool_printf(pool, "The driver %s shows none in sysfs.", driver),
        may_be_off ? turn_on : "If the card has sockets, `dmesg` may say why they are not used."};
}

static bool shows_a_picture(const struct device *device)
{
    return facts_number(&device->facts, FACT_MONITORS) > 0 ||
           facts_true(&device->facts, FACT_DISPLAY_ACTIVE);
}

/* Eight cards of a server need one finding, and a CPU's spare graphics beside a card need none. */
static bool is_redundant(const struct machine *machine, const struct device *device)
{
    const struct report *report = machine->report;
    return (facts_true(&device->facts, FACT_INTEGRATED) && report->device_count > 1) ||
           (machine_has_like_before(machine, device) &&
            !shows_a_picture(
                report->devices[machine_find_device(machine, device->id)->position - 1]));
}

/*
 * Whoever only checks a GPU is told of what looks like a mistake: a desktop's one monitor on its
 * processor's graphics, or its one card without modesetting. A server's management chip is no GPU.
 */
static bool looks_unintended(const struct machine *machine, const struct device *device)
{
    const struct facts *facts = &device->facts;
    if (facts_false(facts, FACT_DISPLAY_OUTPUTS) || facts_true(facts, FACT_LAPTOP) ||
        facts_true(facts, FACT_INTEGRATED) || machine_is_virtual(machine))
        return false;
    for (size_t i = 0; i < machine->gpu_count; i++)
        if (shows_a_picture(machine->gpus[i]) &&
            !facts_true(&machine->gpus[i]->facts, FACT_INTEGRATED))
            return false;
    const char *elsewhere = facts_text(&machine->report->facts, FACT_MONITOR_ON);
    if (elsewhere)
        return strstr(elsewhere, " GPU at ") != NULL;
    return machine->gpu_count == 1 && facts_false(facts, FACT_MODESET);
}

static void no_display(const struct machine *machine, struct device *device)
{
    const struct facts *facts = &device->facts;
    const struct report_type *type = report_type(machine->report);
    if (!facts_text(facts, FACT_KERNEL_DRIVER) || shows_a_picture(device) ||
        !(type->asks_about_displays ||
          (type->mentions_displays && looks_unintended(machine, device))) ||
        is_redundant(machine, device))
        return;

    struct pool *pool = machine->scratch;
    const char *elsewhere = facts_text(&machine->report->facts, FACT_MONITOR_ON);
    struct display_cause cause =
        facts_text(facts, FACT_CONNECTORS) ? with_connectors(pool, device, elsewhere != NULL)
        : facts_false(facts, FACT_DISPLAY_OUTPUTS) ? without_outputs(device)
                                                   : without_connectors(pool, device);
    machine_add_finding(machine, FINDING_NO_DISPLAY, SEVERITY_INFO, device, "%s%s", cause.summary,
                        elsewhere ? pool_printf(pool, " A monitor is detected on %s.", elsewhere)
                                  : "");
    add_evidence(machine, "%s", cause.evidence);
    add_advice(machine, "%s", cause.advice);
}

const struct rule display_rules[] = {
    {STAGE_IDENTITY, .of_device = no_display},
    {0},
};
