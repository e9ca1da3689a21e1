/* The table of a plain nvidia-smi, from 2012 on. Two or three lines describe each GPU. */
#include "import/reader.h"

/* These stand between the name and the address: the persistence mode, or Windows' driver model. */
static const char *const modes[] = {"On", "Off", "N/A", "TCC", "WDDM", "MCDM", "ERR!"};

#define MOST_WRAPPED_LINES 6

struct smi_table {
    struct log_gpu *gpu; /* whose lines are being read */
    const char *sensors; /* its second line, as far as it has been read */
    size_t lines_read;   /* after its first */
    bool lacks_ecc;      /* its first line was wrapped before that cell */
    bool in_processes, lists_only_compute;
};

struct first_line {
    size_t number;
    struct span name;
    const char *address; /* and what follows it */
    bool counts_both;    /* the layout of 2012, with single-bit and double-bit errors */
};

static bool scan_first_line(const char *line, struct first_line *first)
{
    const char *name, *after;
    size_t domain, bus, slot, function;
    if (!(scan(line, "%u. %r", &first->number, &name) ||
          scan(line, "%u %r", &first->number, &name)) ||
        name[-1] != ' ' || !strchr(name, ':') ||
        !scan(name, "*%r%x:%x:%x.%u %r", &first->address, &domain, &bus, &slot, &function,
              &after) ||
        first->address == name || strcspn(first->address, ":") < strlen("0000"))
        return false;

    first->counts_both = name[-2] == '.';
    first->name = (struct span){name, (size_t)(first->address - name) - 1};
    const char *space = memrchr(name, ' ', first->name.length);
    for (size_t i = 0; space && i < ARRAY_SIZE(modes); i++)
        if (span_is((struct span){space + 1, (size_t)(first->address - space) - 2}, modes[i]))
            first->name.length = (size_t)(space - name);
    return true;
}

static enum claim claim(const char *line)
{
    struct first_line first;
    return scan_first_line(line, &first) ? CLAIM_LINE : CLAIM_NONE;
}

static void read_banner(struct parser *parser, const char *line)
{
    struct span version;
    if (scan(line, "*Driver Version: %w", &version) || scan(line, "*KMD Version: %w", &version))
        parser->driver_version = parser_quote(parser, version);
    if ((scan(line, "*CUDA Version: %w", &version) ||
         scan(line, "*CUDA UMD Version: %w", &version)) &&
        known(span_number(version)))
        parser->cuda_version = parser_quote(parser, version);
}

static void read_ecc(struct log_gpu *gpu, struct span ecc, struct span uncorrected_count)
{
    if (span_is(ecc, "ERR!") && !gpu->lost)
        gpu->lost = "nvidia-smi shows ERR! for its count of ECC errors.";

    double uncorrected = span_number(uncorrected_count);
    if (known(uncorrected) || span_is(ecc, "Off"))
        gpu_set_flag(gpu, FACT_ECC, known(uncorrected));
    gpu_set_number(gpu, FACT_ECC_UNCORRECTED, uncorrected);
}

static struct log_gpu *read_first_line(struct parser *parser, const struct first_line *first)
{
    bool nameless = span_is(first->name, "ERR!") || span_is(first->name, "Unknown Error");
    struct log_gpu *gpu = nameless ? parser_gpu(parser, first->number)
                                   : parser_named_gpu(parser, first->number, first->name);
    if (!gpu)
        return NULL;
    if (nameless)
        gpu->lost = "nvidia-smi shows an error in place of its name.";
    gpu_scan_address(gpu, first->address);

    const char *rest = first->name.text + first->name.length;
    gpu_set_driver_model(gpu, next_word(&rest));
    rest = first->address;
    next_word(&rest);
    struct span display = next_word(&rest), ecc = next_word(&rest), double_bit = next_word(&rest);
    if (span_is(display, "On") || span_is(display, "Off"))
        gpu_set_flag(gpu, FACT_DISPLAY_ACTIVE, span_is(display, "On"));

    ((struct smi_table *)parser->state)->lacks_ecc = !ecc.length;
    read_ecc(gpu, ecc, first->counts_both ? double_bit : ecc);
    return gpu;
}

