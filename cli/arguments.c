#include "arguments.h"

#include <getopt.h>

#include "base/suggest.h"
#include "help.h"
#include "os/file.h"

enum { GETOPT_ARGUMENT = 1, GETOPT_FIRST_ROW = 256 };

struct given_option {
    const struct cli_option *option;
    const char *value;
};

/* Options may stand before the command, so they are collected first and checked afterwards. */
struct command_line {
    struct given_option *options;
    size_t option_count;
    const char **words;
    size_t word_count;
};

static const char *find_choice(struct pool *pool, const struct cli_option *option,
                               const char *value)
{
    for (char *rest = pool_strdup(pool, option->choices); rest;) {
        const char *choice = strsep(&rest, " ");
        if (strcasecmp(choice, value) == 0)
            return choice;
    }
    return NULL;
}

static bool refuse_option(struct pool *pool, const char *typed, struct error *error)
{
    const char *spelling = pool_strndup(pool, typed, strcspn(typed, "="));
    struct suggestion nearest = {.typed = spelling + strspn(spelling, "-")};
    for (const struct cli_option *option = options; option->name; option++)
        suggestion_offer(&nearest, option->name);

    if (!nearest.best)
        return fail(error, ERROR_INPUT, "unknown option '%s'; see 'gpugauge --help'", spelling);
    if (text_starts(spelling, "--") && text_equal(spelling + 2, nearest.best))
        return fail(error, ERROR_INPUT, "%s takes no value", spelling);
    return fail(error, ERROR_INPUT, "unknown option '%s'; did you mean '--%s'?", spelling,
                nearest.best);
}

static struct option *getopt_table(struct pool *pool, const char **letters)
{
    struct option *rows = NULL;
    size_t count = 0;
    *letters = "-:"; /* arguments in their order, and no messages of getopt's own */
    for (const struct cli_option *option = options; option->name; option++) {
        int takes = !option->value    ? no_argument
                    : option->implied ? optional_argument
                                      : required_argument;
        POOL_PUSH(pool, rows, count,
                  (struct option){option->name, takes, NULL, GETOPT_FIRST_ROW + (int)count});
        if (option->letter)
            *letters = pool_printf(pool, "%s%c%s", *letters, option->letter, takes ? ":" : "");
    }
    POOL_PUSH(pool, rows, count, (struct option){0});
    return rows;
}

/* Abbreviations are refused: a script that used one would break when an option is added. */
static const struct cli_option *option_of(int code, const char *typed)
{
    if (code >= GETOPT_FIRST_ROW) {
        const struct cli_option *option = &options[code - GETOPT_FIRST_ROW];
        return strcspn(typed + 2, "=") == strlen(option->name) ? option : NULL;
    }
    for (const struct cli_option *option = options; option->name; option++)
        if (option->letter && option->letter == code)
            return option;
    return NULL;
}

/* "-version" is a mistyped long option, and not -v followed by more letters. */
static bool lacks_second_dash(const char *typed)
{
    for (const struct cli_option *option = options; option->name; option++)
        if (typed[0] == '-' && text_starts(typed + 1, option->name) &&
            strcspn(typed + 1, "=") == strlen(option->name))
            return true;
    return false;
}

static bool split(struct pool *pool, int argc, char **argv, struct command_line *line,
                  struct error *error)
{
    const char *letters;
    const struct option *rows = getopt_table(pool, &letters);

    while (optind < argc) {
        const char *typed = argv[optind];
        int code = getopt_long(argc, argv, letters, rows, NULL);
        if (code == -1)
            break;
        if (code == GETOPT_ARGUMENT) {
            POOL_PUSH(pool, line->words, line->word_count, optarg);
            continue;
        }

        struct given_option given = {option_of(code == ':' ? optopt : code, typed), optarg};
        if (!given.option || lacks_second_dash(typed))
            return refuse_option(pool, typed, error);
        if (code == ':' || (optarg && text_starts(optarg, "--")))
            return fail(error, ERROR_INPUT, "%s needs a value: %s", typed,
                        help_spelling(pool, given.option));
        if (given.option->implied && !given.value) {
            bool follows = optind < argc && find_choice(pool, given.option, argv[optind]);
            given.value = follows ? argv[optind++] : given.option->implied;
        }
        POOL_PUSH(pool, line->options, line->option_count, given);
    }
    while (optind < argc)
        POOL_PUSH(pool, line->words, line->word_count, argv[optind++]);
    return true;
}

