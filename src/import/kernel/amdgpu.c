/* The messages of the amdgpu driver. */
#include "import/kernel/log.h"
#include "model/maker.h"

/* clang-format off */
static const struct fault_kind page_fault = {
    FINDING_KERNEL_EVENT, SEVERITY_INFO, FAULT_OF_PROGRAM, OVER_IF_ANSWERING,
    .meaning = "a page fault, from an address that a program may not use",
    "Restart the program, and look for its bug. Suspect the card only if unrelated programs fault too."};
static const struct fault_kind stopped_program = {
    FINDING_KERNEL_EVENT, SEVERITY_INFO, FAULT_OF_PROGRAM, OVER_IF_ANSWERING,
    .meaning = "a program whose work took too long, and was stopped", "Restart the program."};
#define HANG_STEP "Undo any overclock or undervolt, and try a newer kernel, firmware and Mesa or " \
                  "ROCm. If unrelated programs hang it too, run `gpugauge stress`."
static const struct fault_kind hang = {
    FINDING_KERNEL_EVENT, SEVERITY_WARN, FAULT_OF_DRIVER, OVER_IF_ANSWERING,
    .meaning = "work that hung the GPU", HANG_STEP};
static const struct fault_kind reset = {
    FINDING_KERNEL_EVENT, SEVERITY_WARN, FAULT_OF_DRIVER, OVER_IF_ANSWERING,
    .meaning = "a reset of the GPU, which ends the work on it", HANG_STEP, .follows = true};
