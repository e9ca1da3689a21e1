/* Takes one device through the memory test and the checked loads. */
#ifndef GG_MEASURE_STRESS_STRESS_H
#define GG_MEASURE_STRESS_STRESS_H

#include "measure/stress/load.h"
#include "worker/job.h"

/*
 * A job_function. A load that finds a fault is a row that says so, and the rest still run. One that
 * cannot be run makes the report incomplete, so that no pass rests on work that was not done.
 */
bool stress_job(struct job *job, struct error *error);

/* What that job runs, in order, and then NULL. */
extern const struct load *const stress_loads[];

/* Runs a list such as that on a session that is open. The job's report must outlive the session. */
bool stress_session(struct job *job, struct session *session, const struct load *const *loads,
                    struct error *error);

#endif
