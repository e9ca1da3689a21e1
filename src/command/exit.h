/* The program's exit code. Each command names its policy, and every way of ending goes through it.
 */
#ifndef GG_COMMAND_EXIT_H
#define GG_COMMAND_EXIT_H

#include "command/request.h"

enum { EXIT_FINE, EXIT_FINDING, EXIT_BAD_INPUT, EXIT_NOT_DONE };

struct ending {
    const struct gg_request *request; /* with its report, if `failure` is ERROR_NONE */
    enum error_kind failure;          /* of the command line, the run or an output */
    bool strict;
    const char *complaint; /* the policy may set it, to say why the code is not 0 */
};

typedef int exit_policy(struct ending *ending);

exit_policy exit_by_findings;

/* These two are exit_by_findings under --strict. */
exit_policy exit_unless_incomplete; /* findings do not count */
exit_policy exit_regardless;        /* nor does a report that was cut short */

/* Why what was asked for could not all be measured; NULL if it was. */
const char *report_shortfall(const struct report *report);

#endif
