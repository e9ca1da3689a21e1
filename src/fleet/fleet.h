/* Many machines' reports and logs, judged against each other. */
#ifndef GG_FLEET_FLEET_H
#define GG_FLEET_FLEET_H

#include "base/error.h"
#include "model/report.h"

struct fleet_request {
    const char *const *paths; /* files, or folders to search */
    size_t path_count;
    const char *expected_hosts; /* as Slurm writes them, "gpu[01-16],login1"; or NULL */
    double expected_gpus;       /* on each host; may be unknown */
    const char *encoding;       /* of logs: an iconv name, or NULL for UTF-8 */
    const char *card;           /* for logs that name none; or NULL */

    /* Optional, and called in the caller's thread. */
    bool (*cancelled)(void *context);
    void *context;
};

/*
 * Fills an empty report with the cards (without their measurements), groups, findings, checks and
 * verdict; it needs no `diagnose`. A file that cannot be read is the finding `damaged-file`. Fails
 * with ERROR_INPUT for a path that is not there, a malformed host list, or no file to judge.
 */
bool fleet_judge(const struct fleet_request *request, struct report *report, struct error *error);

#endif
