/* The time of one load that must wait for the one before, and of one launch. */
#include "base/stats.h"
#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/curve.h"
#include "os/clock.h"

#define NODE_BYTES (CHASE_NODE_WORDS * sizeof(uint32_t))
#define STEPS_PER_S 2e6     /* of an effort's sample: 4,096 steps in all */
#define UNTIMED_MULTIPLE 16 /* more steps, where two launches must be subtracted */
#define CPU_MULTIPLE 4      /* a load from its L1 is hardly longer than a tick of its timer */
#define ENOUGH_STEPS_S 0.05 /* more would take a slow card towards a watchdog */
#define TOUCHING_GROUP_SIZE 1024
#define LAUNCH_SAMPLES 201

enum { ARGUMENT_STEPS = 2 };

/* A chase's kernel takes (out, timing, steps, ...). */
struct chase {
    struct launch launch;
    struct buffer out, timing;
    size_t nodes; /* 0 in shared memory */
};

static uint32_t end_of_chase(const struct chase *chase, uint32_t steps)
{
    if (!chase->nodes)
        return (uint32_t)((size_t)steps * (SHARED_STEP + 1) % SHARED_WORDS * sizeof(uint32_t));
    return shuffled(steps % chase->nodes, (unsigned)chase->nodes, bits_for(chase->nodes)) *
           CHASE_NODE_WORDS;
}

/* Gives the launch's time, and the kernel's own count of cycles and nanoseconds. */
static bool run_chase(struct session *session, struct chase *chase, uint32_t steps, double *run_s,
                      uint32_t counts[2], struct error *error)
{
    struct work work = work_of_launch(session, &chase->launch);
    uint32_t end = UINT32_MAX;
    counts[0] = counts[1] = 0;
    chase->launch.arguments[ARGUMENT_STEPS] = ARG_UINT(steps);
    return buffer_write(session, &chase->out, 0, &end, sizeof(end), error) &&
           buffer_write(session, &chase->timing, 0, counts, chase->timing.bytes, error) &&
           time_runs(&work, 1, run_s, error) &&
           buffer_read(session, &chase->timing, 0, counts, chase->timing.bytes, error) &&
           buffer_read(session, &chase->out, 0, &end, sizeof(end), error) &&
           (end == end_of_chase(chase, steps) ||
            fail(error, ERROR_WRONG_RESULTS, "a chain of loads ended in the wrong place"));
}

/* Where a kernel has no timer, a short chase is taken from a long one, which leaves the steps. */
static bool sample_by_difference(struct session *session, struct chase *chase, uint32_t steps,
                                 double short_s, double *step_s, struct error *error)
{
    uint32_t counts[2], more_steps = steps * UNTIMED_MULTIPLE;
    double long_s;
    do {
        if (!run_chase(session, chase, steps + more_steps, &long_s, counts, error))
            return false;
        *step_s = (long_s - short_s) / more_steps;
        more_steps *= 4;
    } while (long_s - short_s < fmin(short_s, ENOUGH_STEPS_S) && more_steps < UINT32_MAX / 8);
    return *step_s > 0 || fail(error, ERROR_FAILED, "the device's timer is too unsteady");
}

static bool sample_chase(struct bench *bench, struct chase *chase, double *step_s, double *cycles,
                         struct error *error)
{
    struct sampling sampling = bench_point_sampling(bench);
    uint32_t steps = (uint32_t)8 << bits_for((size_t)(bench->effort.sample_s * STEPS_PER_S / 8));
    steps *= bench->session->is_cpu ? CPU_MULTIPLE : 1;
    double times_s[SAMPLES_MAX], counted[SAMPLES_MAX];
    size_t counted_count = 0;

    for (size_t i = 0; i < sampling.samples; i++) {
        uint32_t counts[2];
        double run_s;
        if (!may_go_on(bench->open.job, error) ||
            !run_chase(bench->session, chase, steps, &run_s, counts, error))
            return false;
        times_s[i] = counts[1] * 1e-9 / steps;
        if (counts[0])
            counted[counted_count++] = (double)counts[0] / steps;
        if (!counts[1] &&
            !sample_by_difference(bench->session, chase, steps, run_s, &times_s[i], error))
            return false;
    }
    *step_s = stats_median(times_s, sampling.samples);
    *cycles = stats_median(counted, counted_count);
    return true;
}

