/*
 * The report: sources fill it, and peaks, rules and formats see nothing else.
 *
 * Everything in a report lives in its pool. A string that is assigned to a member directly must be
 * static or come from that pool; functions copy the strings that they are given. Pointers to
 * devices, measurements, peaks, links, findings and nodes stay valid as long as the report.
 */
#ifndef GG_MODEL_REPORT_H
#define GG_MODEL_REPORT_H

#include "model/checks.h"
#include "model/ids.h"
#include "model/measurement.h"
#include "model/profile.h"
#include "model/summary.h"

enum severity { SEVERITY_INFO, SEVERITY_WARN, SEVERITY_FAIL };
enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

/* A note leaves the verdict `ok`. */
static inline enum verdict verdict_of(enum severity severity)
{
    return severity == SEVERITY_FAIL   ? VERDICT_FAIL
           : severity == SEVERITY_WARN ? VERDICT_WARN
                                       : VERDICT_OK;
}

struct peak {
    const char *id;
    double value;
    const char *unit;
    const char *formula; /* with this device's numbers in it */
    const char *source;
    double clock_hz;  /* the SM clock that it is stated at, if it scales with that */
    bool unconfirmed; /* rests on a figure that no source confirms, so no `fail` rests on it */
};

/* One GPU, not one board; or the CPU. */
struct device {
    struct pool *pool;
    const char *id; /* "cuda:0"; unique together with `host` */
    const char *name;
    const char *host;
    struct facts facts;
    struct peak **peaks;
    size_t peak_count;
    struct measurements measurements;
    const char **notes; /* sentences for the reader that are no finding */
    size_t note_count;
};

/* One ordered pair of GPUs. */
struct link {
    const char *from, *to, *host;
    const char *path; /* in nvidia-smi's words: PIX, PXB, PHB, NODE, SYS, NV12 */
    enum answer same_board, peer_access, atomics;
    struct facts facts;
    struct measurements measurements;
};

struct finding {
    const char *id;
    enum severity severity;
    const char *device, *host; /* NULL where it concerns no single one */
    const char *summary;       /* what was seen and what it costs; whole sentences, as are the */
    const char *evidence;      /* figures behind it */
    const char *advice;        /* and what to do */
};

enum check_status { CHECK_NOT_CHECKED, CHECK_PASSED, CHECK_WARNED, CHECK_FAILED };

/* How one row of model/checks.c came out, for one device or one machine. */
struct check {
    const char *id;
    const char *device, *host; /* NULL where it concerns no single one */
    enum check_status status;
    const char *reason; /* why it was not checked, as a clause: "the driver gives no clock" */
    bool needed;        /* it was not checked, and without it the verdict cannot be `ok` */
};

/* One entry of the wiring tree, which is listed depth first. */
struct node {
    const char *kind; /* machine, socket, numa, root-port, switch, board, gpu, nic, nvswitch */
    const char *name;
    const char *device; /* the id, for a GPU */
    double depth;       /* 0 for the root */
    struct facts facts; /* of the node, and of the link to its parent */
};

enum incident_kind {
    INCIDENT_CRASH,         /* of a driver, and the worker with it */
    INCIDENT_LOST,          /* a GPU stopped answering */
    INCIDENT_KERNEL_LOG,    /* the kernel logged faults, which `history` holds */
    INCIDENT_NO_DRIVER,     /* no driver started, or none showed a GPU */
    INCIDENT_NO_GPU,        /* nothing shows one, so the CPU stands in */
    INCIDENT_WRONG_RESULTS, /* another tool's check of its data failed */
    INCIDENT_UNREAD,        /* output that no reader understood */
    INCIDENT_FABRIC,        /* CUDA error 802, or a fabric manager that failed */
    INCIDENT_BAR,           /* a memory window got no address */
    INCIDENT_LINK_FATAL,    /* a PCIe link or an NVLink failed */
    INCIDENT_NETWORK,       /* the RDMA port `subject` failed */
};

/*
 * What a source saw go wrong, where no fact or row of one device can hold it. The rules of
 * diagnose/driver.c make findings of it, and only those are saved. Any text may be NULL.
 */
struct incident {
    enum incident_kind kind;
    const struct device *device; /* NULL where it concerns no single device of the report */
    const char *host;            /* of a log's incident that has no device */
    const char *subject;         /* the GPU if it is no device, or the data that was wrong */
    const char *step;            /* of the run; with no GPU, what was done with the CPU */
    const char *seen, *remedy;   /* whole sentences */
    const struct kernel_history *history;
};

enum port_state { PORT_DOWN, PORT_UNMANAGED /* linked, and given no address */, PORT_ACTIVE };

