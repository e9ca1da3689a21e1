/* The manual, as a man page and as docs/commands.md. */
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
    void (*examples)(const struct example *examples);
    void (*usage)(const char *line);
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

static void roff_examples(const struct example *examples)
{
    for (; examples->line; examples++)
        printf(".TP\n$ %s\n%s\n", roff(examples->line), roff(examples->meaning));
}

static void roff_usage(const char *line)
{
    printf("\\fB%s\\fR\n", roff(line));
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
    printf("%s| `%s` | %s |\n", first ? "\n| name | meaning |\n|---|---|\n" : "", term, meaning);
}

static void markdown_examples(const struct example *examples)
{
    printf("\n```sh\n");
    for (; examples->line; examples++)
        printf("# %s\n%s\n", examples->meaning, examples->line);
    printf("```\n");
}

static void markdown_usage(const char *line)
{
    printf("\n`%s`\n", line);
}

static void write_options(const struct markup *markup, const struct command_option *options)
{
    size_t written = 0;
    FOR_EACH_OPTION (option, options)
        if (option->help)
            markup->definition(option_spelling(pool, option), help_meaning(pool, option),
                               written++ == 0);
}

static void write_rows(const struct markup *markup, const struct definition *rows)
{
    for (const struct definition *row = rows; row->term; row++)
        markup->definition(row->term, row->meaning, row == rows);
}

static void write_body(const struct markup *markup)
{
    markup->heading("Commands", false);
    FOR_EACH_COMMAND (command)
        markup->definition(command->name, command->summary, command == commands[0]);
    FOR_EACH_COMMAND (command) {
        markup->heading(command->name, true);
        markup->usage(help_usage(pool, command));
        markup->paragraph(help_description(pool, command));
        write_options(markup, command->options);
        markup->examples(command->examples);
        if (command->topics)
            write_rows(markup, command->topics(pool));
    }

    markup->heading("Options of every command", false);
    write_options(markup, common_options);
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
    write_body(
        &(struct markup){roff_heading, roff_paragraph, roff_definition, roff_examples, roff_usage});
}

void write_markdown_page(void)
{
    printf("<!-- Written from src/command/ by `cmake --build build --target commands_page`. -->\n"
           "# The command line\n\n`gpugauge [COMMAND] [OPTION...] [ARGUMENT...]`\n");
    write_body(&(struct markup){markdown_heading, markdown_paragraph, markdown_definition,
                                markdown_examples, markdown_usage});
}
