#include "command/command.h"
#include "worker/supervisor.h"

extern const struct command check_command, info_command, bench_command, topo_command,
    stress_command, profile_command, watch_command, spec_command, fit_command, peak_command,
    compare_command, explain_command, fleet_command, learn_command, show_command,
    bandwidth_test_command;

/* In the order of --help. */
const struct command *const commands[] = {&check_command,
                                          &info_command,
                                          &bench_command,
                                          &topo_command,
                                          &stress_command,
                                          &profile_command,
                                          &watch_command,
                                          &spec_command,
                                          &fit_command,
                                          &peak_command,
                                          &compare_command,
                                          &explain_command,
                                          &fleet_command,
                                          &learn_command,
                                          &show_command,
                                          &bandwidth_test_command,
                                          NULL};

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && !text_equal((*command)->name, name))
        command++;
    return *command;
}

const char *command_names(struct pool *pool, const char *option, const char *separator)
{
    const char *names = NULL;
    for (size_t i = 0; commands[i]; i++)
        if (!option || option_named(commands[i]->options, option))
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
