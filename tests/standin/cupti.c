/*
 * A libcupti.so.13 that replays the file that STANDIN_TRACE names, from the first context on and in
 * real time. README.md has the format. STANDIN_REFUSAL is the status for counters, if any, and
 * STANDIN_OVERFLOW has their buffer overflow at the first reading. With STANDIN_CUPTI_12_6 it
 * answers as that release did on an H200.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../inject/cupti_api.h"

#define DECLARE(name, ...) __attribute__((visibility("default"))) unsigned name(__VA_ARGS__);
CUPTI_TRACE_FUNCTIONS(DECLARE)
CUPTI_COUNTER_FUNCTIONS(DECLARE)
DECLARE(standin_create_context, void)

enum { INVALID_PARAMETER = 1, MAX_LIMIT_REACHED = 12, INVALID_METRIC_NAME = 17 };
enum { MULTIPLE_SUBSCRIBERS = 39, UNKNOWN_ERROR = 999, H200_MEMORY_CYCLE_BYTES = 1536 };
enum { MOST_DEVICES = 8, METRICS = 6, IMAGE_SAMPLES = 64, END_OF_RECORDS = 2 };

struct line {
    uint64_t start, end;
    size_t device;
    union {
        struct pti_kernel kernel;
        struct pti_copy copy;
        double values[METRICS];
    };
};

static struct lines {
    struct line *items;
    size_t count, next;
    bool stopped;
} work, samples[MOST_DEVICES];

struct image {
    size_t count;
    const struct line *lines;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pti_callback *subscriber;
static pti_buffer_wanted *wanted;
static pti_buffer_full *full;
static unsigned enabled_kinds;
static uint8_t *buffer;
static size_t buffer_bytes, used_bytes;

unsigned cuptiGetTimestamp(uint64_t *ns)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return PTI_SUCCESS;
}

static const struct line *next_ended(struct lines *lines)
{
    uint64_t now;
    cuptiGetTimestamp(&now);
    return lines->items && lines->next < lines->count && lines->items[lines->next].end <= now
               ? &lines->items[lines->next++]
               : NULL;
}

static void read_line(char *text, uint64_t origin)
{
    char kind = *text++;
    double numbers[3 + METRICS] = {0};
    for (size_t i = 0; i < (kind == 's' ? 3 + METRICS : 7); i++)
        numbers[i] = strtod(text, &text);
    const double *own = numbers + 3;
    uint64_t start = origin + (uint64_t)(numbers[0] * 1e3 + 0.5),
             end = start + (uint64_t)(numbers[1] * 1e3 + 0.5);
    struct line line = {start, end, .device = (size_t)numbers[2]};

    if (kind == 'u')
        start = end = 0;
    static uint32_t calls;
    calls += kind != 'g';
    if (strchr("kgu", kind))
        line.kernel = (struct pti_kernel){PTI_KIND_CONCURRENT_KERNEL,
                                          .start = start,
                                          .end = end,
                                          .device = (uint32_t)line.device,
                                          .grid = {(int)own[0], 1, 1},
                                          .block = {(int)own[1], 1, 1},
                                          .registers = (uint16_t)own[2],
                                          .dynamic_shared = (int)own[3],
                                          .correlation = calls,
                                          .name = strndup(text + 1, strcspn(text + 1, "\n"))};
    else if (kind == 'c')
        line.copy = (struct pti_copy){own[0] ? PTI_KIND_MEMCPY : PTI_KIND_MEMSET,
                                      (uint8_t)own[0],
                                      (uint8_t)own[1],
                                      (uint8_t)own[2],
                                      .bytes = (uint64_t)own[3],
                                      .start = start,
                                      .end = end,
                                      .device = (uint32_t)line.device};
    else
        memcpy(line.values, own, sizeof(line.values));

    struct lines *lines = kind == 's' ? &samples[line.device] : &work;
    if (!(lines->count & (lines->count + 1))) {
        struct line *larger = realloc(lines->items, 2 * (lines->count + 1) * sizeof(line));
        if (!larger)
            abort();
        lines->items = larger;
    }
    lines->items[lines->count++] = line;
}

/* The program calls this in the driver's place. */
unsigned standin_create_context(void)
{
    const char *path = getenv("STANDIN_TRACE");
    FILE *file = path ? fopen(path, "r") : NULL;
    uint64_t origin;
    cuptiGetTimestamp(&origin);
    pthread_mutex_lock(&lock);
    for (char text[4096]; file && fgets(text, sizeof(text), file);)
        if (*text != '#')
            read_line(text, origin);
    pthread_mutex_unlock(&lock);
    if (file)
        fclose(file);
    if (subscriber)
        subscriber(NULL, PTI_DOMAIN_RESOURCE, PTI_CONTEXT_CREATED, &(void *){NULL});
    return PTI_SUCCESS;
}

