#include "import/ranks.h"

#include <jansson.h>
#include <stdlib.h>

#include "model/kinds.h"

struct rank_host {
    const char *name;
    struct gpu_list list;
    bool claimed;
};

struct rank_hosts {
    struct report *store; /* holds the lists' devices, and this */
    json_t *numbers;      /* from a name to its place in `items` */
    struct rank_host **items;
    size_t count;
    bool overflowed;
};

struct rank_hosts *rank_hosts_new(void)
{
    struct report *store = report_new("explain");
    struct rank_hosts *hosts = pool_alloc(store->pool, sizeof(*hosts));
    *hosts = (struct rank_hosts){.store = store, .numbers = json_object()};
    return hosts;
}

/* The tools print a name without its domain. */
static struct rank_host *find_host(const struct rank_hosts *hosts, const char *name)
{
    const json_t *number = json_object_get(hosts->numbers, name);
    number = number ? number : json_object_getn(hosts->numbers, name, strcspn(name, "."));
    return number ? hosts->items[json_integer_value(number)] : NULL;
}

void rank_hosts_add(struct rank_hosts *hosts, const char *name, struct gpu_list *run)
{
    struct pool *pool = hosts->store->pool;
    struct rank_host *host = find_host(hosts, name);
    if (!host && hosts->store->device_count >= MOST_RANKS) {
        hosts->overflowed = true;
        return;
    }
    if (!host) {
        host = pool_alloc(pool, sizeof(*host));
        host->name = pool_strdup(pool, name);
        if (json_object_set_new_nocheck(hosts->numbers, name,
                                        json_integer((json_int_t)hosts->count)) != 0)
            abort(); /* as a pool does */
        POOL_PUSH(pool, hosts->items, hosts->count, host);
    }
    if (!host->list.report || host->claimed)
        host->list = (struct gpu_list){.report = hosts->store};
    host->claimed = false;
    gpu_list_join(&host->list, run);
}

bool rank_hosts_claim(struct rank_hosts *hosts, const char *name, bool is_whole_text,
                      struct gpu_list *list)
{
    struct rank_host *host = is_whole_text && hosts->count == 1 ? hosts->items[0]
                             : name                             ? find_host(hosts, name)
                                                                : NULL;
    if (host && !host->claimed) {
        gpu_list_join(list, &host->list);
        host->claimed = true;
    }
    return hosts->count > (host ? 1U : 0U);
}

static void close_host(struct rank_host *host, struct report *report, size_t earlier_count,
                       bool overflowed)
{
    struct gpu_list list = {.report = report};
    struct device *first = NULL;
    /* A host whose own output was read earlier has its GPUs already. */
    for (size_t i = 0; !first && i < earlier_count; i++)
        if (text_equal(report->devices[i]->host, host->name))
            first = report->devices[i];
    if (first) {
        merge_rows(&first->measurements, &host->list.gpus[0].device->measurements, &list.omissions);
    } else {
        gpu_list_join(&list, &host->list);
        gpu_list_close(&list, host->name);
        first = list.gpus[0].device;
    }
    if (overflowed || list.omissions.unread) {
        struct measurement *row = measurements_add(&first->measurements, KIND_LOG_REST);
        row->tool = "another tool";
        measurement_give_up(row, STATUS_ERROR,
                            "the text holds too many ranks or runs; split it into several files");
    }
}

bool rank_hosts_close(struct rank_hosts *hosts, struct report *report)
{
    size_t earlier_count = report->device_count;
    bool any = false;
    for (size_t i = 0; i < hosts->count; i++) {
        if (hosts->items[i]->claimed)
            continue;
        close_host(hosts->items[i], report, earlier_count, hosts->overflowed && !any);
        any = true;
    }
    json_decref(hosts->numbers);
    report_free(hosts->store);
    return any;
}
