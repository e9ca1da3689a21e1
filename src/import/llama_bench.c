/*
 * llama.cpp's llama-bench, as Markdown, CSV, JSON or JSON lines. Each token of a dense model reads
 * its weights once, so a run that is all on one GPU also shows a rate of that GPU's memory.
 */
#include <ctype.h>
#include <stdlib.h>

#include "base/units.h"
#include "import/reader.h"

#define TABLE_HEADER "model size params backend %r"
#define CSV_HEADER "build_commit,build_number,"
#define MOST_COLUMNS 96
#define ALL_LAYERS 99              /* as people ask for them; -1 does too */
#define SMALLEST_MODEL_BYTES 2.5e9 /* under this, the time goes into launching kernels */
#define FEWEST_BITS 4.2            /* under this, into unpacking the weights */
#define MOST_TOKENS 1024           /* beyond this, into reading the KV cache */

struct bench_test {
    const char *model, *backend;
    const char *settings; /* those that can move work off the GPU, or add to it */
    double bytes, parameters, gpu_layers, prompt, generated, depth;
};

struct bench_run {
    const char *columns[MOST_COLUMNS];
    size_t column_count;
    bool is_csv;
    struct bench_test test, best; /* the latter shows the highest rate of the memory */
    double best_rate;
    const char *why_no_rate;
    struct log_gpu *cpu;
};

static bool is_among(const char *word, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns;
}

/* A mixture of experts can carry a dense model's label, but not its count of parameters too. */
static bool is_dense(const struct bench_test *test)
{
    struct span family;
    double billions;
    return test->model && scan(test->model, "%w %nB ", &family, &billions) &&
           !strstr(test->model, "B.A") && fabs(log(test->parameters / 1e9 / billions)) < 0.3 &&
           is_among(test->model, PATTERNS("llama *", "qwen[23] *", "gemma *", "gemma[23] *",
                                          "phi[23] *", "mistral3 *", "command-r *", "glm4 *"));
}

/* Why its tokens a second say nothing of one GPU's memory; or NULL. */
static const char *why_no_rate(const struct parser *parser, const struct bench_run *run)
{
    const struct bench_test *test = &run->test;
    if (parser->run.count - (run->cpu != NULL) > 1)
        return "it may have used several GPUs, and its figures stand under the first";
    if (!is_dense(test))
        return "the model may be a mixture of experts, which reads only a part of its weights";
    if (test->settings || (test->gpu_layers < ALL_LAYERS && test->gpu_layers != -1))
        return "its settings may have left a part of the work to the CPU";
    if (!(test->bytes >= SMALLEST_MODEL_BYTES && 8 * test->bytes / test->parameters >= FEWEST_BITS))
        return "so small or so tightly packed a model does not fill the memory's bandwidth";
    return test->depth + test->generated > MOST_TOKENS ? "a long context adds other work" : NULL;
}

static struct log_gpu *device_of(struct parser *parser, struct bench_run *run)
{
    const char *backend = run->test.backend;
    if (backend && is_among(backend, PATTERNS("CPU", "BLAS"))) {
        if (!run->cpu && (run->cpu = parser_new_gpu(parser, NO_NUMBER)))
            gpu_make_cpu(run->cpu);
        return run->cpu;
    }
    return parser->run.count > (run->cpu != NULL) && parser->run.gpus != run->cpu
               ? parser->run.gpus
               : parser_gpu(parser, 0);
}

static void end_test(struct parser *parser, struct bench_run *run, double tokens_per_s)
{
    const struct bench_test *test = &run->test;
    struct pool *pool = parser->pool;
    struct log_gpu *gpu = device_of(parser, run);
    if (!gpu || !test->model || !(test->prompt > 0 || test->generated > 0)) {
        parser_reject(parser, "it is not a whole result of llama-bench");
        return;
    }

    const char *name = test->prompt ? pool_printf(pool, "pp%.0f", test->prompt) : NULL;
    if (test->generated)
        name = pool_join(pool, name, "+", pool_printf(pool, "tg%.0f", test->generated));
    if (test->depth)
        name = pool_printf(pool, "%s after %.0f", name, test->depth);
    if (test->gpu_layers >= 0 && test->gpu_layers < ALL_LAYERS && gpu != run->cpu)
        name = pool_printf(pool, "%s, %.0f layers", name, test->gpu_layers);
    name = pool_join(pool, test->model, ", ", name);
    parser_add(parser, &gpu->device->measurements,
               measurement_id_with(pool, test->prompt ? KIND_LLM_PROMPT : KIND_LLM_GENERATE, name),
               tokens_per_s);

    if (!test->prompt && gpu != run->cpu) {
        const char *why = why_no_rate(parser, run);
        run->why_no_rate = why ? why : run->why_no_rate;
        if (!why && tokens_per_s * test->bytes > run->best_rate) {
            run->best_rate = tokens_per_s * test->bytes;
            run->best = *test;
        }
    }
}

