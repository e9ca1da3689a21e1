/*
 * rocm-bandwidth-test. It numbers CPUs and GPUs together, and its rows copy to its columns. A GB is
 * 10^9 bytes, and a copy within a device or both ways is counted twice.
 */
#include "import/amd.h"
#include "import/matrix.h"

enum rocm_table { NO_TABLE, ACCESS, ONE_WAY, BOTH_WAYS, VALIDATION };

static const struct {
    const char *pattern;
    enum rocm_table table;
} titles[] = {
    {"Device Access$", ACCESS},
    {"Inter-Device Access$", ACCESS},
    {"Device Numa Distance", NO_TABLE},
    {"Inter-Device ", NO_TABLE},
    {"Unidirectional %*bandwidth GB/s", ONE_WAY},
    {"Bidirectional %*bandwidth GB/s", BOTH_WAYS},
    {"Bdirectional %*bandwidth GB/s", BOTH_WAYS},
    {"Data Path Validation", VALIDATION},
};

struct rocm_agent {
    bool is_cpu;
    struct log_gpu *gpu;
};

struct rocm_run {
    struct rocm_agent agents[MOST_GPUS];
    enum rocm_table table;
    struct log_matrix matrix;

    /* A test of one pair gives a table of sizes, of which the last counts. */
    bool by_size;
    size_t source, target;
    double bytes, rate;
};

static void add_agent(struct parser *parser, size_t number, const char *text)
{
    struct rocm_agent *agent = &((struct rocm_run *)parser->state)->agents[number];
    const char *last = strrchr(text, ',');
    size_t bus, slot;
    bool addressed = last && scan(last, ", %x:%x.", &bus, &slot);
    agent->is_cpu = !addressed &&
                    scan_any(text, PATTERNS("Intel", "%*CPU", "%*Processor", "%*EPYC", "%*Ryzen"));
    if (agent->is_cpu || agent->gpu)
        return;
    agent->gpu = amd_gpu(parser, parser->run.count);
    amd_set_name(agent->gpu, (struct span){text, strcspn(text, ",")});
    if (addressed)
        gpu_set_address(agent->gpu, 0, bus, slot);
}

/* With several CPUs, the one nearest to the GPU shows what its link can do. */
static void add_best(struct parser *parser, struct measurements *rows, const char *id, double rate)
{
    const struct rocm_run *run = parser->state;
    struct measurement *row = measurements_find(rows, id);
    if (row && !(rate > row->value))
        return;
    if (row)
        row_set_figure(row, rate);
    else
        row = parser_add(parser, rows, id, rate);
    if (run->by_size)
        facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, run->bytes, NULL);
    /* The copy engines of AMD's larger GPUs cannot fill their memory's bus. */
    if (text_equal(id, KIND_MEMORY_MEMCPY))
        facts_set_flag(&row->conditions, CONDITION_LOWER_BOUND, true, NULL);
}

static void take_cell(struct parser *parser, struct rocm_agent from, struct rocm_agent to,
                      double cell)
{
    enum rocm_table table = ((struct rocm_run *)parser->state)->table;
    if (!known(cell))
        return;
    struct link *link = parser_link(parser, from.gpu, to.gpu);
    double rate = cell * 1e9;
    bool both = table == BOTH_WAYS;
    if (table == ACCESS) {
        if (link)
            link->peer_access = cell > 0 ? ANSWER_YES : ANSWER_NO;
    } else if (link) {
        add_best(parser, &link->measurements, both ? KIND_PEER_DUPLEX : KIND_PEER_BANDWIDTH, rate);
    } else if (from.is_cpu && to.gpu) {
        add_best(parser, &to.gpu->device->measurements,
                 both ? KIND_TRANSFER_DUPLEX_PINNED : KIND_TRANSFER_H2D_PINNED, rate);
    } else if (from.gpu && to.is_cpu) {
        add_best(parser, &from.gpu->device->measurements,
                 both ? KIND_TRANSFER_DUPLEX_PINNED : KIND_TRANSFER_D2H_PINNED, rate);
    } else if (from.gpu && to.gpu && !both) {
        add_best(parser, &from.gpu->device->measurements, KIND_MEMORY_MEMCPY, rate);
    }
}

