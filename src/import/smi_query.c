/*
 * nvidia-smi -q, whole or in pieces. Pastes lose their indentation, so a key is understood by the
 * last heading before it.
 */
#include "import/reader.h"

#define ANY NULL /* heading */

/* Counts add up to one fact. "Volatile" errors are those since the driver's start. */
enum field_type { NUMBER, COUNT, VOLATILE_COUNT, FLAG };

static const struct smi_field {
    const char *heading, *pattern, *fact;
    enum field_type type;
    double scale;
} fields[] = {
    {"PCIe Generation", "Max : %n$", FACT_PCIE_GENERATION_MAX, NUMBER, 1},
    {"PCIe Generation", "Current : %n$", FACT_PCIE_GENERATION, NUMBER, 1},
    {"PCIe Generation", "Device Max : %n$", FACT_PCIE_GENERATION_CARD, NUMBER, 1},
    {"PCIe Generation", "Host Max : %n$", FACT_PCIE_GENERATION_HOST, NUMBER, 1},
    {"Link Width", "Max : %nx", FACT_PCIE_WIDTH_MAX, NUMBER, 1},
    {"Link Width", "Current : %nx", FACT_PCIE_WIDTH, NUMBER, 1},
    {ANY, "Replays Since Reset : %n", FACT_PCIE_REPLAYS, NUMBER, 1},
    {ANY, "Performance State : P%n", FACT_PERFORMANCE_STATE, NUMBER, 1},
    {ANY, "Power State : P%n", FACT_PERFORMANCE_STATE, NUMBER, 1},
    {"FB Memory Usage", "Total : %n M", FACT_MEMORY_BYTES, NUMBER, MIB},
    {"FB Memory Usage", "Used : %n M", FACT_MEMORY_USED_BYTES, NUMBER, MIB},
    {"Memory Usage", "Total : %n M", FACT_MEMORY_BYTES, NUMBER, MIB},
    {"Memory Usage", "Used : %n M", FACT_MEMORY_USED_BYTES, NUMBER, MIB},
    {"Utilization", "GPU : %n %%", FACT_UTILIZATION, NUMBER, 0.01},
    {"Temperature", "GPU : %n C", FACT_TEMPERATURE, NUMBER, 1},
    {ANY, "GPU Current Temp : %n C", FACT_TEMPERATURE, NUMBER, 1},
    {ANY, "GPU Slowdown Temp : %n C", FACT_TEMPERATURE_SLOWDOWN, NUMBER, 1},
    {"Power Readings", "Power Draw : %n W", FACT_POWER, NUMBER, 1},
    {"Power Readings", "Power Limit : %n W", FACT_POWER_LIMIT_SET, NUMBER, 1},
    {"Power Readings", "Enforced Power Limit : %n W", FACT_POWER_LIMIT, NUMBER, 1},
    {"Power Readings", "Default Power Limit : %n W", FACT_POWER_LIMIT_DEFAULT, NUMBER, 1},
    {"GPU Power Readings", "Power Draw : %n W", FACT_POWER, NUMBER, 1},
    {"GPU Power Readings", "Average Power Draw : %n W", FACT_POWER, NUMBER, 1},
    {"GPU Power Readings", "Current Power Limit : %n W", FACT_POWER_LIMIT, NUMBER, 1},
    {"GPU Power Readings", "Default Power Limit : %n W", FACT_POWER_LIMIT_DEFAULT, NUMBER, 1},
    {"GPU Power Readings", "Requested Power Limit : %n W", FACT_POWER_LIMIT_SET, NUMBER, 1},
    {"GPU Ceiling Power Limit", "Current Power Limit : %n W", FACT_POWER_LIMIT, NUMBER, 1},
    {"GPU Ceiling Power Limit", "Requested Power Limit : %n W", FACT_POWER_LIMIT_SET, NUMBER, 1},
    {"GPU Ceiling Power Limit", "Default Power Limit : %n W", FACT_POWER_LIMIT_DEFAULT, NUMBER, 1},
    {"Clocks", "SM : %n MHz", FACT_CLOCK_NOW, NUMBER, 1e6},
    {"Clocks", "Memory : %n MHz", FACT_MEMORY_CLOCK_NOW, NUMBER, 1e6},
    {"Max Clocks", "SM : %n MHz", FACT_CLOCK_MAX, NUMBER, 1e6},
    {"Volatile", "%*RAM Correctable : %n", FACT_ECC_CORRECTED, VOLATILE_COUNT, 1},
    {"Volatile", "%*RAM Uncorrectable%*: %n", FACT_ECC_UNCORRECTED, VOLATILE_COUNT, 1},
    {"Single Bit", "Total : %n", FACT_ECC_CORRECTED, VOLATILE_COUNT, 1},
    {"Double Bit", "Total : %n", FACT_ECC_UNCORRECTED, VOLATILE_COUNT, 1},
    {"Retired Pages", "%* Bit ECC : %n", FACT_RETIRED_PAGES, COUNT, 1},
    {"Remapped Rows", "Correctable Error : %n", FACT_REMAPPED_ROWS, COUNT, 1},
    {"Remapped Rows", "Uncorrectable Error : %n", FACT_REMAPPED_ROWS, COUNT, 1},
    {ANY, "Display Active : %w", FACT_DISPLAY_ACTIVE, FLAG, 0},
    {ANY, "MultiGPU Board : %w", FACT_MULTI_GPU_BOARD, FLAG, 0},
    {"MIG Mode", "Current : %w", FACT_MIG_MODE, FLAG, 0},
    {"ECC Mode", "Current : %w", FACT_ECC, FLAG, 0},
    {"Retired Pages", "Pending%*: %w", FACT_REMAP_PENDING, FLAG, 0},
    {"Remapped Rows", "Pending : %w", FACT_REMAP_PENDING, FLAG, 0},
    {ANY, "Remapping Failure Occurred : %w", FACT_REMAP_FAILED, FLAG, 0},
    {ANY, "Unrepairable Memory : %w", FACT_MEMORY_UNREPAIRABLE, FLAG, 0},
    {ANY, "SRAM Threshold Exceeded : %w", FACT_SRAM_OVER_THRESHOLD, FLAG, 0},
    {ANY, "Channel Repair Pending : %w", FACT_REPAIR_PENDING, FLAG, 0},
    {ANY, "TPC Repair Pending : %w", FACT_REPAIR_PENDING, FLAG, 0},
};

