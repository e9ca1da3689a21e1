/* NVIDIA's bandwidthTest sample, from the first SDKs to 12.8, as a table or with --csv. */
#include "base/units.h"
#include "import/reader.h"
#include "model/sweep.h"

/* Its "MB" was 2^20 bytes, and later 1,024,000, when milliseconds were scaled by 1024. */
#define EARLY_MB 1048576.0
#define LATER_MB 1024000.0
#define GB 1e9

/* The quick mode's sizes, by which a table that has lost its heading shows its unit. */
#define QUICK_BYTES_WITH_MB 33554432.0
#define QUICK_BYTES_WITH_GB 32000000.0

#define LEAST_COPY_BYTES 1000 /* a line that starts with less, and has no figure, is prose */
#define MOST_POINTS 2048      /* of one table, over all its devices */

enum table_direction { NO_TABLE, TO_DEVICE, TO_HOST, WITHIN_DEVICE };
enum memory { MEMORY_UNSTATED, PINNED, PAGEABLE };
enum unit_label { UNLABELLED, IN_MB, IN_GB };

struct copy_rate {
    double bytes, figure;
};

struct copy_table {
    enum table_direction direction;
    enum memory memory;
    enum unit_label label;
    bool write_combined;
    bool later_layout; /* names the memory on a line of its own, or is CSV */
    size_t devices;    /* whose rates it adds up */
    struct copy_rate *samples;
    size_t count;
};

static const struct {
    const char *heading, *csv, *pinned_id, *pageable_id;
} directions[] = {
    [TO_DEVICE] = {"Host to Device Bandwidth%r", "bandwidthTest-H2D%r", KIND_TRANSFER_H2D_PINNED,
                   KIND_TRANSFER_H2D_PAGEABLE},
    [TO_HOST] = {"Device to Host Bandwidth%r", "bandwidthTest-D2H%r", KIND_TRANSFER_D2H_PINNED,
                 KIND_TRANSFER_D2H_PAGEABLE},
    [WITHIN_DEVICE] = {"Device to Device Bandwidth%r", "bandwidthTest-D2D%r", KIND_MEMORY_MEMCPY,
                       KIND_MEMORY_MEMCPY},
};

static enum table_direction direction_of(const char *line, bool csv, const char **rest)
{
    size_t devices;
    for (enum table_direction direction = TO_DEVICE; direction <= WITHIN_DEVICE; direction++)
        if (scan(line, csv ? directions[direction].csv : directions[direction].heading, rest) &&
            (csv || !**rest || scan(*rest, ", %u Device", &devices) ||
             scan(*rest + 1, "for %* memory$")))
            return direction;
    return NO_TABLE;
}

static enum claim claim(const char *line)
{
    const char *rest;
    return direction_of(line, false, &rest) || direction_of(line, true, &rest) ? CLAIM_LINE
                                                                               : CLAIM_NONE;
}

static enum memory memory_named_in(const char *text)
{
    return strcasestr(text, "pinned") ? PINNED
           : strcasestr(text, "page") ? PAGEABLE
                                      : MEMORY_UNSTATED;
}

static const char *id_of(const struct copy_table *table)
{
    return table->memory == PINNED ? directions[table->direction].pinned_id
                                   : directions[table->direction].pageable_id;
}

static double bytes_per_unit(struct parser *parser, const struct copy_table *table)
{
    if (table->label == IN_GB)
        return GB;
    parser_note(parser, table->later_layout
                            ? "This bandwidthTest's \"MB/s\" are taken as 1,024,000 bytes a "
                              "second. The oldest with its layout mean 2.4%% more."
                            : "This bandwidthTest's \"MB/s\" are MiB/s: 1,048,576 bytes a second.");
    return table->later_layout ? LATER_MB : EARLY_MB;
}

