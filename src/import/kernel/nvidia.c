/* The messages of NVIDIA's kernel modules. The many that are not listed here are no faults. */
#include "base/text.h"
#include "import/kernel/log.h"
#include "model/maker.h"

#define UUID_LENGTH 40

/* clang-format off */
static const struct fault_kind off_the_bus = {
    FINDING_DEVICE_LOST, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "a GPU that has fallen off the bus",
    "Restart the machine. If it recurs, check the card's power supply, cables, seating and cooling."};
static const struct fault_kind stalled = {
    FINDING_KERNEL_EVENT, SEVERITY_WARN, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that the display driver waited for in vain",
    "Reboot. An Xid usually comes first and names the cause: `journalctl -k | grep Xid`.",
    .follows = true};
static const struct fault_kind no_start = {
    FINDING_NO_DRIVER, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that the driver could not start",
    "Switch the machine off and on. If it stays, turn on Above 4G Decoding in the firmware, check "
    "the power cables, and try another driver, and then another machine.", .follows = true};
static const struct fault_kind unsupported = {
    FINDING_NO_DRIVER, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that this driver does not support",
    "Install a driver that does: `gpugauge spec CARD` names the last one. The open kernel module "
    "needs Turing or later, and Blackwell needs the open one."};
static const struct fault_kind taken = {
    FINDING_NO_DRIVER, SEVERITY_WARN, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that another driver took before NVIDIA's",
    "`lspci -k` names that driver. Unless it is vfio-pci and meant, blacklist it and reboot."};
static const struct fault_kind no_power = {
    FINDING_NO_DRIVER, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU whose power cables are not connected",
    "Switch the machine off, and connect every power socket of the card."};
static const struct fault_kind no_bar = {
    FINDING_BAR_UNASSIGNED, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that cannot start, since its memory windows (BARs) got no addresses",
    "The cause is the machine's firmware, not the card. Turn on Above 4G Decoding, turn off CSM, "
    "update the BIOS, or boot with `pci=realloc`."};
static const struct fault_kind mismatch = {
    FINDING_NO_DRIVER, SEVERITY_FAIL, FAULT_OF_DRIVER, OVER_IF_ANSWERING,
    .meaning = "driver libraries and a kernel module of different versions, as after an update",
    "Reboot. If it stays, remove the other driver's packages. Nothing here speaks against the card."};
static const struct fault_kind switch_fatal = {
    FINDING_XID, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_IF_NO_RECOVERY,
    .meaning = "a fatal error in an NVSwitch",
    "Stop the work on its GPUs, reset them all and restart the fabric manager, or reboot. If it "
    "recurs, have the baseboard serviced."};
static const struct fault_kind switch_survived = {
    FINDING_XID, SEVERITY_INFO, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "an error in an NVSwitch that was not fatal",
    "Nothing needs doing now. If it keeps coming, read the fabric manager's log."};
/* clang-format on */

static struct kernel_device *gpu_at(struct kernel_log *log, const char *address)
{
    return kernel_log_device(log, pci_address_of(address), VENDOR_NVIDIA);
}

void nvidia_set_uuid(struct kernel_log *log, struct kernel_device *gpu, const char *text)
{
    /* People cut or blank it before they post. */
    if (!text_starts(text, "GPU-") || strspn(text + 4, DIGITS "abcdef-") != UUID_LENGTH - 4 ||
        strspn(text + 4, "0-") == UUID_LENGTH - 4 || (gpu->uuid && text_starts(text, gpu->uuid)))
        return;
    if (gpu->uuid) /* another card has taken its place */
        kernel_log_clear(log, gpu);
    gpu->uuid = pool_strndup(log->pool, text, UUID_LENGTH);
}

static bool has_label(const struct kernel_event *event, const char *label)
{
    for (size_t i = 0; i < EVENT_MOST_LABELS; i++)
        if (text_equal(event->labels[i], label))
            return true;
    return false;
}

