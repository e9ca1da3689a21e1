/* The manual: in full as a man page, and without examples or repetition as docs/commands.md. */
#include <ctype.h>

#include "manual.h"

static const char output_rules[] =
    "Results go to standard output, and progress and errors to standard error. The files of -o are "
    "checked before anything is measured, and each replaces the old one only once it is whole. A "
    "name with no extension takes the format of --format. If a name has %h, its folder is made. "
    "Ctrl-C and SIGTERM stop a measurement and still write the report, marked as partial.";

static const struct definition environment_variables[] = {
    {"CUDA_VISIBLE_DEVICES", "Selects and orders the CUDA devices, as for any CUDA program."},
    {"NO_COLOR", "Turns colour off, unless --color is given."},
    {"GPUGAUGE_HOST", "The node's name in reports and for %h, as in a Kubernetes pod."},
    {"SLURMD_NODENAME", "The same, where GPUGAUGE_HOST is not set. The host name comes last."},
    {"SLURM_LOCALID", "Added to %h from a node's second task on, as in node7.1, so that tasks do "
                      "not share a file. OMPI_COMM_WORLD_LOCAL_RANK does the same."},
    {0},
};

struct markup {
    void (*heading)(const char *title, bool minor);
    void (*paragraph)(const char *text);
    void (*definition)(const char *term, const char *meaning, bool first);
};

/* groff would set a hyphen and a curly quote, which no shell takes. */
static const char *roff(const char *text)
{
    const char *result = NULL;
    for (char *rest = pool_strdup(pool, escape_each(text, "-", "\\")); rest;)
        result = pool_join(pool, result, "\\(aq", strsep(&rest, "'"));
    return result;
}

static void roff_heading(const char *title, bool minor)
{
    printf(".%s ", minor ? "SS" : "SH");
    for (; *title; title++)
        putchar(minor ? *title : toupper((unsigned char)*title));
    putchar('\n');
}

static void roff_paragraph(const char *text)
{
    printf(".PP\n%s\n", roff(text));
}

static void roff_definition(const char *term, const char *meaning, bool first)
{
    (void)first;
    printf(".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(meaning));
}

static void roff_examples(const struct definition *examples)
{
    for (; examples->term; examples++)
        printf(".TP\n$ %s\n%s\n", roff(examples->term), roff(examples->meaning));
}

static void markdown_heading(const char *title, bool minor)
{
    printf("\n%s %s\n", minor ? "###" : "##", title);
}

static void markdown_paragraph(const char *text)
{
    putchar('\n');
    help_print_wrapped(text, 0);
}

static void markdown_definition(const char *term, const char *meaning, bool first)
{
    printf("%s- `%s`: %s\n", first ? "\n" : "", term, meaning);
}

static const struct markup markdown = {markdown_heading, markdown_paragraph, markdown_definition};

struct option_users {
    const char *names;
    const struct command *first;
    size_t count;
};

/* The commands that have this option with the same meaning. */
static struct option_users users_of(const struct command_option *wanted)
{
    struct option_users users = {0};
    FOR_EACH_COMMAND (command)
        FOR_EACH_OPTION (option, command->options)
            if (option->help && text_equal(option->name, wanted->name) &&
                text_equal(option->help, wanted->help)) {
                users.names = pool_join(pool, users.names, ", ", command->name);
                if (users.count++ == 0)
                    users.first = command;
            }
    return users;
}

static void write_options(const struct markup *markup, const struct command_option *options,
                          bool with_shared)
{
    size_t written = 0;
    FOR_EACH_OPTION (option, options)
        if (option->help && (with_shared || users_of(option).count == 1))
            markup->definition(option_spelling(pool, option), help_meaning(pool, option),
                               written++ == 0);
}

static void write_rows(const struct markup *markup, const struct definition *rows)
{
    for (const struct definition *row = rows; row->term; row++)
        markup->definition(row->term, row->meaning, row == rows);
}

static void write_common_parts(const struct markup *markup)
{
    markup->heading("Options of every command", false);
    write_options(markup, common_options, true);
    markup->paragraph(output_rules);
    markup->heading("Exit status", false);
    write_rows(markup, exit_codes);
    markup->heading("Environment", false);
    write_rows(markup, environment_variables);
}

void write_man_page(void)
{
    printf(".TH GPUGAUGE 1 \"\" \"gpugauge " GPUGAUGE_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
           ".SH NAME\ngpugauge \\- %s\n"
           ".SH SYNOPSIS\n.B gpugauge\n[COMMAND] [OPTION...] [ARGUMENT...]\n",
           PROGRAM_SUMMARY);
    const struct markup man = {roff_heading, roff_paragraph, roff_definition};
    roff_heading("Commands", false);
    FOR_EACH_COMMAND (command)
        roff_definition(command->name, command->summary, false);
    FOR_EACH_COMMAND (command) {
        roff_heading(command->name, true);
        printf("\\fB%s\\fR\n", roff(help_usage(pool, command)));
        roff_paragraph(help_description(pool, command));
        write_options(&man, command->options, true);
        roff_examples(command->examples);
        if (command->topics)
            write_rows(&man, command->topics(pool));
    }
    write_common_parts(&man);
}

static void write_markdown_command(const struct command *command)
{
    markdown_heading(command->name, true);
    if (command->arguments)
        printf("\n`%s %s`\n", command->name, command->arguments);
    markdown_paragraph(help_description(pool, command));
    write_options(&markdown, command->options, false);
    if (command->topics)
        write_rows(&markdown, command->topics(pool));
}

static void write_shared_options(void)
{
    markdown_heading("Options of several commands", false);
    putchar('\n');
    FOR_EACH_COMMAND (command)
        FOR_EACH_OPTION (option, command->options) {
            struct option_users users = users_of(option);
            if (users.count > 1 && users.first == command)
                printf("- `%s` (%s): %s\n", option_spelling(pool, option), users.names,
                       help_meaning(pool, option));
        }
}

void write_markdown_page(void)
{
    printf("<!-- Written from src/command/ by the target commands_page. -->\n"
           "# The command line\n\n`gpugauge [COMMAND] [OPTION...] [ARGUMENT...]`\n\n"
           "The default command is `%s`. `--help` and `man gpugauge` add examples.\n",
           commands[0]->name);
    markdown_heading("Commands", false);
    FOR_EACH_COMMAND (command)
        write_markdown_command(command);
    write_shared_options();
    write_common_parts(&markdown);
}
