/*
 * What `profile` found out about one run of a program. Shares are ratios of 0 to 1, and rates are
 * in base units a second. Make each struct with record_new, which leaves its numbers unknown.
 */
#ifndef GG_MODEL_PROFILE_H
#define GG_MODEL_PROFILE_H

#include "base/common.h"

/* What limits a kernel or a whole run. */
enum bound {
    BOUND_UNKNOWN,
    BOUND_MEMORY,
    BOUND_TENSOR,
    BOUND_COMPUTE,
    BOUND_OCCUPANCY,
    BOUND_LAUNCH,
    BOUND_HOST,
    BOUND_TRANSFER,
    BOUND_COMMUNICATION,
};

/* Where a kernel's rates come from. */
enum rate_basis {
    RATES_TIMING,   /* it has none */
    RATES_DECLARED, /* --work, over its time */
    RATES_COUNTERS,
};

/* The most that the machine allowed. */
enum profile_tier {
    TIER_SENSORS, /* NVML and GPM */
    TIER_TRACE,   /* and the time of each kernel and copy */
    TIER_COUNTERS,
};

/* Each instant has one cause. Of the work that overlaps, on any GPU, the first listed here has it.
 */
enum time_cause {
    TIME_START_UP,
    TIME_KERNELS,
    TIME_COMMUNICATION,
    TIME_PAGEABLE_COPIES,
    TIME_COPIES,
    TIME_LAUNCH_OVERHEAD,
    TIME_WAITING_FOR_HOST,
    TIME_EXIT,
    TIME_NOT_SEEN,
    TIME_CAUSE_COUNT,
};

struct account_entry {
    enum time_cause cause;
    double seconds;
};

/* The launches of one function on one GPU. */
struct profiled_kernel {
    const char *name;   /* readable, and unique together with `device` */
    const char *symbol; /* demangled in full, where that says more */
    const char *device;
    double launches, seconds;
    enum bound bound;
    enum rate_basis basis;
    double blocks, threads_per_block, registers, shared_bytes; /* of its longest launches */
    double occupancy; /* the share of the GPU's threads that such a launch can keep resident */

    /* A share is of the GPU's ceiling. An error is the half width of a 95% interval. */
    double memory_rate, memory_share, memory_error;
    double tensor_share, tensor_error;
    double fp32_share, fp32_error;
    double fp64_share, issue_share; /* of what the pipe can do, and the SMs can issue */

    /* Its place on the roofline. From counters, it is the busier pipe's share of `flop_ceiling`. */
    double flop_rate, flop_ceiling, intensity;
    double gain_s; /* what the run would save if it reached its nearest ceiling */
};

/* A GPU that the program used. */
struct profiled_gpu {
    const char *device;
    double memory_ceiling, fp32_ceiling, tensor_ceiling; /* tensor: FP16; peaks if not measured */
    double busy_share;                                   /* of `active_s` */
    double sm_share, tensor_share, fp32_share, memory_share; /* by GPM: whole GPU, of its peaks */
};

/* One of equal steps from the program's start to its end. */
struct profile_step {
    double start_s;
    double kernel_share, copy_share; /* of the step's time; communication counts as a copy */
    double memory_share, tensor_share, fp32_share; /* the mean of the GPUs */
};

struct profile_advice {
    const char *id;
    const char *summary, *advice; /* whole sentences: what was seen, and what to do */
    double gain_s;                /* at most */
};

struct profile {
    const char *program;   /* its name alone: a path or an argument may hold a secret */
    const char *framework; /* "PyTorch", "JAX" or "CuPy", where the program had one loaded */
    double exit_code;      /* as a shell gives it: 128 and the signal's number, after one */
    double signal;
    enum profile_tier tier;
    const char *more; /* what the next tier would take, in sentences */
    double wall_s, active_s;
    enum bound bottleneck;
    const char *answer; /* a sentence or two */
    struct account_entry **account;
    size_t account_count;
    struct profiled_kernel **kernels; /* the longest first */
    size_t kernel_count;
    struct profiled_gpu **gpus;
    size_t gpu_count;
    struct profile_step **timeline; /* 256 steps at most */
    size_t step_count;
    struct profile_advice **advice; /* the largest gain first */
    size_t advice_count;
};

#endif
