/*
 * NVIDIA's deviceQuery and deviceQueryDrv samples. Their count of cores is passed over: it comes
 * from a table in the sample, which guesses for every card newer than itself.
 */
#include "import/reader.h"

#define EMULATOR_CAPABILITY 9999 /* early SDKs list the CPU like this where there is no driver */

struct query_run {
    struct log_gpu *gpu; /* whose block this is; NULL after a corrupt one */
    bool in_block;
    size_t major;
};

/* A value outside its range means that program and driver disagree about the structure's layout. */
static const struct query_field {
    const char *pattern, *fact;
    double scale, least, most;
} fields[] = {
    {"Total amount of global memory: %* (%n bytes)", FACT_MEMORY_BYTES, 1, 1e6, 1e14},
    {"Total amount of global memory: %n MBytes", FACT_MEMORY_BYTES, MIB, 1e6, 1e14},
    {"Total amount of global memory: %n bytes", FACT_MEMORY_BYTES, 1, 1e6, 1e14},
    {"( %n) Multiprocessors", FACT_SM_COUNT, 1, 1, 4096},
    {"Number of multiprocessors: %n", FACT_SM_COUNT, 1, 1, 4096},
    {"Multiprocessors x Cores/MP = Cores: %n (MP)", FACT_SM_COUNT, 1, 1, 4096},
    {"GPU Max Clock rate: %n MHz", FACT_CLOCK, 1e6, 1e6, 2e10},
    {"GPU Clock rate: %n MHz", FACT_CLOCK, 1e6, 1e6, 2e10},
    {"GPU Clock rate: %n GHz", FACT_CLOCK, 1e9, 1e6, 2e10},
    {"GPU Clock Speed: %n GHz", FACT_CLOCK, 1e9, 1e6, 2e10},
    {"Clock rate: %n GHz", FACT_CLOCK, 1e9, 1e6, 2e10},
    {"Clock rate: %n kilohertz", FACT_CLOCK, 1e3, 1e6, 2e10},
    {"Memory Clock rate: %n MHz", FACT_MEMORY_CLOCK, 1e6, 0, 1e11},
    {"Memory Bus Width: %n-bit", FACT_MEMORY_BUS_BITS, 1, 0, 65536},
    {"L2 Cache Size: %n bytes", FACT_L2_BYTES, 1, 0, 1e10},
    {"Total shared memory per multiprocessor: %n bytes", FACT_SHARED_BYTES_PER_SM, 1, 1024, 1e7},
    {"Maximum number of threads per multiprocessor: %n", FACT_THREADS_PER_SM, 1, 256, 16384},
    {"Concurrent copy and %* Yes with %n copy engine", FACT_COPY_ENGINES, 1, 0, 64},
};

static const struct {
    const char *pattern, *fact;
} flags[] = {
    {"Run time limit on kernels: %w", FACT_WATCHDOG},
    {"Integrated GPU sharing Host Memory: %w", FACT_INTEGRATED},
    {"Integrated: %w", FACT_INTEGRATED},
    {"Device has ECC support: %w", FACT_ECC},
    {"Device has ECC support enabled: %w", FACT_ECC},
};

/* In a journal, mtp-probe writes a path in the same form. */
static bool scan_heading(const char *line, size_t *number, struct span *name)
{
    const char *rest;
    return strchr(line, '"') && scan(line, "*Device %u: \"%r", number, &rest) && *rest != '/' &&
           scan(rest, "%s\"$", name);
}

static enum claim claim(const char *line)
{
    size_t number;
    struct span name;
    return scan_heading(line, &number, &name) ? CLAIM_LINE : CLAIM_NONE;
}

static void reject_block(struct parser *parser, const char *line)
{
    struct query_run *state = parser->state;
    parser_reject(parser,
                  "\"%s\" is impossible, so deviceQuery's output for this GPU is corrupt; build it "
                  "against the installed CUDA, or run `gpugauge info`",
                  parser_quote(parser, span_of(line)));
    if (state->gpu == &parser->run.gpus[parser->run.count - 1] && !parser->run.report->link_count)
        parser->run.count--;
    else
        state->gpu->device->facts.count = 0;
    state->gpu = NULL;
}

static void set_capability(struct parser *parser, size_t major, size_t minor, const char *line)
{
    struct query_run *state = parser->state;
    if (major == EMULATOR_CAPABILITY || major < 1 || minor > 9)
        reject_block(parser, line);
    else
        gpu_set_capability(state->gpu, major, minor);
}

