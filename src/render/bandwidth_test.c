/* The tables of NVIDIA's bandwidthTest 12.8, to the byte, since scripts parse them. */
#include "render/formats.h"

#define EXTRA_TAB_UNDER_BYTES 10000

static const struct direction {
    const char *kind_id, *words, *abbreviation;
    bool involves_host;
} directions[] = {
    {KIND_TRANSFER_H2D_PINNED, "Host to Device", "H2D", true},
    {KIND_TRANSFER_D2H_PINNED, "Device to Host", "D2H", true},
    {KIND_MEMORY_MEMCPY, "Device to Device", "D2D", false},
};

static const struct measurement *row_of(const struct device *device,
                                        const struct direction *direction)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        const struct measurement_kind *kind = measurement_kind(row->id);
        if (row->status == STATUS_OK &&
            text_equal(kind->parent ? kind->parent : kind->id, direction->kind_id))
            return row;
    }
    return NULL;
}

/* The first device's row; NULL unless every device has one like it, as a partial sum would lie. */
static const struct measurement *complete_row(const struct report *report,
                                              const struct direction *direction)
{
    const struct measurement *first = NULL;
    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurement *row = row_of(report->devices[i], direction);
        first = first ? first : row;
        if (!row || !row->point_count || row->point_count != first->point_count)
            return NULL;
    }
    return first;
}

static double summed_rate(const struct report *report, const struct direction *direction,
                          size_t point)
{
    double sum = 0;
    for (size_t i = 0; i < report->device_count; i++)
        sum += row_of(report->devices[i], direction)->series[point]->value;
    return sum;
}

/* The sample draws a dot for each size in its shmoo mode, the only one whose steps grow. */
static void write_dots(const struct report *report, const struct measurement *row, FILE *stream)
{
    struct point **points = row->series;
    size_t count = row->point_count;
    if (count < 3 || points[count - 1]->x - points[count - 2]->x == points[1]->x - points[0]->x)
        return;
    for (size_t i = 0; i < count * report->device_count; i++)
        fputc('.', stream);
    fputc('\n', stream);
}

static void write_table(const struct report *report, const struct direction *direction,
                        const struct measurement *row, FILE *stream)
{
    fprintf(stream, " %s Bandwidth, %zu Device(s)\n %s Memory Transfers\n", direction->words,
            report->device_count,
            facts_true(&row->conditions, CONDITION_PAGEABLE) ? "PAGEABLE" : "PINNED");
    if (facts_true(&row->conditions, CONDITION_WRITE_COMBINED))
        fputs(" Write-Combined Memory Writes are Enabled", stream); /* with no line end */
    fputs("   Transfer Size (Bytes)\tBandwidth(GB/s)\n", stream);
    for (size_t i = 0; i < row->point_count; i++) {
        double bytes = row->series[i]->x;
        fprintf(stream, "   %.0f\t\t\t%s%.1f\n", bytes, bytes < EXTRA_TAB_UNDER_BYTES ? "\t" : "",
                summed_rate(report, direction, i) / 1e9);
    }
    fputc('\n', stream);
}

static void write_csv_lines(const struct report *report, const struct direction *direction,
                            const struct measurement *row, FILE *stream)
{
    const char *memory = "-Pinned";
    if (!direction->involves_host)
        memory = "";
    else if (facts_true(&row->conditions, CONDITION_PAGEABLE))
        memory = "-Paged";
    else if (facts_true(&row->conditions, CONDITION_WRITE_COMBINED))
        memory = "-Pinned-WriteCombined";

    for (size_t i = 0; i < row->point_count; i++) {
        double bytes = row->series[i]->x, rate = summed_rate(report, direction, i);
        fprintf(stream,
                "bandwidthTest-%s%s, Bandwidth = %.1f GB/s, Time = %.5f s, Size = %.0f bytes, "
                "NumDevsUsed = %zu\n",
                direction->abbreviation, memory, rate / 1e9, bytes / rate, bytes,
                report->device_count);
    }
}

void write_bandwidth_test(const struct report *report, bool csv, FILE *stream)
{
    for (size_t i = 0; i < ARRAY_SIZE(directions); i++) {
        const struct measurement *row = complete_row(report, &directions[i]);
        if (!row)
            continue;
        write_dots(report, row, stream);
        (csv ? write_csv_lines : write_table)(report, &directions[i], row, stream);
    }
}
