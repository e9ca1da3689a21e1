/* Holds each pair of GPUs against what its path should give. */
#include "base/stats.h"
#include "base/units.h"
#include "catalogue/pcie.h"
#include "diagnose/floors.h"
#include "diagnose/machine.h"
#include "diagnose/sharing.h"
#include "diagnose/wiring.h"

/* A healthy direct copy across sockets reaches 72% of the same pair's copy through the host. */
#define FLOOR_OF_STAGED 0.70

#define ADVICE_ACS                                                                                 \
    "On a machine that runs no virtual machines, turn ACS and the IOMMU off in the firmware, or "  \
    "boot with iommu=pt and ACS off, and measure again."

static bool path_is(const struct pair *pair, const char *word)
{
    return text_equal(pair->link->path, word);
}

static bool is_virtual(const struct machine *machine)
{
    return facts_true(&machine->report->facts, FACT_VIRTUAL_MACHINE);
}

/* What sysfs shows that is known to slow or spoil peer traffic over PCIe, or NULL. */
static const char *obstacles(const struct machine *machine, const struct pair *pair)
{
    if (pair_nvlinks(pair))
        return NULL;

    struct pool *pool = machine->scratch;
    const char *ports = facts_text(&pair->link->facts, FACT_ACS_REDIRECT), *text = NULL;
    if (ports)
        text = pool_printf(pool, "ACS on %s sends this traffic up through the CPU.", ports);
    if (text_equal(facts_text(&pair->from->facts, FACT_IOMMU), "translated") ||
        text_equal(facts_text(&pair->to->facts, FACT_IOMMU), "translated"))
        text = pool_join(pool, text, " ", "The IOMMU is on and translates the GPUs' addresses.");
    return text;
}

static void explain(const struct machine *machine, struct finding *finding, const struct pair *pair,
                    const char *evidence, const char *advice)
{
    struct pool *pool = machine->report->pool;
    const char *seen = obstacles(machine, pair);
    finding->evidence = seen ? pool_join(pool, evidence, " ", seen) : pool_strdup(pool, evidence);
    finding->advice = seen && !is_virtual(machine) ? ADVICE_ACS : advice;
}

static const struct measurement *spoiled_copy(const struct link *link)
{
    for (size_t i = 0; i < link->measurements.count; i++)
        if (facts_true(&link->measurements.items[i]->conditions, CONDITION_WRONG_RESULTS))
            return link->measurements.items[i];
    return NULL;
}

static void wrong_results(const struct machine *machine)
{
    struct pair_set spoiled = {0};
    for (size_t i = 0; i < machine->pair_count; i++)
        if (spoiled_copy(machine->pairs[i].link))
            pair_set_add(machine, &spoiled, &machine->pairs[i]);
    if (!spoiled.count)
        return;

    struct pool *pool = machine->scratch;
    const struct pair *first = spoiled.items[0];
    const struct measurement *copy = spoiled_copy(first->link);
    const char *summary =
        pool_printf(pool,
                    "Data copied %s arrives changed. Programs that use several GPUs will compute "
                    "wrong results or hang.",
                    pair_set_phrase(machine, &spoiled));
    explain(machine,
            pair_set_finding(machine, &spoiled, FINDING_WRONG_RESULTS, SEVERITY_FAIL, summary),
            first,
            pool_printf(pool, "%s from %s to %s: %s.", copy->id, first->from->id, first->to->id,
                        copy->reason ? copy->reason : "the data check failed"),
            "Keep programs off peer access (NCCL_P2P_DISABLE=1) until this passes. Update the "
            "driver, check that ACS and the IOMMU are off, and test each card with `gpugauge "
            "stress`.");
}

void peer_wrong_results(struct report *report)
{
    for_each_machine(report, wrong_results);
}

static bool is_geforce(const struct device *gpu)
{
    return gpu->name && (strcasestr(gpu->name, "GeForce") || strcasestr(gpu->name, "TITAN"));
}

/* Why a pair is not meant to have peer access, or NULL where its hardware should have it. */
static const char *excuse_for_no_access(const struct machine *machine, const struct pair *pair)
{
    const struct device *from = pair->from, *to = pair->to;
    if (facts_text(&from->facts, FACT_MIG_PROFILE) || facts_text(&to->facts, FACT_MIG_PROFILE))
        return "MIG slices have no peer access, by design.";
    if (pair_nvlinks(pair) || (pair->link->same_board == ANSWER_YES && !is_virtual(machine)))
        return NULL;
    if (from->name && to->name && !text_equal(from->name, to->name))
        return "The cards are of different kinds, and the driver pairs only like chips.";
    if (is_geforce(from))
        return "NVIDIA's driver turns it off on most GeForce cards that no NVLink bridge joins.";
    if (is_virtual(machine))
        return "Most hypervisors do not pass peer access over PCIe to a guest.";
    if (path_is(pair, "SYS") || path_is(pair, "NODE") || path_is(pair, "PHB"))
        return "The path leads through the CPU, and many CPUs do not forward peer traffic.";
    if (!from->name || !(path_is(pair, "PIX") || path_is(pair, "PXB")))
        return "Nothing here shows that the hardware should have it: that is usual across "
               "sockets, in virtual machines and on GeForce cards.";
    return NULL;
}

