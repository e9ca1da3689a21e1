#include "os/quota.h"

#include <limits.h>
#include <stdlib.h>

/* The number after `key` on the first line that starts with it. "max" and -1 are unknown. */
static double read_number(const char *folder, const char *name, const char *key, int column)
{
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return UNKNOWN;

    bool found = false;
    while (!found && fgets(line, sizeof(line), file))
        found = text_starts(line, key);
    fclose(file);
    if (!found)
        return UNKNOWN;

    char *start = line + strlen(key), *end;
    for (int i = 0; i < column; i++)
        start += strcspn(start + 1, " ") + 1;
    long long number = strtoll(start, &end, 10);
    return end == start || number < 0 ? UNKNOWN : (double)number;
}

static double read_value(const char *folder, const char *name)
{
    return read_number(folder, name, "", 0);
}

/* Usage counts cached files, of which the kernel drops the inactive ones before it kills. */
static void limit_memory(struct quota *quota, double limit, double usage, double inactive_files)
{
    double room = limit - known_or(usage, 0) + known_or(inactive_files, 0);
    if (!known(room))
        return;
    quota->memory_bytes = fmin(quota->memory_bytes, limit);
    quota->available_bytes = fmin(quota->available_bytes, fmax(room, 0));
}

static void apply_version_2(struct quota *quota, const char *folder)
{
    double period = read_number(folder, "cpu.max", "", 1);
    quota->cpus = fmin(quota->cpus, read_value(folder, "cpu.max") / period);
    limit_memory(quota, fmin(read_value(folder, "memory.max"), read_value(folder, "memory.high")),
                 read_value(folder, "memory.current"),
                 read_number(folder, "memory.stat", "inactive_file ", 0));
}

static void apply_version_1(struct quota *quota, const char *folder)
{
    double period = read_value(folder, "cpu.cfs_period_us");
    quota->cpus = fmin(quota->cpus, read_value(folder, "cpu.cfs_quota_us") / period);
    limit_memory(quota, read_value(folder, "memory.limit_in_bytes"),
                 read_value(folder, "memory.usage_in_bytes"),
                 read_number(folder, "memory.stat", "total_inactive_file ", 0));
}

/*
 * A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH", with no controllers in version 2. Every
 * ancestor's limit holds too, and a container may see its own group at the top of the mount.
 */
static void apply_hierarchy(struct quota *quota, const char *root, char *line)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")))
        return;

    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup/%s%s", root, controllers, group);
        (*controllers ? apply_version_1 : apply_version_2)(quota, folder);

        char *last_part = strrchr(group, '/');
        if (!last_part)
            return;
        *last_part = '\0';
    }
}

struct quota quota_under(const char *root)
{
    struct quota quota = {
        .cpus = UNKNOWN,
        .memory_bytes = read_number(root, "proc/meminfo", "MemTotal:", 0) * KIB,
        .available_bytes = read_number(root, "proc/meminfo", "MemAvailable:", 0) * KIB,
    };

    char line[PATH_MAX];
    snprintf(line, sizeof(line), "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return quota;
    while (fgets(line, sizeof(line), file))
        apply_hierarchy(&quota, root, line);
    fclose(file);
    return quota;
}

struct quota quota_now(void)
{
    return quota_under("");
}