static void add_named_gpus(struct parser *parser, const char *names)
{
    char *rest = pool_strdup(parser->pool, names);
    size_t number = 0;
    for (const char *name; number < MOST_GPUS && (name = strsep(&rest, ",/"));)
        if (*(name += strspn(name, " ")))
            parser_named_gpu(parser, number++, span_of(name));
}

static void read_field(struct parser *parser, struct bench_run *run, const char *key,
                       struct span cell)
{
    struct bench_test *test = &run->test;
    const char *value = parser_quote(parser, cell);
    double number = span_number(cell);
    if (text_equal(key, "model_type"))
        test->model = value;
    else if (text_equal(key, "backends"))
        test->backend = value;
    else if (text_equal(key, "gpu_info") && !parser->run.count)
        add_named_gpus(parser, pool_strndup(parser->pool, cell.text, cell.length));
    else if (text_equal(key, "model_size"))
        test->bytes = number;
    else if (text_equal(key, "model_n_params"))
        test->parameters = number;
    else if (is_among(key, PATTERNS("n_gpu_layers", "ngl")))
        test->gpu_layers = known_or(number, 0);
    else if (text_equal(key, "n_prompt"))
        test->prompt = known_or(number, 0);
    else if (text_equal(key, "n_gen"))
        test->generated = known_or(number, 0);
    else if (text_equal(key, "n_depth"))
        test->depth = known_or(number, 0);
    else if (is_among(key, PATTERNS("n_cpu_moe", "ncmoe", "no_kv_offload", "nkvo", "type_[kv]",
                                    "tensor_buft_overrides", "ot", "dev", "devices", "fit_target",
                                    "fitt", "rpc*")) &&
             !is_among(value, PATTERNS("", "0", "false", "none", "auto", "f16")))
        test->settings = value;

    if (text_equal(key, "avg_ts")) {
        end_test(parser, run, number);
        *test = (struct bench_test){0};
    }
}

/* Takes a value of JSON or CSV, and any quotes, off `*rest`. `ends` is what may follow it. */
static struct span take_value(const char **rest, const char *ends)
{
    const char *start = *rest + strspn(*rest, " ");
    bool quoted = *start == '"';
    struct span value = {start + quoted, strcspn(start + quoted, quoted ? "\"" : ends)};
    *rest = value.text + value.length + (quoted && value.text[value.length]);
    return value;
}

static void read_json(struct parser *parser, struct bench_run *run, const char *line)
{
    while ((line = strchr(line, '"'))) {
        struct span key = take_value(&line, "");
        if (*line != ':')
            continue;
        line++;
        struct span value = take_value(&line, ",} ");
        if (*line || !parser->on_last_line)
            read_field(parser, run, parser_quote(parser, key), value);
    }
}

static void read_csv(struct parser *parser, struct bench_run *run, const char *line)
{
    struct span cells[MOST_COLUMNS];
    size_t count = 0;
    do
        cells[count++] = take_value(&line, ",");
    while (count < MOST_COLUMNS && *line++ == ',');

    if (span_is(cells[0], "build_commit")) {
        for (size_t i = 0; i < count; i++)
            run->columns[i] = parser_quote(parser, cells[i]);
        run->column_count = count;
        run->is_csv = true;
    } else if (count == run->column_count) {
        for (size_t i = 0; i < count; i++)
            read_field(parser, run, run->columns[i], cells[i]);
    } else if (count > run->column_count / 4) {
        parser_reject(parser, "it has %zu cells, and llama-bench's header %zu", count,
                      run->column_count);
    }
}

/* Where the size starts, in a row of the table; or NULL. */
static const char *size_in_row(const char *line)
{
    const char *unit = strstr(line, "iB ");
    if (!unit || unit - line < (ptrdiff_t)strlen("m 1 G") || unit[-2] != ' ')
        return NULL;
    const char *space = memrchr(line, ' ', (size_t)(unit - 2 - line));
    return space && scan_any(space + 1, PATTERNS("%n GiB %n B ", "%n MiB %n B ", "%n MiB %n M ",
                                                 "%n GiB %n M "))
               ? space + 1
               : NULL;
}

