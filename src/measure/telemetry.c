#include "measure/telemetry.h"

#include <stdlib.h>

#include "base/stats.h"
#include "os/thread.h"
#include "vendor/vendor.h"

#define FIRST_INTERVAL_S 0.01
#define KEPT 64

enum { CLOCK, MEMORY_CLOCK, POWER, SERIES_COUNT };
static const char *const series_ids[] = {CONDITION_CLOCK_SAMPLED, CONDITION_MEMORY_CLOCK,
                                         CONDITION_POWER};

struct sensor_window {
    bool read_link;
    double series[SERIES_COUNT][KEPT];
    size_t count;
    double interval_s;
    double temperature_c, pcie_generation, pcie_width, processes;
    double replays_before;
    struct sensor_sample reasons; /* every throttle reason that was seen */
    bool seen_awake;
};

struct telemetry {
    struct gpu_handle device;
    struct sensor_window window; /* the thread's, while it runs */
    struct thread *thread;       /* NULL between windows */
    struct semaphore *stop;
};

struct telemetry *telemetry_open(const struct device *device)
{
    struct gpu_handle found;
    struct telemetry *telemetry =
        vendor_find(device, &found) ? calloc(1, sizeof(*telemetry)) : NULL;
    if (!telemetry)
        return NULL;

    telemetry->stop = semaphore_new(0);
    telemetry->device = found;
    return telemetry;
}

/* Drops every other sample and slows down, so that those kept still span the window evenly. */
static void thin_out(struct sensor_window *window)
{
    window->count /= 2;
    window->interval_s *= 2;
    for (size_t series = 0; series < SERIES_COUNT; series++)
        for (size_t i = 0; i < window->count; i++)
            window->series[series][i] = window->series[series][2 * i + 1];
}

static void take_sample(const struct gpu_handle *device, struct sensor_window *window)
{
    struct sensor_sample sample = device->vendor->sample(device, window->read_link);
    if (window->count == 0)
        window->processes = device->vendor->process_count(device);
    if (window->count == KEPT)
        thin_out(window);

    window->series[CLOCK][window->count] = sample.clock_hz;
    window->series[MEMORY_CLOCK][window->count] = sample.memory_clock_hz;
    window->series[POWER][window->count] = sample.power_w;
    window->count++;

    /* fmax passes over an unknown. */
    window->temperature_c = fmax(window->temperature_c, sample.temperature_c);
    window->pcie_generation = fmax(window->pcie_generation, sample.pcie_generation);
    window->pcie_width = fmax(window->pcie_width, sample.pcie_width);
    bool idle = false;
    for (size_t i = 0; i < THROTTLE_SLOTS; i++) {
        idle |= text_equal(sample.throttle[i], THROTTLE_IDLE);
        if (sample.throttle[i])
            window->reasons.throttle[i] = sample.throttle[i];
    }
    window->reasons.throttle_known |= sample.throttle_known;
    window->seen_awake |= sample.throttle_known && !idle;
}

static void *sample_until_stopped(void *argument)
{
    struct telemetry *telemetry = argument;
    do
        take_sample(&telemetry->device, &telemetry->window);
    while (!semaphore_take_within(telemetry->stop, telemetry->window.interval_s));
    return NULL;
}

static void stop(struct telemetry *telemetry)
{
    if (!telemetry->thread)
        return;
    semaphore_give(telemetry->stop);
    thread_join(telemetry->thread);
    telemetry->thread = NULL;
}

void telemetry_close(struct telemetry *telemetry)
{
    if (!telemetry)
        return;
    stop(telemetry);
    semaphore_free(telemetry->stop);
    free(telemetry);
}

void telemetry_begin(struct telemetry *telemetry, bool read_link)
{
    if (!telemetry)
        return;
    stop(telemetry);
    telemetry->window = (struct sensor_window){
        .read_link = read_link,
        .interval_s = FIRST_INTERVAL_S,
        .temperature_c = UNKNOWN,
        .pcie_generation = UNKNOWN,
        .pcie_width = UNKNOWN,
        .processes = UNKNOWN,
        .replays_before =
            read_link ? telemetry->device.vendor->pcie_replays(&telemetry->device) : UNKNOWN,
    };
    telemetry->thread = thread_start(sample_until_stopped, telemetry);
}

static double median_of_known(const double *samples, size_t count)
{
    double values[KEPT];
    size_t value_count = 0;
    for (size_t i = 0; i < count; i++)
        if (known(samples[i]))
            values[value_count++] = samples[i];
    return stats_median(values, value_count);
}

void telemetry_end(struct telemetry *telemetry, struct facts *conditions)
{
    if (!telemetry)
        return;
    stop(telemetry);

    struct sensor_window *window = &telemetry->window;
    if (window->count == 0) /* a limit on threads */
        take_sample(&telemetry->device, window);

    for (size_t series = 0; series < SERIES_COUNT; series++)
        facts_set_number(conditions, series_ids[series],
                         median_of_known(window->series[series], window->count), NULL);
    facts_set_number(conditions, CONDITION_TEMPERATURE, window->temperature_c, NULL);
    facts_set_number(conditions, CONDITION_PCIE_GENERATION, window->pcie_generation, NULL);
    facts_set_number(conditions, CONDITION_PCIE_WIDTH, window->pcie_width, NULL);
    if (window->read_link) {
        double replays =
            telemetry->device.vendor->pcie_replays(&telemetry->device) - window->replays_before;
        if (replays >= 0) /* the counter can wrap */
            facts_set_number(conditions, CONDITION_NEW_PCIE_REPLAYS, replays, NULL);
    }

    /* One of them is this process. In a container the driver knows it by another id. */
    if (window->processes > 1)
        facts_set_number(conditions, CONDITION_OTHER_PROCESSES, window->processes - 1, NULL);

    /* A sample may fall between two launches. */
    for (size_t i = 0; window->seen_awake && i < THROTTLE_SLOTS; i++)
        if (text_equal(window->reasons.throttle[i], THROTTLE_IDLE))
            window->reasons.throttle[i] = NULL;
    sensor_sample_set_throttle(&window->reasons, conditions, NULL);
}

void telemetry_read_counters(struct telemetry *telemetry, struct facts *counters)
{
    if (telemetry)
        telemetry->device.vendor->read_counters(&telemetry->device, counters);
}
