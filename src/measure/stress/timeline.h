/* What a load did over time: its rate beside the clock, the power, the temperature and the rest. */
#ifndef GG_MEASURE_STRESS_TIMELINE_H
#define GG_MEASURE_STRESS_TIMELINE_H

#include "measure/stress/load.h"

/* The slices between two readings of the sensors, or between two points of the series. */
struct stretch {
    double began_s;
    double work, elapsed_s, cycles;
};

struct load_timeline {
    struct measurement *row;
    struct telemetry *telemetry;
    double run_began_s, reading_interval_s, point_interval_s;
    struct stretch since_reading, since_point;
};

/* What a timeline saw last. */
struct load_reading {
    double temperature_c;
    char line[160]; /* for the live view */
};

/* The series of a whole run of `run_s` gets a few hundred points at most. */
struct load_timeline timeline_begin(struct measurement *row, struct telemetry *telemetry,
                                    double run_began_s, double run_s);

/* Returns whether it was time to read the sensors, and if so fills `reading`. */
bool timeline_add(struct load_timeline *timeline, const struct slice *slice, bool is_last,
                  struct load_reading *reading);

/*
 * Gives the row the conditions of the later half of its points, when the heat had built up, and
 * returns the rate that the load held then.
 */
double timeline_end(struct load_timeline *timeline);

#endif
