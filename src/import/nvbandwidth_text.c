/* nvbandwidth's text: "Running TEST.", a description, a matrix, and "SUM TEST". */
#include <stdlib.h>

#include "import/nvbandwidth.h"

#define MOST_MPI_RANKS 1024
#define DESCRIPTIONS                                                                               \
    "memcpy %*(column)", "memcpy %* bandwidth (GB/s)$", "multicast SM %* bandwidth (GB/s)$",       \
        "memory latency SM", "Device to Device Latency SM"

struct nvb_rank {
    size_t number;
    const char *host, *entry; /* as nvbandwidth_add_device takes it */
    const char *error;        /* or NULL */
};

struct nvb_text {
    struct nvb_rank *ranks; /* of a run under MPI */
    size_t rank_count;
    bool ranks_are_gpus;
    struct span test;
    const char *description; /* of the matrix being read, or NULL */
    struct log_matrix matrix;
};

static bool scan_test(const char *line, struct span *test)
{
    return scan(line, "Running %s.$", test) && memchr(test->text, '_', test->length) &&
           !memchr(test->text, ' ', test->length);
}

static enum claim claim(const char *line)
{
    struct span test;
    return scan_test(line, &test) ? CLAIM_LINE : CLAIM_NONE;
}

static struct nvb_rank *rank_numbered(struct parser *parser, size_t number, struct span host)
{
    struct nvb_text *state = parser->state;
    for (size_t i = 0; i < state->rank_count; i++)
        if (state->ranks[i].number == number)
            return &state->ranks[i];
    if (state->rank_count == MOST_MPI_RANKS) {
        parser->run.omissions.unread++;
        return &state->ranks[0];
    }
    POOL_PUSH(parser->pool, state->ranks, state->rank_count,
              (struct nvb_rank){number, parser_quote(parser, host), "", NULL});
    return &state->ranks[state->rank_count - 1];
}

static struct span name_in(const char *entry)
{
    struct span name = {0};
    size_t device;
    if (!scan(entry, "%u: %s (0000", &device, &name))
        (void)scan(entry, "%u: %s", &device, &name);
    return name;
}

/* Its matrices span the hosts, so the NVLink domain is shown as one machine, numbered by rank. */
static void make_ranks_gpus(struct parser *parser)
{
    struct nvb_text *state = parser->state;
    for (size_t i = 0; i < state->rank_count && !state->ranks_are_gpus; i++) {
        const struct nvb_rank *rank = &state->ranks[i];
        parser_named_gpu(parser, rank->number, name_in(rank->entry));
        if (i == 0 || !text_equal(rank->host, rank[-1].host))
            parser_note(parser, "The GPUs are numbered by rank, and those of %s start at cuda:%zu.",
                        rank->host, rank->number);
    }
    state->ranks_are_gpus = true;
}

/* "Ranks 4, 5 on node2 failed: ERROR", or NULL if none of these did. */
static const char *failure_among(struct pool *pool, const struct nvb_rank *ranks, size_t count)
{
    const char *numbers = NULL, *errors = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!ranks[i].error)
            continue;
        numbers = pool_join(pool, numbers, ", ", pool_printf(pool, "%zu", ranks[i].number));
        if (!errors || !strstr(errors, ranks[i].error))
            errors = pool_join(pool, errors, "; ", ranks[i].error);
    }
    return numbers ? pool_printf(pool, "Rank%s %s on %s failed: %s",
                                 strchr(numbers, ',') ? "s" : "", numbers, ranks->host, errors)
                   : NULL;
}

static void add_failed_host(struct parser *parser, const struct nvb_rank *ranks, size_t count,
                            const char *failure)
{
    struct gpu_list list = {.report = report_new("explain")};
    for (const struct nvb_rank *rank = ranks; rank < ranks + count; rank++) {
        struct log_gpu *gpu = rank->error ? gpu_list_add(&list, "cuda") : NULL;
        if (!gpu)
            continue;
        (void)scan(rank->entry, "%u:", &gpu->numbers[BY_CUDA]);
        gpu_set_name(gpu, name_in(rank->entry));
        if (strrchr(rank->entry, '('))
            gpu_scan_address(gpu, strrchr(rank->entry, '(') + 1);
        measurement_give_up(parser_add(parser, &gpu->device->measurements, KIND_LOG_REST, UNKNOWN),
                            STATUS_ERROR, "%s", failure);
    }
    rank_hosts_add(parser->rank_hosts, ranks->host, &list);
    report_free(list.report);
}

static int by_rank(const void *left, const void *right)
{
    const struct nvb_rank *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static void report_failed_ranks(struct parser *parser)
{
    struct nvb_text *state = parser->state;
    struct nvb_rank *ranks = state->ranks;
    const char *all = NULL;
    if (!ranks)
        return;
    qsort(ranks, state->rank_count, sizeof(*ranks), by_rank);
    for (size_t first = 0, end = 0; first < state->rank_count; first = end) {
        while (end < state->rank_count && text_equal(ranks[end].host, ranks[first].host))
            end++;
        const char *failure = failure_among(parser->pool, &ranks[first], end - first);
        if (failure && !parser->run.count)
            add_failed_host(parser, &ranks[first], end - first, failure);
        else if (failure)
            all = pool_join(parser->pool, all, ". ", failure);
    }
    if (all)
        parser->fatal_error = all;
}

static void end_matrix(struct parser *parser)
{
    struct nvb_text *state = parser->state;
    if (state->matrix.rows)
        make_ranks_gpus(parser);
    if (state->matrix.rows && state->test.length)
        nvbandwidth_add_result(parser, state->test, state->description, &state->matrix);
    else if (state->matrix.rows)
        parser_reject(parser, "the matrix before it lacks the line that names its test");
    state->matrix = (struct log_matrix){0};
    state->description = NULL;
}

static void read_line(struct parser *parser, const char *line)
{
    struct nvb_text *state = parser->state;
    struct span word, error;
    const char *entry;
    size_t number, major, minor;
    if (scan_test(line, &word)) {
        end_matrix(parser);
        state->test = word;
    } else if (scan_any(line, PATTERNS(DESCRIPTIONS))) {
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
    } else if (scan(line, "Process %u (%s): device %r", &number, &word, &entry)) {
        rank_numbered(parser, number, word)->entry = parser_quote(parser, span_of(entry));
    } else if (scan(line, "%s in expression", &error) &&
               scan(line, "*on %w rank = %u", &word, &number)) {
        word.length--; /* its comma */
        parser->follows_failure = true;
        rank_numbered(parser, number, word)->error = parser_quote(parser, error);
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
    report_failed_ranks(parser);
}

const struct log_reader nvbandwidth_reader = {
    .tool = "nvbandwidth",
    .about = "Host, peer and local copies, and latencies, from text or JSON. The local copy is "
             "doubled, to count reads and writes. The two directions of a bidirectional test are "
             "added. `N/A` is not measured.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct nvb_text),
    .starts = PATTERNS("nvbandwidth Version:"),
    .marks = PATTERNS("Invalid value when checking the pattern",
                      "Process %u (%*): device %u:", DESCRIPTIONS),
    .own_failures = PATTERNS("[CUDA_ERROR_%*, rank = %u"),
    .claim = claim,
    .lists_devices = true,
    .read = read_line,
    .finish = finish,
};
