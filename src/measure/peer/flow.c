#include "measure/peer/flow.h"

#define SAMPLES 5
#define SAMPLE_S 0.002
#define TINY_COPIES_IN_A_RUN 32

/* Several GPUs as the one session that the sampler times. */
struct flow_group {
    struct session session;
    struct flow *flows;
    size_t count;
    const struct flow *watched; /* whose time the timer shows; NULL for the slowest one's */
};

static const struct backend *backend_for(const struct flow *flow)
{
    return flow->endpoint->open.session->backend;
}

static bool between_gpus(const struct flow *flow)
{
    return flow->route == ROUTE_ENGINE || flow->route == ROUTE_KERNEL;
}

static bool copy_locally(struct endpoint *endpoint, const struct buffer *to,
                         const struct buffer *from, size_t bytes, struct error *error)
{
    struct copy copy = {.to = to, .from = from, .bytes = bytes};
    return endpoint->open.session->backend->copy(endpoint->open.session, &copy, error);
}

static bool queue_copy(const struct flow *flow, struct error *error)
{
    struct endpoint *endpoint = flow->endpoint;
    switch (flow->route) {
    case ROUTE_ENGINE:
        return backend_for(flow)->peer->copy(endpoint->open.session, flow->receiver->open.session,
                                             &(struct copy){.to = &flow->receiver->target,
                                                            .from = &endpoint->source,
                                                            .bytes = flow->bytes},
                                             error);
    case ROUTE_KERNEL:
        return endpoint_send_by_kernel(endpoint, &flow->receiver->target, flow->bytes, error);
    case ROUTE_TO_HOST:
        return copy_locally(endpoint, flow->host, &endpoint->source, flow->bytes, error);
    case ROUTE_FROM_HOST:
        break;
    }
    return copy_locally(endpoint, &endpoint->target, flow->host, flow->bytes, error);
}

/* Whatever the destination held before must not pass for a copy that arrived. */
static bool prepare(const struct flow *flow, struct error *error)
{
    struct endpoint *endpoint = flow->endpoint;
    if (between_gpus(flow))
        return endpoint_clear(flow->receiver, flow->bytes, error);
    if (flow->route == ROUTE_TO_HOST)
        memset(flow->host->host, 0, flow->bytes);
    else if (!copy_locally(endpoint, flow->host, &endpoint->source, flow->bytes, error))
        return false;
    return endpoint_clear(endpoint, flow->bytes, error);
}

static bool check(const struct flow *flow, struct error *error)
{
    struct endpoint *endpoint = flow->endpoint;
    if (flow->route == ROUTE_TO_HOST &&
        !copy_locally(endpoint, &endpoint->target, flow->host, flow->bytes, error))
        return false;
    return endpoint_check(between_gpus(flow) ? flow->receiver : endpoint, endpoint, flow->bytes,
                          error);
}

static size_t copies_in_a_run(const struct flow *flow)
{
    return flow->bytes < MIB ? TINY_COPIES_IN_A_RUN : 1;
}

static bool queue_run(struct session *session, const void *unused, struct error *error)
{
    (void)unused;
    struct flow_group *flow_group = (struct flow_group *)session;
    for (size_t copy = 0; copy < copies_in_a_run(flow_group->flows); copy++)
        for (size_t i = 0; i < flow_group->count; i++)
            if (!queue_copy(&flow_group->flows[i], error))
                return false;
    return true;
}

/*
 * The host queues tiny copies more slowly than a GPU runs them. A large copy ahead of the timer
 * holds the GPU back until they are all queued.
 */
static bool hold_back(const struct flow *flow, struct error *error)
{
    struct endpoint *endpoint = flow->endpoint;
    if (copies_in_a_run(flow) == 1)
        return true;
    if (!endpoint->host.bytes)
        return fail_as(error, &endpoint->host_error);
    return copy_locally(endpoint, &endpoint->host, &endpoint->source, endpoint->host.bytes, error);
}

static bool start_timers(struct session *session, struct error *error)
{
    struct flow_group *flow_group = (struct flow_group *)session;
    for (const struct flow *flow = flow_group->flows; flow < flow_group->flows + flow_group->count;
         flow++)
        if (!hold_back(flow, error) ||
            !backend_for(flow)->start_timer(flow->endpoint->open.session, error))
            return false;
    return true;
}

/* Stopping a timer waits for its GPU, so only the first to be stopped shows that GPU's own time. */
static bool stop_timers(struct session *session, double *elapsed_s, struct error *error)
{
    const struct flow_group *flow_group = (struct flow_group *)session;
    size_t first = flow_group->watched ? (size_t)(flow_group->watched - flow_group->flows) : 0;
    for (size_t i = 0; i < flow_group->count; i++) {
        const struct flow *flow = &flow_group->flows[(first + i) % flow_group->count];
        double own_s;
        if (!backend_for(flow)->stop_timer(flow->endpoint->open.session, &own_s, error))
            return false;
        if (i == 0 || (!flow_group->watched && own_s > *elapsed_s))
            *elapsed_s = own_s;
    }
    return true;
}

static bool time_flows(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    static const struct backend timers = {.start_timer = start_timers, .stop_timer = stop_timers};
    struct flow_group flow_group = {.session.backend = &timers, .flows = flows, .count = count};
    struct work work = {.session = &flow_group.session, .queue = queue_run};
    struct sampling sampling = {
        .sample_s = copies_in_a_run(flows) == 1 ? SAMPLE_S : 0, .samples = SAMPLES, .job = job};

    if (between_gpus(flows)) {
        bool sampled = sample(&work, &sampling, &flows[0].timing, error);
        for (size_t i = 1; i < count; i++)
            flows[i].timing = flows[0].timing;
        return sampled;
    }

    /* An idle host link trains down. These copies come first, and bring it up for the others. */
    if (count == 1 && !settle(&work, &sampling, 2 * SAMPLE_S, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        flow_group.watched = &flows[i];
        if (!sample(&work, &sampling, &flows[i].timing, error))
            return false;
    }
    return true;
}

bool flows_measure(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    bool right = true;
    for (size_t i = 0; right && i < count; i++)
        right = prepare(&flows[i], error);
    right = right && time_flows(job, flows, count, error);
    for (size_t i = 0; i < count; i++)
        right =
            backend_for(&flows[i])->finish(flows[i].endpoint->open.session, right ? error : NULL) &&
            right;
    if (!right)
        return false;

    for (size_t i = 0; i < count; i++) {
        if (check(&flows[i], &flows[i].fault))
            continue;
        *error = flows[i].fault;
        if (error->kind != ERROR_WRONG_RESULTS)
            return false;
        right = false;
    }
    return right;
}

void flow_record(const struct flow *flow, double bytes, struct measurement *row)
{
    double copy_s = flow->timing.run_s / (double)copies_in_a_run(flow);
    measurement_succeed(row, known(bytes) ? bytes / copy_s : copy_s);
    row->spread = flow->timing.spread;
    row->samples = (double)flow->timing.samples;
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)flow->bytes, NULL);
}
