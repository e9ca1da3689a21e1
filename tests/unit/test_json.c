#include "unit/check.h"

#include <stdlib.h>

#include "base/units.h"
#include "model/json.h"
#include "model/members.h"

static char *written(const struct report *report, bool indented)
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    assert_true(report_write_json(report, stream, indented));
    fclose(stream);
    return text;
}

static const char *random_text(unsigned *seed)
{
    static const char *const texts[] = {NULL,       "",        "H100",         "a \"b\" \\ c\n",
                                        "\x1b[31m", "µs × 中", "bad \xFF byte"};
    return texts[(size_t)rand_r(seed) % ARRAY_SIZE(texts)];
}

static double random_number(unsigned *seed)
{
    double number = (rand_r(seed) - RAND_MAX / 4.0) * pow(10, rand_r(seed) % 40 - 25);
    return rand_r(seed) % 3 ? number : round(number);
}

static void fill_facts(struct facts *facts, const char *source, unsigned *seed)
{
    facts_set_number(facts, "number", rand_r(seed) % 2 ? random_number(seed) : UNKNOWN, source);
    facts_set_text(facts, "text", random_text(seed), source);
    facts_set_flag(facts, "flag", rand_r(seed) % 2, source);
}

static void fill_measurement(struct measurement *measurement, unsigned *seed)
{
    if (rand_r(seed) % 4)
        measurement_succeed(measurement, random_number(seed));
    else
        measurement_give_up(measurement, STATUS_UNSUPPORTED, "no such unit");
    measurement->verdict = (enum verdict)(rand_r(seed) % 4);
    measurement->disturbed = rand_r(seed) % 2;
    fill_facts(&measurement->conditions, NULL, seed);
    for (int i = rand_r(seed) % 3; i > 0; i--) {
        measurement_add_gap(measurement, "cause", random_number(seed),
                            (enum basis)(rand_r(seed) % 4), random_text(seed));
        fill_facts(&measurement_add_point(measurement, i, random_number(seed))->conditions, NULL,
                   seed);
    }
}

static struct report *random_report(unsigned seed)
{
    struct report *report = report_new("check");
    report->verdict = (enum verdict)(rand_r(&seed) % 4);
    report->incomplete = random_text(&seed);
    for (int i = rand_r(&seed) % 3; i > 0; i--) {
        const char *id = pool_printf(report->pool, "cuda:%d", i);
        struct device *device = report_add_device(report, id, random_text(&seed), "host");
        fill_facts(&device->facts, SOURCE_DRIVER, &seed);
        fill_measurement(measurements_add(&device->measurements, "memory.read"), &seed);
        device_set_peak(device, PEAK_MEMORY, random_number(&seed), UNIT_BYTES_PER_S, NULL, "a x b");
        device_add_note(device, "note %d", i);

        struct link *link = report_add_link(report, id, "cuda:0", "host");
        link->peer_access = (enum answer)(rand_r(&seed) % 3);
        fill_measurement(measurements_add(&link->measurements, "peer.bandwidth"), &seed);
        report_add_finding(report, "gpu-busy", (enum severity)(rand_r(&seed) % 3), device, "Busy.")
            ->advice = random_text(&seed);
        fill_facts(&report_add_node(report, "gpu", random_text(&seed), i)->facts, NULL, &seed);
    }
    return report;
}

static void reading_and_copying_change_nothing(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 500; seed++) {
        struct report *report = random_report(seed), *copy = report_copy(report);
        char *first = written(report, seed % 2);
        report_free(report);

        struct error error = {0};
        struct report *read = report_read_json(first, strlen(first), &error);
        if (!read)
            fail_msg("%s\n%s", error.message, first);
        char *again = written(read, seed % 2), *copied = written(copy, seed % 2);
        assert_string_equal(again, first);
        assert_string_equal(copied, first);

        free(first), free(again), free(copied);
        report_free(read), report_free(copy);
    }
}

static void the_keys_are_those_of_the_interface(void **state)
{
    (void)state;
    struct report *report = report_new(NULL);
    struct device *device = report_add_device(report, "cuda:0", "Tesla C1060", NULL);
    facts_set_number(&device->facts, FACT_SM_COUNT, 30, SOURCE_DRIVER);
    struct measurement *triad = measurements_add(&device->measurements, "memory.triad");
    measurement_succeed(triad, 82e9);
    triad->spread = 0.002;
    triad->counts = NULL;
    measurement_add_gap(triad, "unexplained", 20.4e9, BASIS_NONE, NULL);

    char *text = written(report, false);
    assert_string_equal(
        text, "{\"format\":\"gpugauge-report\",\"version\":1,\"verdict\":\"unknown\",\"devices\":["
              "{\"id\":\"cuda:0\",\"name\":\"Tesla C1060\","
              "\"facts\":{\"sm_count\":{\"value\":30,\"source\":\"driver\"}},\"peaks\":{},"
              "\"measurements\":{\"memory.triad\":{\"status\":\"ok\",\"value\":82000000000,"
              "\"unit\":\"B/s\",\"spread\":0.002,"
              "\"gap\":[{\"cause\":\"unexplained\",\"loss\":20400000000}]}}}],"
              "\"links\":[],\"findings\":[]}\n");
    free(text);
    report_free(report);
}

