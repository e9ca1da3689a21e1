/* The files that a run reads, which no output may replace. */
#ifndef GG_CLI_INPUTS_H
#define GG_CLI_INPUTS_H

#include "command/line.h"
#include "gpugauge/gpugauge.h"

/*
 * Whether `path` is a regular file that the run reads, under any name: an argument, standard input
 * or a member of a fleet's folder. A member that is itself a fleet's saved report does not count.
 */
bool is_input(const struct invocation *invocation, const char *path);

#endif
