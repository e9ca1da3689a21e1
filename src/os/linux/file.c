#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *file_open_to_read(const char *path)
{
    return fopen(path, "re");
}

FILE *file_open_to_append(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

static struct file_info info_of(const struct stat *status)
{
    enum file_kind kind = S_ISREG(status->st_mode)   ? FILE_REGULAR
                          : S_ISDIR(status->st_mode) ? FILE_FOLDER
                                                     : FILE_SPECIAL;
    return (struct file_info){kind, 0, (uint64_t)status->st_size, status->st_dev, status->st_ino};
}

struct file_info file_info(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? info_of(&status) : (struct file_info){.cause = errno};
}

struct file_info file_info_of_stream(FILE *stream)
{
    struct stat status;
    return fstat(fileno(stream), &status) == 0 ? info_of(&status)
                                               : (struct file_info){.cause = errno};
}

bool file_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

const char *file_link_target(struct pool *pool, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));
    return length > 0 ? pool_strndup(pool, target, (size_t)length) : NULL;
}

const char *file_through_links(struct pool *pool, const char *path)
{
    const char *next;
    for (int hops = 0; hops < 40 && (next = file_link_target(pool, path)); hops++)
        path = *next == '/' ? next : pool_printf(pool, "%s/%s", folder_of(pool, path), next);
    return path;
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

bool replacement_begin(struct replacement *replacement, struct pool *pool, const char *path)
{
    char *temporary = pool_printf(pool, "%s/.gpugauge-XXXXXX", folder_of(pool, path));
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return false;

    fchmod(descriptor, mode_for(path));
    *replacement = (struct replacement){path, temporary, fdopen(descriptor, "w")};
    if (!replacement->stream) {
        close(descriptor);
        replacement_discard(replacement);
    }
    return replacement->stream != NULL;
}

bool replacement_commit(struct replacement *replacement)
{
    FILE *stream = replacement->stream;
    if (fflush(stream) == 0 && fsync(fileno(stream)) == 0) {
        replacement->stream = NULL;
        if (fclose(stream) == 0 && rename(replacement->temporary, replacement->path) == 0)
            return true;
    }
    replacement_discard(replacement);
    return false;
}

void replacement_discard(struct replacement *replacement)
{
    int cause = errno;
    if (replacement->stream)
        fclose(replacement->stream);
    unlink(replacement->temporary);
    errno = cause;
}

const char *folder_of(struct pool *pool, const char *path)
{
    return dirname(pool_strdup(pool, path));
}

bool folder_make(const char *path)
{
    return mkdir(path, 0777) == 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

const char *const *folder_list(struct pool *pool, const char *path)
{
    struct dirent **entries = NULL;
    const char **names = NULL;
    size_t count = 0;
    for (int i = 0, found = scandir(path, &entries, NULL, by_name); i < found; i++) {
        if (entries[i]->d_name[0] != '.')
            POOL_PUSH(pool, names, count, pool_strdup(pool, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    POOL_PUSH(pool, names, count, NULL);
    return names;
}

bool folder_walk(const char *root, file_visitor *visit, void *context)
{
    FTS *tree = fts_open((char *[]){(char *)root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return visit(root, (struct file_info){.cause = errno}, true, context);

    bool go_on = true;
    for (FTSENT *entry; go_on && (entry = fts_read(tree));) {
        bool is_root = entry->fts_level == FTS_ROOTLEVEL;
        struct file_info missing = {.cause = entry->fts_errno ? entry->fts_errno : ENOENT};
        int kind = entry->fts_info;
        if (!is_root && entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_F || kind == FTS_DEFAULT)
            go_on = visit(entry->fts_path, info_of(entry->fts_statp), is_root, context);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE)
            go_on = visit(entry->fts_path, missing, is_root, context);
    }
    fts_close(tree);
    return go_on;
}
