/* The GPUs of any vendor on the PCI bus, from sysfs. It needs no driver and no root. */
#ifndef GG_PROBE_PCI_H
#define GG_PROBE_PCI_H

#include "model/report.h"

/*
 * Adds a device "pci:N" for each GPU on the bus whose address no device of the report has, in the
 * order of the bus, and returns how many. Its name is from pci.ids, or NULL; catalogue_apply
 * prefers the catalogue's. A server's management chip or a virtual display adapter is no GPU and is
 * left out.
 */
size_t pci_add_unseen_gpus(struct report *report);

/*
 * Gives each device that has a FACT_PCI_ADDRESS what sysfs says and it lacks: its id, vendor,
 * kernel driver and NUMA node, its display connectors, and its PCIe links. Sets the report's
 * FACT_MONITOR_ON and FACT_VIRTUAL_MACHINE.
 */
void pci_describe_devices(struct report *report);

#endif
