#include "inputs.h"

#include <fts.h>
#include <unistd.h>

bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* It searches as `fleet` does: to any depth and through links, less hidden entries. */
static bool folder_holds(struct pool *pool, const char *folder, const struct stat *file)
{
    char *roots[] = {pool_strdup(pool, folder), NULL};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return true;

    bool found = false;
    for (FTSENT *entry; !found && (entry = fts_read(tree));) {
        if (entry->fts_level != FTS_ROOTLEVEL && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else
            found = entry->fts_info == FTS_F && same_file(entry->fts_statp, file);
    }
    fts_close(tree);
    return found;
}

/* Only JSON can prove it: the whole file must parse, so no node's log can be hiding in it. */
static bool is_report_of_a_fleet(const char *path)
{
    gg_request *request = gg_request_new("show");
    gg_request_add(request, path);
    gg_report *report;
    bool is = gg_run(request, &report) == GG_OK && text_equal(gg_report_command(report), "fleet");
    gg_report_free(report);
    gg_request_free(request);
    return is;
}

bool is_input(const struct invocation *invocation, const char *path)
{
    struct stat output, input;
    if (invocation->command->completion != COMPLETE_FILES || stat(path, &output) != 0 ||
        !S_ISREG(output.st_mode))
        return false;

    bool in_a_folder = false;
    for (size_t i = 0; i < invocation->argument_count; i++) {
        const char *argument = invocation->arguments[i];
        if ((text_equal(argument, "-") ? fstat(STDIN_FILENO, &input) : stat(argument, &input)) != 0)
            continue;
        if (same_file(&input, &output))
            return true;
        if (!in_a_folder && invocation->command->bit == FLEET && S_ISDIR(input.st_mode))
            in_a_folder = folder_holds(invocation->pool, argument, &output);
    }
    return in_a_folder && !is_report_of_a_fleet(path);
}