static void record_xid(struct kernel_log *log, const char *place, size_t number, const char *text,
                       const char *message)
{
    struct kernel_device *gpu = gpu_at(log, place + (text_starts(place, "PCI:") ? 4 : 0));
    struct span action = {0};
    size_t code;
    if (number == 154 && scan(text, "%* to 0x%x (%s)", &code, &action) && code == 0) {
        kernel_log_clear(log, gpu);
        return;
    }
    /* Thousands of clean-ups can push their cause out of the ring, but they name it. */
    char label[32];
    size_t cause = number;
    if (number == 45 && scan(text, "*caused by previous Xid %u", &code))
        cause = code;
    snprintf(label, sizeof(label), "Xid %zu", cause);
    if (!has_label(&gpu->open, label) && !has_label(&gpu->history.standing, label))
        number = cause;
    snprintf(label, sizeof(label), "Xid %zu", number);
    kernel_log_record(log, gpu, xid_kind(number, text), label, message);
    if (action.length && !(gpu->open.recovery_action && span_is(action, gpu->open.recovery_action)))
        gpu->open.recovery_action =
            text_printable(log->pool, pool_strndup(log->pool, action.text, action.length));
}

static bool read_xid(struct kernel_log *log, const char *text, const char *message)
{
    struct span place;
    size_t number;
    const char *rest;
    if (!scan(text, "Xid (%s): %u, %r", &place, &number, &rest) ||
        (number == 154 && !scan(rest, "%* to 0x%*)")))
        return false;
    record_xid(log, place.text, number, rest, message);
    return true;
}

static const char *after_module(const char *message)
{
    const char *text;
    return scan(message, "NVRM: %r", &text) ? text : message;
}

void nvidia_record_cut_xid(struct kernel_log *log, const char *message)
{
    const char *text = after_module(message), *place;
    size_t number;
    if (!scan(text, "Xid (%r", &place))
        return;
    if (scan(place, "%*): %u", &number))
        record_xid(log, place, number, "", message);
    else
        kernel_log_record(log, gpu_at(log, place + (text_starts(place, "PCI:") ? 4 : 0)),
                          xid_kind(0, ""), "an Xid that is cut off", message);
}

/* The lines of data that follow an SXid repeat its number, and say neither word. */
static bool read_sxid(struct kernel_log *log, const char *message)
{
    const char *text = strstr(message, "SXid (PCI:"), *rest;
    struct span place;
    size_t number;
    if (!text || !scan(text, "SXid (PCI:%s): %u, %r", &place, &number, &rest) || !*rest)
        return false;
    if (scan(rest, "Severity") || scan(rest, "Data {"))
        return true;

    char label[32];
    snprintf(label, sizeof(label), "SXid %zu", number);
    struct kernel_device *device = gpu_at(log, place.text);
    device->is_switch = true;
    kernel_log_record(log, device,
                      scan(rest, "Fatal")       ? &switch_fatal
                      : scan(rest, "Non-fatal") ? &switch_survived
                                                : xid_kind(0, ""),
                      label, message);
    return true;
}

static void read_banner(struct kernel_log *log, const char *text)
{
    const char *version = text;
    while (*version && !scan(version, " %u.%u", &(size_t){0}, &(size_t){0}))
        version = strchrnul(version + 1, ' ');
    if (*version && log->period != OF_EARLIER_BOOT &&
        !(log->driver_version && text_starts(version + 1, log->driver_version)))
        log->driver_version = pool_strndup(log->pool, version + 1, strspn(version + 1, DIGITS "."));

    for (size_t i = 0; i < log->device_count; i++) {
        struct kernel_device *device = log->devices[i];
        if (text_equal(device->vendor, VENDOR_NVIDIA) && !device->open_since_probe)
            kernel_log_clear(log, device);
        device->open_since_probe = false;
    }
}

/* The upper half of a 64-bit BAR has no address of its own, so only the first two decide. */
static bool read_bar(struct kernel_log *log, const char *text, const char *message)
{
    size_t number;
    struct span place;
    if (!scan(text, "BAR%u is 0M @ 0x0 (PCI:%s)", &number, &place))
        return false;
    struct kernel_device *gpu = gpu_at(log, place.text);
    char label[32];
    snprintf(label, sizeof(label), "BAR%zu unassigned", number);
    if (number <= 1 || gpu->open_since_probe) {
        kernel_log_record(log, gpu, &no_bar, label, message);
        gpu->open_since_probe = true;
    }
    return true;
}

/* The kernel prints the two versions on two or three lines. */
static bool read_mismatch(struct kernel_log *log, const char *text, const char *message)
{
    if (scan(text, "API mismatch:")) {
        kernel_log_record(log, gpu_at(log, NULL), &mismatch, "API mismatch", message);
        return true;
    }
    if (!scan_any(text, PATTERNS("this kernel module has the version", "but this kernel module has",
                                 "has the version %* but this kernel", "the version %*Please")))
        return false;
    struct kernel_event *event = &gpu_at(log, NULL)->open;
    if (event->kind != &mismatch || strstr(event->message, "module has the version") ||
        strlen(event->message) > MESSAGE_MOST_BYTES)
        return true;
    const char *end = strstr(text, " Please");
    int length = (int)(end ? (size_t)(end - text) - (end[-1] == ' ') : strlen(text));
    event->message =
        text_printable(log->pool, pool_printf(log->pool, "%s %.*s", event->message, length, text));
    return true;
}

