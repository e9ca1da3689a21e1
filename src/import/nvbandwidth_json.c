/* nvbandwidth --json, which may stand among other text, quoted or cut short like any paste. */
#include <jansson.h>

#include "import/nvbandwidth.h"

/* Within {"nvbandwidth": {"testcases": [, where a text that is cut short can be closed. */
#define LIST_DEPTH 3
#define CLOSING "]}}"

struct nvb_json {
    char *text;
    size_t length;
    size_t depth, whole_tests_length;
    bool in_string, escaped, done;
};

static const char *key_in(const char *line)
{
    const char *key = line + strspn(line, "{ ");
    return text_starts(key, "\"nvbandwidth\"") ? key : NULL;
}

static enum claim claim(const char *line)
{
    return key_in(line) ? CLAIM_START : CLAIM_NONE;
}

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void read_test(struct parser *parser, const json_t *test)
{
    struct span name = span_of(text_at(test, "name"));
    const char *error = text_at(test, "error");
    if (*error && !nvbandwidth_check_failed(parser, name, error + strspn(error, " ")))
        parser_break_off(parser, error);
    if (!*error && scan(text_at(test, "status"), "Error"))
        parser_break_off(parser, pool_printf(parser->pool, "%s ended in an error", name.text));

    /* A test with three matrices lists all their rows together, and describes the last. */
    const json_t *rows = json_object_get(test, "bandwidth_matrix");
    size_t columns = json_array_size(json_array_get(rows, 0));
    struct log_matrix matrix = {.columns = min_size(columns, MOST_GPUS)};
    parser->run.omissions.unread += columns > MOST_GPUS;
    matrix.rows = min_size(json_array_size(rows), matrix.columns);
    for (size_t row = 0; row < matrix.rows; row++) {
        const json_t *cells = json_array_get(rows, json_array_size(rows) - matrix.rows + row);
        matrix.widths[row] = min_size(json_array_size(cells), matrix.columns);
        for (size_t column = 0; column < matrix.widths[row]; column++) {
            const json_t *cell = json_array_get(cells, column);
            matrix.cells[row][column] = json_is_string(cell)
                                            ? span_number(span_of(json_string_value(cell)))
                                        : json_is_number(cell) ? json_number_value(cell)
                                                               : UNKNOWN;
        }
    }
    if (matrix.rows)
        nvbandwidth_add_result(parser, name, text_at(test, "bandwidth_description"), &matrix);
}

static void read_document(struct parser *parser, const json_t *document)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(document, "GPU Device list"), i, item)
        if (json_is_string(item))
            nvbandwidth_add_device(parser, json_string_value(item));
    json_array_foreach (json_object_get(document, "testcases"), i, item)
        read_test(parser, item);

    const char *driver = text_at(document, "Driver Version"), *error = text_at(document, "error");
    if (*driver)
        parser->driver_version = parser_quote(parser, span_of(driver));
    const char *check = strstr(error, "Invalid value");
    if (*error && !(check && nvbandwidth_check_failed(parser, span_of(""), check)))
        parser_break_off(parser, error);
    nvbandwidth_conclude(parser);
}

static void parse(struct parser *parser)
{
    struct nvb_json *state = parser->state;
    json_error_t error;
    json_t *root = json_loadb(state->text, state->length, 0, &error);
    if (root)
        read_document(parser, json_object_get(root, "nvbandwidth"));
    else
        parser_reject(parser, "nvbandwidth's JSON, which ends here, is damaged: %s",
                      parser_quote(parser, span_of(error.text)));
    json_decref(root);
    state->done = true;
}

static void take(struct parser *parser, char c)
{
    struct nvb_json *state = parser->state;
    POOL_PUSH(parser->pool, state->text, state->length, c);
    if (state->in_string) {
        state->in_string = state->escaped || c != '"';
        state->escaped = !state->escaped && c == '\\';
    } else if (c == '"') {
        state->in_string = true;
    } else if (c == '{' || c == '[') {
        state->depth++;
    } else if (c == '}' || c == ']') {
        if (--state->depth == LIST_DEPTH)
            state->whole_tests_length = state->length;
        else if (state->depth == 0)
            parse(parser);
    }
}

static void read_line(struct parser *parser, const char *line)
{
    struct nvb_json *state = parser->state;
    if (!state->length) { /* the opening brace may have been on the line before */
        take(parser, '{');
        line = key_in(line);
    }
    for (; line && *line && !state->done; line++)
        take(parser, *line);
}

static void finish(struct parser *parser)
{
    struct nvb_json *state = parser->state;
    if (state->done)
        return;
    if (!state->whole_tests_length) {
        parser_reject(parser, "nvbandwidth's JSON is cut short before its first result");
        return;
    }

    parser_note(parser, "nvbandwidth's JSON is cut short. Its whole tests were read.");
    state->length = state->whole_tests_length;
    for (const char *c = CLOSING; *c; c++)
        POOL_PUSH(parser->pool, state->text, state->length, *c);
    parse(parser);
}

const struct log_reader nvbandwidth_json_reader = {
    .tool = "nvbandwidth",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct nvb_json),
    .claim = claim,
    .read = read_line,
    .finish = finish,
};
