/* rocm-smi: its concise table, whose columns change with each release, and its "GPU[0] :" lines. */
#include <jansson.h>

#include "import/amd.h"

#define GPU_LINE "GPU[%u] : %r"
#define JSON_CARD "\"card%u\": {" /* where the JSON has been indented */
#define JSON_LINE "{\"card%u\": {"

/* Of the two temperatures, the edge's is the one that other tools show. It comes first. */
static const struct {
    const char *pattern, *fact;
    double scale;
} fields[] = {
    {"Temperature (Sensor edge) (C): %n", FACT_TEMPERATURE, 1},
    {"Temperature (Sensor junction) (C): %n", FACT_TEMPERATURE, 1},
    {"Temperature: %nc", FACT_TEMPERATURE, 1},
    {"sclk clock level: %*(%nMhz)", FACT_CLOCK_NOW, 1e6},
    {"sclk clock speed:: (%nMhz)", FACT_CLOCK_NOW, 1e6},
    {"GPU Clock Level: %*(%nMhz)", FACT_CLOCK_NOW, 1e6},
    {"Max Graphics Package Power (W): %n", FACT_POWER_LIMIT, 1},
    {"Average Graphics Package Power (W): %n", FACT_POWER, 1},
    {"Current Socket Graphics Package Power (W): %n", FACT_POWER, 1},
    {"GPU use (%%): %n", FACT_UTILIZATION, 0.01},
    {"VRAM Total Memory (B): %n", FACT_MEMORY_BYTES, 1},
    {"VRAM Total Used Memory (B): %n", FACT_MEMORY_USED_BYTES, 1},
    {"PCIe Replay Count: %n", FACT_PCIE_REPLAYS, 1},
};

struct rocm_smi {
    bool in_table, ends_in_use, has_device_ids;
    struct log_gpu *counted;  /* whose table of errors is being read */
    struct log_gpu *indented; /* whose JSON is being read */
    const char *csv_headings;
};

static bool is_heading(const char *line)
{
    return (text_starts(line, "GPU ") || text_starts(line, "Device ")) &&
           strstr(line, " SCLK MCLK");
}

static bool is_csv_heading(const char *line)
{
    static const char *const keys[] = {"(Sensor ", "GPU use", "VRAM",    "Power (W)", "clock ",
                                       "Card ",    "GPU ID",  "Device ", "PCI"};
    for (size_t i = 0; i < ARRAY_SIZE(keys) && text_starts(line, "device,"); i++)
        if (strstr(line, keys[i]))
            return true;
    return false;
}

static enum claim claim(const char *line)
{
    if (*line == '=' && strstr(line, "ROCm System Management Interface"))
        return CLAIM_START;
    return is_heading(line) || is_csv_heading(line) ? CLAIM_LINE : CLAIM_NONE;
}

static void read_level(struct parser *parser, struct log_gpu *gpu, struct span word)
{
    if (span_is(word, "auto") || span_is(word, "low") || span_is(word, "high") ||
        span_is(word, "manual"))
        gpu_set_text(gpu, FACT_PERFORMANCE_LEVEL, parser_quote(parser, word));
}

/* Cells are known by their units: the power stands before the clocks and the fan, its cap after. */
static void read_row(struct parser *parser, size_t number, const char *rest)
{
    const struct rocm_smi *state = parser->state;
    struct log_gpu *gpu = amd_gpu(parser, number);
    bool past_power = false;
    double value, second;
    for (struct span word; (word = next_word(&rest)).length;) {
        if (scan(word.text, "0x")) {
            if (state->has_device_ids)
                amd_set_device_id(gpu, word.text);
        } else if (scan(word.text, "%n\u00b0C", &value) || scan(word.text, "%nc ", &value)) {
            gpu_set_number(gpu, FACT_TEMPERATURE, value);
        } else if (scan(word.text, "%nW", &value) && value > 0) {
            gpu_set_number(gpu, past_power ? FACT_POWER_LIMIT : FACT_POWER, value);
        } else if (!past_power && scan(word.text, "%nMhz %nMhz", &value, &second)) {
            gpu_set_number(gpu, FACT_CLOCK_NOW, value * 1e6);
        } else if (state->ends_in_use && (scan(word.text, "%n%% %n%%$", &second, &value) ||
                                          (past_power && scan(word.text, "N/A %n%%$", &value)))) {
            gpu_set_number(gpu, FACT_UTILIZATION, value / 100);
        } else {
            read_level(parser, gpu, word);
        }
        past_power |= scan(word.text, "%nMhz", &value) || word.text[word.length - 1] == '%';
    }
}

