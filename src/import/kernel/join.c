#include "import/kernel/join.h"

#include <stdlib.h>

#include "import/reader.h"
#include "model/maker.h"
#include "os/kernel_ring.h"
#include "probe/sysfs.h"

#define LANDMARK_BYTES 256

/* Kernel messages may stand inside another tool's run, so import.c reads them beside the runs. */
const struct log_reader kernel_log_reader = {
    .tool = "a kernel log",
    .listed_as = "dmesg",
    .about = "Also the journal, syslog and kern.log: NVIDIA's Xids and SXids, a GPU that is lost "
             "or does not start, amdgpu's hangs and RAS errors, and PCIe errors (AER).",
};

static const struct fault_kind not_back = {
    FINDING_DEVICE_LOST,
    SEVERITY_WARN,
    FAULT_UNCLASSED,
    OVER_NEVER,
    .meaning = "a GPU that failed before a reboot and is now missing from its place",
    "Unless it was taken out or its address has changed, switch the machine off, and check the "
    "card's power, seating and riser."};

static bool is_gpu(const struct kernel_device *entry)
{
    return entry->vendor && !entry->is_switch && entry->address != PCI_NOWHERE;
}

static uint64_t address_of(const struct device *device)
{
    return pci_address_of(facts_text(&device->facts, FACT_PCI_ADDRESS));
}

/* A UUID decides where both have one. That of a MIG slice is not its GPU's. */
static bool is_same_gpu(const struct kernel_device *entry, const struct device *device)
{
    const char *uuid = facts_text(&device->facts, FACT_UUID);
    if (!is_gpu(entry))
        return false;
    if (entry->uuid && text_starts(uuid, "GPU-") && strlen(uuid) == strlen(entry->uuid) &&
        !facts_text(&device->facts, FACT_MIG_PROFILE) && strspn(uuid + 4, DIGITS "abcdef-") == 36)
        return text_equal(uuid, entry->uuid);
    return entry->address >> 3 == address_of(device) >> 3;
}

static void add_incident(struct report *report, const struct kernel_log *log,
                         const struct device *device, const char *host,
                         struct kernel_history history)
{
    if (kernel_history_is_empty(&history))
        return;
    struct kernel_history *kept = pool_alloc(report->pool, sizeof(*kept));
    *kept = history;
    kept->state_is_later = log->state_is_later;
    report_add_incident(report, (struct incident){.kind = INCIDENT_KERNEL_LOG,
                                                  .device = device,
                                                  .host = pool_strdup(report->pool, host),
                                                  .history = kept});
}

/* `path` is the GPU's in sysfs, which names every port above it, or NULL. Marks what it takes. */
static void join_gpu(struct report *report, const struct kernel_log *log, struct device *gpu,
                     const char *path, bool *taken)
{
    struct kernel_history history = {.address = pci_address_text(report->pool, address_of(gpu))};
    uint64_t port = PCI_NOWHERE;
    for (size_t i = 0; i < log->device_count; i++) {
        if (!is_same_gpu(log->devices[i], gpu))
            continue;
        kernel_history_add(report->pool, &history, &log->devices[i]->history);
        port = log->devices[i]->port_above;
        taken[i] = true;
    }
    for (size_t i = 0; i < log->device_count; i++) {
        const struct kernel_device *entry = log->devices[i];
        if (entry->vendor || entry->address == PCI_NOWHERE ||
            kernel_history_is_empty(&entry->history))
            continue;
        if (entry->address == port || kernel_device_reaches(entry, address_of(gpu)) ||
            (path && strstr(path, pci_address_text(log->pool, entry->address)))) {
            kernel_history_add(report->pool, &history, &entry->history);
            taken[i] = true;
        }
    }
    facts_set_text(&gpu->facts, FACT_KERNEL_LOG, KERNEL_LOG_CLEAN, SOURCE_DERIVED);
    add_incident(report, log, gpu, NULL, history);
}

/* For a switch, for a message that names no GPU, and for a port with nothing known below it. */
static void join_host(struct report *report, const struct kernel_log *log,
                      const struct kernel_device *entry, const char *host)
{
    struct kernel_history history = {.address = pci_address_text(report->pool, entry->address)};
    kernel_history_add(report->pool, &history, &entry->history);
    add_incident(report, log, NULL, host, history);
}

