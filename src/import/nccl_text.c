/* The table of nccl-tests and rccl-tests, in every layout since 2017, with NCCL's log among it. */
#include <ctype.h>

#include "import/nccl.h"

#define MOST_CELLS 17 /* a root, and two placements with their figures for each iteration */
#define MOST_FAILURES_QUOTED 4
#define FAILURES                                                                                   \
    "%w Test NCCL failure", "%w Test CUDA failure", "%w Test HIP failure", "%w Test timeout"

struct cell {
    double value;    /* UNKNOWN for "N/A", and where a line of the log runs into it */
    bool scientific; /* as the old column of rounding errors is */
    bool starred;    /* rccl-tests marks an error that is too large */
};

struct nccl_text {
    struct nccl_run run;
    struct nccl_row row; /* being read; the log may break it over several lines */
    struct cell cells[MOST_CELLS];
    size_t cell_count;
    enum answer has_root, counts_wrong;
    double last_bytes, most_bytes, step_factor, step_bytes;
    size_t failure_count;
    const char *warning; /* NCCL's first */
    bool has_settings, has_table, ended;
};

static const char *uncommented(const char *line)
{
    return line + strspn(line, "# ");
}

static bool scan_row(const char *line, double *bytes, struct span *type, const char **rest)
{
    double count;
    return isdigit((unsigned char)*line) && scan(line, "%n %n %w%r", bytes, &count, type, rest) &&
           scan_any(type->text, PATTERNS("float", "half ", "double ", "int", "uint", "char ",
                                         "bfloat16 ", "f8e", "fp8_", "bf8"));
}

static enum claim claim(const char *line)
{
    double bytes;
    struct span type;
    const char *rest;
    if (scan_row(line, &bytes, &type, &rest))
        return scan_any(rest, PATTERNS(" %w %n %n %n %n", " %n %n %n %n")) ? CLAIM_LINE
                                                                           : CLAIM_NONE;
    if (strchr("#nsCRO", *line))
        return scan_any(uncommented(line),
                        PATTERNS("nccl-tests version", "nccl-tests between %w and",
                                 "Collective test starting:", "nThread %u nGpus",
                                 "nThread: %u nGpus", "Rank %u %* device %u [", "size count type",
                                 "Out of bounds values :", FAILURES))
                   ? CLAIM_LINE
                   : CLAIM_NONE;
    return strstr(line, ": Test ") && scan_any(line, PATTERNS(FAILURES)) ? CLAIM_LINE : CLAIM_NONE;
}

static void end_row(struct parser *parser)
{
    struct nccl_text *state = parser->state;
    const struct cell *cells = state->cells;
    size_t count = state->cell_count;
    if (!state->row.type)
        return;
    if (count && (cells->value <= 0 || state->has_root == ANSWER_YES ||
                  (state->has_root == ANSWER_UNKNOWN && count % 4 == 1))) {
        state->row.has_root = cells++->value >= 0;
        count--;
    }

    size_t width = count >= 16 ? 8 : 4;
    for (size_t half = 0; half < 2 && half * width + 4 <= count; half++) {
        const struct cell *at = cells + half * width, *check = at + 3;
        nccl_add_placement(&state->row, at[0].value, at[1].value, at[2].value);
        state->row.checked[half] = known(check->value);
        if (check->starred)
            state->run.wrong_values++;
        else if (check->value >= 1 && state->counts_wrong != ANSWER_NO &&
                 (state->counts_wrong == ANSWER_YES || !check->scientific))
            state->run.wrong_values += check->value;
    }
    if (count >= 4)
        state->last_bytes = state->row.bytes;
    nccl_add_row(parser, &state->run, state->row);
    state->row = (struct nccl_row){0};
    state->cell_count = 0;
}