static const struct {
    const char *key, *word;
} throttles[] = {
    {"Idle", THROTTLE_IDLE},
    {"Applications Clocks Setting", THROTTLE_APPLICATION_CLOCKS},
    {"User Defined Clocks", THROTTLE_APPLICATION_CLOCKS},
    {"SW Power Cap", THROTTLE_POWER_CAP},
    {"HW Slowdown", THROTTLE_HARDWARE_SLOWDOWN},
    {"HW Thermal Slowdown", THROTTLE_HARDWARE_THERMAL},
    {"HW Power Brake Slowdown", THROTTLE_POWER_BRAKE},
    {"Sync Boost", THROTTLE_SYNC_BOOST},
    {"SW Thermal Slowdown", THROTTLE_THERMAL},
    {"Display Clock Setting", THROTTLE_DISPLAY},
    {"Board Limit", THROTTLE_BOARD_LIMIT},
    {"Reliability", THROTTLE_RELIABILITY},
};

/* Lines by which a piece is known to be of this tool. */
static const char *const marks[] = {
    "Product Name : ",
    "Attached GPUs : ",
    "GPU Link Info",
    "PCIe Generation",
    "Link Width",
    "Clocks Throttle Reasons",
    "Clocks Event Reasons",
    "FB Memory Usage",
    "ECC Errors",
    "Remapped Rows",
    "Retired Pages",
    "Power Readings",
    "GPU Power Readings",
    "Performance State : ",
    "GPU Current Temp : ",
    "SW Power Cap : ",
    "HW Slowdown : ",
    "SW Thermal Slowdown : ",
    "HW Thermal Slowdown : ",
    "HW Power Brake Slowdown : ",
    "Remapping Failure Occurred : ",
    "Unrepairable Memory : ",
    "SRAM Threshold Exceeded : ",
    "Channel Repair Pending : ",
    "TPC Repair Pending : ",
    "GPU Recovery Action : ",
    "Reset Required : ",
    "Drain and Reset Recommended : ",
};

struct smi_run {
    struct log_gpu *gpu;
    bool addressed; /* its block began with "GPU <address>" */
    bool in_volatile;
    struct span heading;
};

static bool scan_block_start(const char *line, const char **address)
{
    return scan(line, "GPU %r", address) && !strchr(*address, ' ') &&
           gpu_scan_address(NULL, *address);
}

static enum claim claim(const char *line)
{
    const char *address;
    if (scan(line + strspn(line, "="), "NVSMI LOG"))
        return CLAIM_START;
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
        const char *mark = marks[i];
        if (*line == *mark &&
            (strchr(mark, ':') ? text_starts(line, mark) : text_equal(line, mark)))
            return CLAIM_LINE;
    }
    return scan_block_start(line, &address) ? CLAIM_LINE : CLAIM_NONE;
}

static bool under(const struct smi_run *state, const char *heading)
{
    return heading == ANY || span_is(state->heading, heading);
}

static struct log_gpu *next_gpu(struct parser *parser)
{
    struct smi_run *state = parser->state;
    return state->gpu = parser_new_gpu(parser, state->addressed ? parser->run.count : NO_NUMBER);
}

