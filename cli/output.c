#include "cli.h"

#include <errno.h>
#include <stdlib.h>

#include "command/load.h"
#include "os/console.h"
#include "os/file.h"
#include "os/host.h"

enum delivery {
    DELIVER_BY_RENAME, /* a regular file: the old one stays whole until the new one is */
    DELIVER_IN_PLACE,  /* a pipe, a device or an inherited descriptor */
    DELIVER_TO_STDOUT,
    DELIVER_TO_STDERR, /* in its place, where a user's program has standard output */
};

struct output {
    const char *name; /* for messages */
    const char *path; /* with links resolved */
    const char *format;
    unsigned write_flags;
    enum delivery delivery;
};

static const char *node_and_task(struct pool *pool)
{
    const char *task = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (!task)
        task = getenv("SLURM_LOCALID");
    long number = task ? strtol(task, NULL, 10) : 0;
    return number > 0 ? pool_printf(pool, "%s.%ld", host_name(pool), number) : host_name(pool);
}

/* The nodes of a job all start at once, so none of them can be asked to make the folder first. */
static const char *expand(struct pool *pool, const char *pattern)
{
    const char *path = "", *rest = pattern;
    for (const char *mark; (mark = strstr(rest, "%h")); rest = mark + 2)
        path = pool_printf(pool, "%s%.*s%s", path, (int)(mark - rest), rest, node_and_task(pool));
    path = pool_printf(pool, "%s%s", path, rest);
    if (rest != pattern)
        folder_make(folder_of(pool, path));
    return path;
}