static bool is_whole(const struct rocm_run *run)
{
    const struct log_matrix *matrix = &run->matrix;
    size_t agent_count = 0, row_count = 0;
    for (size_t i = 0; i < MOST_GPUS; i++) {
        agent_count += run->agents[i].is_cpu || run->agents[i].gpu;
        row_count += matrix->widths[i] > 0;
    }
    return row_count && row_count >= agent_count && matrix->widths[matrix->rows - 1] >= agent_count;
}

static void end_table(struct parser *parser)
{
    struct rocm_run *run = parser->state;
    const struct log_matrix *matrix = &run->matrix;
    if (matrix->rows && !parser->run.count)
        parser_reject(parser,
                      "the list that tells rocm-bandwidth-test's CPUs from its GPUs is missing");

    /* A table that is cut short may lack the nearest CPU. */
    bool whole = is_whole(run);
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->widths[row]; column++)
            if (whole || !(run->agents[row].is_cpu || run->agents[column].is_cpu))
                take_cell(parser, run->agents[row], run->agents[column],
                          matrix->cells[row][column]);
    if (run->rate > 0 && run->table != NO_TABLE)
        take_cell(parser, run->agents[run->source], run->agents[run->target], run->rate);
    run->matrix = (struct log_matrix){0};
    run->table = NO_TABLE;
    run->by_size = false;
    run->rate = 0;
}

static void read_by_size(struct parser *parser, struct rocm_run *run, const char *line)
{
    struct span end, type;
    size_t number;
    double size, unused, peak;
    if (scan(line + strspn(line, "= "), "%w Device Id: %u %* Type: %w", &end, &number, &type) &&
        number < MOST_GPUS) {
        *(span_is(end, "Src") ? &run->source : &run->target) = number;
        run->agents[number].is_cpu = span_is(type, "Cpu");
        if (!run->agents[number].is_cpu && !run->agents[number].gpu)
            run->agents[number].gpu = amd_gpu(parser, NO_NUMBER);
    } else if (scan(line, "%n %w %n %n %n %n$", &size, &type, &unused, &unused, &unused, &peak) &&
               !parser_cut_short(parser, strrchr(line, ' ') + 1)) {
        run->bytes = size * (span_is(type, "MB") ? MIB : span_is(type, "KB") ? 1024 : 1);
        run->rate = peak;
    }
}

static void read_line(struct parser *parser, const char *line)
{
    struct rocm_run *run = parser->state;
    size_t number;
    const char *rest;
    for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
        if (scan(line, titles[i].pattern)) {
            end_table(parser);
            run->table = titles[i].table;
            return;
        }
    }
    if (scan(line, "Device: %u, %r", &number, &rest) && number < MOST_GPUS) {
        add_agent(parser, number, rest);
    } else if (scan(line, "=%*Benchmark Result")) {
        end_table(parser);
        run->table = strstr(line, "Bidirectional") ? BOTH_WAYS : ONE_WAY;
        run->by_size = true;
    } else if (run->by_size) {
        read_by_size(parser, run, line);
    } else if (run->table == VALIDATION) {
        if (scan(line, "%u %*FAIL", &number))
            parser_fail(parser, (struct incident){.kind = INCIDENT_WRONG_RESULTS,
                                                  .subject = "A copy of rocm-bandwidth-test",
                                                  .seen = "Its table of validation says FAIL."});
    } else if (run->table != NO_TABLE) {
        matrix_read(parser, &run->matrix, line);
    }
}

const struct log_reader rocm_bandwidth_reader = {
    .tool = "rocm-bandwidth-test",
    .about = "`transfer.*` from the nearest CPU, `peer.*`, peer access, and `memory.memcpy` as a "
             "lower bound.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct rocm_run),
    .starts = PATTERNS("RocmBandwidthTest Version"),
    .marks = PATTERNS("Device: %u, Intel", "Device: %u, AMD ", "Unidirectional copy %*GB/s",
                      "====%* Benchmark Result ===="),
    .read = read_line,
    .finish = end_table,
};