/* mpirun repeats its tag, such as "[1,0]<stdout>:", for each piece of a row. */
static void read_cells(struct nccl_text *state, const char *words)
{
    for (struct span word; state->cell_count < MOST_CELLS && (word = next_word(&words)).length;) {
        bool in_log = scan(words, " [%u] NCCL ", &(size_t){0}) || span_is(word, "NCCL");
        struct span figure = {word.text, strcspn(word.text, " [*")};
        double value = in_log ? UNKNOWN : span_number(figure);
        if (in_log && text_starts(word.text, "-1"))
            value = -1;
        else if (in_log ? !state->cell_count || !scan_any(word.text, PATTERNS("%u", "N/A"))
                        : !known(value) && !span_is(figure, "N/A") && !span_is(figure, "inf"))
            return;
        state->cells[state->cell_count++] =
            (struct cell){value, memchr(figure.text, 'e', figure.length) != NULL,
                          word.text[figure.length] == '*'};
        if (in_log)
            return;
    }
}

static void begin_row(struct parser *parser, double bytes, struct span type, const char *rest)
{
    struct nccl_text *state = parser->state;
    end_row(parser);
    state->has_table = true;
    state->row = (struct nccl_row){.bytes = bytes, .type = parser_quote(parser, type)};
    if (rest[0] && islower((unsigned char)rest[1]))
        state->row.reduction = parser_quote(parser, next_word(&rest));
    read_cells(state, rest);
}

static void end_run(struct parser *parser)
{
    struct nccl_text *state = parser->state;
    struct nccl_run *run = &state->run;
    end_row(parser);
    double next_bytes = state->last_bytes * fmax(state->step_factor, 1) + state->step_bytes;
    if (!run->failure && !parser->fatal_error && !state->ended && state->has_settings &&
        run->row_count && next_bytes <= state->most_bytes)
        run->failure = "the text ends there, as that of a run that hangs does";
    if (state->failure_count > MOST_FAILURES_QUOTED)
        run->failure = pool_printf(parser->pool, "%s; and %zu more", run->failure,
                                   state->failure_count - MOST_FAILURES_QUOTED);
    if (state->warning && (run->failure || !run->row_count))
        run->failure = pool_join(parser->pool, run->failure, "; ", state->warning);
    nccl_conclude(parser, run);
    *state = (struct nccl_text){0};
}

static void read_failure(struct parser *parser, const char *line)
{
    struct nccl_text *state = parser->state;
    struct span host, message = span_of("Test timeout");
    if (!scan(line, "%s: Test ", &host))
        host = span_of("a rank");
    if (strchr(line, '\''))
        message = (struct span){strchr(line, '\'') + 1, strcspn(strchr(line, '\'') + 1, "'(/")};
    const char *said = pool_printf(parser->pool, "%s says \"%s\"", parser_quote(parser, host),
                                   parser_quote(parser, message));
    if (state->run.failure && strstr(state->run.failure, said))
        return;
    if (state->failure_count++ < MOST_FAILURES_QUOTED)
        state->run.failure = pool_join(parser->pool, state->run.failure, "; ", said);
}

static void read_log(struct parser *parser, const char *message)
{
    struct nccl_text *state = parser->state;
    struct nccl_run *run = &state->run;
    struct span name;
    double megabits;
    const char *speed = strstr(message, " speed=");
    if (scan(message, "NCCL INFO Using network %s", &name)) {
        if (!text_equal(run->network, NETWORK_SOCKETS))
            run->network = parser_quote(parser, name);
    } else if (scan(message, "NCCL INFO NET/IB : Using [")) {
        double ports = 0;
        for (struct span word; (word = next_word(&message)).length;)
            ports += scan(word.text, "[%u]", &(size_t){0});
        run->ports = fmax(run->ports, ports);
    } else if (speed && scan(message, "NCCL INFO NET/IB") && scan(speed, " speed=%n", &megabits) &&
               megabits > 0) {
        run->port_rate = fmin(run->port_rate > 0 ? run->port_rate : INFINITY, megabits * 1e6 / 8);
    } else if (!state->warning && scan(message, "NCCL WARN")) {
        state->warning = parser_quote(parser, span_of(message));
    }
}

