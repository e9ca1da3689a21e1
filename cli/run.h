/* Running a request as a program should: in workers, with progress, and open to signals. */
#ifndef GG_CLI_RUN_H
#define GG_CLI_RUN_H

#include "command/line.h"
#include "gpugauge/gpugauge.h"

/*
 * Returns NULL after printing the error. A signal ends a command that uses no device, as it ends
 * any program.
 */
gg_report *cli_run(gg_request *request, bool show_progress);

/* "gpugauge: MESSAGE" on standard error, with no control character but line ends. */
void cli_complain(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
