#include "measure/peer/pair.h"

#include "measure/again.h"

struct gpu_pair pair_of(struct job *job, struct endpoint *one, struct endpoint *other)
{
    const struct device *a = one->open.device, *b = other->open.device;
    return (struct gpu_pair){job,
                             {one, other},
                             {report_find_link(job->report, a->id, b->id, a->host),
                              report_find_link(job->report, b->id, a->id, a->host)}};
}

bool pair_is_marked(const struct gpu_pair *pair)
{
    return again_any_wanted(&pair->links[0]->measurements) ||
           again_any_wanted(&pair->links[1]->measurements);
}

bool pair_can_copy(const struct gpu_pair *pair, struct error *error)
{
    const struct session *one = pair->endpoints[0]->open.session,
                         *other = pair->endpoints[1]->open.session;
    if (!one || !other)
        return fail(error, ERROR_FAILED, "%s could not be opened",
                    pair->endpoints[one ? 1 : 0]->open.device->id);
    return (one->backend == other->backend && one->backend->peer) ||
           fail(error, ERROR_UNSUPPORTED, "peer copies are measured between CUDA devices only");
}

static bool set_access(const struct gpu_pair *pair, size_t side, bool enabled, struct error *error)
{
    struct session *session = pair->endpoints[side]->open.session;
    return session->backend->peer->set_access(session, pair->endpoints[1 - side]->open.session,
                                              enabled, error);
}

bool pair_enable_access(const struct gpu_pair *pair, struct error *error)
{
    if (pair->links[0]->peer_access == ANSWER_NO || pair->links[1]->peer_access == ANSWER_NO)
        return fail(error, ERROR_UNSUPPORTED,
                    "the driver offers no peer access between these GPUs");
    if (set_access(pair, 0, true, error) && set_access(pair, 1, true, error))
        return true;
    if (error->kind == ERROR_UNSUPPORTED && pair->links[0]->peer_access == ANSWER_YES)
        error->kind = ERROR_FAILED; /* it was offered, so this is no missing feature */
    pair_disable_access(pair);
    return false;
}

void pair_disable_access(const struct gpu_pair *pair)
{
    set_access(pair, 0, false, NULL);
    set_access(pair, 1, false, NULL);
}

size_t link_copy_bytes(const struct link *link)
{
    return link_is_nvlink(link) ? PEER_NVLINK_BYTES : PEER_PCIE_BYTES;
}

struct flow pair_flow(const struct gpu_pair *pair, size_t side, enum route route, size_t bytes)
{
    struct endpoint *sender = pair->endpoints[side], *receiver = pair->endpoints[1 - side];
    bytes = min_size(bytes, min_size(sender->source.bytes, receiver->target.bytes));
    return (struct flow){.route = route, .endpoint = sender, .receiver = receiver, .bytes = bytes};
}

void flow_record_rate(const struct flow *flow, size_t directions, size_t wanted,
                      struct measurement *row)
{
    flow_record(flow, (double)(directions * flow->bytes), row);
    if (flow->bytes < wanted)
        facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
}
