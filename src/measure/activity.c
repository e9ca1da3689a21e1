#include "measure/activity.h"

#include "base/units.h"
#include "model/kinds.h"
#include "os/clock.h"

#define STEP "reading the sensors"
#define AWAKE_S 0.02      /* how often it looks whether it must stop */
#define PUBLISH_S 10.0    /* in case the driver hangs later */
#define WORKING 0.10      /* under this utilisation, a low clock costs nothing */
#define LASTING 0.10      /* of the busy time, for a throttle reason to be more than a flicker */
#define SILENT_READINGS 3 /* in a row, from a GPU that used to answer */

enum { CLOCK = ACTIVITY_COUNT, POWER, BUSY_CLOCK, SUM_COUNT };

static const char *const condition_ids[] = {
    [ACTIVITY_SM] = CONDITION_SM_SHARE,
    [ACTIVITY_OCCUPANCY] = CONDITION_OCCUPANCY,
    [ACTIVITY_TENSOR] = CONDITION_TENSOR_SHARE,
    [ACTIVITY_FP32] = CONDITION_FP32_SHARE,
    [ACTIVITY_FP64] = CONDITION_FP64_SHARE,
    [ACTIVITY_INTEGER] = CONDITION_INTEGER_SHARE,
    [ACTIVITY_MEMORY] = CONDITION_MEMORY_SHARE,
    [ACTIVITY_MEMORY_BUSY] = CONDITION_MEMORY_BUSY,
    [ACTIVITY_PCIE_IN] = CONDITION_PCIE_IN,
    [ACTIVITY_PCIE_OUT] = CONDITION_PCIE_OUT,
    [ACTIVITY_NVLINK_IN] = CONDITION_NVLINK_IN,
    [ACTIVITY_NVLINK_OUT] = CONDITION_NVLINK_OUT,
    [POWER] = CONDITION_POWER,
};

/* Readings, summed over their time. Two are joined by adding them. */
struct span {
    double end_s, seconds;
    double sums[SUM_COUNT], known_s[SUM_COUNT];
    double temperature_c;
};

struct sampled_gpu {
    struct gpu_handle handle;
    struct activity_meter meter;
    struct span spans[ACTIVITY_MOST_POINTS];
    size_t readings, readings_a_span;
    int silent_readings;
    bool has_answered;
    struct sensor_sample seen; /* every throttle reason */
    double working_s, throttled_s[THROTTLE_SLOTS];
    double most_processes;
};

static void join(struct span *span, const struct span *later)
{
    span->temperature_c = fmax(span->seconds ? span->temperature_c : UNKNOWN, later->temperature_c);
    span->end_s = later->end_s;
    span->seconds += later->seconds;
    for (size_t i = 0; i < SUM_COUNT; i++) {
        span->sums[i] += later->sums[i];
        span->known_s[i] += later->known_s[i];
    }
}

static double mean(const struct span *span, size_t figure)
{
    return span->known_s[figure] > 0 ? span->sums[figure] / span->known_s[figure] : UNKNOWN;
}

static struct span *current_span(struct sampled_gpu *gpu)
{
    if (gpu->readings == ACTIVITY_MOST_POINTS * gpu->readings_a_span) {
        for (size_t i = 0; i < ACTIVITY_MOST_POINTS / 2; i++) {
            gpu->spans[i] = gpu->spans[2 * i];
            join(&gpu->spans[i], &gpu->spans[2 * i + 1]);
        }
        memset(gpu->spans + ACTIVITY_MOST_POINTS / 2, 0, sizeof(gpu->spans) / 2);
        gpu->readings_a_span *= 2;
    }
    return &gpu->spans[gpu->readings++ / gpu->readings_a_span];
}

