/* Takes one device through the memory test and the checked loads. */
#ifndef GG_MEASURE_STRESS_STRESS_H
#define GG_MEASURE_STRESS_STRESS_H

#include "measure/run.h"
#include "measure/stress/load.h"

/* A load that finds a fault, or cannot be run, is a row that says so, and the rest still run. */
extern const struct procedure stress_procedure;

/* Runs a list such as `stress_loads` on a device that is open. The job's report must outlive the
 * session. */
bool stress_session(const struct open_device *open, const struct load *loads, struct error *error);

#endif
