/* Holds the bus bandwidth of a collective against what the wiring of its ranks should give. */
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/rules.h"

#define LONG_COLLECTIVE_S 2e-3 /* beside which starting it costs little */
#define STEEP_RISE 0.10
#define DOUBLINGS_TO_LEVEL 4
#define MOST_GPUS_OF_A_BOARD 8
#define XGMI_PEER_RATE 64e9 /* one way, between two GPUs of a CDNA 3 board */
#define SLOWEST_PORT_RATE (25e9 / 8)

struct expectation {
    const struct floor *floor; /* NULL where nothing is known */
    double ceiling;
    const char *wiring; /* completes "60% of the 300 GB/s of ..." */
    bool can_pass, can_accuse;
};

/* These run as rings or trees, which use every link. The others depend on the wiring's shape. */
static bool uses_every_link(const struct measurement *row)
{
    const char *collective = measurement_variant(row->id);
    return text_starts(collective, "all_reduce") || text_starts(collective, "all_gather") ||
           text_starts(collective, "reduce") || text_starts(collective, "broadcast");
}

static struct expectation within_host(const struct device *gpu, const struct measurement *row,
                                      double ranks)
{
    const char *architecture = facts_text(&gpu->facts, FACT_ARCHITECTURE);
    double nvlink = nvlink_rate_among(gpu, ranks);
    if (uses_every_link(row) && known(nvlink))
        return (struct expectation){&floors[FLOOR_COLLECTIVE], nvlink,
                                    "the NVLinks between so many of these cards", true, true};
    if (uses_every_link(row) && ranks > 1 && !facts_true(&gpu->facts, FACT_INTEGRATED) &&
        (text_equal(architecture, "CDNA 3") || text_equal(architecture, "CDNA 4")))
        return (struct expectation){
            &floors[FLOOR_COLLECTIVE], XGMI_PEER_RATE * (fmin(ranks, MOST_GPUS_OF_A_BOARD) - 1),
            "the Infinity Fabric between so many of these cards", true, true};

    /* The host's memory, and not the slot, limits copies that pass through it. */
    double pcie = pcie_link_rate(pcie_link_of(gpu));
    if (!known(pcie))
        return (struct expectation){0};
    return (struct expectation){&floors[FLOOR_COLLECTIVE_PCIE], fmin(pcie, pcie_rate(4, 16)),
                                "a PCIe slot", !known(nvlink) || row->value > pcie,
                                known(nvlink) || uses_every_link(row)};
}

static double floor_of(struct expectation expected)
{
    return expected.floor ? expected.floor->share * expected.ceiling : UNKNOWN;
}

static struct expectation between_hosts(struct pool *pool, const struct device *gpu,
                                        const struct measurement *row, double local_ranks)
{
    struct expectation local = within_host(gpu, row, local_ranks);
    if (local.floor == &floors[FLOOR_COLLECTIVE] && row->value >= floor_of(local))
        return local;

    double ports = figure_condition(row, CONDITION_PORTS);
    double rate = figure_condition(row, CONDITION_PORT_RATE);
    if (!known(ports) || !local.floor)
        return (struct expectation){0};
    ports = uses_every_link(row) ? fmin(ports, ceil(local_ranks)) : 1;
    struct expectation network = {
        &floors[FLOOR_COLLECTIVE_NETWORK], ports * known_or(rate, SLOWEST_PORT_RATE),
        pool_printf(pool, "%.0f RDMA port%s%s", ports, ports > 1 ? "s" : "",
                    known(rate) ? "" : " of the slowest kind, since the log gives no speed"),
        known(rate), true};
    if (local_ranks <= 1) {
        network.ceiling = fmin(network.ceiling, pcie_link_rate(pcie_link_of(gpu)));
        return network;
    }
    local.can_pass = false; /* but the links within a host may be the slower */
    return floor_of(local) < floor_of(network) && row->value < floor_of(network) ? local : network;
}

static struct expectation expect(struct pool *pool, const struct device *gpu,
                                 const struct measurement *row)
{
    double ranks = figure_condition(row, CONDITION_RANKS);
    double hosts = figure_condition(row, CONDITION_HOSTS);
    if (row->status != STATUS_OK || facts_true(&row->conditions, CONDITION_LOWER_BOUND) ||
        facts_true(&gpu->facts, FACT_VGPU) || facts_true(&gpu->facts, FACT_CONFIDENTIAL) ||
        (!known(hosts) && !(ranks <= MOST_GPUS_OF_A_BOARD)))
        return (struct expectation){0};

    struct expectation expected =
        hosts > 1 ? between_hosts(pool, gpu, row, ranks / hosts) : within_host(gpu, row, ranks);
    double rise = known_or(figure_condition(row, CONDITION_RISE), 0);
    expected.can_accuse &=
        figure_condition(row, CONDITION_MESSAGE_BYTES) >= FULL_COLLECTIVE_BYTES &&
        figure_condition(row, CONDITION_DURATION) >= LONG_COLLECTIVE_S && rise < STEEP_RISE &&
        row->value * pow(1 + rise, DOUBLINGS_TO_LEVEL) < floor_of(expected);
    return expected;
}

