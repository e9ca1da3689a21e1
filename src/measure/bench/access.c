#include "measure/bench/access.h"

#include <stdlib.h>

#define PARTS 8
#define HEATS 3
#define FINALISTS 3
#define FINALS 2

/*
 * A core's prefetcher follows each page by itself, so several streams keep more loads in flight,
 * unless they get in each other's way in the cache. Some Xeons have few buffers for non-temporal
 * stores, and are faster without them. Fewer than FINALISTS have cached stores: those leave some
 * of their writing to the next trial, and so look too good in a short one.
 */
const struct cpu_access cpu_accesses[] = {
    {.streams = 1},
    {.streams = 1, .register_bytes = 32},
    {.streams = 1, .register_bytes = 16},
    {.streams = 1, .prefetch_bytes = 2 * KIB},
    {.streams = 2},
    {.streams = 2, .prefetch_bytes = KIB},
    {.streams = 4},
    {.streams = 4, .register_bytes = 32},
    {.streams = 4, .prefetch_bytes = KIB},
    {.streams = 4, .adjacent_pages = true},
    {.streams = 1, .cached_stores = true},
    {.streams = 2, .cached_stores = true, .prefetch_bytes = KIB},
};
const size_t cpu_access_count = ARRAY_SIZE(cpu_accesses);

struct trial {
    struct cpu_access pattern;
    double best_s;
};

static int compare_trials(const void *left, const void *right)
{
    const struct trial *a = left, *b = right;
    return (a->best_s > b->best_s) - (a->best_s < b->best_s);
}

/*
 * Sorts the trials, fastest first. They take turns, so that a busy moment cannot spoil all runs of
 * one. The parts are taken in order, which keeps each as far from the cache as a whole pass would.
 */
static bool race(struct bench *bench, struct launch *launch, struct trial *trials, size_t count,
                 size_t rounds, size_t parts, struct error *error)
{
    struct work work = work_of_launch(bench->session, launch);
    for (size_t i = 0; i < rounds * count; i++) {
        struct trial *trial = &trials[i % count];
        launch->access = trial->pattern;
        launch->access.part = i % parts;
        launch->access.parts = parts;
        double run_s;
        if (!may_go_on(bench->open.job, error) || !time_runs(&work, 1, &run_s, error))
            return false;
        trial->best_s = i < count ? run_s : fmin(trial->best_s, run_s);
    }
    qsort(trials, count, sizeof(*trials), compare_trials);
    return true;
}

static const char *describe(const struct bench *bench, const struct cpu_access *pattern)
{
    return pool_printf(
        bench->pool, "%u %s%s a thread, %zu-byte vectors, %s stores%s", pattern->streams,
        pattern->adjacent_pages ? "page" : "stream", pattern->streams == 1 ? "" : "s",
        pattern->register_bytes ? pattern->register_bytes : bench->session->register_bytes,
        pattern->cached_stores ? "cached" : "streaming",
        pattern->prefetch_bytes ? ", prefetch" : "");
}

bool access_search(struct bench *bench, struct launch *launch, struct measurement *row,
                   struct error *error)
{
    struct trial trials[ARRAY_SIZE(cpu_accesses)];
    size_t count = 0;
    for (size_t i = 0; i < cpu_access_count; i++)
        if (cpu_accesses[i].register_bytes < bench->session->register_bytes)
            trials[count++].pattern = cpu_accesses[i];

    if (!race(bench, launch, trials, count, HEATS, PARTS, error) ||
        !race(bench, launch, trials, min_size(count, FINALISTS), FINALS, 1, error))
        return false;
    launch->access = trials[0].pattern;
    facts_set_text(&row->conditions, CONDITION_SHAPE, describe(bench, &launch->access), NULL);
    return true;
}
