/* The OpenCL back end on real drivers, PoCL and Oclgrind, and with their calls made to fail. */
#include "check.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backend/opencl/session.h"
#include "os/clock.h"

#define COUNT 1024
#define BYTES (COUNT * sizeof(uint32_t))

static const struct program program = {
    .name = "test",
    .opencl = "#ifdef GG_CPU\n"
              "kernel void number(global uint *out, uint first, float step)\n"
              "{\n"
              "    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
              "    out[i] = first + (uint)(step * i);\n"
              "}\n"
              "#endif\n",
};

static struct report *report;
static struct session *session;
static struct buffer on_device, pinned;
static struct error error;
static cl_icd_dispatch api; /* the session's functions, for a test to replace */

static int open_device(void **state)
{
    (void)state;
    report = report_new("test");
    assert_true(opencl_backend.discover(report, &error));
    assert_int_equal(report->device_count, 1);
    session = opencl_backend.open(report->devices[0], &error);
    assert_non_null(session);
    assert_true(opencl_backend.allocate(session, MEMORY_DEVICE, BYTES, &on_device, &error));
    assert_true(opencl_backend.allocate(session, MEMORY_PINNED, BYTES, &pinned, &error));
    api = *opencl_session(session)->api;
    opencl_session(session)->api = &api;
    return 0;
}

static int close_device(void **state)
{
    (void)state;
    api = *opencl_session(session)->device.api;
    opencl_backend.release(session, &on_device);
    opencl_backend.release(session, &pinned);
    opencl_backend.close(session);
    report_free(report);
    return 0;
}

static bool run(const struct program *source, const char *kernel, size_t groups)
{
    struct launch launch = {source, kernel, groups, 16,
                            LAUNCH_ARGUMENTS(ARG_BUFFER(&on_device), ARG_UINT(7), ARG_FLOAT(2))};
    return opencl_backend.launch(session, &launch, &error);
}

static void copy(struct copy request)
{
    assert_true(opencl_backend.copy(session, &request, &error));
}

static void the_device_is_a_cpu_with_usable_limits(void **state)
{
    (void)state;
    assert_string_equal(report->devices[0]->id, "opencl:0");
    assert_true(device_is_cpu(report->devices[0]) && session->is_cpu && session->memory_is_hosts);
    assert_true(session->units >= 1 && session->items_per_unit >= session->max_group_size);
    assert_int_equal(__builtin_popcountl(session->max_group_size), 1);
}

static void a_kernel_gets_its_arguments(void **state)
{
    (void)state;
    assert_true(run(&program, "number", COUNT / 16));
    copy((struct copy){&pinned, &on_device, .bytes = BYTES});
    assert_true(opencl_backend.finish(session, &error));
    for (uint32_t i = 0; i < COUNT; i++)
        assert_int_equal(((uint32_t *)pinned.host)[i], 7 + 2 * i);
}

static void copies_keep_their_offsets(void **state)
{
    (void)state;
    char sent[] = "..payload", received[16] = "";
    copy((struct copy){&on_device, &(struct buffer){sizeof(sent), .host = sent}, 100, 2, 8,
                       QUEUE_SIDE});
    copy((struct copy){&on_device, &on_device, 200, 100, 8, QUEUE_SIDE});
    copy((struct copy){&(struct buffer){sizeof(received), .host = received}, &on_device, 3, 200, 8,
                       QUEUE_SIDE});
    assert_true(opencl_backend.finish(session, &error));
    assert_string_equal(received + 3, "payload");
}

static void the_timer_holds_only_what_was_queued_under_it(void **state)
{
    (void)state;
    const double pause_s = 0.25;
    double elapsed_s;
    assert_true(run(&program, "number", COUNT / 16));
    assert_true(opencl_backend.start_timer(session, &error));
    assert_true(opencl_backend.stop_timer(session, &elapsed_s, &error));
    assert_true(elapsed_s == 0);

    assert_true(opencl_backend.start_timer(session, &error));
    clock_sleep_s(pause_s);
    double start_s = clock_now_s();
    copy((struct copy){&pinned, &on_device, .bytes = BYTES, .queue = QUEUE_SIDE});
    assert_true(run(&program, "number", COUNT / 16));
    assert_true(opencl_backend.stop_timer(session, &elapsed_s, &error));
    assert_true(elapsed_s > 0 && elapsed_s < clock_now_s() - start_s + pause_s / 2);
}

static void a_failed_build_names_the_mistake(void **state)
{
    (void)state;
    static const struct program broken = {"broken", .opencl = "kernel void k() { missing = 1; }"};
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_false(run(&broken, "k", 1));
        assert_int_equal(error.kind, ERROR_FAILED);
        assert_contains(error.message, "could not build the broken kernels");
        assert_contains(error.message, "undeclared identifier 'missing'");
    }
}

