/* Holds each pair of GPUs against what its path should give. */
#include "base/stats.h"
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/pairs.h"
#include "diagnose/rules.h"

/* A healthy direct copy across sockets reaches 72% of the same pair's copy through the host. */
#define FLOOR_OF_STAGED 0.70

/* Copies across sockets get half their link, and a slot may have half the card's rate. */
#define FLOOR_OF_BEST_LINK 0.25

struct expectation {
    double floor;      /* one way */
    double path_rate;  /* unknown where the floor is a guess from other figures */
    const char *basis; /* completes "healthy pairs reach at least 7 GB/s, ..." */
};

/* The one figure that a pair is judged by. Both ways at once must reach the floor of one way. */
static struct measurement *judged_rate(const struct pair *pair)
{
    static const char *const ids[] = {KIND_PEER_BANDWIDTH, KIND_PEER_BANDWIDTH_KERNEL,
                                      KIND_PEER_DUPLEX, KIND_PEER_DUPLEX_KERNEL};
    if (pair->link->peer_access == ANSWER_NO || facts_true(&pair->from->facts, FACT_VGPU) ||
        facts_true(&pair->from->facts, FACT_CONFIDENTIAL))
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
        struct measurement *rate = measurements_find(&pair->link->measurements, ids[i]);
        if (rate && rate->status == STATUS_OK && known(rate->value))
            return rate->disturbed || facts_true(&rate->conditions, CONDITION_LOWER_BOUND) ? NULL
                                                                                           : rate;
    }
    return NULL;
}

/* For a log, which gives the number of links and not their rate. */
static double rate_of_one_nvlink(const struct device *gpu)
{
    int capability = device_capability(gpu);
    if (capability == 0 || capability == 86)
        return 14.0625e9; /* GA102's, the slowest there is */
    return capability == 60 ? 20e9 : capability >= 100 ? 50e9 : 25e9;
}

static struct expectation guess_without_path(const struct pair *pair)
{
    /* A live run that cannot ask for the path is often in a guest, which may have no NVLink. */
    double nvlink = fmin(nvlink_rate_among(pair->from, 2), nvlink_rate_among(pair->to, 2));
    if (known(nvlink) && figure_from_log(judged_rate(pair)) && !pair->link->path &&
        text_equal(pair->from->name, pair->to->name))
        return (struct expectation){floors[FLOOR_PEER].share * nvlink, UNKNOWN,
                                    "70% of the fewest NVLinks that join two such cards"};

    struct pcie_link from_link = pcie_link_of(pair->from), to_link = pcie_link_of(pair->to);
    bool negotiated = from_link.basis != PCIE_CARD_BEST && to_link.basis != PCIE_CARD_BEST;
    double from = pcie_link_rate(from_link), to = pcie_link_rate(to_link);
    double slower = known(from + to) ? fmin(from, to) : UNKNOWN;
    double by_link =
        slower * (negotiated ? floors[FLOOR_PEER_ACROSS_SOCKETS].share : FLOOR_OF_BEST_LINK);
    double by_staged =
        FLOOR_OF_STAGED * measurements_value(&pair->link->measurements, KIND_PEER_BANDWIDTH_STAGED);

    if (known(by_staged) && !(by_link > by_staged))
        return (struct expectation){by_staged, UNKNOWN,
                                    "70% of what the same copy gets with peer access off"};
    return (struct expectation){by_link, UNKNOWN,
                                negotiated
                                    ? "45% of the slower card's PCIe link"
                                    : "even across sockets in slots of half the cards' rate"};
}

static struct expectation expect(const struct machine *machine, const struct pair *pair)
{
    double rate = facts_number(&pair->link->facts, FACT_PATH_RATE);
    if (!known(rate) && link_nvlink_count(pair->link))
        rate = link_nvlink_count(pair->link) * rate_of_one_nvlink(pair->from);
    if (!known(rate) || !pair->link->path)
        return guess_without_path(pair);

    bool through_cpu = pair_path_is(pair, "PHB") || pair_path_is(pair, "NODE");
    double share = floors[pair_path_is(pair, "SYS") ? FLOOR_PEER_ACROSS_SOCKETS
                          : through_cpu             ? FLOOR_PEER_THROUGH_CPU
                                                    : FLOOR_PEER]
                       .share;
    return (struct expectation){share * rate, rate,
                                pool_printf(machine->scratch, "%.0f%% of the %s of this %s path",
                                            100 * share, RATE(rate), pair->link->path)};
}

/* Half of what the slowest pair of ordinary GPUs gets, given three of them; otherwise unknown. */
static double floor_from_other_pairs(const struct machine *machine, bool *odd)
{
    double *best = pool_alloc(machine->scratch, 2 * machine->gpu_count * sizeof(double));
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        const struct measurement *rate = judged_rate(pair);
        if (rate) {
            best[pair->from_index] = fmax(best[pair->from_index], rate->value);
            best[pair->to_index] = fmax(best[pair->to_index], rate->value);
        }
    }

    double *sorted = memcpy(best + machine->gpu_count, best, machine->gpu_count * sizeof(double));
    double usual = stats_median(sorted, machine->gpu_count), slowest = UNKNOWN;
    size_t ordinary = 0;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        odd[i] = best[i] < usual / 2;
        ordinary += !odd[i];
    }
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        const struct measurement *rate = judged_rate(pair);
        if (rate && !odd[pair->from_index] && !odd[pair->to_index])
            slowest = fmin(slowest, rate->value);
    }
    return ordinary >= 3 ? slowest / 2 : UNKNOWN;
}

