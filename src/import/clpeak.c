/* clpeak 1 (OpenCL) and 2 (several back ends). Of each test, the best vector width counts. */
#include "import/reader.h"

static const struct title_unit {
    const char *suffix;
    double scale;
    bool of_tensor_cores;
} units[] = {
    {"(GBPS)", 1e9, false}, {"(GFLOPS)", 1e9, false}, {"(GIOPS)", 1e9, false},
    {"(GOPS)", 1e9, false}, {"(TFLOPS)", 1e12, true}, {"(TOPS)", 1e12, true},
    {"(US)", 1e-6, false},
};

/*
 * The first that fits a title and a row's label decides. Sparse and FP16-accumulating tensor tests
 * are left out, because they can pass the dense peak that the report states.
 */
static const struct mapping {
    const char *title, *label, *id;
} mappings[] = {
    {"Global memory bandwidth", "%*", KIND_MEMORY_READ},
    {"Local memory bandwidth", "%*", KIND_CACHE_SHARED},
    {"Single-precision compute", "half", KIND_COMPUTE_FP16},
    {"Single-precision compute", "double", KIND_COMPUTE_FP64},
    {"Single-precision compute", "float", KIND_COMPUTE_FP32},
    {"Double-precision compute", "%*", KIND_COMPUTE_FP64},
    {"Half-precision compute", "%*", KIND_COMPUTE_FP16},
    {"Integer compute (", "%*", KIND_COMPUTE_INT32},
    {"Integer compute int32", "%*", KIND_COMPUTE_INT32},
    {"INT8 dot-product", "%*", KIND_COMPUTE_INT8},
    {"Transfer bandwidth", "h2d_pinned", KIND_TRANSFER_H2D_PINNED},
    {"Transfer bandwidth", "d2h_pinned", KIND_TRANSFER_D2H_PINNED},
    {"Transfer bandwidth", "enqueueWriteBuffer", KIND_TRANSFER_H2D_PAGEABLE},
    {"Transfer bandwidth", "enqueueReadBuffer", KIND_TRANSFER_D2H_PAGEABLE},
    {"Kernel launch latency", "roundtrip", KIND_LATENCY_LAUNCH},
};

static const struct mapping tensor_mappings[] = {
    {"%*spars", "%*", NULL},
    {"%*", "%*f16acc", NULL},
    {"%*", "%*fp16_f16", NULL},
    {"%*", "%*bf16", KIND_TENSOR_BF16},
    {"%*", "%*fp16", KIND_TENSOR_FP16},
    {"%*", "%*tf32", KIND_TENSOR_TF32},
    {"%*", "%*fp64", KIND_TENSOR_FP64},
    {"%*", "%*fp4", NULL},
    {"%*", "%*mxf", NULL},
    {"%*", "%*fp8", KIND_TENSOR_FP8},
    {"%*", "%*int8", KIND_TENSOR_INT8},
};

/* Platforms that translate OpenCL to something else. clvk reads 12 GB/s on a healthy RTX 5060. */
static const char *const layered_platforms[] = {"clvk", "rusticl", "Clover", "OpenCLOn12",
                                                "Portable Computing Language"};

static const char *const devices_of_back_ends[] = {
    "Vulkan Device", "CUDA Device",  "ROCm Device", "HIP Device",
    "oneAPI Device", "Metal Device", NULL};

struct clpeak_run {
    bool counts_as_cuda, on_cpu, layered;
    struct log_gpu *gpu;
    const char *title; /* of the test being read, or NULL */
    const struct title_unit *unit;
};

static const struct title_unit *unit_of_title(const char *line)
{
    const char *last = strrchr(line, '(');
    for (size_t i = 0; last && i < ARRAY_SIZE(units); i++)
        if (text_equal(last, units[i].suffix))
            return &units[i];
    return NULL;
}

static const char *id_of(const struct clpeak_run *state, const char *label)
{
    bool tensor = state->unit->of_tensor_cores;
    const char *card = state->gpu ? state->gpu->device->name : NULL;
    /* cuBLAS accumulates these in FP16, which is twice the stated peak on a GeForce. */
    if (scan(state->title, "cuBLAS") && (scan(label, "fp16") || scan(label, "fp8")) &&
        (!card || strstr(card, "GeForce")))
        return NULL;

    const struct mapping *table = tensor ? tensor_mappings : mappings;
    for (size_t i = 0; i < (tensor ? ARRAY_SIZE(tensor_mappings) : ARRAY_SIZE(mappings)); i++)
        if (scan(state->title, table[i].title) && scan(label, table[i].label))
            return table[i].id;
    return NULL;
}

static struct measurement *keep_best(struct parser *parser, const char *id, double value)
{
    struct clpeak_run *state = parser->state;
    if (!state->gpu && !(state->gpu = parser_new_gpu(parser, NO_NUMBER)))
        return NULL;

    struct measurements *rows = &state->gpu->device->measurements;
    struct measurement *row = measurements_find(rows, id);
    if (!row)
        return parser_add(parser, rows, id, value);
    if (!(value > known_or(row->value, 0)))
        return NULL;
    row_set_figure(row, value);
    return row;
}

