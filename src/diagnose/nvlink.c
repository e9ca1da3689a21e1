/* Holds the NVLinks that are up against those that each card has. */
#include "diagnose/figure.h"
#include "diagnose/pairs.h"
#include "diagnose/rules.h"

/* Bridged pairs and cube meshes differ from pair to pair by design. They fall short of this. */
#define FABRIC_LEAST_NVLINKS 4

#define FIRST_WITH_BASEBOARD 80 /* older modules are also sold on carriers for one or two */
#define SMALLEST_BASEBOARD 4
#define WHOLE_BASEBOARD 8

#define LINKS_DOWN_ADVICE                                                                          \
    "`nvidia-smi nvlink --status` shows which links are inactive. With NVSwitch, check that "      \
    "nvidia-fabricmanager runs. If a reset does not bring them back, have the board serviced."

/* What the GPUs of one name show together. */
struct like_gpus {
    double count, most_up;
    bool on_switch;
};

/* By machine_like_index. */
static struct like_gpus *like_gpus_of(const struct machine *machine)
{
    struct like_gpus *all = pool_alloc(machine->scratch, machine->device_count * sizeof(*all));
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct device *gpu = machine->gpus[i];
        struct like_gpus *like = &all[machine_like_index(machine, gpu)];
        if (!gpu->name)
            continue;
        like->count++;
        like->most_up = fmax(like->most_up, facts_number(&gpu->facts, FACT_NVLINKS));
        like->on_switch |= facts_number(&gpu->facts, FACT_NVSWITCH_LINKS) > 0;
    }
    return all;
}

/* Why links that are not up may have nothing at their far end; or NULL. */
static const char *why_unconnected(const struct machine *machine, const struct device *gpu,
                                   struct like_gpus like)
{
    bool none_up = like.most_up == 0;
    if (like.on_switch)
        return NULL;
    if (none_up && like.count <= 1)
        return "it is the only such GPU here";
    if (machine_is_virtual(machine) && like.count < WHOLE_BASEBOARD)
        return "this virtual machine has only a part of its host's GPUs";
    if (none_up && facts_text(&gpu->facts, FACT_HOST_LINK))
        return "such modules are often fitted without links between them";

    /* A log that shows GPU 3 alone is of a machine with four at least. */
    double unseen = fmax(0, device_id_ordinal(gpu->id) + 1 - (double)machine->gpu_count);
    if (device_capability(gpu) < FIRST_WITH_BASEBOARD && like.count + unseen < SMALLEST_BASEBOARD &&
        facts_number(&gpu->facts, FACT_NVLINKS) == like.most_up)
        return "a carrier for one or two modules wires only some of them";
    return NULL;
}

static void judge_gpu(const struct machine *machine, struct device *gpu, struct like_gpus like)
{
    double up = facts_number(&gpu->facts, FACT_NVLINKS);
    if (!known(up) || facts_true(&gpu->facts, FACT_MIG_MODE)) /* MIG turns the links off */
        return;

    like.count = fmax(like.count, facts_number(&gpu->facts, FACT_LIKE_GPUS));
    double listed = facts_number(&gpu->facts, FACT_NVLINKS_CARD);
    double expected = known_or(listed, like.most_up);
    bool optional =
        facts_true(&gpu->facts, FACT_NVLINK_BRIDGE) || (!known(listed) && !like.on_switch);
    if (!(up < expected) || (optional && up == 0))
        return;

    const char *unconnected = optional ? NULL : why_unconnected(machine, gpu, like);
    if (unconnected) {
        if (like.count > 1)
            device_add_note(gpu, "%.0f of its %.0f NVLinks are up. That is no fault: %s.", up,
                            expected, unconnected);
        return;
    }

    struct finding *finding = machine_add_finding(
        machine, FINDING_NVLINK_DOWN, optional ? SEVERITY_WARN : SEVERITY_FAIL, gpu,
        "%.0f of this GPU's %.0f NVLinks are down. Work that spans GPUs runs at the pace of the "
        "slowest path.",
        expected - up, expected);
    add_evidence(machine, "The driver shows %.0f up, and %s %.0f.", up,
                 known(listed) ? "the card has" : "its like have", expected);
    add_advice(machine, optional ? "Fit every bridge that the card takes, and reseat them."
                                 : LINKS_DOWN_ADVICE);
    for (size_t i = 0; i < machine->pair_count; i++)
        if (machine->pairs[i].from == gpu || machine->pairs[i].to == gpu)
            figures_mark(&machine->pairs[i].link->measurements, FAMILY_BIT(FAMILY_PEER),
                         finding->severity);
}

/* A log of the wiring gives only the links of each pair. */
static void judge_matrix(const struct machine *machine)
{
    int most = 0;
    size_t whole = 0;
    for (size_t i = 0; i < machine->pair_count; i++)
        if (link_nvlink_count(machine->pairs[i].link) > most)
            most = link_nvlink_count(machine->pairs[i].link);
    for (size_t i = 0; i < machine->pair_count; i++)
        whole += link_nvlink_count(machine->pairs[i].link) == most;
    if (most < FABRIC_LEAST_NVLINKS || 2 * whole < machine->pair_count)
        return;

    /* A pair with more than its share of the card's links is on a switch, and should have all. */
    double listed = facts_number(&machine->gpus[0]->facts, FACT_NVLINKS_CARD);
    bool on_switch =
        whole == machine->pair_count && most * (double)(machine->gpu_count - 1) > listed;
    double expected = on_switch ? listed : most;

    struct pair_set fewer = {0};
    for (size_t i = 0; i < machine->pair_count; i++) {
        const struct pair *pair = &machine->pairs[i];
        /* A workstation's display card has no NVLink, and lacks nothing. */
        if (link_nvlink_count(pair->link) < expected && pair->link->path &&
            (link_nvlink_count(pair->link) > 0 || text_equal(pair->from->name, pair->to->name) ||
             (!pair->from->name && !pair->to->name && machine->gpu_count == WHOLE_BASEBOARD)))
            POOL_PUSH(machine->scratch, fewer.items, fewer.count, pair);
    }
    if (!fewer.count)
        return;

    const struct pair *first = fewer.items[0];
    machine_add_finding(
        machine, FINDING_NVLINK_DOWN, SEVERITY_FAIL, pair_set_common_gpu(machine, &fewer),
        "NVLinks are down %s. Work that spans GPUs runs at the pace of the slowest path.",
        pair_set_phrase(machine, &fewer));
    add_evidence(machine, "The path from %s to %s is %s, and should be NV%.0f.", first->from->id,
                 first->to->id, first->link->path, expected);
    add_advice(machine, LINKS_DOWN_ADVICE);
}

static void nvlink_down(const struct machine *machine)
{
    const struct like_gpus *like = like_gpus_of(machine);
    bool counted = false;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        counted |= known(facts_number(&machine->gpus[i]->facts, FACT_NVLINKS));
        judge_gpu(machine, machine->gpus[i], like[machine_like_index(machine, machine->gpus[i])]);
    }
    if (!counted)
        judge_matrix(machine);
}

const struct rule nvlink_rules[] = {
    {STAGE_MACHINE, .of_machine = nvlink_down},
    {0},
};
