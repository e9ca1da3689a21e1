#include "import/kernel/log.h"

#include "base/text.h"

#define MOST_DEVICES 1024  /* the events of any more are kept as those of no address */
#define DISORDER_MOST_S 60 /* of the uptimes of lines that follow each other */
#define HALF_A_YEAR_S (183 * 86400.0)

struct kernel_log *kernel_log_new(struct pool *pool)
{
    struct kernel_log *log = pool_alloc(pool, sizeof(*log));
    log->pool = pool;
    return log;
}

uint64_t pci_address_of(const char *text)
{
    size_t domain = 0, bus, slot, function = 0;
    if (!text)
        return PCI_NOWHERE;
    if (!scan(text, "%x:%x:%x.%x", &domain, &bus, &slot, &function) &&
        !scan(text, "%x:%x:%x", &domain, &bus, &slot)) {
        domain = 0;
        if (!scan(text, "%x:%x.%x", &bus, &slot, &function))
            return PCI_NOWHERE;
    }
    if (bus > 0xFF || slot > 0x1F || function > 7)
        return PCI_NOWHERE;
    return (uint64_t)domain << 16 | bus << 8 | slot << 3 | function;
}

const char *pci_address_text(struct pool *pool, uint64_t address)
{
    if (address == PCI_NOWHERE)
        return NULL;
    return pool_printf(pool, "%04x:%02x:%02x.%x", (unsigned)(address >> 16),
                       (unsigned)(address >> 8 & 0xFF), (unsigned)(address >> 3 & 0x1F),
                       (unsigned)(address & 7));
}

struct kernel_device *kernel_log_device(struct kernel_log *log, uint64_t address,
                                        const char *vendor)
{
    if (vendor && address != PCI_NOWHERE)
        address &= ~(uint64_t)7;
    for (size_t i = 0; i < log->device_count; i++) {
        struct kernel_device *device = log->devices[i];
        if (device->address != address || (address == PCI_NOWHERE && device->vendor != vendor &&
                                           !text_equal(device->vendor, vendor)))
            continue;
        if (vendor)
            device->vendor = vendor;
        return device;
    }
    if (log->device_count >= MOST_DEVICES && address != PCI_NOWHERE)
        return kernel_log_device(log, PCI_NOWHERE, vendor);

    struct kernel_device *device = pool_alloc(log->pool, sizeof(*device));
    *device = (struct kernel_device){address, vendor, .port_above = PCI_NOWHERE};
    POOL_PUSH(log->pool, log->devices, log->device_count, device);
    return device;
}

bool kernel_device_reaches(const struct kernel_device *reporter, uint64_t gpu)
{
    if (reporter->vendor || reporter->is_switch || gpu == PCI_NOWHERE)
        return false;
    size_t bus = gpu >> 8 & 0xFF;
    return reporter->address >> 3 == gpu >> 3 ||
           (reporter->first_bus && reporter->address >> 16 == gpu >> 16 &&
            bus >= reporter->first_bus && bus <= reporter->last_bus);
}

/* Of two that are equally grave, an Xid says more, and then the earlier is the cause. */
static int weight(const struct fault_kind *kind)
{
    if (!kind)
        return -1;
    return 8 * (int)kind->severity + 4 * !kind->follows + 2 * (kind->proof == OVER_NEVER) +
           text_equal(kind->finding, FINDING_XID);
}

static void add_label(struct pool *pool, struct kernel_event *event, const char *label)
{
    size_t i = 0;
    while (i < EVENT_MOST_LABELS && event->labels[i] && !text_equal(event->labels[i], label))
        i++;
    if (i < EVENT_MOST_LABELS && !event->labels[i])
        event->labels[i] = pool_strdup(pool, label);
}