static bool read_rank(struct parser *parser, const char *text)
{
    struct nccl_text *state = parser->state;
    struct span host, address, name;
    size_t rank, group, device;
    const char *place = strstr(text, " on ");
    if (!place || !scan(text, "Rank %u", &rank) ||
        !scan(place, " on %w device %u [%s] %s", &host, &device, &address, &name))
        return false;
    if (state->has_table || (rank == 0 && state->run.rank_count))
        end_run(parser);
    state->run.split |= scan(text, "Rank %u Group %u", &rank, &group) && group > 0;
    state->run.ranks_announced = max_size(state->run.ranks_announced, rank + 1);
    nccl_add_rank(parser, &state->run, host, device, address, name);
    return true;
}

static void read_settings(struct nccl_text *state, const char *text)
{
    double step = 0;
    state->has_settings = true;
    if (!scan(text, "*maxBytes %n step: %n", &state->most_bytes, &step))
        (void)scan(text, "*maxBytes: %n step: %n", &state->most_bytes, &step);
    *(strstr(text, "(factor)") ? &state->step_factor : &state->step_bytes) = step;
}

/* Which of these lines comes first depends on the version, so none of them alone starts a run. */
static bool read_preamble(struct parser *parser, const char *text)
{
    struct nccl_text *state = parser->state;
    struct span first, second;
    bool pair = scan(text, "nccl-tests between %w and %w", &first, &second);
    bool named = scan(text, "Collective test starting: %w", &first);
    if (!pair && !named && !scan(text, "nThread"))
        return false;
    if (pair || state->has_table || state->run.rank_count || state->has_settings)
        end_run(parser);
    if (pair) {
        state->run.slurm_pair[0] = parser_quote(parser, first);
        state->run.slurm_pair[1] = parser_quote(parser, second);
    } else if (named) {
        state->run.program = parser_quote(parser, first);
    } else {
        read_settings(state, text);
    }
    return true;
}

static void read_line(struct parser *parser, const char *line)
{
    struct nccl_text *state = parser->state;
    const char *text = uncommented(line), *rest, *message = strstr(line, "NCCL ");
    struct span type;
    double number;
    if (scan_row(line, &number, &type, &rest)) {
        if (state->ended)
            end_run(parser);
        begin_row(parser, number, type, rest);
    } else if (scan_any(line, PATTERNS(FAILURES, "Test NCCL failure", "Test CUDA failure"))) {
        read_failure(parser, line);
    } else if (scan(text, "size count type") || scan(text, "bytes N type")) {
        if (state->has_table)
            end_run(parser);
        state->has_root = strstr(text, " root ") ? ANSWER_YES : ANSWER_NO;
        state->counts_wrong =
            strstr(text, " error") || strstr(text, " res") ? ANSWER_NO : ANSWER_YES;
    } else if (scan(text, "Out of bounds values : %n", &number)) {
        end_row(parser);
        state->run.wrong_values = fmax(state->run.wrong_values, number);
        state->ended = state->has_table = true;
    } else if (scan(text, "Avg bus bandwidth")) {
        state->ended = true;
    } else if (!read_preamble(parser, text) && !read_rank(parser, text) && state->row.type &&
               state->cell_count < 8 && !scan(line, "%w [%u] NCCL ", &type, &(size_t){0})) {
        read_cells(state, line);
    }
    if (message)
        read_log(parser, message);
}

const struct log_reader nccl_text_reader = {
    .tool = "nccl-tests",
    .about = "`collective.bandwidth`: the bus bandwidth at the largest size, from text or JSON, "
             "and from rccl-tests too. Each rank's GPU goes to its host. `NCCL_DEBUG=INFO` shows "
             "the network.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct nccl_text),
    .claim = claim,
    .read = read_line,
    .finish = end_run,
};
