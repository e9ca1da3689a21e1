/* Gauges for node_exporter's textfile collector, which refuses a file with a repeated series. */
#include <stdlib.h>

#include "base/text.h"
#include "model/members.h"
#include "os/clock.h"
#include "render/exported.h"
#include "render/formats.h"

#define MOST_KERNELS 100 /* each is ten series in the database */

struct series {
    const char *name, *help, *labels;
    double value;
    size_t order;
};

struct gauges {
    struct pool *pool;
    struct series *items;
    size_t count;
};

/* `labels`, with one more if its value is known. */
static const char *labelled(struct pool *pool, const char *labels, const char *key, const char *raw)
{
    if (!raw)
        return labels;
    const char *text = text_printable(pool, raw);
    char *value = pool_alloc(pool, 2 * strlen(text) + 1);
    for (char *end = value; *text; *end++ = *text++)
        if (*text == '"' || *text == '\\')
            *end++ = '\\';
    return pool_printf(pool, "%s%s%s=\"%s\"", labels, *labels ? "," : "", key, value);
}

static const char *place_labels(struct pool *pool, const char *host, const char *device)
{
    return labelled(pool, labelled(pool, "", "host", host), "device", device);
}

static void add_gauge(struct gauges *gauges, const char *name, const char *help, const char *labels,
                      double value)
{
    if (known(value))
        POOL_PUSH(gauges->pool, gauges->items, gauges->count,
                  (struct series){name, help, labels, value, gauges->count});
}

/* Each unit is a metric of its own, as Prometheus would have it. */
static void add_quantity(struct gauges *gauges, const char *stem, const char *unit,
                         const char *help, const char *labels, double value)
{
    static const char *const suffixes[][2] = {{UNIT_BYTES_PER_S, "bytes_per_second"},
                                              {UNIT_FLOPS, "flops"},
                                              {UNIT_OPS, "operations_per_second"},
                                              {UNIT_SECONDS, "seconds"},
                                              {UNIT_HZ, "hertz"},
                                              {UNIT_WATTS, "watts"},
                                              {UNIT_CELSIUS, "celsius"},
                                              {UNIT_TOKENS_PER_S, "tokens_per_second"},
                                              {UNIT_RATIO, "ratio"}};
    for (size_t i = 0; i < ARRAY_SIZE(suffixes) && known(value); i++)
        if (text_equal(suffixes[i][0], unit))
            add_gauge(gauges, pool_printf(gauges->pool, "%s_%s", stem, suffixes[i][1]), help,
                      labels, value);
}

static void add_measurements(struct gauges *gauges, const char *place,
                             const struct measurements *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct measurement *row = list->items[i];
        const char *labels = labelled(gauges->pool, place, "measurement", row->id);
        const char *state = labelled(gauges->pool, labels, "status", status_names[row->status]);
        state = labelled(gauges->pool, state, "verdict", verdict_names[row->verdict]);
        state = labelled(gauges->pool, state, "disturbed", row->disturbed ? "true" : NULL);

        add_gauge(gauges, "measurement_info", "The status and verdict of a measurement.", state, 1);
        add_quantity(gauges, "measured", row->unit, "A measured figure.", labels, row->value);
        add_quantity(gauges, "sustained", row->unit, "A burst figure's sustained rate.", labels,
                     row->sustained);
        add_quantity(gauges, "floor", row->unit, "The bottom of what healthy cards reach.", labels,
                     row->floor);
        add_gauge(gauges, "share_of_peak_ratio", "A measured figure over its peak.", labels,
                  round(row->value / row->peak * 1e4) / 1e4);
    }
}

static void add_device(struct gauges *gauges, const struct device *device)
{
    static const char *const facts[] = {FACT_UUID, FACT_PCI_ADDRESS, FACT_DRIVER_VERSION};
    struct pool *pool = gauges->pool;
    const char *place = place_labels(pool, device->host, device->id);
    const char *about = labelled(pool, place, "name", device->name);
    for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
        about = labelled(pool, about, facts[i], facts_text(&device->facts, facts[i]));
    add_gauge(gauges, "device_info", "What a device is.", about, 1);

    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        add_quantity(gauges, "peak", peak->unit, "What the hardware could do at most.",
                     labelled(pool, place, "peak", peak->id), peak->value);
    }
    add_measurements(gauges, place, &device->measurements);
}

static void add_findings(struct gauges *gauges, const struct report *report)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        const char *labels = place_labels(gauges->pool, finding->host, finding->device);
        labels = labelled(gauges->pool, labels, "finding", finding->id);
        labels = labelled(gauges->pool, labels, "severity", severity_names[finding->severity]);
        add_gauge(gauges, "findings", "How often a finding was raised.", labels, 1);
    }
}

