/* Hardware counters at a fixed interval, by CUPTI's PM sampling. No kernel is replayed. */
#include "inject.h"

#include <stdlib.h>

#define INTERVAL_NS 200000
#define INTERVAL_CYCLES 300000 /* about as long, for chips before GA10x, which have no timer */
#define HARDWARE_BUFFER_BYTES (16 * MIB)
#define IMAGE_SAMPLES 384
#define MOST_IMAGES_A_READ 32

/* Each takes some 100 µs of a core. The fit needs no unbroken run of them, so the rest are left. */
#define MOST_EVALUATIONS_A_READ 96

bool counters_wanted;

static size_t sampler_count;

static struct sampler {
    bool tried, running;
    void *host, *object;
    struct metrics metrics;
    uint8_t *config, *image;
    size_t config_bytes, image_bytes;
} samplers[MOST_GPUS];

#define TRY(call)                                                                                  \
    do {                                                                                           \
        unsigned refusal = (call);                                                                 \
        if (refusal != PTI_SUCCESS)                                                                \
            return refusal;                                                                        \
    } while (0)

#define ON_OBJECT(function, which)                                                                 \
    cupti.function(&(struct pti_object){PTI_SIZE(pti_object, object), .object = (which)})

static unsigned configure(struct sampler *sampler, uint32_t ordinal)
{
    struct pti_chip chip = {PTI_SIZE(pti_chip, name), .device = ordinal};
    TRY(cupti.cuptiDeviceGetChipName(&chip));
    struct pti_host host = {PTI_SIZE(pti_host, host), .type = PTI_PM_SAMPLING, .chip = chip.name};
    TRY(cupti.cuptiProfilerHostInitialize(&host));
    sampler->host = host.host;

    sampler->metrics =
        metrics_choose(host.host, chip.name ? chip.name : "", trace_memory_bus_bits(ordinal));
    /* Each call of this would take a pass of its own. */
    TRY(cupti.cuptiProfilerHostConfigAddMetrics(
        &(struct pti_metrics){PTI_SIZE(pti_metrics, count), NULL, host.host, sampler->metrics.names,
                              sampler->metrics.count}));

    struct pti_config config = {PTI_SIZE(pti_config, bytes), .host = host.host};
    TRY(cupti.cuptiProfilerHostGetConfigImageSize(&config));
    sampler->config_bytes = config.bytes;
    sampler->config = config.image = calloc(1, config.bytes);
    config.size = PTI_SIZE(pti_config, image);
    return config.image ? cupti.cuptiProfilerHostGetConfigImage(&config) : PTI_OUT_OF_MEMORY;
}

static unsigned start(struct sampler *sampler, uint32_t ordinal)
{
    TRY(cupti.cuptiProfilerInitialize(&(struct pti_plain){PTI_SIZE(pti_plain, reserved), NULL}));
    struct pti_enable enable = {PTI_SIZE(pti_enable, sampler), .device = ordinal};
    TRY(cupti.cuptiPmSamplingEnable(&enable));
    sampler->object = enable.sampler;
    TRY(configure(sampler, ordinal));

    /* CUPTI 12.6 refuses the size of later releases, which have one member more. */
    struct pti_setup setup = {PTI_SIZE(pti_setup, trigger),
                              .sampler = sampler->object,
                              .config_bytes = sampler->config_bytes,
                              .config = sampler->config,
                              .buffer_bytes = HARDWARE_BUFFER_BYTES,
                              .interval = INTERVAL_NS,
                              .trigger = PTI_TRIGGER_TIME};
    if (cupti.cuptiPmSamplingSetConfig(&setup) != PTI_SUCCESS) {
        setup.interval = INTERVAL_CYCLES;
        setup.trigger = PTI_TRIGGER_CYCLES;
        TRY(cupti.cuptiPmSamplingSetConfig(&setup));
    }

    struct pti_image_size size = {PTI_SIZE(pti_image_size, bytes), .sampler = sampler->object,
                                  .names = sampler->metrics.names, .count = sampler->metrics.count,
                                  .samples = IMAGE_SAMPLES};
    TRY(cupti.cuptiPmSamplingGetCounterDataSize(&size));
    sampler->image_bytes = size.bytes;
    sampler->image = calloc(1, size.bytes);
    return sampler->image ? ON_OBJECT(cuptiPmSamplingStart, sampler->object) : PTI_OUT_OF_MEMORY;
}

