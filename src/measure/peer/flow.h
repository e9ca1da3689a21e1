/* Copies that leave several GPUs at once, timed on each GPU's clock and checked on arrival. */
#ifndef GG_MEASURE_PEER_FLOW_H
#define GG_MEASURE_PEER_FLOW_H

#include "measure/bench/sampler.h"
#include "measure/peer/endpoint.h"

enum route {
    ROUTE_ENGINE, /* the sender's copy engine; through the host while peer access is off */
    ROUTE_KERNEL, /* stores of the sender's SMs; needs peer access */
    ROUTE_TO_HOST,
    ROUTE_FROM_HOST,
};

struct flow {
    enum route route;
    struct endpoint *endpoint; /* that does the copying; no two flows of one call share it */
    struct endpoint *receiver; /* on a route between GPUs */
    const struct buffer *host; /* on the others */
    size_t bytes;              /* of one copy: a power of two, at least 16 */
    bool brief;                /* between GPUs: one copy to warm up, and one that is timed */

    struct timing timing;
    struct error fault; /* of the check of this flow's own data */
};

/*
 * Runs flows of one route side by side, and then checks what each moved. Between GPUs, all get the
 * time of the slowest: adding up rates would credit a link that serves them in turn.
 */
bool flows_measure(struct job *job, struct flow *flows, size_t count, struct error *error);

/* Makes the row the median rate of `bytes` a copy or, if that is unknown, the time of a copy. */
void flow_record(const struct flow *flow, double bytes, struct measurement *row);

#endif
