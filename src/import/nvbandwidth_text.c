/* nvbandwidth's text: "Running TEST.", a description, a matrix, and "SUM TEST". */
#include "import/nvbandwidth.h"

struct nvb_text {
    struct span test;
    const char *description; /* of the matrix being read, or NULL */
    struct log_matrix matrix;
};

static bool scan_test(const char *line, struct span *test)
{
    return scan(line, "Running %s.$", test) && memchr(test->text, '_', test->length) &&
           !memchr(test->text, ' ', test->length);
}

static bool is_description(const char *line)
{
    return scan(line, "memcpy %*(column)") || scan(line, "memcpy %* bandwidth (GB/s)$") ||
           scan(line, "memory latency SM") || scan(line, "Device to Device Latency SM");
}

static enum claim claim(const char *line)
{
    struct span test;
    return scan_test(line, &test) || is_description(line) ? CLAIM_LINE : CLAIM_NONE;
}

static void end_matrix(struct parser *parser)
{
    struct nvb_text *state = parser->state;
    if (state->matrix.row_count && state->test.length)
        nvbandwidth_add_result(parser, state->test, state->description, &state->matrix);
    else if (state->matrix.row_count)
        parser_reject(parser, "the matrix before it lacks the line that names its test");
    state->matrix = (struct log_matrix){0};
    state->description = NULL;
}

static void read_line(struct parser *parser, const char *line)
{
    struct nvb_text *state = parser->state;
    struct span word;
    const char *entry;
    size_t number, major, minor;
    if (scan_test(line, &word)) {
        end_matrix(parser);
        state->test = word;
    } else if (is_description(line)) {
        end_matrix(parser);
        state->description = line;
    } else if (scan(line, "SUM %w %r", &word, &entry) && *entry) {
        /* Tests with several matrices add "_read1" or "_total" to the name here. */
        state->test = state->test.length ? state->test : word;
        end_matrix(parser);
        if (word.length == state->test.length)
            state->test.length = 0;
    } else if (scan(line, "Device %r%u:", &entry, &number)) {
        if (!parser_has_figures(parser))
            nvbandwidth_add_device(parser, entry);
    } else if (scan(line, "Driver Version: %w", &word)) {
        parser->driver_version = parser_quote(parser, word);
    } else if (scan(line, "CUDA Driver Version (API): %u.%u", &major, &minor)) {
        parser->cuda_version = pool_printf(parser->pool, "%zu.%zu", major, minor);
    } else if (text_starts(line, "ERROR:")) {
        parser_break_off(parser, line);
    } else if (!nvbandwidth_check_failed(parser, state->test, line) && state->description) {
        matrix_read(parser, &state->matrix, line);
    }
}

static void finish(struct parser *parser)
{
    end_matrix(parser);
    nvbandwidth_conclude(parser);
}

const struct log_reader nvbandwidth_reader = {
    .tool = "nvbandwidth",
    .about = "Host, peer and local copies, and latencies, from text or JSON. The local copy is "
             "doubled, to count reads and writes. The two directions of a bidirectional test are "
             "added. `N/A` is not measured.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct nvb_text),
    .starts = PATTERNS("nvbandwidth Version:"),
    .marks = PATTERNS("Invalid value when checking the pattern"),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
    .finish = finish,
};
