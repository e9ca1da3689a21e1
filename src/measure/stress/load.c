#include "measure/stress/load.h"

#include "base/units.h"

#define SHARE_OF_FREE 0.98 /* the rest is for the driver and the desktop */
#define PROMISED_SHARE 0.95
#define SHARE_OF_HOST 0.25
#define MOST_OF_HOST_BYTES (2.0 * GIB)

#define LAUNCH_S 0.025 /* long against the pause for its check */
#define MIXED_LAUNCH_S 0.005
#define LEAST_MIXED_BYTES (32.0 * MIB)
#define TENSOR_TYPE KIND_TENSOR_FP16 /* every tensor core has it */

static double default_bytes(const struct session *session, double free_bytes)
{
    return session->memory_is_hosts ? fmin(SHARE_OF_HOST * free_bytes, MOST_OF_HOST_BYTES)
                                    : SHARE_OF_FREE * free_bytes;
}

/* A pass over less than was meant to be tested would be taken for a pass over all of it. */
static void note_shortfall(struct load_state *state, double meant_bytes)
{
    const struct memtest *test = &state->memtest;
    double bytes = (double)test->bytes;
    if (bytes < PROMISED_SHARE * meant_bytes)
        state->shortfall =
            pool_printf(state->row->pool, "it could get only %s of %s",
                        quantity(bytes, UNIT_BYTES).text, quantity(meant_bytes, UNIT_BYTES).text);
    if (test->bytes < 2 * test->session->cache_bytes)
        device_add_note(state->open.device,
                        "The memory test covered only %s, so the cache may have answered for the "
                        "memory.",
                        quantity(bytes, UNIT_BYTES).text);
}

static bool start_memory(struct load_state *state, struct error *error)
{
    struct memtest *test = &state->memtest;
    struct session *session = state->open.session;
    size_t room;
    if (!memtest_open(test, session, state->row, error) ||
        !session->backend->free_bytes(session, &room, error))
        return false;

    double free_bytes = (double)room, asked_bytes = state->open.job->request->stress_memory_bytes;
    if (asked_bytes > free_bytes)
        return fail(error, ERROR_NO_MEMORY, "--memory asks for %s, and only %s is free",
                    quantity(asked_bytes, UNIT_BYTES).text, quantity(free_bytes, UNIT_BYTES).text);
    double wanted_bytes = known_or(asked_bytes, default_bytes(session, free_bytes));
    if (!memtest_take(test, state->open.job, (size_t)wanted_bytes, error))
        return false;

    bool all_that_is_free = !known(asked_bytes) && !session->memory_is_hosts;
    note_shortfall(state, all_that_is_free ? free_bytes : wanted_bytes);
    double bytes = (double)test->bytes;
    if (all_that_is_free && session->is_paged)
        device_add_note(
            state->open.device,
            "The memory test took %s. Windows might have put more in the host's memory.",
            quantity(bytes, UNIT_BYTES).text);
    facts_set_number(&test->row->conditions, CONDITION_TESTED_BYTES, bytes, NULL);
    facts_set_number(&test->row->conditions, CONDITION_COVERAGE, fmin(bytes / free_bytes, 1), NULL);
    return true;
}

static bool add_workload(struct load_state *state, const char *id, double launch_s,
                         struct error *error)
{
    struct workload_request request = {.id = id, .launch_s = launch_s};
    struct workload *workload =
        workload_open(state->open.session, state->open.device, &request, state->row->pool, error);
    if (!workload)
        return false;

    state->workloads[state->workload_count++] = workload;
    if (workload->instruction)
        facts_add_word(&state->row->conditions, CONDITION_INSTRUCTION, workload->instruction, NULL);
    return true;
}

static bool start_alone(struct load_state *state, const char *id, struct error *error)
{
    if (!add_workload(state, id, LAUNCH_S, error))
        return false;
    if (state->workloads[0]->lower_bound)
        facts_set_flag(&state->row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    return true;
}

static bool start_fp32(struct load_state *state, struct error *error)
{
    return start_alone(state, KIND_COMPUTE_FP32, error);
}

static bool start_tensor(struct load_state *state, struct error *error)
{
    return start_alone(state, TENSOR_TYPE, error);
}

static bool start_mixed(struct load_state *state, struct error *error)
{
    struct session *session = state->open.session;
    size_t free_bytes;
    if (!add_workload(state, KIND_COMPUTE_FP32, MIXED_LAUNCH_S, error))
        return false;
    if (!add_workload(state, TENSOR_TYPE, MIXED_LAUNCH_S, error) &&
        error->kind != ERROR_UNSUPPORTED)
        return false;
    if (!memtest_open(&state->memtest, session, state->row, error) ||
        !session->backend->free_bytes(session, &free_bytes, error))
        return false;

    /* This keeps the memory busy for about as long as the arithmetic beside it takes. */
    double bytes = device_peak(state->open.device, PEAK_MEMORY) * MIXED_LAUNCH_S;
    bytes = fmax(bytes, LEAST_MIXED_BYTES);
    bytes =
        fmin(bytes, fmin(state->open.job->request->stress_memory_bytes, (double)free_bytes / 4));
    return memtest_take(&state->memtest, state->open.job, (size_t)bytes, error);
}

const struct load stress_loads[] = {
    {KIND_STRESS_MEMORY, start_memory, .time_share = 0.3},
    {KIND_STRESS_FP32, start_fp32, .time_share = 0.2, .has_burst = true},
    {KIND_STRESS_TENSOR, start_tensor, .time_share = 0.3, .has_burst = true, .optional = true},
    {KIND_STRESS_MIXED, start_mixed, .time_share = 0.2},
    {0},
};

static bool time_slice(struct load_state *state, double *elapsed_s, struct error *error)
{
    struct session *session = state->open.session;
    enum queue memtest_in = state->workload_count ? QUEUE_SIDE : QUEUE_MAIN;
    if (!session->backend->start_timer(session, error))
        return false;
    for (size_t i = 0; i < state->workload_count; i++)
        if (!session->backend->launch(session, &state->workloads[i]->launch, error))
            return false;
    return (!state->memtest.session || memtest_queue(&state->memtest, memtest_in, error)) &&
           session->backend->stop_timer(session, elapsed_s, error);
}

static bool check_workloads(struct load_state *state, struct slice *slice, struct error *error)
{
    if (!workload_clock(state->workloads[0], &slice->clock_hz, error))
        return false;

    slice->work = 0; /* beside arithmetic, the memory test's bytes do not count */
    for (size_t i = 0; i < state->workload_count; i++) {
        if (!workload_check(state->workloads[i], error))
            return false;
        slice->work += state->workloads[i]->work;
        state->checked += (double)state->workloads[i]->results;
    }
    facts_set_number(&state->row->conditions, CONDITION_CHECKED, state->checked, NULL);
    return true;
}

bool load_step(struct load_state *state, struct slice *slice, struct error *error)
{
    struct memtest *test = state->memtest.session ? &state->memtest : NULL;
    *slice = (struct slice){.clock_hz = UNKNOWN};
    if ((test && !memtest_prepare(test, error)) || !time_slice(state, &slice->elapsed_s, error) ||
        (test && !memtest_collect(test, &slice->work, error)))
        return false;
    slice->conclusive = !test || memtest_is_conclusive(test);
    return !state->workload_count || check_workloads(state, slice, error);
}

void load_stop(struct load_state *state)
{
    for (size_t i = 0; i < state->workload_count; i++)
        workload_close(state->workloads[i]);
    memtest_close(&state->memtest);
}
