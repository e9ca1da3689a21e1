/*
 * The peer copy and its data check, between two contexts of the device that GPUGAUGE_TEST_DEVICE
 * names. Faults are put in here, round the back end's own copy.
 */
#include "unit/check.h"

#include <stdlib.h>

#include "direct_job.h"
#include "measure/bench/buffers.h"
#include "measure/peer/flow.h"
#include "measure/peer/peer.h"

#define BYTES (4 * MIB)

enum fault { NO_FAULT, FLIP_A_BIT, STOP_SHORT, DO_NOTHING, SHIFT };

static enum fault fault;
static const struct backend *real;
static struct backend injected_fault;
static struct report *report;
static struct endpoint endpoints[2];

static struct job job;

/* OpenCL has no peer copy, so there the check is fed through the host. */
static bool carry(struct session *session, struct session *peer, const struct copy *copy,
                  struct error *error)
{
    if (real->peer)
        return real->peer->copy(session, peer, copy, error);

    void *data = malloc(copy->bytes);
    bool carried = data &&
                   buffer_read(session, copy->from, copy->from_offset, data, copy->bytes, error) &&
                   buffer_write(peer, copy->to, copy->to_offset, data, copy->bytes, error);
    free(data);
    return carried;
}

static bool flip_a_bit(struct session *session, const struct buffer *buffer, struct error *error)
{
    uint32_t word;
    if (!buffer_read(session, buffer, BYTES / 3 * 2 & ~(size_t)3, &word, sizeof(word), error))
        return false;
    word ^= 1;
    return buffer_write(session, buffer, BYTES / 3 * 2 & ~(size_t)3, &word, sizeof(word), error);
}

static bool spoil(struct session *session, struct session *peer, const struct copy *copy,
                  struct error *error)
{
    struct copy changed = *copy;
    if (fault == STOP_SHORT || fault == SHIFT)
        changed.bytes -= 16;
    if (fault == SHIFT)
        changed.from_offset += 16;
    if (fault == DO_NOTHING) /* but for something that the timer can see */
        return real->copy(session, &(struct copy){&endpoints[0].target, copy->from, .bytes = BYTES},
                          error);
    return carry(session, peer, &changed, error) &&
           (fault != FLIP_A_BIT ||
            (real->finish(session, error) && flip_a_bit(peer, copy->to, error)));
}

static int open_two_contexts(void **state)
{
    (void)state;
    static const struct peer_operations operations = {.copy = spoil};
    const char *id = getenv("GPUGAUGE_TEST_DEVICE");
    struct report *found = report_new("topo");
    struct error error = {0};
    real = id ? backend_of(id) : NULL;
    if (!real || !real->discover(found, &error) || !report_find_device(found, id, NULL))
        fail_msg("GPUGAUGE_TEST_DEVICE names no device. %s", error.message);

    /* "cuda:00" is another name for "cuda:0". */
    report = report_new("topo");
    for (size_t i = 0; i < 2; i++) {
        struct device *device = report_add_device_copy(report, report_find_device(found, id, NULL));
        if (i)
            device->id = pool_printf(report->pool, "%s:0%d", real->name, device_id_ordinal(id));
        struct open_device open = {&job, device, real->open(device, &error), NULL};
        if (!open.session || !endpoint_open(&endpoints[i], open, i, BYTES, &error))
            fail_msg("%s", error.message);
        endpoint_add_host_buffer(&endpoints[i]);
        endpoints[i].open.session->backend = &injected_fault;
    }
    injected_fault = *real;
    injected_fault.peer = &operations;
    report_free(found);
    return 0;
}

static int close_them(void **state)
{
    (void)state;
    endpoint_close(&endpoints[0]);
    endpoint_close(&endpoints[1]);
    report_free(report);
    return 0;
}

