/* Names for PCI ids. */
#ifndef GG_PROBE_PCI_NAMES_H
#define GG_PROBE_PCI_NAMES_H

#include "base/pool.h"

enum {
    PCI_VENDOR_NVIDIA = 0x10de,
    PCI_VENDOR_AMD = 0x1002,
    PCI_VENDOR_AMD_CPU = 0x1022,
    PCI_VENDOR_INTEL = 0x8086
};

/* Each is NULL where it is not known. */
struct pci_names {
    const char *vendor;  /* "NVIDIA" */
    const char *product; /* "NVIDIA GeForce GTX 1070" */
    const char *chip;    /* "GP104" */
};

const char *pci_vendor_name(unsigned vendor); /* of the three large makers of GPUs, or NULL */

/* Reads the system's pci.ids, which may be missing or older than the device. */
struct pci_names pci_names_of(struct pool *pool, unsigned vendor, unsigned device);

#endif
