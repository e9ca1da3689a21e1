/* Completions for bash, zsh and fish. */
#include "manual.h"

#define BENCHMARK_IDS "(gpugauge bench --list)"

static const char *offered_values(const struct command_option *option)
{
    return option->choices ? option->choices : option->hints;
}

static bool value_follows(const struct command_option *option)
{
    return option->value && !option->implied;
}

/* The row that the option has in this command, or NULL. */
static const struct command_option *takes(const struct command *command,
                                          const struct command_option *option)
{
    const struct command_option *own = option_named(command->options, option->name);
    return own || command->has_own_flags ? own : option_named(common_options, option->name);
}

static void write_bash_values(void)
{
    printf("    case $previous in\n");
    FOR_EACH_OPTION (option, all_options(pool)) {
        if (!value_follows(option))
            continue;
        printf("    --%s", option->name);
        if (option->letter)
            printf(" | -%c", option->letter);
        if (option->completion == COMPLETE_FILES)
            printf(") compopt -o default; return ;;\n");
        else
            printf(") words='%s' ;;\n", offered_values(option) ? offered_values(option) : "");
    }
    printf("    *) wants_value= ;;\n    esac\n\n");
}

static void write_bash_command(const struct command *command)
{
    printf("    %s:option%s) words='", command->name, command == commands[0] ? " | :option" : "");
    FOR_EACH_OPTION (option, all_options(pool))
        if (takes(command, option))
            printf(" --%s", option->name);
    printf("' ;;\n");

    if (command->completion == COMPLETE_FILES)
        printf("    %s:argument) compopt -o default; return ;;\n", command->name);
    if (command->completion == COMPLETE_BENCHMARKS)
        printf("    %s:argument) words=\"all $" BENCHMARK_IDS "\" ;;\n", command->name);
}

void write_bash(void)
{
    printf("# shellcheck shell=bash\n_gpugauge() {\n"
           "    local current=$2 previous=$3 command='' word words='' kind=argument wants_value=1\n"
           "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    [[ $current == -* ]] && kind=option\n"
           "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
           "        case $word in %s) command=$word; break ;; esac\n"
           "    done\n\n",
           command_names(pool, NULL, " | "));
    write_bash_values();

    printf("    [[ $wants_value ]] || case $command:$kind in\n    :argument) words='%s' ;;\n",
           command_names(pool, NULL, " "));
    FOR_EACH_COMMAND (command)
        write_bash_command(command);
    printf("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
           "complete -F _gpugauge gpugauge\n");
}

static const char *zsh_text(const char *text)
{
    return escape_each(text, "[]:", "\\");
}

static void write_zsh_option(const struct command_option *option)
{
    const char *value = "", *help = zsh_text(option->help);
    if (option->value) {
        const char *action = option->completion == COMPLETE_FILES ? "_files" : " ";
        if (offered_values(option))
            action = pool_printf(pool, "(%s)", zsh_text(offered_values(option)));
        value = pool_printf(pool, ":%s%s:%s", option->implied ? ":" : "", option->value, action);
    }

    const char *joint = !option->value ? "" : option->implied ? "=-" : "=";
    printf("        \"*--%s%s[%s]%s\"\n", option->name, joint, help, value);
    if (option->letter)
        printf("        \"*-%c%s[%s]%s\"\n", option->letter, option->value ? "+" : "", help, value);
}

void write_zsh(void)
{
    printf("#compdef gpugauge\nlocal -a specs\nlocal chosen=${words[(r)(%s)]}\n\ncase $chosen in\n",
           command_names(pool, NULL, "|"));
    FOR_EACH_COMMAND (command) {
        printf("%s%s)\n    specs=(\n", command->name, command == commands[0] ? " | ''" : "");
        FOR_EACH_OPTION (option, all_options(pool))
            if (takes(command, option))
                write_zsh_option(takes(command, option));
        if (command->completion == COMPLETE_FILES)
            printf("        '*:file:_files'\n");
        if (command->completion == COMPLETE_BENCHMARKS)
            printf("        \"*:benchmark:(all ${(j: :)$" BENCHMARK_IDS "})\"\n");
        printf("    ) ;;\n");
    }

    printf("esac\n\n_arguments -s $specs \"1:command:((");
    FOR_EACH_COMMAND (command)
        printf(" %s\\:%s", command->name, escape_each(command->summary, " '():", "\\"));
    printf("))\"\n");
}

static void write_fish_option(const struct command_option *option)
{
    printf("complete -c gpugauge -l %s", option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (!option_named(common_options, option->name)) {
        /* The options of the default command are also offered before any command is named. */
        bool by_default = takes(commands[0], option);
        printf(" -n '%s__fish_seen_subcommand_from", by_default ? "not " : "");
        FOR_EACH_COMMAND (command)
            if (!takes(command, option) == by_default)
                printf(" %s", command->name);
        putchar('\'');
    }
    if (value_follows(option))
        printf(option->completion == COMPLETE_FILES ? " -r -F" : " -x");
    if (offered_values(option))
        printf(" -a '%s'", offered_values(option));
    printf(" -d \"%s\"\n", option->help);
}

void write_fish(void)
{
    printf("complete -c gpugauge -f\n");
    FOR_EACH_COMMAND (command) {
        printf("complete -c gpugauge -n 'not __fish_seen_subcommand_from %s' -a %s -d \"%s\"\n",
               command_names(pool, NULL, " "), command->name, command->summary);
        if (command->completion != COMPLETE_NOTHING)
            printf("complete -c gpugauge -n '__fish_seen_subcommand_from %s' %s\n", command->name,
                   command->completion == COMPLETE_FILES ? "-F" : "-a 'all " BENCHMARK_IDS "'");
    }
    FOR_EACH_OPTION (option, all_options(pool))
        write_fish_option(option);
}