/* Many benchmarks print no address. One GPU in each text is taken to be the same. */
static struct log_gpu *lone_partner(const struct kernel_log *log, const struct kernel_device *entry,
                                    struct gpu_list *list)
{
    for (size_t i = 0; i < log->device_count; i++)
        if (log->devices[i] != entry && is_gpu(log->devices[i]) &&
            text_equal(log->devices[i]->vendor, entry->vendor))
            return NULL;
    struct log_gpu *gpu = list->gpus;
    if (list->count != 1 || gpu->address != NO_ADDRESS || gpu->may_be_cpu ||
        device_is_cpu(gpu->device) || (entry->uuid && facts_text(&gpu->device->facts, FACT_UUID)))
        return NULL;
    return text_equal(gpu->backend, "cuda") == text_equal(entry->vendor, VENDOR_NVIDIA) ? gpu
                                                                                        : NULL;
}

/* Whether only past events are left of a GPU, as a list of the whole bus shows. */
static bool has_left(const struct kernel_log *log, const struct kernel_device *entry)
{
    return log->lists_the_bus && text_equal(entry->vendor, VENDOR_NVIDIA) && !entry->name &&
           !entry->history.standing.kind;
}

static void show_gpu(const struct kernel_log *log, struct kernel_device *entry,
                     struct gpu_list *list, bool has_other_tools)
{
    struct log_gpu *gpu = NULL;
    for (size_t i = 0; i < list->count && !gpu; i++)
        if (is_same_gpu(entry, list->gpus[i].device))
            gpu = &list->gpus[i];
    if (!gpu && has_other_tools && kernel_history_is_empty(&entry->history) && !entry->name)
        return;
    if (!gpu && has_left(log, entry)) {
        /* The reboot has not cured what did not come back. */
        if (entry->history.hardware_relapses && entry->history.cleared.kind->proof != OVER_NEVER)
            entry->history.cleared.kind = &not_back;
        return;
    }
    if (!gpu && !(has_other_tools && (gpu = lone_partner(log, entry, list)))) {
        gpu = gpu_list_add(list, text_equal(entry->vendor, VENDOR_NVIDIA) ? "cuda" : "opencl");
        gpu_set_text(gpu, FACT_VENDOR, entry->vendor);
    }
    if (!gpu)
        return;
    if (gpu->address == NO_ADDRESS)
        gpu_set_address(gpu, entry->address >> 16, entry->address >> 8 & 0xFF,
                        entry->address >> 3 & 0x1F);
    if (entry->uuid && !facts_text(&gpu->device->facts, FACT_UUID))
        gpu_set_text(gpu, FACT_UUID, entry->uuid);
    if (entry->name && !gpu->device->name)
        gpu_set_name(gpu, span_of(entry->name));
}

bool kernel_log_join_paste(struct kernel_log *log, struct gpu_list *list, const char *host)
{
    struct report *report = list->report;
    size_t first_incident = report->incident_count;
    bool has_other_tools = list->count > 0;
    kernel_log_end_source(log);
    for (size_t i = 0; i < log->device_count; i++)
        if (is_gpu(log->devices[i]))
            show_gpu(log, log->devices[i], list, has_other_tools);

    bool *taken = pool_alloc(log->pool, log->device_count + 1);
    for (struct log_gpu *gpu = list->gpus; gpu < list->gpus + list->count; gpu++) {
        if (device_is_cpu(gpu->device) || !(log->saw_gpu_driver || log->device_count))
            continue;
        size_t incident_count = report->incident_count;
        join_gpu(report, log, gpu->device, NULL, taken);
        if (!log->saw_gpu_driver && report->incident_count == incident_count)
            facts_remove(&gpu->device->facts, FACT_KERNEL_LOG);
        /* A version passes for a driver that answers, which the banner alone does not show. */
        const struct fault_kind *standing =
            report->incident_count > incident_count
                ? report->incidents[incident_count].history->standing.kind
                : NULL;
        if (log->driver_version && text_equal(gpu->backend, "cuda") &&
            !(standing && standing->severity == SEVERITY_FAIL) &&
            !facts_text(&gpu->device->facts, FACT_DRIVER_VERSION))
            gpu_set_text(gpu, FACT_DRIVER_VERSION, log->driver_version);
    }
    for (size_t i = 0; i < log->device_count; i++) {
        const struct kernel_device *entry = log->devices[i];
        bool above_others = entry->first_bus && list->count && list->gpus->address != NO_ADDRESS;
        if (!taken[i] && (entry->vendor || (entry->is_port && !above_others)))
            join_host(report, log, entry, host);
    }

    bool has_events = report->incident_count > first_incident;
    if (log->saw_gpu_driver && !list->count && !has_events) {
        struct log_gpu *gpu = gpu_list_add(list, log->driver_version ? "cuda" : "opencl");
        gpu_set_text(gpu, FACT_KERNEL_LOG, KERNEL_LOG_CLEAN);
        if (log->driver_version)
            gpu_set_text(gpu, FACT_DRIVER_VERSION, log->driver_version);
    }
    return log->saw_gpu_driver || has_events;
}

