#include "probe/network.h"

#include "probe/sysfs.h"

#define ADAPTERS "/sys/class/infiniband"

enum { STATE_INIT = 2, STATE_ARMED = 3, STATE_ACTIVE = 4, STATE_ACTIVE_DEFER = 5 };

/* Each reading is a command to the adapter, and only InfiniBand gives them a meaning. */
static void read_counters(struct pool *pool, struct port *port)
{
    port->downs = port->errors = UNKNOWN;
    if (!port->infiniband)
        return;
    port->downs = sysfs_number(pool, port->folder, "counters/link_downed");
    if (port->state == PORT_ACTIVE)
        port->errors = sysfs_number(pool, port->folder, "counters/symbol_error") +
                       sysfs_number(pool, port->folder, "counters/port_rcv_errors");
}

static void add_port(struct report *report, const char *adapter, const char *number, bool alone)
{
    struct pool *pool = report->pool;
    const char *card = pool_printf(pool, ADAPTERS "/%s", adapter);
    const char *folder = pool_printf(pool, "%s/ports/%s", card, number);
    const char *layer = sysfs_text(pool, folder, "link_layer");
    double state = sysfs_number(pool, folder, "state");
    /* A spare virtual function is down until a container is given it. */
    if (!known(state) || (state < STATE_ACTIVE && sysfs_link_name(pool, card, "device/physfn")))
        return;

    const char *board = sysfs_text(pool, card, "board_id");
    struct port port = {
        .name = alone ? adapter : pool_printf(pool, "%s port %s", adapter, number),
        .folder = folder,
        .model = pool_join(pool, layer, " ", board ? board : ""),
        .infiniband = text_equal(layer, "InfiniBand"),
        .state = state == STATE_ACTIVE || state == STATE_ACTIVE_DEFER ? PORT_ACTIVE
                 : state == STATE_INIT || state == STATE_ARMED        ? PORT_UNMANAGED
                                                                      : PORT_DOWN,
        .rate_gbit_s = sysfs_number(pool, folder, "rate"),
        .new_downs = UNKNOWN,
        .new_errors = UNKNOWN,
    };
    read_counters(pool, &port);
    POOL_PUSH(pool, report->ports, report->port_count, port);
}

static bool run_alike(const struct port *a, const struct port *b)
{
    return a->state == b->state && a->infiniband == b->infiniband &&
           a->rate_gbit_s == b->rate_gbit_s;
}

static const char *summary_of_active(const struct report *report)
{
    const char *summary = NULL;
    for (size_t i = 0; i < report->port_count; i++) {
        const struct port *port = &report->ports[i];
        size_t like = 0, before = 0;
        for (size_t other = 0; other < report->port_count; other++) {
            like += run_alike(port, &report->ports[other]);
            before += other < i && run_alike(port, &report->ports[other]);
        }
        if (port->state == PORT_ACTIVE && like && !before)
            summary =
                pool_join(report->pool, summary, " and ",
                          pool_printf(report->pool, "%zu x %g Gb/s %s", like, port->rate_gbit_s,
                                      port->infiniband ? "InfiniBand" : "Ethernet"));
    }
    return summary;
}

/* NVIDIA's open kernel modules export GPU memory by DMA-BUF, and need no helper module. */
static const char *gpudirect(struct pool *pool)
{
    const char *driver = sysfs_text(pool, "/proc/driver/nvidia", "version");
    if (sysfs_exists(pool, "/sys/module", "nvidia_peermem"))
        return "nvidia-peermem";
    if (sysfs_exists(pool, "/sys/module", "nv_peer_mem"))
        return "nv_peer_mem";
    if (!driver || !sysfs_exists(pool, "/sys/module", "nvidia"))
        return NULL;
    return strstr(driver, "Open Kernel Module") ? "DMA-BUF" : GPUDIRECT_NONE;
}

void network_describe(struct report *report)
{
    struct pool *pool = report->pool;
    for (const char *const *adapter = sysfs_list(pool, ADAPTERS); *adapter; adapter++) {
        const char *const *numbers =
            sysfs_list(pool, pool_printf(pool, ADAPTERS "/%s/ports", *adapter));
        for (const char *const *number = numbers; *number; number++)
            add_port(report, *adapter, *number, !numbers[1]);
    }

    /* Many plain Ethernet cards offer RDMA, so those that are down make no network. */
    size_t active = 0;
    bool infiniband = false;
    for (size_t i = 0; i < report->port_count; i++) {
        active += report->ports[i].state == PORT_ACTIVE;
        infiniband |= report->ports[i].infiniband;
    }
    if (!active && !infiniband)
        return;
    facts_set_number(&report->facts, FACT_NETWORK_PORTS, (double)active, SOURCE_SYSTEM);
    facts_set_text(&report->facts, FACT_NETWORK, active ? summary_of_active(report) : "down",
                   SOURCE_SYSTEM);
    facts_set_text(&report->facts, FACT_GPUDIRECT, gpudirect(pool), SOURCE_SYSTEM);
}

void network_count_new_errors(struct report *report)
{
    for (struct port *port = report->ports; port && port < report->ports + report->port_count;
         port++) {
        struct port now = *port;
        read_counters(report->pool, &now);
        port->new_downs = now.downs - port->downs;
        port->new_errors = now.errors - port->errors;
    }
}
