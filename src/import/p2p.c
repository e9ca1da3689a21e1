/* NVIDIA's p2pBandwidthLatencyTest sample. Its rows copy to its columns. */
#include "import/matrix.h"

static const struct title {
    const char *pattern, *id;
    double scale;
    bool from_column; /* the row's GPU reads */
} titles[] = {
    {"P2P Connectivity Matrix", NULL, 1, false},
    {"Unidirectional P2P=Disabled Bandwidth", KIND_PEER_BANDWIDTH_STAGED, 1e9, false},
    {"Unidirectional P2P=Enabled Bandwidth (P2P Reads)", "peer.bandwidth@reads", 1e9, true},
    {"Unidirectional P2P=Enabled Bandwidth", KIND_PEER_BANDWIDTH, 1e9, false},
    {"Bidirectional P2P=Disabled Bandwidth", KIND_PEER_DUPLEX_STAGED, 1e9, false},
    {"Bidirectional P2P=Enabled Bandwidth", KIND_PEER_DUPLEX, 1e9, false},
    {"P2P=Disabled Latency Matrix", KIND_PEER_LATENCY_STAGED, 1e-6, false},
    {"P2P=Enabled Latency (P2P Reads)", "peer.latency@reads", 1e-6, true},
    {"P2P=Enabled Latency", KIND_PEER_LATENCY, 1e-6, false},
};

struct p2p_run {
    const struct title *title; /* of the matrix being read, or NULL */
    struct log_matrix matrix;
    double local_rates[MOST_GPUS]; /* the best of each GPU's cells on the diagonal */
    size_t local_counts[MOST_GPUS];
    bool early_layout;
};

static const struct title *title_of(const char *line)
{
    for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
        if (scan(line, titles[i].pattern))
            return &titles[i];
    return NULL;
}

static enum claim claim(const char *line)
{
    return title_of(line) ? CLAIM_LINE : CLAIM_NONE;
}

static void take_cell(struct parser *parser, size_t row, size_t column, double value)
{
    struct p2p_run *state = parser->state;
    const struct title *title = state->title;
    struct log_gpu *of_column = parser_gpu(parser, column), *of_row = parser_gpu(parser, row);
    struct link *link = title->from_column ? parser_link(parser, of_column, of_row)
                                           : parser_link(parser, of_row, of_column);
    if (link && title->id)
        parser_add(parser, &link->measurements, title->id, value * title->scale);
    else if (link)
        link->peer_access = value > 0 ? ANSWER_YES : ANSWER_NO;
    if (row == column && title->scale > 1) {
        state->local_rates[row] = fmax(state->local_rates[row], value * title->scale);
        state->local_counts[row]++;
    }
}

static void end_matrix(struct parser *parser)
{
    struct p2p_run *state = parser->state;
    const struct log_matrix *matrix = &state->matrix;
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->widths[row]; column++)
            take_cell(parser, row, column, matrix->cells[row][column]);
    state->matrix = (struct log_matrix){0};
    state->title = NULL;
}

static void read_line(struct parser *parser, const char *line)
{
    struct p2p_run *state = parser->state;
    const struct title *title = title_of(line);
    size_t number, peer, domain, bus, slot;
    struct span name, answer;
    if (title) {
        end_matrix(parser);
        state->title = title;
        state->early_layout |= scan(line, "Unidirectional P2P=Enabled Bandwidth Matrix");
    } else if (scan(line, "Device: %u, %s, pciBusID: %x, pciDeviceID: %x, pciDomainID: %x", &number,
                    &name, &bus, &slot, &domain)) {
        gpu_set_address(parser_named_gpu(parser, number, name), domain, bus, slot);
    } else if (scan(line, "Device=%u %w Access Peer Device=%u", &number, &answer, &peer)) {
        struct log_gpu *from = parser_gpu(parser, number);
        struct link *link = parser_link(parser, from, parser_gpu(parser, peer));
        if (link)
            link->peer_access = span_is(answer, "CAN") ? ANSWER_YES : ANSWER_NO;
    } else if (scan(line, "CPU 0")) {
        end_matrix(parser);
        parser_leave_out(parser, span_of("the CPU's time to queue a peer copy"));
    } else if (scan(line, "NOTE:") || scan(line, "P2P Cliques")) {
        end_matrix(parser);
    } else if (state->title) {
        matrix_read(parser, &state->matrix, line);
    }
}

static void finish(struct parser *parser)
{
    struct p2p_run *state = parser->state;
    end_matrix(parser);
    for (size_t number = 0; number < MOST_GPUS; number++) {
        struct log_gpu *gpu = state->local_counts[number] ? parser_gpu(parser, number) : NULL;
        if (!gpu)
            continue;
        struct measurement *row = parser_add(parser, &gpu->device->measurements, KIND_MEMORY_MEMCPY,
                                             state->local_rates[number]);
        /*
         * The early layout does not say whether it counts reads and writes or each byte once, and
         * one cell alone may be from before the clock had risen.
         */
        if (state->early_layout || state->local_counts[number] == 1)
            facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    }
}

const struct log_reader p2p_reader = {
    .tool = "p2pBandwidthLatencyTest",
    .about = "`peer.*`, peer access and `memory.memcpy`. `P2P=Disabled` gives the `.staged` ids. "
             "The local copy is the best cell of the diagonals.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct p2p_run),
    .starts = PATTERNS("[P2P (Peer-to-Peer) GPU Bandwidth"),
    .marks = PATTERNS("Device: %u, %*, pciBusID", "Device=%u CAN"),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
