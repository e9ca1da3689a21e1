/* A report host by host, with look-ups that keep the rules near linear. */
#ifndef GG_DIAGNOSE_MACHINE_H
#define GG_DIAGNOSE_MACHINE_H

#include "model/report.h"

struct pair {
    struct link *link;
    const struct device *from, *to;
    size_t from_index, to_index; /* in the machine's `gpus` */
};

struct finding_list {
    struct finding **items;
    size_t count;
};

struct machine_device {
    struct device *device;
    size_t position;   /* in the report */
    size_t gpu_index;  /* in the machine's `gpus`, unless it is the CPU */
    size_t first_like; /* the index of the report's first device of this name on this host */
    struct finding_list findings;
};

/* Devices, GPUs and pairs are sorted by id. */
struct machine {
    struct report *report;
    struct pool *scratch; /* freed when the diagnosis ends */
    const char *host;
    struct machine_device *devices; /* the CPU included */
    size_t device_count;
    struct device **gpus;
    size_t gpu_count;
    struct pair *pairs;
    size_t pair_count;
    struct finding_list findings; /* those of its devices included */
};

/* Each host that has a device or, in a report with none, the report's own host. */
struct machines {
    struct report *report;
    struct machine *items;
    size_t count;
    size_t *index_of_device; /* in `items`, for each of the report's devices */
    size_t findings_filed;
};

struct machines machines_of(struct report *report, struct pool *scratch);
struct machine *machines_find(const struct machines *machines, const char *host); /* or NULL */

/* Brings the lists of findings up to date with the report. */
void machines_file_findings(struct machines *machines);

struct machine_device *machine_find_device(const struct machine *machine, const char *id);

/* The device's finding of this id that a source or an earlier rule raised; or NULL. */
struct finding *machine_find_finding(const struct machine *machine, const char *id,
                                     const struct device *device);

/* An index under `device_count` that devices of one name share. A nameless one has its own. */
size_t machine_like_index(const struct machine *machine, const struct device *device);

/* Whether the report lists a device of this name earlier on this host. */
bool machine_has_like_before(const struct machine *machine, const struct device *device);

bool machine_is_virtual(const struct machine *machine);

#endif
