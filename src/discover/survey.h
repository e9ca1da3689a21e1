/* Asks the back ends, the vendors' sensors and the PCI bus what the machine has. */
#ifndef GG_DISCOVER_SURVEY_H
#define GG_DISCOVER_SURVEY_H

#include "worker/supervisor.h"

/* The answer of one back end, or of one vendor's sensors. */
struct listing {
    const struct backend *backend; /* NULL for sensors */
    const struct vendor *vendor;   /* whose sensors, or whose own back end; else NULL */
    bool wanted, asked;
    struct error error;       /* ERROR_NONE where it answered, or was not asked */
    struct report *inventory; /* of sensors */
};

/* All that was seen of the machine, selected or not. */
struct survey {
    struct report *found; /* the back ends' devices, then "pci:N" for the GPUs that none sees */
    struct listing *listings, *end; /* every vendor and then every back end, in table order */
    bool cut_short;                 /* by a crash or a stop, which the report already tells of */
};

/* Asks as much as the request needs. What became of a job that did not end is put in `report`. */
void survey_gpus(struct survey *survey, const struct run_request *request,
                 struct supervisor *supervisor, struct report *report);
bool survey_cpu(struct survey *survey, const struct run_request *request,
                struct supervisor *supervisor, struct report *report, struct error *error);
void survey_free(struct survey *survey);

/* NULL for the generic vendor. */
struct listing *survey_sensors(const struct survey *survey, const struct vendor *vendor);

/* Lists the devices of the back end, or the inventory of the vendor, that its subject names. */
job_function listing_job;

#endif