/* In the output of `nvidia-smi -q | grep`, a `fact` that comes again is the next GPU's. */
static struct log_gpu *gpu_for(struct parser *parser, const char *fact)
{
    struct smi_run *state = parser->state;
    bool repeats = state->gpu && fact && facts_find(&state->gpu->device->facts, fact);
    return state->addressed || (state->gpu && !repeats) ? state->gpu : next_gpu(parser);
}

static bool read_field(struct parser *parser, const struct smi_field *field, const char *line)
{
    const struct smi_run *state = parser->state;
    double value = UNKNOWN;
    struct span word = {0};
    if (!under(state, field->heading) || (field->type == VOLATILE_COUNT && !state->in_volatile) ||
        !(field->type == FLAG ? scan(line, field->pattern, &word)
                              : scan(line, field->pattern, &value)))
        return false;

    if (field->type == NUMBER) {
        gpu_set_number(gpu_for(parser, field->fact), field->fact, value * field->scale);
    } else if (field->type != FLAG) {
        gpu_add_to_number(gpu_for(parser, NULL), field->fact, value);
    } else {
        /* The second of two lines that give one fact is not the next GPU's. */
        bool continues = field->heading == ANY && text_equal(field[-1].fact, field->fact), yes;
        if (span_answer(word, &yes))
            gpu_set_flag(gpu_for(parser, continues ? NULL : field->fact), field->fact, yes);
    }
    return true;
}

/* A reason that is newer than the table is named by its own words. NULL if `key` is no reason. */
static const char *throttle_word(struct parser *parser, struct span key)
{
    for (size_t i = 0; i < ARRAY_SIZE(throttles); i++)
        if (span_is(key, throttles[i].key))
            return throttles[i].word;
    if (!under(parser->state, "Clocks Throttle Reasons") &&
        !under(parser->state, "Clocks Event Reasons"))
        return NULL;

    char *word = pool_strdup(parser->pool, parser_quote(parser, key));
    for (char *c = word; *c; c++) {
        if (*c == ' ' || *c == ',')
            *c = '-';
        else if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    }
    return word;
}

static void read_throttle(struct parser *parser, struct span key, bool active)
{
    const char *word = throttle_word(parser, key);
    struct log_gpu *gpu =
        word ? gpu_for(parser, span_is(key, "Idle") ? FACT_THROTTLE : NULL) : NULL;
    if (!gpu)
        return;
    struct facts *facts = &gpu->device->facts;
    if (active && facts_has_word(facts, FACT_THROTTLE, THROTTLE_NONE))
        facts_remove(facts, FACT_THROTTLE);
    if (active || !facts_find(facts, FACT_THROTTLE))
        merge_throttle(facts, active ? word : THROTTLE_NONE);
}

static void set_text(struct parser *parser, const char *fact, const char *text)
{
    gpu_set_text(gpu_for(parser, fact), fact, parser_quote(parser, span_of(text)));
}

static bool shows_loss(struct span key, const char *value)
{
    return scan(value, "GPU is lost") || scan(value, "GPU requires reset") ||
           ((span_is(key, "Product Name") || span_is(key, "Performance State")) &&
            (scan(value, "Unknown Error") || scan(value, "ERR!")));
}

/* Any action counts, even one that is new. The start of "None" or "N/A" is a text cut short. */
static bool asks_for_action(const char *value)
{
    return !text_starts(RECOVERY_NONE, value) && !text_starts("N/A", value) &&
           !scan(value, "[N/A") && !scan(value, "Not Supported") &&
           !scan(value, "Insufficient Permissions");
}

static void read_recovery(struct parser *parser, struct span key, const char *value)
{
    if (span_is(key, "GPU Recovery Action") && scan(value, RECOVERY_NONE))
        set_text(parser, FACT_RECOVERY_ACTION, RECOVERY_NONE);
    else if (span_is(key, "GPU Recovery Action") && asks_for_action(value))
        set_text(parser, FACT_RECOVERY_ACTION, value);
    else if (span_is(key, "Reset Required") && scan(value, "Yes"))
        set_text(parser, FACT_RECOVERY_ACTION, "Reset");
    else if (span_is(key, "Drain and Reset Recommended") && scan(value, "Yes"))
        set_text(parser, FACT_RECOVERY_ACTION, "Drain and Reset");
}

