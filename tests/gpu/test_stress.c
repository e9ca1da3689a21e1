/*
 * The stress test on real kernels. Each fault is put in from here, by a back end that wraps the
 * real one and changes the device's memory between launches: flipped and stuck bits, aliased
 * addresses, a wrong result and a dropped launch. The product has no switch for any of this.
 */
#include "gpu/rig.h"

#include <stdio.h>

#include "diagnose/diagnose.h"
#include "direct_job.h"
#include "measure/bench/buffers.h"
#include "measure/bench/workload.h"
#include "measure/stress/stress.h"

#define BUFFER_BYTES (1 * MIB)
#define TESTED_BYTES (10 * MIB) /* more buffers than one slice takes */
#define BAD_BUFFER 9
#define BAD_OFFSET 0x5A5A4
#define BAD_BIT 0x00000400
#define BAD_ADDRESS "0x95a5a4"
#define SWEEPS_PER_ROUND 12

enum { SWEEP_DATA, SWEEP_LOG, SWEEP_COUNT, SWEEP_BUFFER };

static const struct backend *real;
static struct backend wrapper;
static struct session untouched;

/* A session knows a program by its address, so every report is kept until the session closes. */
static struct report **reports;
static size_t report_count;

static struct scene {
    /* Stands in for a launch during `step`. */
    bool (*launch)(const struct launch *launch, struct error *error);
    const char *step;
    bool whole_run;    /* and not that step alone */
    size_t when, seen; /* the fault's own use */
    uint32_t stuck_at;
    size_t real_bytes;   /* of a memory that wraps around; 0 if it does not */
    size_t free_bytes;   /* as claimed; 0 for the truth */
    size_t giving_bytes; /* what allocations get in all; 0 for no limit */
    size_t cancel_after_steps;
    double time_s, memory_bytes;

    const char *current_step;
    size_t steps, live_lines;
    struct buffer tested[TESTED_BYTES / BUFFER_BYTES];
    size_t tested_count, given_bytes, references;
    struct report *report;
    struct device *device;
    struct error error;
} scene;

static bool launch_truly(const struct launch *launch, struct error *error)
{
    return real->launch(rig.session, launch, error) && real->finish(rig.session, error);
}

static bool wrapped_launch(struct session *session, const struct launch *launch,
                           struct error *error)
{
    if (scene.launch && text_equal(scene.current_step, scene.step))
        return scene.launch(launch, error);
    return real->launch(session, launch, error);
}

static bool wrapped_allocate(struct session *session, enum memory_kind kind, size_t bytes,
                             struct buffer *buffer, struct error *error)
{
    bool is_tested = bytes == BUFFER_BYTES && text_equal(scene.current_step, "stress.memory");
    if (scene.giving_bytes && text_equal(scene.current_step, "stress.memory") &&
        scene.given_bytes + bytes > scene.giving_bytes)
        return fail(error, ERROR_NO_MEMORY, "out of memory");

    size_t real_count = scene.real_bytes / BUFFER_BYTES;
    if (is_tested && real_count && scene.tested_count >= real_count)
        *buffer = scene.tested[scene.tested_count % real_count];
    else if (!real->allocate(session, kind, bytes, buffer, error))
        return false;
    if (is_tested && real_count)
        scene.tested[scene.tested_count++] = *buffer;
    scene.given_bytes += bytes;
    scene.references++;
    return true;
}

/* A buffer that was handed out twice is released with its last holder. */
static void wrapped_release(struct session *session, struct buffer *buffer)
{
    size_t holders = 0;
    scene.references -= buffer->bytes > 0;
    for (size_t i = 0; buffer->bytes && i < scene.tested_count; i++) {
        struct buffer *held = &scene.tested[i];
        if (held->bytes && held->handle == buffer->handle && held->host == buffer->host &&
            holders++ == 0)
            *held = (struct buffer){0};
    }
    if (holders <= 1)
        real->release(session, buffer);
}

