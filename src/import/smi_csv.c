/* nvidia-smi --query-gpu=... --format=csv, with or without units, once or in a loop. */
#include "base/text.h"
#include "import/reader.h"

#define MOST_CELLS 256
#define MOST_UNNUMBERED_GPUS 16
#define LEAST_LOOP_S 0.4 /* the rows of one round are milliseconds apart */
#define BUSY 0.5
#define FIELD_CHARACTERS "abcdefghijklmnopqrstuvwxyz._" DIGITS

enum cell_type { NUMBER, COUNT, FLAG, TEXT, INDEX, NAME, ADDRESS, DEVICE_ID, STATE, TIME, MODEL };

/* Headings are as the tool prints them, whichever alias was asked for. Units never vary. */
static const struct csv_field {
    const char *heading;
    enum cell_type type;
    const char *fact;
    double scale;
} fields[] = {
    {"index", INDEX, NULL, 0},
    {"timestamp", TIME, NULL, 0},
    {"name", NAME, NULL, 0},
    {"gpu_name", NAME, NULL, 0},
    {"pci.bus_id", ADDRESS, NULL, 0},
    {"gpu_bus_id", ADDRESS, NULL, 0},
    {"pci.device_id", DEVICE_ID, FACT_PCI_ID, 0},
    {"driver_version", TEXT, FACT_DRIVER_VERSION, 0},
    {"pstate", STATE, FACT_PERFORMANCE_STATE, 0},
    {"uuid", TEXT, FACT_UUID, 0},
    {"gpu_uuid", TEXT, FACT_UUID, 0},
    {"serial", TEXT, FACT_SERIAL, 0},
    {"compute_cap", TEXT, FACT_COMPUTE_CAPABILITY, 0},
    {"driver_model.current", MODEL, NULL, 0},
    {"gpu_recovery_action", TEXT, FACT_RECOVERY_ACTION, 0},
    {"pcie.link.gen.current", NUMBER, FACT_PCIE_GENERATION, 1},
    {"pcie.link.gen.gpucurrent", NUMBER, FACT_PCIE_GENERATION, 1},
    {"pcie.link.gen.max", NUMBER, FACT_PCIE_GENERATION_MAX, 1},
    {"pcie.link.gen.gpumax", NUMBER, FACT_PCIE_GENERATION_CARD, 1},
    {"pcie.link.gen.hostmax", NUMBER, FACT_PCIE_GENERATION_HOST, 1},
    {"pcie.link.width.current", NUMBER, FACT_PCIE_WIDTH, 1},
    {"pcie.link.width.max", NUMBER, FACT_PCIE_WIDTH_MAX, 1},
    {"memory.total", NUMBER, FACT_MEMORY_BYTES, MIB},
    {"memory.used", NUMBER, FACT_MEMORY_USED_BYTES, MIB},
    {"utilization.gpu", NUMBER, FACT_UTILIZATION, 0.01},
    {"temperature.gpu", NUMBER, FACT_TEMPERATURE, 1},
    {"power.draw", NUMBER, FACT_POWER, 1},
    {"power.draw.average", NUMBER, FACT_POWER, 1},
    {"power.draw.instant", NUMBER, FACT_POWER, 1},
    {"power.limit", NUMBER, FACT_POWER_LIMIT_SET, 1},
    {"enforced.power.limit", NUMBER, FACT_POWER_LIMIT, 1},
    {"power.default_limit", NUMBER, FACT_POWER_LIMIT_DEFAULT, 1},
    {"clocks.current.sm", NUMBER, FACT_CLOCK_NOW, 1e6},
    {"clocks.current.graphics", NUMBER, FACT_CLOCK_NOW, 1e6},
    {"clocks.current.memory", NUMBER, FACT_MEMORY_CLOCK_NOW, 1e6},
    {"clocks.max.sm", NUMBER, FACT_CLOCK_MAX, 1e6},
    {"clocks.max.graphics", NUMBER, FACT_CLOCK_MAX, 1e6},
    {"ecc.errors.corrected.volatile.total", NUMBER, FACT_ECC_CORRECTED, 1},
    {"ecc.errors.uncorrected.volatile.total", NUMBER, FACT_ECC_UNCORRECTED, 1},
    {"ecc.errors.uncorrected.volatile.dram", NUMBER, FACT_ECC_UNCORRECTED, 1},
    {"ecc.errors.uncorrected.volatile.sram", NUMBER, FACT_ECC_UNCORRECTED, 1},
    {"retired_pages.single_bit_ecc.count", COUNT, FACT_RETIRED_PAGES, 1},
    {"retired_pages.double_bit.count", COUNT, FACT_RETIRED_PAGES, 1},
    {"remapped_rows.correctable", COUNT, FACT_REMAPPED_ROWS, 1},
    {"remapped_rows.uncorrectable", COUNT, FACT_REMAPPED_ROWS, 1},
    {"retired_pages.pending", FLAG, FACT_REMAP_PENDING, 0},
    {"remapped_rows.pending", FLAG, FACT_REMAP_PENDING, 0},
    {"remapped_rows.failure", FLAG, FACT_REMAP_FAILED, 0},
    {"ecc.mode.current", FLAG, FACT_ECC, 0},
    {"mig.mode.current", FLAG, FACT_MIG_MODE, 0},
    {"display_active", FLAG, FACT_DISPLAY_ACTIVE, 0},
};