static const struct fault_kind failed_reset = {
    FINDING_KERNEL_EVENT, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that the driver could not reset", "Reboot. " HANG_STEP, .follows = true};
static const struct fault_kind busy_controller = {
    FINDING_KERNEL_EVENT, SEVERITY_WARN, FAULT_OF_DRIVER, OVER_IF_ANSWERING,
    .meaning = "a power controller (SMU) that did not answer", HANG_STEP, .follows = true};
static const struct fault_kind too_hot = {
    FINDING_KERNEL_EVENT, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that reached its critical temperature",
    "Check the fans, the airflow and the thermal paste before it runs again."};
static const struct fault_kind uncorrected = {
    FINDING_KERNEL_EVENT, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_IF_NO_ECC_COUNT,
    .meaning = "an uncorrectable error (RAS)",
    "Reset the GPU or reboot, read `amd-smi metric --ecc`, and run `gpugauge stress`. If it "
    "recurs, have the card serviced."};
static const struct fault_kind corrected = {
    FINDING_KERNEL_EVENT, SEVERITY_INFO, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "errors that were corrected (RAS)",
    "Nothing needs doing now. Watch whether `amd-smi metric --ecc` keeps rising."};
static const struct fault_kind worn_out = {
    FINDING_KERNEL_EVENT, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_NEVER,
    .meaning = "more bad pages of memory than the driver allows", "Have the card replaced."};
static const struct fault_kind lost = {
    FINDING_DEVICE_LOST, SEVERITY_FAIL, FAULT_OF_HARDWARE, OVER_IF_ANSWERING,
    .meaning = "a GPU that has fallen off the bus",
    "Restart the machine. If it recurs, check the card's power supply, cables, seating and cooling."};
static const struct fault_kind no_start = {
    FINDING_NO_DRIVER, SEVERITY_FAIL, FAULT_UNCLASSED, OVER_IF_ANSWERING,
    .meaning = "a GPU that the driver could not start",
    "The lines before it name the step. Update the kernel and linux-firmware, and switch the "
    "machine off and on.", .follows = true};

/* The first that a message holds counts. */
static const struct {
    const char *words, *label;
    const struct fault_kind *kind;
} messages[] = {
    {"but soft recovered", "soft recovery", &stopped_program},
    {" timeout, signaled seq", "ring time-out", &hang},
    {" timeout, last signaled seq", "ring time-out", &hang},
    {"MES failed to respon", "scheduler time-out", &hang},
    {"qcm fence wait loop timeout", "scheduler time-out", &hang},
    {"not done with your previous command", "SMU time-out", &busy_controller},
    {"CTF) detected", "critical temperature", &too_hot},
    {"Critical Temperature Fault", "critical temperature", &too_hot},
    {"page fault (", "page fault", &page_fault},
    {"GPU fault detected", "page fault", &page_fault},
    {"GPU reset begin", "GPU reset", &reset},
    {"VRAM is lost", "VRAM lost", &reset},
    {"ASIC reset failed", "failed GPU reset", &failed_reset},
    {"GPU Recovery Failed", "failed GPU reset", &failed_reset},
    {"poison is consumed", "uncorrectable error", &uncorrected},
    {"uncorrectable hardware error", "uncorrectable error", &uncorrected},
    {"correctable hardware error", "corrected error", &corrected},
    {"reaches threshold value", "too many bad pages", &worn_out},
    {"device lost from bus", "lost from the bus", &lost},
    {"Fatal error during GPU init", "failed start", &no_start},
};
/* clang-format on */

/* Older kernels name no GPU in a time-out. The reset that follows it does. */
static void adopt_unplaced(struct kernel_log *log, struct kernel_device *gpu)
{
    struct kernel_device *nowhere = kernel_log_device(log, PCI_NOWHERE, VENDOR_AMD);
    const struct kernel_event *event = &nowhere->open;
    if (gpu == nowhere || !event->kind)
        return;
    kernel_log_record(log, gpu, event->kind, event->label, event->message);
    nowhere->open = (struct kernel_event){0};
}

bool amdgpu_read_message(struct kernel_log *log, const char *message)
{
    const char *place = NULL;
    size_t count;
    if (scan(message, "[drm] amdgpu kernel modesetting enabled")) {
        kernel_log_clear_vendor(log, VENDOR_AMD);
        return true;
    }
    if (!scan(message, "amdgpu %r", &place) && !scan(message, "[drm:amdgpu") &&
        !scan(message, "[drm:%* [amdgpu]]"))
        return false;
    struct kernel_device *gpu = kernel_log_device(log, pci_address_of(place), VENDOR_AMD);

    /* Of GPUs that are reset together, the first also logs the others' failure as the end. */
    if (strstr(message, "GPU reset begin"))
        gpu->reset_is_done = gpu->open.recovered = false;
    gpu->reset_is_done |= scan(message, "*GPU reset(%u) succeeded", &count);

    if (scan(message, "*GPU reset(%u) failed", &count) ||
        (strstr(message, "GPU reset end with ret = -") && !gpu->reset_is_done)) {
        kernel_log_record(log, gpu, &failed_reset, "failed GPU reset", message);
    } else if (scan(message, "*GPU reset(%u) succeeded", &count) ||
               scan(message, "*Ring %w reset succeeded", &(struct span){0}) ||
               strstr(message, "GPU reset succeeded")) {
        gpu->open.recovered = gpu->open.kind != NULL;
    } else if (scan(message, "*Ring %w reset failed", &(struct span){0})) {
        kernel_log_record(log, gpu, &reset, "failed ring reset", message);
    } else if (!strstr(message, " 0 uncorrectable") && !strstr(message, " 0 correctable") &&
               !strstr(message, " 0 new ") && !strstr(message, "no hardware errors")) {
        size_t i = 0;
        while (i < ARRAY_SIZE(messages) && !strstr(message, messages[i].words))
            i++;
        if (i == ARRAY_SIZE(messages))
            return false;
        if (messages[i].kind == &reset)
            adopt_unplaced(log, gpu);
        kernel_log_record(log, gpu, messages[i].kind, messages[i].label, message);
        /* An earlier success says nothing of this hang. */
        if (messages[i].kind == &hang)
            gpu->open.recovered = false;
    }
    return true;
}
