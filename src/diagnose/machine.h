/* A report host by host, as the rules about several GPUs see it. */
#ifndef GG_DIAGNOSE_MACHINE_H
#define GG_DIAGNOSE_MACHINE_H

#include "model/report.h"

struct pair {
    struct link *link;
    const struct device *from, *to;
    size_t from_index, to_index; /* in the machine's `gpus` */
};

struct machine {
    struct report *report;
    struct pool *scratch; /* freed when the rule returns */
    const char *host;
    struct device **devices; /* the CPU included */
    size_t device_count;
    struct device **gpus;
    size_t gpu_count;
    struct pair *pairs;
    size_t pair_count;
};

/* Visits each host that has a device or, in a report with none, the report's own host. */
void for_each_machine(struct report *report, void (*rule)(const struct machine *machine));

/* The pairs that one finding is about. */
struct pair_set {
    const struct pair **items;
    size_t count;
};

void pair_set_add(const struct machine *machine, struct pair_set *set, const struct pair *pair);

/* "between cuda:0 and cuda:1", "between cuda:6 and 6 other GPUs", "between any two GPUs". */
const char *pair_set_phrase(const struct machine *machine, const struct pair_set *set);

/* A finding on the machine's host, and on the one GPU that several of the pairs share, if any. */
struct finding *pair_set_finding(const struct machine *machine, const struct pair_set *set,
                                 const char *id, enum severity severity, const char *summary);

/* 12 for the path "NV12", and 0 for any other. */
int pair_nvlinks(const struct pair *pair);

#endif
