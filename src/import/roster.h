/*
 * The GPUs of one run of one tool, or of one host of a paste. Tools number GPUs in two orders and
 * may leave out names and addresses, so ids are given only when everything has been read.
 */
#ifndef GG_IMPORT_ROSTER_H
#define GG_IMPORT_ROSTER_H

#include "import/merge.h"

#define MOST_GPUS 64
#define NO_NUMBER SIZE_MAX
#define NO_ADDRESS UINT64_MAX

enum numbering {
    BY_CUDA, /* fastest first, unless the environment says otherwise */
    BY_BUS,  /* nvidia-smi's, by PCI address */
    NUMBERING_COUNT
};

struct gpu {
    struct device *device;
    const char *backend; /* the first half of its id */
    size_t numbers[NUMBERING_COUNT];
    uint64_t address;    /* its PCI domain, bus and slot, in that order of weight */
    bool may_be_cpu;     /* so its figures must not be taken for a GPU's */
    const char *lost;    /* what shows that it no longer answers, or NULL */
    const char *task;    /* of a job, that last showed it; or NULL */
    bool displaced;      /* another card has since been seen at its address */
    struct link **links; /* NULL, or MOST_GPUS of them by the other GPU's place in the roster */
};

struct roster {
    struct report *report; /* holds the devices and links */
    struct gpu gpus[MOST_GPUS];
    size_t count;
    struct omissions omissions;
};

/* Returns NULL when the roster is full, and counts that among its omissions. */
struct gpu *roster_add(struct roster *roster, const char *backend);

/* Adds the link if it is new. */
struct link *roster_link(struct roster *roster, struct gpu *from, const struct gpu *to);

/* Adds what `run` says of each of its GPUs to the same GPU of `whole`, or to a new one. */
void roster_join(struct roster *whole, struct roster *run);

/* Gives devices and links their ids and their host, and raises `device-lost`. */
void roster_close(struct roster *roster, const char *host);

#endif