static bool measure_chase(struct bench *bench, struct chase *chase, double *step_s, double *cycles,
                          struct error *error)
{
    struct session *session = bench->session;
    const struct backend *backend = session->backend;
    chase->launch.arguments[0] = ARG_BUFFER(&chase->out);
    chase->launch.arguments[1] = ARG_BUFFER(&chase->timing);
    bool measured =
        backend->allocate(session, MEMORY_DEVICE, 2 * sizeof(uint32_t), &chase->out, error) &&
        backend->allocate(session, MEMORY_DEVICE, 2 * sizeof(uint32_t), &chase->timing, error) &&
        sample_chase(bench, chase, step_s, cycles, error);
    buffer_release(session, &chase->out);
    buffer_release(session, &chase->timing);
    return measured;
}

static bool measure_point(struct bench *bench, size_t bytes, double *step_s, double *cycles,
                          struct error *error)
{
    struct session *session = bench->session;
    struct argument ring = ARG_BUFFER(&bench->arrays->c);
    size_t nodes = bytes / NODE_BYTES;
    struct launch link = launch_over(session, &hierarchy_program, "chase_link", nodes);
    SET_ARGUMENTS(&link, ring, ARG_UINT(nodes), ARG_UINT(bits_for(nodes)));

    struct chase chase = {
        .launch = {.program = &hierarchy_program,
                   .kernel = "chase_memory",
                   .groups = 1,
                   .group_size = session->capability ? TOUCHING_GROUP_SIZE : link.group_size,
                   LAUNCH_ARGUMENTS({0}, {0}, {0}, ring, ARG_UINT(nodes),
                                    ARG_UINT(bits_for(nodes)))},
        .nodes = nodes};
    return session->backend->launch(session, &link, error) &&
           measure_chase(bench, &chase, step_s, cycles, error);
}

static bool measure_cache_latency(struct bench *bench, struct measurement *row, struct error *error)
{
    return curve_measure(bench, CURVE_LATENCY, 4 * KIB, measure_point, row, error);
}

static bool measure_shared_latency(struct bench *bench, struct measurement *row,
                                   struct error *error)
{
    struct chase chase = {.launch =
                              launch_over(bench->session, &hierarchy_program, "chase_shared", 1)};
    double step_s, cycles;
    chase.launch.argument_count = ARGUMENT_STEPS + 1;
    if (!measure_chase(bench, &chase, &step_s, &cycles, error))
        return false;
    row->samples = (double)bench->effort.point_samples;
    facts_set_number(&row->conditions, CONDITION_CYCLES, cycles, NULL);
    measurement_succeed(row, step_s);
    return true;
}

static bool measure_launch_latency(struct bench *bench, struct measurement *row,
                                   struct error *error)
{
    struct session *session = bench->session;
    struct launch launch = {.program = &hierarchy_program,
                            .kernel = "launch_empty",
                            .groups = 1,
                            .group_size = 1,
                            LAUNCH_ARGUMENTS(ARG_BUFFER(&bench->tally), ARG_UINT(0))};
    double times_s[LAUNCH_SAMPLES];
    if (!tally_clear(bench, error))
        return false;

    for (size_t i = 0; i < LAUNCH_SAMPLES; i++) {
        /* The last one leaves a mark, to show that these launches do run. */
        launch.arguments[1] = ARG_UINT(i == LAUNCH_SAMPLES - 1);
        double start_s = clock_now_s();
        if (!session->backend->launch(session, &launch, error) ||
            !session->backend->finish(session, error))
            return false;
        times_s[i] = clock_now_s() - start_s;
    }
    if (!tally_check(bench, 1, error))
        return false;
    row->samples = LAUNCH_SAMPLES;
    row->spread = stats_spread(times_s, LAUNCH_SAMPLES);
    measurement_succeed(row, stats_median(times_s, LAUNCH_SAMPLES));
    return true;
}

const struct benchmark latency_benchmarks[] = {
    {KIND_LATENCY_SHARED, measure_shared_latency, .traits = GPU_ONLY},
    {KIND_LATENCY_CURVE, measure_cache_latency, .traits = 0},
    {KIND_LATENCY_L1, measure_cache_latency, .traits = 0},
    {KIND_LATENCY_L2, measure_cache_latency, .traits = 0},
    {KIND_LATENCY_L3, measure_cache_latency, .traits = CPU_ONLY},
    {KIND_LATENCY_MEMORY, measure_cache_latency, .traits = 0},
    {KIND_LATENCY_LAUNCH, measure_launch_latency, .traits = GPU_ONLY | ON_QUIET_HOST},
    {0},
};
