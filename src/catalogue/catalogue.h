/*
 * The rows of the tables in data/, whose columns data/README.md explains.
 * An empty cell is UNKNOWN or NULL.
 */
#ifndef GG_CATALOGUE_CATALOGUE_H
#define GG_CATALOGUE_CATALOGUE_H

#include "base/pool.h"
#include "model/maker.h"

#define STILL_SUPPORTED "current" /* as a last driver or toolkit */

/* Traits of an architecture. */
#define TRAIT_INTEGRATED "integrated" /* or of a card */
#define TRAIT_HALF_RATE_GEFORCE "half-rate-geforce"
#define TRAIT_TENSOR_CORES_OPTIONAL "tensor-cores-optional"

/* Traits of a card. */
#define TRAIT_NO_TENSOR_CORES "no-tensor-cores"
#define TRAIT_HALF_RATE_ACCUMULATE "half-rate-accumulate"
#define TRAIT_QUARTER_RATE_TENSOR "quarter-rate-tensor"
#define TRAIT_FP64_SWITCH "fp64-switch"
#define TRAIT_FP64_CUT "fp64-cut"
#define TRAIT_REBUILT "rebuilt"
#define TRAIT_NO_DISPLAY "no-display"
#define TRAIT_LAPTOP "laptop"
#define TRAIT_C2C "c2c"
#define TRAIT_NVLINK_BRIDGE "nvlink-bridge"
#define TRAIT_HALF_WIDTH "half-width"
#define TRAIT_VARIES "varies"

struct architecture {
    const char *capability, *name, *chip_prefixes;
    double cores_per_sm, fp64, fp16, int32, dp4a; /* multiply-adds, for each SM and clock */
    double shared_bytes;                          /* read, likewise */
    double tensor_cores_per_sm;
    double tensor_fp16, tensor_bf16, tensor_tf32; /* operations, for each SM and clock */
    double tensor_fp8, tensor_int8, tensor_fp64, tensor_fp4;
    double registers_per_sm, shared_kib_per_sm, threads_per_sm;
    double geforce_fp64_ratio;
    const char *first_cuda, *last_cuda, *last_driver;
    const char *traits, *unconfirmed;
};

/* What an architecture is to NVIDIA's cards, for AMD's and Intel's. A unit is what SMs count. */
struct chip {
    const char *names;  /* separated by "|" */
    const char *target; /* AMD's instruction set, such as "gfx90a" */
    const char *architecture;
    double cores_per_unit;
    double opencl_units;                          /* that the vendor's OpenCL counts for each */
    double fp32, fp64, fp16;                      /* multiply-adds, for each unit and clock */
    double tensor_fp16, tensor_bf16, tensor_tf32; /* operations, likewise */
    double tensor_fp8, tensor_int8, tensor_fp64;
    double l3_mib, bus_bits; /* of the whole chip; a narrower bus has its share of the cache */
    const char *unconfirmed;
};

/* Figures are of one GPU, but for `board_watts`. */
struct card {
    const char *vendor, *name;
    const char *driver_names, *aliases; /* separated by "|" */
    const char *pci_ids, *launch_date, *chip, *capability, *architecture;
    double gpus_per_board, sm_count, cores;
    double base_mhz, boost_mhz, tensor_mhz;
    double memory_gib;
    const char *memory_type;
    double bus_bits, pin_gbps, fp64_ratio;
    double pcie_generation, pcie_lanes, nvlinks, nvlink_gbs, board_watts;
    double published_gbs, published_fp32, published_fp64, published_tensor;
    const char *traits, *unconfirmed, *note;
};

struct memory_type {
    const char *name;
    double bits_per_quoted_clock; /* on each pin, at the clock that spec sites give */
    double fastest_gbps;          /* a bound on any product's pin rate */
};

extern const struct architecture architectures[];
extern const struct chip chips[];
extern const struct card cards[];
extern const struct memory_type memory_types[];
extern const size_t architecture_count, chip_count, card_count, memory_type_count;

/* Each accepts NULL, and returns NULL if there is no such row. */
const struct architecture *architecture_of_capability(const char *capability);
const struct architecture *architecture_of_chip(const char *chip); /* a row of the same family */
const struct chip *chip_named(const char *name);
const struct chip *chip_of_target(const char *text); /* that starts with it: "gfx90a:xnack-" */
const struct card *card_named(const char *name);
const struct memory_type *memory_type_named(const char *name); /* in any letter case */

/* Whether a cell of words separated by spaces has this one. */
bool cell_has(const char *cell, const char *word);

/* Both accept a NULL card. */
bool card_is(const struct card *card, const char *trait);
bool card_doubts(const struct card *card, const char *column);

/* "10de:1b81" and "a1"; either may be NULL. */
bool card_has_pci_id(const struct card *card, const char *pci_id, const char *revision);

/* Whether any revision of this id is the card's. */
bool card_may_have_pci_id(const struct card *card, const char *pci_id);

/* Whether its full FP32 rate needs dual issue or packed operands. Accepts NULL. */
bool chip_issues_twice(const struct chip *chip);

bool card_is_integrated(const struct card *card);
double card_bandwidth(const struct card *card); /* B/s */
const char *card_full_name(struct pool *pool, const struct card *card);

#endif
