/* `profile`: runs a program, and then measures the ceilings of the GPUs that it used. */
#ifndef GG_PROFILE_PROFILE_H
#define GG_PROFILE_PROFILE_H

#include "measure/run.h"
#include "os/child.h"
#include "profile/declared.h"
#include "profile/span.h"

struct profile_request {
    const char *const *words; /* the program and its arguments, and then NULL */
    const struct declared_work *declared;
    size_t declared_count;
    bool without_counters;
    const struct span_sink *sink; /* may be NULL */
    struct run_request plan;      /* for the progress and the cancelling */
};

/* Samples the sensors meanwhile. The ceilings come from benchmark_procedure. */
extern const struct procedure profile_procedure;

/*
 * Fills and diagnoses an empty report, whose `host` is set. Fails only if the program did not run.
 * `ending` is the program's, and is left alone after a failure that is not.
 */
bool profile_run(const struct profile_request *request, struct report *report,
                 struct child_ending *ending, struct error *error);

#endif
