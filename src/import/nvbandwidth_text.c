/* nvbandwidth's text: "Running TEST.", a description, a matrix, and "SUM TEST". */
#include "import/nvbandwidth.h"

struct state {
    struct span test;
    const char *description; /* of the matrix being read, or NULL */
    struct matrix matrix;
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

static void end_matrix(struct reading *reading)
{
    struct state *state = reading->state;
    if (state->matrix.row_count && state->test.length)
        nvbandwidth_add_result(reading, state->test, state->description, &state->matrix);
    else if (state->matrix.row_count)
        reading_reject(reading, "the matrix before it lacks the line that names its test");
    state->matrix = (struct matrix){0};
    state->description = NULL;
}

static void read_line(struct reading *reading, const char *line)
{
    struct state *state = reading->state;
    struct span word;
    const char *entry;
    size_t number, major, minor;
    if (scan_test(line, &word)) {
        end_matrix(reading);
        state->test = word;
    } else if (is_description(line)) {
        end_matrix(reading);
        state->description = line;
    } else if (scan(line, "SUM %w %r", &word, &entry) && *entry) {
        /* Tests with several matrices add "_read1" or "_total" to the name here. */
        state->test = state->test.length ? state->test : word;
        end_matrix(reading);
        if (word.length == state->test.length)
            state->test.length = 0;
    } else if (scan(line, "Device %r%u:", &entry, &number)) {
        if (!reading_has_figures(reading))
            nvbandwidth_add_device(reading, entry);
    } else if (scan(line, "Driver Version: %w", &word)) {
        reading->driver_version = reading_quote(reading, word);
    } else if (scan(line, "CUDA Driver Version (API): %u.%u", &major, &minor)) {
        reading->cuda_version = pool_printf(reading->pool, "%zu.%zu", major, minor);
    } else if (text_starts(line, "ERROR:")) {
        reading_break_off(reading, line);
    } else if (!nvbandwidth_check_failed(reading, state->test, line) && state->description) {
        matrix_read(reading, &state->matrix, line);
    }
}

static void finish(struct reading *reading)
{
    end_matrix(reading);
    nvbandwidth_conclude(reading);
}

const struct reader nvbandwidth_reader = {
    .tool = "nvbandwidth",
    .about = "Host, peer and local copies, and latencies, from text or JSON. The local copy is "
             "doubled, to count reads and writes. The two directions of a bidirectional test are "
             "added. `N/A` is not measured.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct state),
    .starts = PATTERNS("nvbandwidth Version:"),
    .marks = PATTERNS("Invalid value when checking the pattern"),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
    .finish = finish,
};