static bool refuse_command(const char *word, struct error *error)
{
    for (const struct cli_option *option = options; option->name; option++)
        if (option->commands == EVERY && text_equal(word, option->name))
            return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '--%s'?", word,
                        word);

    struct suggestion nearest = {.typed = word};
    for (const struct command *command = commands; command->name; command++)
        suggestion_offer(&nearest, command->name);

    if (nearest.best)
        return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '%s'?", word,
                    nearest.best);
    if (file_info(word).kind != FILE_MISSING)
        return fail(error, ERROR_INPUT, "unknown command '%s'; to read that file: gpugauge %s %s",
                    word, text_equal(gg_format_of_path(word), "json") ? "show" : "explain", word);
    if (strchr(word, ':'))
        return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '--device %s'?", word,
                    word);
    return fail(error, ERROR_INPUT, "unknown command '%s'; see 'gpugauge --help'", word);
}

static bool take_command(struct invocation *invocation, const struct command_line *line,
                         struct error *error)
{
    size_t used = 0;
    if (line->word_count > 0 && text_equal(line->words[0], "help")) {
        invocation->help = true;
        used++;
    }

    invocation->command = commands;
    if (used == line->word_count)
        return true;

    const char *word = line->words[used++];
    while (invocation->command->name && !text_equal(invocation->command->name, word))
        invocation->command++;
    invocation->command_given = true;
    invocation->arguments = line->words + used;
    invocation->argument_count = line->word_count - used;
    return invocation->command->name || refuse_command(word, error);
}

static bool take_option(struct invocation *invocation, const struct cli_option *option,
                        const char *value, struct error *error)
{
    switch (option->action) {
    case ACTION_MEASURE:
    case ACTION_LIST:
    case ACTION_REQUEST:
        invocation->measure |= option->action == ACTION_MEASURE;
        invocation->list |= option->action == ACTION_LIST;
        return gg_request_set(invocation->request, option->name, value) == GG_OK ||
               fail(error, ERROR_INPUT, "%s", gg_request_error(invocation->request));
    case ACTION_FORMAT:
        invocation->format = value;
        break;
    case ACTION_JSON:
        invocation->format = "json";
        break;
    case ACTION_OUTPUT:
        POOL_PUSH(invocation->pool, invocation->outputs, invocation->output_count, value);
        break;
    case ACTION_UNITS:
        invocation->write_flags &= ~GG_WRITE_IEC;
        invocation->write_flags |= text_equal(value, "iec") ? GG_WRITE_IEC : 0;
        break;
    case ACTION_COLOR:
        invocation->color = value;
        break;
    case ACTION_WRITE_FLAG:
        invocation->write_flags |= option->write_flag;
        break;
    case ACTION_STRICT:
        invocation->strict = true;
        break;
    case ACTION_HELP:
        invocation->help = true;
        break;
    case ACTION_VERSION:
        invocation->version = true;
        break;
    }
    return true;
}

static bool check_option(const struct invocation *invocation, struct given_option *given,
                         struct error *error)
{
    struct pool *pool = invocation->pool;
    const struct cli_option *option = given->option;
    if (!(option->commands & invocation->command->bit))
        return fail(error, ERROR_INPUT, "--%s is no option of %s; it belongs to %s", option->name,
                    invocation->command->name, help_command_names(pool, option->commands, ", "));
    if (!option->choices)
        return true;

    const char *choice = find_choice(pool, option, given->value);
    if (!choice)
        return fail(error, ERROR_INPUT, "--%s: '%s' is not one of: %s", option->name, given->value,
                    option->choices);
    given->value = choice;
    return true;
}

bool arguments_read(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    struct command_line line = {0};
    if (!split(invocation->pool, argc, argv, &line, error) ||
        !take_command(invocation, &line, error))
        return false;
    if (invocation->command->bit == BANDWIDTH_TEST && !invocation->help)
        return fail(error, ERROR_INPUT,
                    "bandwidthTest must come first, and takes only its own flags");

    invocation->request = gg_request_new(invocation->command->name);
    for (size_t i = 0; i < invocation->argument_count; i++)
        gg_request_add(invocation->request, invocation->arguments[i]);
    for (size_t i = 0; i < line.option_count; i++) {
        struct given_option *given = &line.options[i];
        if (!check_option(invocation, given, error) ||
            !take_option(invocation, given->option, given->value, error))
            return false;
    }
    if ((invocation->write_flags & GG_WRITE_ANONYMOUS) &&
        (invocation->write_flags & GG_WRITE_IDENTIFY))
        return fail(error, ERROR_INPUT,
                    "--anonymous and --identify contradict each other; give one");
    return true;
}