static void report_no_access(const struct machine *machine, const struct pair_set *set,
                             bool by_design)
{
    if (!set->count)
        return;

    struct pool *pool = machine->scratch;
    const struct pair *first = set->items[0];
    const char *summary = pool_printf(
        pool,
        "There is no peer access %s%s. Copies pass through host memory, and a kernel cannot reach "
        "the other GPU's memory.",
        pair_set_phrase(machine, set), by_design ? "" : ", though the hardware should have it");
    struct finding *finding = pair_set_finding(machine, set, FINDING_PEER_UNAVAILABLE,
                                               by_design ? SEVERITY_INFO : SEVERITY_WARN, summary);
    if (by_design) {
        finding->evidence = excuse_for_no_access(machine, first);
        finding->advice = "Nothing is broken. Give work that exchanges much data to one GPU, or to "
                          "GPUs that have peer access.";
        return;
    }

    const char *joint = pair_nvlinks(first)                     ? "are joined by NVLink"
                        : first->link->same_board == ANSWER_YES ? "are on one board"
                                                                : "are behind one PCIe switch";
    explain(machine, finding, first,
            pool_printf(pool, "%s and %s %s.", first->from->id, first->to->id, joint),
            pair_nvlinks(first)
                ? "Check `nvidia-smi nvlink --status`, and on a machine with NVSwitch that "
                  "nvidia-fabricmanager runs."
                : "`nvidia-smi topo -p2p r` gives the driver's reason. Check that ACS and the "
                  "IOMMU are off.");
}

static void unavailable(const struct machine *machine)
{
    struct pair_set by_design = {0}, faulty = {0};
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        if (pair->link->peer_access == ANSWER_NO)
            pair_set_add(machine, excuse_for_no_access(machine, pair) ? &by_design : &faulty, pair);
    }
    report_no_access(machine, &faulty, false);
    report_no_access(machine, &by_design, true);
}

void peer_unavailable(struct report *report)
{
    for_each_machine(report, unavailable);
}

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

static double host_link_rate(const struct device *gpu, bool *negotiated)
{
    struct pcie_link link = pcie_link_of(gpu);
    *negotiated = *negotiated && link.basis != PCIE_CARD_BEST;
    return pcie_rate(link.generation, link.width);
}

static struct expectation guess_without_path(const struct pair *pair)
{
    bool negotiated = true;
    double from = host_link_rate(pair->from, &negotiated);
    double to = host_link_rate(pair->to, &negotiated);
    double slower = from < to ? from : known(from) ? to : UNKNOWN;
    double by_link = floors[FLOOR_PEER_ACROSS_SOCKETS].share * (negotiated ? slower : slower / 2);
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
    if (!known(rate) && pair_nvlinks(pair))
        rate = pair_nvlinks(pair) * rate_of_one_nvlink(pair->from);
    if (!known(rate) || !pair->link->path)
        return guess_without_path(pair);

    bool through_cpu = path_is(pair, "PHB") || path_is(pair, "NODE");
    double share = floors[path_is(pair, "SYS") ? FLOOR_PEER_ACROSS_SOCKETS
                          : through_cpu        ? FLOOR_PEER_THROUGH_CPU
                                               : FLOOR_PEER]
                       .share;
    return (struct expectation){share * rate, rate,
                                pool_printf(machine->scratch, "%.0f%% of the %s of this %s path",
                                            100 * share, quantity(rate, UNIT_BYTES_PER_S).text,
                                            pair->link->path)};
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

static void judge(struct measurement *rate, const struct expectation *expected)
{
    if (!known(expected->floor))
        return;
    rate->floor = expected->floor;
    rate->healthy_from = HEALTHY_SHARE_OF_FLOOR * rate->floor;
    rate->peak =
        expected->path_rate * (measurement_kind(rate->id)->direction == DIRECTION_BOTH ? 2 : 1);
    rate->verdict = verdict_against(rate->value, rate->floor, !known(expected->path_rate));
}

static const char *advice_for_slow(const struct machine *machine, const struct pair *pair)
{
    if (pair_nvlinks(pair))
        return "Check `nvidia-smi nvlink --status` and `--errorcounters`, and reseat any bridge.";
    if (is_virtual(machine))
        return "The hypervisor routes this traffic through its IOMMU. Ask the provider whether "
               "peer traffic is meant to be fast on this machine.";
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
        judge(rate, &expected);
        if (rate->verdict != VERDICT_WARN && rate->verdict != VERDICT_FAIL)
            continue;

        pair_set_add(machine, &set, pair);
        if (!worst_rate || rate->verdict > worst_rate->verdict ||
            (rate->verdict == worst_rate->verdict &&
             rate->value / rate->floor < worst_rate->value / worst_rate->floor)) {
            worst = pair;
            worst_rate = rate;
            basis = expected.basis;
        }
    }
    if (!worst)
        return;

    struct pool *pool = machine->scratch;
    struct quantity_text value = quantity(worst_rate->value, UNIT_BYTES_PER_S);
    const char *summary = pool_printf(
        pool,
        "Peer copies %s are slow, down to %s%s. Work that spans these GPUs will wait for them.",
        pair_set_phrase(machine, &set), value.text,
        measurement_kind(worst_rate->id)->direction == DIRECTION_BOTH ? " for both ways together"
                                                                      : "");
    enum severity severity = worst_rate->verdict == VERDICT_FAIL ? SEVERITY_FAIL : SEVERITY_WARN;
    explain(machine, pair_set_finding(machine, &set, FINDING_PEER_SLOW, severity, summary), worst,
            pool_printf(pool, "%s to %s gets %s. A healthy pair reaches at least %s, %s.",
                        worst->from->id, worst->to->id, value.text,
                        quantity(worst_rate->floor, UNIT_BYTES_PER_S).text, basis),
            advice_for_slow(machine, worst));
}

void peer_slow(struct report *report)
{
    for_each_machine(report, slow);
}
