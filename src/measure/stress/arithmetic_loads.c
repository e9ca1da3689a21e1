/* The benchmarks' own kernels, launched again and again, with every launch checked. */
#include "measure/bench/workload.h"
#include "measure/stress/load.h"
#include "measure/stress/memtest.h"

#define LAUNCH_S 0.025 /* long against the pause for its check */
#define MIXED_LAUNCH_S 0.005
#define LEAST_MIXED_BYTES (32.0 * MIB)
#define TENSOR_TYPE KIND_TENSOR_FP16 /* every tensor core has it */

struct arithmetic {
    struct session *session;
    struct measurement *row;
    struct workload *workloads[2];
    size_t count;
    struct memtest traffic; /* open in the mixed load only */
    double checked;
};

static struct arithmetic *new_arithmetic(const struct load_site *site)
{
    struct arithmetic *load = pool_alloc(site->row->pool, sizeof(*load));
    *load = (struct arithmetic){.session = site->session, .row = site->row};
    return load;
}

static bool add_workload(struct arithmetic *load, const struct load_site *site, const char *id,
                         double launch_s, struct error *error)
{
    struct workload_request request = {.id = id, .launch_s = launch_s};
    struct workload *workload =
        workload_open(load->session, site->device, &request, load->row->pool, error);
    if (!workload)
        return false;

    load->workloads[load->count++] = workload;
    workload->launch.queue = QUEUE_MAIN;
    if (workload->instruction)
        facts_add_word(&load->row->conditions, CONDITION_INSTRUCTION, workload->instruction, NULL);
    return true;
}

static void stop(void *state)
{
    struct arithmetic *load = state;
    for (size_t i = 0; i < load->count; i++)
        workload_close(load->workloads[i]);
    memtest_close(&load->traffic);
}

static void *start_alone(struct arithmetic *load, const struct load_site *site, const char *id,
                         struct error *error)
{
    if (!add_workload(load, site, id, LAUNCH_S, error))
        return NULL;
    if (load->workloads[0]->lower_bound)
        facts_set_flag(&load->row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    return load;
}

static void *start_fp32(struct load_site *site, struct error *error)
{
    return start_alone(new_arithmetic(site), site, KIND_COMPUTE_FP32, error);
}

static void *start_tensor(struct load_site *site, struct error *error)
{
    return start_alone(new_arithmetic(site), site, TENSOR_TYPE, error);
}

/* As much as keeps the memory busy for about as long as the arithmetic beside it takes. */
static bool add_traffic(struct arithmetic *load, const struct load_site *site, struct error *error)
{
    struct session *session = load->session;
    size_t free_bytes;
    if (!memtest_open(&load->traffic, session, load->row, error) ||
        !session->backend->free_bytes(session, &free_bytes, error))
        return false;

    double bytes = device_peak(site->device, PEAK_MEMORY) * MIXED_LAUNCH_S;
    bytes = fmax(bytes, LEAST_MIXED_BYTES);
    bytes = fmin(bytes, fmin(site->memory_bytes, (double)free_bytes / 4));
    return memtest_take(&load->traffic, site, (size_t)bytes, error);
}

static void *start_mixed(struct load_site *site, struct error *error)
{
    struct arithmetic *load = new_arithmetic(site);
    if (add_workload(load, site, KIND_COMPUTE_FP32, MIXED_LAUNCH_S, error) &&
        (add_workload(load, site, TENSOR_TYPE, MIXED_LAUNCH_S, error) ||
         error->kind == ERROR_UNSUPPORTED) &&
        add_traffic(load, site, error))
        return load;
    stop(load);
    return NULL;
}

static bool queue_workloads(struct arithmetic *load, struct error *error)
{
    for (size_t i = 0; i < load->count; i++)
        if (!load->session->backend->launch(load->session, &load->workloads[i]->launch, error))
            return false;
    return true;
}

static bool check_workloads(struct arithmetic *load, struct slice *slice, struct error *error)
{
    if (!workload_clock(load->workloads[0], &slice->clock_hz, error))
        return false;
    for (size_t i = 0; i < load->count; i++) {
        if (!workload_check(load->workloads[i], error))
            return false;
        slice->work += load->workloads[i]->work;
        load->checked += (double)load->workloads[i]->results;
    }
    facts_set_number(&load->row->conditions, CONDITION_CHECKED, load->checked, NULL);
    return true;
}

static bool step_alone(void *state, struct slice *slice, struct error *error)
{
    struct arithmetic *load = state;
    struct session *session = load->session;
    slice->conclusive = true;
    return session->backend->start_timer(session, error) && queue_workloads(load, error) &&
           session->backend->stop_timer(session, &slice->elapsed_s, error) &&
           check_workloads(load, slice, error);
}

static bool step_mixed(void *state, struct slice *slice, struct error *error)
{
    struct arithmetic *load = state;
    struct session *session = load->session;
    double moved_bytes;
    bool passed =
        memtest_prepare(&load->traffic, error) && session->backend->start_timer(session, error) &&
        queue_workloads(load, error) && memtest_queue(&load->traffic, QUEUE_SIDE, error) &&
        session->backend->stop_timer(session, &slice->elapsed_s, error) &&
        memtest_collect(&load->traffic, &moved_bytes, error) && check_workloads(load, slice, error);
    slice->conclusive = memtest_is_conclusive(&load->traffic);
    return passed;
}

const struct load fp32_load = {
    KIND_STRESS_FP32,    .time_share = 0.2,  .has_burst = true,
    .start = start_fp32, .step = step_alone, .stop = stop,
};

const struct load tensor_load = {
    KIND_STRESS_TENSOR,    .time_share = 0.3,  .optional = true, .has_burst = true,
    .start = start_tensor, .step = step_alone, .stop = stop,
};

const struct load mixed_load = {
    KIND_STRESS_MIXED, .time_share = 0.2, .start = start_mixed, .step = step_mixed, .stop = stop,
};