static bool read_field(struct parser *parser, struct log_gpu *gpu, const char *line)
{
    for (const struct query_field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
        double value;
        if (!scan(line, field->pattern, &value))
            continue;
        bool has_unit = field->pattern[strlen(field->pattern) - 2] != '%';
        if (!has_unit && known(value) && parser_cut_short(parser, strpbrk(line, DIGITS)))
            return true;

        value *= field->scale;
        if (!(value >= field->least && value <= field->most))
            reject_block(parser, line);
        else if (value > 0) /* an integrated GPU gives 0 for what it does not know */
            gpu_set_number(gpu, field->fact, round(value));
        return true;
    }
    return false;
}

static void read_block_line(struct parser *parser, struct query_run *state, const char *line)
{
    struct log_gpu *gpu = state->gpu;
    size_t domain = 0, bus, slot, major, minor;
    struct span word;
    if (read_field(parser, gpu, line))
        return;

    bool yes;
    for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
        if (scan(line, flags[i].pattern, &word) && span_answer(word, &yes))
            gpu_set_flag(gpu, flags[i].fact, yes);

    if (scan(line, "CUDA Capability Major/Minor version number: %u.%u", &major, &minor)) {
        set_capability(parser, major, minor, line);
    } else if (scan(line, "CUDA Device Driver Mode (TCC or WDDM): %w", &word)) {
        gpu_set_driver_model(gpu, word);
    } else if (scan(line, "CUDA Capability Major revision number: %u", &major) ||
               scan(line, "Major revision number: %u", &major)) {
        state->major = major;
    } else if (scan(line, "CUDA Capability Minor revision number: %u", &minor) ||
               scan(line, "Minor revision number: %u", &minor)) {
        set_capability(parser, state->major, minor, line);
    } else if (scan(line, "CUDA Driver Version / Runtime Version %u.%u /", &major, &minor) ||
               scan(line, "CUDA Driver Version: %u.%u", &major, &minor)) {
        /* SDK 2 and 3 print 2.3 as "2.30". */
        parser->cuda_version = pool_printf(parser->pool, "%zu.%zu", major,
                                           major < 4 && minor >= 10 ? minor / 10 : minor);
    } else if (scan(line, "Device PCI Domain ID %*: %u / %u / %u", &domain, &bus, &slot) ||
               scan(line, "Device PCI Bus ID %*: %u / %u", &bus, &slot)) {
        gpu_set_address(gpu, domain, bus, slot);
    }
}

static bool read_peer_access(struct parser *parser, const char *line)
{
    struct span from_name, to_name, answer;
    size_t from, to;
    if (!scan(line, "Peer access from %s (GPU%u) -> %s (GPU%u) : %w", &from_name, &from, &to_name,
              &to, &answer))
        return false;

    struct log_gpu *first = parser_named_gpu(parser, from, from_name);
    struct link *link = parser_link(parser, first, parser_named_gpu(parser, to, to_name));
    if (link && (span_is(answer, "Yes") || span_is(answer, "No")))
        link->peer_access = span_is(answer, "Yes") ? ANSWER_YES : ANSWER_NO;
    return true;
}

static void read_line(struct parser *parser, const char *line)
{
    struct query_run *state = parser->state;
    size_t number;
    struct span name;
    if (scan_heading(line, &number, &name) ||
        (!parser->run.count && scan(line, "Device %u: %s", &number, &name) && !strchr(line, '"'))) {
        state->gpu = parser_named_gpu(parser, number, name);
        state->in_block = true;
    } else if (scan(line, "Detected %u CUDA Capable", &number) ||
               scan(line, "Found %u CUDA Capable", &number)) {
        parser->gpus_announced = number;
    } else if (scan(line, "Result =") || read_peer_access(parser, line)) {
        state->gpu = NULL;
        state->in_block = false;
    } else {
        if (!state->in_block && scan(line, "CUDA Capability M")) {
            state->gpu = parser_new_gpu(parser, NO_NUMBER);
            state->in_block = true;
        }
        if (state->gpu)
            read_block_line(parser, state, line);
    }
}

const struct log_reader device_query_reader = {
    .tool = "deviceQuery",
    .about = "Identity, clocks, bus, ECC and peer access. Cores come from the architecture, "
             "because the sample guesses them for cards newer than itself.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct query_run),
    .starts = PATTERNS("CUDA Device Query ("),
    .marks = PATTERNS("CUDA Capability M", "CUDA Driver Version / Runtime",
                      "Detected %u CUDA Capable", "Peer access from"),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
};
