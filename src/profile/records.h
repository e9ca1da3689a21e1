/*
 * What the library in inject/ sends from each process of the program. A message is a run of whole
 * records. Both ends come from one build, so there are no versions. Times are CLOCK_MONOTONIC.
 */
#ifndef GG_PROFILE_RECORDS_H
#define GG_PROFILE_RECORDS_H

#include <stdint.h>

#define ADDRESS_VARIABLE "GPUGAUGE_PROFILE_ADDRESS"
#define NO_COUNTERS_VARIABLE "GPUGAUGE_PROFILE_NO_COUNTERS"
#define CUPTI_VARIABLE "GPUGAUGE_CUPTI"

#define MESSAGE_BYTES 32768
#define LONGEST_SYMBOL_BYTES 8192
#define MOST_GPUS 32
#define NO_ORDINAL UINT16_MAX

enum record_kind {
    RECORD_STATUS,
    RECORD_GPU, /* before any other of its ordinal */
    RECORD_SYMBOL,
    RECORD_KERNEL,
    RECORD_COPY,
    RECORD_SAMPLE,
};

struct record_head {
    uint16_t kind;
    uint16_t ordinal; /* of the GPU, as that process counts them */
    uint32_t bytes;   /* of the whole record: a multiple of 8 */
};

enum inject_status {
    INJECT_TRACING,
    INJECT_NO_CUPTI,
    INJECT_TRACE_REFUSED, /* with CUPTI's status */
    INJECT_COUNTERS_UNWANTED,
    INJECT_COUNTERS_TOO_OLD,
    INJECT_COUNTERS_REFUSED, /* with CUPTI's status */
    INJECT_LOST,             /* with the number of kernels and copies */
    INJECT_STEPPED_ASIDE,    /* for the program's own profiler */
    INJECT_FINISHED,
    INJECT_STATUS_COUNT,
};

/* The statuses of CUPTI that have a remedy of their own. */
enum {
    REFUSED_BUSY = 26,
    REFUSED_PRIVILEGES = 35,
    REFUSED_VIRTUAL_PRIVILEGES = 40,
};

enum framework {
    FRAMEWORK_CUDA,
    FRAMEWORK_CUPY,
    FRAMEWORK_JAX,
    FRAMEWORK_PYTORCH,
    FRAMEWORK_COUNT
};

struct status_record {
    struct record_head head;
    uint64_t at_ns;
    uint32_t status;
    uint32_t detail; /* of INJECT_TRACING, the framework */
};

/* A limit that the driver does not give is 0. */
struct gpu_record {
    struct record_head head;
    uint8_t uuid[16];
    int32_t sm_count, threads_per_sm, blocks_per_sm, registers_per_sm, shared_bytes_per_sm, unused;
};

/* The text follows, with a NUL. It comes before the first kernel of that hash, and may come again.
 */
struct symbol_record {
    struct record_head head;
    uint64_t hash;
};

struct kernel_record {
    struct record_head head;
    uint64_t start_ns, end_ns, symbol_hash, blocks;
    uint32_t stream, threads_per_block, registers, shared_bytes;
    uint32_t call, unused; /* the kernels of one launch of a graph share their call */
};

enum route {
    ROUTE_TO_GPU,
    ROUTE_TO_HOST,
    ROUTE_PAGEABLE_TO_GPU,
    ROUTE_PAGEABLE_TO_HOST,
    ROUTE_TO_PEER,
    ROUTE_WITHIN_GPU,
    ROUTE_FILL,
    ROUTE_COUNT,
};

struct copy_record {
    struct record_head head;
    uint64_t start_ns, end_ns, bytes;
    uint32_t stream, route;
};

enum counter {
    COUNTER_MEMORY, /* bytes */
    COUNTER_TENSOR, /* this and the next two: the mean SM's cycles at the pipe's full rate */
    COUNTER_FP32,
    COUNTER_FP64,
    COUNTER_ISSUE, /* likewise, at the full rate of instructions */
    COUNTER_CYCLES,
    COUNTER_COUNT,
};

/* Of the whole GPU, whoever used it. A counter that the chip lacks is a NaN. */
struct sample_record {
    struct record_head head;
    uint64_t start_ns, end_ns;
    float amounts[COUNTER_COUNT];
};

#endif