static void keep(struct sampled_gpu *gpu, const struct activity_reading *reading, double seconds)
{
    const struct sensor_sample *sensors = &reading->sensors;
    bool working = reading->figures[ACTIVITY_BUSY] >= WORKING;
    double values[SUM_COUNT] = {[CLOCK] = sensors->clock_hz,
                                [POWER] = sensors->power_w,
                                [BUSY_CLOCK] = working ? sensors->clock_hz : UNKNOWN};
    memcpy(values, reading->figures, sizeof(reading->figures));

    struct span span = {reading->time_s, seconds, .temperature_c = sensors->temperature_c};
    bool answered = known(sensors->temperature_c);
    for (size_t i = 0; i < SUM_COUNT; i++) {
        span.sums[i] = known_or(values[i], 0) * seconds;
        span.known_s[i] = known(values[i]) ? seconds : 0;
        answered |= known(values[i]);
    }
    join(current_span(gpu), &span);
    gpu->silent_readings = answered ? 0 : gpu->silent_readings + 1;
    gpu->has_answered |= answered;

    gpu->working_s += working ? seconds : 0;
    gpu->seen.throttle_known |= sensors->throttle_known;
    for (size_t i = 0; i < THROTTLE_SLOTS; i++) {
        if (sensors->throttle[i]) {
            gpu->seen.throttle[i] = sensors->throttle[i];
            gpu->throttled_s[i] += working ? seconds : 0;
        }
    }
}

static void read_gpu(struct sampled_gpu *gpu, struct activity_reading *reading)
{
    const struct vendor *vendor = gpu->handle.vendor;
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        reading->figures[i] = UNKNOWN;
    if (vendor->activity)
        vendor->activity(&gpu->handle, &gpu->meter, reading->figures);
    else
        reading->figures[ACTIVITY_BUSY] = vendor->utilization(&gpu->handle);
    reading->sensors = vendor->sample(&gpu->handle, false);
    gpu->most_processes = fmax(gpu->most_processes, vendor->process_count(&gpu->handle));
}

static void set_means(const struct span *span, size_t clock, struct facts *conditions)
{
    for (size_t i = 0; i < ARRAY_SIZE(condition_ids); i++)
        if (condition_ids[i])
            facts_set_number(conditions, condition_ids[i], mean(span, i), NULL);
    facts_set_number(conditions, CONDITION_CLOCK_SAMPLED, mean(span, clock), NULL);
    facts_set_number(conditions, CONDITION_TEMPERATURE, span->temperature_c, NULL);
}

/* The hardware's emergency brakes count even if they were pulled once, or at idle. */
static void set_throttle(const struct sampled_gpu *gpu, struct facts *conditions)
{
    struct sensor_sample held = gpu->seen;
    for (size_t i = 0; i < THROTTLE_SLOTS; i++) {
        const char *reason = held.throttle[i];
        bool lasted =
            gpu->throttled_s[i] > LASTING * gpu->working_s && !text_equal(reason, THROTTLE_IDLE);
        if (!lasted && !text_equal(reason, THROTTLE_POWER_BRAKE) &&
            !text_equal(reason, THROTTLE_HARDWARE_THERMAL))
            held.throttle[i] = NULL;
    }
    sensor_sample_set_throttle(&held, conditions, NULL);
}

static void fill_row(const struct sampled_gpu *gpu, struct measurement *row)
{
    struct span whole = {0};
    row->x_label = "time";
    row->x_unit = UNIT_SECONDS;
    for (size_t i = 0; i < ACTIVITY_MOST_POINTS && gpu->spans[i].seconds > 0; i++) {
        const struct span *span = &gpu->spans[i];
        set_means(span, CLOCK,
                  &measurement_add_point(row, span->end_s, mean(span, ACTIVITY_BUSY))->conditions);
        join(&whole, span);
    }
    if (known(mean(&whole, ACTIVITY_BUSY)))
        measurement_succeed(row, mean(&whole, ACTIVITY_BUSY));
    else
        measurement_give_up(row, STATUS_UNSUPPORTED, "the driver gives no utilisation for it");
    row->samples = (double)gpu->readings;
    set_means(&whole, BUSY_CLOCK, &row->conditions);
    set_throttle(gpu, &row->conditions);
    facts_set_number(&row->conditions, CONDITION_PROCESSES, gpu->most_processes, NULL);
    facts_set_number(&row->conditions, CONDITION_WATCHED, whole.seconds, NULL);
}

