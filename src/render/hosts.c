#include "render/hosts.h"

#include <ctype.h>
#include <stdlib.h>

#include "model/report_types.h"
#include "render/formats.h"

/* A host's entries stand together, so most repeats end here. */
static void add(struct pool *pool, struct hosts *hosts, const char *name)
{
    if (name && *name && !(hosts->count && text_equal(hosts->names[hosts->count - 1], name)))
        POOL_PUSH(pool, hosts->names, hosts->count, name);
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Each once, in the natural order of their names. */
static struct hosts hosts_sorted(struct pool *pool, struct hosts hosts)
{
    struct hosts sorted = {0};
    if (hosts.count)
        qsort((void *)hosts.names, hosts.count, sizeof(*hosts.names), by_name);
    for (size_t i = 0; i < hosts.count; i++)
        add(pool, &sorted, hosts.names[i]);
    return sorted;
}

struct hosts hosts_named(struct pool *pool, const struct report *report)
{
    struct hosts hosts = {0};
    add(pool, &hosts, report->host);
    for (size_t i = 0; i < report->device_count; i++)
        add(pool, &hosts, report->devices[i]->host);
    for (size_t i = 0; i < report->link_count; i++)
        add(pool, &hosts, report->links[i]->host);
    for (size_t i = 0; i < report->finding_count; i++)
        add(pool, &hosts, report->findings[i]->host);
    for (size_t i = 0; i < report->check_count; i++)
        add(pool, &hosts, report->checks[i]->host);
    return hosts_sorted(pool, hosts);
}

struct hosts hosts_in_doubt(struct pool *pool, const struct report *report)
{
    /* The machine that sums up a fleet is not to blame for it. */
    const char *own = report_type(report)->of_many_hosts ? NULL : report->host;
    struct hosts hosts = {0};
    if (report->partial || report->incomplete)
        add(pool, &hosts, own);
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        if (finding->severity != SEVERITY_INFO)
            add(pool, &hosts, finding->host ? finding->host : own);
    }
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        if (check->status >= CHECK_WARNED || check->needed)
            add(pool, &hosts, check->host ? check->host : own);
    }
    return hosts;
}

/*
 * A host may be named by a log's file name. One such as "gpu[1-99]", "a,b" or "ALL" must not stand
 * for other nodes, so it becomes a name that scontrol will refuse.
 */
static const char *one_node(struct pool *pool, const char *host)
{
    char *name = strcasecmp(host, "ALL") ? pool_strdup(pool, host) : pool_printf(pool, "_%s", host);
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("-._", *at)))
            *at = '_';
    return name;
}

/* The hosts to drain, joined by commas as scontrol takes them. */
void write_nodelist(const struct report *report, FILE *stream)
{
    struct pool *pool = pool_new();
    struct hosts hosts = hosts_sorted(pool, hosts_in_doubt(pool, report));
    for (size_t i = 0; i < hosts.count; i++)
        fprintf(stream, "%s%c", one_node(pool, hosts.names[i]), i + 1 < hosts.count ? ',' : '\n');
    pool_free(pool);
}
