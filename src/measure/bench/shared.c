/* The workloads of shared memory: wide reads, and single words that meet in one bank. */
#include "kernels/data.h"
#include "measure/bench/workload.h"
#include "programs.h"

#define TURNS_MAX (1 << 20)
#define LAP_TURNS (SHARED_WORDS / 2 / SHARED_STEP) /* after which an item's reads repeat */

static unsigned words_per_load(const struct workload *workload)
{
    return workload->request.ways ? 1 : VECTOR_BYTES / sizeof(uint32_t);
}

static const struct program *program_of(const struct workload *workload, struct error *error)
{
    (void)workload, (void)error;
    return &hierarchy_program;
}

static bool prepare(struct workload *workload, struct error *error)
{
    (void)error;
    recipe_fill_device(workload, workload->recipe->variant);
    recipe_add_argument(workload, ARG_UINT(SHARED_STEP));
    if (workload->request.ways)
        recipe_add_argument(workload, ARG_UINT(workload->request.ways));

    workload->work_per_turn = (double)(sizeof(uint32_t) * words_per_load(workload) * SHARED_LOADS *
                                       launch_items(&workload->launch));
    workload->max_turns = TURNS_MAX;
    workload->result_bytes = sizeof(uint32_t);
    workload->period = workload->launch.group_size;
    return true;
}

static uint32_t sum_of_turn(unsigned at, unsigned words)
{
    unsigned first = at % (SHARED_WORDS / 2 / words);
    uint32_t sum = 0;
    for (unsigned k = 0; k < SHARED_LOADS; k++)
        for (unsigned word = 0; word < words; word++)
            sum += scramble((first + k * SHARED_STEP) * words + word);
    return sum;
}

static bool is_right(const struct workload *workload)
{
    const uint32_t *results = (const void *)workload->fetched;
    unsigned stride = workload->request.ways ? workload->request.ways : 1;
    for (unsigned item = 0; item < workload->period; item++) {
        uint32_t wanted = 0;
        for (unsigned turn = 0; turn < LAP_TURNS; turn++)
            wanted += (workload->turns + LAP_TURNS - 1 - turn) / LAP_TURNS *
                      sum_of_turn(item * stride + turn * SHARED_STEP, words_per_load(workload));
        if (results[item] != wanted)
            return false;
    }
    return true;
}

const struct recipe shared_recipes[] = {
    {KIND_CACHE_SHARED, program_of, prepare, is_right, "shared_read"},
    {KIND_PATTERN_BANKS, program_of, prepare, is_right, "shared_banks"},
    {0},
};
