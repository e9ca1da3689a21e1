#include "diagnose/figure.h"

#define SHORT_LAUNCH_S 50e-6
#define TINY_BUFFER_BYTES 1e6
#define BEYOND_L3 2 /* as BEYOND_L2; a larger cache would else rule out the usual buffers */
#define BEYOND_L2 4 /* times its size, from which a kernel's working set measures the DRAM */

enum family family_of(const struct measurement *row)
{
    return measurement_kind(row->id)->family;
}

static bool holds_figure(const struct measurement *row)
{
    return row->status == STATUS_OK && known(row->value);
}

bool figure_in(const struct measurement *row, unsigned families)
{
    return holds_figure(row) && (FAMILY_BIT(family_of(row)) & families);
}

bool figure_is_arithmetic(const struct measurement *row)
{
    return figure_in(row, OF_ARITHMETIC) ||
           (figure_in(row, FAMILY_BIT(FAMILY_STRESS)) && text_equal(row->unit, UNIT_FLOPS));
}

bool figure_found_errors(const struct measurement *row)
{
    return facts_true(&row->conditions, CONDITION_WRONG_RESULTS) ||
           figure_condition(row, CONDITION_MEMORY_ERRORS) > 0;
}

double figures_most(const struct device *device, const char *condition)
{
    double most = UNKNOWN;
    for (size_t i = 0; i < device->measurements.count; i++)
        most = fmax(most, figure_condition(device->measurements.items[i], condition));
    return most;
}

const struct measurement *figure_find(const struct device *device, const char *kind_id)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (holds_figure(row) && measurement_is(row->id, kind_id))
            return row;
    }
    return NULL;
}

const struct measurement *figure_slowest(const struct device *device, unsigned families)
{
    const struct measurement *worst = NULL;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (row->verdict >= VERDICT_WARN && row->value < row->healthy_from &&
            figure_in(row, families) && figure_is_worse(row, worst))
            worst = row;
    }
    return worst;
}

bool figure_is_missing(const struct measurement *row)
{
    if (figure_found_errors(row))
        return false;
    return row->status == STATUS_ERROR || (row->status == STATUS_SKIPPED && !figure_from_log(row));
}

const struct measurement *figure_with(const struct measurements *rows, const char *condition)
{
    for (size_t i = 0; i < rows->count; i++)
        if (facts_find(&rows->items[i]->conditions, condition))
            return rows->items[i];
    return NULL;
}

const struct measurement *figure_wrong(const struct measurements *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (facts_true(&rows->items[i]->conditions, CONDITION_WRONG_RESULTS))
            return rows->items[i];
    return NULL;
}

bool figure_is_worse(const struct measurement *row, const struct measurement *other)
{
    if (!other || row->verdict > other->verdict)
        return true;
    return row->verdict == other->verdict && row->value / row->floor < other->value / other->floor;
}

void figure_mark(struct measurement *row, enum severity severity)
{
    if (row->verdict != VERDICT_UNKNOWN && row->verdict < verdict_of(severity))
        row->verdict = verdict_of(severity);
}

void figures_mark(const struct measurements *rows, unsigned families, enum severity severity)
{
    for (size_t i = 0; i < rows->count; i++)
        if (figure_in(rows->items[i], families))
            figure_mark(rows->items[i], severity);
}

const char *figure_label(const struct measurement *row)
{
    const struct measurement_kind *kind = measurement_kind(row->id);
    if (family_of(row) == FAMILY_PAGEABLE)
        return figure_is_host_to_device(row) ? "Pageable host to GPU" : "Pageable GPU to host";
    return kind->label ? kind->label : row->id;
}

double figure_condition(const struct measurement *row, const char *id)
{
    return facts_number(&row->conditions, id);
}

bool figure_from_log(const struct measurement *row)
{
    return row->tool && !text_equal(row->tool, TOOL_GPUGAUGE);
}

bool figure_is_host_to_device(const struct measurement *row)
{
    return measurement_kind(row->id)->direction == DIRECTION_TO_GPU;
}

const char *figure_too_small(const struct device *device, const struct measurement *row)
{
    double bytes = figure_condition(row, CONDITION_BUFFER_BYTES);
    if (figure_in(row, OF_HOST_LINK))
        return bytes < FULL_HOST_COPY_BYTES ? "is too short to hide the cost of starting it" : NULL;
    if (!figure_in(row, OF_MEMORY))
        return NULL;

    struct traffic traffic = measurement_kind(row->id)->traffic;
    double moved_bytes = bytes * (traffic.reads + traffic.writes);
    double l2_bytes = facts_number(&device->facts, FACT_L2_BYTES);
    if (moved_bytes <= l2_bytes)
        return "fits in the L2 cache";
    if (family_of(row) == FAMILY_STREAM && moved_bytes < BEYOND_L2 * l2_bytes)
        return "is served in part by the L2 cache";

    /* AMD's Infinity Cache. */
    double l3_bytes = device_is_cpu(device) ? UNKNOWN : facts_number(&device->facts, FACT_L3_BYTES);
    if (moved_bytes <= l3_bytes)
        return "fits in the Infinity Cache";
    if (family_of(row) == FAMILY_STREAM && moved_bytes < BEYOND_L3 * l3_bytes)
        return "is served in part by the Infinity Cache";
    if (bytes < TINY_BUFFER_BYTES || moved_bytes / row->value < SHORT_LAUNCH_S)
        return "is over too soon to hide the cost of starting it";
    return NULL;
}

double figure_clock(const struct measurement *row)
{
    double clock_hz = known_or(figure_condition(row, CONDITION_CLOCK),
                               figure_condition(row, CONDITION_CLOCK_SAMPLED));
    return clock_hz > 0 ? clock_hz : UNKNOWN;
}

const struct peak *figure_peak(const struct device *device, const struct measurement *row)
{
    return device_find_peak(device, measurement_kind(row->id)->peak_id);
}

double figure_peak_at_clock(const struct device *device, const struct measurement *row)
{
    const struct peak *peak = figure_peak(device, row);
    return peak ? row->peak * figure_clock(row) / peak->clock_hz : UNKNOWN;
}

bool figure_throttled_by(const struct measurement *row, const char *reason)
{
    return facts_has_word(&row->conditions, CONDITION_THROTTLE, reason);
}

bool figure_is_remote(const struct device *device, const struct measurement *row)
{
    double gpu_node = facts_number(&device->facts, FACT_NUMA_NODE);
    double buffer_node = figure_condition(row, CONDITION_NUMA_NODE);
    return gpu_node >= 0 && buffer_node >= 0 && gpu_node != buffer_node;
}