static bool wrapped_free_bytes(struct session *session, size_t *bytes, struct error *error)
{
    *bytes = scene.free_bytes;
    return *bytes || real->free_bytes(session, bytes, error);
}

static void note_step(const char *step, const char *detail, double fraction)
{
    scene.current_step = step;
    scene.steps++;
    scene.live_lines += detail && strstr(detail, "/s");
    assert_true(fraction >= 0 && fraction <= 1);
}

/* Whatever is published may be the last word, so it must not claim a pass too early. */
static void note_report(const struct report *report)
{
    const struct measurement *row =
        measurements_find(&report->devices[0]->measurements, "stress.memory");
    assert_true(!row || row->status != STATUS_OK ||
                facts_number(&row->conditions, CONDITION_PATTERNS) >= 3);
}

static bool is_cancelled(void)
{
    return scene.cancel_after_steps && scene.steps >= scene.cancel_after_steps;
}

static int set_scene(void **state)
{
    (void)state;
    scene = (struct scene){.step = "stress.memory", .time_s = 1e-3, .memory_bytes = TESTED_BYTES};
    untouched = *rig.session;
    real = untouched.backend;
    wrapper = *real;
    wrapper.launch = wrapped_launch;
    wrapper.allocate = wrapped_allocate;
    wrapper.release = wrapped_release;
    wrapper.free_bytes = wrapped_free_bytes;
    rig.session->backend = &wrapper;
    rig.session->max_buffer_bytes = BUFFER_BYTES;
    return 0;
}

static int clear_scene(void **state)
{
    (void)state;
    *rig.session = untouched;
    return 0;
}

static int close_all(void **state)
{
    if (rig.session)
        rig.session->backend->close(rig.session);
    rig.session = NULL;
    for (size_t i = 0; i < report_count; i++)
        report_free(reports[i]);
    return rig_close(state);
}

static bool play(void)
{
    job_watcher.step = note_step;
    job_watcher.publish = note_report;
    job_watcher.cancelled = is_cancelled;
    struct run_request request = {.needs = NEEDS_KERNELS,
                                  .stress_s = scene.time_s,
                                  .stress_memory_bytes = scene.memory_bytes,
                                  .max_temperature_c = UNKNOWN};
    struct load alone[2] = {{0}};
    for (const struct load *load = stress_loads; load->id; load++)
        if (text_equal(load->id, scene.step))
            alone[0] = *load;

    scene.report = report_new("stress");
    POOL_PUSH(rig.report->pool, reports, report_count, scene.report);
    scene.device = report_add_device_copy(scene.report, rig.device);
    scene.seen = scene.steps = scene.tested_count = scene.given_bytes = 0;

    struct job job = {.request = &request,
                      .report = scene.report,
                      .devices = scene.report->devices,
                      .device_count = 1};
    struct open_device open = {&job, scene.device, rig.session, telemetry_open(scene.device)};
    bool finished = stress_session(&open, scene.whole_run ? stress_loads : alone, &scene.error);
    telemetry_close(open.telemetry);
    assert_int_equal(scene.references, 0);
    scene.report->partial = !finished && scene.error.kind == ERROR_CANCELLED; /* as a run says */
    catalogue_apply(scene.device);
    diagnose(scene.report);
    return finished;
}

static struct measurement *row_of(const char *id)
{
    struct measurement *row = measurements_find(&scene.device->measurements, id);
    assert_non_null(row);
    return row;
}

static double condition(const char *row_id, const char *id)
{
    return facts_number(&row_of(row_id)->conditions, id);
}

static struct finding *finding_of(const char *id)
{
    return report_find_finding(scene.report, id, scene.device);
}

/* A failing verdict on a report that is complete is exit code 1. */
static const char *assert_caught_as(const char *finding_id)
{
    assert_true(play());
    assert_non_null(finding_of(finding_id));
    assert_int_equal(scene.report->verdict, VERDICT_FAIL);
    assert_null(scene.report->incomplete);
    assert_int_equal(row_of(scene.step)->verdict, VERDICT_FAIL);
    assert_false(known(row_of(scene.step)->value));
    return finding_of(finding_id)->evidence;
}