/* An InfiniBand or RoCE port of this machine. What sysfs does not give is unknown. */
struct port {
    const char *name;   /* "mlx5_0", or "mlx4_0 port 2" */
    const char *folder; /* in sysfs */
    const char *model;  /* equal on like ports */
    bool infiniband;
    enum port_state state;
    double rate_gbit_s;
    double downs, errors;         /* since the driver was loaded */
    double new_downs, new_errors; /* during the run */
};

struct report {
    struct pool *pool;
    const char *command; /* that made it; it selects the layout */
    const char *program_version;
    const char *created; /* RFC 3339, in UTC */
    const char *host;
    enum verdict verdict;
    bool partial;           /* stopped before its end, by a signal or a deadline */
    const char *incomplete; /* why what was asked for could not be measured; NULL if it was */
    struct facts facts;
    struct device **devices;
    size_t device_count;
    struct link **links;
    size_t link_count;
    struct finding **findings;
    size_t finding_count;
    struct check **checks;
    size_t check_count;
    struct node **nodes;
    size_t node_count;
    struct comparison_row **comparison;
    size_t comparison_count;
    struct group **groups;
    size_t group_count;
    struct profile *profile; /* NULL in the reports of other commands */
    const char **notes;
    size_t note_count;
    const char **files; /* the paths that its sentences, host names or column headings quote */
    size_t file_count;
    struct incident *incidents; /* until the diagnosis; they are not copied, merged or saved */
    size_t incident_count;
    struct port *ports; /* likewise */
    size_t port_count;
};

struct report *report_new(const char *command);
void report_free(struct report *report); /* accepts NULL */

struct device *report_add_device(struct report *report, const char *id, const char *name,
                                 const char *host);
struct link *report_add_link(struct report *report, const char *from, const char *to,
                             const char *host);
struct node *report_add_node(struct report *report, const char *kind, const char *name, int depth);
void report_add_incident(struct report *report, struct incident incident);
void report_add_note(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whoever quotes a path passes it through here, so that it can be withheld. Returns it as UTF-8. */
const char *report_quote_file(struct report *report, const char *path);

/* `device` may be NULL. The caller adds `evidence` and `advice`. */
struct finding *report_add_finding(struct report *report, const char *id, enum severity severity,
                                   const struct device *device, const char *summary_format, ...)
    PRINTF_LIKE(5, 6);

/* It starts as not checked. `device` may be NULL. */
struct check *report_add_check(struct report *report, const char *id, const char *device,
                               const char *host);

/* Deep copies into another report's pool. */
struct report *report_copy(const struct report *report);
struct device *report_add_device_copy(struct report *report, const struct device *device);

/*
 * Adds `part` to `report`. Devices and links are matched by id and host, and take the part's facts,
 * peaks and measurements in place of their own of the same id. Findings, checks, nodes, files and
 * new notes are added, and so are the part's own facts, `partial` and `incomplete`.
 */
void report_merge(struct report *report, const struct report *part);

/* The same for a part whose hosts are new to `report`, in a time that depends on the part alone. */
void report_append(struct report *report, const struct report *part);

/* A NULL `host` or `device` matches any. Each returns NULL if there is none. */
struct device *report_find_device(const struct report *report, const char *id, const char *host);
struct link *report_find_link(const struct report *report, const char *from, const char *to,
                              const char *host);
struct finding *report_find_finding(const struct report *report, const char *id,
                                    const struct device *device);

/* Replaces a peak of the same id. An unknown value sets nothing and returns NULL. */
struct peak *device_set_peak(struct device *device, const char *id, double value, const char *unit,
                             const char *source, const char *formula_format, ...) PRINTF_LIKE(6, 7);
struct peak *device_find_peak(const struct device *device, const char *id);
double device_peak(const struct device *device, const char *id); /* or UNKNOWN */
void device_add_note(struct device *device, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether an earlier device of its host has the name of this one. A host's devices are adjacent. */
bool report_has_like_before(const struct report *report, size_t index);

bool report_has_driven_gpu(const struct report *report); /* one that a driver shows */

bool device_under_wddm(const struct device *device); /* Windows shares it with the desktop */
bool device_is_cpu(const struct device *device);
bool device_is_bus_only(const struct device *device); /* one of the "pci:N" */

/* The halves of a device's id: whether "cuda:2" is of "cuda", and its 2, or -1. */
bool device_id_is_of(const char *id, const char *backend_name);
int device_id_ordinal(const char *id);

/* "cuda:0#2" tells apart devices of one id and host, and is alike to "cuda:0". */
const char *device_id_numbered(struct pool *pool, const char *id, size_t number);
bool device_ids_alike(const char *id, const char *other_id);

/* Whether its path is "NV12" or the like, and that 12, or 0. */
bool link_is_nvlink(const struct link *link);
int link_nvlink_count(const struct link *link);

/* 90 for compute capability 9.0, and 0 where there is none. */
int device_capability(const struct device *device);

#endif
