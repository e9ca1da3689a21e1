/* The GPUs of any vendor on the PCI bus, from sysfs. It needs no driver and no root. */
#ifndef GG_PROBE_PCI_H
#define GG_PROBE_PCI_H

#include "model/report.h"

enum {
    PCI_VENDOR_NVIDIA = 0x10de,
    PCI_VENDOR_AMD = 0x1002,
    PCI_VENDOR_AMD_CPU = 0x1022,
    PCI_VENDOR_INTEL = 0x8086
};

const char *pci_vendor_name(unsigned vendor); /* of the three large makers of GPUs, or NULL */

/* Sets its name, FACT_VENDOR and FACT_CHIP from pci.ids, which may be missing or older than it. */
void pci_name_device(struct device *device, unsigned vendor, unsigned product);

/*
 * Adds a device "pci:N" for each GPU on the bus whose address no device of the report has, in the
 * order of the bus. Its name is from pci.ids, or NULL; catalogue_apply prefers the catalogue's. A
 * server's management chip or a virtual display adapter is no GPU and is left out.
 */
void pci_add_unseen_gpus(struct report *report);

/* The function whose link is the card's own. NULL in a virtual machine, which makes links up. */
const char *pci_link_end(struct pool *pool, const char *gpu);

/*
 * Gives each device that has a FACT_PCI_ADDRESS what sysfs says and it lacks: its id, vendor,
 * kernel driver and NUMA node, its display connectors, and its PCIe links. Sets the report's
 * FACT_MONITOR_ON and FACT_VIRTUAL_MACHINE.
 */
void pci_describe_devices(struct report *report);

#endif
