/* Looks at this machine's devices and measures them. */
#ifndef GG_MEASURE_RUN_H
#define GG_MEASURE_RUN_H

#include "base/error.h"
#include "model/report.h"
#include "worker/job.h"

struct run {
    struct run_request *request;
    struct report *report;

    /* The rest is for run.c and untried.c. */
    const struct procedure *procedure;
    struct supervisor *supervisor;
    bool *broken; /* by device: a job of it did not reach its end, so it gets no other */
};

/* What a live command does once the devices are known. */
struct procedure {
    void (*steps)(struct run *run);
    struct named_job jobs[3]; /* that the steps start; no other procedure uses their names */
    bool shares_host;         /* the CPU and integrated GPUs may work beside the others */
};

/* The steps are made of these. One job a device, side by side where that spoils no figure. */
void run_on_each(struct run *run, job_function *function);

/* One job that has all the GPUs. */
void run_on_all_gpus(struct run *run, job_function *function);

/* One job that has the GPUs which can copy to each other and have worked so far, if several. */
void run_on_peers(struct run *run, job_function *function);

/* Takes those steps again, for the devices with a figure that would raise an alarm. */
void run_again(struct run *run, void (*steps)(struct run *run));

/*
 * Fills an empty report, whose `host` is set, with devices that have been through catalogue_apply,
 * their measurements, and the findings that only a live run can raise. The caller diagnoses it.
 * With a NULL procedure it only describes the devices.
 *
 * Fails, with no report worth showing, for a request that names a malformed device
 * (ERROR_INPUT), and for a device that is not there or a worker that will not start (ERROR_FAILED).
 * Whatever else goes wrong is in the report: see its `incomplete` and `partial`.
 */
bool run(const struct run_request *request, const struct procedure *procedure,
         struct report *report, struct error *error);

/* Every job that these procedures and discovery start, as a list for a worker to serve. */
const struct named_job *run_jobs_of(const struct procedure *const *procedures, size_t count,
                                    struct pool *pool);

#endif
