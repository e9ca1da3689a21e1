#include "help.h"

#define WIDTH 79
#define OPTION_COLUMN 26
#define COMMAND_COLUMN 17

const struct definition exit_codes[] = {
    {"0", "Done, and no finding has severity fail. The commands that only describe (info, spec, "
          "peak, compare, show, and topo without --measure) exit 0 whatever they find, unless "
          "--strict is given."},
    {"1", "A finding has severity fail or, with --strict, warn."},
    {"2", "Bad usage or bad input."},
    {"3", "What was asked for could not be measured or written: no such device, no working driver, "
          "a time-out, an interruption. This goes before 1. With --strict, also no verdict "
          "because a needed check was not made."},
    {0},
};

const char *help_usage(struct pool *pool, const struct command *command)
{
    return pool_printf(pool, "gpugauge %s%s%s%s", command->name,
                       command->has_own_flags ? "" : " [OPTION...]", command->arguments ? " " : "",
                       command->arguments ? command->arguments : "");
}

const char *help_meaning(struct pool *pool, const struct command_option *option)
{
    if (!option->choices)
        return option->help;

    const char *list = NULL;
    for (char *rest = pool_strdup(pool, option->choices); rest;) {
        const char *choice = strsep(&rest, " ");
        list = pool_join(pool, list, rest ? ", " : " or ", choice);
    }
    return pool_printf(pool, "%s: %s", option->help, list);
}

const char *help_description(struct pool *pool, const struct command *command)
{
    return command->describe ? command->describe(pool) : command->description;
}

void help_print_wrapped(const char *text, int indent)
{
    for (int column = indent; *text; text += *text == ' ') {
        int length = (int)strcspn(text, " ");
        if (column > indent && column + 1 + length > WIDTH) {
            printf("\n%*s", indent, "");
            column = indent;
        }
        column += printf("%s%.*s", column > indent ? " " : "", length, text);
        text += length;
    }
    putchar('\n');
}

static void print_row(const char *term, const char *meaning, int column)
{
    printf("  %-*s ", column - 3, term);
    help_print_wrapped(meaning, column);
}

static void print_options(struct pool *pool, const char *heading,
                          const struct command_option *options)
{
    FOR_EACH_OPTION (option, options) {
        if (!option->help)
            continue;
        if (heading)
            printf("\n%s:\n", heading);
        heading = NULL;
        print_row(option_spelling(pool, option), help_meaning(pool, option), OPTION_COLUMN);
    }
}

static void print_overview(struct pool *pool)
{
    printf("gpugauge: " PROGRAM_SUMMARY "\n\nUsage: gpugauge [COMMAND] [OPTION...]\n\nCommands:\n");
    FOR_EACH_COMMAND (command)
        print_row(command->name, command->summary, COMMAND_COLUMN);
    print_options(pool, pool_printf(pool, "Options of %s", commands[0]->name),
                  commands[0]->options);
    print_options(pool, "Options of every command", common_options);

    printf("\nExit codes:\n");
    for (const struct definition *code = exit_codes; code->term; code++)
        print_row(code->term, code->meaning, 5);
}

void help_print(struct pool *pool, const struct command *command)
{
    if (command) {
        printf("Usage: %s\n\n", help_usage(pool, command));
        help_print_wrapped(help_description(pool, command), 0);
        print_options(pool, "Options", command->options);
        print_options(pool, "Options of every command",
                      command->has_own_flags ? NULL : common_options);
    } else {
        print_overview(pool);
    }

    printf("\nExamples:\n");
    for (const struct definition *row = (command ? command : commands[0])->examples; row->term;
         row++)
        printf("  %s\n      %s\n", row->term, row->meaning);
    if (!command)
        printf("\n'gpugauge COMMAND --help' gives the options and examples of each command.\n");
}