static void read_figure(struct parser *parser, struct span label, const char *figure)
{
    struct clpeak_run *state = parser->state;
    double value;
    if (!scan(figure, "%n", &value) || parser_cut_short(parser, figure))
        return;

    const char *id = id_of(state, label.text);
    if (!id) {
        bool others_are_used = scan(state->title, "Transfer") || scan(state->title, "Kernel") ||
                               scan(state->title, "%*GEMM");
        parser_leave_out(parser, others_are_used ? label : span_of(state->title));
        return;
    }

    struct measurement *row = keep_best(parser, id, value * state->unit->scale);
    if (row && state->layered)
        facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    if (row && state->unit->of_tensor_cores)
        facts_set_text(&row->conditions, CONDITION_INSTRUCTION, state->title, NULL);
}

/* A bug report's own "Platform:" and "Device:" lines are followed by nothing of clpeak's. */
static void forget_bare_device(struct parser *parser)
{
    struct clpeak_run *state = parser->state;
    if (state->gpu && !state->gpu->device->measurements.count && !state->gpu->device->facts.count)
        parser->run.count--;
}

static void begin_device(struct parser *parser, size_t number, struct span name)
{
    struct clpeak_run *state = parser->state;
    forget_bare_device(parser);
    state->title = NULL;
    state->gpu = parser_new_gpu(parser, state->counts_as_cuda ? number : NO_NUMBER);
    if (!state->gpu)
        return;

    state->gpu->backend = state->counts_as_cuda ? "cuda" : "opencl";
    gpu_set_name(state->gpu, name);
    if (state->on_cpu)
        gpu_make_cpu(state->gpu);
}

static void read_property(struct log_gpu *gpu, const char *line)
{
    double value;
    size_t architecture;
    bool is_gpu = gpu && !device_is_cpu(gpu->device);
    if (is_gpu && (scan(line, "Compute units : %n", &value) || scan(line, "SMs : %n", &value)) &&
        value > 0)
        gpu_set_number(gpu, FACT_SM_COUNT, value);
    else if (scan(line, "Clock frequency : %n MHz", &value) && value > 0)
        gpu_set_number(gpu, FACT_CLOCK, value * 1e6);
    else if (scan(line, "VRAM : %n MB", &value))
        gpu_set_number(gpu, FACT_MEMORY_BYTES, value * MIB);
    else if (is_gpu && scan(line, "Arch : sm_%u", &architecture) && architecture >= 10)
        gpu_set_capability(gpu, architecture / 10, architecture % 10);
}

static void read_line(struct parser *parser, const char *line)
{
    struct clpeak_run *state = parser->state;
    struct span text;
    const char *figure;
    size_t number = NO_NUMBER;
    double latency_us;
    if (scan(line, "Backend: %s", &text) || scan(line, "=== %w backend ===", &text)) {
        state->counts_as_cuda = span_is(text, "CUDA");
        state->on_cpu = span_is(text, "CPU");
    } else if (scan(line, "Platform:")) {
        for (size_t i = 0; i < ARRAY_SIZE(layered_platforms); i++)
            state->layered |= strstr(line, layered_platforms[i]) != NULL;
    } else if (scan(line, "Device: %s", &text) || scan(line, "Device %u: %s", &number, &text) ||
               (scan_any(line, devices_of_back_ends) && scan(line, "%*: %s", &text))) {
        begin_device(parser, number, text);
    } else if (text_starts(line, "cl") && scan(line, "%w (-%u)$", &text, &number)) {
        parser_break_off(parser, line); /* an OpenCL call, and its error */
    } else if (unit_of_title(line)) {
        state->unit = unit_of_title(line);
        state->title = parser_quote(parser, span_of(line));
    } else if (scan(line, "Kernel launch latency : %n us", &latency_us)) {
        struct measurement *row = keep_best(parser, KIND_LATENCY_LAUNCH, latency_us * 1e-6);
        if (row)
            row->counts = "from queuing a kernel to its start";
        state->title = NULL;
    } else if (!state->title) {
        if (!parser->on_last_line) /* whose number may be cut */
            read_property(state->gpu, line);
    } else if (scan(line, "%s : %r", &text, &figure)) {
        read_figure(parser, text, figure);
    } else {
        state->title = NULL;
    }
}

const struct log_reader clpeak_reader = {
    .tool = "clpeak",
    .about =
        "`memory.read`, `compute.*`, `tensor.*`, `transfer.*`, shared memory and launch latency, "
        "from version 1 or 2. The best vector width counts. Sparse and FP16-accumulating tensor "
        "figures are passed over. Figures through a layer such as clvk are not judged.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct clpeak_run),
    .starts = PATTERNS("Platform: %w", "Backend: %w", "=== %w backend ==="),
    .marks = PATTERNS("Vulkan Device: %w", "oneAPI Device: %w", "ROCm Device: %w",
                      "Global memory bandwidth (", "Single-precision compute (",
                      "Double-precision compute (", "Transfer bandwidth (GBPS"),
    .read = read_line,
    .finish = forget_bare_device,
};
