#include "diagnose/host_link.h"

#define FEWEST_LANES_BY_DESIGN 4
#define NEWEST_HOST_GENERATION 5

static bool is_laptop_part(const struct device *device)
{
    const char *name = device->name ? device->name : "";
    return facts_true(&device->facts, FACT_LAPTOP) || strcasestr(name, "Laptop") ||
           strcasestr(name, "Max-Q") || strcasestr(name, "Mobile");
}

double host_link_lanes_expected(const struct device *device, double width)
{
    const struct facts *facts = &device->facts;

    /* The maker of a laptop, or of a board of four GPUs, shares the lanes out. */
    double on_board = facts_number(facts, FACT_GPUS_PER_BOARD);
    if (is_laptop_part(device) || on_board > 2 ||
        (facts_true(facts, FACT_MULTI_GPU_BOARD) && on_board != 2))
        return fmax(width, FEWEST_LANES_BY_DESIGN);

    double card = facts_number(facts, FACT_PCIE_WIDTH_CARD);
    if (known(card))
        return card;

    /* The driver gives 16 as the most for some x8 cards, so half of it proves nothing. */
    double most = facts_number(facts, FACT_PCIE_WIDTH_MAX);
    return width < most / 2 ? most : width;
}

struct pcie_link host_link_best(const struct device *device)
{
    struct pcie_link best = pcie_link_of(device);
    if (best.basis == PCIE_UNKNOWN)
        return best;

    double card = known_or(facts_number(&device->facts, FACT_PCIE_GENERATION_CARD),
                           facts_number(&device->facts, FACT_PCIE_GENERATION_MAX));
    if (card <= PCIE_NEWEST_GENERATION)
        best.generation = fmax(best.generation, card);
    best.width = fmax(best.width, host_link_lanes_expected(device, best.width));
    return best;
}

struct pcie_link host_link_narrowest(const struct device *device)
{
    struct pcie_link link = pcie_link_of(device);
    double generation = facts_number(&device->facts, FACT_HOP_GENERATION);
    double width = facts_number(&device->facts, FACT_HOP_WIDTH);
    if (!known(generation) && link.generation > NEWEST_HOST_GENERATION)
        link.generation = NEWEST_HOST_GENERATION;
    if (facts_text(&device->facts, FACT_HOP_ADDRESS) &&
        pcie_rate(generation, width) < pcie_rate(link.generation, link.width))
        return (struct pcie_link){generation, width, PCIE_NEGOTIATED};
    return link;
}