static void read_row(struct parser *parser, struct bench_run *run, const char *line)
{
    const char *rest = size_in_row(line);
    if (!rest)
        return;
    struct bench_test *test = &run->test;
    *test = (struct bench_test){.model = parser_quote(parser, (struct span){line, rest - line})};
    test->bytes = span_number(next_word(&rest));
    test->bytes *= (double)(span_is(next_word(&rest), "GiB") ? GIB : MIB);
    test->parameters = span_number(next_word(&rest));
    test->parameters *= span_is(next_word(&rest), "B") ? 1e9 : 1e6;
    test->backend = parser_quote(parser, next_word(&rest));

    size_t column = 0;
    while (*(rest += strspn(rest, " ")) && !scan_any(rest, PATTERNS("pp %u", "tg %u"))) {
        struct span cell = next_word(&rest);
        if (column < run->column_count && !run->is_csv)
            read_field(parser, run, run->columns[column], cell);
        column++;
    }
    if (column != run->column_count)
        test->settings = "columns without a header";

    double tokens_per_s, spread;
    if (scan(rest, "pp %n%r", &test->prompt, &rest))
        rest += *rest == '+';
    scan(rest, "tg %n%r", &test->generated, &rest);
    scan(rest + strspn(rest, " "), "@ d%n%r", &test->depth, &rest);
    if (scan(rest + strspn(rest, " "), "%n %w %n", &tokens_per_s, &(struct span){0}, &spread))
        end_test(parser, run, tokens_per_s);
    else
        parser_reject(parser, "it is not a whole result of llama-bench");
}

static void read_line(struct parser *parser, const char *line)
{
    struct bench_run *run = parser->state;
    struct span name;
    size_t number;
    const char *rest;
    if (scan(line, "Device %u: %s,", &number, &name) ||
        scan(line, "ggml_vulkan: %u = %s (", &number, &name)) {
        parser_named_gpu(parser, number, name);
    } else if (scan(line, TABLE_HEADER, &rest)) {
        run->column_count = run->is_csv = 0;
        while (run->column_count < MOST_COLUMNS && (name = next_word(&rest)).length &&
               !span_is(name, "test"))
            run->columns[run->column_count++] = parser_quote(parser, name);
    } else if (strstr(line, "\":")) {
        read_json(parser, run, line);
    } else if (size_in_row(line)) {
        read_row(parser, run, line);
    } else if (run->is_csv || scan(line + (*line == '"'), "build_commit")) {
        read_csv(parser, run, line);
    }
}

static void finish(struct parser *parser)
{
    struct bench_run *run = parser->state;
    if (!(run->best_rate > 0)) {
        if (run->why_no_rate)
            parser_note(parser, "llama-bench's speed is not judged: %s.", run->why_no_rate);
        return;
    }
    run->test = run->best;
    struct log_gpu *gpu = device_of(parser, run);
    struct measurement *row =
        parser_add(parser, &gpu->device->measurements, KIND_MEMORY_WEIGHTS, run->best_rate);
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, round(run->best.bytes), NULL);
    /* With no list of devices, there may have been several. */
    if (gpu->device->name)
        facts_set_text(&row->conditions, CONDITION_ENGINE, run->best.backend, NULL);
    parser_note(parser, "%s tokens a second, each of which reads the %s of a dense model, are %s.",
                grouped(run->best_rate / run->best.bytes, 2).text,
                quantity(run->best.bytes, UNIT_BYTES).text,
                quantity(run->best_rate, UNIT_BYTES_PER_S).text);
}

static enum claim claim(const char *line)
{
    bool opens_record = strchr("[{\"", *line) && strstr(line, "\"build_commit\"");
    return opens_record || (isalpha((unsigned char)*line) && size_in_row(line)) ? CLAIM_LINE
                                                                                : CLAIM_NONE;
}

const struct log_reader llama_bench_reader = {
    .tool = "llama-bench",
    .about = "Tokens a second. For a dense model that is all on one GPU, also `memory.weights`: "
             "the best of them times the model's size.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct bench_run),
    .starts = PATTERNS("ggml_cuda_init: found", "ggml_init_cublas: found", "ggml_vulkan: Found"),
    .marks = PATTERNS(TABLE_HEADER, CSV_HEADER, "ggml_vulkan: %u ="),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
    .finish = finish,
};
