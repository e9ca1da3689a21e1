/* One row a measurement, in base units (RFC 4180, with line feeds). */
#include "base/text.h"
#include "model/members.h"
#include "render/exported.h"
#include "render/formats.h"

#define HEADER                                                                                     \
    "host,device,name,peer,measurement,status,value,unit,peak,share_of_peak,floor,verdict,"        \
    "disturbed,sustained,spread,samples,counts,tool,reason\n"

struct sheet {
    FILE *stream;
    struct pool *pool;
    const char *host, *device, *name, *peer; /* of the rows to come */
};

static void put_text(const struct sheet *sheet, const char *raw, char end)
{
    const char *text = text_printable(sheet->pool, raw ? raw : "");

    /* A spreadsheet runs a cell that starts so, quoted or not. An apostrophe keeps it text. */
    bool formula = strspn(text + strspn(text, " "), "=+-@") > 0;
    bool quoted = formula || strpbrk(text, ",\";");
    fputs(formula ? "\"'" : quoted ? "\"" : "", sheet->stream);
    for (; *text; text++)
        fprintf(sheet->stream, "%s%c", *text == '"' ? "\"" : "", *text);
    fprintf(sheet->stream, "%s%c", quoted ? "\"" : "", end);
}

static void put_number(const struct sheet *sheet, double number)
{
    if (known(number))
        fprintf(sheet->stream, "%.15g", number);
    fputc(',', sheet->stream);
}

static void put_row(const struct sheet *sheet, const struct measurement *row, const char *status)
{
    const char *keys[] = {sheet->host, sheet->device, sheet->name, sheet->peer, row->id, status};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        put_text(sheet, keys[i], ',');
    put_number(sheet, row->value);
    put_text(sheet, row->unit, ',');
    put_number(sheet, row->peak);
    put_number(sheet, round(row->value / row->peak * 1e4) / 1e4);
    put_number(sheet, row->floor);
    put_text(sheet, row->verdict == VERDICT_UNKNOWN ? NULL : verdict_names[row->verdict], ',');
    put_text(sheet, row->disturbed ? "true" : NULL, ',');
    put_number(sheet, row->sustained);
    put_number(sheet, row->spread);
    put_number(sheet, row->samples);
    put_text(sheet, row->counts, ',');
    put_text(sheet, row->tool, ',');
    put_text(sheet, row->reason, '\n');
}

static void put_measurements(const struct sheet *sheet, const struct measurements *list)
{
    for (size_t i = 0; i < list->count; i++)
        put_row(sheet, list->items[i], status_names[list->items[i]->status]);
}

/* A row that is not a measurement has a prefix to its id, and no status. */
static struct measurement *other_row(struct pool *pool, const char *prefix, const char *id,
                                     const char *unit)
{
    struct measurement *row = record_new(&measurement_record, pool);
    row->id = pool_join(pool, prefix, ".", id);
    row->unit = unit;
    return row;
}

static void put_peaks(const struct sheet *sheet, const struct device *device)
{
    for (size_t i = 0; i < device->peak_count; i++) {
        const struct peak *peak = device->peaks[i];
        struct measurement *row = other_row(sheet->pool, "peak", peak->id, peak->unit);
        row->peak = peak->value;
        put_row(sheet, row, NULL);
    }
}

static void put_medians(const struct sheet *sheet, const struct group *group)
{
    for (size_t i = 0; i < group->distribution_count; i++) {
        const struct distribution *values = group->distributions[i];
        struct measurement *row = other_row(sheet->pool, "median", values->id, values->unit);
        row->value = values->median;
        row->spread = (values->upper_quartile - values->lower_quartile) / values->median;
        row->samples = values->count;
        put_row(sheet, row, NULL);
    }
}

/* The kernel or the cause stands in the column of the name. */
static void put_exported(const struct report *report, struct pool *pool, FILE *stream)
{
    struct exported_list list = exported_figures(pool, report, SIZE_MAX);
    for (size_t i = 0; i < list.count; i++) {
        const struct exported *figure = &list.items[i];
        struct measurement *row = other_row(pool, NULL, figure->id, figure->unit);
        row->value = figure->value;
        put_row(&(struct sheet){stream, pool, report->host, figure->device, figure->of, NULL}, row,
                NULL);
    }
}

/* Links stand in the order of their devices, so the search starts where the one before ended. */
static const struct device *device_of_link(const struct report *report, const struct link *link,
                                           size_t *last)
{
    for (size_t i = 0; i < report->device_count; i++) {
        size_t place = (*last + i) % report->device_count;
        const struct device *device = report->devices[place];
        if (text_equal(device->id, link->from) &&
            (!link->host || text_equal(device->host, link->host))) {
            *last = place;
            return device;
        }
    }
    return NULL;
}

void write_csv(const struct report *report, FILE *stream)
{
    fputs(HEADER, stream);

    /* A pool for each device, so that a fleet's sheet needs no more memory than one machine's. */
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        struct sheet sheet = {stream, pool_new(), device->host, device->id, device->name, NULL};
        if (device->measurements.count)
            put_measurements(&sheet, &device->measurements);
        else
            put_peaks(&sheet, device);
        pool_free(sheet.pool);
    }

    struct pool *pool = pool_new();
    for (size_t i = 0, last = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        const struct device *from = device_of_link(report, link, &last);
        struct sheet sheet = {stream,  pool, link->host, link->from, from ? from->name : NULL,
                              link->to};
        put_measurements(&sheet, &link->measurements);
    }
    for (size_t i = 0; i < report->group_count; i++)
        put_medians(&(struct sheet){stream, pool, .name = report->groups[i]->name},
                    report->groups[i]);
    put_exported(report, pool, stream);
    pool_free(pool);
}
