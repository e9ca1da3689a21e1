/* Finds the devices of a run, and says why where there are none. */
#ifndef GG_DISCOVER_DISCOVER_H
#define GG_DISCOVER_DISCOVER_H

#include "worker/supervisor.h"

/* All that was seen of the machine, selected or not. */
struct survey {
    struct report *found;     /* the back ends' devices, then "pci:N" for the GPUs that none sees */
    struct report *inventory; /* NVML's */
    struct error cuda, nvml, opencl; /* ERROR_NONE where it answered, or was not asked */
    bool cut_short;                  /* by a crash or a stop, which the report already tells of */
};

/*
 * Adds the selected devices to `report`, with all the facts that drivers and the system give. Fails
 * with ERROR_FAILED for an id that is not there, unless a finding or `incomplete` explains that.
 */
bool discover(const struct run_request *request, struct supervisor *supervisor,
              struct report *report, struct error *error);

#endif