static bool names_stdout(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

static enum delivery delivery_for(const char *path)
{
    struct file_info file = file_info(path);
    if (names_stdout(path) || file_same(file, file_info_of_stream(stdout)))
        return DELIVER_TO_STDOUT;
    if (file.kind == FILE_MISSING)
        return DELIVER_BY_RENAME;

    bool descriptor = text_equal(path, "/dev/stderr") || text_starts(path, "/dev/fd/") ||
                      text_starts(path, "/proc/self/fd/");
    return descriptor || file.kind != FILE_REGULAR ? DELIVER_IN_PLACE : DELIVER_BY_RENAME;
}

/* Sets errno if not. */
static bool can_write(struct pool *pool, const struct output *output)
{
    struct file_info file = file_info(output->path);
    errno = file.kind == FILE_FOLDER ? EISDIR : file.cause;
    if (errno ? errno != ENOENT : !file_writable(output->path))
        return false;
    if (output->delivery == DELIVER_IN_PLACE)
        return true;

    struct replacement trial;
    if (!replacement_begin(&trial, pool, output->path))
        return false;
    replacement_discard(&trial);
    return true;
}

static bool is_another_file(const char *path, struct file_info info, bool is_root, void *output)
{
    (void)path, (void)is_root;
    return !file_same(info, *(struct file_info *)output);
}

/* Only JSON can prove it: the whole file must parse, so no node's log can be hiding in it. */
static bool is_own_report(const struct gg_request *request, const char *path)
{
    struct error error;
    struct report *report = load_file(request, path, NULL, &error);
    bool is = report && text_equal(report->command, request->command->name);
    report_free(report);
    return is;
}

/*
 * Whether `path` is a regular file that the run reads, under any name: an argument, standard input
 * or a member of a fleet's folder. A member that is itself a fleet's saved report does not count.
 */
static bool is_input(const struct invocation *invocation, const char *path)
{
    struct file_info output = file_info(path);
    if (invocation->command->completion != COMPLETE_FILES || output.kind != FILE_REGULAR)
        return false;

    bool in_a_folder = false;
    for (size_t i = 0; i < invocation->request->arguments.count; i++) {
        const char *argument = invocation->request->arguments.items[i];
        struct file_info input =
            text_equal(argument, "-") ? file_info_of_stream(stdin) : file_info(argument);
        if (file_same(input, output))
            return true;
        if (!in_a_folder && invocation->command->searches_folders && input.kind == FILE_FOLDER)
            in_a_folder = !folder_walk(argument, is_another_file, &output);
    }
    return in_a_folder && !is_own_report(invocation->request, path);
}

static unsigned color_flag(const char *when, FILE *stream)
{
    if (when && !text_equal(when, "auto"))
        return text_equal(when, "always") ? GG_WRITE_COLOR : 0;
    const char *no_color = getenv("NO_COLOR");
    return console_is_terminal(stream) && !(no_color && *no_color) ? GG_WRITE_COLOR : 0;
}

static unsigned write_flags(const struct invocation *invocation)
{
    return (text_equal(invocation->units, "iec") ? GG_WRITE_IEC : 0) |
           (invocation->verbose ? GG_WRITE_VERBOSE : 0) | (invocation->quiet ? GG_WRITE_QUIET : 0) |
           (invocation->why ? GG_WRITE_WHY : 0) | (invocation->anonymous ? GG_WRITE_ANONYMOUS : 0) |
           (invocation->identify ? GG_WRITE_IDENTIFY : 0);
}

static bool plan(struct output *output, const struct invocation *invocation, const char *pattern,
                 struct error *error)
{
    struct pool *pool = invocation->pool;
    if (!*pattern)
        return fail(error, ERROR_INPUT, "-o needs a file name");

    const char *name = expand(pool, pattern), *format = gg_format_of_path(name);
    if (!names_stdout(name) && is_input(invocation, name))
        return fail(
            error, ERROR_INPUT, "%s is being read; write to %s", name,
            invocation->command->searches_folders
                ? pool_printf(pool, "a file outside what %s reads", invocation->command->name)
                : "another file");

    *output = (struct output){
        .name = name,
        .path = name,
        .format = format ? format : invocation->format,
        .write_flags = write_flags(invocation),
        .delivery = delivery_for(name),
    };
    if (output->delivery == DELIVER_TO_STDOUT) {
        output->write_flags |= color_flag(invocation->color, stdout);
        return true;
    }

    if (output->delivery == DELIVER_BY_RENAME) {
        output->path = file_through_links(pool, name);
        output->write_flags &= ~GG_WRITE_QUIET; /* that is for the screen */
        if (!output->format)
            return fail(error, ERROR_INPUT,
                        "%s: the name gives no format; end it in .txt, .json, .csv, .md, .prom or "
                        ".html, or add --format",
                        name);
    }
    return can_write(pool, output) ||
           fail(error, ERROR_FAILED, "cannot write %s: %s", name, strerror(errno));
}

const struct output *outputs_plan(const struct invocation *invocation, struct error *error)
{
    const struct words *names = &invocation->outputs;
    struct output *outputs = pool_alloc(invocation->pool, (names->count + 2) * sizeof(*outputs));
    bool stdout_taken = false;

    for (size_t i = 0; i < names->count; i++) {
        if (!plan(&outputs[i], invocation, names->items[i], error))
            return NULL;
        stdout_taken |= outputs[i].delivery == DELIVER_TO_STDOUT;
    }

    /* The screen comes last, so that a reader who stalls there holds up no file. */
    bool beside_program = invocation->command->runs_program;
    if (!stdout_taken)
        outputs[names->count] = (struct output){
            .name = beside_program ? "standard error" : "-",
            .format = invocation->format,
            .write_flags = write_flags(invocation) |
                           color_flag(invocation->color, beside_program ? stderr : stdout),
            .delivery = beside_program ? DELIVER_TO_STDERR : DELIVER_TO_STDOUT,
        };
    return outputs;
}

bool outputs_print_text(const struct output *outputs)
{
    for (const struct output *output = outputs; output->name; output++)
        if (output->delivery == DELIVER_TO_STDOUT && output->format &&
            !text_equal(output->format, "text"))
            return false;
    return true;
}

/* Each writer returns 0, or the errno of its first failure. */
static int write_stream(const struct output *output, const gg_report *report, FILE *stream)
{
    const char *format = output->format ? output->format : "text";
    errno = 0;
    if (gg_report_write(report, format, output->write_flags, stream) == GG_OK)
        return 0;
    return errno ? errno : EIO;
}

static int write_in_place(const struct output *output, const gg_report *report)
{
    FILE *stream = file_open_to_append(output->path);
    if (!stream)
        return errno;
    int cause = write_stream(output, report, stream);
    return fclose(stream) != 0 && !cause ? errno : cause;
}

static int write_by_rename(struct pool *pool, const struct output *output, const gg_report *report)
{
    struct replacement file;
    if (!replacement_begin(&file, pool, output->path))
        return errno;

    int cause = write_stream(output, report, file.stream);
    if (!cause)
        return replacement_commit(&file) ? 0 : errno;
    replacement_discard(&file);
    return cause;
}

static int write_one(struct pool *pool, const struct output *output, const gg_report *report)
{
    if (output->delivery == DELIVER_TO_STDOUT)
        return write_stream(output, report, stdout);
    if (output->delivery == DELIVER_TO_STDERR) {
        write_stream(output, report, stderr); /* a failure has nowhere to be told */
        return 0;
    }
    if (output->delivery == DELIVER_BY_RENAME)
        return write_by_rename(pool, output, report);
    return write_in_place(output, report);
}

bool outputs_write(struct pool *pool, const struct output *outputs, const gg_report *report)
{
    bool all_written = true;
    for (const struct output *output = outputs; output->name; output++) {
        int cause = write_one(pool, output, report);

        /* A reader such as `head` that has seen enough is no failure. */
        if (cause && !console_reader_has_gone(cause)) {
            cli_complain("cannot write %s: %s",
                         text_equal(output->name, "-") ? "standard output" : output->name,
                         strerror(cause));
            all_written = false;
        }
    }
    return all_written;
}
