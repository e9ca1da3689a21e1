#include "measure/watch.h"

#include "measure/activity.h"

enum { PCIE = ACTIVITY_COUNT, NVLINK, POWER, CLOCK, VALUE_COUNT, NONE = VALUE_COUNT };

/* A column appears once some GPU has more than `above` in it, and lacks the figure `unless`. */
static const struct column {
    const char *title, *unit;
    int value, unless;
    double scale, above;
    int decimals;
} columns[] = {
    {"util", "%", ACTIVITY_BUSY, NONE, 100, -1, 0},
    {" SMs", "%", ACTIVITY_SM, NONE, 100, -1, 0},
    {"tensor", "%", ACTIVITY_TENSOR, NONE, 100, -1, 0},
    {"FP32", "%", ACTIVITY_FP32, NONE, 100, -1, 0},
    {"FP64", "%", ACTIVITY_FP64, NONE, 100, 0.01, 0},
    {"memory", "%", ACTIVITY_MEMORY, NONE, 100, -1, 0},
    {"memory", "% time", ACTIVITY_MEMORY_BUSY, ACTIVITY_MEMORY, 100, -1, 0},
    {" PCIe", "GB/s", PCIE, NONE, 1e-9, -1, 1},
    {"NVLink", "GB/s", NVLINK, NONE, 1e-9, -1, 1},
    {"power", "W", POWER, ACTIVITY_SM, 1, -1, 0},
    {"clock", "MHz", CLOCK, NONE, 1e-6, -1, 0},
};

/* A link shows its busier direction. */
static double value_of(const struct activity_reading *reading, int value)
{
    const double *figures = reading->figures;
    if (reading->absent)
        return UNKNOWN;
    switch (value) {
    case PCIE:
        return fmax(figures[ACTIVITY_PCIE_IN], figures[ACTIVITY_PCIE_OUT]);
    case NVLINK:
        return fmax(figures[ACTIVITY_NVLINK_IN], figures[ACTIVITY_NVLINK_OUT]);
    case POWER:
        return reading->sensors.power_w;
    case CLOCK:
        return reading->sensors.clock_hz;
    default:
        return value < ACTIVITY_COUNT ? figures[value] : UNKNOWN;
    }
}

static const char *held_by(struct pool *pool, const struct activity_reading *reading)
{
    const char *reasons = NULL;
    if (reading->absent)
        return "(no sensors)";
    for (size_t i = 0; i < THROTTLE_SLOTS; i++)
        if (reading->sensors.throttle[i])
            reasons = pool_join(pool, reasons, ",", reading->sensors.throttle[i]);
    return reasons ? reasons : reading->sensors.throttle_known ? "nothing" : "-";
}

static const char *with_cell(struct pool *pool, const char *line, const struct column *column,
                             const char *text)
{
    return pool_printf(pool, "%s %*s", line, (int)strlen(column->title), text);
}

static void show_table(struct job *job, const struct activity_reading *readings)
{
    static bool shown[ARRAY_SIZE(columns)]; /* a worker watches once */
    struct pool *pool = pool_new();
    int id_width = 0;
    for (size_t i = 0; i < job->device_count; i++) {
        id_width = (int)max_size((size_t)id_width, strlen(job->devices[i]->id));
        for (size_t c = 0; c < ARRAY_SIZE(columns); c++)
            shown[c] |= value_of(&readings[i], columns[c].value) > columns[c].above &&
                        !known(value_of(&readings[i], columns[c].unless));
    }

    const char *titles = pool_printf(pool, "%6s %-*s", "time", id_width, "GPU");
    const char *units = pool_printf(pool, "%6s %-*s", "s", id_width, "");
    for (size_t c = 0; c < ARRAY_SIZE(columns); c++) {
        if (shown[c]) {
            titles = with_cell(pool, titles, &columns[c], columns[c].title);
            units = with_cell(pool, units, &columns[c], columns[c].unit);
        }
    }

    const char *table = pool_printf(pool, "%s held down by\n%s", titles, units);
    for (size_t i = 0; i < job->device_count; i++) {
        const char *line =
            pool_printf(pool, "%6.1f %-*s", readings[i].time_s, id_width, job->devices[i]->id);
        for (const struct column *at = columns; at < columns + ARRAY_SIZE(columns); at++) {
            double value = value_of(&readings[i], at->value) * at->scale;
            if (shown[at - columns])
                line =
                    with_cell(pool, line, at,
                              known(value) ? pool_printf(pool, "%.*f", at->decimals, value) : "-");
        }
        table = pool_printf(pool, "%s\n%s %s", table, line, held_by(pool, &readings[i]));
    }
    job_step(job, WATCH_STEP, table, UNKNOWN);
    pool_free(pool);
}

static bool watch_job(struct job *job, struct error *error)
{
    return activity_sample(job, show_table, error);
}

static void watch_steps(struct run *run)
{
    run_on_all_gpus(run, watch_job);
}

const struct procedure watch_procedure = {watch_steps, .jobs = {{"show activity", watch_job}}};
