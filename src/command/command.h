/*
 * What a command is. Each is declared once, in the file of its function. Parsing, --help, the
 * manual and the completions all come from these descriptors. How its report is judged and laid out
 * stands in model/report_types.c, because a saved report needs that too.
 */
#ifndef GG_COMMAND_COMMAND_H
#define GG_COMMAND_COMMAND_H

#include "command/request.h"

enum { EXIT_FINE, EXIT_FINDING, EXIT_BAD_INPUT, EXIT_NOT_DONE };

struct exit_state {
    const struct gg_request *request; /* with its report, if `failure` is ERROR_NONE */
    enum error_kind failure;          /* of the command line, the run or an output */
    bool strict;
    const char *complaint; /* the policy may set it, to say why the code is not 0 */
};

/* Each command names its policy, and every way of ending goes through it. */
typedef int exit_policy(struct exit_state *state);

exit_policy exit_by_findings;

/* These two are exit_by_findings under --strict. */
exit_policy exit_unless_incomplete; /* findings do not count */
exit_policy exit_regardless;        /* nor does a report that was cut short */

/* Why what was asked for could not all be measured; NULL if it was. */
const char *report_shortfall(const struct report *report);

/* A list of them ends with a row of zeros. */
struct definition {
    const char *term, *meaning;
};

struct command {
    const char *name;
    const char *arguments; /* as in a usage line; NULL if it takes none */
    bool takes_one_argument;
    const char *argument_for_files; /* stands in for none, under -o or a format other than text */
    enum completion completion;     /* COMPLETE_FILES also keeps -o from replacing an argument */
    const char *summary;
    const char *description;
    const char *(*describe)(struct pool *pool); /* for a description that a table gives */
    struct definition examples[5];              /* each term is a command line */
    const struct definition *(*topics)(struct pool *pool); /* optional: a table for the manual */

    const struct command_option *options; /* besides those of every command; may be NULL */
    size_t settings_bytes;                /* of the struct that its IN_SETTINGS options fill */

    /* Returns a finished report, or NULL after filling `error`. */
    struct report *(*run)(struct gg_request *request, struct error *error);
    const struct procedure *procedure; /* what live_run does on the devices; may be NULL */
    exit_policy *exit_code;

    /* Optional: text to print in place of the report if no other format is asked for, or NULL. */
    const char *(*plain_text)(const struct gg_request *request);

    bool uses_devices;     /* it runs in workers, shows progress and outlives a first signal */
    bool shows_samples;    /* its progress is the table of measure/watch.h, also for a pipe */
    bool runs_program;     /* its arguments are one, which gets standard output and the signals */
    bool searches_folders; /* an argument that is a folder stands for the files in it */
    bool has_own_flags;    /* another program's, so it takes none of the common options */
};

/* The first is the default, and NULL follows the last. */
extern const struct command *const commands[];

#define FOR_EACH_COMMAND(each)                                                                     \
    for (const struct command *const *at = commands, *(each); ((each) = *at); at++)

const struct command *command_named(const char *name); /* NULL if there is none */

/* The program calls this first. In a worker process it does not return. */
void commands_serve_if_worker(int argc, char **argv);

/* "check, info": the commands that have `option` as their own, or all of them if it is NULL. */
const char *command_names(struct pool *pool, const char *option, const char *separator);

#endif
