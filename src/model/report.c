#include "model/report.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/members.h"

struct report *report_new(const char *command)
{
    struct report *report = record_new(&report_record, pool_new());
    report->command = pool_strdup(report->pool, command);
    return report;
}

void report_free(struct report *report)
{
    if (report)
        pool_free(report->pool);
}

struct device *report_add_device(struct report *report, const char *id, const char *name,
                                 const char *host)
{
    struct pool *pool = report->pool;
    struct device *device = record_new(&device_record, pool);
    device->id = pool_strdup(pool, id);
    device->name = pool_strdup(pool, name);
    device->host = pool_strdup(pool, host);
    POOL_PUSH(pool, report->devices, report->device_count, device);
    return device;
}

struct link *report_add_link(struct report *report, const char *from, const char *to,
                             const char *host)
{
    struct pool *pool = report->pool;
    struct link *link = record_new(&link_record, pool);
    link->from = pool_strdup(pool, from);
    link->to = pool_strdup(pool, to);
    link->host = pool_strdup(pool, host);
    POOL_PUSH(pool, report->links, report->link_count, link);
    return link;
}

struct node *report_add_node(struct report *report, const char *kind, const char *name, int depth)
{
    struct pool *pool = report->pool;
    struct node *node = record_new(&node_record, pool);
    node->kind = pool_strdup(pool, kind);
    node->name = pool_strdup(pool, name);
    node->depth = depth;
    POOL_PUSH(pool, report->nodes, report->node_count, node);
    return node;
}

void report_add_note(struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    POOL_PUSH(report->pool, report->notes, report->note_count,
              pool_vprintf(report->pool, format, arguments));
    va_end(arguments);
}

const char *report_quote_file(struct report *report, const char *path)
{
    const char *quoted = text_valid(report->pool, path);
    if (!text_equal(path, "-"))
        POOL_PUSH(report->pool, report->files, report->file_count, quoted);
    return quoted;
}

struct finding *report_add_finding(struct report *report, const char *id, enum severity severity,
                                   const struct device *device, const char *summary_format, ...)
{
    struct pool *pool = report->pool;
    struct finding *finding = record_new(&finding_record, pool);
    finding->id = pool_strdup(pool, id);
    finding->severity = severity;
    finding->device = pool_strdup(pool, device ? device->id : NULL);
    finding->host = pool_strdup(pool, device ? device->host : report->host);

    va_list arguments;
    va_start(arguments, summary_format);
    finding->summary = pool_vprintf(pool, summary_format, arguments);
    va_end(arguments);

    POOL_PUSH(pool, report->findings, report->finding_count, finding);
    return finding;
}

struct check *report_add_check(struct report *report, const char *id, const char *device,
                               const char *host)
{
    struct pool *pool = report->pool;
    struct check *check = record_new(&check_record, pool);
    check->id = pool_strdup(pool, id);
    check->device = pool_strdup(pool, device);
    check->host = pool_strdup(pool, host);
    POOL_PUSH(pool, report->checks, report->check_count, check);
    return check;
}

void report_add_incident(struct report *report, struct incident incident)
{
    POOL_PUSH(report->pool, report->incidents, report->incident_count, incident);
}

static bool on_host(const char *host, const char *wanted)
{
    return !wanted || text_equal(host, wanted);
}

struct device *report_find_device(const struct report *report, const char *id, const char *host)
{
    for (size_t i = 0; i < report->device_count; i++) {
        struct device *device = report->devices[i];
        if (text_equal(device->id, id) && on_host(device->host, host))
            return device;
    }
    return NULL;
}

struct link *report_find_link(const struct report *report, const char *from, const char *to,
                              const char *host)
{
    for (size_t i = 0; i < report->link_count; i++) {
        struct link *link = report->links[i];
        if (text_equal(link->from, from) && text_equal(link->to, to) && on_host(link->host, host))
            return link;
    }
    return NULL;
}

