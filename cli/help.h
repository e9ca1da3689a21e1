/* --help, and the pieces of it that the manual shares. */
#ifndef GG_CLI_HELP_H
#define GG_CLI_HELP_H

#include "command/line.h"

#define PROGRAM_SUMMARY "what a GPU is, what it should deliver, and what it does deliver"

extern const struct definition exit_codes[];

/* To standard output. With no command, the overview. */
void help_print(struct pool *pool, const struct command *command);

/* "gpugauge spec [OPTION...] NAME" */
const char *help_usage(struct pool *pool, const struct command *command);

/* What it does, and the values that it takes. */
const char *help_meaning(struct pool *pool, const struct command_option *option);

const char *help_description(struct pool *pool, const struct command *command);

/* Goes on from column `indent`, and wraps back to it. */
void help_print_wrapped(const char *text, int indent);

#endif