/* Leaves the count to the caller, who knows whether the two repeat each other. */
static void absorb(struct pool *pool, struct kernel_event *to, const struct kernel_event *from)
{
    if (!from->kind)
        return;
    if (from->kind->severity == SEVERITY_FAIL)
        to->recovered = from->recovered;
    if (weight(from->kind) > weight(to->kind)) {
        to->kind = from->kind;
        to->label = pool_strdup(pool, from->label);
        to->message = text_printable(pool, pool_strdup(pool, from->message));
        to->recovered = from->recovered;
    }
    for (size_t i = 0; i < EVENT_MOST_LABELS && from->labels[i]; i++)
        add_label(pool, to, from->labels[i]);
    if (from->recovery_action)
        to->recovery_action = pool_strdup(pool, from->recovery_action);
}

void kernel_log_record(struct kernel_log *log, struct kernel_device *device,
                       const struct fault_kind *kind, const char *label, const char *message)
{
    absorb(log->pool, &device->open,
           &(struct kernel_event){kind, label, message, .labels = {label}});
    device->open.message_count += max_size(log->repeats, 1);
    log->event_date_s = log->date_s;
}

static void close_event(struct kernel_log *log, struct kernel_device *device,
                        struct kernel_event *into)
{
    absorb(log->pool, into, &device->open);
    into->message_count = max_size(into->message_count, device->open.message_count);
    device->open = (struct kernel_event){0};
    device->open_since_probe = false;
}

static void close_as_cleared(struct kernel_log *log, struct kernel_device *device)
{
    const struct fault_kind *kind = device->open.kind;
    struct kernel_history *history = &device->history;
    struct kernel_tally *tally =
        log->period == OF_EARLIER_BOOT ? &device->of_earlier_boots : &device->of_source;
    tally->relapses += kind && kind->class == FAULT_OF_HARDWARE && kind->severity == SEVERITY_FAIL;
    tally->messages += device->open.message_count;
    history->hardware_relapses = max_size(history->hardware_relapses, tally->relapses);
    history->cleared.message_count = max_size(history->cleared.message_count, tally->messages);
    close_event(log, device, &history->cleared);
}

void kernel_log_clear(struct kernel_log *log, struct kernel_device *device)
{
    /* In `journalctl -r`, the boot that follows a fault in the text came before it. */
    double earlier_by_s = log->event_date_s - log->date_s;
    if (!device->open.kind || log->period == OF_THIS_RUN ||
        (log->date_s > 0 && earlier_by_s > 0 && earlier_by_s < HALF_A_YEAR_S))
        return;
    close_as_cleared(log, device);
}

void kernel_log_clear_vendor(struct kernel_log *log, const char *vendor)
{
    pcie_record_pending(log);
    for (size_t i = 0; i < log->device_count; i++)
        if (!vendor || text_equal(log->devices[i]->vendor, vendor))
            kernel_log_clear(log, log->devices[i]);
}

static void add_event(struct pool *pool, struct kernel_event *to, const struct kernel_event *from)
{
    absorb(pool, to, from);
    to->message_count += from->message_count;
}

void kernel_history_add(struct pool *pool, struct kernel_history *to,
                        const struct kernel_history *from)
{
    add_event(pool, &to->cleared, &from->cleared);
    add_event(pool, &to->standing, &from->standing);
    add_event(pool, &to->during_run, &from->during_run);
    to->hardware_relapses = max_size(to->hardware_relapses, from->hardware_relapses);
}

bool kernel_history_is_empty(const struct kernel_history *history)
{
    return !history->cleared.kind && !history->standing.kind && !history->during_run.kind;
}

/* What dmesg, /dev/kmsg, syslog and the journal put before a message. */
struct header {
    const char *message;
    double date_s, uptime_s; /* or 0 */
    size_t repeats;
};

/* Syslog's dates have no year, so none is counted. */
static const char *after_date(const char *at, double *date_s)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    size_t year, month = 0, day, hour, minute, second;
    const char *rest;
    while (month < 12 && (*at != months[3 * month] || strncmp(at, months + 3 * month, 3) != 0))
        month++;
    if (month++ < 12
            ? !scan(at + 3, " %u %u:%u:%u%r", &day, &hour, &minute, &second, &rest)
            : !scan(at, "%u-%u-%uT%u:%u:%u%r", &year, &month, &day, &hour, &minute, &second, &rest))
        return at;
    *date_s = (double)((((month * 31 + day) * 24 + hour) * 60 + minute) * 60 + second);
    return rest + strspn(rest, DIGITS ".,:+-Z");
}

