/* Rows from workloads: steady for the ordinary cores, burst and sustained for the tensor cores. */
#include "base/stats.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/workload.h"
#include "os/clock.h"

/* In samples of the effort, each 2 ms. */
#define LAUNCH_SAMPLES 2.5
#define WARM_UP_SAMPLES 5
#define REST_SAMPLES 50 /* after only 5, a burst can be a tenth slower */
#define REST_SAMPLES_LEAST 2.5
#define SUSTAINED_WINDOW_SAMPLES 22.5 /* and about a tenth more as the clock falls */

#define BURST_LAUNCHES 5
#define SUSTAINED_WINDOWS 20

static struct workload *kept_workload(struct bench *bench, const char *id, struct error *error)
{
    for (size_t i = 0; i < bench->workload_count; i++)
        if (text_equal(bench->workloads[i]->request.id, id))
            return bench->workloads[i];

    struct workload_request request = {
        .id = id, .launch_s = LAUNCH_SAMPLES * bench->effort.sample_s, .path = bench->tensor_path};
    struct workload *workload =
        workload_open(bench->session, bench->device, &request, bench->pool, error);
    if (workload)
        POOL_PUSH(bench->pool, bench->workloads, bench->workload_count, workload);
    return workload;
}

static bool succeed(struct measurement *row, const struct workload *workload, double run_s,
                    double clock_hz)
{
    facts_set_number(&row->conditions, CONDITION_CLOCK, clock_hz, NULL);
    if (workload->session->capability)
        facts_set_text(&row->conditions, CONDITION_INSTRUCTION, workload->instruction, NULL);
    if (workload->lower_bound)
        facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    measurement_succeed(row, workload->work / run_s);
    return true;
}

static bool measure_workload(struct bench *bench, struct measurement *row, struct error *error)
{
    struct workload *workload = kept_workload(bench, row->id, error);
    if (!workload)
        return false;

    struct work work = work_of_launch(bench->session, &workload->launch);
    double peak = device_peak(bench->device, measurement_kind(row->id)->peak_id), clock_hz;
    return bench_warm_up(bench, &work, WARM_UP_SAMPLES, workload->work / peak, error) &&
           workload_check(workload, error) && bench_sample(bench, &work, row, error) &&
           workload_clock(workload, &clock_hz, error) && workload_check(workload, error) &&
           succeed(row, workload, work.timing.run_s, clock_hz);
}

/* Times `count` windows with no rest between them, and gives the medians. */
static bool time_windows(struct bench *bench, struct workload *workload, size_t count, size_t runs,
                         struct timing *timing, double *clock_hz, struct error *error)
{
    struct work work = work_of_launch(bench->session, &workload->launch);
    double times_s[SUSTAINED_WINDOWS], clocks_hz[SUSTAINED_WINDOWS];
    size_t clock_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!may_go_on(bench->open.job, error) || !time_runs(&work, runs, &times_s[i], error) ||
            !workload_clock(workload, &clocks_hz[clock_count], error))
            return false;
        clock_count += known(clocks_hz[clock_count]);
    }
    *timing = (struct timing){stats_median(times_s, count), stats_spread(times_s, count), count};
    *clock_hz = stats_median(clocks_hz, clock_count);
    return true;
}

static bool measure_burst(struct bench *bench, struct measurement *row, struct error *error)
{
    struct workload *workload = kept_workload(bench, row->id, error);
    if (!workload)
        return false;

    struct timing timing;
    double clock_hz, sample_s = bench->effort.sample_s;
    double rested_s = clock_now_s() - bench->loaded_until_s;
    clock_sleep_s(fmax(REST_SAMPLES * sample_s - rested_s, REST_SAMPLES_LEAST * sample_s));
    telemetry_begin(bench->open.telemetry, false);
    bool timed = time_windows(bench, workload, BURST_LAUNCHES, 1, &timing, &clock_hz, error);
    telemetry_end(bench->open.telemetry, &row->conditions);
    if (!timed || !workload_check(workload, error))
        return false;
    bench_note_timing(row, &timing);
    return succeed(row, workload, timing.run_s, clock_hz);
}

bool wants_sustained(const struct device *device, const struct measurement *row, bool every)
{
    return row->status == STATUS_OK && measurement_kind(row->id)->uses_tensor_cores &&
           (every || text_equal(row->id, workload_main_tensor(device)));
}

bool measure_sustained(struct bench *bench, struct measurement *row, struct error *error)
{
    struct workload *workload = kept_workload(bench, row->id, error);
    if (!workload)
        return false;

    struct facts sensors = {.pool = bench->pool};
    struct timing timing;
    double clock_hz, window_s = SUSTAINED_WINDOW_SAMPLES * bench->effort.sample_s;
    size_t runs = (size_t)fmax(round(window_s * row->value / workload->work), 1);
    telemetry_begin(bench->open.telemetry, bench->uses_host);
    bool timed = time_windows(bench, workload, SUSTAINED_WINDOWS, runs, &timing, &clock_hz, error);
    telemetry_end(bench->open.telemetry, &sensors);
    if (!timed || !workload_check(workload, error))
        return false;

    row->sustained = workload->work / timing.run_s;
    facts_set_number(&row->conditions, CONDITION_SUSTAINED_CLOCK, clock_hz, NULL);
    facts_set_number(&row->conditions, CONDITION_SUSTAINED_POWER,
                     facts_number(&sensors, CONDITION_POWER), NULL);
    return true;
}

const struct benchmark compute_benchmarks[] = {
    {KIND_COMPUTE_FP32, measure_workload, .traits = IN_CHECK},
    {KIND_COMPUTE_FP64, measure_workload, .traits = IN_CHECK},
    {KIND_COMPUTE_FP16, measure_workload, .traits = GPU_ONLY},
    {KIND_COMPUTE_INT32, measure_workload, .traits = 0},
    {KIND_COMPUTE_INT8, measure_workload, .traits = GPU_ONLY},
    {KIND_CACHE_SHARED, measure_workload, .traits = GPU_ONLY},
    {0},
};

const struct benchmark tensor_benchmarks[] = {
    {KIND_TENSOR_BF16, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_FP16, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_TF32, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_FP8, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_INT8, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_FP64, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_BF16, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_FP16, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_TF32, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_FP8, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_INT8, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_FP4, measure_burst, .traits = GPU_ONLY},
    {KIND_TENSOR_SPARSE_FP4, measure_burst, .traits = GPU_ONLY},
    {0},
};