/* From a copy, since the job's own pool would grow with each time. */
static void publish(struct job *job, const struct sampled_gpu *gpus,
                    const struct activity_reading *readings)
{
    struct job sender = *job;
    sender.report = report_new(job->report->command);
    for (size_t i = 0; i < job->device_count; i++) {
        struct device *device = report_add_device_copy(sender.report, job->devices[i]);
        struct measurement *row = measurements_add(&device->measurements, KIND_ACTIVITY);
        row->tool = TOOL_GPUGAUGE;
        if (readings[i].absent)
            measurement_give_up(row, STATUS_UNSUPPORTED, "%s", readings[i].absent);
        else if (!gpus[i].readings)
            measurement_give_up(row, STATUS_SKIPPED, "it ended before the first sample");
        else
            fill_row(&gpus[i], row);
    }
    job_publish(&sender);
    report_free(sender.report);
}

/* Returns whether any has sensors. The first reading only starts the counters. */
static bool open_gpus(struct job *job, struct sampled_gpu *gpus, struct activity_reading *readings)
{
    bool any = false;
    for (size_t i = 0; i < job->device_count; i++) {
        gpus[i].readings_a_span = 1;
        gpus[i].most_processes = UNKNOWN;
        if (vendor_find(job->devices[i], &gpus[i].handle))
            read_gpu(&gpus[i], &readings[i]);
        else
            readings[i].absent = "its sensors cannot be read here";
        any |= !readings[i].absent;
    }
    return any;
}

static bool wait_until(struct job *job, double due_s)
{
    for (double now_s; !job_cancelled(job); clock_sleep_s(fmin(due_s - now_s, AWAKE_S)))
        if ((now_s = clock_now_s()) >= due_s)
            return true;
    return false;
}

bool activity_sample(struct job *job, activity_observer *observer, struct error *error)
{
    const struct run_request *request = job->request;
    struct pool *pool = job->report->pool;
    struct sampled_gpu *gpus = pool_alloc(pool, job->device_count * sizeof(*gpus));
    struct activity_reading *readings = pool_alloc(pool, job->device_count * sizeof(*readings));
    const struct device *lost = NULL;

    job_step(job, STEP, NULL, UNKNOWN);
    bool going = open_gpus(job, gpus, readings);
    double last_s = clock_now_s(), published_s = last_s;
    double origin_s = request->activity_origin_s > 0 ? request->activity_origin_s : last_s;
    double end_s = request->activity_s > 0 ? last_s + request->activity_s : INFINITY;
    double interval_s = fmax(request->activity_interval_s, ACTIVITY_SHORTEST_S);

    while (going && !lost &&
           wait_until(job, fmax(fmin(last_s + interval_s, end_s), last_s + ACTIVITY_SHORTEST_S))) {
        double now_s = clock_now_s();
        for (size_t i = 0; i < job->device_count && !job_cancelled(job); i++) {
            readings[i].time_s = now_s - origin_s;
            if (readings[i].absent)
                continue;
            read_gpu(&gpus[i], &readings[i]);
            keep(&gpus[i], &readings[i], now_s - last_s);
            if (gpus[i].has_answered && gpus[i].silent_readings >= SILENT_READINGS)
                lost = job->devices[i];
        }
        if (observer && !job_cancelled(job))
            observer(job, readings);
        if (now_s - published_s >= PUBLISH_S) {
            publish(job, gpus, readings);
            published_s = now_s;
        }
        last_s = now_s;
        going = now_s < end_s - ACTIVITY_SHORTEST_S / 2;
    }

    publish(job, gpus, readings);
    for (size_t i = 0; i < job->device_count; i++)
        if (!readings[i].absent && gpus[i].handle.vendor->activity_end)
            gpus[i].handle.vendor->activity_end(&gpus[i].meter);
    return !lost || fail(error, ERROR_DEVICE_LOST, "The sensors of %s stopped answering", lost->id);
}

bool activity_job(struct job *job, struct error *error)
{
    return activity_sample(job, NULL, error);
}
