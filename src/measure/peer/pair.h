/* Two GPUs of a peer test, and the links between them. */
#ifndef GG_MEASURE_PEER_PAIR_H
#define GG_MEASURE_PEER_PAIR_H

#include "measure/peer/flow.h"

/* Link i leads from endpoint i to the other. */
struct gpu_pair {
    struct job *job;
    struct endpoint *endpoints[2];
    struct link *links[2];
};

/* A link is NULL where the job's report has none. */
struct gpu_pair pair_of(struct job *job, struct endpoint *one, struct endpoint *other);

/* Whether either link has a row to measure again. */
bool pair_is_marked(const struct gpu_pair *pair);

/* Fails if the two cannot copy to each other at all. */
bool pair_can_copy(const struct gpu_pair *pair, struct error *error);

/*
 * Access is on for one pair at a time, because without NVSwitch a GPU may have only eight peers.
 * Fails with ERROR_UNSUPPORTED only where the driver offers none.
 */
bool pair_enable_access(const struct gpu_pair *pair, struct error *error);
void pair_disable_access(const struct gpu_pair *pair);

/* The size of a copy that shows the link's rate. */
size_t link_copy_bytes(const struct link *link);

/* From endpoint `side` to the other, of `bytes` or as many as their buffers hold. */
struct flow pair_flow(const struct gpu_pair *pair, size_t side, enum route route, size_t bytes);

/* A copy that had to shrink for want of memory is marked, as it may not reach the link's rate. */
void flow_record_rate(const struct flow *flow, size_t directions, size_t wanted,
                      struct measurement *row);

#endif
