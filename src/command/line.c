#include "command/line.h"

#include <getopt.h>

#include "base/suggest.h"
#include "base/text.h"
#include "catalogue/names.h"
#include "os/file.h"
#include "render/render.h"

#define AT(member) .offset = offsetof(struct invocation, member)

const struct command_option common_options[] = {
    {"format", "FORMAT", "The format of standard output (default: text)", OPTION_TEXT, AT(format),
     .choices = "text json csv markdown prometheus html nodelist"},
    {"json", NULL, "The same as --format json", OPTION_TEXT, AT(format), .implied = "json"},
    {"output", "FILE",
     "Also write this file, in the format of its extension: .txt, .json, .csv, .md, .prom or "
     ".html. %h is the node's name. Repeatable",
     OPTION_TEXTS, AT(outputs), .letter = 'o', .completion = COMPLETE_FILES},
    {"why", NULL, "Account for the gap between each peak and what was measured", OPTION_FLAG,
     AT(why)},
    {"units", "SYSTEM", "Rates in GB/s (the default) or GiB/s", OPTION_TEXT, AT(units),
     .choices = "si iec"},
    {"anonymous", NULL, "Leave out host names, paths, UUIDs and serial numbers, in every format",
     OPTION_FLAG, AT(anonymous)},
    {"identify", NULL,
     "Put serial numbers, UUIDs, paths and a lone machine's name into HTML and Markdown",
     OPTION_FLAG, AT(identify)},
    {"strict", NULL, "Exit 1 on a warning too, and 3 if a needed check was not made", OPTION_FLAG,
     AT(strict)},
    {"quiet", NULL, "Show only the verdict and what is wrong, and no progress", OPTION_FLAG,
     AT(quiet), .letter = 'q'},
    {"verbose", NULL, "Show formulas, conditions and the meaning of each term", OPTION_FLAG,
     AT(verbose), .letter = 'v'},
    {"color", "WHEN", "When to use colour (default: on a terminal)", OPTION_TEXT, AT(color),
     .choices = "auto always never", .implied = "always"},
    {"help", NULL, "Show the options of a command, with examples", OPTION_FLAG, AT(help),
     .letter = 'h'},
    {"version", NULL, "Show the version", OPTION_FLAG, AT(version), .letter = 'V'},
    {0},
};

enum { GETOPT_ARGUMENT = 1, GETOPT_LONG_OPTION = 256 };

struct given_option {
    const struct command_option *option;
    const char *value;
};

/* Options may stand before the command, so they are collected first and checked afterwards. */
struct command_line {
    const struct command_option *options; /* all that there are */
    struct given_option *given;
    size_t given_count;
    const char **words;
    size_t word_count;
};

const struct command_option *all_options(struct pool *pool)
{
    struct command_option *all = pool_alloc(pool, sizeof(*all));
    size_t count = 1; /* with the row of zeros */
    for (size_t i = 0; i == 0 || commands[i - 1]; i++) {
        FOR_EACH_OPTION (option, commands[i] ? commands[i]->options : common_options) {
            if (option->help && !option_named(all, option->name)) {
                all[count - 1] = *option;
                POOL_PUSH(pool, all, count, (struct command_option){0});
            }
        }
    }
    return all;
}

static const char *find_choice(struct pool *pool, const struct command_option *option,
                               const char *value)
{
    for (char *rest = pool_strdup(pool, option->choices); rest;) {
        const char *choice = strsep(&rest, " ");
        if (strcasecmp(choice, value) == 0)
            return choice;
    }
    return NULL;
}

static bool refuse_option(const struct command_option *options, const char *spelling,
                          struct error *error)
{
    struct suggestion nearest = {.typed = spelling + strspn(spelling, "-")};
    FOR_EACH_OPTION (option, options)
        suggestion_offer(&nearest, option->name);

    if (!nearest.best)
        return fail(error, ERROR_INPUT, "unknown option '%s'; see 'gpugauge --help'", spelling);
    if (text_starts(spelling, "--") && text_equal(spelling + 2, nearest.best))
        return fail(error, ERROR_INPUT, "%s takes no value", spelling);
    return fail(error, ERROR_INPUT, "unknown option '%s'; did you mean '--%s'?", spelling,
                nearest.best);
}

static struct option *getopt_table(struct pool *pool, const struct command_option *options,
                                   const char **letters)
{
    struct option *rows = NULL;
    size_t count = 0;
    *letters = "-:"; /* arguments in their order, and no messages of getopt's own */
    FOR_EACH_OPTION (option, options) {
        int takes = !option->value    ? no_argument
                    : option->implied ? optional_argument
                                      : required_argument;
        POOL_PUSH(pool, rows, count,
                  (struct option){option->name, takes, NULL, GETOPT_LONG_OPTION});
        if (option->letter)
            *letters = pool_printf(pool, "%s%c%s", *letters, option->letter, takes ? ":" : "");
    }
    POOL_PUSH(pool, rows, count, (struct option){0});
    return rows;
}

/* Abbreviations are refused: a script that used one would break when an option is added. */
static const struct command_option *option_of(const struct command_option *options, int code,
                                              const char *spelling)
{
    if (code == GETOPT_LONG_OPTION)
        return option_named(options, spelling + 2);

    /* "-version" is a mistyped long option, and not -v followed by more letters. */
    if (option_named(options, spelling + 1))
        return NULL;
    FOR_EACH_OPTION (option, options)
        if (option->letter && option->letter == code)
            return option;
    return NULL;
}

static bool split(struct pool *pool, int argc, char **argv, struct command_line *line,
                  struct error *error)
{
    const struct command_option *options = line->options;
    const char *letters;
    const struct option *rows = getopt_table(pool, options, &letters);

