/*
 * Asks the back ends, the vendors' sensors and the PCI bus what the machine has (survey.c),
 * and says why it shows no GPU, or fewer than it has (no_gpu.c).
 */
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
    bool cut_short;                 /* by a crash or a stop, which the report already records */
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

/* Whether anything shows a compute GPU, usable or not. Without such a sign the CPU is measured. */
bool no_gpu_any_sign_of_gpu(const struct survey *survey);

/*
 * Where a native back end shows no device although there are signs of one, records the cause and
 * the remedy, and returns true. If `measuring`, the report is then incomplete.
 */
bool no_gpu_explain(const struct survey *survey, const struct listing *native, bool measuring,
                    struct report *report);

/* For a run that measures every GPU: accounts for those on the bus that no back end shows. */
void no_gpu_explain_unseen(const struct survey *survey, struct report *report);

#endif
