/* The short round of checked copies between GPUs that `check` makes. */
#include "measure/again.h"
#include "measure/peer/endpoint_set.h"
#include "measure/peer/pair.h"
#include "measure/peer/peer.h"

#define MOST_PAIRS 32 /* eight GPUs have 28 */

static bool copy_each_way(const struct gpu_pair *pair, const char *id, struct error *error)
{
    bool again = pair->job->request->again;
    for (size_t side = 0; side < 2; side++) {
        struct measurements *rows = &pair->links[side]->measurements;
        if (again && !again_wanted(rows, id))
            continue;
        size_t bytes = link_copy_bytes(pair->links[side]);
        struct flow flow = pair_flow(pair, side, ROUTE_ENGINE, bytes);
        flow.brief = !again;
        struct measurement *row = row_add(rows, id);
        if (flows_measure(pair->job, &flow, 1, error))
            flow_record_rate(&flow, 1, bytes, row);
        else if (!row_fail(row, error))
            return false;
    }
    return true;
}

/* Without peer access all copies take the same way through the host, so neighbours will do. */
static bool measure_pair(const struct gpu_pair *pair, bool neighbours, struct error *error)
{
    if (pair_can_copy(pair, error) && pair_enable_access(pair, error)) {
        bool goes_on = copy_each_way(pair, KIND_PEER_BANDWIDTH, error);
        pair_disable_access(pair);
        return goes_on;
    }

    bool goes_on = true;
    for (size_t side = 0; side < 2; side++)
        goes_on = row_fail(row_add(&pair->links[side]->measurements, KIND_PEER_BANDWIDTH), error);
    if (error->kind == ERROR_UNSUPPORTED && neighbours)
        return copy_each_way(pair, KIND_PEER_BANDWIDTH_STAGED, error);
    return goes_on;
}

/* The GPUs stand in a ring, and each copies with those within this many places of it. */
static size_t reach_among(size_t count)
{
    return max_size(MOST_PAIRS / count, 1);
}

static bool measure_pairs(const struct endpoint_set *set, struct error *error)
{
    struct job *job = set->job;
    size_t count = job->device_count;
    bool again = job->request->again;
    job_step(job, "copies between GPUs", again ? "once more" : NULL, UNKNOWN);
    for (size_t one = 0; one < count; one++) {
        for (size_t other = one + 1; other < count; other++) {
            struct gpu_pair pair = pair_of(job, &set->items[one], &set->items[other]);
            size_t apart = min_size(other - one, count - (other - one));
            bool wanted = again ? pair_is_marked(&pair) : apart <= reach_among(count);
            if (wanted && !(may_go_on(job, error) && measure_pair(&pair, apart == 1, error)))
                return false;
        }
    }
    return true;
}

static bool any_link_is_marked(const struct report *report)
{
    for (size_t i = 0; i < report->link_count; i++)
        if (again_any_wanted(&report->links[i]->measurements))
            return true;
    return false;
}

static bool measure_round(struct job *job, struct error *error)
{
    struct endpoint_set set;
    bool finished = endpoint_set_open(&set, job, error) && measure_pairs(&set, error);
    endpoint_set_close(&set);
    return finished;
}

bool peer_round_job(struct job *job, struct error *error)
{
    if (job->request->again)
        return !any_link_is_marked(job->report) || measure_round(job, error);
    if (reach_among(job->device_count) < job->device_count / 2)
        report_add_note(job->report,
                        "Each GPU exchanged data with %zu of the others. `gpugauge topo --measure` "
                        "tries every pair.",
                        2 * reach_among(job->device_count));
    return topology_job(job, error) && measure_round(job, error);
}
