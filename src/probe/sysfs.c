#include "probe/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LINE_BYTES 4096

const char *sysfs_root(void)
{
    const char *root = getenv("HWLOC_FSROOT");
    return root ? root : "";
}

static const char *path_of(struct pool *pool, const char *folder, const char *name)
{
    return pool_printf(pool, "%s%s/%s", sysfs_root(), folder, name);
}

size_t sysfs_read(struct pool *pool, const char *folder, const char *name, void *bytes, size_t size)
{
    FILE *file = fopen(path_of(pool, folder, name), "re");
    if (!file)
        return 0;
    size_t length = fread(bytes, 1, size, file);
    fclose(file);
    return length;
}

const char *sysfs_text(struct pool *pool, const char *folder, const char *name)
{
    char text[LINE_BYTES] = {0};
    bool has_line = sysfs_read(pool, folder, name, text, sizeof(text) - 1) > 0;
    return has_line ? pool_strndup(pool, text, strcspn(text, "\n")) : NULL;
}

/* strtod would read the point in "2.5 GT/s" by the locale of the program that holds the library. */
double sysfs_number(struct pool *pool, const char *folder, const char *name)
{
    const char *text = sysfs_text(pool, folder, name);
    if (!text)
        return UNKNOWN;
    char *end;
    double number = (double)strtoll(text, &end, text_starts(text, "0x") ? 16 : 10);
    if (end == text)
        return UNKNOWN;
    return end[0] == '.' && isdigit((unsigned char)end[1]) ? number + (end[1] - '0') / 10.0
                                                           : number;
}

const char *sysfs_link_target(struct pool *pool, const char *folder, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path_of(pool, folder, name), target, sizeof(target));
    return length > 0 ? pool_strndup(pool, target, (size_t)length) : NULL;
}

const char *sysfs_link_name(struct pool *pool, const char *folder, const char *name)
{
    const char *target = sysfs_link_target(pool, folder, name);
    return target ? basename(target) : NULL;
}

bool sysfs_exists(struct pool *pool, const char *folder, const char *name)
{
    return access(path_of(pool, folder, name), F_OK) == 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

const char *const *sysfs_list(struct pool *pool, const char *folder)
{
    struct dirent **entries = NULL;
    int found = scandir(path_of(pool, folder, ""), &entries, is_visible, by_name);
    size_t count = found > 0 ? (size_t)found : 0;
    const char **names = pool_alloc(pool, (count + 1) * sizeof(*names));
    for (size_t i = 0; i < count; i++) {
        names[i] = pool_strdup(pool, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}
