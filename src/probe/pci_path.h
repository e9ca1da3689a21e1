/* The PCIe links between one GPU and its root port, from sysfs alone. */
#ifndef GG_PROBE_PCI_PATH_H
#define GG_PROBE_PCI_PATH_H

#include "model/report.h"

/*
 * Sets the FACT_PCIE_* of the card's own link in `found`, and FACT_HOP_* if every hop can be read.
 * `generation_limit` is the driver's, which knows of a limit in the firmware; it may be unknown.
 */
void pci_path_describe(struct facts *found, const char *gpu, double generation_limit);

#endif
