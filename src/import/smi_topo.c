/* nvidia-smi topo -m and topo -p2p. Rows name their GPU, and headings may run together. */
#include "import/reader.h"

/* A host with this many GPUs on one bridge and no switch is a virtual machine's invention. */
#define FLAT_FROM_GPUS 5

static const struct topo_cell {
    const char *word, *path;
    enum answer peer_access;
} cells[] = {
    {"X", NULL, ANSWER_UNKNOWN},      {"PIX", "PIX", ANSWER_UNKNOWN},
    {"PXB", "PXB", ANSWER_UNKNOWN},   {"PHB", "PHB", ANSWER_UNKNOWN},
    {"NODE", "NODE", ANSWER_UNKNOWN}, {"SYS", "SYS", ANSWER_UNKNOWN},
    {"SOC", "SYS", ANSWER_UNKNOWN},   {"OK", NULL, ANSWER_YES},
    {"NS", NULL, ANSWER_NO},          {"CNS", NULL, ANSWER_NO},
    {"GNS", NULL, ANSWER_NO},         {"TNS", NULL, ANSWER_NO},
    {"U", NULL, ANSWER_UNKNOWN},
};

static const struct topo_cell nvlink = {"NV", NULL, ANSWER_UNKNOWN};

struct topo_row {
    size_t number;
    const char *words;
};

struct topo_run {
    size_t gpu_count; /* by the heading, or by the highest row */
    struct topo_row *rows;
    size_t row_count;
};

/* NULL if the word is no cell. That of an NVLink has no path, since the word itself is one. */
static const struct topo_cell *cell_of(struct span word)
{
    for (size_t i = 0; i < ARRAY_SIZE(cells); i++)
        if (span_is(word, cells[i].word))
            return &cells[i];
    bool is_nvlink = text_starts(word.text, "NV") && word.length > 2 &&
                     word.length <= strlen("NV999") &&
                     strspn(word.text + 2, DIGITS) == word.length - 2;
    return is_nvlink ? &nvlink : NULL;
}

static bool scan_row(const char *line, struct topo_row *row)
{
    if (!scan(line, "GPU%u %r", &row->number, &row->words))
        return false;
    const char *words = row->words;
    return cell_of(next_word(&words)) != NULL;
}

static bool is_heading(const char *line)
{
    return scan(line, "GPU0 GPU1") || scan(line, "GPU0 %*CPU Affinity");
}

static enum claim claim(const char *line)
{
    struct topo_row row;
    return scan_row(line, &row) ? CLAIM_LINE : is_heading(line) ? CLAIM_START : CLAIM_NONE;
}

/* The cells of a row that is whole have their "X" in the row's own column. */
static bool is_aligned(const struct topo_row *row)
{
    const char *words = row->words;
    const struct topo_cell *cell;
    for (size_t column = 0; (cell = cell_of(next_word(&words))); column++)
        if (text_equal(cell->word, "X"))
            return column == row->number;
    return false;
}

static void read_line(struct parser *parser, const char *line)
{
    struct topo_run *state = parser->state;
    struct topo_row row;
    if (scan_row(line, &row)) {
        if (!is_aligned(&row) || row.number >= MOST_GPUS) {
            parser_reject(parser, "this row of the topology has lost a cell");
            return;
        }
        /* "NV1" at the very end may be what is left of "NV12". */
        const char *last = strrchr(row.words, ' ');
        if (parser->on_last_line && last && text_equal(last, " NV1"))
            row.words = pool_strndup(parser->pool, row.words, (size_t)(last - row.words));
        POOL_PUSH(parser->pool, state->rows, state->row_count, row);
        state->gpu_count = max_size(state->gpu_count, row.number + 1);
    } else if (is_heading(line)) {
        size_t number;
        for (const char *at = line; (at = strstr(at, "GPU")); at++)
            if (at[3] != ' ' && scan(at, "GPU%u", &number) && number < MOST_GPUS)
                state->gpu_count = max_size(state->gpu_count, number + 1);
    }
}

static void add_row(struct parser *parser, const struct topo_row *row, size_t gpu_count)
{
    struct log_gpu *gpu = parser_gpu(parser, row->number);
    const char *words = row->words;
    struct span word;
    const struct topo_cell *cell;
    for (size_t column = 0; (cell = cell_of(word = next_word(&words))); column++) {
        if (column >= gpu_count) {
            parser_leave_out(parser, span_of("the paths to network cards"));
            continue;
        }
        struct link *link = parser_link(parser, gpu, parser_gpu(parser, column));
        if (!link)
            continue;
        if (cell == &nvlink)
            link->path = pool_strndup(parser->pool, word.text, word.length);
        else if (cell->path)
            link->path = cell->path;
        link->peer_access = cell->peer_access;
    }

    /* `word` is the GPU's CPUs, and its NUMA node may follow. */
    double node = span_number(next_word(&words));
    if (node == floor(node))
        gpu_set_number(gpu, FACT_NUMA_NODE, node);
}

static void finish(struct parser *parser)
{
    const struct topo_run *state = parser->state;
    for (size_t number = 0; state->row_count && number < state->gpu_count; number++)
        parser_gpu(parser, number);
    for (size_t i = 0; i < state->row_count; i++)
        add_row(parser, &state->rows[i], state->gpu_count);

    const struct report *run = parser->run.report;
    bool flat = state->gpu_count >= FLAT_FROM_GPUS && run->link_count;
    for (size_t i = 0; i < run->link_count; i++)
        flat &= text_equal(run->links[i]->path, "PHB");
    if (flat)
        parser_note(parser, "Every pair is PHB, which is what a virtual machine shows whatever "
                            "the real wiring is.");
}

const struct log_reader smi_topo_reader = {
    .tool = "nvidia-smi topo",
    .listed_as = "nvidia-smi topo -m",
    .about = "Paths, NUMA nodes and peer access, also from `topo -p2p`. `SOC` is `SYS`.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct topo_run),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
