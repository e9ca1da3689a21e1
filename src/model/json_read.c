#include "model/json.h"

#include <jansson.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define LIKELY_WITHIN_BYTES 4096
#define DEEPEST_NODE 64

struct reader {
    struct pool *pool;
    struct error *error;
};

static void *decode_record(struct reader *reader, const struct record *record, json_t *value);
static bool decode_member(struct reader *reader, const struct member *member, void *object,
                          json_t *value);

static bool expected(struct reader *reader, const char *what)
{
    return fail(reader->error, ERROR_INPUT, "expected %s", what);
}

static bool decode_fact(struct reader *reader, struct facts *facts, const char *id,
                        const json_t *value, const char *source)
{
    if (!value || json_is_null(value))
        return true;

    struct fact fact = {.id = pool_strdup(reader->pool, id),
                        .number = UNKNOWN,
                        .source = pool_strdup(reader->pool, source)};
    if (json_is_string(value)) {
        fact.type = FACT_IS_TEXT;
        fact.text = pool_strdup(reader->pool, json_string_value(value));
    } else if (json_is_boolean(value)) {
        fact.type = FACT_IS_FLAG;
        fact.number = json_is_true(value);
    } else if (json_is_number(value)) {
        fact.number = json_number_value(value);
    } else {
        expected(reader, "a number, a string, true or false");
        return fail_within(reader->error, "%s", id);
    }
    POOL_PUSH(reader->pool, facts->items, facts->count, fact);
    return true;
}

static bool decode_facts(struct reader *reader, struct facts *facts, json_t *object,
                         bool with_sources)
{
    if (!json_is_object(object))
        return expected(reader, "an object");

    const char *id;
    json_t *value;
    json_object_foreach (object, id, value) {
        const char *source = NULL;
        if (with_sources && !json_is_null(value)) {
            if (!json_is_object(value))
                return fail(reader->error, ERROR_INPUT, "%s: expected a value and its source", id);
            source = json_string_value(json_object_get(value, "source"));
            value = json_object_get(value, "value");
        }
        if (!decode_fact(reader, facts, id, value, source))
            return false;
    }
    return true;
}

static bool decode_map(struct reader *reader, const struct member *member, void *object,
                       json_t *map)
{
    if (!json_is_object(map))
        return expected(reader, "an object");

    const char *id;
    json_t *value;
    json_object_foreach (map, id, value) {
        if (json_is_null(value))
            continue;
        void *item = decode_record(reader, member->record, value);
        if (!item)
            return fail_within(reader->error, "%s", id);
        *record_id(member->record, item) = pool_strdup(reader->pool, id);
        *(void **)member_add_slot(member, object, reader->pool) = item;
    }
    return true;
}

static bool decode_array(struct reader *reader, const struct member *member, void *object,
                         const json_t *array)
{
    if (!json_is_array(array))
        return expected(reader, "an array");
    struct member item = member_in_slot(member);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!decode_member(reader, &item, member_add_slot(member, object, reader->pool),
                           json_array_get(array, i)))
            return fail_within(reader->error, "item %zu", i + 1);
    return true;
}

static bool decode_choice(struct reader *reader, const char *const *words, unsigned *choice,
                          const json_t *value)
{
    for (*choice = 0; words[*choice]; (*choice)++)
        if (text_equal(words[*choice], json_string_value(value)))
            return true;

    const char *list = NULL;
    for (size_t i = 0; words[i]; i++)
        list = pool_join(reader->pool, list, words[i + 1] ? ", " : " or ", words[i]);
    return expected(reader, list);
}

static bool decode_member(struct reader *reader, const struct member *member, void *object,
                          json_t *value)
{
    size_t at = member->offset;
    switch (member->type) {
    case MEMBER_TEXT:
        MEMBER_AT(const char *, object, at) = pool_strdup(reader->pool, json_string_value(value));
        return json_is_string(value) || expected(reader, "a string");
    case MEMBER_NUMBER:
        MEMBER_AT(double, object, at) = json_number_value(value);
        return json_is_number(value) || expected(reader, "a number");
    case MEMBER_FLAG:
        MEMBER_AT(bool, object, at) = json_is_true(value);
        return json_is_boolean(value) || expected(reader, "true or false");
    case MEMBER_ANSWER:
        MEMBER_AT(enum answer, object, at) = json_is_true(value) ? ANSWER_YES : ANSWER_NO;
        return json_is_boolean(value) || expected(reader, "true or false");
    case MEMBER_CHOICE:
        return decode_choice(reader, member->words, &MEMBER_AT(unsigned, object, at), value);
    case MEMBER_FACTS:
    case MEMBER_CONDITIONS:
    case MEMBER_OTHER_KEYS:
        return decode_facts(reader, &MEMBER_AT(struct facts, object, at), value,
                            member->type == MEMBER_FACTS);
    case MEMBER_RECORD:
        MEMBER_AT(void *, object, at) = decode_record(reader, member->record, value);
        return MEMBER_AT(void *, object, at) != NULL;
    case MEMBER_TEXTS:
    case MEMBER_NUMBERS:
    case MEMBER_LIST:
        return decode_array(reader, member, object, value);
    case MEMBER_MAP:
        return decode_map(reader, member, object, value);
    case MEMBER_POOL:
    case MEMBER_ID:
        break;
    }
    return true;
}

