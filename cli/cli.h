/* The parts of the program that `main` puts together. */
#ifndef GG_CLI_CLI_H
#define GG_CLI_CLI_H

#include "command/line.h"

/*
 * Runs a request, with progress unless that is NULL, and lets a signal cancel it. Returns NULL
 * after printing the error. A signal ends a command that uses no device, as it ends any program.
 */
gg_report *cli_run(gg_request *request, FILE *progress);

/* "gpugauge: MESSAGE" on standard error, with no control character but line ends. */
void cli_complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* The files of -o and standard output, ending with a row of zeros; NULL if one is not writable. */
const struct output *outputs_plan(const struct invocation *invocation, struct error *error);

bool outputs_print_text(const struct output *outputs); /* on standard output */

/* Tries every output, whatever happens to the others, and prints each failure. */
bool outputs_write(struct pool *pool, const struct output *outputs, const gg_report *report);

/* `argv[0]` is the command's name. Returns 0 after "Result = PASS", and otherwise 1. */
int bandwidth_test_main(int argc, char **argv);

#endif
