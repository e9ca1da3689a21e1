/* The faults of a PCI function of any vendor, from sysfs. It needs no driver and no root. */
#ifndef GG_PROBE_PCI_HEALTH_H
#define GG_PROBE_PCI_HEALTH_H

#include "model/report.h"

/*
 * Raises FACT_PCIE_CORRECTED, _NONFATAL and _FATAL to what the kernel has counted between the GPU
 * and its root port. It counts nothing where the firmware keeps error reporting to itself.
 */
void pci_read_errors(struct facts *facts, const char *gpu);

/* Sets FACT_BAR_BYTES and, for a GPU that no driver shows, FACT_BAR_UNASSIGNED. */
void pci_read_bars(struct facts *facts, const char *gpu, bool driven);

#endif
