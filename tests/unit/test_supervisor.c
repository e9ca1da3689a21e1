/* Jobs that finish, fail, crash and hang in workers, which are further processes of this test. */
#include "check.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"
#include "worker/outcome.h"

#define DEVICES 3
#define SHARED_FILE 100 /* a descriptor that the workers inherit */

struct bench {
    struct run_request request;
    struct report *report;
    struct task tasks[DEVICES];
    bool stalling, cancel_when_stalling;
    const char *progress_device;
};

/* Shared with the workers. */
static struct {
    atomic_int on_host, overlaps, arrived;
} * shared;

static void on_progress(const struct run_progress *progress, void *context)
{
    struct bench *bench = context;
    bench->progress_device = progress->device;
    bench->stalling |= text_equal(progress->step, "memory.write");
}

static bool cancelled(void *context)
{
    struct bench *bench = context;
    return bench->cancel_when_stalling && bench->stalling;
}

static int set_up(void **state)
{
    static struct bench bench;
    bench = (struct bench){.report = report_new("check")};
    bench.request = (struct run_request){.needs = NEEDS_KERNELS,
                                         .timeout_s = 30,
                                         .on_progress = on_progress,
                                         .cancelled = cancelled,
                                         .context = &bench};
    for (int i = 0; i < DEVICES; i++)
        report_add_device(bench.report, pool_printf(bench.report->pool, "cuda:%d", i), "Card",
                          NULL);
    memset(shared, 0, sizeof(*shared));
    *state = &bench;
    return 0;
}

static int tear_down(void **state)
{
    report_free(((struct bench *)*state)->report);
    return 0;
}

static const struct named_job *jobs;