    while (optind < argc) {
        const char *typed = argv[optind];
        int code = getopt_long(argc, argv, letters, rows, NULL);
        if (code == -1)
            break;
        if (code == GETOPT_ARGUMENT) {
            POOL_PUSH(pool, line->words, line->word_count, optarg);
            const struct command *command = command_named(line->words[0]);
            if (line->word_count > 1 && command && command->runs_program)
                break; /* the options that follow are that program's */
            continue;
        }

        const char *spelling = pool_strndup(pool, typed, strcspn(typed, "="));
        struct given_option given = {option_of(options, code == ':' ? optopt : code, spelling),
                                     optarg};
        if (!given.option)
            return refuse_option(options, spelling, error);
        if (code == ':' || (optarg && text_starts(optarg, "--")))
            return fail(error, ERROR_INPUT, "%s needs a value: %s", typed,
                        option_spelling(pool, given.option));
        if (given.option->implied && !given.value) {
            bool follows = optind < argc && given.option->value &&
                           find_choice(pool, given.option, argv[optind]);
            given.value = follows ? argv[optind++] : given.option->implied;
        }
        POOL_PUSH(pool, line->given, line->given_count, given);
    }
    while (optind < argc)
        POOL_PUSH(pool, line->words, line->word_count, argv[optind++]);
    return true;
}

static const char *nearest_command(const char *word)
{
    struct suggestion nearest = {.typed = word};
    for (size_t i = 0; commands[i]; i++)
        suggestion_offer(&nearest, commands[i]->name);
    return nearest.best;
}

/* Whether it is, or starts, the name of a card. One that could be a mistyped command is not. */
static bool names_a_card(const char *word)
{
    if (option_named(common_options, word) || file_info(word).kind != FILE_MISSING ||
        (nearest_command(word) && !strpbrk(word, "0123456789")))
        return false;
    return card_from_typed(word, NULL) || next_card_fitting(word, NULL) ||
           name_is_only_brands(word);
}

static bool refuse_command(const char *word, struct error *error)
{
    if (option_named(common_options, word))
        return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '--%s'?", word, word);

    const char *nearest = nearest_command(word);
    if (nearest)
        return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '%s'?", word, nearest);
    if (file_info(word).kind != FILE_MISSING)
        return fail(error, ERROR_INPUT, "unknown command '%s'; to read that file: gpugauge %s %s",
                    word, text_equal(format_of_path(word), "json") ? "show" : "explain", word);
    if (strchr(word, ':'))
        return fail(error, ERROR_INPUT, "unknown command '%s'; did you mean '--device %s'?", word,
                    word);
    return fail(error, ERROR_INPUT, "unknown command '%s'; see 'gpugauge --help'", word);
}

/* Returns the word that should have named a command, or NULL if all is well. */
static const char *take_command(struct invocation *invocation, const struct command_line *line)
{
    invocation->help = line->word_count > 0 && text_equal(line->words[0], "help");
    size_t used = invocation->help;
    const char *word = used < line->word_count ? line->words[used++] : NULL;
    const struct command *named = command_named(word);
    if (!named && word && names_a_card(word)) {
        named = command_named("spec");
        used--;
    }
    invocation->command_given = named != NULL;
    invocation->command = named ? named : commands[0];

    invocation->request = gg_request_new(invocation->command->name);
    for (; used < line->word_count; used++)
        gg_request_add(invocation->request, line->words[used]);
    return named ? NULL : word;
}

static bool take_option(struct invocation *invocation, struct given_option given,
                        struct error *error)
{
    struct pool *pool = invocation->pool;
    const char *name = given.option->name, *value = given.value;
    const struct command_option *own = option_named(invocation->command->options, name);
    const struct command_option *option = own ? own : option_named(common_options, name);
    if (!option)
        return fail(error, ERROR_INPUT, "--%s is no option of %s; it belongs to %s", name,
                    invocation->command->name, command_names(pool, name, ", "));
    if (option->choices && !(value = find_choice(pool, option, value)))
        return fail(error, ERROR_INPUT, "--%s: '%s' is not one of: %s", name, given.value,
                    option->choices);

    if (!own)
        return option_store(option, value, invocation, pool, error);
    return gg_request_set(invocation->request, name, value) == GG_OK ||
           fail_as(error, &invocation->request->error);
}

bool invocation_read(struct invocation *invocation, int argc, char **argv, struct error *error)
{
    invocation->pool = pool_new();
    struct command_line line = {.options = all_options(invocation->pool)};
    bool well_formed = split(invocation->pool, argc, argv, &line, error);

    /* Even a line that is refused has a command, whose policy gives the exit code. */
    const char *unknown = take_command(invocation, &line);
    if (!well_formed || unknown)
        return well_formed && refuse_command(unknown, error);
    if (invocation->command->has_own_flags && !invocation->help)
        return fail(error, ERROR_INPUT, "%s must come first, and takes only its own flags",
                    invocation->command->name);

    for (size_t i = 0; i < line.given_count; i++)
        if (!take_option(invocation, line.given[i], error))
            return false;
    if (invocation->anonymous && invocation->identify)
        return fail(error, ERROR_INPUT,
                    "--anonymous and --identify contradict each other; give one");
    return true;
}

void invocation_free(struct invocation *invocation)
{
    gg_request_free(invocation->request);
    pool_free(invocation->pool);
}

const char *screen_line(struct pool *pool, const char *text, size_t columns)
{
    text = text_printable(pool, text);
    return pool_strndup(pool, text, text_bytes_within(text, columns));
}
