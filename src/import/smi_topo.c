/*
 * The matrices of nvidia-smi topo -m and topo -p2p. Rows name their GPU, and headings may be fused.
 */
#include "import/reader.h"

/* A host with this many GPUs on one bridge and no switch is a virtual machine's invention. */
#define FLAT_FROM_GPUS 5

static const struct cell {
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

struct row {
    size_t number;
    const char *words;
};

struct state {
    size_t gpu_count; /* by the heading, or by the highest row */
    struct row *rows;
    size_t row_count;
};

static bool read_cell(struct span word, struct cell *cell)
{
    for (size_t i = 0; i < ARRAY_SIZE(cells); i++) {
        if (span_is(word, cells[i].word)) {
            *cell = cells[i];
            return true;
        }
    }
    *cell = (struct cell){"NV", NULL, ANSWER_UNKNOWN};
    return text_starts(word.text, "NV") && word.length > 2 && word.length <= strlen("NV999") &&
           strspn(word.text + 2, "0123456789") == word.length - 2;
}

static bool scan_row(const char *line, struct row *row)
{
    struct cell cell;
    if (!scan(line, "GPU%u %r", &row->number, &row->words))
        return false;
    const char *words = row->words;
    return read_cell(next_word(&words), &cell);
}

static bool is_heading(const char *line)
{
    return scan(line, "GPU0 GPU1") || scan(line, "GPU0 %*CPU Affinity");
}

static enum claim claim(const char *line)
{
    struct row row;
    return scan_row(line, &row) ? CLAIM_LINE : is_heading(line) ? CLAIM_START : CLAIM_NONE;
}

/* The cells of a row that is whole have their "X" in the row's own column. */
static bool is_aligned(const struct row *row)
{
    const char *words = row->words;
    struct cell cell;
    for (size_t column = 0; read_cell(next_word(&words), &cell); column++)
        if (text_equal(cell.word, "X"))
            return column == row->number;
    return false;
}

static void read_line(struct reading *reading, const char *line)
{
    struct state *state = reading->state;
    struct row row;
    if (scan_row(line, &row)) {
        if (!is_aligned(&row) || row.number >= MOST_GPUS) {
            reading_reject(reading, "this row of the topology has lost a cell");
            return;
        }
        /* "NV1" at the very end may be what is left of "NV12". */
        const char *last = strrchr(row.words, ' ');
        if (reading->on_last_line && last && text_equal(last, " NV1"))
            row.words = pool_strndup(reading->pool, row.words, (size_t)(last - row.words));
        POOL_PUSH(reading->pool, state->rows, state->row_count, row);
        state->gpu_count = max_size(state->gpu_count, row.number + 1);
    } else if (is_heading(line)) {
        size_t number;
        for (const char *at = line; (at = strstr(at, "GPU")); at++)
            if (at[3] != ' ' && scan(at, "GPU%u", &number) && number < MOST_GPUS)
                state->gpu_count = max_size(state->gpu_count, number + 1);
    }
}

static void add_row(struct reading *reading, const struct row *row, size_t gpu_count)
{
    struct gpu *gpu = reading_gpu(reading, row->number);
    const char *words = row->words;
    struct span word;
    struct cell cell;
    for (size_t column = 0; read_cell(word = next_word(&words), &cell); column++) {
        if (column >= gpu_count) {
            reading_leave_out(reading, span_of("the paths to network cards"));
            continue;
        }
        struct link *link = reading_link(reading, gpu, reading_gpu(reading, column));
        if (!link)
            continue;
        if (text_equal(cell.word, "NV"))
            link->path = pool_strndup(reading->pool, word.text, word.length);
        else if (cell.path)
            link->path = cell.path;
        link->peer_access = cell.peer_access;
    }

    /* `word` is the GPU's CPUs, and its NUMA node may follow. */
    double node = span_number(next_word(&words));
    if (node == floor(node))
        gpu_set_number(gpu, FACT_NUMA_NODE, node);
}

static void finish(struct reading *reading)
{
    const struct state *state = reading->state;
    for (size_t number = 0; state->row_count && number < state->gpu_count; number++)
        reading_gpu(reading, number);
    for (size_t i = 0; i < state->row_count; i++)
        add_row(reading, &state->rows[i], state->gpu_count);

    const struct report *run = reading->run.report;
    bool flat = state->gpu_count >= FLAT_FROM_GPUS && run->link_count;
    for (size_t i = 0; i < run->link_count; i++)
        flat &= text_equal(run->links[i]->path, "PHB");
    if (flat)
        reading_note(reading, "Every pair is PHB, which is what a virtual machine shows whatever "
                              "the real wiring is.");
}

const struct reader smi_topo_reader = {
    .tool = "nvidia-smi topo",
    .listed_as = "nvidia-smi topo -m",
    .about = "Paths, NUMA nodes and peer access, also from `topo -p2p`. `SOC` is `SYS`.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct state),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