#define HEAD "{\"format\":\"gpugauge-report\",\"version\":1,\"verdict\":\"ok\","

static void assert_refused(const char *text, size_t length, const char *cause)
{
    struct error error = {0};
    assert_null(report_read_json(text, length, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, cause);
}

static void a_refusal_names_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "empty"},
        {"{\"a\": 1}", "not a gpugauge report"},
        {"hello", "not a gpugauge report"},
        {"{\"format\":\"gpugauge-report\",\"version\":2}", "version 2"},
        {HEAD "\"devices\":[{\"id\":\"cu", "cut short"},
        {HEAD "\"devices\":[]} {}", "other text follows"},
        {HEAD "\"links\":[]}", "devices: missing"},
        {HEAD "\"devices\":[{\"id\":\"a\",\"measurements\":{\"m\":{\"status\":\"ok\"}}}]}",
         "devices: item 1: measurements: m: expected a value"},
        {HEAD "\"devices\":[{\"id\":\"a\",\"measurements\":{\"m\":{\"status\":\"fine\"}}}]}",
         "expected ok, skipped, unsupported or error"},
        {HEAD "\"devices\":[],\"host\":\"caf\xE9\"}", "not UTF-8"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);

    assert_refused("\xFF\xFE{\0\"\0", 6, "UTF-16");
    char nested[10000] = HEAD "\"devices\":";
    memset(nested + strlen(nested), '[', sizeof(nested) - strlen(nested));
    assert_refused(nested, sizeof(nested), "nested too deeply");
}

static void a_byte_order_mark_nulls_and_new_keys_are_passed_over(void **state)
{
    (void)state;
    const char *text = "\xEF\xBB\xBF" HEAD "\r\n\"new\":[1],\"devices\":[{\"id\":\"a\","
                       "\"facts\":{\"cores\":null,\"clock\":{\"value\":null}}}]}\r\n";
    assert_true(report_json_likely(text, strlen(text)));
    struct report *report = report_read_json(text, strlen(text), NULL);
    assert_non_null(report);
    assert_int_equal(report->devices[0]->facts.count, 0);
    report_free(report);
}

static void a_merge_replaces_rows_and_keeps_the_rest(void **state)
{
    (void)state;
    struct report *report = report_new("check"), *part = report_new(NULL);
    struct device *device = report_add_device(report, "cuda:0", "A", "host");
    struct measurement *read = measurements_add(&device->measurements, "memory.read");
    measurement_succeed(measurements_add(&device->measurements, "memory.write"), 1);

    struct device *same = report_add_device(part, "cuda:0", NULL, "host");
    measurement_succeed(measurements_add(&same->measurements, "memory.read"), 2);
    report_add_device(part, "cuda:0", "B", "other");
    report_merge(report, part);
    report_free(part);

    assert_int_equal(report->device_count, 2);
    assert_string_equal(device->name, "A");
    assert_close(read->value, 2, 0);
    assert_close(measurements_value(&device->measurements, "memory.write"), 1, 0);
    report_free(report);
}

/* NOLINTNEXTLINE(misc-no-recursion): no record holds itself */
static size_t members_found(const struct record *record, const char *schema)
{
    size_t count = 0;
    FOR_EACH_MEMBER (member, record) {
        if (!member->key || member->type == MEMBER_POOL || member->type == MEMBER_ID ||
            member->type == MEMBER_OTHER_KEYS)
            continue;
        char property[64];
        snprintf(property, sizeof(property), "\"%s\": {", member->key);
        if (!strstr(schema, property))
            fail_msg("the schema lacks %s", member->key);
        count += 1 + (member->record ? members_found(member->record, schema) : 0);
    }
    return count;
}

static void the_schema_has_every_member(void **state)
{
    (void)state;
    static char schema[1 << 16];
    FILE *file = fopen(FIXTURES "/../../docs/report.schema.json", "r");
    assert_non_null(file);
    assert_in_range(fread(schema, 1, sizeof(schema) - 1, file), 1, sizeof(schema) - 2);
    fclose(file);
    assert_true(members_found(&report_record, schema) > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_and_copying_change_nothing),
        cmocka_unit_test(the_keys_are_those_of_the_interface),
        cmocka_unit_test(the_schema_has_every_member),
        cmocka_unit_test(a_refusal_names_its_cause),
        cmocka_unit_test(a_byte_order_mark_nulls_and_new_keys_are_passed_over),
        cmocka_unit_test(a_merge_replaces_rows_and_keeps_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
