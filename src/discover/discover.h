/* Finds the devices of a run, and says why where there are none. */
#ifndef GG_DISCOVER_DISCOVER_H
#define GG_DISCOVER_DISCOVER_H

#include "worker/supervisor.h"

/*
 * Adds the selected devices to `report`, with all the facts that drivers and the system give. Fails
 * with ERROR_FAILED for an id that is not there, unless a finding or `incomplete` explains that.
 */
bool discover(const struct run_request *request, struct supervisor *supervisor,
              struct report *report, struct error *error);

#endif