static struct header header_of(const char *line)
{
    struct header header = {0};
    const char *at = line, *rest;
    size_t number;
    double uptime_s;
    struct span word;
    for (const char *before = NULL; at != before;) {
        before = at;
        at = after_date(at + strspn(at, " "), &header.date_s);
        if (scan(at, "[ %n] %r", &uptime_s, &rest)) {
            header.uptime_s = uptime_s;
            at = rest;
        } else if (scan(at, "message repeated %u times: [ %r", &number, &rest)) {
            header.repeats = number;
            at = rest;
        } else if (scan(at, "kernel: %r", &rest) || scan(at, "kernel - %r", &rest) ||
                   (scan(at, "%w kernel: %r", &word, &rest) && word.text[word.length - 1] != ':') ||
                   scan(at, "<%u>%r", &number, &rest) || scan(at, "kern :%*: %r", &rest) ||
                   (scan(at, "%u,", &number) && scan(at, "%*;%r", &rest)) ||
                   (scan(at, "[") && !scan(at, "[drm") && scan(at, "[%*] %r", &rest))) {
            at = rest;
        }
    }
    header.message = at;
    return header;
}

/* "NVRM:" is left out of some, since a word that starts every line of a paste is dropped. */
static bool is_gpu_message(const char *message)
{
    return scan_any(
        message, PATTERNS("NVRM:", "Xid (", "SXid (", "GPU at PCI:", "GPU has fallen off the bus",
                          "GPU at %x:%* fallen", "GPU %x:%x:%x.%x: GPU has fallen",
                          "GPU %x:%x:%x.%x: RmInitAdapter", "API mismatch: the client",
                          "this kernel module has the version", "The NVIDIA GPU %x:%x:",
                          "fallen off the bus and is not", "BAR%u is %uM @", "loading NVIDIA UNIX",
                          "nvidia-nvswitch%u:", "nvidia-nvlink: Nvlink Core", "nvidia-modeset: ",
                          "nvidia-uvm: ", "nvidia %x:%x:", "[drm] Initialized nvidia-drm",
                          "[drm] [nvidia-drm]", "amdgpu %x:%x:", "[drm:amdgpu", "[drm:%* [amdgpu]]",
                          "amdgpu: qcm fence", "[drm] amdgpu kernel modesetting"));
}

static bool is_aer_message(const char *message)
{
    return scan(message, "%w %x:%x:%x.%x: ", &(struct span){0}, &(size_t){0}, &(size_t){0},
                &(size_t){0}, &(size_t){0}) &&
           (strstr(message, "PCIe Bus Error") || strstr(message, " error received") ||
            strstr(message, " error message received") || strstr(message, " aer_status: ") ||
            strstr(message, " aer_uncor_severity: "));
}

static bool is_boot(const char *message)
{
    return scan_any(message, PATTERNS("Linux version %u.%u", "-- Boot %x", "-- Reboot --"));
}

bool kernel_log_claims(const char *line)
{
    char start[MESSAGE_MOST_BYTES + 1];
    *(char *)mempcpy(start, line, strnlen(line, MESSAGE_MOST_BYTES)) = '\0';
    const char *message = header_of(start).message;
    return is_gpu_message(message) || is_aer_message(message) || is_boot(message);
}

static bool read_message(struct kernel_log *log, const char *message)
{
    return pcie_read_message(log, message) || amdgpu_read_message(log, message) ||
           nvidia_read_message(log, message);
}

