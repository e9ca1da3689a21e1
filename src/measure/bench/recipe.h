/* What sets one kind of workload apart. */
#ifndef GG_MEASURE_BENCH_RECIPE_H
#define GG_MEASURE_BENCH_RECIPE_H

#include "measure/bench/workload.h"

/* Every such kernel starts with these arguments, which workload.c fills. */
enum { ARGUMENT_OUT, ARGUMENT_TIMING, ARGUMENT_TURNS, ARGUMENT_OWN };

struct recipe {
    const char *id;

    /*
     * Sets `launch`, `work_per_turn`, `max_turns` and the output's layout: `result_bytes` for each
     * item, equal in items `period` apart, and after those `detail_bytes` more.
     */
    bool (*prepare)(struct workload *workload, struct error *error);

    /* Whether the first `period` results in `fetched`, or the detail, are right after `turns`. */
    bool (*is_right)(const struct workload *workload);

    const void *variant;
};

/* Each ends with a NULL id. */
extern const struct recipe arithmetic_recipes[], shared_recipes[], tensor_recipes[];

/* Sets the launch's kernel, and a grid that fills every unit. */
void recipe_fill_device(struct workload *workload, const struct program *program,
                        const char *kernel);
void recipe_add_argument(struct workload *workload, struct argument argument);

static inline size_t launch_items(const struct launch *launch)
{
    return launch->groups * launch->group_size;
}

#endif
