/* One copy with more and more arithmetic on each element, from memory-bound to compute-bound. */
#include <float.h>

#include "measure/bench/arrays.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/rotation.h"

#define STEPS_MAX 2048
#define STEPS_MAX_CPU 512
#define WHOLE_ARRAY_STEPS 128 /* beyond these a part of the array keeps a launch short */
#define WHOLE_ARRAY_STEPS_OPENCL_CPU 2
#define FLOP_PER_STEP 8
#define VECTOR_BOUND 16 /* of the sum of the sizes of a vector's words */

static bool add_point(struct bench *bench, const struct arrays *arrays, unsigned steps,
                      struct measurement *row, struct error *error)
{
    struct session *session = bench->session;
    bool is_slow = session->is_cpu && !session->is_native;
    size_t count =
        arrays->vectors /
        max_size(steps / (is_slow ? WHOLE_ARRAY_STEPS_OPENCL_CPU : WHOLE_ARRAY_STEPS), 1);
    struct rotation end = rotation_after(ROTATE_FACTOR, steps);
    struct launch copy = launch_over(session, &access_program, "roofline_copy", count);
    struct launch verify = launch_over(session, &access_program, "roofline_verify", count);
    SET_ARGUMENTS(&copy, ARG_BUFFER(&arrays->c), ARG_BUFFER(&arrays->a), ARG_UINT(count),
                  ARG_UINT(steps), ARG_FLOAT(ROTATE_FACTOR), ARG_FLOAT(-ROTATE_FACTOR));
    SET_ARGUMENTS(&verify, ARG_BUFFER(&arrays->c), ARG_BUFFER(&bench->tally), ARG_UINT(count),
                  ARG_UINT(SEED_A), ARG_FLOAT(end.xx), ARG_FLOAT(end.xy), ARG_FLOAT(end.yx),
                  ARG_FLOAT(end.yy), ARG_FLOAT((float)(steps + 2) * FLT_EPSILON * VECTOR_BOUND));

    struct work work = work_of_launch(session, &copy);
    double flop = (double)steps * FLOP_PER_STEP;
    if (!bench_sample_point(bench, &work, error) || !tally_clear(bench, error) ||
        !session->backend->launch(session, &verify, error) ||
        !tally_check(bench, beacons_within(count), error))
        return false;
    measurement_add_point(row, flop / (2 * VECTOR_BYTES), flop * (double)count / work.timing.run_s);
    return true;
}

static bool measure_roofline(struct bench *bench, struct measurement *row, struct error *error)
{
    const struct arrays *arrays = bench->arrays;
    if (!pattern_fill(bench, &arrays->c, SEED_SPOILT, error))
        return false;

    row->x_label = "FLOP per byte";
    unsigned steps_max = bench->session->is_cpu ? STEPS_MAX_CPU : STEPS_MAX;
    for (unsigned steps = 1; steps <= steps_max; steps *= 2)
        if (!add_point(bench, arrays, steps, row, error))
            return false;

    double roof = 0, slope = 0;
    for (size_t i = 0; i < row->point_count; i++) {
        roof = fmax(roof, row->series[i]->value);
        slope = fmax(slope, row->series[i]->value / row->series[i]->x);
    }
    facts_set_number(&row->conditions, CONDITION_RIDGE, roof / slope, NULL);
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)arrays->bytes, NULL);
    measurement_succeed(row, roof);
    return true;
}

const struct benchmark roofline_benchmarks[] = {
    {KIND_ROOFLINE_FP32, measure_roofline, .traits = ON_ARRAYS},
    {0},
};
