/* `dcgmi diag --json`. Its keys are sorted, so the one that names the tool comes first. */
#include <jansson.h>

#include "import/dcgmi.h"

static enum claim claim(const char *line)
{
    const char *key = line + strspn(line, "{ ");
    return text_starts(key, "\"DCGM Diagnostic\"") || text_starts(key, "\"DCGM GPU Diagnostic\"")
               ? CLAIM_START
               : CLAIM_NONE;
}

static const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* Warnings are one string in the oldest versions, and later a list of strings or of objects. */
static void read_outcome(struct parser *parser, struct dcgm_run *run, size_t number,
                         const json_t *outcome)
{
    const char *status = string_at(outcome, "status");
    dcgm_add_result(run, number, dcgm_result_of(span_of(status ? status : "")));

    const json_t *warnings = json_object_get(outcome, "warnings");
    for (size_t i = 0; i == 0 || i < json_array_size(warnings); i++) {
        const json_t *one = json_is_array(warnings) ? json_array_get(warnings, i) : warnings;
        const char *text = json_is_string(one) ? json_string_value(one) : string_at(one, "warning");
        if (text && *text)
            dcgm_add_message(parser, run, number, text);
    }
}

static void read_result(struct parser *parser, struct dcgm_run *run, const json_t *result)
{
    const char *group = string_at(result, "entity_group"), *list = string_at(result, "gpu_id");
    const json_t *id = json_object_get(result, group ? "entity_id" : "gpu_id");
    size_t number;
    list = list ? list : string_at(result, "gpu_ids");
    if (group && !text_equal(group, "GPU"))
        return;
    if (!list)
        read_outcome(parser, run, json_is_integer(id) ? (size_t)json_integer_value(id) : DCGM_ALL,
                     result);
    for (size_t i = 0; list && i < MOST_GPUS && scan(list, "%u%r", &number, &list); i++) {
        read_outcome(parser, run, number, result);
        list += strspn(list, ", ");
    }
}

static void read_test(struct parser *parser, struct dcgm_run *run, const json_t *test)
{
    size_t i;
    json_t *result;
    const char *name = string_at(test, "name");
    dcgm_begin_test(parser, run, span_of(name ? name : "a test"));
    read_outcome(parser, run, DCGM_ALL, json_object_get(test, "test_summary"));
    json_array_foreach (json_object_get(test, "results"), i, result)
        read_result(parser, run, result);
}

static void read_devices(struct parser *parser, struct dcgm_run *run, const json_t *root)
{
    size_t i, j;
    json_t *item, *entity;
    json_array_foreach (json_object_get(root, "GPU Device IDs"), i, item)
        if (json_is_string(item))
            dcgm_add_device_ids(run, json_string_value(item));
    json_array_foreach (json_object_get(root, "entity_groups"), i, item) {
        if (!text_equal(string_at(item, "entity_group"), "GPU"))
            continue;
        json_array_foreach (json_object_get(item, "entities"), j, entity) {
            const char *id = string_at(entity, "device_id"),
                       *serial = string_at(entity, "serial_num");
            size_t number = (size_t)json_integer_value(json_object_get(entity, "entity_id"));
            if (id)
                dcgm_add_device_ids(run, id);
            if (serial && known(span_number(span_of(serial))))
                gpu_set_text(parser_gpu(parser, number), FACT_SERIAL, serial);
        }
    }
}

static void read_document(struct parser *parser, struct dcgm_run *run, const json_t *root)
{
    const json_t *metadata = json_object_get(root, "metadata");
    const json_t *body = json_object_get(root, "DCGM Diagnostic");
    body = body ? body : json_object_get(root, "DCGM GPU Diagnostic");
    const char *driver = string_at(metadata ? metadata : root, "Driver Version Detected");
    const char *error = string_at(body, "runtime_error");
    if (driver)
        parser->driver_version = parser_quote(parser, span_of(driver));
    if (error)
        parser_break_off(parser, error);

    size_t i, j;
    json_t *category, *test;
    read_devices(parser, run, root);
    json_array_foreach (json_object_get(body, "test_categories"), i, category)
        json_array_foreach (json_object_get(category, "tests"), j, test)
            read_test(parser, run, test);
    dcgm_conclude(parser, run);
}

static void finish(struct parser *parser)
{
    struct gathered_json *state = parser->state;
    json_t *root = json_loadb(state->text, state->length, JSON_DISABLE_EOF_CHECK, NULL);
    if (root)
        read_document(parser, &(struct dcgm_run){0}, root);
    else
        parser_break_off(parser, "its JSON is damaged or cut short");
    json_decref(root);
}

const struct log_reader dcgmi_json_reader = {
    .tool = "dcgmi diag",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct gathered_json),
    .claim = claim,
    .read = gather_json,
    .finish = finish,
};