static void what_opencl_lacks_is_unsupported(void **state)
{
    (void)state;
    static const struct program tensor = {"tensor", .ptx = ""};
    assert_false(run(&tensor, "k", 1));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_false(run(&program, "absent", 1));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_false(opencl_backend.allocate(session, MEMORY_MAPPED, 1, &(struct buffer){0}, &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
}

static cl_int refuse_write(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset,
                           size_t bytes, const void *from, cl_uint count, const cl_event *wait,
                           cl_event *event)
{
    (void)queue, (void)memory, (void)blocking, (void)offset, (void)bytes, (void)from, (void)count,
        (void)wait, (void)event;
    return CL_OUT_OF_RESOURCES;
}

static void a_lack_of_memory_shows_when_it_is_asked_for(void **state)
{
    (void)state;
    struct buffer buffer;
    assert_false(opencl_backend.allocate(session, MEMORY_DEVICE, SIZE_MAX / 2, &buffer, &error));
    assert_int_equal(error.kind, ERROR_NO_MEMORY);

    api.clEnqueueWriteBuffer = refuse_write;
    assert_false(opencl_backend.allocate(session, MEMORY_DEVICE, MIB, &buffer, &error));
    assert_int_equal(error.kind, ERROR_NO_MEMORY);
    assert_int_equal(opencl_session(session)->allocated_bytes, BYTES);
}

static cl_int report_aborted(cl_event event, cl_event_info name, size_t room, void *value,
                             size_t *bytes)
{
    (void)event, (void)name, (void)room, (void)bytes;
    *(cl_int *)value = CL_OUT_OF_RESOURCES;
    return CL_SUCCESS;
}

static void an_aborted_command_gives_no_time(void **state)
{
    (void)state;
    double elapsed_s;
    api.clGetEventInfo = report_aborted;
    assert_true(opencl_backend.start_timer(session, &error));
    copy((struct copy){&on_device, &pinned, .bytes = BYTES});
    assert_false(opencl_backend.stop_timer(session, &elapsed_s, &error));
    assert_int_equal(error.kind, ERROR_DEVICE_LOST);
}

static size_t launched_grid[2];

static cl_int note_grid(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                        const size_t *offset, const size_t *grid, const size_t *group,
                        cl_uint count, const cl_event *wait, cl_event *event)
{
    (void)queue, (void)kernel, (void)offset, (void)count, (void)wait, (void)event;
    launched_grid[0] = grid[0] / group[0];
    launched_grid[1] = dimensions > 1 ? grid[1] : 1;
    return CL_INVALID_VALUE;
}

static void only_old_nvidia_cards_get_rows_of_groups(void **state)
{
    (void)state;
    api.clEnqueueNDRangeKernel = note_grid;
    assert_false(run(&program, "number", 131072));
    assert_memory_equal(launched_grid, ((size_t[]){131072, 1}), sizeof(launched_grid));

    opencl_session(session)->nvidia_capability = 13;
    assert_false(run(&program, "number", 131072));
    assert_memory_equal(launched_grid, ((size_t[]){43691, 3}), sizeof(launched_grid));
}

#define ON_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_device, close_device)

/*
 * A process loads its drivers once, so each gets its own. The drivers never free their compilers.
 */
static bool passes_on(const char *driver)
{
    const struct CMUnitTest tests[] = {
        ON_DEVICE(the_device_is_a_cpu_with_usable_limits),
        ON_DEVICE(a_kernel_gets_its_arguments),
        ON_DEVICE(copies_keep_their_offsets),
        ON_DEVICE(the_timer_holds_only_what_was_queued_under_it),
        ON_DEVICE(a_failed_build_names_the_mistake),
        ON_DEVICE(what_opencl_lacks_is_unsupported),
        ON_DEVICE(a_lack_of_memory_shows_when_it_is_asked_for),
        ON_DEVICE(an_aborted_command_gives_no_time),
        ON_DEVICE(only_old_nvidia_cards_get_rows_of_groups),
    };
    pid_t child = fork();
    if (child == 0) {
        setenv("OCL_ICD_VENDORS", driver, 1);
        _exit(cmocka_run_group_tests_name(driver, tests, NULL, NULL));
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(void)
{
    bool on_pocl = passes_on("pocl.icd");
    bool on_oclgrind = passes_on("/usr/lib/oclgrind/liboclgrind-rt-icd.so");
    return on_pocl && on_oclgrind ? EXIT_SUCCESS : EXIT_FAILURE;
}
