/* The trace of `profile --trace`, read back as JSON. */
#include "check.h"

#include <jansson.h>
#include <stdio.h>

#include "os/file.h"
#include "profile/trace_file.h"

#define PATH "test_trace_file.json"

/* Returns the whole document, and removes the file. */
static json_t *written(const struct span *spans, size_t count, size_t limit_bytes, size_t *left_out)
{
    struct error error;
    struct trace_file *trace = trace_file_open(PATH, "train.py", limit_bytes, &error);
    assert_non_null(trace);
    struct span_sink sink = trace_file_sink(trace);
    for (size_t i = 0; i < count; i++)
        sink.take(sink.context, &spans[i]);
    assert_true(trace_file_close(trace, left_out, &error));

    json_t *document = json_load_file(PATH, 0, NULL);
    remove(PATH);
    assert_true(json_is_array(json_object_get(document, "traceEvents")));
    return document;
}

static json_t *member(const json_t *document, size_t event, const char *key)
{
    return json_object_get(json_array_get(json_object_get(document, "traceEvents"), event), key);
}

static const struct span spans[] = {
    {SPAN_KERNEL, "a<\"b\\\n\xff>", 1.5, 1.500002, .process = 40, .stream = 7},
    {SPAN_PAGEABLE_COPY, "copy", 2, 3, .process = 40, .device = 1, .stream = 7, .bytes = 4096},
    {SPAN_KERNEL, "never ended", 4, NAN, .process = 40, .stream = 7},
    {SPAN_KERNEL, "again", 5, 6, .process = 40, .stream = 7},
};

static void spans_keep_their_names_times_and_streams(void **state)
{
    (void)state;
    size_t left_out;
    json_t *document = written(spans, ARRAY_SIZE(spans), MIB, &left_out);
    assert_int_equal(json_array_size(json_object_get(document, "traceEvents")), 6);
    assert_string_equal(json_string_value(member(document, 2, "name")), "a<\"b\\\n\uFFFD>");
    assert_close(json_number_value(member(document, 2, "ts")), 1.5e6, 0);
    assert_close(json_number_value(member(document, 2, "dur")), 2, 0);
    assert_string_equal(json_string_value(json_object_get(member(document, 3, "args"), "name")),
                        "GPU 1, stream 7");
    assert_false(json_equal(member(document, 2, "tid"), member(document, 4, "tid")));
    assert_true(json_equal(member(document, 2, "tid"), member(document, 5, "tid")));
    assert_int_equal(left_out, 0);
    json_decref(document);
}

static void an_empty_or_full_trace_is_valid(void **state)
{
    (void)state;
    size_t left_out;
    json_decref(written(spans, 0, MIB, &left_out));
    json_decref(written(spans, ARRAY_SIZE(spans), 100, &left_out));
    assert_int_equal(left_out, 2);
}

static void nothing_is_left_by_a_run_that_never_starts(void **state)
{
    (void)state;
    struct error error;
    assert_null(trace_file_open("no/such/folder.json", "a", MIB, &error));
    assert_contains(error.message, "cannot write no/such/folder.json");
    assert_null(trace_file_open(".", "a", MIB, &error));
    trace_file_discard(trace_file_open(PATH, "a", MIB, &error));
    assert_int_equal(file_info(PATH).kind, FILE_MISSING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_keep_their_names_times_and_streams),
        cmocka_unit_test(an_empty_or_full_trace_is_valid),
        cmocka_unit_test(nothing_is_left_by_a_run_that_never_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