static struct error send_with(enum fault wanted)
{
    struct flow flow = {.route = ROUTE_ENGINE,
                        .endpoint = &endpoints[0],
                        .receiver = &endpoints[1],
                        .bytes = BYTES};
    struct error error = {0};
    fault = wanted;
    bool measured = flows_measure(&job, &flow, 1, &error);
    assert_int_equal(measured, error.kind == ERROR_NONE);
    return error;
}

static void a_sound_copy_passes(void **state)
{
    (void)state;
    assert_string_equal(send_with(NO_FAULT).message, "");
}

static void each_kind_of_damage_is_counted(void **state)
{
    (void)state;
    static const struct {
        enum fault fault;
        const char *count;
    } cases[] = {{FLIP_A_BIT, "1 of 262,144 "},
                 {STOP_SHORT, "1 of 262,144 "},
                 {DO_NOTHING, "262,144 of 262,144 "},
                 {SHIFT, "262,144 of 262,144 "}};

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        /* The right data is there already, and must not pass for the next copy's. */
        assert_int_equal(send_with(NO_FAULT).kind, ERROR_NONE);
        struct error error = send_with(cases[i].fault);
        assert_int_equal(error.kind, ERROR_WRONG_RESULTS);
        assert_memory_equal(error.message, cases[i].count, strlen(cases[i].count));
    }
}

static void another_senders_data_does_not_pass(void **state)
{
    (void)state;
    struct error error;
    assert_int_equal(send_with(NO_FAULT).kind, ERROR_NONE);
    assert_false(endpoint_check(&endpoints[1], &endpoints[1], BYTES, &error));
    assert_int_equal(error.kind, ERROR_WRONG_RESULTS);
}

/* One GPU cannot be its own peer, so the kernel writes within its context. */
static void the_kernel_copies_large_and_tiny_buffers(void **state)
{
    (void)state;
    static const size_t sizes[] = {BYTES, 16};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        struct flow flow = {
            .route = ROUTE_KERNEL, .endpoint = endpoints, .receiver = endpoints, .bytes = sizes[i]};
        struct error error = {0};
        if (!flows_measure(&job, &flow, 1, &error))
            fail_msg("%s", error.message);
    }
}

static void assert_measured(const struct measurements *rows, const char *id)
{
    const struct measurement *row = measurements_find(rows, id);
    assert_non_null(row);
    if (row->status != STATUS_OK)
        fail_msg("%s: %s", id, row->reason);
    assert_true(row->value > 0);
    print_message("%-24s %.4g %s\n", id, row->value, row->unit);
}

static void the_whole_job_runs(void **state)
{
    (void)state;
    struct run_request request = {.needs = NEEDS_COPIES, .measure_peers = true};
    struct job whole = {&request, report, report->devices, report->device_count, NULL, ""};
    struct error error;
    if (!topology_job(&whole, &error) || !peer_job(&whole, &error))
        fail_msg("%s", error.message);
    assert_null(report->incomplete);
    assert_int_equal(report->link_count, 2);

    for (size_t i = 0; i < 2; i++) {
        const struct measurements *own = &report->devices[i]->measurements;
        const struct measurements *rows = &report->links[i]->measurements;
        assert_measured(own, "transfer.h2d.pinned");
        assert_measured(own, "transfer.d2h.pinned");
        assert_measured(own, "link.d2h.together");
        assert_int_equal(rows->count, 9);
        for (size_t r = 0; r < rows->count; r++) {
            if (real->peer && strstr(rows->items[r]->id, ".staged"))
                assert_measured(rows, rows->items[r]->id);
            else if (rows->items[r]->status != STATUS_OK)
                assert_int_equal(rows->items[r]->status, STATUS_UNSUPPORTED);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_copy_passes),
        cmocka_unit_test(each_kind_of_damage_is_counted),
        cmocka_unit_test(another_senders_data_does_not_pass),
        cmocka_unit_test(the_kernel_copies_large_and_tiny_buffers),
        cmocka_unit_test(the_whole_job_runs),
    };
    return cmocka_run_group_tests(tests, open_two_contexts, close_them);
}