static void add_row(struct parser *parser, struct device *device, const struct copy_table *table,
                    double scale)
{
    struct measurement sweep = {.pool = device->pool};
    size_t stride = 1 + (table->count - 1) * table->devices / MOST_POINTS;
    for (size_t i = (table->count - 1) % stride; i < table->count; i += stride)
        measurement_add_point(&sweep, table->samples[i].bytes, table->samples[i].figure * scale);
    if (stride > 1)
        parser_note(parser, "Long sweeps were thinned to about %d points.", MOST_POINTS);

    struct measurement *row =
        parser_add(parser, &device->measurements, id_of(table), sweep_value(&sweep));
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES,
                     table->samples[table->count - 1].bytes, NULL);
    const char *unit = table->label == IN_GB ? "GB/s"
                       : table->later_layout ? "MB/s (of 1,024,000 bytes)"
                                             : "MiB/s";
    if (table->devices > 1)
        unit = pool_printf(parser->pool, "%s, shared among %zu GPUs,", unit, table->devices);
    if (table->count == 1 && (table->label != IN_GB || table->devices > 1))
        row_set_printed(row, table->samples[0].figure, unit);
    if (table->write_combined && table->direction != WITHIN_DEVICE)
        facts_set_flag(&row->conditions, CONDITION_WRITE_COMBINED, true, NULL);
    if (table->count > 1 && row->status == STATUS_OK) {
        row->series = sweep.series;
        row->point_count = sweep.point_count;
        row->x_label = "size";
        row->x_unit = UNIT_BYTES;
    }
}

static void finish(struct parser *parser)
{
    struct copy_table *table = parser->state;
    if (!table->count)
        return;
    if (!parser->run.count)
        parser_new_gpu(parser, NO_NUMBER);

    double scale = bytes_per_unit(parser, table);
    bool alike = true;
    for (size_t i = 1; i < parser->run.count; i++)
        alike &= text_equal(parser->run.gpus[i].device->name, parser->run.gpus[0].device->name);
    table->devices = table->devices ? table->devices : parser->run.count;
    if (table->devices > 1 && alike)
        parser_note(parser,
                    "bandwidthTest added up %zu devices. Each is shown with their mean, which can "
                    "hide a slow one, or be low because host memory is far from some.",
                    table->devices);

    for (size_t i = 0; i < parser->run.count; i++) {
        struct device *device = parser->run.gpus[i].device;
        if (alike) {
            add_row(parser, device, table, scale / (double)table->devices);
            continue;
        }
        double sum = table->samples[table->count - 1].figure * scale;
        measurement_give_up(parser_add(parser, &device->measurements, id_of(table), sum),
                            STATUS_SKIPPED,
                            "only a sum over unlike cards is given, %s; use --device=N",
                            quantity(sum, UNIT_BYTES_PER_S).text);
    }
    table->samples = NULL;
    table->count = 0;
}

static void add_sample(struct parser *parser, struct copy_table *table, struct copy_rate sample)
{
    if (table->label == UNLABELLED && sample.bytes == QUICK_BYTES_WITH_MB)
        table->label = IN_MB;
    else if (table->label == UNLABELLED && sample.bytes == QUICK_BYTES_WITH_GB)
        table->label = IN_GB;

    if (table->direction == NO_TABLE) {
        parser_reject(parser, "the heading that gives the copy's direction is missing");
    } else if (table->label == UNLABELLED) {
        parser_reject(parser, "the heading that gives the unit is missing");
    } else if (table->memory == MEMORY_UNSTATED && table->direction != WITHIN_DEVICE) {
        parser_reject(parser, "the heading that says pinned or pageable is missing");
    } else if (table->count && sample.bytes <= table->samples[table->count - 1].bytes) {
        finish(parser);
        table->direction = NO_TABLE;
        parser_reject(parser, "it starts another table, whose heading is missing");
    } else {
        POOL_PUSH(parser->pool, table->samples, table->count, sample);
    }
}

