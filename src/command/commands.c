#include "command/command.h"
#include "worker/worker.h"

/* In the order of --help. */
#define COMMANDS(X)                                                                                \
    X(check)                                                                                       \
    X(info)                                                                                        \
    X(bench)                                                                                       \
    X(topo)                                                                                        \
    X(stress)                                                                                      \
    X(spec)                                                                                        \
    X(peak)                                                                                        \
    X(compare)                                                                                     \
    X(explain)                                                                                     \
    X(fleet)                                                                                       \
    X(show)                                                                                        \
    X(bandwidth_test)

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
COMMANDS(DECLARE)
const struct command *const commands[] = {COMMANDS(ADDRESS) NULL};

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && !text_equal((*command)->name, name))
        command++;
    return *command;
}

const struct command_option *command_option(const struct command *command, const char *name)
{
    return option_named(command->options, name);
}

const char *command_names(struct pool *pool, const char *option, const char *separator)
{
    const char *names = NULL;
    for (size_t i = 0; commands[i]; i++)
        if (!option || command_option(commands[i], option))
            names = pool_join(pool, names, separator, commands[i]->name);
    return names;
}

void commands_serve_if_worker(int argc, char **argv)
{
    const struct procedure *procedures[ARRAY_SIZE(commands) - 1];
    for (size_t i = 0; i < ARRAY_SIZE(procedures); i++)
        procedures[i] = commands[i]->procedure;

    struct pool *pool = pool_new();
    worker_serve_if_asked(argc, argv, run_jobs_of(procedures, ARRAY_SIZE(procedures), pool));
    pool_free(pool);
}