char *kernel_log_before_run(void)
{
    struct error unused;
    return kernel_ring_read(sysfs_root(), &unused);
}

/* The ring drops its oldest lines, so the place is found by the text that ended it. */
static const char *start_of_run(const char *text, const char *before)
{
    size_t length = before ? strlen(before) : 0, tail = min_size(length, LANDMARK_BYTES);
    if (!before)
        return text + strlen(text);
    if (text_starts(text, before))
        return text + length;
    const char *landmark = strstr(text, before + length - tail);
    return landmark ? landmark + tail : text;
}

static bool may_concern_gpus(const char *line)
{
    return strstr(line, "NVRM") || strstr(line, "nvidia") || strstr(line, "amdgpu") ||
           strstr(line, "AER") || strstr(line, " aer_") || strstr(line, "PCIe Bus Error");
}

static void read_ring(struct kernel_log *log, char *text, const char *before)
{
    const char *run = start_of_run(text, before);
    /* /dev/kmsg spells out the line breaks inside a message. */
    for (char *at = text; (at = strstr(at, "\\x0a")); at += strlen("\\x0a")) {
        memset(at, ' ', strlen("\\x0a"));
        *at = '\n';
    }
    for (char *line; (line = strsep(&text, "\n"));) {
        if (line >= run && log->period != OF_THIS_RUN) {
            kernel_log_end_source(log);
            log->period = OF_THIS_RUN;
        }
        if (may_concern_gpus(line))
            kernel_log_read(log, (struct span){0}, line);
    }
    kernel_log_end_source(log);
}

/* Why a log that can be read would not show a GPU's faults, or NULL. */
static const char *why_blind(const char *text)
{
    if (!*text)
        return "it is empty";
    if (strstr(text, "Starting gVisor") || strstr(text, "-microsoft-standard"))
        return "the GPU's driver runs in another kernel, outside this sandbox";
    return NULL;
}

static void join_live_gpus(struct report *report, const struct kernel_log *log)
{
    bool *taken = pool_alloc(log->pool, log->device_count + 1);
    for (size_t i = 0; i < report->device_count; i++) {
        struct device *gpu = report->devices[i];
        const char *address = facts_text(&gpu->facts, FACT_PCI_ADDRESS);
        if (address && (gpu_made_by(gpu, VENDOR_NVIDIA) || gpu_made_by(gpu, VENDOR_AMD)))
            join_gpu(report, log, gpu, sysfs_link_target(log->pool, SYSFS_PCI_DEVICES, address),
                     taken);
    }
    for (size_t i = 0; i < log->device_count; i++) {
        const struct kernel_device *entry = log->devices[i];
        const struct kernel_history *history = &entry->history;
        const struct kernel_event *event =
            history->during_run.kind ? &history->during_run : &history->standing;
        if (taken[i] || !entry->vendor)
            continue;
        if (!is_gpu(entry))
            join_host(report, log, entry, report->host);
        else if (event->kind && event->kind->severity == SEVERITY_FAIL)
            report_add_note(report,
                            "The kernel log has a fault (%s) of the GPU at %s, which is "
                            "not part of this run.",
                            event->label, pci_address_text(log->pool, entry->address));
    }
}

void kernel_log_join_live(struct report *report, const char *before)
{
    bool has_gpu = false;
    for (size_t i = 0; i < report->device_count; i++)
        has_gpu |= !device_is_cpu(report->devices[i]);
    if (!has_gpu)
        return;

    struct error error = {0};
    char *text = kernel_ring_read(sysfs_root(), &error);
    const char *unread = text ? why_blind(text) : error.message;
    facts_set_text(&report->facts, FACT_KERNEL_LOG_UNREAD, unread, SOURCE_SYSTEM);
    if (!unread) {
        struct kernel_log *log = kernel_log_new(pool_new());
        log->state_is_later = true;
        read_ring(log, text, before);
        join_live_gpus(report, log);
        pool_free(log->pool);
    }
    free(text);
}
