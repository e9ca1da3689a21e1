/*
 * amd-smi: its plain table, the columns of `monitor`, and the keys of `static`, `metric` and
 * `list`, which its JSON and CSV share.
 */
#include "import/amd.h"

#define ANY NULL /* heading */
#define MONITOR "monitor"

/* Pastes lose their indentation, so a key is understood by the last heading before it. */
static const struct amd_field {
    const char *heading, *key, *fact;
    double scale;
} fields[] = {
    {ANY, "GFX_ACTIVITY", FACT_UTILIZATION, 0.01},
    {"POWER", "SOCKET_POWER", FACT_POWER, 1},
    {"LIMIT", "SOCKET_POWER", FACT_POWER_LIMIT, 1},
    {"PPT0", "SOCKET_POWER_LIMIT", FACT_POWER_LIMIT, 1},
    {"GFX_0", "CLK", FACT_CLOCK_NOW, 1e6},
    {"GFX_0", "MAX_CLK", FACT_CLOCK_MAX, 1e6},
    {"TEMPERATURE", "EDGE", FACT_TEMPERATURE, 1},
    {"TEMPERATURE", "HOTSPOT", FACT_TEMPERATURE, 1},
    {ANY, "MAX_PCIE_WIDTH", FACT_PCIE_WIDTH_MAX, 1},
    {"PCIE", "WIDTH", FACT_PCIE_WIDTH, 1},
    {"PCIE", "REPLAY_COUNT", FACT_PCIE_REPLAYS, 1},
    {ANY, "TOTAL_CORRECTABLE_COUNT", FACT_ECC_CORRECTED, 1},
    {ANY, "TOTAL_UNCORRECTABLE_COUNT", FACT_ECC_UNCORRECTED, 1},
    {"VRAM", "SIZE", FACT_MEMORY_BYTES, MIB},
    {ANY, "TOTAL_VRAM", FACT_MEMORY_BYTES, MIB},
    {ANY, "USED_VRAM", FACT_MEMORY_USED_BYTES, MIB},
    {MONITOR, "POWER", FACT_POWER, 1},
    {MONITOR, "PWR_CAP", FACT_POWER_LIMIT, 1},
    {MONITOR, "GPU_T", FACT_TEMPERATURE, 1},
    {MONITOR, "GPU_TEMP", FACT_TEMPERATURE, 1},
    {MONITOR, "GFX%", FACT_UTILIZATION, 0.01},
    {MONITOR, "GFX_UTIL", FACT_UTILIZATION, 0.01},
    {MONITOR, "GFX_CLK", FACT_CLOCK_NOW, 1e6},
    {MONITOR, "GFX_CLOCK", FACT_CLOCK_NOW, 1e6},
    {MONITOR, "SINGLE_ECC", FACT_ECC_CORRECTED, 1},
    {MONITOR, "DOUBLE_ECC", FACT_ECC_UNCORRECTED, 1},
    {MONITOR, "PCIE_REPLAY", FACT_PCIE_REPLAYS, 1},
    {MONITOR, "POWER_USAGE", FACT_POWER, 1},
    {MONITOR, "HOTSPOT_TEMPERATURE", FACT_TEMPERATURE, 1},
    {MONITOR, "GFX", FACT_UTILIZATION, 0.01},
    {MONITOR, "SINGLE_BIT_ECC", FACT_ECC_CORRECTED, 1},
    {MONITOR, "DOUBLE_BIT_ECC", FACT_ECC_UNCORRECTED, 1},
};

/* CSV has no headings above its keys. Any other column is taken as one of `monitor`. */
static const struct {
    const char *column, *heading, *key;
} csv_columns[] = {
    {"socket_power", "POWER", "SOCKET_POWER"}, {"gfx_0_clk", "GFX_0", "CLK"},
    {"gfx_0_max_clk", "GFX_0", "MAX_CLK"},     {"edge", "TEMPERATURE", "EDGE"},
    {"hotspot", "TEMPERATURE", "HOTSPOT"},     {"width", "PCIE", "WIDTH"},
    {"replay_count", "PCIE", "REPLAY_COUNT"},  {"gpu_bdf", MONITOR, "BDF"},
};

struct amd_smi {
    const char *first_line; /* of the table's GPU whose number comes on the next */
    const char *columns;    /* of `monitor`, after "GPU" */
    bool in_gpu;            /* and not in the block of a CPU or a network card */
    size_t number;
    struct span heading;
    struct span opened; /* the key of the JSON object that has just begun */
    const char *csv_headings;
};

static bool is_monitor_heading(const char *line)
{
    return text_starts(line, "GPU ") &&
           (strstr(line, " GPU_T") || strstr(line, " GFX_CL") || strstr(line, " DOUBLE_ECC"));
}

