/* McCalpin's STREAM, its ports to CUDA, and BabelStream (once GPU-STREAM), as a table or as CSV. */
#include "import/reader.h"

#define CSV_FIELDS 5 /* the kernel, repetitions, elements, their size, and the rate */

#define HEADINGS "Function %*B/s", "Function %*Bytes/sec", "function,num_times,"
#define FAILED_CHECKS "Validation failed on", "FAILED validation of", "Failed Validation on array"

static const struct stream_test {
    const char *name, *id;
} kernels[] = {
    {"Copy", KIND_MEMORY_COPY}, {"Scale", KIND_MEMORY_SCALE}, {"Mul", KIND_MEMORY_SCALE},
    {"Add", KIND_MEMORY_ADD},   {"Triad", KIND_MEMORY_TRIAD}, {"Dot", KIND_MEMORY_DOT},
    {"Nstream", NULL},
};

static const struct {
    const char *name;
    double bytes;
} units[] = {
    {"KiB", KIB}, {"MiB", MIB}, {"GiB", GIB}, {"TiB", 0x1p40},
    {"KB", 1e3},  {"MB", 1e6},  {"GB", 1e9},  {"TB", 1e12},
};

enum runs_on { ON_GPU, ON_CPU, ON_EITHER };

struct stream_run {
    struct span name;
    const char *backend;
    size_t number;
    enum runs_on place;
    bool is_babel, rows_lack_times;
    double array_bytes, element_bytes, unit_bytes; /* each 0 until it is known */
    struct log_gpu *gpu;
};

static double bytes_of_unit_in(const char *text)
{
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (strcasestr(text, units[i].name))
            return units[i].bytes;
    return 0;
}

/* An implementation that is not listed, such as Kokkos, does not say where it runs. */
static enum runs_on place_of(const char *implementation)
{
    if (scan_any(implementation, PATTERNS("%*CUDA", "%*HIP", "%*OpenCL", "%*SYCL", "%*AMDGPU")))
        return ON_GPU;
    if (scan_any(implementation,
                 PATTERNS("%*OpenMP", "%*TBB", "%*Serial", "%*Threaded", "%*Plain")))
        return ON_CPU;
    return ON_EITHER;
}

static struct log_gpu *device_of(struct parser *parser, struct stream_run *state)
{
    if (state->gpu ||
        !(state->gpu = parser_new_gpu(parser, state->name.length ? state->number : NO_NUMBER)))
        return state->gpu;

    if (state->name.length) {
        state->gpu->backend = state->backend;
        gpu_set_name(state->gpu, state->name);
    } else if (state->place == ON_CPU) {
        gpu_make_cpu(state->gpu);
        parser_note(parser, "This STREAM run names no GPU, so it is taken as the CPU's.");
    } else if (state->place == ON_EITHER) {
        state->gpu->may_be_cpu = true;
        parser_note(parser, "This STREAM run does not say whether it used a GPU or the CPU.");
    }
    return state->gpu;
}

static void add_rate(struct parser *parser, const struct stream_test *kernel, double figure,
                     double unit_bytes)
{
    struct stream_run *state = parser->state;
    struct log_gpu *gpu = kernel->id ? device_of(parser, state) : NULL;
    if (!kernel->id)
        parser_leave_out(parser, span_of(kernel->name));
    if (!gpu)
        return;

    struct measurement *row =
        parser_add(parser, &gpu->device->measurements, kernel->id, figure * unit_bytes);
    for (size_t i = 0; i < ARRAY_SIZE(units); i++)
        if (units[i].bytes == unit_bytes && unit_bytes != 1e9)
            row_set_printed(row, figure, pool_printf(parser->pool, "%s/s", units[i].name));
    if (state->is_babel)
        row->tool = "BabelStream";
    if (state->array_bytes > 0)
        facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, state->array_bytes, NULL);
}

/*
 * A rate that fills its column touches the time after it: "3.314891033e60.00024" is 3.314891033e6
 * and 0.00024, and "12345678.9010.00024" has three decimals.
 */
static double rate_in(struct parser *parser, struct span word)
{
    const char *second_point = memrchr(word.text, '.', word.length);
    if (second_point && memchr(word.text, '.', (size_t)(second_point - word.text)))
        word =
            span_of(pool_strndup(parser->pool, word.text, (size_t)(second_point - word.text) - 1));
    return span_number(word);
}

static void read_csv_row(struct parser *parser, const struct stream_test *kernel, const char *line)
{
    struct stream_run *state = parser->state;
    char *rest = pool_strdup(parser->pool, line);
    double fields[CSV_FIELDS];
    for (size_t i = 0; i < CSV_FIELDS; i++)
        fields[i] = rest ? span_number(span_of(strsep(&rest, ","))) : UNKNOWN;
    if (!rest) {
        parser_reject(parser, "it is not a whole row of BabelStream --csv");
        return;
    }
    state->array_bytes = fields[2] * fields[3];
    add_rate(parser, kernel, fields[4], state->unit_bytes);
}

