/*
 * The one parser of kernel logs, pasted or live. It sorts messages by PCI address, and keeps for
 * each device what still stands apart from what a reset, a reload or a reboot has cleared.
 */
#ifndef GG_IMPORT_KERNEL_LOG_H
#define GG_IMPORT_KERNEL_LOG_H

#include "import/scan.h"
#include "model/kernel_event.h"

#define PCI_NOWHERE UINT64_MAX
#define MESSAGE_MOST_BYTES 400 /* the rest of a line is not read */

/* What was cleared, in sources that do not repeat each other. */
struct kernel_tally {
    size_t messages, relapses;
};

struct kernel_device {
    uint64_t address;   /* domain << 16 | bus << 8 | slot << 3 | function, or PCI_NOWHERE */
    const char *vendor; /* of a GPU; NULL for what the log does not show to be one */
    const char *name, *uuid;
    bool is_port, is_switch;
    size_t first_bus, last_bus; /* below a port, or 0 */
    uint64_t port_above;        /* as the recovery from an error showed it, or PCI_NOWHERE */

    struct kernel_history history;
    struct kernel_event open; /* of the source being read, since it last cleared the device */
    struct kernel_tally of_source, of_earlier_boots;
    bool reset_is_done;    /* amdgpu has finished its last reset, with success */
    bool open_since_probe; /* NVIDIA's driver probes before it prints its banner */
};

struct kernel_log {
    struct pool *pool;
    struct kernel_device **devices;
    size_t device_count;
    const char *driver_version; /* NVIDIA's */
    bool saw_gpu_driver, state_is_later;
    bool lists_the_bus; /* that later state shows every NVIDIA GPU that is on it */

    /* Where the source being read stands. */
    enum { OF_THIS_BOOT, OF_EARLIER_BOOT, OF_THIS_RUN } period;
    double date_s, event_date_s; /* into the year, of this line and of the last fault; or 0 */
    double uptime_s;
    size_t repeats; /* how many messages this line stands for, if rsyslog says so; or 0 */
    struct kernel_device *last_named, *last_reporter;
    struct kernel_device *aer_device; /* whose error the firmware reported, of a severity to come */
    size_t aer_bits;
    char aer_message[MESSAGE_MOST_BYTES + 1];
    bool awaits_aer_detail, awaits_boot_date;
    char held[MESSAGE_MOST_BYTES + 1]; /* a message that may go on in the next line */
};

struct kernel_log *kernel_log_new(struct pool *pool);

/* Whether the line, after the headers that loggers add, starts as a GPU's or a port's message. */
bool kernel_log_claims(const char *line);

/* Takes any line, and the time stamp if one was taken off it. Returns whether it was a message. */
bool kernel_log_read(struct kernel_log *log, struct span stamp, const char *line);

/* Ends a source. Sources may repeat each other, and a boot in one clears nothing in another. */
void kernel_log_end_source(struct kernel_log *log);

/* Whether an error that `reporter` logged is on the link of the GPU at `gpu`, or above it. */
bool kernel_device_reaches(const struct kernel_device *reporter, uint64_t gpu);

/* Adds the history of `from` to `to`, with its texts copied into `pool`. */
void kernel_history_add(struct pool *pool, struct kernel_history *to,
                        const struct kernel_history *from);
bool kernel_history_is_empty(const struct kernel_history *history);

/* Takes "0000:3b:00.0", "0000:3b:00" or "3b:00.0". Otherwise PCI_NOWHERE, also for NULL. */
uint64_t pci_address_of(const char *text);
const char *pci_address_text(struct pool *pool, uint64_t address);

/* The rest is for the files that know each driver's messages. */

/* Adds it if it is new. With a `vendor` it is a GPU, whose functions are one device. */
struct kernel_device *kernel_log_device(struct kernel_log *log, uint64_t address,
                                        const char *vendor);
void kernel_log_record(struct kernel_log *log, struct kernel_device *device,
                       const struct fault_kind *kind, const char *label, const char *message);
void kernel_log_clear(struct kernel_log *log, struct kernel_device *device);
void kernel_log_clear_vendor(struct kernel_log *log, const char *vendor);

/* Each returns whether the message was understood. */
bool nvidia_read_message(struct kernel_log *log, const char *message);
bool amdgpu_read_message(struct kernel_log *log, const char *message);
bool pcie_read_message(struct kernel_log *log, const char *message);

void pcie_record_pending(struct kernel_log *log);
void nvidia_record_cut_xid(struct kernel_log *log, const char *message);
void nvidia_set_uuid(struct kernel_log *log, struct kernel_device *gpu, const char *text);

/* `text` follows the number in the message. Never NULL. */
const struct fault_kind *xid_kind(size_t number, const char *text);

#endif
