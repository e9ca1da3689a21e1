/* Which row of the catalogue a device is, from its name and from what it reports. */
#ifndef GG_CATALOGUE_IDENTIFY_H
#define GG_CATALOGUE_IDENTIFY_H

#include "catalogue/catalogue.h"
#include "model/report.h"

#define MAX_VERSIONS 8

struct identity {
    const struct card *card; /* NULL if it is not listed, or is not what its name says */

    /* The rows that fit what it reports equally well, `card` among them. */
    const struct card *versions[MAX_VERSIONS];
    size_t version_count;

    /*
     * Its name was cut short or is only a chip's, or its PCI id is that of several products. If
     * the rest does not settle it, `card` is NULL and `versions` are the candidates.
     */
    bool inferred, more_versions;

    /* The nearest row of its name, if it contradicts them all, and where it does. */
    const struct card *contradicted;
    bool wrong_architecture, wrong_sm_count, wrong_bus_width;
};

/*
 * Looks only at what a driver, a log or the user said, so earlier calls of catalogue_apply do not
 * count.
 */
struct identity identify(const struct device *device);

/* The chip of one of AMD's or Intel's GPUs, by its facts or its name; or NULL. */
const struct chip *device_chip(const struct device *device);

/* A fact above zero, or UNKNOWN. */
double device_positive(const struct device *device, const char *id);

/* Whether a fact is there, and came from outside the catalogue. */
bool device_reports(const struct device *device, const char *id);

/* "1g.10gb", from its facts or its name; or NULL. */
const char *device_mig_profile(const struct device *device);

/* By its fact, or by a name such as "GRID A100D-20C". */
bool device_is_vgpu(const struct device *device);

/* A log need not name the maker, and most logs that do not are of NVIDIA's tools. */
bool device_may_be_nvidia(const struct device *device);

#endif
