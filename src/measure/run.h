/* Looks at this machine's devices and measures them. */
#ifndef GG_MEASURE_RUN_H
#define GG_MEASURE_RUN_H

#include "base/error.h"
#include "model/report.h"
#include "worker/request.h"

/*
 * Fills an empty report, whose `host` is set, with devices that have been through catalogue_apply,
 * their measurements, and the findings that only a live run can raise. The caller diagnoses it. A
 * figure that would raise an alarm has been measured twice (measure/again.h).
 *
 * Fails, with no report worth showing, for a request that names no benchmark or a malformed device
 * (ERROR_INPUT), and for a device that is not there or a worker that will not start (ERROR_FAILED).
 * Whatever else goes wrong is in the report: see its `incomplete` and `partial`.
 */
bool run(const struct run_request *request, struct report *report, struct error *error);

/* A program that calls `run` calls this first. In a worker process it does not return. */
void run_serve_if_worker(int argc, char **argv);

#endif