static bool has_tensor_cores(void)
{
    return rig.session->capability && facts_number(&rig.device->facts, FACT_TENSOR_CORES) > 0;
}

static void a_healthy_device_passes_every_load(void **state)
{
    (void)state;
    scene.time_s = 0.5;
    scene.whole_run = true;
    assert_true(play());
    assert_int_equal(scene.report->verdict, VERDICT_OK);
    assert_true(condition("stress.memory", CONDITION_TESTED_BYTES) == TESTED_BYTES);
    assert_true(condition("stress.memory", CONDITION_MEMORY_ERRORS) == 0);
    assert_true(condition("stress.fp32", CONDITION_CHECKED) > 0);
    assert_true(condition("stress.fp32", CONDITION_BURST) > 0);
    assert_true(condition("stress.mixed", CONDITION_CHECKED) > 0);
    assert_true(condition("stress.mixed", CONDITION_PATTERNS) >= 3);
    assert_int_equal(row_of("stress.tensor")->status,
                     has_tensor_cores() ? STATUS_OK : STATUS_UNSUPPORTED);

    const struct measurement *last = row_of("stress.mixed");
    assert_true(last->series[last->point_count - 1]->x >= scene.time_s);
    assert_true(scene.live_lines >= 3);
}

/* On a GPU this is its real memory. A CPU plays a GPU that has little. */
static void nearly_all_free_memory_is_tested(void **state)
{
    (void)state;
    scene.memory_bytes = UNKNOWN;
    scene.free_bytes = untouched.memory_is_hosts ? 20 * MIB : 0;
    rig.session->memory_is_hosts = false;
    rig.session->max_buffer_bytes = untouched.max_buffer_bytes;
    assert_true(play());
    assert_true(condition("stress.memory", CONDITION_COVERAGE) >= 0.95);
    assert_int_equal(row_of("stress.memory")->status, STATUS_OK);
    assert_null(scene.report->incomplete);
}

static void a_quarter_of_the_hosts_memory_is_tested(void **state)
{
    (void)state;
    scene.memory_bytes = UNKNOWN;
    scene.free_bytes = 16 * MIB;
    rig.session->memory_is_hosts = true;
    assert_true(play());
    assert_true(condition("stress.memory", CONDITION_TESTED_BYTES) == 4 * MIB);
}

static void memory_that_cannot_be_had_is_no_pass(void **state)
{
    (void)state;
    scene.giving_bytes = TESTED_BYTES / 2;
    assert_true(play());
    assert_contains(scene.report->incomplete, "could get only");
    assert_int_equal(scene.report->verdict, VERDICT_WARN);

    scene.free_bytes = TESTED_BYTES / 2;
    assert_true(play());
    assert_contains(scene.report->incomplete, "--memory asks for");
    assert_int_equal(scene.report->verdict, VERDICT_WARN);
}

static bool sweeps_buffer(const struct launch *launch, uint32_t number)
{
    return text_starts(launch->kernel, "memtest_") && launch->arguments[SWEEP_COUNT].integer &&
           launch->arguments[SWEEP_BUFFER].integer == number;
}

static bool change_word(const struct buffer *buffer, size_t offset, uint32_t clear, uint32_t flip,
                        struct error *error)
{
    uint32_t word;
    if (!real->finish(rig.session, error) ||
        !buffer_read(rig.session, buffer, offset, &word, sizeof(word), error))
        return false;
    word = (word & ~clear) ^ flip;
    return buffer_write(rig.session, buffer, offset, &word, sizeof(word), error);
}

static bool flip_a_bit_once(const struct launch *launch, struct error *error)
{
    bool is_due = sweeps_buffer(launch, BAD_BUFFER) && scene.seen++ == scene.when;
    return (!is_due ||
            change_word(launch->arguments[SWEEP_DATA].buffer, BAD_OFFSET, 0, BAD_BIT, error)) &&
           launch_truly(launch, error);
}