static void read_csv(struct parser *parser, enum table_direction direction, const char *rest)
{
    struct copy_table *table = parser->state;
    struct copy_rate sample;
    struct span unit;
    const char *end;
    if (!scan(rest, "%*, Bandwidth = %n %s, Time = %*, Size = %n bytes%r", &sample.figure, &unit,
              &sample.bytes, &end) ||
        !(sample.bytes >= 1) || !(span_is(unit, "GB/s") || span_is(unit, "MB/s"))) {
        parser_reject(parser, "it is not a whole line of bandwidthTest --csv");
        return;
    }

    struct copy_table line = {
        direction, memory_named_in(rest), span_is(unit, "GB/s") ? IN_GB : IN_MB,
        .write_combined = strstr(rest, "WriteCombined") != NULL, .later_layout = true};
    scan(end, ", NumDevsUsed = %u", &line.devices);
    if (!table->count || table->direction != direction || table->memory != line.memory ||
        table->label != line.label || sample.bytes <= table->samples[table->count - 1].bytes) {
        finish(parser);
        *table = line;
    }
    add_sample(parser, table, sample);
}

static void read_row(struct parser *parser, struct copy_table *table, const char *line)
{
    double bytes = span_number(next_word(&line));
    line += *line == ' ';
    if (!(bytes >= 1) || bytes != floor(bytes) || (table->direction == NO_TABLE && !table->label))
        return;
    if (parser_cut_short(parser, line))
        return;

    struct copy_rate sample = {.bytes = bytes};
    const char *rest;
    if (scan(line, "%n%r", &sample.figure, &rest) && (!*rest || *rest == ' '))
        add_sample(parser, table, sample);
    else if (table->count ? bytes > table->samples[table->count - 1].bytes
                          : bytes >= LEAST_COPY_BYTES)
        parser_reject(parser, "its size is not followed by a figure");
}

static void read_line(struct parser *parser, const char *line)
{
    struct copy_table *table = parser->state;
    enum table_direction direction;
    const char *rest;
    struct span name;
    size_t number;
    if ((direction = direction_of(line, true, &rest))) {
        read_csv(parser, direction, rest);
    } else if ((direction = direction_of(line, false, &rest))) {
        finish(parser);
        *table = (struct copy_table){direction, memory_named_in(rest), table->label,
                                     .later_layout = table->later_layout};
        scan(rest, ", %u Device", &table->devices);
    } else if (scan(line, "%w Memory Transfers$", &name)) {
        table->memory = memory_named_in(line);
        table->later_layout = true;
    } else if (scan(line, "Transfer Size (Bytes)") || scan(line, "Write-Combined Memory")) {
        table->write_combined |= scan(line, "Write-Combined");
        if (strstr(line, "B/s)"))
            table->label = strstr(line, "GB/s") ? IN_GB : strstr(line, "MB/s") ? IN_MB : UNLABELLED;
    } else if (scan(line, "Device %u: %s", &number, &name)) {
        if (table->direction == NO_TABLE && !parser_has_figures(parser))
            parser_named_gpu(parser, number, name);
    } else if (scan(line, "Result =") || scan(line, "&&&& Test")) {
        finish(parser);
        *table = (struct copy_table){0};
    } else {
        read_row(parser, table, line);
    }
}

const struct log_reader bandwidth_test_reader = {
    .tool = "bandwidthTest",
    .about = "`transfer.*` and `memory.memcpy`, from its table or `--csv`. A sum over like cards "
             "becomes their mean; a sum over unlike cards is shown and not judged. A sweep gives "
             "its plateau, or its largest size if it has none.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct copy_table),
    .starts = PATTERNS("[CUDA Bandwidth Test]", "CUDA Bandwidth Test]", "Running on..."),
    .marks = PATTERNS("Quick Mode$", "Range Mode$", "Shmoo Mode$", "Transfer Size (Bytes)"),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
    .finish = finish,
};
