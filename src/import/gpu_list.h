/*
 * The GPUs of one run of one tool, or of one host of a paste. Tools number GPUs in two orders and
 * may leave out names and addresses, so ids are given only when everything has been read.
 */
#ifndef GG_IMPORT_GPU_LIST_H
#define GG_IMPORT_GPU_LIST_H

#include "import/merge.h"

#define MOST_GPUS 72   /* of one machine, or of an NVL72 rack */
#define UUID_LENGTH 40 /* with its "GPU-" */
#define NO_NUMBER SIZE_MAX
#define NO_ADDRESS UINT64_MAX

enum numbering {
    BY_CUDA, /* fastest first, unless the environment says otherwise */
    BY_BUS,  /* nvidia-smi's, by PCI address */
    NUMBERING_COUNT
};

struct log_gpu {
    struct device *device;
    const char *backend; /* the first half of its id */
    size_t numbers[NUMBERING_COUNT];
    uint64_t address;     /* its PCI domain, bus and slot, in that order of weight */
    bool may_be_cpu;      /* so its figures must not be taken for a GPU's */
    const char *bus_name; /* from pci.ids, which words names its own way: for want of another */
    const char *lost;     /* what shows that it no longer answers, or NULL */
    const char *task;     /* of a job, that last showed it; or NULL */
    bool displaced;       /* another card has since been seen at its address */
    struct link **links;  /* NULL, or MOST_GPUS of them by the other GPU's place in the list */
};

struct gpu_list {
    struct report *report; /* holds the devices and links */
    struct log_gpu gpus[MOST_GPUS];
    size_t count;
    struct omissions omissions;
};

/* Returns NULL when the list is full, and counts that among its omissions. */
struct log_gpu *gpu_list_add(struct gpu_list *list, const char *backend);

/* Adds the link if it is new. */
struct link *gpu_list_link(struct gpu_list *list, struct log_gpu *from, const struct log_gpu *to);

/* Adds what `run` says of each of its GPUs to the same GPU of `whole`, or to a new one. */
void gpu_list_join(struct gpu_list *whole, struct gpu_list *run);

/* Whether `run` shows another machine than the first `count` GPUs of `whole` do. */
bool gpu_list_conflicts(const struct gpu_list *whole, size_t count, const struct gpu_list *run);

/* Gives devices and links their ids and their host, and records lost GPUs as incidents. */
void gpu_list_close(struct gpu_list *list, const char *host);

#endif
