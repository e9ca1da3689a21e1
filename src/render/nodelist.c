/* The hosts to drain, joined by commas as scontrol takes them. */
#include <ctype.h>

#include "render/formats.h"
#include "render/hosts.h"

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

void write_nodelist(const struct report *report, const struct render_options *options, FILE *stream)
{
    (void)options;
    struct pool *pool = pool_new();
    struct hosts hosts = hosts_sorted(pool, hosts_in_doubt(pool, report));
    for (size_t i = 0; i < hosts.count; i++)
        fprintf(stream, "%s%c", one_node(pool, hosts.names[i]), i + 1 < hosts.count ? ',' : '\n');
    pool_free(pool);
}
