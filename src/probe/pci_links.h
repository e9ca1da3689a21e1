/* PCIe links and ports, from sysfs, which knows more of them than hwloc does. */
#ifndef GG_PROBE_PCI_LINKS_H
#define GG_PROBE_PCI_LINKS_H

#include "model/report.h"

/* What one end of a link says of it. Each figure may be unknown. */
struct link_end {
    double generation, width;
};

/* `which` is "max" for the most that it is capable of, or "current". */
struct link_end pci_read_link(struct pool *pool, const char *address, const char *which);

/* The link from a port down to a switch or a card. Each figure may be unknown. */
struct hop {
    double generation, width;
    double width_max; /* that both ends have */
};

/*
 * `gpu` is the GPU whose own link this is, or NULL. An idle GPU trains its link down, so it gets
 * the generation that both ends are capable of.
 */
struct hop pci_hop(struct pool *pool, const char *port, const char *lower_end, const char *gpu);

double hop_rate(struct hop hop);

/* AMD's and Intel's GPUs have a switch on the chip, and the link behind it is made up. */
bool pci_is_switch_on_chip(struct pool *pool, const char *upstream_port, const char *gpu);

/* Whether a port's ACS sends peer traffic upstream. Only root may read that. */
enum answer pci_port_redirects(struct pool *pool, const char *address);

/*
 * Sets the FACT_PCIE_* of the card's own link in `found`, and FACT_HOP_* if every hop can be read.
 * `generation_limit` is the driver's, which knows of a limit in the firmware; it may be unknown.
 */
void pci_path_describe(struct facts *found, const char *gpu, double generation_limit);

/* Addresses from the root port down. Each two of them are the ends of one link. */
struct bridge_path {
    const char **ends;
    size_t count;
};

/* It ends above any switch on the chip, and is empty where the system hides the tree. */
struct bridge_path pci_path_to(struct pool *pool, const char *gpu);

#endif