static void read_field(struct parser *parser, struct log_gpu *gpu, const char *text)
{
    struct rocm_smi *state = parser->state;
    double value;
    size_t revision;
    const char *rest;
    for (size_t i = 0; gpu && i < ARRAY_SIZE(fields); i++)
        if (scan(text, fields[i].pattern, &value) &&
            (value > 0 || fields[i].fact != FACT_POWER_LIMIT) &&
            (!facts_find(&gpu->device->facts, fields[i].fact) || !strstr(text, "junction")))
            gpu_set_number(gpu, fields[i].fact, value * fields[i].scale);

    state->counted = scan(text, "RAS INFO") ? gpu : NULL;
    if (scan(text, "Device Name: %r", &rest) || scan(text, "Card Series: %r", &rest))
        amd_set_name(gpu, span_of(rest));
    else if (scan(text, "Device ID: %r", &rest) || scan(text, "GPU ID: %r", &rest))
        amd_set_device_id(gpu, rest);
    else if (scan(text, "Device Rev: 0x%x", &revision))
        gpu_set_text(gpu, FACT_PCI_REVISION, pool_printf(parser->pool, "%02zx", revision));
    else if (scan(text, "PCI Bus: %r", &rest))
        gpu_scan_address(gpu, rest);
    else if (scan(text, "Performance Level: %r", &rest))
        read_level(parser, gpu, span_of(rest));
    else if (scan(text, "Serial Number: %r", &rest) && strpbrk(rest, "123456789"))
        gpu_set_text(gpu, FACT_SERIAL, parser_quote(parser, span_of(rest)));
}

static void read_pair(struct parser *parser, struct log_gpu *gpu, struct span key,
                      struct span value)
{
    read_field(parser, gpu,
               pool_printf(parser->pool, "%s: %s", parser_quote(parser, key),
                           parser_quote(parser, value)));
}

static void read_csv_row(struct parser *parser, size_t number, const char *headings,
                         const char *row)
{
    struct log_gpu *gpu = amd_row_fits(parser, headings, row) ? amd_gpu(parser, number) : NULL;
    while (gpu && row)
        read_pair(parser, gpu, amd_next_cell(&headings), amd_next_cell(&row));
}

/* --json prints one line, with the same keys as the text has. */
static void read_json(struct parser *parser, const char *line)
{
    json_t *root = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL), *card, *value;
    const char *name, *key;
    size_t number;
    if (!root)
        parser_reject(parser, "rocm-smi's JSON is damaged or cut short");
    json_object_foreach (root, name, card)
        json_object_foreach (card, key, value)
            if (json_is_string(value) && scan(name, "card%u$", &number))
                read_pair(parser, amd_gpu(parser, number), span_of(key),
                          span_of(json_string_value(value)));
    json_decref(root);
}

static void read_line(struct parser *parser, const char *line)
{
    struct rocm_smi *state = parser->state;
    size_t number;
    double corrected, uncorrected;
    struct span word, value;
    const char *rest;
    if (is_heading(line)) {
        *state = (struct rocm_smi){.in_table = true,
                                   .ends_in_use = strstr(line, "GPU%"),
                                   .has_device_ids = strstr(line, " IDs ")};
    } else if (is_csv_heading(line)) {
        state->csv_headings = line;
    } else if (state->csv_headings && scan(line, "card%u,", &number)) {
        read_csv_row(parser, number, state->csv_headings, line);
    } else if (scan(line, JSON_CARD, &number)) {
        state->indented = amd_gpu(parser, number);
    } else if (*line == '}') {
        state->indented = NULL;
    } else if (state->indented && scan(line, "\"%s\": \"%s\"", &word, &value)) {
        read_pair(parser, state->indented, word, value);
    } else if (scan(line, GPU_LINE, &number, &rest)) {
        read_field(parser, amd_gpu(parser, number), rest);
    } else if (scan(line, JSON_LINE, &number)) {
        read_json(parser, line);
    } else if (scan(line, "Driver version: %w", &word)) {
        parser->driver_version = parser_quote(parser, word);
    } else if (state->counted && scan(line, "%w ENABLED %n %n$", &word, &corrected, &uncorrected)) {
        gpu_add_to_number(state->counted, FACT_ECC_CORRECTED, corrected);
        gpu_add_to_number(state->counted, FACT_ECC_UNCORRECTED, uncorrected);
    } else if (strstr(line, "End of ROCm SMI Log")) {
        state->in_table = false;
    } else if (state->in_table && scan(line, "%u%r", &number, &rest) && *rest == ' ' &&
               (strstr(rest, "Mhz") || strstr(rest, "N/A") || strstr(rest, " 0x"))) {
        read_row(parser, number, rest);
    }
}

const struct log_reader rocm_smi_reader = {
    .tool = "rocm-smi",
    .about =
        "Names, load, clock, power and error counts, from its table, `--show` options, `--json` or "
        "`--csv`.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct rocm_smi),
    .marks = PATTERNS(GPU_LINE, JSON_LINE, JSON_CARD),
    .claim = claim,
    .read = read_line,
};