static bool is_csv_heading(const char *line)
{
    static const char *const columns[] = {",gfx_activity",   ",gfx_0_clk",
                                          ",socket_power",   ",hotspot",
                                          ",power_usage",    ",market_name",
                                          ",gpu_bdf",        ",replay_count",
                                          ",double_bit_ecc", ",total_uncorrectable_count"};
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        if ((text_starts(line, "gpu,") || text_starts(line, "timestamp,gpu,")) &&
            strstr(line, columns[i]))
            return true;
    return false;
}

static enum claim claim(const char *line)
{
    size_t number;
    return is_monitor_heading(line) || is_csv_heading(line) ||
                   (scan(line, "GPU: %u$", &number) && number < MOST_GPUS)
               ? CLAIM_LINE
               : CLAIM_NONE;
}

static void read_number(struct parser *parser, struct span key, const char *text)
{
    const struct amd_smi *state = parser->state;
    double value;
    for (const struct amd_field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
        if (!span_is(key, field->key) || !scan(text, "%n", &value) ||
            (field->heading != ANY && !span_is(state->heading, field->heading)))
            continue;
        if (value == 0 && span_is(key, "MAX_CLK")) /* some Radeons give that for unknown */
            continue;
        struct log_gpu *gpu = amd_gpu(parser, state->number);
        if (gpu && !(span_is(key, "HOTSPOT") && facts_find(&gpu->device->facts, field->fact)))
            gpu_set_number(gpu, field->fact, value * field->scale);
    }
}

static void read_key(struct parser *parser, struct span key, const char *value)
{
    struct amd_smi *state = parser->state;
    size_t revision;
    if (!*value)
        state->heading = key;
    else if (span_is(key, "MARKET_NAME"))
        amd_set_name(amd_gpu(parser, state->number), span_of(value));
    else if (span_is(key, "DEVICE_ID"))
        amd_set_device_id(amd_gpu(parser, state->number), value);
    else if (span_is(key, "REV_ID") && scan(value, "0x%x", &revision))
        gpu_set_text(amd_gpu(parser, state->number), FACT_PCI_REVISION,
                     pool_printf(parser->pool, "%02zx", revision));
    else if (span_is(key, "BDF"))
        gpu_scan_address(amd_gpu(parser, state->number), value);
    else if (span_is(key, "PRODUCT_SERIAL") && strpbrk(value, "123456789"))
        gpu_set_text(amd_gpu(parser, state->number), FACT_SERIAL,
                     parser_quote(parser, span_of(value)));
    else if (span_is(key, "VERSION") && span_is(state->heading, "DRIVER") && !scan(value, "N/A"))
        parser->driver_version = parser_quote(parser, span_of(value));
    else
        read_number(parser, key, value);
}

static void read_csv_row(struct parser *parser, const char *row)
{
    struct amd_smi *state = parser->state;
    const char *headings = state->csv_headings;
    bool has_limits = false; /* `static` calls the limit socket_power too, after max_power */
    if (!amd_row_fits(parser, headings, row))
        return;
    while (row) {
        struct span key = amd_next_cell(&headings), cell = amd_next_cell(&row);
        has_limits |= span_is(key, "max_power");
        state->heading = span_of(has_limits ? "LIMIT" : MONITOR);
        for (size_t i = 0; i < ARRAY_SIZE(csv_columns) && !has_limits; i++) {
            if (span_is(key, csv_columns[i].column)) {
                state->heading = span_of(csv_columns[i].heading);
                key = span_of(csv_columns[i].key);
            }
        }
        if (span_is(key, "gpu") && !scan(cell.text, "%u", &state->number))
            return;
        if (cell.length)
            read_key(parser, key, parser_quote(parser, cell));
    }
}

/* A figure with a unit is an object: "edge": {"value": 41, "unit": "C"}. */
static void read_member(struct parser *parser, struct span key, struct span value)
{
    struct amd_smi *state = parser->state;
    if (span_is(key, "value") && state->opened.length)
        key = state->opened;
    else if (state->opened.length)
        state->heading = state->opened;
    state->opened = *value.text == '{' ? key : (struct span){0};

    if (span_is(key, "gpu") || span_is(key, "cpu") || span_is(key, "core")) {
        *state = (struct amd_smi){.heading = span_of(MONITOR)};
        state->in_gpu = span_is(key, "gpu") && scan(value.text, "%u", &state->number);
    } else if (state->in_gpu && value.length) {
        read_key(parser, key, parser_quote(parser, value));
    }
}

