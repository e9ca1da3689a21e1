/*
 * The part of CUPTI that is used, declared from its documentation. Records grow from release to
 * release, and only their fixed beginnings stand here. A test holds this against NVIDIA's headers.
 */
#ifndef GG_INJECT_CUPTI_API_H
#define GG_INJECT_CUPTI_API_H

#include <stddef.h>
#include <stdint.h>

enum { PTI_SUCCESS = 0, PTI_OUT_OF_MEMORY = 8 };
enum {
    PTI_KIND_MEMCPY = 1,
    PTI_KIND_MEMSET = 2,
    PTI_KIND_CONCURRENT_KERNEL = 10,
    PTI_KIND_MEMCPY2 = 22
};
enum {
    PTI_COPY_HTOD = 1,
    PTI_COPY_DTOH,
    PTI_COPY_HTOA,
    PTI_COPY_ATOH,
    PTI_COPY_HTOH = 9,
    PTI_COPY_PTOP
};
enum { PTI_MEMORY_PAGEABLE = 1, PTI_FLUSH_FORCED = 1, PTI_TIMES_IN_HOST_MEMORY = 8 };
enum { PTI_DOMAIN_RESOURCE = 3, PTI_CONTEXT_CREATED = 1 };
enum { PTI_PM_SAMPLING = 1, PTI_TRIGGER_CYCLES = 0, PTI_TRIGGER_TIME = 1, PTI_IMAGE_FULL = 1 };

struct pti_kernel {
    uint32_t kind;
    uint16_t unused_0, registers;
    uint64_t unused_1, start, end, unused_2;
    uint32_t device, context, stream;
    int32_t grid[3], block[3], static_shared, dynamic_shared;
    uint32_t unused_3[2], correlation, unused_4[2];
    const char *name;
};

/* Also a fill, which has its value in place of the three kinds. */
struct pti_copy {
    uint32_t kind;
    uint8_t copy_kind, from_kind, to_kind, flags;
    uint64_t bytes, start, end;
    uint32_t device, context, stream;
};

/* Each call of the profiler takes one struct, which begins with its size up to its last member. */
#define PTI_HEAD                                                                                   \
    size_t size;                                                                                   \
    void *reserved
#define PTI_SIZE(type, last) (offsetof(struct type, last) + sizeof(((struct type *)0)->last))

/* clang-format off */
struct pti_plain { PTI_HEAD; };
struct pti_object { PTI_HEAD; void *object; };
struct pti_chip { PTI_HEAD; size_t device; const char *name; };
struct pti_host { PTI_HEAD; unsigned type; const char *chip; const uint8_t *availability; void *host; };
struct pti_metric { PTI_HEAD; void *host; const char *name, *description, *unit, *dimension;
                    unsigned type; };
struct pti_metrics { PTI_HEAD; void *host; const char *const *names; size_t count; };
struct pti_config { PTI_HEAD; void *host; size_t bytes; uint8_t *image; };
struct pti_enable { PTI_HEAD; size_t device; void *sampler; };
struct pti_setup { PTI_HEAD; void *sampler; size_t config_bytes; const uint8_t *config;
                   size_t buffer_bytes; uint64_t interval; unsigned trigger, append_mode; };
struct pti_image_size { PTI_HEAD; void *sampler; const char *const *names; size_t count;
                        uint32_t samples; size_t bytes; };
struct pti_image { PTI_HEAD; void *sampler; size_t bytes; uint8_t *image; };
struct pti_decode { PTI_HEAD; void *sampler; uint8_t *image; size_t bytes; unsigned stop_reason;
                    uint8_t overflow; };
struct pti_image_info { PTI_HEAD; const uint8_t *image; size_t bytes, total, populated, completed; };
struct pti_sample { PTI_HEAD; void *sampler; const uint8_t *image; size_t bytes, index;
                    uint64_t start, end; };
struct pti_evaluate { PTI_HEAD; void *host; const uint8_t *image; size_t bytes, index;
                      const char *const *names; size_t count; double *values; };

typedef void pti_callback(void *user, unsigned domain, uint32_t id, const void *data);
typedef void pti_buffer_wanted(uint8_t **buffer, size_t *bytes, size_t *most_records);
typedef void pti_buffer_full(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                             size_t valid_bytes);

#define CUPTI_TRACE_FUNCTIONS(X)                                                                   \
    X(cuptiGetTimestamp, uint64_t *ns)                                                             \
    X(cuptiGetDeviceId, void *context, uint32_t *device)                                           \
    X(cuptiSubscribe, void **subscriber, pti_callback *callback, void *user)                       \
    X(cuptiUnsubscribe, void *subscriber)                                                          \
    X(cuptiEnableCallback, uint32_t enable, void *subscriber, unsigned domain, uint32_t id)        \
    X(cuptiActivityRegisterCallbacks, pti_buffer_wanted *wanted, pti_buffer_full *full)            \
    X(cuptiActivitySetAttribute, unsigned attribute, size_t *bytes, void *value)                   \
    X(cuptiActivityEnable, unsigned kind)                                                          \
    X(cuptiActivityDisable, unsigned kind)                                                         \
    X(cuptiActivityFlushAll, uint32_t flag)                                                        \
    X(cuptiActivityGetNextRecord, uint8_t *buffer, size_t valid_bytes, void **record)              \
    X(cuptiActivityGetNumDroppedRecords, void *context, uint32_t stream, size_t *dropped)

/* Since CUPTI 12.6. */
#define CUPTI_COUNTER_FUNCTIONS(X)                                                                 \
    X(cuptiProfilerInitialize, struct pti_plain *call)                                             \
    X(cuptiDeviceGetChipName, struct pti_chip *call)                                               \
    X(cuptiProfilerHostInitialize, struct pti_host *call)                                          \
    X(cuptiProfilerHostDeinitialize, struct pti_object *call)                                      \
    X(cuptiProfilerHostGetMetricProperties, struct pti_metric *call)                               \
    X(cuptiProfilerHostConfigAddMetrics, struct pti_metrics *call)                                 \
    X(cuptiProfilerHostGetConfigImageSize, struct pti_config *call)                                \
    X(cuptiProfilerHostGetConfigImage, struct pti_config *call)                                    \
    X(cuptiProfilerHostEvaluateToGpuValues, struct pti_evaluate *call)                             \
    X(cuptiPmSamplingEnable, struct pti_enable *call)                                              \
    X(cuptiPmSamplingDisable, struct pti_object *call)                                             \
    X(cuptiPmSamplingSetConfig, struct pti_setup *call)                                            \
    X(cuptiPmSamplingStart, struct pti_object *call)                                               \
    X(cuptiPmSamplingStop, struct pti_object *call)                                                \
    X(cuptiPmSamplingGetCounterDataSize, struct pti_image_size *call)                              \
    X(cuptiPmSamplingCounterDataImageInitialize, struct pti_image *call)                           \
    X(cuptiPmSamplingDecodeData, struct pti_decode *call)                                          \
    X(cuptiPmSamplingGetCounterDataInfo, struct pti_image_info *call)                              \
    X(cuptiPmSamplingCounterDataGetSampleInfo, struct pti_sample *call)
/* clang-format on */

#define CUPTI_MEMBER(name, ...) unsigned (*name)(__VA_ARGS__); /* NOLINT(*-macro-parentheses) */

struct cupti_api {
    CUPTI_TRACE_FUNCTIONS(CUPTI_MEMBER)
    CUPTI_COUNTER_FUNCTIONS(CUPTI_MEMBER)
};

#endif