/* In the order of their bits in the column "active". */
static const struct {
    const char *heading, *word;
} reasons[] = {
    {"gpu_idle", THROTTLE_IDLE},
    {"applications_clocks_setting", THROTTLE_APPLICATION_CLOCKS},
    {"sw_power_cap", THROTTLE_POWER_CAP},
    {"hw_slowdown", THROTTLE_HARDWARE_SLOWDOWN},
    {"sync_boost", THROTTLE_SYNC_BOOST},
    {"sw_thermal_slowdown", THROTTLE_THERMAL},
    {"hw_thermal_slowdown", THROTTLE_HARDWARE_THERMAL},
    {"hw_power_brake_slowdown", THROTTLE_POWER_BRAKE},
};

struct smi_csv {
    struct span headings[MOST_CELLS];
    const struct csv_field *columns[MOST_CELLS]; /* NULL for one that is not in `fields` */
    size_t column_count;
    size_t place_in_round; /* of a row that does not say which GPU it is of */
    double last_time_s;
};

/* One row, before it is known whose it is. */
struct csv_sample {
    struct log_gpu gpu;
    double time_s;
};

/* A spreadsheet may have saved it again, with semicolons or quotation marks. */
static size_t split(const char *line, struct span *cells)
{
    size_t count = 0;
    char separator = strchr(line, ';') ? ';' : ',';
    for (const char *end = line; *end && count < MOST_CELLS; line = end + 1) {
        line += strspn(line, " \"");
        end = strchrnul(line, separator);
        size_t length = (size_t)(end - line);
        while (length && strchr(" \"", line[length - 1]))
            length--;
        cells[count++] = (struct span){line, length};
    }
    return count;
}

static struct span without_unit(struct span heading)
{
    const char *space = memchr(heading.text, ' ', heading.length);
    return space && space[1] == '[' ? (struct span){heading.text, (size_t)(space - heading.text)}
                                    : heading;
}

static const struct csv_field *field_of(struct span heading)
{
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        if (span_is(without_unit(heading), fields[i].heading))
            return &fields[i];
    return NULL;
}

static bool scan_reason(struct span heading, const char **reason)
{
    return scan(heading.text, "clocks_event_reasons.%r", reason) ||
           scan(heading.text, "clocks_throttle_reasons.%r", reason);
}

/* Any table may have columns such as "index" and "name". One column may be a person's own. */
static bool is_header(const char *line)
{
    const char *first = line + (*line == '"');
    size_t length = strcspn(first, " ,;\":");
    if (first[length] == ':' || (first[length] == ' ' && !strchr("[,", first[length + 1])))
        return false;

    struct span cells[MOST_CELLS];
    size_t count = split(line, cells), weight = 0, foreign = 0;
    const char *reason;
    for (size_t i = 0; i < count; i++) {
        const struct csv_field *field = field_of(cells[i]);
        if (scan_reason(cells[i], &reason) || (field && strpbrk(field->heading, "._")))
            weight += 2;
        else if (field)
            weight += field->type != INDEX && field->type != TIME;
        else
            foreign += strspn(cells[i].text, FIELD_CHARACTERS) != without_unit(cells[i]).length;
    }
    return weight >= 2 && foreign <= 1;
}

