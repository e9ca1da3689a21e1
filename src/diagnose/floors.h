/* Floors: the bottom of what healthy cards reach by one method, as a share of a ceiling. */
#ifndef GG_DIAGNOSE_FLOORS_H
#define GG_DIAGNOSE_FLOORS_H

#include "model/report.h"

enum floor_id {
    FLOOR_GDDR3,
    FLOOR_GDDR5,
    FLOOR_GDDR5X,
    FLOOR_GDDR6,
    FLOOR_GDDR6X,
    FLOOR_GDDR7,
    FLOOR_GDDR5_ECC,
    FLOOR_LATER_GDDR_ECC,
    FLOOR_GDDR_OTHER_VENDOR,
    FLOOR_GDDR_ECC_OTHER_VENDOR,
    FLOOR_HBM2,
    FLOOR_HBM2_PASCAL,
    FLOOR_HBM2E,
    FLOOR_HBM3,
    FLOOR_HBM3E,
    FLOOR_HBM_OTHER_VENDOR,
    FLOOR_GV100,
    FLOOR_GTX_970,
    FLOOR_H20,
    FLOOR_OTHER_MEMORY,
    FLOOR_MIG_MEMORY,
    FLOOR_TWO_ARRAY_KERNEL,
    FLOOR_CLPEAK_READ,
    FLOOR_MEMORY_TEST,
    FLOOR_LLAMA_BENCH,
    FLOOR_MEMCPY,
    FLOOR_MEMCPY_ECC,
    FLOOR_MEMCPY_SHORT,
    FLOOR_PINNED,
    FLOOR_PINNED_HOST,
    FLOOR_PEER,
    FLOOR_PEER_THROUGH_CPU,
    FLOOR_PEER_ACROSS_SOCKETS,
    FLOOR_COLLECTIVE,
    FLOOR_COLLECTIVE_PCIE,
    FLOOR_COLLECTIVE_NETWORK,
    FLOOR_ARITHMETIC,
    FLOOR_ARITHMETIC_KEPLER,
    FLOOR_ARITHMETIC_NO_CLOCK,
    FLOOR_ARITHMETIC_OTHER_VENDOR,
    FLOOR_ARITHMETIC_SECOND_ISSUE,
    FLOOR_COUNT
};

struct floor {
    const char *name; /* what it is for; for a memory type, that type */
    double share;
    double typical; /* the share that a healthy card usually reaches; 0 if not established */
    bool warn_at_most;
    const char *evidence;
};

extern const struct floor floors[FLOOR_COUNT];

/* A figure just under its floor still passes. */
#define HEALTHY_SHARE_OF_FLOOR 0.90

/* `warn` under 90% of the floor, `fail` under 75%, and unknown if either figure is. */
enum verdict verdict_against(double value, double floor, bool warn_at_most);

/* Of the finding that a `warn` or a `fail` gives. */
enum severity severity_of(enum verdict verdict);

/* For streaming kernels on this device's memory. NULL where too little is known of its kind. */
const struct floor *memory_floor(const struct device *device);

/* For arithmetic on a GPU that is not NVIDIA's. */
const struct floor *arithmetic_floor_of_others(const struct device *device,
                                               const struct measurement *row);

/*
 * The least one-way NVLink rate that a GPU has towards `count` GPUs of its board, itself among
 * them. Unknown for a card that needs a bridge, or where some such sets have no link at all.
 */
double nvlink_rate_among(const struct device *gpu, double count);

/* The slower PCIe links on which a copy would be healthy at `rate`: "4 x4 or 3 x8"; or NULL. */
const char *pcie_links_that_fit(struct pool *pool, const struct device *gpu, double rate);

/* Whether ECC is on and shares the bus. HBM has room for check bits, and GDDR7 corrects within. */
bool ecc_takes_bandwidth(const struct device *device);

/* Whether ECC takes bandwidth here, or may: a log need not say, and Teslas ship with it on. */
bool ecc_may_cost(const struct device *device);

#endif
