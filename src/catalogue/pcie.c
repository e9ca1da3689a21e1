#include "catalogue/pcie.h"

#include "base/units.h"
#include "catalogue/identify.h"

#define FEWEST_LANES_BY_DESIGN 4
#define NEWEST_HOST_GENERATION 5

static const struct generation {
    double transfers_per_s, efficiency;
    const char *encoding;
} generations[PCIE_NEWEST_GENERATION] = {
    {2.5e9, 8.0 / 10, "8/10"},      {5e9, 8.0 / 10, "8/10"},        {8e9, 128.0 / 130, "128/130"},
    {16e9, 128.0 / 130, "128/130"}, {32e9, 128.0 / 130, "128/130"}, {64e9, 242.0 / 256, "242/256"},
};

static const struct generation *find_generation(double number)
{
    static const struct generation none = {UNKNOWN, UNKNOWN, NULL};
    bool listed = number >= 1 && number <= PCIE_NEWEST_GENERATION && number == floor(number);
    return listed ? &generations[(int)number - 1] : &none;
}

double pcie_transfers_per_s(double generation)
{
    return find_generation(generation)->transfers_per_s;
}

double pcie_generation_of(double transfers_per_s)
{
    for (int i = 0; i < PCIE_NEWEST_GENERATION; i++)
        if (fabs(transfers_per_s / generations[i].transfers_per_s - 1) < 0.01)
            return i + 1;
    return UNKNOWN;
}

const char *pcie_encoding_name(double generation)
{
    return find_generation(generation)->encoding;
}

double pcie_raw_rate(double generation, double width)
{
    return width > 0 ? pcie_transfers_per_s(generation) * width / 8 : UNKNOWN;
}

double pcie_rate(double generation, double width)
{
    return pcie_raw_rate(generation, width) * find_generation(generation)->efficiency;
}

double pcie_link_rate(struct pcie_link link)
{
    return pcie_rate(link.generation, link.width);
}

const char *pcie_formula(struct pool *pool, double generation, double width)
{
    return pool_printf(pool, "PCIe %.0f.0 x%.0f: %s GT/s x %.0f x %s / 8", generation, width,
                       grouped(pcie_transfers_per_s(generation) / 1e9, 1).text, width,
                       pcie_encoding_name(generation));
}

double pcie_packet_efficiency(double payload_bytes, bool reads)
{
    const double completion_header_bytes = 20, write_header_bytes = 24;
    return payload_bytes / (payload_bytes + (reads ? completion_header_bytes : write_header_bytes));
}

/* The fastest link of any copy, since a short one can end before the link has trained up. */
static struct pcie_link link_under_load(const struct device *device)
{
    struct pcie_link best = {UNKNOWN, UNKNOWN, PCIE_UNKNOWN};
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct facts *conditions = &device->measurements.items[i]->conditions;
        double generation = facts_number(conditions, CONDITION_PCIE_GENERATION);
        double width = facts_number(conditions, CONDITION_PCIE_WIDTH);
        if (pcie_rate(generation, width) > known_or(pcie_link_rate(best), 0))
            best = (struct pcie_link){generation, width, PCIE_UNDER_LOAD};
    }
    return best;
}

struct pcie_link pcie_link_of(const struct device *device)
{
    const struct pcie_link none = {UNKNOWN, UNKNOWN, PCIE_UNKNOWN};
    const struct facts *facts = &device->facts;
    if (device_is_cpu(device) || facts_true(facts, FACT_INTEGRATED) ||
        facts_text(facts, FACT_HOST_LINK))
        return none;

    struct pcie_link link = link_under_load(device);
    if (link.basis == PCIE_UNDER_LOAD)
        return link;

    /* fmin passes over an unknown. */
    double together = device_positive(device, FACT_PCIE_GENERATION_MAX);
    double slot = device_positive(device, FACT_PCIE_GENERATION_HOST);
    double card = device_positive(device, FACT_PCIE_GENERATION_CARD);
    double width = device_positive(device, FACT_PCIE_WIDTH);
    link.generation = known(together) || known(card) ? fmin(together, fmin(slot, card)) : UNKNOWN;
    link.width = known_or(width, fmin(device_positive(device, FACT_PCIE_WIDTH_MAX),
                                      device_positive(device, FACT_PCIE_WIDTH_CARD)));
    link.basis =
        (known(together) || known(slot)) && known(width) ? PCIE_NEGOTIATED : PCIE_CARD_BEST;
    return known(pcie_link_rate(link)) ? link : none;
}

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
    return width < most / 2 || facts_true(facts, FACT_PCIE_DOWNGRADED) ? most : width;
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
        pcie_rate(generation, width) < pcie_link_rate(link))
        return (struct pcie_link){generation, width, PCIE_NEGOTIATED};
    return link;
}