static bool is_as_grave(const struct kernel_event *event, const struct fault_kind *kind)
{
    return event->kind && event->kind->severity >= kind->severity;
}

/*
 * These name no address, and go on until they have pushed their cause out of the ring. They count
 * only where no GPU has a fault that explains them.
 */
static bool read_aftermath(struct kernel_log *log, const char *text, const char *message)
{
    bool is_lost = strstr(text, "[NV_ERR_GPU_IS_LOST]");
    if (!is_lost && !strstr(text, "Error while waiting for GPU progress"))
        return false;
    const struct fault_kind *kind = is_lost ? &off_the_bus : &stalled;
    for (size_t i = 0; i < log->device_count; i++) {
        const struct kernel_device *gpu = log->devices[i];
        if (text_equal(gpu->vendor, VENDOR_NVIDIA) && gpu->address != PCI_NOWHERE &&
            (is_as_grave(&gpu->open, kind) || is_as_grave(&gpu->history.standing, kind)))
            return true;
    }
    kernel_log_record(log, gpu_at(log, NULL), kind, is_lost ? "lost from the bus" : "no progress",
                      message);
    return true;
}

/* What keeps the driver from taking a GPU. It prints its banner afterwards if it took another. */
static bool read_refusal(struct kernel_log *log, const char *text, const char *message)
{
    const char *place = NULL;
    if (scan(text, "The NVIDIA probe routine was not called")) {
        kernel_log_record(log, gpu_at(log, NULL), &taken, "taken by another driver", message);
    } else if (strstr(text, "necessary power cables")) {
        scan(text, "GPU %r", &place);
        kernel_log_record(log, gpu_at(log, place), &no_power, "no power cables", message);
    } else if (strstr(text, "in this system is not supported by") ||
               strstr(text, "in this system requires use of the NVIDIA open")) {
        struct kernel_device *gpu = scan(text, "The NVIDIA GPU %r", &place) || !log->last_named
                                        ? gpu_at(log, place)
                                        : log->last_named;
        kernel_log_record(log, gpu, &unsupported, "not supported", message);
        gpu->open_since_probe = true;
    } else {
        return false;
    }
    return true;
}

bool nvidia_read_message(struct kernel_log *log, const char *message)
{
    const char *text = after_module(message), *place = NULL, *rest;
    struct span span;
    if (read_xid(log, text, message) || read_sxid(log, message) || read_bar(log, text, message) ||
        read_mismatch(log, text, message) || read_refusal(log, text, message))
        return true;
    if (scan(text, "Xid ("))
        return false;

    if (scan(text, "GPU at PCI:%s: GPU-%r", &span, &rest)) {
        nvidia_set_uuid(log, gpu_at(log, span.text), rest - strlen("GPU-"));
    } else if (scan(text, "loading NVIDIA UNIX")) {
        read_banner(log, text);
    } else if (scan(text, "nvidia-nvlink: Nvlink Core is being initialized")) {
        kernel_log_clear_vendor(log, VENDOR_NVIDIA);
    } else if (scan(text, "[drm] Initialized nvidia-drm %* for %r", &place)) {
        gpu_at(log, place);
    } else if (scan(text, "The NVIDIA GPU %r", &place) && !strstr(text, "fallen off the bus")) {
        log->last_named = gpu_at(log, place);
    } else if (strstr(text, "fallen off the bus")) {
        bool at_probe = place || text_starts(text, "fallen");
        if (!place && !scan(text, "GPU at %r", &place) && !scan(text, "GPU %r", &place))
            place = NULL;
        struct kernel_device *gpu =
            !place && log->last_named ? log->last_named : gpu_at(log, place);
        kernel_log_record(log, gpu, &off_the_bus, "fallen off the bus", message);
        gpu->open_since_probe = at_probe;
    } else if (strstr(text, "RmInitAdapter failed")) {
        kernel_log_record(log, gpu_at(log, scan(text, "GPU %r", &place) ? place : NULL), &no_start,
                          "RmInitAdapter failed", message);
    } else {
        return read_aftermath(log, text, message);
    }
    return true;
}
