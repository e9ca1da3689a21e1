#include "model/json.h"

#include <jansson.h>

#include "base/text.h"

#define EXACT_INTEGER_LIMIT 0x1p53

/* With 15 digits 0.1 is written as 0.1, and what is read back is written the same again. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static json_t *encode_record(const struct record *record, const void *object);
static json_t *encode_value(const struct member *member, const void *object);

static json_t *encode_text(const char *text)
{
    if (!text)
        return json_null();

    json_t *string = json_string(text);
    if (!string) {
        struct pool *pool = pool_new();
        string = json_string(text_valid(pool, text));
        pool_free(pool);
    }
    return string;
}

static json_t *encode_number(double number)
{
    if (!known(number))
        return json_null();
    if (number == trunc(number) && fabs(number) < EXACT_INTEGER_LIMIT)
        return json_integer((json_int_t)number);
    return json_real(number);
}

static void set_key(json_t *object, const char *key, json_t *value)
{
    json_t *valid_key = encode_text(key);
    json_object_set_new_nocheck(object, json_string_value(valid_key), value);
    json_decref(valid_key);
}

static json_t *encode_facts(const struct facts *facts, bool with_sources)
{
    json_t *object = json_object();
    for (size_t i = 0; i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        json_t *value = fact->type == FACT_IS_TEXT   ? encode_text(fact->text)
                        : fact->type == FACT_IS_FLAG ? json_boolean(fact->number != 0)
                                                     : encode_number(fact->number);
        if (with_sources)
            value = json_pack("{so so}", "value", value, "source", encode_text(fact->source));
        set_key(object, fact->id, value);
    }
    return object;
}

static json_t *encode_array(const struct member *member, const void *object)
{
    json_t *array = member->type == MEMBER_MAP ? json_object() : json_array();
    struct member item = member_in_slot(member);
    for (size_t i = 0; i < member_length(member, object); i++) {
        json_t *value = encode_value(&item, member_slot(member, object, i));
        if (member->type == MEMBER_MAP)
            set_key(array, *record_id(member->record, member_item(member, object, i)), value);
        else
            json_array_append_new(array, value);
    }
    return array;
}

static json_t *encode_value(const struct member *member, const void *object)
{
    size_t at = member->offset;
    switch (member->type) {
    case MEMBER_TEXT:
        return encode_text(MEMBER_AT(const char *, object, at));
    case MEMBER_NUMBER:
        return encode_number(MEMBER_AT(double, object, at));
    case MEMBER_FLAG:
        return MEMBER_AT(bool, object, at) ? json_true() : json_null();
    case MEMBER_CHOICE: {
        unsigned choice = MEMBER_AT(unsigned, object, at);
        return choice || member->presence != IF_SET ? json_string(member->words[choice])
                                                    : json_null();
    }
    case MEMBER_ANSWER: {
        enum answer answer = MEMBER_AT(enum answer, object, at);
        return answer == ANSWER_UNKNOWN ? json_null() : json_boolean(answer == ANSWER_YES);
    }
    case MEMBER_FACTS:
    case MEMBER_CONDITIONS:
    case MEMBER_OTHER_KEYS:
        return encode_facts(&MEMBER_AT(struct facts, object, at), member->type == MEMBER_FACTS);
    case MEMBER_RECORD: {
        const void *inner = MEMBER_AT(void *, object, at);
        return inner ? encode_record(member->record, inner) : json_null();
    }
    case MEMBER_TEXTS:
    case MEMBER_NUMBERS:
    case MEMBER_LIST:
    case MEMBER_MAP:
        return encode_array(member, object);
    case MEMBER_POOL:
    case MEMBER_ID:
        break;
    }
    return json_null();
}

/* Returns NULL for a member that is left out. */
static json_t *encode_member(const struct member *member, const void *object)
{
    json_t *value = encode_value(member, object);
    bool empty = json_is_null(value) || (json_is_array(value) && !json_array_size(value)) ||
                 (json_is_object(value) && !json_object_size(value));
    if (!empty || member->presence != IF_SET)
        return value;
    json_decref(value);
    return NULL;
}

static json_t *encode_record(const struct record *record, const void *object)
{
    json_t *encoded = json_object();
    FOR_EACH_MEMBER (member, record) {
        json_t *value = encode_member(member, object);
        if (value && member->type == MEMBER_OTHER_KEYS)
            json_object_update_missing_new(encoded, value);
        else if (value)
            json_object_set_new_nocheck(encoded, member->key, value);
    }
    return encoded;
}

const char *record_write_json(struct pool *pool, const struct record *record, const void *object)
{
    json_t *encoded = encode_record(record, object);
    size_t length = json_dumpb(encoded, NULL, 0, 0);
    char *text = pool_alloc(pool, length + 1);
    json_dumpb(encoded, text, length, 0);
    json_decref(encoded);
    return text;
}

struct writer {
    FILE *stream;
    bool indented;
    int depth;
};

static void break_line(const struct writer *writer)
{
    if (writer->indented)
        fprintf(writer->stream, "\n%*s", 2 * writer->depth, "");
}

/* jansson passes each line break by itself. */
static int write_piece(const char *piece, size_t length, void *context)
{
    const struct writer *writer = context;
    if (length == 1 && *piece == '\n')
        break_line(writer);
    else
        fwrite(piece, 1, length, writer->stream);
    return ferror(writer->stream) ? -1 : 0;
}

static void write_and_drop(struct writer *writer, json_t *value)
{
    size_t layout = writer->indented ? JSON_INDENT(2) : JSON_COMPACT;
    json_dump_callback(value, write_piece, writer, DUMP_FLAGS | layout);
    json_decref(value);
}

static void write_key(struct writer *writer, const char *before, const char *key)
{
    fputs(before, writer->stream);
    break_line(writer);
    write_and_drop(writer, json_string(key));
    fputs(writer->indented ? ": " : ":", writer->stream);
}

/* An item at a time: as one tree, the devices of a large fleet would take gigabytes. */
static void write_list(struct writer *writer, const struct member *member, const void *object)
{
    writer->depth++;
    for (size_t i = 0; i < member_length(member, object); i++) {
        fputc(i ? ',' : '[', writer->stream);
        break_line(writer);
        write_and_drop(writer, encode_record(member->record, member_item(member, object, i)));
    }
    writer->depth--;
    break_line(writer);
    fputc(']', writer->stream);
}

bool report_write_json(const struct report *report, FILE *stream, bool indented)
{
    struct writer writer = {stream, indented, 1};
    write_key(&writer, "{", "format");
    write_and_drop(&writer, json_string(REPORT_FORMAT));
    write_key(&writer, ",", "version");
    write_and_drop(&writer, json_integer(REPORT_VERSION));

    FOR_EACH_MEMBER (member, &report_record) {
        json_t *value;
        if (member->type == MEMBER_LIST && member_length(member, report)) {
            write_key(&writer, ",", member->key);
            write_list(&writer, member, report);
        } else if ((value = encode_member(member, report))) {
            write_key(&writer, ",", member->key);
            write_and_drop(&writer, value);
        }
    }
    fputs(indented ? "\n}\n" : "}\n", stream);
    return !ferror(stream);
}