static void read_text(struct parser *parser, struct span key, const char *value)
{
    struct smi_run *state = parser->state;
    size_t number;
    double version;
    if (span_is(key, "Product Name")) {
        if (state->gpu && state->gpu->device->name && !state->addressed)
            next_gpu(parser);
        gpu_set_name(gpu_for(parser, NULL), span_of(value));
    } else if (span_is(key, "Bus Id") && !state->addressed && gpu_scan_address(NULL, value)) {
        gpu_scan_address(gpu_for(parser, FACT_PCI_ADDRESS), value);
    } else if (span_is(key, "Device Id") &&
               (scan(value, "0x%x$", &number) || scan(value, "%x$", &number))) {
        if (number > 0xFFFF && !parser->on_last_line)
            set_text(parser, FACT_PCI_ID,
                     pool_printf(parser->pool, "%04zx:%04zx", number & 0xFFFF, number >> 16));
    } else if (span_is(key, "Board ID") && state->gpu && scan(value, "0x%x", &number)) {
        if (facts_true(&state->gpu->device->facts, FACT_MULTI_GPU_BOARD))
            gpu_set_number(state->gpu, FACT_BOARD_ID, (double)number);
    } else if (span_is(key, "GPU UUID") && scan(value, "GPU-")) {
        set_text(parser, FACT_UUID, value);
    } else if (span_is(key, "Serial Number") && scan(value, "%n$", &version)) {
        set_text(parser, FACT_SERIAL, value);
    } else if (span_is(key, "Driver Version") || span_is(key, "KMD Version")) {
        if (scan(value, "%n", &version))
            parser->driver_version = parser_quote(parser, next_word(&value));
    } else if (span_is(key, "CUDA Version") || span_is(key, "CUDA UMD Version")) {
        if (scan(value, "%n", &version))
            parser->cuda_version = parser_quote(parser, next_word(&value));
    } else if (span_is(key, "Instantaneous Power Draw") && under(state, "GPU Power Readings")) {
        /* It follows the average, which older cards do not give. */
        struct log_gpu *gpu = gpu_for(parser, NULL);
        if (gpu && !facts_find(&gpu->device->facts, FACT_POWER))
            gpu_set_number(gpu, FACT_POWER, span_number(next_word(&value)));
    } else if (span_is(key, "Current") && under(state, "Driver Model")) {
        gpu_set_driver_model(gpu_for(parser, FACT_DRIVER_MODEL), span_of(value));
    } else if (span_is(key, "Attached GPUs")) {
        scan(value, "%u", &parser->gpus_announced);
    } else if (span_is(key, "Virtualization Mode") &&
               (scan(value, "Pass-Through") || scan(value, "VGPU"))) {
        facts_set_flag(&parser->report->facts, FACT_VIRTUAL_MACHINE, true, SOURCE_LOG);
        if (scan(value, "VGPU"))
            gpu_set_flag(gpu_for(parser, FACT_VGPU), FACT_VGPU, true);
    } else if (span_is(key, "Total") && under(state, "Conf Compute Protected Memory Usage")) {
        if (scan(value, "%u M", &number) && number > 0)
            gpu_set_flag(gpu_for(parser, FACT_CONFIDENTIAL), FACT_CONFIDENTIAL, true);
    } else {
        read_recovery(parser, key, value);
    }
}

static void read_line(struct parser *parser, const char *line)
{
    struct smi_run *state = parser->state;
    struct span key;
    const char *value;
    if (scan_block_start(line, &value)) {
        state->addressed = true;
        gpu_scan_address(next_gpu(parser), value);
        state->heading.length = 0;
    } else if (!scan(line, "%s : %r", &key, &value)) {
        state->heading = span_of(line);
        if (!under(state, "Single Bit") && !under(state, "Double Bit"))
            state->in_volatile = under(state, "Volatile");
    } else if (shows_loss(key, value)) {
        struct log_gpu *gpu = gpu_for(parser, NULL);
        if (gpu && !gpu->lost)
            gpu->lost = pool_printf(parser->pool, "nvidia-smi says: %s",
                                    parser_quote(parser, span_of(line)));
    } else if (scan(value, "Active$") || scan(value, "Not Active$")) {
        read_throttle(parser, key, scan(value, "Active"));
    } else if (!scan(value, "N/A")) {
        for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
            if (read_field(parser, &fields[i], line))
                return;
        read_text(parser, key, value);
    }
}

static void finish(struct parser *parser)
{
    /* The oldest drivers show no enforced limit. */
    for (struct log_gpu *gpu = parser->run.gpus; gpu < parser->run.gpus + parser->run.count; gpu++)
        if (!facts_find(&gpu->device->facts, FACT_POWER_LIMIT))
            gpu_set_number(gpu, FACT_POWER_LIMIT,
                           facts_number(&gpu->device->facts, FACT_POWER_LIMIT_SET));
}

const struct log_reader smi_query_reader = {
    .tool = "nvidia-smi -q",
    .about = "Also the link, throttle reasons, clocks, power limits, memory repairs, recovery "
             "actions and virtualization, whole or grepped. Only volatile ECC counts are used.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct smi_run),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
