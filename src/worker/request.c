#include "worker/request.h"

#include <jansson.h>

enum field_type { FIELD_CHOICE, FIELD_FLAG, FIELD_NUMBER, FIELD_TEXTS, FIELD_SIZES };

#define AT(member) offsetof(struct run_request, member)
#define FIELD(type, member) #member, FIELD_##type, AT(member), 0
#define LIST(type, member, count) #member, FIELD_##type, AT(member), AT(count)
#define VALUE(type, offset) (*(type *)((char *)request + (offset)))

static const struct request_field {
    const char *key;
    enum field_type type;
    size_t offset, count_offset;
} fields[] = {
    {FIELD(CHOICE, needs)},
    {LIST(TEXTS, devices, device_count)},
    {FIELD(NUMBER, timeout_s)},
    {LIST(TEXTS, benchmarks, benchmark_count)},
    {FIELD(FLAG, sustained)},
    {FIELD(FLAG, measure_peers)},
    {FIELD(NUMBER, stress_s)},
    {FIELD(NUMBER, stress_memory_bytes)},
    {FIELD(NUMBER, max_temperature_c)},
    {FIELD(FLAG, copies.directions[COPY_HOST_TO_DEVICE])},
    {FIELD(FLAG, copies.directions[COPY_DEVICE_TO_HOST])},
    {FIELD(FLAG, copies.directions[COPY_DEVICE_TO_DEVICE])},
    {FIELD(FLAG, copies.pageable)},
    {FIELD(FLAG, copies.write_combined)},
    {FIELD(FLAG, copies.host_timing)},
    {LIST(SIZES, copies.sizes_bytes, copies.size_count)},
};

static json_t *write_field(const struct run_request *request, const struct request_field *field)
{
    size_t at = field->offset;
    if (field->type == FIELD_CHOICE)
        return json_integer(VALUE(int, at));
    if (field->type == FIELD_FLAG)
        return json_boolean(VALUE(bool, at));
    if (field->type == FIELD_NUMBER)
        return known(VALUE(double, at)) ? json_real(VALUE(double, at)) : json_null();

    json_t *list = json_array();
    for (size_t i = 0; i < VALUE(size_t, field->count_offset); i++)
        json_array_append_new(list, field->type == FIELD_TEXTS
                                        ? json_string(VALUE(char **, at)[i])
                                        : json_integer((json_int_t)VALUE(size_t *, at)[i]));
    return list;
}

static void read_field(struct pool *pool, struct run_request *request,
                       const struct request_field *field, const json_t *value)
{
    size_t at = field->offset;
    if (field->type == FIELD_CHOICE)
        VALUE(int, at) = (int)json_integer_value(value);
    else if (field->type == FIELD_FLAG)
        VALUE(bool, at) = json_is_true(value);
    else if (field->type == FIELD_NUMBER)
        VALUE(double, at) = json_is_number(value) ? json_number_value(value) : UNKNOWN;

    for (size_t i = 0; i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        if (field->type == FIELD_TEXTS)
            POOL_PUSH(pool, VALUE(char **, at), VALUE(size_t, field->count_offset),
                      pool_strdup(pool, json_string_value(item)));
        else
            POOL_PUSH(pool, VALUE(size_t *, at), VALUE(size_t, field->count_offset),
                      (size_t)json_integer_value(item));
    }
}

const char *run_request_write(struct pool *pool, const struct run_request *request)
{
    json_t *object = json_object();
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        json_object_set_new(object, fields[i].key, write_field(request, &fields[i]));
    size_t length = json_dumpb(object, NULL, 0, 0);
    char *text = pool_alloc(pool, length + 1);
    json_dumpb(object, text, length, 0);
    json_decref(object);
    return text;
}

bool run_request_read(struct pool *pool, const char *text, struct run_request *request)
{
    *request = (struct run_request){0};
    json_t *object = json_loads(text, 0, NULL);
    size_t count = 0;
    for (json_t *value;
         count < ARRAY_SIZE(fields) && (value = json_object_get(object, fields[count].key));
         count++)
        read_field(pool, request, &fields[count], value);
    json_decref(object);
    return count == ARRAY_SIZE(fields);
}
