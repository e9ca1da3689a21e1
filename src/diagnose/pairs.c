#include "diagnose/pairs.h"

#include <stdlib.h>

#include "diagnose/wording.h"

#define PAIRS_NAMED 4
#define SMALL_BAR_BYTES (256.0 * MIB)

struct couple {
    size_t low, high;
};

static int compare_couples(const void *left, const void *right)
{
    const struct couple *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->high > b->high) - (a->high < b->high);
}

/* The set without regard to direction. */
static struct couple *couples_of(const struct machine *machine, const struct pair_set *set,
                                 size_t *count)
{
    struct couple *couples = pool_alloc(machine->scratch, (set->count + 1) * sizeof(*couples));
    for (size_t i = 0; i < set->count; i++) {
        size_t from = set->items[i]->from_index, to = set->items[i]->to_index;
        couples[i] = (struct couple){min_size(from, to), max_size(from, to)};
    }
    qsort(couples, set->count, sizeof(*couples), compare_couples);

    *count = 0;
    for (size_t i = 0; i < set->count; i++)
        if (i == 0 || compare_couples(&couples[i], &couples[*count - 1]) != 0)
            couples[(*count)++] = couples[i];
    return couples;
}

const struct device *pair_set_common_gpu(const struct machine *machine, const struct pair_set *set)
{
    size_t count;
    const struct couple *couples = couples_of(machine, set, &count);
    if (count < 2)
        return NULL;
    size_t candidates[] = {couples[0].low, couples[0].high};
    for (size_t c = 0; c < ARRAY_SIZE(candidates); c++) {
        size_t i = 0;
        while (i < count && (couples[i].low == candidates[c] || couples[i].high == candidates[c]))
            i++;
        if (i == count)
            return machine->gpus[candidates[c]];
    }
    return NULL;
}

const char *pair_set_phrase(const struct machine *machine, const struct pair_set *set)
{
    struct pool *pool = machine->scratch;
    size_t count;
    const struct couple *couples = couples_of(machine, set, &count);
    if (count > 1 && count == machine->gpu_count * (machine->gpu_count - 1) / 2)
        return "between any two GPUs";

    const struct device *shared = pair_set_common_gpu(machine, set);
    if (shared)
        return pool_printf(pool, "between %s and %zu other GPUs", shared->id, count);

    const char *list = NULL;
    for (size_t i = 0; i < min_size(count, PAIRS_NAMED); i++)
        add_phrase(pool, &list, ", ", "%s and %s", machine->gpus[couples[i].low]->id,
                   machine->gpus[couples[i].high]->id);
    if (count > PAIRS_NAMED)
        return pool_printf(pool, "in %zu pairs (%s, and others)", count, list);
    return count == 1 ? pool_printf(pool, "between %s", list)
                      : pool_printf(pool, "in %zu pairs (%s)", count, list);
}

bool pair_path_is(const struct pair *pair, const char *word)
{
    return text_equal(pair->link->path, word);
}

void pair_add_remedy(const struct machine *machine, const struct pair *pair, const char *advice)
{
    bool over_pcie = !link_nvlink_count(pair->link);
    const char *ports = over_pcie ? facts_text(&pair->link->facts, FACT_ACS_REDIRECT) : NULL;
    bool translated =
        over_pcie && (text_equal(facts_text(&pair->from->facts, FACT_IOMMU), "translated") ||
                      text_equal(facts_text(&pair->to->facts, FACT_IOMMU), "translated"));
    if (ports)
        add_evidence(machine, "ACS on %s sends this traffic up through the CPU.", ports);
    if (translated)
        add_evidence(machine, "The IOMMU is on and translates the GPUs' addresses.");
    double bar_bytes = fmin(facts_number(&pair->from->facts, FACT_BAR_BYTES),
                            facts_number(&pair->to->facts, FACT_BAR_BYTES));
    if (over_pcie && bar_bytes <= SMALL_BAR_BYTES)
        add_evidence(machine,
                     "A peer sees only %s of a card's memory at once; Resizable BAR, in the "
                     "firmware, lifts that on cards that have it.",
                     SIZE(bar_bytes));
    if ((ports || translated) && !machine_is_virtual(machine))
        advice = "On a machine that runs no virtual machines, turn ACS and the IOMMU off in the "
                 "firmware, or boot with iommu=pt and ACS off, and measure again.";
    add_advice(machine, "%s", advice);
}
