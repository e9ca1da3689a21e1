/* What nccl-tests writes with -J. Its `env`, which may hold secrets, is never read. */
#include <jansson.h>

#include "import/nccl.h"

/* The tool writes one line. A program that indents it gives each key a line. */
static enum claim claim(const char *line)
{
    if (*line == '{' && strstr(line, "\"start_time\"") && strstr(line, "\"args\""))
        return scan(line, "{ \"version\" : %u , \"start_time\"", &(size_t){0}) ? CLAIM_START
                                                                               : CLAIM_NONE;
    return text_starts(line, "\"nccl_version\"") ? CLAIM_START : CLAIM_NONE;
}

static struct span text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return span_of(text ? text : "");
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : UNKNOWN;
}

static size_t count_at(const json_t *object, const char *key)
{
    return (size_t)fmin(fmax(number_at(object, key), 0), MOST_RANKS);
}

static void read_result(struct parser *parser, struct nccl_run *run, const json_t *result)
{
    static const char *const placements[] = {"out_of_place", "in_place"};
    struct span root = text_at(result, "root");
    struct nccl_row row = {.bytes = number_at(result, "size"),
                           .type = parser_quote(parser, text_at(result, "type")),
                           .reduction = parser_quote(parser, text_at(result, "redop")),
                           .has_root = root.length && !strchr(root.text, '-')};
    for (size_t i = 0; i < ARRAY_SIZE(placements); i++) {
        const json_t *half = json_object_get(result, placements[i]);
        nccl_add_placement(&row, known_or(number_at(half, "time"), number_at(half, "cpu_time")),
                           number_at(half, "alg_bw"), number_at(half, "bus_bw"));
        row.checked[i] = known(number_at(half, "nwrong"));
        run->wrong_values += fmax(number_at(half, "nwrong"), 0);
    }
    nccl_add_row(parser, run, row);
}

static void read_document(struct parser *parser, const json_t *root)
{
    struct nccl_run run = {0};
    const json_t *config = json_object_get(root, "config");
    const json_t *bounds = json_object_get(root, "out_of_bounds");
    const char *program = json_string_value(json_array_get(json_object_get(root, "args"), 0));
    if (program)
        run.program = parser_quote(parser, span_of(basename(program)));

    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(config, "devices"), i, item) {
        if (text_at(item, "hostname").length)
            nccl_add_rank(parser, &run, text_at(item, "hostname"), count_at(item, "device"),
                          text_at(item, "device_hex"), text_at(item, "device_info"));
        run.split |= count_at(item, "group") > 0;
    }
    /* It lists only the first GPU of each process. */
    run.ranks_announced = run.rank_count * count_at(config, "nthreads") * count_at(config, "ngpus");
    json_array_foreach (json_object_get(root, "results"), i, item)
        read_result(parser, &run, item);

    run.wrong_values = fmax(run.wrong_values, number_at(bounds, "count"));
    if (!bounds)
        run.failure = "its JSON has no conclusion";
    nccl_conclude(parser, &run);
}

static void finish(struct parser *parser)
{
    const struct gathered_json *state = parser->state;
    for (size_t at = 0; at < state->length && state->text[at] == '{';) {
        json_error_t error;
        json_t *root =
            json_loadb(state->text + at, state->length - at, JSON_DISABLE_EOF_CHECK, &error);
        if (!root) {
            parser_break_off(parser, "its JSON is damaged or cut short");
            return;
        }
        read_document(parser, root);
        json_decref(root);
        at += (size_t)error.position; /* files that are joined have no line break between them */
    }
}

const struct log_reader nccl_json_reader = {
    .tool = "nccl-tests",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct gathered_json),
    .claim = claim,
    .read = gather_json,
    .finish = finish,
};
