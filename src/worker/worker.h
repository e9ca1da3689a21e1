/*
 * A forked process that runs the jobs it is assigned, one after another, until its socket closes.
 */
#ifndef GG_WORKER_WORKER_H
#define GG_WORKER_WORKER_H

#include <sys/types.h>

#include "measure/run.h"

struct worker {
    pid_t pid;  /* 0 once it has been reaped */
    int socket; /* -1 once it has been dismissed */
    int status; /* from waitpid */
};

/* It dies with the calling thread, and takes SIGINT or SIGTERM as a request to cancel its job. */
bool worker_start(struct worker *worker, const struct run_request *request, struct error *error);

void worker_signal(const struct worker *worker, int signal_number);

/* An idle worker then exits. */
void worker_dismiss(struct worker *worker);

/* Fails if it is still there after `patience_s`, as it is while stuck in the kernel. */
bool worker_reap(struct worker *worker, double patience_s);

#endif
