#include "fleet/files.h"

#include <stdlib.h>

#include "os/file.h"

static char *without_extension(struct pool *pool, const char *path)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && dot != name ? pool_strndup(pool, path, (size_t)(dot - path))
                              : pool_strdup(pool, path);
}

static struct fleet_file *add(struct pool *pool, struct fleet_files *files, const char *path)
{
    POOL_PUSH(pool, files->items, files->count,
              (struct fleet_file){.path = pool_strdup(pool, path),
                                  .host = without_extension(pool, basename(path))});
    return &files->items[files->count - 1];
}

static bool lies_beside_report(struct pool *pool, const char *path)
{
    if (text_equal(strrchr(path, '.'), ".json"))
        return false;
    return file_info(pool_printf(pool, "%s.json", without_extension(pool, path))).kind !=
           FILE_MISSING;
}

struct folder_search {
    struct pool *pool;
    struct fleet_files *files;
    struct error *error;
};

static bool add_found(const char *path, struct file_info info, bool named, void *context)
{
    const struct folder_search *search = context;
    struct pool *pool = search->pool;
    if (info.kind == FILE_MISSING && named)
        return fail(search->error, ERROR_INPUT, "cannot read %s: %s", path, strerror(info.cause));

    if (info.kind == FILE_MISSING)
        add(pool, search->files, path)->damage = pool_strdup(pool, strerror(info.cause));
    else if (named || info.kind == FILE_REGULAR) /* a pipe that nobody named may stay empty */
        add(pool, search->files, path)->beside_report = !named && lies_beside_report(pool, path);
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct fleet_file *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    return order ? order : strverscmp(a->path, b->path);
}

static bool in_one_folder(const char *a, const char *b)
{
    size_t length = (size_t)(basename(a) - a);
    return length == (size_t)(basename(b) - b) && strncmp(a, b, length) == 0;
}

/* node1/bandwidth.txt and node2/bandwidth.txt are two hosts. */
static void tell_namesakes_apart(struct pool *pool, struct fleet_files *files)
{
    struct fleet_file *items = files->items;
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        bool scattered = false;
        for (; end < files->count && text_equal(items[end].host, items[first].host); end++)
            scattered |= !in_one_folder(items[end].path, items[first].path);
        for (size_t i = first; scattered && i < end; i++)
            items[i].host = without_extension(pool, items[i].path);
    }
}

bool fleet_files_list(struct pool *pool, const char *const *paths, size_t path_count,
                      struct fleet_files *files, struct error *error)
{
    *files = (struct fleet_files){0};
    for (size_t i = 0; i < path_count; i++) {
        if (text_equal(paths[i], "-"))
            add(pool, files, "-")->host = "stdin";
        else if (!folder_walk(paths[i], add_found, &(struct folder_search){pool, files, error}))
            return false;
    }
    if (!files->items)
        return true;

    qsort(files->items, files->count, sizeof(*files->items), compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < files->count; i++)
        if (!text_equal(files->items[i].path, files->items[kept - 1].path))
            files->items[kept++] = files->items[i];
    files->count = kept;
    tell_namesakes_apart(pool, files);
    return true;
}