static void add_checks(struct gauges *gauges, const struct report *report)
{
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        const char *labels = place_labels(gauges->pool, check->host, check->device);
        labels = labelled(gauges->pool, labels, "check", check->id);
        labels = labelled(gauges->pool, labels, "status", check_status_names[check->status]);
        labels = labelled(gauges->pool, labels, "needed", check->needed ? "true" : NULL);
        add_gauge(gauges, "check", "How a check came out.", labels, 1);
    }
}

static void add_group(struct gauges *gauges, const struct group *group)
{
    const char *name = labelled(gauges->pool, "", "group", group->name);
    add_gauge(gauges, "group_devices", "The like cards of a fleet.", name, group->device_count);
    for (size_t i = 0; i < group->distribution_count; i++) {
        const struct distribution *values = group->distributions[i];
        add_quantity(gauges, "group_median", values->unit, "The median of like cards.",
                     labelled(gauges->pool, name, "measurement", values->id), values->median);
    }
}

static void add_run(struct gauges *gauges, const struct report *report)
{
    const char *run = labelled(gauges->pool, place_labels(gauges->pool, report->host, NULL),
                               "command", report->command);
    for (int verdict = VERDICT_UNKNOWN; verdict <= VERDICT_FAIL; verdict++)
        add_gauge(gauges, "verdict", "1 for the report's verdict, and 0 for the others.",
                  labelled(gauges->pool, run, "verdict", verdict_names[verdict]),
                  verdict == (int)report->verdict);
    add_gauge(gauges, "report_complete", "1 if all that was asked for was measured.", run,
              !report->partial && !report->incomplete);
    add_gauge(gauges, "report_timestamp_seconds", "When the report was made.", run,
              clock_seconds_of(report->created));
}

static void add_exported(struct gauges *gauges, const struct report *report)
{
    struct pool *pool = gauges->pool;
    struct exported_list list = exported_figures(pool, report, MOST_KERNELS);
    for (size_t i = 0; i < list.count; i++) {
        const struct exported *figure = &list.items[i];
        const char *labels = labelled(pool, place_labels(pool, report->host, figure->device),
                                      figure->key, figure->of);
        char *name = pool_strdup(pool, figure->id);
        for (char *dot; (dot = strchr(name, '.'));)
            *dot = '_';
        if (figure->unit)
            add_quantity(gauges, name, figure->unit, figure->help, labels, figure->value);
        else
            add_gauge(gauges, name, figure->help, labels, figure->value);
    }
}

static int by_identity(const struct series *a, const struct series *b)
{
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->labels, b->labels);
}

static int by_identity_then_order(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    int order = by_identity(a, b);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

static void put_gauges(struct gauges *gauges, FILE *stream)
{
    qsort(gauges->items, gauges->count, sizeof(*gauges->items), by_identity_then_order);
    for (size_t i = 0, next; i < gauges->count; i = next) {
        const struct series *series = &gauges->items[i];
        for (next = i + 1; next < gauges->count && !by_identity(series, &gauges->items[next]);)
            next++;
        if (i == 0 || !text_equal(series->name, gauges->items[i - 1].name))
            fprintf(stream, "# HELP gpugauge_%s %s\n# TYPE gpugauge_%s gauge\n", series->name,
                    series->help, series->name);
        /* Repeated findings are counted. Of any other repeated series, the first stands. */
        double value = text_equal(series->name, "findings") ? (double)(next - i) : series->value;
        fprintf(stream, *series->labels ? "gpugauge_%s{%s} %.15g\n" : "gpugauge_%s%s %.15g\n",
                series->name, series->labels, value);
    }
}

void write_prometheus(const struct report *report, FILE *stream)
{
    struct gauges gauges = {.pool = pool_new()};
    add_run(&gauges, report);
    add_findings(&gauges, report);
    add_checks(&gauges, report);
    add_exported(&gauges, report);
    for (size_t i = 0; i < report->group_count; i++)
        add_group(&gauges, report->groups[i]);

    /* A fleet is summed up by its groups: each node exports its own cards. */
    for (size_t i = 0; i < report->device_count && !report->group_count; i++)
        add_device(&gauges, report->devices[i]);
    for (size_t i = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        const char *place = place_labels(gauges.pool, link->host, link->from);
        add_measurements(&gauges, labelled(gauges.pool, place, "peer", link->to),
                         &link->measurements);
    }
    put_gauges(&gauges, stream);
    pool_free(gauges.pool);
}
