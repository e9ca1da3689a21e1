#include "measure/link_errors.h"

#include "probe/pci_health.h"
#include "vendor/vendor.h"

struct facts link_errors_read(const struct device *device, enum links_worked links)
{
    struct facts counts = {.pool = device->pool};
    struct gpu_handle gpu;
    if (vendor_find(device, &gpu)) {
        /* Those that a bridge brings up need not be the first. */
        double up = links == ALL_LINKS ? facts_number(&device->facts, FACT_NVLINKS) : 0;
        double nvlinks = up > 0 ? fmax(up, facts_number(&device->facts, FACT_NVLINKS_CARD)) : 0;
        facts_set_number(&counts, FACT_PCIE_REPLAYS, gpu.vendor->pcie_replays(&gpu),
                         gpu.vendor->source);
        if (gpu.vendor->read_link_errors)
            gpu.vendor->read_link_errors(&gpu, (size_t)nvlinks, &counts);
    }
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    if (address)
        pci_read_errors(&counts, address);
    return counts;
}

static double rise(const struct facts *before, const struct facts *now, const char *id)
{
    return facts_number(now, id) - facts_number(before, id);
}

static void add_rise(struct facts *facts, const char *id, double count)
{
    if (count >= 0) /* a counter can wrap, or be cleared */
        facts_set_number(facts, id, known_or(facts_number(facts, id), 0) + count, SOURCE_DERIVED);
}

void link_errors_record(struct device *device, enum links_worked links, const struct facts *before)
{
    struct facts now = link_errors_read(device, links), *facts = &device->facts;
    /* One bad packet can be counted both as a replay and as a corrected error. */
    add_rise(facts, FACT_NEW_PCIE_CORRECTED,
             fmax(rise(before, &now, FACT_PCIE_REPLAYS), rise(before, &now, FACT_PCIE_CORRECTED)));
    add_rise(facts, FACT_NEW_NVLINK_CORRECTED, rise(before, &now, FACT_NVLINK_CORRECTED));
    add_rise(facts, FACT_NEW_NVLINK_RECOVERIES, rise(before, &now, FACT_NVLINK_RECOVERIES));
    facts_set_all(facts, &now);
}