static bool read_row(struct parser *parser, const char *line)
{
    struct stream_run *state = parser->state;
    struct span name = {line, strcspn(line, " :,")};
    const struct stream_test *kernel = kernels;
    while (kernel < kernels + ARRAY_SIZE(kernels) && !span_is(name, kernel->name))
        kernel++;
    if (kernel == kernels + ARRAY_SIZE(kernels))
        return false;

    const char *rest = line + name.length + strspn(line + name.length, " :,");
    struct span rate = next_word(&rest);
    if (!scan_any(rate.text, PATTERNS("%n")))
        return false;

    if (!state->unit_bytes)
        parser_reject(parser, "the heading that gives the unit is missing");
    else if (line[name.length] == ',')
        read_csv_row(parser, kernel, line);
    else if (parser->on_last_line && !*rest && !state->rows_lack_times)
        parser_reject(parser, "the text ends in the middle of a figure");
    else if (*rest || !parser_cut_short(parser, rate.text))
        add_rate(parser, kernel, rate_in(parser, rate), state->unit_bytes);
    state->rows_lack_times = !*rest;
    return true;
}

static bool read_device(struct parser *parser, const char *line)
{
    struct stream_run *state = parser->state;
    struct span name, model = {0};
    size_t number = NO_NUMBER;
    if (!scan(line, "Device Selected %u: \"%s\"", &number, &name) &&
        !scan(line, "CUDA Device %u: \"%s\"", &number, &name) &&
        !scan(line, "Using CUDA device: %s (CuDevice(%u", &name, &number) &&
        !scan(line, "Using %w device %s (compute_units", &model, &name) &&
        !scan(line, "Using %w device: %s", &model, &name) &&
        !scan(line, "Using %w device %s", &model, &name))
        return false;

    if (model.length && place_of(parser_quote(parser, model)) != ON_GPU)
        return false; /* somebody's "using the device ..." */

    state->name = name;
    state->number = number;
    state->backend = !model.length || span_is(model, "CUDA") ? "cuda" : "opencl";
    state->gpu = NULL;
    return true;
}

static void read_size(struct stream_run *state, const char *line)
{
    double size;
    struct span unit;
    if (scan(line, "Array size: %n %s(", &size, &unit) ||
        scan(line, "Array size: %n %s", &size, &unit)) {
        for (size_t i = 0; i < ARRAY_SIZE(units); i++)
            if (strncasecmp(unit.text, units[i].name, strlen(units[i].name)) == 0)
                state->array_bytes = size * units[i].bytes;
    } else if (scan(line, "Array size (%s precision) = %n", &unit, &size)) {
        state->array_bytes = size * (span_is(unit, "single") ? 4 : 8);
    } else if (scan(line, "Array size = %n", &size)) {
        state->array_bytes = size * state->element_bytes;
    } else if (scan(line, "This system uses %n bytes per", &size)) {
        state->element_bytes = size;
        state->place = ON_CPU;
    }
}

static void report_failed_check(struct parser *parser, const char *line)
{
    struct stream_run *state = parser->state;
    /* The sum's tolerance is too tight for single precision, and healthy cards miss it. */
    if (strstr(line, "sum") || strstr(line, "Sum")) {
        parser_note(parser, "The check of the dot product failed, as rounding alone can cause.");
        return;
    }

    const char *remedy = state->place == ON_CPU
                             ? "Test the machine's memory, and the compiler's options."
                             : "`gpugauge stress` shows whether the card is at fault.";
    parser_fail(parser, (struct incident){.kind = INCIDENT_WRONG_RESULTS,
                                          .subject = "STREAM's arrays",
                                          .seen = parser_quote(parser, span_of(line)),
                                          .remedy = remedy});
}

static void read_line(struct parser *parser, const char *line)
{
    struct stream_run *state = parser->state;
    const char *rest;
    double rate;
    if (read_row(parser, line) || read_device(parser, line))
        return;

    if (scan_any(line, PATTERNS(HEADINGS))) {
        state->unit_bytes = bytes_of_unit_in(line);
        state->is_babel = !scan(line, "Function %*Rate");
        if (scan(line, "Function Best Rate") && !state->backend)
            state->place = ON_CPU;
    } else if (scan(line, "Implementation: %r", &rest)) {
        state->place = place_of(rest);
    } else if (scan(line, "Bandwidth (%r%*): %n", &rest, &rate)) { /* of --triad-only */
        add_rate(parser, &(struct stream_test){"Triad", KIND_MEMORY_TRIAD}, rate,
                 bytes_of_unit_in(rest));
    } else if (scan_any(line, PATTERNS(FAILED_CHECKS))) {
        report_failed_check(parser, line);
    } else if (text_starts(line, "Error: ")) { /* BabelStream's word for any error of CUDA or HIP */
        parser_break_off(parser, line);
    } else {
        read_size(state, line);
    }
}

const struct log_reader stream_reader = {
    .tool = "STREAM",
    .listed_as = "STREAM, BabelStream",
    .about = "`memory.*`, from a table or CSV in any of its units. An OpenMP run that names no GPU "
             "is the CPU's. Columns that touch are parted.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct stream_run),
    .starts =
        PATTERNS("BabelStream$", "GPU-STREAM$", "STREAM version $", "STREAM version %*Revision"),
    .marks = PATTERNS("STREAM Benchmark implementation", "Device Selected %u:", "Using CUDA device",
                      "Using HIP device", "Using OpenCL device", "Array size",
                      "CUDA Device %u: \"%*SMs", HEADINGS, FAILED_CHECKS),
    .read = read_line,
};