/* Copies through the host cross the same slots, so a fast one clears those. */
static bool is_slower_than_staged(const struct pair *pair)
{
    const struct measurements *rows = &pair->link->measurements;
    return measurements_value(rows, KIND_PEER_BANDWIDTH) <
           FLOOR_OF_STAGED * measurements_value(rows, KIND_PEER_BANDWIDTH_STAGED);
}

static void add_link_that_fits(const struct machine *machine, const struct pair *pair)
{
    struct pcie_link link = pcie_link_of(pair->from);
    double rate = measurements_value(&pair->link->measurements, KIND_PEER_BANDWIDTH);
    if (pair->link->path || pcie_link_was_seen(link) || is_slower_than_staged(pair) ||
        !known(rate) || known(nvlink_rate_among(pair->from, 2)))
        return;
    const char *fits = pcie_links_that_fit(machine->scratch, pair->from, rate);
    if (fits)
        add_evidence(machine,
                     "That is %s of the card's PCIe %.0f x%.0f, and would be normal for PCIe %s; "
                     "the log does not show the link.",
                     PERCENT(rate / pcie_link_rate(link)), link.generation, link.width, fits);
}

static const char *advice_for_slow(const struct machine *machine, const struct pair *pair)
{
    if (link_nvlink_count(pair->link) ||
        (!pair->link->path && known(nvlink_rate_among(pair->from, 2))))
        return vendor_own_advice(&nvidia_vendor, ADVICE_SEE_PEER_LINKS);
    if (machine_is_virtual(machine))
        return "The hypervisor routes this traffic through its IOMMU. Ask the provider whether "
               "peer traffic is meant to be fast on this machine.";
    if (is_slower_than_staged(pair))
        return "Copies through the host are faster, so the slots are not the cause. The causes "
               "that fit are a small BAR1 (turn on Resizable BAR and Above 4G Decoding), ACS and "
               "the IOMMU. `gpugauge topo`, run as root on that machine, tells them apart.";
    return "The causes that fit are a narrow slot or riser, ACS and the IOMMU. `gpugauge topo`, "
           "run as root on that machine, tells them apart.";
}

static void mark_disturbed(const struct machine *machine)
{
    bool *busy = pool_alloc(machine->scratch, machine->gpu_count);
    for (size_t i = 0; i < machine->gpu_count; i++)
        busy[i] = sharing_disturbed(machine->gpus[i]);
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        const struct measurements *rows = &pair->link->measurements;
        for (size_t j = 0; j < rows->count; j++)
            rows->items[j]->disturbed = rows->items[j]->status == STATUS_OK &&
                                        (busy[pair->from_index] || busy[pair->to_index]);
    }
}

static void slow(const struct machine *machine)
{
    if (!machine->pair_count)
        return;
    mark_disturbed(machine);

    bool *odd = pool_alloc(machine->scratch, machine->gpu_count);
    double by_others = floor_from_other_pairs(machine, odd);
    struct pair_set set = {0};
    const struct pair *worst = NULL;
    const struct measurement *worst_rate = NULL;
    const char *basis = NULL;

    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        struct measurement *rate = judged_rate(pair);
        if (!rate)
            continue;

        struct expectation expected = expect(machine, pair);
        if (!known(expected.path_rate) && (odd[pair->from_index] || odd[pair->to_index]) &&
            known(by_others) && !(expected.floor > by_others))
            expected = (struct expectation){by_others, UNKNOWN,
                                            "half of what the slowest of the other pairs gets"};
        if (known(expected.floor)) {
            double directions = measurement_kind(rate->id)->direction == DIRECTION_BOTH ? 2 : 1;
            rate->floor = expected.floor;
            rate->healthy_from = HEALTHY_SHARE_OF_FLOOR * rate->floor;
            rate->peak = directions * expected.path_rate;
            rate->verdict = verdict_against(rate->value, rate->floor, !known(expected.path_rate));
        }
        if (rate->verdict < VERDICT_WARN)
            continue;

        POOL_PUSH(machine->scratch, set.items, set.count, pair);
        if (figure_is_worse(rate, worst_rate)) {
            worst = pair;
            worst_rate = rate;
            basis = expected.basis;
        }
    }
    if (!worst)
        return;

    machine_add_finding(
        machine, FINDING_PEER_SLOW, severity_of(worst_rate->verdict),
        pair_set_common_gpu(machine, &set),
        "Peer copies %s are slow, down to %s%s. Work that spans these GPUs will wait for them.",
        pair_set_phrase(machine, &set), RATE(worst_rate->value),
        measurement_kind(worst_rate->id)->direction == DIRECTION_BOTH ? " for both ways together"
                                                                      : "");
    add_evidence(machine, "%s to %s gets %s. A healthy pair reaches at least %s, %s.",
                 worst->from->id, worst->to->id, RATE(worst_rate->value), RATE(worst_rate->floor),
                 basis);
    add_link_that_fits(machine, worst);
    pair_add_remedy(machine, worst, advice_for_slow(machine, worst));
}

const struct rule peer_rates_rules[] = {
    {STAGE_PEERS, .of_machine = slow},
    {0},
};