struct finding *report_find_finding(const struct report *report, const char *id,
                                    const struct device *device)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        struct finding *finding = report->findings[i];
        if (!text_equal(finding->id, id))
            continue;
        if (!device ||
            (text_equal(finding->device, device->id) && on_host(finding->host, device->host)))
            return finding;
    }
    return NULL;
}

struct peak *device_find_peak(const struct device *device, const char *id)
{
    for (size_t i = 0; i < device->peak_count; i++)
        if (text_equal(device->peaks[i]->id, id))
            return device->peaks[i];
    return NULL;
}

struct peak *device_set_peak(struct device *device, const char *id, double value, const char *unit,
                             const char *source, const char *formula_format, ...)
{
    if (!known(value))
        return NULL;

    struct pool *pool = device->pool;
    struct peak *peak = device_find_peak(device, id);
    if (!peak) {
        peak = pool_alloc(pool, sizeof(*peak));
        POOL_PUSH(pool, device->peaks, device->peak_count, peak);
    }

    *peak = (struct peak){pool_strdup(pool, id), value, pool_strdup(pool, unit),
                          .source = pool_strdup(pool, source), .clock_hz = UNKNOWN};
    va_list arguments;
    va_start(arguments, formula_format);
    peak->formula = pool_vprintf(pool, formula_format, arguments);
    va_end(arguments);
    return peak;
}

double device_peak(const struct device *device, const char *id)
{
    const struct peak *peak = device_find_peak(device, id);
    return peak ? peak->value : UNKNOWN;
}

void device_add_note(struct device *device, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    POOL_PUSH(device->pool, device->notes, device->note_count,
              pool_vprintf(device->pool, format, arguments));
    va_end(arguments);
}

bool report_has_like_before(const struct report *report, size_t index)
{
    const struct device *device = report->devices[index];
    while (index-- > 0 && on_host(report->devices[index]->host, device->host))
        if (text_equal(report->devices[index]->name, device->name))
            return true;
    return false;
}

bool device_is_bus_only(const struct device *device)
{
    return text_starts(device->id, PCI_DEVICE_PREFIX);
}

bool device_id_is_of(const char *id, const char *backend_name)
{
    return text_starts(id, backend_name) && id[strlen(backend_name)] == ':';
}

int device_id_ordinal(const char *id)
{
    const char *colon = strchr(id, ':');
    return colon ? (int)strtol(colon + 1, NULL, 10) : -1;
}

const char *device_id_numbered(struct pool *pool, const char *id, size_t number)
{
    return pool_printf(pool, "%s#%zu", id, number);
}

bool device_ids_alike(const char *id, const char *other_id)
{
    size_t length = strcspn(id, "#");
    return length == strcspn(other_id, "#") && strncmp(id, other_id, length) == 0;
}

bool link_is_nvlink(const struct link *link)
{
    return text_starts(link->path, "NV");
}

int link_nvlink_count(const struct link *link)
{
    long count = link_is_nvlink(link) ? strtol(link->path + strlen("NV"), NULL, 10) : 0;
    return count > 0 && count < 1000 ? (int)count : 0;
}

bool device_under_wddm(const struct device *device)
{
    return text_equal(facts_text(&device->facts, FACT_DRIVER_MODEL), "WDDM");
}

bool device_is_cpu(const struct device *device)
{
    return text_equal(facts_text(&device->facts, FACT_KIND), "cpu");
}

int device_capability(const struct device *device)
{
    const char *text = facts_text(&device->facts, FACT_COMPUTE_CAPABILITY);
    if (!text)
        return 0;

    char *end;
    long major = strtol(text, &end, 10);
    if (major < 1 || major > 999 || end[0] != '.' || end[1] < '0' || end[1] > '9')
        return 0;
    return (int)major * 10 + (end[1] - '0');
}

bool report_has_driven_gpu(const struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_bus_only(report->devices[i]) && !device_is_cpu(report->devices[i]))
            return true;
    return false;
}