static void judge(struct measurement *row, struct expectation expected)
{
    double floor = floor_of(expected);
    bool certain =
        expected.floor == &floors[FLOOR_COLLECTIVE] && figure_condition(row, CONDITION_HOSTS) == 1;
    enum verdict verdict = verdict_against(row->value, floor, !certain);
    if (row->disturbed || !(verdict == VERDICT_OK ? expected.can_pass : expected.can_accuse))
        return;
    row->verdict = verdict;
    row->floor = floor;
    row->healthy_from = HEALTHY_SHARE_OF_FLOOR * floor;
    /* Switches that add up the data lift the bus bandwidth above the wires' rate. */
    if (row->value <= expected.ceiling && expected.floor != &floors[FLOOR_COLLECTIVE_PCIE])
        row->peak = expected.ceiling;
}

static const char *company_of(struct pool *pool, const struct measurement *row)
{
    const char *partner = facts_text(&row->conditions, CONDITION_PARTNER);
    double hosts = figure_condition(row, CONDITION_HOSTS);
    return partner     ? pool_printf(pool, " with %s", partner)
           : hosts > 1 ? pool_printf(pool, " over %.0f hosts", hosts)
                       : "";
}

static void add_slow(const struct machine *machine, const struct measurement *row,
                     struct expectation expected)
{
    double hosts = figure_condition(row, CONDITION_HOSTS);
    machine_add_finding(machine, FINDING_COLLECTIVE_SLOW, severity_of(row->verdict), NULL,
                        "A collective of %.0f GPUs%s reaches a bus bandwidth of %s, where healthy "
                        "wiring gives %s or more. Work that spans them will wait for it.",
                        figure_condition(row, CONDITION_RANKS), company_of(machine->scratch, row),
                        RATE(row->value), RATE(row->floor));
    add_evidence(machine, "That is with messages of %s. The floor is %s of the %s of %s: %s.",
                 SIZE(figure_condition(row, CONDITION_MESSAGE_BYTES)),
                 PERCENT(expected.floor->share), RATE(expected.ceiling), expected.wiring,
                 expected.floor->evidence);
    if (!known(hosts))
        add_evidence(machine, "The text lists no ranks, so they are taken to be on one host.");
    if (hosts > 1)
        add_advice(machine, "Causes that fit: a port that is down or slow, no GPUDirect RDMA, ACS, "
                            "or one bad node. Run it on several pairs of nodes, and `gpugauge "
                            "fleet` names the node that the slow pairs share.");
    else
        add_advice(machine, "Causes that fit: peer copies turned off (NCCL_P2P_DISABLE), links "
                            "that are down, a narrow slot, or ACS. `gpugauge topo --measure` tests "
                            "each pair, and NCCL_DEBUG=INFO shows the paths that NCCL chose.");
}

static void add_wrong(const struct machine *machine, const struct measurement *row)
{
    machine_add_finding(machine, FINDING_WRONG_RESULTS, SEVERITY_FAIL, NULL,
                        "A collective%s gave wrong values, so work that spans these GPUs cannot be "
                        "trusted.",
                        company_of(machine->scratch, row));
    add_evidence(machine, "%s counted %s, and does not say on which rank.", row->tool,
                 grouped(figure_condition(row, CONDITION_WRONG_VALUES), 0).text);
    add_advice(machine, "Causes that fit: peer copies that ACS or the IOMMU spoil, a bad link, or "
                        "failing memory. `gpugauge topo --measure` names the pair, and `gpugauge "
                        "stress` tests each card.");
}

static void collectives(const struct machine *machine)
{
    const struct measurement *worst = NULL, *wrong = NULL;
    struct expectation of_worst = {0};
    for (size_t g = 0; g < machine->gpu_count; g++) {
        const struct measurements *rows = &machine->gpus[g]->measurements;
        for (size_t i = 0; i < rows->count; i++) {
            struct measurement *row = rows->items[i];
            if (family_of(row) != FAMILY_COLLECTIVE)
                continue;
            struct expectation expected = expect(machine->scratch, machine->gpus[g], row);
            if (expected.floor)
                judge(row, expected);
            if (figure_condition(row, CONDITION_WRONG_VALUES) > 0) {
                row->verdict = VERDICT_FAIL;
                wrong = row;
            } else if (row->verdict >= VERDICT_WARN && figure_is_worse(row, worst)) {
                worst = row;
                of_worst = expected;
            }
        }
    }
    if (wrong)
        add_wrong(machine, wrong);
    if (worst && of_worst.floor)
        add_slow(machine, worst, of_worst);
}

const struct rule collectives_rules[] = {
    {STAGE_PEERS, .of_machine = collectives},
    {0},
};
