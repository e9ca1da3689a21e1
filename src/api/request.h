/* What stands behind the public handles, and the commands that fill a report from a request. */
#ifndef GG_API_REQUEST_H
#define GG_API_REQUEST_H

#include <stdatomic.h>

#include "catalogue/commands.h"
#include "gpugauge/gpugauge.h"
#include "measure/run.h"

struct words {
    const char **items;
    size_t count;
};

struct gg_request {
    struct pool *pool;
    const char *command;
    struct words arguments;
    struct error refusal; /* of the first bad option; it stays */
    struct error error;

    struct run_request run;
    struct words devices;
    double expected_gpus;
    bool list;
    const char *card, *encoding, *expected_hosts;
    struct peak_request peak;

    gg_progress_function *on_progress;
    void *progress_context;
    atomic_bool cancelled;
};

struct gg_report {
    struct report *report;
};

/* Each returns a finished report, or NULL after filling `error`. */
typedef struct report *command_function(gg_request *request, struct error *error);

command_function command_check, command_info, command_bench, command_topo, command_stress,
    command_copies;
command_function command_spec, command_peak, command_compare;
command_function command_explain, command_show, command_fleet;

/* A `check` of one device id, or of "gpu" or "all". */
struct report *check_device(gg_request *request, const char *device, struct error *error);

/* A saved report as it is, or another tool's log as a diagnosed report. */
struct report *load_file(const gg_request *request, const char *path, struct error *error);

bool request_cancelled(void *context); /* the context is a gg_request */

/* An empty report that says which release made it, and when. */
struct report *report_begin(const char *command);

/* Returns `report` if `succeeded`. Otherwise frees it and returns NULL. */
struct report *report_keep_if(struct report *report, bool succeeded);

#endif
