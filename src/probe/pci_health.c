#include "probe/pci_health.h"

#include <stdlib.h>

#include "probe/pci_links.h"
#include "probe/sysfs.h"

#define BAR_COUNT 6
#define FIRST_BAR 0x10 /* in the 64 bytes of configuration space that anyone may read */
#define BAR_IS_IO 0x1
#define BAR_IS_64_BIT 0x4
#define RESOURCE_IS_MEMORY 0x200 /* the kernel's IORESOURCE_MEM */

static double count_after(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    return found ? strtod(found + strlen(name), NULL) : UNKNOWN;
}

/* A request that a device does not support says nothing of the link, and probing makes them. */
static double errors_at(struct pool *pool, const char *address, const char *file, const char *total)
{
    char text[KIB] = {0};
    sysfs_read(pool, sysfs_pci_folder(pool, address), file, text, sizeof(text) - 1);
    return count_after(text, total) - known_or(count_after(text, "UnsupReq "), 0) -
           known_or(count_after(text, "NonFatalErr "), 0);
}

void pci_read_errors(struct facts *facts, const char *gpu)
{
    static const struct {
        const char *fact, *file, *total;
    } counts[] = {{FACT_PCIE_CORRECTED, "aer_dev_correctable", "TOTAL_ERR_COR "},
                  {FACT_PCIE_NONFATAL, "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL "},
                  {FACT_PCIE_FATAL, "aer_dev_fatal", "TOTAL_ERR_FATAL "}};
    struct pool *pool = pool_new();
    struct bridge_path path = pci_path_to(pool, gpu);
    if (!path.count)
        path = (struct bridge_path){&gpu, 1};

    for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
        double sum = UNKNOWN;
        for (size_t end = 0; end < path.count; end++) {
            double count = errors_at(pool, path.ends[end], counts[i].file, counts[i].total);
            if (known(count))
                sum = known_or(sum, 0) + fmax(count, 0);
        }
        if (!(facts_number(facts, counts[i].fact) >= sum))
            facts_set_number(facts, counts[i].fact, sum, SOURCE_SYSTEM);
    }
    pool_free(pool);
}

/* The kernel blanks the line of a window that it gave up, so only the register shows it. */
void pci_read_bars(struct facts *facts, const char *gpu, bool driven)
{
    const char *folder = sysfs_pci_folder(facts->pool, gpu);
    char resources[KIB] = {0}, *next = resources;
    uint8_t config[64] = {0};
    if (!sysfs_read(facts->pool, folder, "resource", resources, sizeof(resources) - 1))
        return;
    if (!driven) /* reading it wakes a GPU that sleeps */
        sysfs_read(facts->pool, folder, "config", config, sizeof(config));

    double largest = UNKNOWN;
    bool is_upper_half = false;
    for (int bar = 0; bar < BAR_COUNT; bar++) {
        uint64_t start = strtoull(next, &next, 16), end = strtoull(next, &next, 16);
        bool is_memory = strtoull(next, &next, 16) & RESOURCE_IS_MEMORY;
        uint8_t type = is_upper_half ? 0 : config[FIRST_BAR + 4 * bar];
        is_upper_half = (type & BAR_IS_64_BIT) && !(type & BAR_IS_IO);
        if (is_memory && start)
            largest = fmax(largest, (double)(end - start + 1));
        else if (!driven && !start && (is_memory || (type && !(type & BAR_IS_IO))))
            facts_add_word(facts, FACT_BAR_UNASSIGNED, pool_printf(facts->pool, "BAR%d", bar),
                           SOURCE_SYSTEM);
    }
    facts_set_number(facts, FACT_BAR_BYTES, largest, SOURCE_SYSTEM);
}
