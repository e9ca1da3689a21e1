/*
 * The table of `dcgmi diag`. Version 3 lists GPUs after a result, as in "Fail - GPUs: 0, 1", and
 * version 4 gives each a line.
 */
#include "import/dcgmi.h"

#define CELL_WIDTH 45
#define MESSAGE_MOST_BYTES 1024

struct dcgm_table {
    struct dcgm_run run;
    bool ended;
    enum { IN_RESULTS, IN_INFO, IN_MESSAGE } place;
    const char *message;
    size_t message_gpu;
    bool message_needs_space;
};

struct result_line {
    struct span name; /* empty where it continues the test above */
    enum dcgm_result result;
    const char *gpus; /* "0, 1", or NULL for all */
};

static bool scan_result(const char *line, struct result_line *found)
{
    const char *rest = line;
    for (struct span word; (word = next_word(&rest)).length;) {
        if (text_equal(word.text, "Not Run")) {
            word = span_of(word.text);
            rest += strlen(rest);
        }
        *found =
            (struct result_line){{line, (size_t)(word.text - line)}, dcgm_result_of(word), NULL};
        if (found->result && *word.text <= 'Z' &&
            (!*rest || scan(rest, " - All$") || scan(rest, " - GPU: %r", &found->gpus) ||
             scan(rest, " - GPUs: %r", &found->gpus)))
            return true;
    }
    return false;
}

static void end_message(struct parser *parser, struct dcgm_table *table)
{
    if (table->place == IN_MESSAGE)
        dcgm_add_message(parser, &table->run, table->message_gpu, table->message);
    table->place = IN_RESULTS;
}

/* A piece that is one short of the cell had a space at one of its ends. */
static void continue_message(struct parser *parser, struct dcgm_table *table, const char *piece)
{
    bool spaced = table->message_needs_space || strlen(piece) == CELL_WIDTH - 1;
    if (!table->message || strlen(table->message) < MESSAGE_MOST_BYTES)
        table->message = pool_join(parser->pool, table->message, spaced ? " " : "", piece);
    table->message_needs_space = strlen(piece) < CELL_WIDTH;
}

static void read_result(struct parser *parser, struct dcgm_run *run, struct result_line line)
{
    size_t number;
    if (line.name.length && scan(line.name.text, "GPU%u:", &number)) {
        dcgm_add_result(run, number, line.result);
        return;
    }
    if (line.name.length && scan(line.name.text, "CPU%u:", &number))
        return;

    if (line.name.length)
        dcgm_begin_test(parser, run, line.name);
    if (!line.gpus)
        dcgm_add_result(run, DCGM_ALL, line.result);
    for (const char *list = line.gpus; list && scan(list, "%u%r", &number, &list);
         list += strspn(list, ", "))
        dcgm_add_result(run, number, line.result);
}

/* "Error using CUDA API" may start a line in the middle of a message, and is then no label. */
static bool starts_message(const struct dcgm_table *table, const char *line, size_t *number,
                           const char **text)
{
    if (scan(line, "Warning: GPU%u %r", number, text))
        return true;
    *number = DCGM_ALL;
    *text = line + strcspn(line, " ") + 1;
    return text_starts(line, "Warning ") ||
           (text_starts(line, "Error ") &&
            (table->place != IN_MESSAGE || strlen(line) > CELL_WIDTH));
}

static void read_line(struct parser *parser, const char *line)
{
    struct dcgm_table *table = parser->state;
    struct result_line result;
    struct span version;
    size_t number;
    const char *rest;
    if (scan(line, "+-") || scan(line, "--")) {
        end_message(parser, table);
        table->ended = table->run.test_count && !line[strspn(line, "+-")];
    } else if (table->ended) {
        return;
    } else if (scan(line, "Driver Version Detected %w", &version)) {
        parser->driver_version = parser_quote(parser, version);
    } else if (scan(line, "GPU Device IDs Detected %r", &rest)) {
        dcgm_add_device_ids(&table->run, rest);
    } else if (starts_message(table, line, &number, &rest)) {
        end_message(parser, table);
        *table = (struct dcgm_table){table->run, .place = IN_MESSAGE, .message_gpu = number};
        continue_message(parser, table, rest);
    } else if (scan_result(line, &result)) {
        end_message(parser, table);
        read_result(parser, &table->run, result);
    } else if (text_starts(line, "Info ") || text_starts(line, "Info:")) {
        end_message(parser, table);
        table->place = IN_INFO;
    } else if (table->place == IN_MESSAGE) {
        continue_message(parser, table, line);
    } else if (scan(line, "Error: %*diagnostic")) {
        parser_break_off(parser, line);
    }
}

static void finish(struct parser *parser)
{
    struct dcgm_table *table = parser->state;
    end_message(parser, table);
    dcgm_conclude(parser, &table->run);
}

const struct log_reader dcgmi_table_reader = {
    .tool = "dcgmi diag",
    .about = "Each GPU's results, from the table or `--json`. Only tests that give the GPU work "
             "count as a pass. A failure is judged by its message.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct dcgm_table),
    .starts = PATTERNS("Diagnostic Result$"),
    .marks = PATTERNS("GPU Device IDs Detected", "Driver Version Detected", "----- Deployment -",
                      "+----- Hardware -", "+----- Integration -", "+----- Stress -",
                      "Error: Unable to complete diagnostic", "Error: Diagnostic c"),
    .read = read_line,
    .finish = finish,
};
