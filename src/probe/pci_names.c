#include "probe/pci.h"

#include <ctype.h>
#include <stdio.h>

static const char *const databases[] = {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids",
                                        "/usr/share/pci.ids"};

const char *pci_vendor_name(unsigned vendor)
{
    if (vendor == PCI_VENDOR_NVIDIA)
        return "NVIDIA";
    if (vendor == PCI_VENDOR_AMD)
        return "AMD";
    return vendor == PCI_VENDOR_INTEL ? "Intel" : NULL;
}

/* What follows `start` on the next line that has it. A search for a device stops at a vendor. */
static const char *find_entry(struct pool *pool, FILE *file, const char *start)
{
    char line[512];
    while (fgets(line, sizeof(line), file)) {
        if (text_starts(line, start))
            return pool_strndup(pool, line + strlen(start), strcspn(line + strlen(start), "\n"));
        if (start[0] == '\t' && isxdigit((unsigned char)line[0]))
            break;
    }
    return NULL;
}

/* pci.ids marks NVIDIA's laptop and professional parts with letters: "GP104M", "GK210GL". */
static const char *nvidia_chip(struct pool *pool, const char *entry)
{
    size_t letters = strspn(entry, "ABDFGHKMPTUV");
    size_t digits = strspn(entry + letters, "0123456789");
    return letters && digits ? pool_strndup(pool, entry, letters + digits) : NULL;
}

void pci_name_device(struct device *device, unsigned vendor, unsigned product)
{
    struct pool *pool = device->pool;
    const char *maker = NULL, *entry = NULL;
    FILE *file = NULL;
    for (size_t i = 0; !file && i < ARRAY_SIZE(databases); i++)
        file = fopen(databases[i], "re");
    if (file) {
        maker = find_entry(pool, file, pool_printf(pool, "%04x  ", vendor));
        entry = maker ? find_entry(pool, file, pool_printf(pool, "\t%04x  ", product)) : NULL;
        fclose(file);
    }
    maker = pci_vendor_name(vendor) ? pci_vendor_name(vendor) : maker;
    facts_set_text(&device->facts, FACT_VENDOR, maker, SOURCE_SYSTEM);
    if (!entry)
        return;

    /* "GP104 [GeForce GTX 1070]" */
    const char *bracket = strchr(entry, '[');
    device->name =
        pool_printf(pool, "%s %s", maker,
                    bracket ? pool_strndup(pool, bracket + 1, strcspn(bracket + 1, "]")) : entry);
    if (vendor == PCI_VENDOR_NVIDIA)
        facts_set_text(&device->facts, FACT_CHIP, nvidia_chip(pool, entry), SOURCE_SYSTEM);
}