/* Member by member, since people paste parts of the document, and --watch prints many. */
static void read_json(struct parser *parser, const char *line)
{
    for (const char *end; (line = strchr(line, '"')) && (end = strchr(line + 1, '"'));) {
        struct span key = {line + 1, (size_t)(end - line) - 1};
        line = end + 1;
        if (*line != ':')
            continue;
        line += strspn(line, ": ");
        bool quoted = *line == '"';
        struct span value = {line + quoted, strcspn(line + quoted, quoted ? "\"" : ",{}[]")};
        read_member(parser, key, value);
        line = value.text + value.length + (value.text[value.length] == '"');
    }
}

/* A cell is a figure and its unit, or "N/A". Returns its first word. */
static struct span next_cell(const char **rest)
{
    struct span first = next_word(rest);
    if (first.length && first.text[first.length - 1] == '/')
        next_word(rest);
    const char *after = *rest;
    struct span unit = next_word(&after);
    if (unit.length && !strchr(DIGITS, *unit.text) && !scan(unit.text, "N/A"))
        *rest = after;
    return first;
}

static void read_monitor_row(struct parser *parser, const char *cells)
{
    struct amd_smi *state = parser->state;
    const char *columns = state->columns;
    state->heading = span_of(MONITOR);
    for (struct span cell; (cell = next_cell(&cells)).length;)
        read_number(parser, next_word(&columns), cell.text);
}

/* "0000:04:00.0 NAME 0 % 41 °C 0 16/304 W", and then "0 0 N/A N/A 0 % 0.0 % 84/16304 MB". */
static void read_table_rows(struct log_gpu *gpu, const char *first, const char *second)
{
    double value, total;
    gpu_scan_address(gpu, first);
    next_word(&first);
    const char *name = first + (*first == ' '), *cells = first;
    while (*cells && !scan_any(cells, PATTERNS(" %n %%", " N/A")))
        next_word(&cells);
    if (cells > name)
        amd_set_name(gpu, (struct span){name, (size_t)(cells - name)});

    next_cell(&cells);
    gpu_set_number(gpu, FACT_TEMPERATURE, span_number(next_cell(&cells)));
    gpu_set_number(gpu, FACT_ECC_UNCORRECTED, span_number(next_word(&cells)));
    if (scan(cells, " %n/%n W", &value, &total) && total > 0) {
        gpu_set_number(gpu, FACT_POWER, value);
        gpu_set_number(gpu, FACT_POWER_LIMIT, total);
    }

    struct span word;
    if (scan(second, "%w %w %w %w %n %%", &word, &word, &word, &word, &value))
        gpu_set_number(gpu, FACT_UTILIZATION, value / 100);
    if (scan(second, "*%n/%n MB", &value, &total)) {
        gpu_set_number(gpu, FACT_MEMORY_USED_BYTES, value * MIB);
        gpu_set_number(gpu, FACT_MEMORY_BYTES, total * MIB);
    }
}

static void read_line(struct parser *parser, const char *line)
{
    struct amd_smi *state = parser->state;
    const char *first_line = state->first_line, *rest;
    struct span word;
    size_t number;
    state->first_line = NULL;
    if (scan(line, "*amdgpu version: %w", &word)) {
        if (strchr(DIGITS, *word.text))
            parser->driver_version = parser_quote(parser, word);
    } else if (strchr("\"{[", *line)) {
        read_json(parser, line);
    } else if (is_csv_heading(line)) {
        state->csv_headings = line;
    } else if (state->csv_headings && line[strspn(line, DIGITS)] == ',') {
        read_csv_row(parser, line);
    } else if (gpu_scan_address(NULL, line)) {
        state->first_line = line;
    } else if (first_line && scan(line, "%u", &number)) {
        read_table_rows(amd_gpu(parser, number), first_line, line);
    } else if (is_monitor_heading(line)) {
        state->columns = line + strlen("GPU");
    } else if (state->columns && scan(line, "%u%r", &state->number, &rest) &&
               scan_any(rest, PATTERNS(" %n ", " N/A"))) {
        read_monitor_row(parser, rest);
    } else if (scan(line, "%s: %u$", &word, &number) &&
               (span_is(word, "GPU") || span_is(word, "CPU") || span_is(word, "NIC"))) {
        *state = (struct amd_smi){.in_gpu = span_is(word, "GPU"), .number = number};
    } else if (state->in_gpu && scan(line, "%s: %r", &word, &rest)) {
        read_key(parser, word, rest);
    }
}

const struct log_reader amd_smi_reader = {
    .tool = "amd-smi",
    .about =
        "The same, from its table, `monitor`, `static`, `metric` or `list`, also as JSON or CSV.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct amd_smi),
    .starts = PATTERNS("AMD-SMI %u."),
    .marks = PATTERNS("BDF GPU-Name", "\"gpu\": %u,$", "[ {\"gpu\": %u,", "{\"gpu_data\": ["),
    .claim = claim,
    .read = read_line,
};
