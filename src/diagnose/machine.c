#include "diagnose/machine.h"

#include <stdlib.h>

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
    const struct machine_device *a = left, *b = right;
    int order = compare_hosts(a->device->host, b->device->host);
    return order ? order : compare_ids(a->device->id, b->device->id);
}

static int compare_names(const void *left, const void *right)
{
    const struct machine_device *a = *(void *const *)left, *b = *(void *const *)right;
    int order = compare_ids(a->device->name, b->device->name);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static int compare_links(const void *left, const void *right)
{
    const struct link *a = *(struct link *const *)left, *b = *(struct link *const *)right;
    int order = compare_hosts(a->host, b->host);
    order = order ? order : compare_ids(a->from, b->from);
    return order ? order : compare_ids(a->to, b->to);
}

static int compare_id_with_device(const void *id, const void *entry)
{
    return compare_ids(id, ((const struct machine_device *)entry)->device->id);
}

static int compare_host_with_machine(const void *host, const void *machine)
{
    return compare_hosts(host, ((const struct machine *)machine)->host);
}

struct machine_device *machine_find_device(const struct machine *machine, const char *id)
{
    return bsearch(id, machine->devices, machine->device_count, sizeof(*machine->devices),
                   compare_id_with_device);
}

struct machine *machines_find(const struct machines *machines, const char *host)
{
    return bsearch(host ? host : "", machines->items, machines->count, sizeof(*machines->items),
                   compare_host_with_machine);
}

static const struct machine_device *find_gpu(const struct machine *machine, const char *id)
{
    const struct machine_device *entry = machine && id ? machine_find_device(machine, id) : NULL;
    return entry && !device_is_cpu(entry->device) ? entry : NULL;
}

static void add_pairs(const struct machines *machines, struct pool *scratch)
{
    size_t count = machines->report->link_count;
    if (!count)
        return;
    struct link **links = pool_alloc(scratch, count * sizeof(struct link *));
    memcpy(links, machines->report->links, count * sizeof(struct link *));
    qsort(links, count, sizeof(struct link *), compare_links);
    for (size_t i = 0; i < count; i++) {
        struct machine *machine = machines_find(machines, links[i]->host);
        const struct machine_device *from = find_gpu(machine, links[i]->from);
        const struct machine_device *to = find_gpu(machine, links[i]->to);
        if (from && to && from != to)
            POOL_PUSH(
                scratch, machine->pairs, machine->pair_count,
                (struct pair){links[i], from->device, to->device, from->gpu_index, to->gpu_index});
    }
}

static void group_by_name(const struct machine *machine)
{
    struct machine_device **named =
        pool_alloc(machine->scratch, machine->device_count * sizeof(void *));
    for (size_t i = 0; i < machine->device_count; i++)
        named[i] = &machine->devices[i];
    qsort(named, machine->device_count, sizeof(void *), compare_names);
    for (size_t i = 0; i < machine->device_count; i++)
        named[i]->first_like =
            i > 0 && text_equal(named[i]->device->name, named[i - 1]->device->name)
                ? named[i - 1]->first_like
                : (size_t)(named[i] - machine->devices);
}

struct machines machines_of(struct report *report, struct pool *scratch)
{
    size_t count = report->device_count;
    struct machine_device *devices = pool_alloc(scratch, (count + 1) * sizeof(*devices));
    for (size_t i = 0; i < count; i++)
        devices[i] = (struct machine_device){.device = report->devices[i], .position = i};
    qsort(devices, count, sizeof(*devices), compare_devices);

    struct machines machines = {
        .report = report, .index_of_device = pool_alloc(scratch, (count + 1) * sizeof(size_t))};
    for (size_t d = 0; d < count || !machines.count;) {
        struct machine machine = {.report = report, .scratch = scratch, .devices = &devices[d]};
        machine.host = count ? devices[d].device->host : report->host;
        for (; d < count && compare_hosts(devices[d].device->host, machine.host) == 0; d++) {
            machine.device_count++;
            machines.index_of_device[devices[d].position] = machines.count;
            devices[d].gpu_index = machine.gpu_count;
            if (!device_is_cpu(devices[d].device))
                POOL_PUSH(scratch, machine.gpus, machine.gpu_count, devices[d].device);
        }
        group_by_name(&machine);
        POOL_PUSH(scratch, machines.items, machines.count, machine);
    }
    add_pairs(&machines, scratch);
    machines_file_findings(&machines);
    return machines;
}

static void file_finding(struct machine *machine, struct finding *finding)
{
    POOL_PUSH(machine->scratch, machine->findings.items, machine->findings.count, finding);
    struct machine_device *entry =
        finding->device ? machine_find_device(machine, finding->device) : NULL;
    if (entry)
        POOL_PUSH(machine->scratch, entry->findings.items, entry->findings.count, finding);
}

/* A finding with no host concerns every machine. A machine with none sorts first and takes all. */
void machines_file_findings(struct machines *machines)
{
    while (machines->findings_filed < machines->report->finding_count) {
        struct finding *finding = machines->report->findings[machines->findings_filed++];
        for (size_t i = 0; !finding->host && i < machines->count; i++)
            file_finding(&machines->items[i], finding);
        if (!finding->host)
            continue;

        struct machine *own = machines_find(machines, finding->host);
        if (own && own->host)
            file_finding(own, finding);
        if (!machines->items[0].host)
            file_finding(&machines->items[0], finding);
    }
}

struct finding *machine_find_finding(const struct machine *machine, const char *id,
                                     const struct device *device)
{
    struct finding_list findings = machine_find_device(machine, device->id)->findings;
    for (size_t i = 0; i < findings.count; i++)
        if (text_equal(findings.items[i]->id, id))
            return findings.items[i];
    return NULL;
}

size_t machine_like_index(const struct machine *machine, const struct device *device)
{
    return machine_find_device(machine, device->id)->first_like;
}

bool machine_has_like_before(const struct machine *machine, const struct device *device)
{
    return machine->devices[machine_like_index(machine, device)].device != device;
}

bool machine_is_virtual(const struct machine *machine)
{
    return facts_true(&machine->report->facts, FACT_VIRTUAL_MACHINE);
}
