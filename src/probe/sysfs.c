#include "probe/sysfs.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/file.h"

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
    FILE *file = file_open_to_read(path_of(pool, folder, name));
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
    return file_link_target(pool, path_of(pool, folder, name));
}

const char *sysfs_link_name(struct pool *pool, const char *folder, const char *name)
{
    const char *target = sysfs_link_target(pool, folder, name);
    return target ? basename(target) : NULL;
}

bool sysfs_exists(struct pool *pool, const char *folder, const char *name)
{
    return file_info(path_of(pool, folder, name)).kind != FILE_MISSING;
}

const char *const *sysfs_list(struct pool *pool, const char *folder)
{
    return folder_list(pool, path_of(pool, folder, ""));
}
