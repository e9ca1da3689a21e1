/* One use of a command, with its options and arguments. The public handle points to this. */
#ifndef GG_COMMAND_REQUEST_H
#define GG_COMMAND_REQUEST_H

#include <stdatomic.h>

#include "command/option.h"
#include "gpugauge/gpugauge.h"
#include "measure/run.h"

struct gg_request {
    struct pool *pool;
    const struct command *command; /* NULL if there is none of that name */
    struct words arguments;
    struct error refusal; /* of an unknown command or the first bad option; it stays */
    struct error error;

    void *settings; /* the command's own */
    struct run_request run;
    struct words devices;
    double expected_gpus;
    bool list;
    bool workers; /* the option is documented, but there are always workers */
    const char *card, *encoding;

    gg_progress_function *on_progress;
    void *progress_context;
    atomic_bool cancelled;

    const struct report *report; /* of the last run, which its caller frees; NULL if it failed */
};

/* Fills the request's `error` when it fails. */
struct report *request_run(struct gg_request *request);

bool request_cancelled(void *request);

/* An empty report that says which release made it, and when. */
struct report *report_begin(const char *command);

/* Returns `report` if `succeeded`. Otherwise frees it and returns NULL. */
struct report *report_keep_if(struct report *report, bool succeeded);

/* What the options ask of this machine's devices, and the diagnosed report of doing it. */
struct run_request live_plan(struct gg_request *request, enum run_needs needs);
struct report *live_run(const struct gg_request *request, struct run_request plan,
                        struct error *error);
struct report *live_run_kernels(struct gg_request *request, struct error *error); /* both at once */

/* As live_run, with another command's procedure, or with NULL only to describe the devices. */
struct report *live_run_procedure(const struct gg_request *request,
                                  const struct procedure *procedure, struct run_request plan,
                                  struct error *error);

#endif
