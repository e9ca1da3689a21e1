/* The rate at which all units together read one working set, over and over. */
#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/curve.h"

#define GROUP_TURNS_LEAST 4
#define GROUP_TURNS_MOST 16
#define LAP_GROUPS_LEAST 32
#define GROUPS_MAX_NARROW_GRID 65535
#define GROUPS_MAX (1 << 24)
#define GROWTH_MAX 64

/* Cores that share no cache would each keep their own part of the set, so each reads this much. */
#define CPU_LAP_BYTES_MAX (64 * MIB)

static struct launch reading(const struct session *session)
{
    return launch_over(session, &hierarchy_program, "cache_read",
                       session->units * session->items_per_unit);
}

static size_t tile_bytes(const struct session *session)
{
    return reading(session).group_size * CACHE_LOADS * VECTOR_BYTES;
}

/* Longer groups cost less to start, but would blur the curve where a level of cache ends. */
static size_t group_turns(const struct session *session, size_t bytes)
{
    size_t turns = min_size(bytes / tile_bytes(session) / LAP_GROUPS_LEAST, GROUP_TURNS_MOST);
    return bytes > session->cache_bytes / 2 ? GROUP_TURNS_LEAST
                                            : max_size(turns, GROUP_TURNS_LEAST);
}

/*
 * Shapes a launch that reads about `wanted_bytes`, and returns what it does read.
 *
 * A CPU's threads each go round and round. On a GPU such groups catch up with each other and share
 * what they load, which showed twice the rate of memory on an H200. So there each group reads a
 * little and ends, and the next one goes on from there.
 */
static double shape(struct bench *bench, size_t bytes, double wanted_bytes, struct launch *launch)
{
    const struct session *session = bench->session;
    size_t tiles = bytes / tile_bytes(session);
    size_t turns = group_turns(session, bytes);
    size_t wanted_tiles = max_size((size_t)wanted_bytes / tile_bytes(session), tiles);
    size_t lap_groups = (tiles + turns - 1) / turns;

    *launch = reading(session);
    if (session->is_cpu) {
        lap_groups = launch->groups;
        turns = (wanted_tiles + lap_groups - 1) / lap_groups;
        if (session->is_native)
            turns = max_size(turns, min_size(bytes, CPU_LAP_BYTES_MAX) / tile_bytes(session));
    } else {
        size_t most = session->capability >= 30 ? GROUPS_MAX : GROUPS_MAX_NARROW_GRID;
        size_t groups = min_size(max_size(wanted_tiles / turns, launch->groups), most);
        launch->groups = max_size(groups / lap_groups, 1) * lap_groups;
    }
    SET_ARGUMENTS(launch, ARG_BUFFER(&bench->arrays->a), ARG_BUFFER(&bench->tally),
                  ARG_UINT(bytes / VECTOR_BYTES), ARG_UINT(SEED_A), ARG_UINT(turns),
                  ARG_UINT(lap_groups), ARG_UINT((tiles << CACHE_SPACING_BITS) / lap_groups));
    return (double)(launch->groups * turns * tile_bytes(session));
}

static bool size_by_trial(struct bench *bench, size_t bytes, struct launch *launch,
                          double *read_bytes, struct error *error)
{
    struct work work = work_of_launch(bench->session, launch);
    double before_bytes, run_s;
    *read_bytes = shape(bench, bytes, MIB, launch);
    if (!tally_clear(bench, error))
        return false;
    do {
        if (!time_runs(&work, 1, &run_s, error))
            return false;
        before_bytes = *read_bytes;
        double growth = fmin(bench->effort.sample_s / run_s, GROWTH_MAX);
        *read_bytes = shape(bench, bytes, *read_bytes * growth, launch);
    } while (*read_bytes > 2 * before_bytes);
    return true;
}

static bool measure_point(struct bench *bench, size_t bytes, double *rate, double *cycles,
                          struct error *error)
{
    struct launch launch = {0};
    struct work work = work_of_launch(bench->session, &launch);
    double read_bytes;

    /* A GPU's points lie so close that the rate of the one before sizes the launch. */
    if (known(*rate) && !bench->session->is_cpu) {
        read_bytes = shape(bench, bytes, *rate * bench->effort.sample_s, &launch);
        work.warm_run_s = read_bytes / *rate;
    } else if (!size_by_trial(bench, bytes, &launch, &read_bytes, error)) {
        return false;
    }

    if (!tally_clear(bench, error) || !bench_sample_point(bench, &work, error))
        return false;
    *rate = read_bytes / work.timing.run_s;
    *cycles = UNKNOWN;
    return tally_check(bench, work.runs * launch.groups, error);
}

static bool measure_cache_rate(struct bench *bench, struct measurement *row, struct error *error)
{
    return curve_measure(bench, CURVE_RATE, tile_bytes(bench->session), measure_point, row, error);
}

const struct benchmark cache_benchmarks[] = {
    {KIND_CACHE_CURVE, measure_cache_rate, .traits = 0},
    {KIND_CACHE_L1, measure_cache_rate, .traits = 0},
    {KIND_CACHE_L2, measure_cache_rate, .traits = 0},
    {KIND_CACHE_L3, measure_cache_rate, .traits = CPU_ONLY},
    {0},
};