static void one_flipped_bit_is_found_before_any_sweep_that_reads(void **state)
{
    (void)state;
    scene.launch = flip_a_bit_once;
    for (scene.when = 0; scene.when < SWEEPS_PER_ROUND; scene.when++) {
        if (scene.when % 4 == 0)
            continue;
        const char *evidence = assert_caught_as("memory-errors");
        assert_contains(evidence, BAD_ADDRESS);
        assert_contains(evidence, "bits 0x00000400");
        assert_true(condition("stress.memory", CONDITION_MEMORY_ERRORS) == 1);
        assert_false(known(condition("stress.memory", CONDITION_ALIAS_BYTES)));
        assert_null(finding_of("wrong-results"));
    }
}

static void a_flipped_bit_is_found_under_the_mixed_load(void **state)
{
    (void)state;
    scene.launch = flip_a_bit_once;
    scene.step = "stress.mixed";
    scene.when = 5;
    assert_contains(assert_caught_as("memory-errors"), "stress.mixed");
}

static bool stick_a_bit(const struct launch *launch, struct error *error)
{
    return launch_truly(launch, error) && (!sweeps_buffer(launch, BAD_BUFFER) ||
                                           change_word(launch->arguments[SWEEP_DATA].buffer,
                                                       BAD_OFFSET, BAD_BIT, scene.stuck_at, error));
}

static void a_bit_stuck_at_either_value_is_found(void **state)
{
    (void)state;
    scene.launch = stick_a_bit;
    for (scene.stuck_at = 0; scene.stuck_at <= BAD_BIT; scene.stuck_at += BAD_BIT) {
        const char *evidence = assert_caught_as("memory-errors");
        assert_contains(evidence, BAD_ADDRESS);
        assert_contains(evidence, "bits 0x00000400");
        assert_true(condition("stress.memory", CONDITION_MEMORY_ERRORS) >= 3);
    }
}

/* The cell keeps what the sweep wrote last, which is the vector at the higher address. */
static bool alias_two_addresses(const struct launch *launch, struct error *error)
{
    const struct buffer *data = launch->arguments[SWEEP_DATA].buffer;
    uint32_t vector[4];
    return launch_truly(launch, error) &&
           (!sweeps_buffer(launch, BAD_BUFFER) ||
            (buffer_read(rig.session, data, 0x41000, vector, sizeof(vector), error) &&
             buffer_write(rig.session, data, 0x1000, vector, sizeof(vector), error)));
}

static void two_addresses_that_share_a_cell_are_found(void **state)
{
    (void)state;
    scene.launch = alias_two_addresses;
    assert_contains(assert_caught_as("memory-errors"), "0x901000");
    assert_true(condition("stress.memory", CONDITION_ALIAS_BYTES) == 0x40000);
}

static void memory_that_wraps_around_is_found(void **state)
{
    (void)state;
    scene.real_bytes = 8 * MIB;
    assert_contains(assert_caught_as("memory-errors"), "wraps around");
    assert_true(condition("stress.memory", CONDITION_ALIAS_BYTES) == 8 * MIB);
}

static bool skip_the_reading_sweeps(const struct launch *launch, struct error *error)
{
    struct launch writing = *launch;
    writing.kernel = "memtest_write";
    return launch_truly(&writing, error);
}

static void a_memory_test_that_reads_nothing_does_not_pass(void **state)
{
    (void)state;
    scene.launch = skip_the_reading_sweeps;
    assert_contains(assert_caught_as("wrong-results"), "checked 0 of");
}

/*
 * Only once the load's timeline has begun, so that the checks of its start cannot take the credit.
 */
static bool is_due_in_mid_load(const struct launch *launch)
{
    return !text_starts(launch->kernel, "memtest_") && row_of(scene.step)->x_unit &&
           scene.seen++ == 0;
}