/* Whether every cell is a value as the tool prints them, and one could be no other tool's. */
static bool is_row(const char *line)
{
    if (!strstr(line, ", "))
        return false;
    struct span cells[MOST_CELLS];
    size_t count = split(line, cells), telling = 0, figures = 0;
    for (size_t i = 0; i < count; i++) {
        const char *cell = cells[i].text;
        bool is_figure = is_digit(*cell);
        size_t digits = strspn(cell, DIGITS "ABCDEFx./: ");
        if (is_figure && cells[i].length > digits + strlen("MiB"))
            return false;
        figures += is_figure || text_starts(cell, "GPU-");
        if (scan_any(cell, PATTERNS("NVIDIA ", "Tesla ", "GeForce ", "Quadro ", "GPU-%x-")) ||
            (is_figure && scan_any(cell + digits, PATTERNS("MiB", "MHz"))))
            telling++;
        else if (!is_figure && !scan_any(cell, PATTERNS("[", "N/A", "P%u", "Active", "Not Active",
                                                        "Enabled", "Disabled", "Yes", "No")))
            return false;
    }
    return telling && figures;
}

static enum claim claim(const char *line)
{
    return is_header(line) ? CLAIM_START : is_row(line) ? CLAIM_LINE : CLAIM_NONE;
}

static void read_reason(struct facts *facts, struct span heading, const char *cell)
{
    const char *name;
    if (!scan_reason(heading, &name))
        return;
    struct span reason = {name, heading.length - (size_t)(name - heading.text)};
    size_t bits = 0;
    bool is_mask = span_is(reason, "active") && strlen(cell) == strlen("0x") + 16 &&
                   scan(cell + strlen("0x") + 8, "%x$", &bits);
    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
        if (is_mask ? bits >> i & 1 : span_is(reason, reasons[i].heading) && scan(cell, "Active"))
            merge_throttle(facts, reasons[i].word);
    if (is_mask && !bits)
        merge_throttle(facts, THROTTLE_NONE);
}

static void read_cell(struct csv_sample *sample, const struct csv_field *field, const char *cell)
{
    struct log_gpu *gpu = &sample->gpu;
    double number, hours, minutes;
    size_t id;
    bool yes;
    if (field->type == NUMBER && scan(cell, "%n", &number))
        gpu_set_number(gpu, field->fact, number * field->scale);
    else if (field->type == COUNT && scan(cell, "%n", &number))
        gpu_add_to_number(gpu, field->fact, number);
    else if (field->type == FLAG && span_answer(span_of(cell), &yes))
        gpu_set_flag(gpu, field->fact, yes);
    else if (field->type == FLAG && scan(cell, "%u$", &id))
        gpu_set_flag(gpu, field->fact, id > 0);
    else if (field->type == TEXT)
        gpu_set_text(gpu, field->fact, cell);
    else if (field->type == MODEL)
        gpu_set_driver_model(gpu, span_of(cell));
    else if (field->type == INDEX && scan(cell, "%u", &id))
        gpu->numbers[BY_BUS] = id;
    else if (field->type == NAME)
        gpu_set_name(gpu, span_of(cell));
    else if (field->type == ADDRESS)
        gpu_scan_address(gpu, cell);
    else if (field->type == DEVICE_ID && scan(cell, "0x%x$", &id) && id > 0xFFFF)
        gpu_set_text(gpu, field->fact,
                     pool_printf(gpu->device->pool, "%04zx:%04zx", id & 0xFFFF, id >> 16));
    else if (field->type == STATE && scan(cell, "P%n", &number))
        gpu_set_number(gpu, field->fact, number);
    else if (field->type == TIME && scan(cell, "*%n:%n:%n", &hours, &minutes, &number))
        sample->time_s = (hours * 60 + minutes) * 60 + number;
}

/* Rows are told apart by index, UUID or address, and otherwise by their place in a round. */
static struct log_gpu *owner_of(struct parser *parser, const struct csv_sample *sample)
{
    struct smi_csv *csv = parser->state;
    struct gpu_list *run = &parser->run;
    const char *uuid = facts_text(&sample->gpu.device->facts, FACT_UUID);
    if (sample->gpu.numbers[BY_BUS] != NO_NUMBER)
        return parser_gpu(parser, sample->gpu.numbers[BY_BUS]);
    if (uuid || sample->gpu.address != NO_ADDRESS) {
        for (struct log_gpu *gpu = run->gpus; gpu < run->gpus + run->count; gpu++)
            if (gpu->address == sample->gpu.address &&
                (!uuid || text_equal(uuid, facts_text(&gpu->device->facts, FACT_UUID))))
                return gpu;
        return parser_new_gpu(parser, NO_NUMBER);
    }

