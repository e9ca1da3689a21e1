/* PCIe links and their rates, in B/s and one way. An unknown argument gives UNKNOWN. */
#ifndef GG_CATALOGUE_PCIE_H
#define GG_CATALOGUE_PCIE_H

#include "model/report.h"

#define PCIE_NEWEST_GENERATION 6

double pcie_transfers_per_s(double generation); /* of one lane: 8e9 for generation 3 */
double pcie_generation_of(double transfers_per_s);

/* The name of the line code: "128/130". */
const char *pcie_encoding_name(double generation); /* or NULL */

double pcie_raw_rate(double generation, double width); /* before encoding */
double pcie_rate(double generation, double width);     /* after it: the `host_link` peak */

/* "PCIe 3.0 x16: 8 GT/s x 16 x 128/130 / 8", for a link that has a rate. */
const char *pcie_formula(struct pool *pool, double generation, double width);

/* The share of pcie_rate that packet headers leave. Reads are the GPU's, so host to device. */
double pcie_packet_efficiency(double payload_bytes, bool reads);

enum pcie_basis {
    PCIE_UNKNOWN,
    PCIE_UNDER_LOAD, /* read during a copy */
    PCIE_NEGOTIATED, /* the best that card and slot agree on */
    PCIE_CARD_BEST,  /* the slot may give less */
};

struct pcie_link {
    double generation, width;
    enum pcie_basis basis; /* the weaker of the two figures' */
};

/*
 * The link that the `host_link` peak is stated for, on a device that has been through
 * catalogue_apply. The generation of an idle link is never used. An integrated GPU, or one on
 * NVLink, has none.
 */
struct pcie_link pcie_link_of(const struct device *device);

double pcie_link_rate(struct pcie_link link);

/* Whether it is the link that the card has, and not only the best that it could have. */
static inline bool pcie_link_was_seen(struct pcie_link link)
{
    return link.basis == PCIE_UNDER_LOAD || link.basis == PCIE_NEGOTIATED;
}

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