/* Most of the arguments are of no account to a replay. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

unsigned cuptiSubscribe(void **handle, pti_callback *callback, void *user)
{
    if (subscriber)
        return MULTIPLE_SUBSCRIBERS;
    subscriber = callback;
    *handle = (void *)&subscriber;
    return PTI_SUCCESS;
}

unsigned cuptiActivityRegisterCallbacks(pti_buffer_wanted *new_wanted, pti_buffer_full *new_full)
{
    wanted = new_wanted;
    full = new_full;
    return PTI_SUCCESS;
}

static void hand_over(void)
{
    if (buffer)
        full(NULL, 0, buffer, buffer_bytes, used_bytes);
    buffer = NULL;
}

/* As on a busy GPU, the last buffer always has work that is still running, unless it is forced. */
unsigned cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    for (const struct line *line; (line = next_ended(&work));) {
        if (!(enabled_kinds >> line->kernel.kind & 1))
            continue;
        if (used_bytes + sizeof(line->kernel) > buffer_bytes)
            hand_over();
        if (!buffer) {
            wanted(&buffer, &buffer_bytes, &(size_t){0});
            used_bytes = 0;
        }
        memcpy(buffer + used_bytes, &line->kernel, sizeof(line->kernel));
        used_bytes += sizeof(line->kernel);
    }
    if (flag == PTI_FLUSH_FORCED)
        hand_over();
    pthread_mutex_unlock(&lock);
    return PTI_SUCCESS;
}

unsigned cuptiActivityEnable(unsigned kind)
{
    enabled_kinds |= 1U << kind;
    return PTI_SUCCESS;
}

unsigned cuptiActivityDisable(unsigned kind)
{
    cuptiActivityFlushAll(0);
    enabled_kinds &= ~(1U << kind);
    return PTI_SUCCESS;
}

unsigned cuptiActivityGetNextRecord(uint8_t *start, size_t valid_bytes, void **record)
{
    *record = *record ? (uint8_t *)*record + sizeof(struct pti_kernel) : start;
    return (uint8_t *)*record < start + valid_bytes ? PTI_SUCCESS : MAX_LIMIT_REACHED;
}

unsigned cuptiPmSamplingEnable(struct pti_enable *call)
{
    const char *refusal = getenv("STANDIN_REFUSAL");
    call->sampler = &samples[call->device];
    samples[call->device].stopped = false;
    return refusal ? (unsigned)strtoul(refusal, NULL, 10) : PTI_SUCCESS;
}

/* CUPTI 13.0 answers so on an H200. */
unsigned cuptiPmSamplingStart(struct pti_object *call)
{
    return ((struct lines *)call->object)->stopped ? UNKNOWN_ERROR : PTI_SUCCESS;
}

unsigned cuptiPmSamplingDecodeData(struct pti_decode *call)
{
    static bool has_overflowed;
    struct lines *lines = call->sampler;
    struct image *image = (void *)call->image;
    *image = (struct image){0, lines->items ? lines->items + lines->next : NULL};
    while (image->count < IMAGE_SAMPLES && !lines->stopped && next_ended(lines))
        image->count++;
    call->stop_reason = image->count == IMAGE_SAMPLES ? PTI_IMAGE_FULL : END_OF_RECORDS;
    call->overflow = getenv("STANDIN_OVERFLOW") && !has_overflowed;
    has_overflowed = true;
    return PTI_SUCCESS;
}