static void release(struct sampler *sampler)
{
    if (sampler->object)
        ON_OBJECT(cuptiPmSamplingDisable, sampler->object);
    if (sampler->host)
        ON_OBJECT(cuptiProfilerHostDeinitialize, sampler->host);
    free(sampler->config);
    free(sampler->image);
    *sampler = (struct sampler){.tried = true};
}

void counters_start(uint32_t ordinal)
{
    if (ordinal >= MOST_GPUS || samplers[ordinal].tried)
        return;
    struct sampler *sampler = &samplers[ordinal];
    sampler->tried = true;
    if (!counters_wanted || !cupti_has_counters) {
        channel_put_status(counters_wanted ? INJECT_COUNTERS_TOO_OLD : INJECT_COUNTERS_UNWANTED, 0);
        return;
    }

    cupti_load_counter_library();
    unsigned status = start(sampler, ordinal);
    sampler->running = status == PTI_SUCCESS;
    sampler_count += sampler->running;
    if (!sampler->running) {
        release(sampler);
        channel_put_status(INJECT_COUNTERS_REFUSED, status);
    }
}

static unsigned put_sample(const struct sampler *sampler, size_t index)
{
    double values[COUNTER_COUNT];
    struct pti_sample times = {PTI_SIZE(pti_sample, end), .sampler = sampler->object,
                               .image = sampler->image, .bytes = sampler->image_bytes,
                               .index = index};
    TRY(cupti.cuptiPmSamplingCounterDataGetSampleInfo(&times));
    TRY(cupti.cuptiProfilerHostEvaluateToGpuValues(&(struct pti_evaluate){
        PTI_SIZE(pti_evaluate, values), NULL, sampler->host, sampler->image, sampler->image_bytes,
        index, sampler->metrics.names, sampler->metrics.count, values}));

    struct sample_record sample = {HEAD_OF(sample_record, RECORD_SAMPLE, sampler - samplers),
                                   .start_ns = from_cupti_ns(times.start),
                                   .end_ns = from_cupti_ns(times.end)};
    metrics_to_amounts(&sampler->metrics, values, sample.amounts);
    channel_put(&sample);
    return PTI_SUCCESS;
}

static unsigned read_image(struct sampler *sampler, bool *more)
{
    struct pti_decode decode = {PTI_SIZE(pti_decode, overflow), .sampler = sampler->object,
                                .image = sampler->image, .bytes = sampler->image_bytes};
    struct pti_image_info info = {PTI_SIZE(pti_image_info, completed), .image = sampler->image,
                                  .bytes = sampler->image_bytes};
    TRY(cupti.cuptiPmSamplingCounterDataImageInitialize(&(struct pti_image){
        PTI_SIZE(pti_image, image), NULL, sampler->object, sampler->image_bytes, sampler->image}));
    TRY(cupti.cuptiPmSamplingDecodeData(&decode));
    TRY(cupti.cuptiPmSamplingGetCounterDataInfo(&info));

    *more = decode.stop_reason == PTI_IMAGE_FULL;
    size_t count = min_size(info.completed, MOST_EVALUATIONS_A_READ / sampler_count);
    for (size_t i = 0; i < count; i++)
        TRY(put_sample(sampler, i * info.completed / count));
    return decode.overflow ? PTI_OUT_OF_MEMORY : PTI_SUCCESS;
}

static unsigned read_all(struct sampler *sampler)
{
    bool more = true;
    for (int i = 0; more && i < MOST_IMAGES_A_READ; i++)
        TRY(read_image(sampler, &more));
    return PTI_SUCCESS;
}

static void stop(struct sampler *sampler)
{
    ON_OBJECT(cuptiPmSamplingStop, sampler->object);
    read_all(sampler);
    release(sampler);
    sampler_count--;
}

void counters_read(void)
{
    for (struct sampler *sampler = samplers; sampler < samplers + MOST_GPUS; sampler++) {
        /*
         * The hardware's buffer overflows while the program is suspended. A sampler that was
         * stopped refuses to start again, so counters_start makes a new one.
         */
        if (sampler->running && read_all(sampler) == PTI_OUT_OF_MEMORY) {
            stop(sampler);
            sampler->tried = false;
        }
    }
}

void counters_stop(void)
{
    for (struct sampler *sampler = samplers; sampler < samplers + MOST_GPUS; sampler++)
        if (sampler->running)
            stop(sampler);
}