static bool spoil_one_result(const struct launch *launch, struct error *error)
{
    size_t item = launch_items(launch) - 7;
    return launch_truly(launch, error) &&
           (!is_due_in_mid_load(launch) ||
            change_word(launch->arguments[ARGUMENT_OUT].buffer, item * sizeof(float), 0, 1, error));
}

static bool skip_one_launch(const struct launch *launch, struct error *error)
{
    /* A copy in its place gives the timer something to see. */
    const struct buffer *timing = launch->arguments[ARGUMENT_TIMING].buffer;
    const uint32_t nothing = 0;
    return is_due_in_mid_load(launch)
               ? buffer_write(rig.session, timing, 0, &nothing, sizeof(nothing), error)
               : launch_truly(launch, error);
}

static void assert_each_load_catches(void)
{
    static const char *const steps[] = {"stress.fp32", "stress.tensor", "stress.mixed"};
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        scene.step = steps[i];
        if (text_equal(scene.step, "stress.tensor") && !has_tensor_cores())
            continue;
        assert_contains(assert_caught_as("wrong-results"), scene.step);
        assert_null(finding_of("memory-errors"));
    }
}

static void the_last_bit_of_one_result_is_checked(void **state)
{
    (void)state;
    scene.launch = spoil_one_result;
    assert_each_load_catches();
}

static void a_launch_that_did_nothing_is_found(void **state)
{
    (void)state;
    scene.launch = skip_one_launch;
    assert_each_load_catches();
}

static bool refuse(const struct launch *launch, struct error *error)
{
    (void)launch;
    return fail(error, (enum error_kind)scene.when, "refused");
}

static void a_load_that_cannot_run_is_no_pass(void **state)
{
    (void)state;
    scene.launch = refuse;
    scene.whole_run = true;
    scene.step = "stress.fp32";
    scene.when = ERROR_UNSUPPORTED;
    assert_true(play());
    assert_contains(scene.report->incomplete, "stress.fp32");
    assert_int_equal(scene.report->verdict, VERDICT_WARN);
    assert_int_equal(row_of("stress.mixed")->status, STATUS_OK);

    scene.when = ERROR_DEVICE_LOST;
    assert_false(play());
    assert_int_equal(scene.error.kind, ERROR_DEVICE_LOST);
    assert_int_equal(row_of("stress.memory")->status, STATUS_OK);
    assert_int_equal(row_of("stress.mixed")->status, STATUS_SKIPPED);
}

static void a_cancelled_run_stops_and_is_no_pass(void **state)
{
    (void)state;
    scene.time_s = 3600;
    scene.whole_run = true;
    for (scene.cancel_after_steps = 1; scene.cancel_after_steps < 3; scene.cancel_after_steps++) {
        assert_false(play());
        assert_int_equal(scene.error.kind, ERROR_CANCELLED);
        assert_int_equal(scene.report->verdict, VERDICT_UNKNOWN);
    }
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_scene, clear_scene)

int main(void)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const struct CMUnitTest tests[] = {
        SCENE(a_healthy_device_passes_every_load),
        SCENE(nearly_all_free_memory_is_tested),
        SCENE(a_quarter_of_the_hosts_memory_is_tested),
        SCENE(memory_that_cannot_be_had_is_no_pass),
        SCENE(one_flipped_bit_is_found_before_any_sweep_that_reads),
        SCENE(a_flipped_bit_is_found_under_the_mixed_load),
        SCENE(a_bit_stuck_at_either_value_is_found),
        SCENE(two_addresses_that_share_a_cell_are_found),
        SCENE(memory_that_wraps_around_is_found),
        SCENE(a_memory_test_that_reads_nothing_does_not_pass),
        SCENE(the_last_bit_of_one_result_is_checked),
        SCENE(a_launch_that_did_nothing_is_found),
        SCENE(a_load_that_cannot_run_is_no_pass),
        SCENE(a_cancelled_run_stops_and_is_no_pass),
    };
    return cmocka_run_group_tests(tests, rig_open, close_all);
}