/* What the rules and formats take for granted, beyond the types. */
static bool validate_record(struct reader *reader, const struct record *record, void *object)
{
    if (record == &measurement_record) {
        struct measurement *measurement = object;
        if (measurement->status == STATUS_OK && !known(measurement->value))
            return expected(reader, "a value, since the status is ok");
        if (measurement->status != STATUS_OK && !measurement->reason)
            return expected(reader, "a reason, since the status is not ok");
    } else if (record == &node_record) {
        double depth = ((const struct node *)object)->depth;
        if (depth < 0 || depth > DEEPEST_NODE)
            return fail(reader->error, ERROR_INPUT, "expected a depth of 0 to %d", DEEPEST_NODE);
    } else if (record == &report_record) {
        const struct report *report = object;
        for (size_t i = 0; i < report->comparison_count; i++)
            if (report->comparison[i]->cell_count != report->device_count)
                return expected(reader, "a cell for each device in each row of the comparison");
    }
    return true;
}

/* For MEMBER_OTHER_KEYS, it takes each key that it has read out of `value`. */
static void *decode_record(struct reader *reader, const struct record *record, json_t *value)
{
    if (!json_is_object(value)) {
        expected(reader, "an object");
        return NULL;
    }

    void *object = record_new(record, reader->pool);
    bool leaves_the_rest = record->members[record->member_count - 1].type == MEMBER_OTHER_KEYS;
    FOR_EACH_MEMBER (member, record) {
        if (!member->key) {
            if (!decode_member(reader, member, object, value))
                return NULL;
            continue;
        }

        json_t *child = json_object_get(value, member->key);
        bool decoded =
            child && !json_is_null(child)
                ? decode_member(reader, member, object, child)
                : member->presence != REQUIRED || fail(reader->error, ERROR_INPUT, "missing");
        if (!decoded) {
            fail_within(reader->error, "%s", member->key);
            return NULL;
        }
        if (leaves_the_rest)
            json_object_del(value, member->key);
    }
    return validate_record(reader, record, object) ? object : NULL;
}

void *record_read_json(struct pool *pool, const struct record *record, const char *text,
                       struct error *error)
{
    json_t *root = json_loads(text, 0, NULL);
    void *object = decode_record(&(struct reader){pool, error}, record, root);
    json_decref(root);
    return object;
}

static bool explain_syntax(const json_error_t *syntax, const char *text, size_t length,
                           struct error *error)
{
    enum json_error_code code = json_error_code(syntax);
    if (memchr(text, '\0', min_size(length, 4)))
        return fail(error, ERROR_INPUT, "it is in UTF-16 or is not text; save the report as UTF-8");
    if (!report_json_likely(text, length))
        return fail(error, ERROR_INPUT, length ? "not a gpugauge report" : "it is empty");
    if (code == json_error_premature_end_of_input || (size_t)syntax->position >= length)
        return fail(error, ERROR_INPUT, "the report is cut short, at line %d", syntax->line);
    if (code == json_error_stack_overflow)
        return fail(error, ERROR_INPUT, "nested too deeply to be a report");
    if (code == json_error_invalid_utf8)
        return fail(error, ERROR_INPUT, "line %d is not UTF-8; save the report as UTF-8",
                    syntax->line);
    if (code == json_error_end_of_input_expected)
        return fail(error, ERROR_INPUT,
                    "other text follows the report, at line %d; keep one report in each file",
                    syntax->line);
    return fail(error, ERROR_INPUT, "the report is damaged at line %d, column %d: %s", syntax->line,
                syntax->column, syntax->text);
}

static bool check_format(const json_t *root, struct error *error)
{
    if (!text_equal(json_string_value(json_object_get(root, "format")), REPORT_FORMAT))
        return fail(error, ERROR_INPUT, "not a gpugauge report");

    double version = json_number_value(json_object_get(root, "version"));
    if (version > REPORT_VERSION)
        return fail(
            error, ERROR_INPUT,
            "the report is of version %g, and this gpugauge reads up to %d; use a newer one",
            version, REPORT_VERSION);
    return version == REPORT_VERSION ||
           fail(error, ERROR_INPUT, "the report is damaged: it has no valid version");
}

struct report *report_from_json(json_t *root, struct error *error)
{
    struct reader reader = {pool_new(), error};
    struct report *report = NULL;
    if (check_format(root, error) && !(report = decode_record(&reader, &report_record, root)))
        fail_within(error, "the report is damaged");
    if (!report)
        pool_free(reader.pool);
    return report;
}

struct report *report_read_json(const char *text, size_t length, struct error *error)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (length >= mark && !memcmp(text, BYTE_ORDER_MARK, mark)) {
        text += mark;
        length -= mark;
    }

    json_error_t syntax;
    json_t *root =
        json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &syntax);
    if (!root) {
        explain_syntax(&syntax, text, length, error);
        return NULL;
    }

    struct report *report = report_from_json(root, error);
    json_decref(root);
    return report;
}

bool report_json_likely(const char *text, size_t length)
{
    static const char format[] = "\"" REPORT_FORMAT "\"";

    /* A tool that sorts the keys moves the format from the start to near the end. */
    size_t near = min_size(length, LIKELY_WITHIN_BYTES);
    return memmem(text, near, format, strlen(format)) ||
           (memchr(text, '{', min_size(length, 16)) &&
            memmem(text, length, format, strlen(format)));
}
