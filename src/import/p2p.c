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

struct state {
    const struct title *title; /* of the matrix being read, or NULL */
    struct matrix matrix;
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

static void take_cell(struct reading *reading, size_t row, size_t column, double value)
{
    struct state *state = reading->state;
    const struct title *title = state->title;
    struct gpu *of_column = reading_gpu(reading, column), *of_row = reading_gpu(reading, row);
    struct link *link = title->from_column ? reading_link(reading, of_column, of_row)
                                           : reading_link(reading, of_row, of_column);
    if (link && title->id)
        reading_add(reading, &link->measurements, title->id, value * title->scale);
    else if (link)
        link->peer_access = value > 0 ? ANSWER_YES : ANSWER_NO;
    if (row == column && title->scale > 1) {
        state->local_rates[row] = fmax(state->local_rates[row], value * title->scale);
        state->local_counts[row]++;
    }
}

static void end_matrix(struct reading *reading)
{
    struct state *state = reading->state;
    const struct matrix *matrix = &state->matrix;
    for (size_t i = 0; i < matrix->row_count; i++)
        for (size_t column = 0; column < matrix->rows[i].count; column++)
            take_cell(reading, matrix->rows[i].number, column, matrix->rows[i].cells[column]);
    state->matrix = (struct matrix){0};
    state->title = NULL;
}

static void read_line(struct reading *reading, const char *line)
{
    struct state *state = reading->state;
    const struct title *title = title_of(line);
    size_t number, peer, domain, bus, slot;
    struct span name, answer;
    if (title) {
        end_matrix(reading);
        state->title = title;
        state->early_layout |= scan(line, "Unidirectional P2P=Enabled Bandwidth Matrix");
    } else if (scan(line, "Device: %u, %s, pciBusID: %x, pciDeviceID: %x, pciDomainID: %x", &number,
                    &name, &bus, &slot, &domain)) {
        gpu_set_address(reading_named_gpu(reading, number, name), domain, bus, slot);
    } else if (scan(line, "Device=%u %w Access Peer Device=%u", &number, &answer, &peer)) {
        struct gpu *from = reading_gpu(reading, number);
        struct link *link = reading_link(reading, from, reading_gpu(reading, peer));
        if (link)
            link->peer_access = span_is(answer, "CAN") ? ANSWER_YES : ANSWER_NO;
    } else if (scan(line, "CPU 0")) {
        end_matrix(reading);
        reading_leave_out(reading, span_of("the CPU's time to queue a peer copy"));
    } else if (scan(line, "NOTE:") || scan(line, "P2P Cliques")) {
        end_matrix(reading);
    } else if (state->title) {
        matrix_read(reading, &state->matrix, line);
    }
}

static void finish(struct reading *reading)
{
    struct state *state = reading->state;
    end_matrix(reading);
    for (size_t number = 0; number < MOST_GPUS; number++) {
        struct gpu *gpu = state->local_counts[number] ? reading_gpu(reading, number) : NULL;
        if (!gpu)
            continue;
        struct measurement *row = reading_add(reading, &gpu->device->measurements,
                                              KIND_MEMORY_MEMCPY, state->local_rates[number]);
        /*
         * The early layout does not say whether it counts reads and writes or each byte once, and
         * one cell alone may be from before the clock had risen.
         */
        if (state->early_layout || state->local_counts[number] == 1)
            facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
    }
}

const struct reader p2p_reader = {
    .tool = "p2pBandwidthLatencyTest",
    .about = "`peer.*`, peer access and `memory.memcpy`. `P2P=Disabled` gives the `.staged` ids. "
             "The local copy is the best cell of the diagonals.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct state),
    .starts = PATTERNS("[P2P (Peer-to-Peer) GPU Bandwidth"),
    .marks = PATTERNS("Device: %u, %*, pciBusID", "Device=%u CAN"),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