unsigned cuptiPmSamplingCounterDataGetSampleInfo(struct pti_sample *call)
{
    const struct line *line = &((const struct image *)call->image)->lines[call->index];
    call->start = line->start;
    call->end = line->end;
    return PTI_SUCCESS;
}

static bool is_missing(const char *metric)
{
    return getenv("STANDIN_CUPTI_12_6") && strstr(metric, "dram__bytes");
}

unsigned cuptiProfilerHostGetMetricProperties(struct pti_metric *call)
{
    return is_missing(call->name) ? INVALID_METRIC_NAME : PTI_SUCCESS;
}

unsigned cuptiProfilerHostConfigAddMetrics(struct pti_metrics *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (is_missing(call->names[i]))
            return INVALID_PARAMETER;
    return PTI_SUCCESS;
}

unsigned cuptiPmSamplingSetConfig(struct pti_setup *call)
{
    bool is_too_new = getenv("STANDIN_CUPTI_12_6") && call->size != PTI_SIZE(pti_setup, trigger);
    return is_too_new ? INVALID_PARAMETER : PTI_SUCCESS;
}

unsigned cuptiProfilerHostEvaluateToGpuValues(struct pti_evaluate *call)
{
    static const char *const parts[METRICS] = {
        "dram__bytes",   "pipe_tensor", "pipe_fma", "pipe_fp64", "inst_executed_realtime",
        "cycles_elapsed"};
    const struct line *line = &((const struct image *)call->image)->lines[call->index];
    for (size_t i = 0; i < call->count; i++) {
        for (size_t part = 0; part < METRICS; part++)
            if (strstr(call->names[i], parts[part]))
                call->values[i] = line->values[part];
        if (strcmp(call->names[i], "dram__cycles_active.avg") == 0)
            call->values[i] = line->values[0] / H200_MEMORY_CYCLE_BYTES;
    }
    return PTI_SUCCESS;
}

/* clang-format off */
#define SUCCEED(name, effect, ...) unsigned name(__VA_ARGS__) { effect; return PTI_SUCCESS; }
SUCCEED(cuptiUnsubscribe, subscriber = NULL, void *handle)
SUCCEED(cuptiGetDeviceId, *device = 0, void *context, uint32_t *device)
SUCCEED(cuptiEnableCallback, , uint32_t enable, void *handle, unsigned domain, uint32_t id)
SUCCEED(cuptiActivityGetNumDroppedRecords, *dropped = 0, void *context, uint32_t stream, size_t *dropped)
SUCCEED(cuptiActivitySetAttribute, , unsigned attribute, size_t *bytes, void *value)
SUCCEED(cuptiProfilerInitialize, , struct pti_plain *call)
SUCCEED(cuptiDeviceGetChipName, call->name = "GH100", struct pti_chip *call)
SUCCEED(cuptiProfilerHostInitialize, call->host = &work, struct pti_host *call)
SUCCEED(cuptiProfilerHostDeinitialize, , struct pti_object *call)
SUCCEED(cuptiProfilerHostGetConfigImageSize, call->bytes = 1, struct pti_config *call)
SUCCEED(cuptiProfilerHostGetConfigImage, , struct pti_config *call)
SUCCEED(cuptiPmSamplingDisable, , struct pti_object *call)
SUCCEED(cuptiPmSamplingStop, ((struct lines *)call->object)->stopped = true, struct pti_object *call)
SUCCEED(cuptiPmSamplingGetCounterDataSize, call->bytes = sizeof(struct image), struct pti_image_size *call)
SUCCEED(cuptiPmSamplingCounterDataImageInitialize, , struct pti_image *call)
SUCCEED(cuptiPmSamplingGetCounterDataInfo, call->completed = ((const struct image *)call->image)->count, struct pti_image_info *call)
/* clang-format on */
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