static void run_jobs(struct bench *bench, size_t count, job_function *const *functions)
{
    struct supervisor *supervisor = supervisor_new(&bench->request, jobs, bench->report, NULL);
    for (size_t i = 0; i < count; i++)
        bench->tasks[i] = (struct task){
            .function = functions[i], .devices = &bench->report->devices[i], .device_count = 1};
    supervisor_run(supervisor, bench->tasks, count);
    for (size_t i = 0; i < count; i++)
        outcome_collect(&bench->request, bench->report, &bench->tasks[i]);
    supervisor_free(supervisor);

    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

#define RUN_JOBS(bench, ...)                                                                       \
    run_jobs(bench, ARRAY_SIZE(((job_function *[]){__VA_ARGS__})), (job_function *[]){__VA_ARGS__})

static const struct measurement *row(const struct bench *bench, size_t device, const char *id)
{
    return measurements_find(&bench->report->devices[device]->measurements, id);
}

static bool measures(struct job *job, struct error *error)
{
    (void)error;
    job_step(job, "memory.read", "a detail", 0.5);
    measurement_succeed(measurements_add(&job->devices[0]->measurements, "memory.read"), getpid());
    job_publish(job);
    return true;
}

static void measure_and_go_on(struct job *job)
{
    measures(job, NULL);
    measurement_succeed(measurements_add(&job->devices[0]->measurements, "memory.dot"), 1);
    job_step(job, "memory.write", NULL, UNKNOWN);
}

static bool hangs(struct job *job, struct error *error)
{
    (void)error;
    job_claim_host(job);
    atomic_store(&shared->arrived, 1);
    measure_and_go_on(job);
    while (pause())
        continue;
    return true;
}

static bool dies_of(struct job *job, int signal_number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    job_claim_host(job);
    atomic_store(&shared->arrived, 1);
    measure_and_go_on(job);
    signal(signal_number, SIG_DFL);
    return raise(signal_number);
}

static bool crashes(struct job *job, struct error *error)
{
    (void)error;
    return dies_of(job, SIGSEGV);
}

static bool is_killed(struct job *job, struct error *error)
{
    (void)error;
    return dies_of(job, SIGKILL);
}

static bool loses_its_device(struct job *job, struct error *error)
{
    measure_and_go_on(job);
    return fail(error, ERROR_DEVICE_LOST, "error 719");
}

static bool works_until_cancelled(struct job *job, struct error *error)
{
    measure_and_go_on(job);
    while (!job_cancelled(job))
        clock_sleep_s(0.001);
    return fail(error, ERROR_CANCELLED, "interrupted");
}

static bool needs_the_host_second(struct job *job, struct error *error)
{
    while (!atomic_load(&shared->arrived))
        clock_sleep_s(0.001);
    job_claim_host(job);
    return measures(job, error);
}

static bool shares_the_host(struct job *job, struct error *error)
{
    /* None gets past this unless all run at once. */
    atomic_fetch_add(&shared->arrived, 1);
    while (atomic_load(&shared->arrived) < DEVICES)
        clock_sleep_s(0.001);

    for (int i = 0; i < 5; i++) {
        job_claim_host(job);
        atomic_fetch_add(&shared->overlaps, atomic_fetch_add(&shared->on_host, 1));
        clock_sleep_s(0.002);
        atomic_fetch_sub(&shared->on_host, 1);
        job_release_host(job);
    }
    return measures(job, error);
}

static void jobs_run_at_once_and_take_turns_on_the_host(void **state)
{
    struct bench *bench = *state;
    RUN_JOBS(bench, shares_the_host, shares_the_host, shares_the_host);
    assert_null(bench->report->incomplete);
    assert_int_equal(atomic_load(&shared->overlaps), 0);
    for (size_t i = 0; i < DEVICES; i++)
        assert_true(row(bench, i, "memory.read")->value != getpid());
}

static void a_lost_device_keeps_only_its_published_rows(void **state)
{
    struct bench *bench = *state;
    RUN_JOBS(bench, loses_its_device);
    assert_string_equal(bench->progress_device, "cuda:0");
    assert_contains(bench->report->incomplete, "error 719");
    assert_non_null(row(bench, 0, "memory.read"));
    assert_null(row(bench, 0, "memory.dot"));
}

static bool describes_its_request(struct job *job, struct error *error)
{
    const struct run_request *request = job->request;
    return fail_with_remedy(error, ERROR_NO_MEMORY, "a remedy", "%s %.0f %g %g %d%d \xff",
                            request->benchmarks[1], request->copies.sizes_bytes[0],
                            request->stress_s, request->max_temperature_c, request->sustained,
                            request->measure_peers);
}

static void the_request_and_the_error_travel_whole(void **state)
{
    struct bench *bench = *state;
    bench->request.benchmarks = (const char *[]){"memory", "compute"};
    bench->request.benchmark_count = 2;
    bench->request.copies =
        (struct copy_request){.sizes_bytes = (double[]){64 * GIB + 1}, .size_count = 1};
    bench->request.stress_s = 0.25;
    bench->request.max_temperature_c = UNKNOWN;
    bench->request.sustained = true;
    RUN_JOBS(bench, describes_its_request);
    assert_int_equal(bench->tasks[0].error.kind, ERROR_NO_MEMORY);
    assert_string_equal(bench->tasks[0].error.message, "compute 68719476737 0.25 nan 10 \xff");
    assert_string_equal(bench->tasks[0].error.remedy, "a remedy");
}

static void a_kept_worker_takes_the_next_job_of_its_back_end(void **state)
{
    struct bench *bench = *state;
    static const struct backend first, second;
    const struct backend *order[DEVICES] = {&first, &second, &first};
    struct supervisor *supervisor = supervisor_new(&bench->request, jobs, bench->report, NULL);
    for (size_t i = 0; i < DEVICES; i++) {
        struct task task = {.function = measures,
                            .backend = order[i],
                            .keep_worker = true,
                            .devices = &bench->report->devices[i],
                            .device_count = 1};
        supervisor_run(supervisor, &task, 1);
        outcome_collect(&bench->request, bench->report, &task);
    }
    supervisor_free(supervisor);
    assert_true(row(bench, 0, "memory.read")->value == row(bench, 2, "memory.read")->value);
    assert_true(row(bench, 0, "memory.read")->value != row(bench, 1, "memory.read")->value);
}

static void a_crash_loses_one_device_and_keeps_its_published_rows(void **state)
{
    struct bench *bench = *state;
    RUN_JOBS(bench, crashes, needs_the_host_second);
    assert_int_equal(bench->report->incident_count, 1);
    assert_ptr_equal(bench->report->incidents[0].device, bench->report->devices[0]);
    assert_contains(bench->report->incomplete, "memory.write");
    assert_int_equal(row(bench, 0, "memory.read")->status, STATUS_OK);
    assert_int_equal(row(bench, 0, "memory.write")->status, STATUS_ERROR);
    assert_null(row(bench, 0, "memory.dot"));
    assert_int_equal(row(bench, 1, "memory.read")->status, STATUS_OK);
}

static void a_kill_from_outside_is_no_fault_of_the_card(void **state)
{
    struct bench *bench = *state;
    RUN_JOBS(bench, is_killed);
    assert_int_equal(bench->report->incident_count, 0);
    assert_contains(bench->report->incomplete, "out of memory");
}

static void a_hang_ends_at_the_deadline_and_does_not_keep_the_host(void **state)
{
    struct bench *bench = *state;
    bench->request.timeout_s = 3;
    RUN_JOBS(bench, hangs, needs_the_host_second);
    assert_true(bench->report->partial);
    assert_string_equal(bench->report->incomplete,
                        "cuda:0: timed out during \"memory.write\", at the limit of 3 s");
    assert_int_equal(row(bench, 0, "memory.read")->status, STATUS_OK);
    assert_int_equal(row(bench, 1, "memory.read")->status, STATUS_OK);
}

static void cancelling_ends_jobs_that_listen_and_jobs_that_do_not(void **state)
{
    struct bench *bench = *state;
    bench->cancel_when_stalling = true;
    RUN_JOBS(bench, hangs, works_until_cancelled);
    assert_true(bench->report->partial);
    assert_string_equal(bench->report->incomplete, "interrupted");
    assert_int_equal(bench->report->incident_count, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(int argc, char **argv)
{
    static const struct named_job list[] = {
        {"measures", measures},
        {"hangs", hangs},
        {"crashes", crashes},
        {"is_killed", is_killed},
        {"loses_its_device", loses_its_device},
        {"works_until_cancelled", works_until_cancelled},
        {"needs_the_host_second", needs_the_host_second},
        {"shares_the_host", shares_the_host},
        {"describes_its_request", describes_its_request},
        {0},
    };
    jobs = list;
    if (argc == 1 && (dup2(memfd_create("shared", MFD_CLOEXEC), SHARED_FILE) < 0 ||
                      ftruncate(SHARED_FILE, sizeof(*shared)) != 0))
        return 1;
    shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FILE, 0);
    worker_serve_if_asked(argc, argv, jobs);

    const struct CMUnitTest tests[] = {
        TEST(jobs_run_at_once_and_take_turns_on_the_host),
        TEST(a_lost_device_keeps_only_its_published_rows),
        TEST(the_request_and_the_error_travel_whole),
        TEST(a_kept_worker_takes_the_next_job_of_its_back_end),
        TEST(a_crash_loses_one_device_and_keeps_its_published_rows),
        TEST(a_kill_from_outside_is_no_fault_of_the_card),
        TEST(a_hang_ends_at_the_deadline_and_does_not_keep_the_host),
        TEST(cancelling_ends_jobs_that_listen_and_jobs_that_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
