#include "measure/stress/timeline.h"

#include <stdio.h>

#include "base/stats.h"
#include "base/units.h"
#include "os/clock.h"

#define POINTS_PER_RUN 240
#define SHORTEST_READING_S 0.05
#define LONGEST_READING_S 0.5

struct load_timeline timeline_begin(struct measurement *row, struct telemetry *telemetry,
                                    double run_began_s, double run_s)
{
    double now_s = clock_now_s(), point_interval_s = run_s / POINTS_PER_RUN;
    row->x_label = "time";
    row->x_unit = UNIT_SECONDS;
    telemetry_begin(telemetry, false);
    return (struct load_timeline){
        .row = row,
        .telemetry = telemetry,
        .run_began_s = run_began_s,
        .reading_interval_s = fmin(fmax(point_interval_s, SHORTEST_READING_S), LONGEST_READING_S),
        .point_interval_s = point_interval_s,
        .since_reading = {.began_s = now_s},
        .since_point = {.began_s = now_s},
    };
}

static void extend(struct stretch *stretch, const struct slice *slice)
{
    stretch->work += slice->work;
    stretch->elapsed_s += slice->elapsed_s;
    stretch->cycles += slice->clock_hz * slice->elapsed_s;
}

static void append(struct load_reading *reading, double value, const char *unit)
{
    size_t length = strlen(reading->line);
    if (known(value))
        snprintf(reading->line + length, sizeof(reading->line) - length, "%s%s", length ? ", " : "",
                 quantity(value, unit).text);
}

static void describe(const struct load_timeline *timeline, const struct facts *sensors,
                     struct load_reading *reading)
{
    const struct stretch *stretch = &timeline->since_reading;
    *reading = (struct load_reading){.temperature_c = facts_number(sensors, CONDITION_TEMPERATURE)};
    append(reading, stretch->work / stretch->elapsed_s, timeline->row->unit);
    append(reading,
           known_or(stretch->cycles / stretch->elapsed_s,
                    facts_number(sensors, CONDITION_CLOCK_SAMPLED)),
           UNIT_HZ);
    append(reading, facts_number(sensors, CONDITION_POWER), UNIT_WATTS);
    append(reading, reading->temperature_c, UNIT_CELSIUS);

    const char *throttle = facts_text(sensors, CONDITION_THROTTLE);
    size_t length = strlen(reading->line);
    if (throttle && !text_equal(throttle, THROTTLE_NONE))
        snprintf(reading->line + length, sizeof(reading->line) - length, ", %s", throttle);
}

static void keep_highest(struct facts *conditions, const struct facts *sensors, const char *id)
{
    facts_set_number(conditions, id, fmax(facts_number(conditions, id), facts_number(sensors, id)),
                     NULL);
}

/* The row keeps the worst of every reading, including those that make no point. */
static void keep_worst(struct facts *conditions, const struct facts *sensors)
{
    keep_highest(conditions, sensors, CONDITION_TEMPERATURE);
    keep_highest(conditions, sensors, CONDITION_OTHER_PROCESSES);

    char *reasons = pool_strdup(sensors->pool, facts_text(sensors, CONDITION_THROTTLE));
    for (const char *reason; (reason = strsep(&reasons, ", "));) {
        bool is_none = text_equal(reason, THROTTLE_NONE) || text_equal(reason, THROTTLE_IDLE);
        if (!*reason || (is_none && facts_text(conditions, CONDITION_THROTTLE)))
            continue;
        if (facts_has_word(conditions, CONDITION_THROTTLE, THROTTLE_NONE))
            facts_remove(conditions, CONDITION_THROTTLE);
        facts_add_word(conditions, CONDITION_THROTTLE, is_none ? THROTTLE_NONE : reason, NULL);
    }
}

static void add_point(struct load_timeline *timeline, const struct facts *sensors, double now_s)
{
    const struct stretch *stretch = &timeline->since_point;
    struct point *point = measurement_add_point(timeline->row, now_s - timeline->run_began_s,
                                                stretch->work / stretch->elapsed_s);
    facts_set_all(&point->conditions, sensors);
    facts_set_number(&point->conditions, CONDITION_CLOCK, stretch->cycles / stretch->elapsed_s,
                     NULL);
    timeline->since_point = (struct stretch){.began_s = now_s};
}

bool timeline_add(struct load_timeline *timeline, const struct slice *slice, bool is_last,
                  struct load_reading *reading)
{
    double now_s = clock_now_s();
    extend(&timeline->since_reading, slice);
    extend(&timeline->since_point, slice);
    if (!is_last && now_s - timeline->since_reading.began_s < timeline->reading_interval_s)
        return false;

    struct facts sensors = {.pool = pool_new()};
    telemetry_end(timeline->telemetry, &sensors);
    telemetry_begin(timeline->telemetry, false);
    describe(timeline, &sensors, reading);
    keep_worst(&timeline->row->conditions, &sensors);
    if (is_last || !timeline->row->point_count ||
        now_s - timeline->since_point.began_s >= timeline->point_interval_s)
        add_point(timeline, &sensors, now_s);
    timeline->since_reading = (struct stretch){.began_s = now_s};
    pool_free(sensors.pool);
    return true;
}

/* Of the later half of the points: a condition, or their own values where `id` is NULL. */
static size_t collect_later(const struct measurement *row, const char *id, double *values)
{
    size_t count = 0;
    for (size_t i = row->point_count / 2; i < row->point_count; i++) {
        values[count] = id ? facts_number(&row->series[i]->conditions, id) : row->series[i]->value;
        count += known(values[count]);
    }
    return count;
}

double timeline_end(struct load_timeline *timeline)
{
    static const char *const held[] = {CONDITION_CLOCK, CONDITION_CLOCK_SAMPLED,
                                       CONDITION_MEMORY_CLOCK, CONDITION_POWER};
    struct measurement *row = timeline->row;
    telemetry_end(timeline->telemetry, &(struct facts){.pool = row->pool});

    double *values = pool_alloc(row->pool, (row->point_count + 1) * sizeof(*values));
    for (size_t i = 0; i < ARRAY_SIZE(held); i++)
        facts_set_number(&row->conditions, held[i],
                         stats_median(values, collect_later(row, held[i], values)), NULL);

    size_t count = collect_later(row, NULL, values);
    row->samples = count ? (double)count : UNKNOWN;
    row->spread = stats_spread(values, count);
    return stats_median(values, count);
}