    if (fabs(sample->time_s - csv->last_time_s) >= LEAST_LOOP_S)
        csv->place_in_round = 0;
    csv->last_time_s = sample->time_s;
    if (csv->place_in_round++ == MOST_UNNUMBERED_GPUS)
        parser_reject(parser, "these rows seem to be of a loop, and do not say which GPU each is "
                              "of; add `index` to --query-gpu");
    return csv->place_in_round > MOST_UNNUMBERED_GPUS ? NULL
                                                      : parser_gpu(parser, csv->place_in_round - 1);
}

/* A loop usually outlasts the work, and its samples under load say more than its last. */
static void keep_sample(struct log_gpu *gpu, const struct log_gpu *sample)
{
    struct facts *kept = &gpu->device->facts, *facts = &sample->device->facts;
    if (!facts_find(facts, FACT_POWER_LIMIT))
        facts_set_number(facts, FACT_POWER_LIMIT, facts_number(facts, FACT_POWER_LIMIT_SET),
                         SOURCE_LOG);
    if (facts_number(kept, FACT_UTILIZATION) >= BUSY &&
        facts_number(facts, FACT_UTILIZATION) < BUSY)
        for (size_t i = facts->count; i-- > 0;)
            if (fact_kind(facts->items[i].id)->merge != MERGE_KEEP_HIGHER)
                facts_remove(facts, facts->items[i].id);
    merge_facts(kept, facts);

    if (sample->device->name && !gpu->device->name)
        gpu_set_name(gpu, span_of(sample->device->name));
    gpu->address = sample->address;
    gpu->lost = gpu->lost ? gpu->lost : sample->lost;
}

static void read_row(struct parser *parser, const struct span *cells)
{
    const struct smi_csv *csv = parser->state;
    struct pool *pool = pool_new();
    struct device device = {.pool = pool, .facts.pool = pool};
    struct csv_sample sample = {{&device, .numbers = {NO_NUMBER, NO_NUMBER}, .address = NO_ADDRESS},
                                UNKNOWN};
    for (size_t i = 0; i < csv->column_count; i++) {
        const char *cell = text_printable(pool, pool_strndup(pool, cells[i].text, cells[i].length));
        if (strcasestr(cell, "GPU is lost") || strcasestr(cell, "GPU requires reset"))
            sample.gpu.lost = "nvidia-smi says that it is lost or needs a reset.";
        else if (!csv->columns[i])
            read_reason(&device.facts, csv->headings[i], cell);
        else if (*cell && *cell != '[' && !text_starts("N/A", cell))
            read_cell(&sample, csv->columns[i], cell);
    }
    struct log_gpu *gpu = owner_of(parser, &sample);
    if (gpu)
        keep_sample(gpu, &sample.gpu);
    pool_free(pool);
}

/* People's own words follow the rows, and may have as many commas. */
static bool fits_columns(const struct smi_csv *csv, const struct span *cells)
{
    for (size_t i = 0; i < csv->column_count; i++) {
        const struct csv_field *field = csv->columns[i];
        if (field && (field->type == NUMBER || field->type == INDEX) && cells[i].length &&
            !known(span_number(cells[i])) &&
            !scan_any(cells[i].text, PATTERNS("%n %%", "%n M", "%n W", "[", "N/A", "GPU ")))
            return false;
    }
    return true;
}

static void read_line(struct parser *parser, const char *line)
{
    struct smi_csv *csv = parser->state;
    struct span cells[MOST_CELLS];
    size_t count = split(line, cells);
    const char *reason;
    if (is_header(line)) {
        csv->column_count = count;
        for (size_t i = 0; i < count; i++) {
            csv->headings[i] = cells[i];
            csv->columns[i] = field_of(cells[i]);
            if (!csv->columns[i] && !scan_reason(cells[i], &reason))
                parser_leave_out(parser, cells[i]);
        }
    } else if (count == csv->column_count && fits_columns(csv, cells) &&
               (count > 1 || scan_any(line, PATTERNS("%n", "[", "Active", "Not Active")))) {
        read_row(parser, cells);
    } else if (is_row(line) && csv->column_count) {
        parser_reject(parser, "it does not fit the %zu columns of its header", csv->column_count);
    } else if (is_row(line) && !parser->cause) {
        parser_reject(parser, "it looks like nvidia-smi's CSV without the header that names its "
                              "columns; run it without `noheader`");
    }
}

const struct log_reader smi_csv_reader = {
    .tool = "nvidia-smi --query-gpu",
    .about = "The same facts as `-q`, from CSV with its header. Of a loop, the last sample under "
             "load stands, with every throttle reason and the highest counts.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct smi_csv),
    .claim = claim,
    .read = read_line,
};