static void read_second_line(struct log_gpu *gpu, const char *line)
{
    double first, second;
    struct span fan;
    const char *rest;
    /* A fan or a power sensor alone gives ERR! on working cards. */
    if (scan(line, "%w ERR! ERR!", &fan) && !gpu->lost)
        gpu->lost = "nvidia-smi shows ERR! for its temperature and its state.";
    if (scan(line, "ERR! %n C", &first))
        gpu_set_flag(gpu, FACT_FAN_UNREADABLE, true);

    if (scan(line, "*%n C %r", &first, &rest))
        gpu_set_number(gpu, FACT_TEMPERATURE, first);
    if (scan(line, "*P%n %r", &first, &rest) && *rest)
        gpu_set_number(gpu, FACT_PERFORMANCE_STATE, first);
    if (scan(line, "*%nW /", &first))
        gpu_set_number(gpu, FACT_POWER, first);
    if (scan(line, "*/ %nW", &second))
        gpu_set_number(gpu, FACT_POWER_LIMIT, second);
    if (scan(line, "*%nMiB / %nMiB %r", &first, &second, &rest) ||
        scan(line, "*%nMB / %nMB %r", &first, &second, &rest)) {
        gpu_set_number(gpu, FACT_MEMORY_USED_BYTES, first * MIB);
        gpu_set_number(gpu, FACT_MEMORY_BYTES, second * MIB);
        if (scan(rest, "%n%%", &first))
            gpu_set_number(gpu, FACT_UTILIZATION, first / 100);
    }
}

/* Terminals and mail wrap the table's lines, so the cells of one may come on several. */
static void read_later_line(struct parser *parser, struct smi_table *state, const char *line)
{
    if (state->lacks_ecc && !strchr(line, ' ')) {
        read_ecc(state->gpu, span_of(line), span_of(line));
    } else if (state->sensors && (scan(line, "Enabled$") || scan(line, "Disabled$"))) {
        gpu_set_flag(state->gpu, FACT_MIG_MODE, scan(line, "Enabled"));
    } else if (!state->sensors || !strstr(state->sensors, "B / ") || !strchr(state->sensors, '%')) {
        state->sensors = pool_join(parser->pool, state->sensors, " ", line);
        read_second_line(state->gpu, state->sensors);
    }
    state->lacks_ecc = false;
}

/* Only compute processes count: a desktop's graphics clients are there on every idle card. */
static void read_process(struct parser *parser, const struct smi_table *state, const char *line)
{
    size_t number;
    const char *rest;
    if (!scan(line, "%u%r", &number, &rest) || !strchr(". ", *rest) ||
        !(state->lists_only_compute || strstr(rest, " C ") || strstr(rest, " M+C ")))
        return;

    for (struct log_gpu *gpu = parser->run.gpus; gpu < parser->run.gpus + parser->run.count; gpu++)
        if (gpu->numbers[BY_BUS] == number)
            gpu_add_to_number(gpu, FACT_OTHER_PROCESSES, 1);
}

static void read_line(struct parser *parser, const char *line)
{
    struct smi_table *state = parser->state;
    struct first_line first;
    if (scan(line, "+-") || scan(line, "--") || ++state->lines_read > MOST_WRAPPED_LINES)
        state->gpu = NULL;
    if (scan_any(line, parser->reader->starts)) {
        read_banner(parser, line);
    } else if (scan_first_line(line, &first)) {
        *state = (struct smi_table){0};
        state->gpu = read_first_line(parser, &first);
    } else if (scan(line, "Processes:") || scan(line, "Compute processes:")) {
        *state =
            (struct smi_table){.in_processes = true, .lists_only_compute = scan(line, "Compute")};
    } else if (state->gpu) {
        read_later_line(parser, state, line);
    } else if (state->in_processes) {
        read_process(parser, state, line);
    }
}

const struct log_reader smi_table_reader = {
    .tool = "nvidia-smi",
    .about = "Names, addresses, load, power, ECC errors and lost GPUs.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct smi_table),
    .starts = PATTERNS("NVIDIA-SMI %u."),
    .claim = claim,
    .read = read_line,
};
