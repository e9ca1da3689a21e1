/* The arithmetic of a PCIe link. Rates are in B/s, one way; an unknown argument gives UNKNOWN. */
#ifndef GG_CATALOGUE_PCIE_H
#define GG_CATALOGUE_PCIE_H

#include "model/report.h"

#define PCIE_NEWEST_GENERATION 6

double pcie_transfers_per_s(double generation); /* of one lane: 8e9 for generation 3 */
double pcie_generation_of(double transfers_per_s);

/* The share of the signalling rate that the line code leaves, and its name: "128/130". */
double pcie_encoding_efficiency(double generation);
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

/* Whether it is the link that the card has, and not only the best that it could have. */
static inline bool pcie_link_was_seen(struct pcie_link link)
{
    return link.basis == PCIE_UNDER_LOAD || link.basis == PCIE_NEGOTIATED;
}

#endif
