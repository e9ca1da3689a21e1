#include "measure/bench/workload.h"

#include <stdlib.h>

#include "measure/bench/buffers.h"
#include "measure/bench/sampler.h"

#define GROUP_SIZE 256
#define GROWTH_MAX 32      /* of a launch's length at one step, so that none is ever long */
#define CLOCK_LEAST_NS 5e4 /* the GPU's timer may tick only each microsecond */
#define SPOILT 0xFF        /* a NaN in every floating type */

static const struct recipe *find_recipe(const char *id)
{
    const struct recipe *const lists[] = {arithmetic_recipes, shared_recipes};
    for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
        for (const struct recipe *recipe = lists[i]; recipe->id; recipe++)
            if (text_equal(recipe->id, id))
                return recipe;
    return measurement_kind(id)->uses_tensor_cores ? &tensor_recipe : NULL;
}

void recipe_fill_device(struct workload *workload, const char *kernel)
{
    const struct session *session = workload->session;
    struct launch *launch = &workload->launch;
    launch->kernel = kernel;
    launch->group_size = min_size(GROUP_SIZE, session->max_group_size);
    launch->groups = session->units * max_size(session->items_per_unit / GROUP_SIZE, 1) *
                     (GROUP_SIZE / launch->group_size);
}

void recipe_add_argument(struct workload *workload, struct argument argument)
{
    workload->launch.arguments[workload->launch.argument_count++] = argument;
}

static void set_turns(struct workload *workload, double turns)
{
    workload->turns = (uint32_t)fmin(fmax(round(turns), 1), workload->max_turns);
    workload->launch.arguments[ARGUMENT_TURNS] = ARG_UINT(workload->turns);
    workload->work = workload->work_per_turn * workload->turns;
}

static bool spoil_output(struct workload *workload, struct error *error)
{
    memset(workload->fetched, SPOILT, workload->out.bytes);
    return buffer_write(workload->session, &workload->out, 0, workload->fetched,
                        workload->out.bytes, error);
}

static size_t count_unequal_copies(const struct workload *workload)
{
    size_t copy_bytes = workload->period * workload->result_bytes, unequal = 0;
    for (size_t i = 1; i < workload->results / workload->period; i++)
        unequal += memcmp(workload->fetched, workload->fetched + i * copy_bytes, copy_bytes) != 0;
    return unequal;
}

bool workload_check(struct workload *workload, struct error *error)
{
    struct session *session = workload->session;
    if (!session->backend->finish(session, error) ||
        !buffer_read(session, &workload->out, 0, workload->fetched, workload->out.bytes, error))
        return false;

    bool first_is_right = workload->recipe->is_right(workload);
    size_t unequal = count_unequal_copies(workload);
    if (!spoil_output(workload, error))
        return false;
    if (!first_is_right)
        return fail(error, ERROR_WRONG_RESULTS, "the results differ from the host's reference");
    return !unequal ||
           fail(error, ERROR_WRONG_RESULTS, "%zu of %zu copies of one computation came out wrong",
                unequal, workload->results / workload->period);
}

bool workload_clock(struct workload *workload, double *clock_hz, struct error *error)
{
    uint32_t counts[2] = {0};
    if (!buffer_read(workload->session, &workload->timing, 0, counts, sizeof(counts), error))
        return false;
    *clock_hz = counts[0] && counts[1] >= CLOCK_LEAST_NS ? 1e9 * counts[0] / counts[1] : UNKNOWN;
    return true;
}

static bool allocate(struct workload *workload, struct error *error)
{
    struct session *session = workload->session;
    const uint32_t no_timing[2] = {0};
    workload->results = launch_items(&workload->launch);
    size_t bytes = workload->results * workload->result_bytes + workload->detail_bytes;
    workload->fetched = malloc(bytes);
    if (!workload->fetched)
        return fail(error, ERROR_NO_MEMORY, "the host has no memory left for the results");

    workload->launch.arguments[ARGUMENT_OUT] = ARG_BUFFER(&workload->out);
    workload->launch.arguments[ARGUMENT_TIMING] = ARG_BUFFER(&workload->timing);
    return session->backend->allocate(session, MEMORY_DEVICE, bytes, &workload->out, error) &&
           session->backend->allocate(session, MEMORY_DEVICE, sizeof(no_timing), &workload->timing,
                                      error) &&
           buffer_write(session, &workload->timing, 0, no_timing, sizeof(no_timing), error) &&
           spoil_output(workload, error);
}

/* Rounding has had no time to build up after one turn, so that check is a close one. */
static bool calibrate(struct workload *workload, struct error *error)
{
    struct session *session = workload->session;
    struct work work = work_of_launch(session, &workload->launch);
    set_turns(workload, 1);
    if (!session->backend->launch(session, &workload->launch, error) ||
        !workload_check(workload, error))
        return false;

    double growth, run_s;
    do {
        if (!time_runs(&work, 1, &run_s, error))
            return false;
        growth = workload->request.launch_s / run_s;
        set_turns(workload, workload->turns * fmin(growth, GROWTH_MAX));
    } while (growth > 4 && workload->turns < workload->max_turns);
    return spoil_output(workload, error);
}

/* Returns NULL unless the device has a program for the request. */
static struct workload *begin(struct session *session, const struct device *device,
                              const struct workload_request *request, struct pool *pool,
                              struct error *error)
{
    struct workload *workload = pool_alloc(pool, sizeof(*workload));
    *workload = (struct workload){.launch.argument_count = ARGUMENT_OWN,
                                  .session = session,
                                  .device = device,
                                  .pool = pool,
                                  .recipe = find_recipe(request->id),
                                  .request = *request};
    if (workload->recipe)
        workload->launch.program = workload->recipe->program(workload, error);
    else
        fail(error, ERROR_INPUT, "%s is no workload", request->id);
    return workload->launch.program ? workload : NULL;
}

const struct program *workload_program(struct session *session, const struct device *device,
                                       const struct workload_request *request, struct pool *pool)
{
    const struct workload *workload = begin(session, device, request, pool, NULL);
    return workload ? workload->launch.program : NULL;
}

struct workload *workload_open(struct session *session, const struct device *device,
                               const struct workload_request *request, struct pool *pool,
                               struct error *error)
{
    struct workload *workload = begin(session, device, request, pool, error);
    if (workload && workload->recipe->prepare(workload, error) && allocate(workload, error) &&
        calibrate(workload, error))
        return workload;
    workload_close(workload);
    return NULL;
}

void workload_close(struct workload *workload)
{
    if (!workload)
        return;
    buffer_release(workload->session, &workload->out);
    buffer_release(workload->session, &workload->timing);
    buffer_release(workload->session, &workload->operands);
    free(workload->fetched);
    workload->fetched = NULL;
}