/* A terminal wraps anywhere, and a mail program at a space. `rest` is NULL if nothing follows. */
static bool read_held(struct kernel_log *log, const char *rest)
{
    char joined[2 * MESSAGE_MOST_BYTES + 2];
    bool understood = false;
    for (int spaced = 0; *log->held && rest && spaced < 2 && !understood; spaced++) {
        snprintf(joined, sizeof(joined), "%s%s%.*s", log->held, spaced ? " " : "",
                 MESSAGE_MOST_BYTES, rest);
        understood = read_message(log, joined);
    }
    if (*log->held && !understood)
        nvidia_record_cut_xid(log, log->held);
    *log->held = '\0';
    return understood;
}

/* Where the message starts after a header that is not known, or inside a sentence; or NULL. */
static const char *embedded_message(const char *line)
{
    static const char *const marks[] = {"NVRM: ", "SXid (", "amdgpu 0", "[drm:amdgpu",
                                        "pcieport 0"};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        const char *at = strstr(line, marks[i]);
        if (at && (is_gpu_message(at) || is_aer_message(at)))
            return at;
    }
    return NULL;
}

/* A command between two logs shows that the second need not be the later. */
static bool is_command(const char *message)
{
    return (strstr(message, "dmesg") || strstr(message, "journalctl") ||
            strstr(message, "kern.log")) &&
           !strstr(message, "dmesg.service") && !strstr(message, "COMMAND=");
}

/* Returns whether the uptime fell while the date went on, as only after a reboot. */
static bool follow_time(struct kernel_log *log, struct span stamp, struct header header)
{
    if (stamp.length) {
        char text[MESSAGE_MOST_BYTES + 1];
        *(char *)mempcpy(text, stamp.text, min_size(stamp.length, MESSAGE_MOST_BYTES)) = '\0';
        header = header_of(text);
    }
    bool fell = header.uptime_s > 0 && header.uptime_s < log->uptime_s - DISORDER_MOST_S &&
                log->event_date_s > 0 && header.date_s > log->event_date_s;
    log->date_s = header.date_s;
    if (header.uptime_s > 0)
        log->uptime_s = header.uptime_s;
    return fell;
}

bool kernel_log_read(struct kernel_log *log, struct span stamp, const char *line)
{
    char start[MESSAGE_MOST_BYTES + 1];
    *(char *)mempcpy(start, line, strnlen(line, MESSAGE_MOST_BYTES)) = '\0';
    struct header header = header_of(start);
    if (header.repeats && start[strlen(start) - 1] == ']')
        start[strlen(start) - 1] = '\0';
    bool known_start = is_gpu_message(header.message) || is_aer_message(header.message);
    const char *message = known_start ? header.message : embedded_message(header.message);
    if (read_held(log, message ? NULL : start))
        return true;
    log->repeats = header.repeats;

    /* The journal's mark of a boot has no date, so the next line tells which way time runs. */
    bool booted = follow_time(log, stamp, header) || is_boot(header.message);
    booted |= log->awaits_boot_date;
    log->awaits_boot_date = booted && log->event_date_s > 0 && log->date_s == 0 && !message;
    if (booted && !log->awaits_boot_date)
        kernel_log_clear_vendor(log, NULL);

    if (!message) {
        if (!log->state_is_later && !stamp.length && header.message == start && is_command(start))
            kernel_log_end_source(log);
        return pcie_read_message(log, header.message);
    }
    log->saw_gpu_driver |= is_gpu_message(message);
    if (!read_message(log, message))
        stpcpy(log->held, message);
    return true;
}

void kernel_log_end_source(struct kernel_log *log)
{
    read_held(log, NULL);
    pcie_record_pending(log);
    for (size_t i = 0; i < log->device_count; i++) {
        struct kernel_device *device = log->devices[i];
        struct kernel_history *history = &device->history;
        if (log->period == OF_EARLIER_BOOT) {
            close_as_cleared(log, device);
            continue;
        }
        close_event(log, device,
                    log->period == OF_THIS_RUN ? &history->during_run : &history->standing);
        device->of_source = device->of_earlier_boots = (struct kernel_tally){0};
    }
    log->period = OF_THIS_BOOT;
    log->awaits_boot_date = false;
    log->event_date_s = log->uptime_s = 0;
    log->last_named = log->last_reporter = NULL;
}
