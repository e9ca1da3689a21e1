/* Why a GPU shows no picture, as far as sysfs tells. */
#include "diagnose/identity.h"
#include "model/report_types.h"

struct reading {
    const char *summary, *evidence, *advice;
};

static struct reading without_outputs(const struct device *device)
{
    return (struct reading){
        "This GPU has no display outputs, so it cannot drive a monitor by itself.",
        text_equal(facts_find(&device->facts, FACT_DISPLAY_OUTPUTS)->source, SOURCE_CATALOGUE)
            ? "The catalogue lists none for it."
            : "It presents itself on the PCI bus as a processor without a display.",
        "It computes all the same. Connect a monitor to another GPU or to the mainboard."};
}

static struct reading with_connectors(struct pool *pool, const struct device *device,
                                      bool elsewhere)
{
    const char *evidence =
        pool_printf(pool, "Its connectors: %s.", facts_text(&device->facts, FACT_CONNECTORS));
    if (!elsewhere)
        return (struct reading){"No connector of this GPU detects a monitor.", evidence,
                                "If one is plugged in, check that it is on and set to that input, "
                                "and try another cable and socket."};
    return (struct reading){
        "The monitor is on another GPU, not on this one.", evidence,
        facts_true(&device->facts, FACT_LAPTOP)
            ? "That is usual in a laptop, where the other GPU shows what this one draws."
            : "For a picture from this GPU, move the cable to a socket on the card itself."};
}

static struct reading without_connectors(struct pool *pool, const struct device *device)
{
    const char *driver = facts_text(&device->facts, FACT_KERNEL_DRIVER);
    bool nvidia = text_equal(driver, "nvidia");
    const char *turn_on = nvidia ? "If the screen stays dark, boot with nvidia-drm.modeset=1. X11 "
                                   "can drive a monitor without it."
                                 : "Take nomodeset off the kernel's command line.";
    if (facts_false(&device->facts, FACT_MODESET))
        return (struct reading){
            "Kernel modesetting is off, so this GPU's connectors cannot be read.",
            nvidia ? "nvidia_drm is not loaded with modeset=1."
                   : "The kernel was started with nomodeset.",
            turn_on};
    if (text_equal(driver, "none") || strstr(driver, "vfio"))
        return (struct reading){
            "No display driver holds this GPU, so its connectors cannot be read.",
            pool_printf(pool, "Its kernel driver: %s.", driver),
            "Give it its driver, then run `gpugauge info` again."};

    bool may_be_off = nvidia && !facts_true(&device->facts, FACT_MODESET);
    return (struct reading){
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

/* Eight cards of a server need one finding, and a CPU's spare graphics beside a card none. */
static bool goes_without_saying(const struct report *report, size_t index)
{
    const struct device *device = report->devices[index];
    return (facts_true(&device->facts, FACT_INTEGRATED) && report->device_count > 1) ||
           (report_has_like_before(report, index) && !shows_a_picture(report->devices[index - 1]));
}

void identity_no_display(struct report *report)
{
    /* Whoever measures a GPU has not asked about monitors. */
    if (!report_type(report)->asks_about_displays)
        return;

    struct pool *pool = report->pool;
    const char *elsewhere = facts_text(&report->facts, FACT_MONITOR_ON);
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const struct facts *facts = &device->facts;
        if (!facts_text(facts, FACT_KERNEL_DRIVER) || shows_a_picture(device) ||
            goes_without_saying(report, i))
            continue;

        struct reading reading =
            facts_text(facts, FACT_CONNECTORS) ? with_connectors(pool, device, elsewhere != NULL)
            : facts_false(facts, FACT_DISPLAY_OUTPUTS) ? without_outputs(device)
                                                       : without_connectors(pool, device);
        struct finding *finding = report_add_finding(
            report, FINDING_NO_DISPLAY, SEVERITY_INFO, device, "%s%s", reading.summary,
            elsewhere ? pool_printf(pool, " A monitor is detected on %s.", elsewhere) : "");
        finding->evidence = reading.evidence;
        finding->advice = reading.advice;
    }
}
