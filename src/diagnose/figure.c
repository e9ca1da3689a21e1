#include "diagnose/figure.h"

#include "model/kinds.h"

#define SHORT_LAUNCH_S 50e-6
#define TINY_BUFFER_BYTES 1e6
#define BEYOND_L2 4 /* times its size, from which a kernel's working set measures the DRAM */

static const struct member {
    const char *kind_id;
    enum family family;
    struct traffic traffic;
} members[] = {
    {"memory.read", FAMILY_STREAM, {1, 0}},
    {"memory.write", FAMILY_STREAM, {0, 1}},
    {"memory.copy", FAMILY_STREAM, {1, 1}},
    {"memory.scale", FAMILY_STREAM, {1, 1}},
    {"memory.add", FAMILY_STREAM, {2, 1}},
    {"memory.triad", FAMILY_STREAM, {2, 1}},
    {"memory.dot", FAMILY_STREAM, {2, 0}},
    {"memory.memcpy", FAMILY_MEMCPY, {1, 1}},
    {"transfer.h2d.pinned", FAMILY_PINNED, {0, 0}},
    {"transfer.d2h.pinned", FAMILY_PINNED, {0, 0}},
    {"transfer.duplex.pinned", FAMILY_DUPLEX, {0, 0}},
    {"transfer.h2d.pageable", FAMILY_PAGEABLE, {0, 0}},
    {"transfer.d2h.pageable", FAMILY_PAGEABLE, {0, 0}},
    {"compute.fp32", FAMILY_FLOATING, {0, 0}},
    {"compute.fp64", FAMILY_FLOATING, {0, 0}},
};

static const struct member *member_of(const struct measurement *row)
{
    for (size_t i = 0; i < ARRAY_SIZE(members); i++)
        if (measurement_is(row->id, members[i].kind_id))
            return &members[i];
    return NULL;
}

enum family family_of(const struct measurement *row)
{
    const struct member *member = member_of(row);
    if (member)
        return member->family;
    if (text_starts(row->id, "compute."))
        return FAMILY_NARROW;
    if (text_starts(row->id, "tensor."))
        return FAMILY_TENSOR;
    if (text_starts(row->id, "peer."))
        return FAMILY_PEER;
    return text_starts(row->id, "stress.") ? FAMILY_STRESS : FAMILY_OTHER;
}

struct traffic figure_traffic(const struct measurement *row)
{
    const struct member *member = member_of(row);
    return member ? member->traffic : (struct traffic){0, 0};
}

static bool holds_figure(const struct measurement *row)
{
    return row->status == STATUS_OK && known(row->value);
}

bool figure_in(const struct measurement *row, unsigned families)
{
    return holds_figure(row) && (FAMILY_BIT(family_of(row)) & families);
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
        if (row->verdict < VERDICT_WARN || !(row->value < row->healthy_from) ||
            !figure_in(row, families))
            continue;
        if (!worst || row->verdict > worst->verdict ||
            (row->verdict == worst->verdict &&
             row->value / row->floor < worst->value / worst->floor))
            worst = row;
    }
    return worst;
}

bool figure_is_missing(const struct measurement *row)
{
    if (facts_true(&row->conditions, CONDITION_WRONG_RESULTS) ||
        figure_condition(row, CONDITION_MEMORY_ERRORS) > 0)
        return false;
    return row->status == STATUS_ERROR || (row->status == STATUS_SKIPPED && !figure_from_log(row));
}

bool figures_judged(const struct measurements *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i]->verdict != VERDICT_UNKNOWN)
            return true;
    return false;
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
    return kind ? kind->label : row->id;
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
    return strstr(row->id, ".h2d.") != NULL;
}

const char *figure_too_small(const struct device *device, const struct measurement *row)
{
    double bytes = figure_condition(row, CONDITION_BUFFER_BYTES);
    if (figure_in(row, OF_HOST_LINK))
        return bytes < FULL_HOST_COPY_BYTES ? "is too short to hide the cost of starting it" : NULL;
    if (!figure_in(row, OF_MEMORY))
        return NULL;

    struct traffic traffic = figure_traffic(row);
    double moved_bytes = bytes * (traffic.reads + traffic.writes);
    double l2_bytes = facts_number(&device->facts, FACT_L2_BYTES);
    if (moved_bytes <= l2_bytes)
        return "fits in the L2 cache";
    if (family_of(row) == FAMILY_STREAM && moved_bytes < BEYOND_L2 * l2_bytes)
        return "is served in part by the L2 cache";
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
    const struct measurement_kind *kind = measurement_kind(row->id);
    return kind && kind->peak_id ? device_find_peak(device, kind->peak_id) : NULL;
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
