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
    struct endpoint *endpoint = flow->endpoint, *receiver = flow->receiver;
    if (flow->route == ROUTE_TO_HOST)
        return copy_locally(endpoint, flow->host, &endpoint->source, flow->bytes, error);
    if (flow->route == ROUTE_FROM_HOST)
        return copy_locally(endpoint, &endpoint->target, flow->host, flow->bytes, error);
    if (flow->route == ROUTE_KERNEL)
        return endpoint_send_by_kernel(endpoint, &receiver->target, flow->bytes, error);

    struct session *session = endpoint->open.session;
    struct copy copy = {&receiver->target, &endpoint->source, .bytes = flow->bytes};
    return session->backend->peer->copy(session, receiver->open.session, &copy, error);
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
    struct flow_group *group = (struct flow_group *)session;
    for (size_t copy = 0; copy < copies_in_a_run(group->flows); copy++)
        for (size_t i = 0; i < group->count; i++)
            if (!queue_copy(&group->flows[i], error))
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
    struct flow_group *group = (struct flow_group *)session;
    for (size_t i = 0; i < group->count; i++) {
        struct session *own = group->flows[i].endpoint->open.session;
        if (!hold_back(&group->flows[i], error) || !own->backend->start_timer(own, error))
            return false;
    }
    return true;
}

/* Stopping a timer waits for its GPU, so only the first to be stopped shows that GPU's own time. */
static bool stop_timers(struct session *session, double *elapsed_s, struct error *error)
{
    const struct flow_group *group = (struct flow_group *)session;
    size_t first = group->watched ? (size_t)(group->watched - group->flows) : 0;
    for (size_t i = 0; i < group->count; i++) {
        struct session *own = group->flows[(first + i) % group->count].endpoint->open.session;
        double own_s;
        if (!own->backend->stop_timer(own, &own_s, error))
            return false;
        if (i == 0 || (!group->watched && own_s > *elapsed_s))
            *elapsed_s = own_s;
    }
    return true;
}

static bool time_flows(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    static const struct backend timers = {.start_timer = start_timers, .stop_timer = stop_timers};
    struct flow_group group = {.session.backend = &timers, .flows = flows, .count = count};
    struct work work = {.session = &group.session, .queue = queue_run};
    struct sampling sampling = {
        .sample_s = copies_in_a_run(flows) == 1 ? SAMPLE_S : 0, .samples = SAMPLES, .job = job};

    if (between_gpus(flows)) {
        work.timing = (struct timing){UNKNOWN, UNKNOWN, 1};
        bool sampled = flows->brief ? queue_run(&group.session, NULL, error) &&
                                          time_runs(&work, 1, &work.timing.run_s, error)
                                    : sample(&work, &sampling, error);
        for (size_t i = 0; i < count; i++)
            flows[i].timing = work.timing;
        return sampled;
    }

    /* An idle host link trains down. These copies come first, and bring it up for the others. */
    if (count == 1 && !settle(&work, &sampling, 2 * SAMPLE_S, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        group.watched = &flows[i];
        if (!sample(&work, &sampling, error))
            return false;
        flows[i].timing = work.timing;
    }
    return true;
}

bool flows_measure(struct job *job, struct flow *flows, size_t count, struct error *error)
{
    bool right = true;
    for (size_t i = 0; right && i < count; i++)
        right = prepare(&flows[i], error);
    right = right && time_flows(job, flows, count, error);
    for (size_t i = 0; i < count; i++) {
        struct session *own = flows[i].endpoint->open.session;
        right &= own->backend->finish(own, right ? error : NULL);
    }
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
