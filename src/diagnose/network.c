/* Holds each InfiniBand or RoCE port against its like. A port with no cable is no fault. */
#include "diagnose/rules.h"

#define MANY_ERRORS 10     /* in one run; a sound link makes a few in a day */
#define FEWEST_LIKE_ROCE 4 /* fewer Ethernet ports may each serve another network */

struct like_ports {
    size_t count, active, faster;
    double best_gbit_s;
};

static struct like_ports like_ports_of(const struct report *report, const struct port *port)
{
    struct like_ports like = {0};
    for (size_t i = 0; i < report->port_count; i++) {
        const struct port *other = &report->ports[i];
        if (!text_equal(other->model, port->model))
            continue;
        like.count++;
        if (other->state != PORT_ACTIVE)
            continue;
        like.active++;
        like.faster += other->rate_gbit_s > port->rate_gbit_s;
        like.best_gbit_s = fmax(like.best_gbit_s, other->rate_gbit_s);
    }
    return like;
}

/* What follows the port's name in a sentence about its fault; NULL if it has none. */
static const char *fault_of(struct pool *pool, const struct port *port, struct like_ports like)
{
    if (!port->infiniband && like.count < FEWEST_LIKE_ROCE)
        return NULL;
    if (port->state == PORT_UNMANAGED && port->infiniband)
        return "has a link, and no subnet manager has brought it up";
    if (port->state != PORT_ACTIVE && 2 * like.active > like.count)
        return pool_printf(pool, "is down, where %zu of its %zu like ports are up", like.active,
                           like.count - 1);
    if (port->state != PORT_ACTIVE)
        return port->downs > 0 ? "has been up, and is down" : NULL;
    if (port->new_downs > 0)
        return "lost its link during the run";
    if (2 * like.faster >= like.active + !port->infiniband)
        return pool_printf(pool, "runs at %g Gb/s, and its like at %g", port->rate_gbit_s,
                           like.best_gbit_s);
    if (port->new_errors >= MANY_ERRORS)
        return pool_printf(pool, "made %s errors during the run",
                           grouped(port->new_errors, 0).text);
    return NULL;
}

static void network_down(const struct machine *whole)
{
    const struct report *report = whole->report;
    const char *evidence = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->port_count; i++) {
        const struct port *port = &report->ports[i];
        const char *fault = fault_of(whole->scratch, port, like_ports_of(report, port));
        if (fault)
            add_phrase(whole->scratch, &evidence, " ", "%s %s.", port->name, fault);
        count += fault != NULL;
    }
    if (!count)
        return;
    machine_add_finding(whole, FINDING_NETWORK_DOWN, SEVERITY_WARN, NULL,
                        "%zu of the %zu RDMA ports %s at fault, which slows or ends jobs that span "
                        "nodes. The GPUs are not the cause.",
                        count, report->port_count, count == 1 ? "is" : "are");
    add_evidence(whole, "%s", evidence);
    add_advice(whole, "`ibstat` and `mlxlink` show the ports. Check the cable, the switch port and "
                      "the subnet manager.");
}

static void no_gpudirect(const struct machine *whole)
{
    const struct report *report = whole->report;
    bool infiniband = false;
    for (size_t i = 0; i < report->port_count; i++)
        infiniband |= report->ports[i].infiniband && report->ports[i].state == PORT_ACTIVE;
    if (!infiniband || !text_equal(facts_text(&report->facts, FACT_GPUDIRECT), GPUDIRECT_NONE))
        return;
    machine_add_finding(whole, FINDING_NETWORK_DOWN, SEVERITY_INFO, NULL,
                        "GPUDirect RDMA is off, so data between nodes passes through host memory.");
    add_evidence(whole, "The module nvidia-peermem is not loaded, and the kernel driver is not the "
                        "open one, which needs none.");
    add_advice(whole,
               "On data-centre and workstation cards, `modprobe nvidia-peermem` turns it on.");
}

const struct rule network_rules[] = {
    {STAGE_MACHINE, .of_report = network_down},
    {STAGE_MACHINE, .of_report = no_gpudirect},
    {0},
};
