#include "diagnose/machine.h"

#include <stdlib.h>

#define PAIRS_NAMED 4

static int compare_hosts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

/* Shorter ids first, so that cuda:2 comes before cuda:10. */
static int compare_ids(const char *a, const char *b)
{
    size_t a_length = a ? strlen(a) : 0, b_length = b ? strlen(b) : 0;
    if (a_length != b_length)
        return a_length < b_length ? -1 : 1;
    return a_length ? strcmp(a, b) : 0;
}

static int compare_devices(const void *left, const void *right)
{
    const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;
    int order = compare_hosts(a->host, b->host);
    return order ? order : compare_ids(a->id, b->id);
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = *(struct link *const *)left, *b = *(struct link *const *)right;
    int order = compare_hosts(a->host, b->host);
    order = order ? order : compare_ids(a->from, b->from);
    return order ? order : compare_ids(a->to, b->to);
}

static int compare_id_with_device(const void *id, const void *device)
{
    return compare_ids(id, (*(struct device *const *)device)->id);
}

static struct device **find_gpu(const struct machine *machine, const char *id)
{
    if (!id || machine->gpu_count == 0)
        return NULL;
    return bsearch(id, machine->gpus, machine->gpu_count, sizeof(struct device *),
                   compare_id_with_device);
}

static void add_pair(struct machine *machine, struct link *link)
{
    struct device **from = find_gpu(machine, link->from), **to = find_gpu(machine, link->to);
    if (from && to && from != to)
        POOL_PUSH(machine->scratch, machine->pairs, machine->pair_count,
                  (struct pair){link, *from, *to, (size_t)(from - machine->gpus),
                                (size_t)(to - machine->gpus)});
}

static void *sorted_copy(struct pool *pool, const void *pointers, size_t count,
                         int (*compare)(const void *, const void *))
{
    void *copy = pool_alloc(pool, (count + 1) * sizeof(void *));
    if (count)
        memcpy(copy, pointers, count * sizeof(void *));
    qsort(copy, count, sizeof(void *), compare);
    return copy;
}

void for_each_machine(struct report *report, void (*rule)(const struct machine *machine))
{
    struct pool *scratch = pool_new();
    size_t device_count = report->device_count, link_count = report->link_count;
    struct device **devices = sorted_copy(scratch, report->devices, device_count, compare_devices);
    struct link **links = sorted_copy(scratch, report->links, link_count, compare_links);

    if (!device_count)
        rule(&(struct machine){.report = report, .scratch = scratch, .host = report->host});
    for (size_t d = 0, l = 0; d < device_count;) {
        struct machine machine = {.report = report, .scratch = scratch, .host = devices[d]->host};
        machine.devices = &devices[d];
        for (; d < device_count && compare_hosts(devices[d]->host, machine.host) == 0; d++) {
            machine.device_count++;
            if (!device_is_cpu(devices[d]))
                POOL_PUSH(scratch, machine.gpus, machine.gpu_count, devices[d]);
        }
        for (; l < link_count && compare_hosts(links[l]->host, machine.host) <= 0; l++)
            if (compare_hosts(links[l]->host, machine.host) == 0)
                add_pair(&machine, links[l]);
        rule(&machine);
    }
    pool_free(scratch);
}

void pair_set_add(const struct machine *machine, struct pair_set *set, const struct pair *pair)
{
    POOL_PUSH(machine->scratch, set->items, set->count, pair);
}

struct couple {
    size_t low, high;
};

static int compare_couples(const void *left, const void *right)
{
    const struct couple *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    return (a->high > b->high) - (a->high < b->high);
}

/* The set without regard to direction. */
static struct couple *couples_of(const struct machine *machine, const struct pair_set *set,
                                 size_t *count)
{
    struct couple *couples = pool_alloc(machine->scratch, (set->count + 1) * sizeof(*couples));
    for (size_t i = 0; i < set->count; i++) {
        size_t from = set->items[i]->from_index, to = set->items[i]->to_index;
        couples[i] = (struct couple){min_size(from, to), max_size(from, to)};
    }
    qsort(couples, set->count, sizeof(*couples), compare_couples);

    *count = 0;
    for (size_t i = 0; i < set->count; i++)
        if (i == 0 || compare_couples(&couples[i], &couples[*count - 1]) != 0)
            couples[(*count)++] = couples[i];
    return couples;
}

static const struct device *shared_gpu(const struct machine *machine, const struct couple *couples,
                                       size_t count)
{
    if (count < 2)
        return NULL;
    size_t candidates[] = {couples[0].low, couples[0].high};
    for (size_t c = 0; c < ARRAY_SIZE(candidates); c++) {
        size_t i = 0;
        while (i < count && (couples[i].low == candidates[c] || couples[i].high == candidates[c]))
            i++;
        if (i == count)
            return machine->gpus[candidates[c]];
    }
    return NULL;
}

const char *pair_set_phrase(const struct machine *machine, const struct pair_set *set)
{
    struct pool *pool = machine->scratch;
    size_t count;
    const struct couple *couples = couples_of(machine, set, &count);
    if (count > 1 && count == machine->gpu_count * (machine->gpu_count - 1) / 2)
        return "between any two GPUs";

    const struct device *shared = shared_gpu(machine, couples, count);
    if (shared)
        return pool_printf(pool, "between %s and %zu other GPUs", shared->id, count);

    const char *list = NULL;
    for (size_t i = 0; i < min_size(count, PAIRS_NAMED); i++)
        list = pool_join(pool, list, ", ",
                         pool_printf(pool, "%s and %s", machine->gpus[couples[i].low]->id,
                                     machine->gpus[couples[i].high]->id));
    if (count > PAIRS_NAMED)
        return pool_printf(pool, "in %zu pairs (%s, and others)", count, list);
    return count == 1 ? pool_printf(pool, "between %s", list)
                      : pool_printf(pool, "in %zu pairs (%s)", count, list);
}

struct finding *pair_set_finding(const struct machine *machine, const struct pair_set *set,
                                 const char *id, enum severity severity, const char *summary)
{
    size_t count;
    const struct couple *couples = couples_of(machine, set, &count);
    struct finding *finding = report_add_finding(
        machine->report, id, severity, shared_gpu(machine, couples, count), "%s", summary);
    finding->host = machine->host;
    return finding;
}

int pair_nvlinks(const struct pair *pair)
{
    return link_nvlink_count(pair->link);
}
