/* The command line, read against the descriptors. */
#ifndef GG_COMMAND_LINE_H
#define GG_COMMAND_LINE_H

#include "command/command.h"

struct invocation {
    struct pool *pool;
    struct gg_request *request;
    const struct command *command; /* the default one, if `command_given` is false */
    bool command_given;

    /* The options of every command. */
    const char *format, *units, *color;
    struct words outputs;
    bool why, anonymous, identify, strict, quiet, verbose, help, version;
};

extern const struct command_option common_options[];

/* Start with it zeroed, and free it also after a failure. */
bool invocation_read(struct invocation *invocation, int argc, char **argv, struct error *error);
void invocation_free(struct invocation *invocation);

/* Every option that can be typed, once for each name. */
const struct command_option *all_options(struct pool *pool);

/* `text` as one line that is safe on a terminal, and no wider than `columns`. */
const char *screen_line(struct pool *pool, const char *text, size_t columns);

#endif
