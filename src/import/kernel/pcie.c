/* PCIe's error reports (AER), and the lines that show which port is above which GPU. */
#include "import/kernel/log.h"
#include "model/maker.h"

#define MANY_CORRECTED 100
#define CORRECTABLE_BITS 0xF1C1U /* all of Linux's PCI_ERR_COR_* */

#define LINK_STEP                                                                                  \
    "Reseat the card, take out any riser and check its power. Then try `pcie_aspm=off`, a lower "  \
    "PCIe generation or another slot."

/* clang-format off */
static const struct fault_kind corrected = {
    FINDING_LINK_ERRORS, SEVERITY_INFO, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "a PCIe error that was corrected", "A few do no harm. If they keep coming, reseat the card."};
static const struct fault_kind many_corrected = {
    FINDING_LINK_ERRORS, SEVERITY_WARN, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "many corrected PCIe errors, a sign of a poor link", LINK_STEP, .follows = true};
static const struct fault_kind uncorrected = {
    FINDING_LINK_ERRORS, SEVERITY_WARN, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "a PCIe error that was neither corrected nor fatal", LINK_STEP};
static const struct fault_kind fatal = {
    FINDING_LINK_ERRORS, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "a fatal PCIe error", "Restart the machine. " LINK_STEP, .follows = true};
static const struct fault_kind no_wake = {
    FINDING_DEVICE_LOST, SEVERITY_WARN, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that did not answer when it was woken",
    "Restart the machine. If it recurs, update the BIOS, and boot with `pcie_port_pm=off`.",
    .follows = true};
/* clang-format on */

static void record(struct kernel_log *log, struct kernel_device *device,
                   const struct fault_kind *kind, const char *message)
{
    if (kind == &fatal)
        kernel_log_record(log, device, &fatal, "fatal PCIe error", message);
    else if (kind == &uncorrected)
        kernel_log_record(log, device, &uncorrected, "uncorrected PCIe error", message);
    else
        kernel_log_record(log, device,
                          device->open.message_count + max_size(log->repeats, 1) < MANY_CORRECTED
                              ? &corrected
                              : &many_corrected,
                          "corrected PCIe error", message);
    log->last_reporter = device;
}

static void record_error(struct kernel_log *log, struct kernel_device *device, const char *message)
{
    record(log, device,
           strstr(message, "(Fatal)")     ? &fatal
           : strstr(message, "Uncorrect") ? &uncorrected
                                          : &corrected,
           message);
}

static void record_pending_as(struct kernel_log *log, const struct fault_kind *kind)
{
    if (log->aer_device)
        record(log, log->aer_device, kind, log->aer_message);
    log->aer_device = NULL;
}

/* A log may be cut or filtered before the line of an uncorrected error, but most bits tell. */
void pcie_record_pending(struct kernel_log *log)
{
    record_pending_as(log, log->aer_bits & ~CORRECTABLE_BITS ? &uncorrected : &corrected);
}

/*
 * Where the firmware handles errors first (APEI), as in most servers, the kernel prints registers.
 * Only for an uncorrected error does a later line follow, with the bits that are fatal.
 */
static bool read_registers(struct kernel_log *log, uint64_t address, struct span driver,
                           const char *vendor, const char *message)
{
    size_t status, mask, fatal_bits;
    if (scan(message, "*aer_status: 0x%x, aer_mask: 0x%x", &status, &mask)) {
        pcie_record_pending(log);
        log->aer_device = kernel_log_device(log, address, vendor);
        log->aer_device->is_port = span_is(driver, "pcieport");
        log->aer_bits = status & ~mask;
        snprintf(log->aer_message, sizeof(log->aer_message), "%s", message);
    } else if (scan(message, "*aer_uncor_severity: 0x%x", &fatal_bits)) {
        record_pending_as(log, log->aer_bits & fatal_bits ? &fatal : &uncorrected);
    } else {
        return false;
    }
    return true;
}

/* The root port names the source, as an address or, in older kernels, as "id=0010". */
static uint64_t source_of(const char *text, uint64_t port)
{
    const char *place;
    size_t id;
    if (scan(text, "*received: id=%x", &id) && id <= 0xFFFF)
        return (port & ~(uint64_t)0xFFFF) | id;
    if (scan(text, "*received: %r", &place) || scan(text, "*received from %r", &place))
        return pci_address_of(place);
    return PCI_NOWHERE;
}

bool pcie_read_message(struct kernel_log *log, const char *message)
{
    const char *text = message;
    struct span driver = next_word(&text), place = next_word(&text);
    uint64_t address = pci_address_of(place.text), source;
    if (address == PCI_NOWHERE)
        return false;
    const char *vendor = span_is(driver, "nvidia")   ? VENDOR_NVIDIA
                         : span_is(driver, "amdgpu") ? VENDOR_AMD
                                                     : NULL;
    size_t first, last;
    if (strstr(text, " aer_") && read_registers(log, address, driver, vendor, message))
        return true;
    if (scan(text, " PCI bridge to [bus %x", &first)) {
        struct kernel_device *port = kernel_log_device(log, address, NULL);
        port->first_bus = first;
        port->last_bus = scan(text, " PCI bridge to [bus %x-%x", &first, &last) ? last : first;
    } else if (strstr(text, "PCIe Bus Error: severity=")) {
        struct kernel_device *device = kernel_log_device(log, address, vendor);
        device->is_port = span_is(driver, "pcieport");
        if (!log->awaits_aer_detail || device != log->last_reporter)
            record_error(log, device, message);
        log->awaits_aer_detail = false;
    } else if (strstr(text, "AER:") && (source = source_of(text, address)) != PCI_NOWHERE) {
        struct kernel_device *device = kernel_log_device(log, source, NULL);
        device->is_port |= source == address;
        record_error(log, device, message);
        log->awaits_aer_detail = true;
    } else if (vendor && strstr(text, "change power state") && strstr(text, "inaccessible")) {
        kernel_log_record(log, kernel_log_device(log, address, vendor), &no_wake, "failed wake-up",
                          message);
    } else if (vendor && (strstr(text, "no AER-aware driver") || strstr(text, "can't recover") ||
                          strstr(text, "PCI error: detected callback"))) {
        /* Recovery calls on the driver of each device below the port. */
        struct kernel_device *gpu = kernel_log_device(log, address, vendor);
        if (log->last_reporter && log->last_reporter->is_port)
            gpu->port_above = log->last_reporter->address;
    } else {
        return false;
    }
    return true;
}
