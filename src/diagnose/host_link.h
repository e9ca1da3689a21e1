/* The host link that a card could have, beside the one that it has (catalogue/pcie.h). */
#ifndef GG_DIAGNOSE_HOST_LINK_H
#define GG_DIAGNOSE_HOST_LINK_H

#include "catalogue/pcie.h"

/* The lanes that the card should have, given the `width` that it has. */
double host_link_lanes_expected(const struct device *device, double width);

/* Never less than pcie_link_of, and equal to it in whatever is unknown or so by design. */
struct pcie_link host_link_best(const struct device *device);

/*
 * What host copies are held against: the slowest hop to the host, where that is known. Where hops
 * are hidden, a link newer than hosts have yet is held to theirs.
 */
struct pcie_link host_link_narrowest(const struct device *device);

#endif
