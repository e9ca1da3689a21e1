/* Whether each pair of GPUs can copy directly, and whether the data arrives intact. */
#include "diagnose/figure.h"
#include "diagnose/pairs.h"
#include "diagnose/rules.h"

static void wrong_results(const struct machine *machine)
{
    struct pair_set corrupt = {0};
    for (size_t i = 0; i < machine->pair_count; i++)
        if (figure_wrong(&machine->pairs[i].link->measurements))
            POOL_PUSH(machine->scratch, corrupt.items, corrupt.count, &machine->pairs[i]);
    if (!corrupt.count)
        return;

    const struct pair *first = corrupt.items[0];
    const struct measurement *copy = figure_wrong(&first->link->measurements);
    machine_add_finding(machine, FINDING_WRONG_RESULTS, SEVERITY_FAIL,
                        pair_set_common_gpu(machine, &corrupt),
                        "Data copied %s arrives changed. Programs that use several GPUs will "
                        "compute wrong results or hang.",
                        pair_set_phrase(machine, &corrupt));
    add_evidence(machine, "%s from %s to %s: %s.", copy->id, first->from->id, first->to->id,
                 copy->reason ? copy->reason : "the data check failed");
    pair_add_remedy(machine, first,
                    pool_printf(machine->scratch,
                                "%s Update the driver, check that ACS and the IOMMU are off, and "
                                "test each card with `gpugauge stress`.",
                                vendor_advice(first->from, ADVICE_AVOID_PEER_ACCESS)));
}

/* Why a pair is not meant to have peer access, or NULL where its hardware should have it. */
static const char *why_no_access(const struct machine *machine, const struct pair *pair)
{
    const struct device *from = pair->from, *to = pair->to;
    if (facts_text(&from->facts, FACT_MIG_PROFILE) || facts_text(&to->facts, FACT_MIG_PROFILE))
        return "MIG slices have no peer access, by design.";
    if (link_nvlink_count(pair->link) ||
        (pair->link->same_board == ANSWER_YES && !machine_is_virtual(machine)))
        return NULL;
    if (from->name && to->name && !text_equal(from->name, to->name))
        return "The cards are of different kinds, and the driver pairs only like chips.";
    if (from->name && (strcasestr(from->name, "GeForce") || strcasestr(from->name, "TITAN")))
        return "NVIDIA's driver turns it off on most GeForce cards that no NVLink bridge joins.";
    if (machine_is_virtual(machine))
        return "Most hypervisors do not pass peer access over PCIe to a guest.";
    if (pair_path_is(pair, "SYS") || pair_path_is(pair, "NODE") || pair_path_is(pair, "PHB"))
        return "The path leads through the CPU, and many CPUs do not forward peer traffic.";
    if (!from->name || !(pair_path_is(pair, "PIX") || pair_path_is(pair, "PXB")))
        return "Nothing here shows that the hardware should have it: that is usual across sockets, "
               "in virtual machines and on GeForce cards.";
    return NULL;
}

static void report_no_access(const struct machine *machine, const struct pair_set *set,
                             bool by_design)
{
    if (!set->count)
        return;

    const struct pair *first = set->items[0];
    machine_add_finding(
        machine, FINDING_PEER_UNAVAILABLE, by_design ? SEVERITY_INFO : SEVERITY_WARN,
        pair_set_common_gpu(machine, set),
        "There is no peer access %s%s. Copies pass through host memory, and a kernel cannot reach "
        "the other GPU's memory.",
        pair_set_phrase(machine, set), by_design ? "" : ", though the hardware should have it");
    if (by_design) {
        add_evidence(machine, "%s", why_no_access(machine, first));
        add_advice(machine, "Nothing is broken. Give work that exchanges much data to one GPU, or "
                            "to GPUs that have peer access.");
        return;
    }

    const char *joint = link_nvlink_count(first->link)          ? "are joined by NVLink"
                        : first->link->same_board == ANSWER_YES ? "are on one board"
                                                                : "are behind one PCIe switch";
    add_evidence(machine, "%s and %s %s.", first->from->id, first->to->id, joint);
    pair_add_remedy(machine, first,
                    link_nvlink_count(first->link)
                        ? "Check `nvidia-smi nvlink --status`, and on a machine with NVSwitch that "
                          "nvidia-fabricmanager runs."
                        : pool_printf(machine->scratch, "%s Check that ACS and the IOMMU are off.",
                                      vendor_advice(first->from, ADVICE_SEE_PEER_ACCESS)));
}

static void unavailable(const struct machine *machine)
{
    struct pair_set by_design = {0}, faulty = {0};
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        if (pair->link->peer_access != ANSWER_NO)
            continue;
        struct pair_set *set = why_no_access(machine, pair) ? &by_design : &faulty;
        POOL_PUSH(machine->scratch, set->items, set->count, pair);
    }
    report_no_access(machine, &faulty, false);
    report_no_access(machine, &by_design, true);
}

const struct rule peer_access_rules[] = {
    {STAGE_PEERS, .of_machine = wrong_results},
    {STAGE_PEERS, .of_machine = unavailable},
    {0},
};
