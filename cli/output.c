#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/host.h"
#include "inputs.h"
#include "run.h"

static const char *folder_of(struct pool *pool, const char *path)
{
    return dirname(pool_strdup(pool, path));
}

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
        mkdir(folder_of(pool, path), 0777);
    return path;
}

static bool names_stdout(const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdout");
}

static enum delivery delivery_for(const char *path)
{
    struct stat file, standard_output;
    if (names_stdout(path))
        return DELIVER_TO_STDOUT;
    if (stat(path, &file) != 0)
        return DELIVER_BY_RENAME;
    if (fstat(STDOUT_FILENO, &standard_output) == 0 && same_file(&file, &standard_output))
        return DELIVER_TO_STDOUT;

    bool descriptor = text_equal(path, "/dev/stderr") || text_starts(path, "/dev/fd/") ||
                      text_starts(path, "/proc/self/fd/");
    return descriptor || !S_ISREG(file.st_mode) ? DELIVER_IN_PLACE : DELIVER_BY_RENAME;
}

/* Unlike realpath, it also follows a link to a file that is not there yet. */
static const char *through_links(struct pool *pool, const char *path)
{
    char target[PATH_MAX];
    ssize_t length;
    for (int hops = 0; hops < 40 && (length = readlink(path, target, sizeof(target))) > 0; hops++) {
        const char *next = pool_strndup(pool, target, (size_t)length);
        path = *next == '/' ? next : pool_printf(pool, "%s/%s", folder_of(pool, path), next);
    }
    return path;
}

/* Hidden, and with no extension, so that collectors and `fleet` pass over a half-written file. */
static int open_temporary(struct pool *pool, const char *beside, char **path)
{
    *path = pool_printf(pool, "%s/.gpugauge-XXXXXX", folder_of(pool, beside));
    return mkostemp(*path, O_CLOEXEC);
}

/* Sets errno if not. */
static bool can_write(struct pool *pool, const struct output *output)
{
    struct stat file;
    bool exists = stat(output->path, &file) == 0;
    if (!exists && errno != ENOENT)
        return false;
    if (exists && S_ISDIR(file.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (exists && access(output->path, W_OK) != 0)
        return false;
    if (output->delivery == DELIVER_IN_PLACE)
        return true;

    char *temporary;
    int descriptor = open_temporary(pool, output->path, &temporary);
    return descriptor >= 0 && close(descriptor) == 0 && unlink(temporary) == 0;
}

static bool wants_color(const char *when)
{
    if (when && !text_equal(when, "auto"))
        return text_equal(when, "always");
    const char *no_color = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(no_color && *no_color) && !text_equal(getenv("TERM"), "dumb");
}

static bool plan(struct output *output, const struct invocation *invocation, const char *pattern,
                 struct error *error)
{
    struct pool *pool = invocation->pool;
    if (!*pattern)
        return fail(error, ERROR_INPUT, "-o needs a file name");

    const char *name = expand(pool, pattern), *format = gg_format_of_path(name);
    if (!names_stdout(name) && is_input(invocation, name))
        return fail(error, ERROR_INPUT, "%s is being read; write to %s", name,
                    invocation->command->bit == FLEET ? "a file outside what fleet reads"
                                                      : "another file");

    *output = (struct output){
        .name = name,
        .path = name,
        .format = format ? format : invocation->format,
        .write_flags = invocation->write_flags,
        .delivery = delivery_for(name),
    };
    if (output->delivery == DELIVER_TO_STDOUT) {
        output->write_flags |= wants_color(invocation->color) ? GG_WRITE_COLOR : 0;
        return true;
    }

    if (output->delivery == DELIVER_BY_RENAME) {
        output->path = through_links(pool, name);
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

bool outputs_plan(struct outputs *outputs, const struct invocation *invocation, struct error *error)
{
    *outputs = (struct outputs){.pool = invocation->pool};
    bool stdout_taken = false;

    /* Standard output comes last, so that a reader who stalls there holds up no file. */
    for (size_t i = 0; i < invocation->output_count + !stdout_taken; i++) {
        struct output output = {0};
        const char *pattern = i < invocation->output_count ? invocation->outputs[i] : "-";
        if (!plan(&output, invocation, pattern, error))
            return false;
        stdout_taken |= output.delivery == DELIVER_TO_STDOUT;
        POOL_PUSH(outputs->pool, outputs->items, outputs->count, output);
    }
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

static int write_and_close(const struct output *output, const gg_report *report, int descriptor)
{
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream)
        return errno;

    int cause = write_stream(output, report, stream);
    if (!cause && output->delivery == DELIVER_BY_RENAME && fsync(descriptor) != 0)
        cause = errno;
    if (fclose(stream) != 0 && !cause)
        cause = errno;
    return cause;
}

static mode_t mode_for(const char *path)
{
    struct stat old;
    if (stat(path, &old) == 0)
        return old.st_mode & 0777;

    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static int write_by_rename(struct pool *pool, const struct output *output, const gg_report *report)
{
    char *temporary;
    int descriptor = open_temporary(pool, output->path, &temporary);
    if (descriptor < 0)
        return errno;

    fchmod(descriptor, mode_for(output->path));
    int cause = write_and_close(output, report, descriptor);
    if (!cause && rename(temporary, output->path) != 0)
        cause = errno;
    if (cause)
        unlink(temporary);
    return cause;
}

static int write_one(struct pool *pool, const struct output *output, const gg_report *report)
{
    if (output->delivery == DELIVER_TO_STDOUT)
        return write_stream(output, report, stdout);
    if (output->delivery == DELIVER_BY_RENAME)
        return write_by_rename(pool, output, report);
    return write_and_close(output, report, open(output->path, O_WRONLY | O_APPEND | O_CLOEXEC));
}

bool outputs_write(const struct outputs *outputs, const gg_report *report)
{
    bool all_written = true;
    for (size_t i = 0; i < outputs->count; i++) {
        const struct output *output = &outputs->items[i];
        int cause = write_one(outputs->pool, output, report);

        /* A reader such as `head` that has seen enough is no failure. */
        if (cause && cause != EPIPE) {
            cli_complain("cannot write %s: %s",
                         text_equal(output->name, "-") ? "standard output" : output->name,
                         strerror(cause));
            all_written = false;
        }
    }
    return all_written;
}
