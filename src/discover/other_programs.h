/* Whether other programs are using a GPU: the evidence for `gpu-busy`. */
#ifndef GG_DISCOVER_OTHER_PROGRAMS_H
#define GG_DISCOVER_OTHER_PROGRAMS_H

#include "worker/supervisor.h"

/*
 * A driver's utilisation lags, so just after a run it shows that run. This leaves in
 * FACT_UTILIZATION only what other programs do, and removes it where that cannot be told. It takes
 * no time on a GPU that nobody holds. Call it before any context is created.
 */
void other_programs_observe(const struct run_request *request, struct supervisor *supervisor,
                            struct report *report);

job_function other_programs_watch_job; /* what that runs for each GPU */

/*
 * For a job that has measured its GPU and closed it. Where memory is held by a program that was
 * not listed, which may have come or woken since, raises FACT_UTILIZATION to what that one does
 * now.
 */
bool other_programs_look_again(struct job *job, struct error *error);

/*
 * A job_function for a GPU whose figures are slow, once all our work on it has ended. If any other
 * program is listed or holds memory, raises FACT_UTILIZATION to what it does now.
 */
bool other_programs_suspect_job(struct job *job, struct error *error);

#endif
