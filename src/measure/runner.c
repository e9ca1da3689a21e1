#include "measure/runner.h"

#include "base/suggest.h"
#include "measure/again.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/curve.h"
#include "measure/bench/staging.h"
#include "measure/bench/workload.h"
#include "measure/telemetry.h"
#include "os/quota.h"
#include "probe/numa.h"
#include "probe/sysfs.h"

#define DISPLACED_SHARE 0.1

struct runner {
    struct job *job;
    struct device *device;
    struct bench bench;
    struct telemetry *telemetry;
    bool again;
    bool *chosen; /* by index in the table of benchmarks */
    bool holds_host;
    struct numa_binding *binding;
};

static bool wants_all(const struct run_request *request)
{
    for (size_t i = 0; i < request->benchmark_count; i++)
        if (text_equal(request->benchmarks[i], "all"))
            return true;
    return request->benchmark_count == 0;
}

/* "memory" and "memory." select memory.*; "compute.fp" selects three rows. */
static bool is_named(const struct run_request *request, const char *id)
{
    for (size_t i = 0; i < request->benchmark_count; i++)
        if (text_starts(id, request->benchmarks[i]))
            return true;
    return false;
}

static bool suits(const struct benchmark *benchmark, const struct device *device)
{
    return !(benchmark->traits & (device_is_cpu(device) ? GPU_ONLY : CPU_ONLY));
}

static bool is_selected(const struct run_request *request, const struct benchmark *benchmark,
                        const struct device *device)
{
    if (request->kind == RUN_BENCH)
        return is_named(request, benchmark->id) || (wants_all(request) && suits(benchmark, device));
    bool main_tensor = text_equal(benchmark->id, workload_main_tensor(device)) &&
                       facts_number(&device->facts, FACT_TENSOR_CORES) != 0 &&
                       device_capability(device) >= 70;
    return suits(benchmark, device) && (benchmark->traits & IN_CHECK || main_tensor);
}

static bool on_cancelled(void *context)
{
    return job_cancelled(((struct runner *)context)->job);
}

static void on_begin(void *context)
{
    const struct runner *runner = context;
    telemetry_begin(runner->telemetry, runner->holds_host);
}

static void on_end(void *context, struct facts *conditions)
{
    telemetry_end(((struct runner *)context)->telemetry, conditions);
}

/* Three host buffers may be held at once, and a container kills where it could have refused. */
static size_t host_buffer_bytes(void)
{
    double room_bytes = quota_under(sysfs_root()).available_bytes / 4;
    return power_of_two_within(
        (size_t)fmax(fmin((double)full_effort.transfer_bytes_max, room_bytes), MIB));
}

/* Host buffers then lie on the GPU's own NUMA node, and no other GPU competes for them. */
static void hold_host(struct runner *runner, bool hold)
{
    if (hold == runner->holds_host)
        return;
    runner->holds_host = hold;
    if (hold) {
        job_claim_host(runner->job);
        runner->bench.effort.transfer_bytes_max = host_buffer_bytes();
        runner->binding = numa_bind_thread(facts_number(&runner->device->facts, FACT_NUMA_NODE));
    } else {
        staging_release(&runner->bench);
        numa_unbind_thread(runner->binding);
        job_release_host(runner->job);
    }
}

static void note_host_node(const struct runner *runner, struct measurement *row)
{
    const struct buffer *host = staging_host(
        &runner->bench,
        measurement_kind(row->id)->family == FAMILY_PAGEABLE ? HOST_PAGEABLE : HOST_PINNED);
    if (host && measurement_in(row->id, OF_HOST_LINK))
        facts_set_number(&row->conditions, CONDITION_NUMA_NODE,
                         numa_node_of_buffer(host->host, host->bytes), NULL);
}

static void give_up(struct measurement *row, const struct error *cause)
{
    enum status status = cause->kind == ERROR_UNSUPPORTED ? STATUS_UNSUPPORTED
                         : cause->kind == ERROR_NO_MEMORY || cause->kind == ERROR_CANCELLED
                             ? STATUS_SKIPPED
                             : STATUS_ERROR;
    row->value = row->spread = row->samples = UNKNOWN;
    row->point_count = 0;
    measurement_give_up(row, status, "%s", error_text(cause).text);
    if (cause->kind == ERROR_WRONG_RESULTS)
        facts_set_flag(&row->conditions, CONDITION_WRONG_RESULTS, true, NULL);
}

static bool ends_the_job(const struct error *cause)
{
    return cause->kind == ERROR_DEVICE_LOST || cause->kind == ERROR_CANCELLED;
}

static bool run_benchmark(struct runner *runner, const struct benchmark *benchmark,
                          struct error *error)
{
    struct measurement *row = measurements_add(&runner->device->measurements, benchmark->id);
    struct sampling sampling = bench_sampling(&runner->bench);
    struct error cause = {0};
    if (!suits(benchmark, runner->device)) {
        measurement_give_up(row, STATUS_UNSUPPORTED, "this is measured on %s only",
                            benchmark->traits & GPU_ONLY ? "GPUs" : "CPUs");
    } else if (may_go_on(&sampling, &cause) && benchmark->measure(&runner->bench, row, &cause)) {
        cause.kind = ERROR_NONE;
        note_host_node(runner, row);
    } else {
        give_up(row, &cause);
    }
    job_publish(runner->job);
    return !ends_the_job(&cause) || fail_as(error, &cause);
}

/* After all bursts, none of which should start on a chip that is already hot. */
static bool run_sustained(struct runner *runner, double fraction, struct error *error)
{
    const struct measurements *rows = &runner->device->measurements;
    for (size_t i = 0; i < benchmark_count; i++) {
        struct measurement *row = measurements_find(rows, benchmarks[i].id);
        struct error cause = {0};
        if (!runner->chosen[i] || row->status != STATUS_OK ||
            !measurement_in(row->id, FAMILY_BIT(FAMILY_TENSOR)) ||
            !(runner->job->request->sustained ||
              text_equal(row->id, workload_main_tensor(runner->device))))
            continue;

        job_step(runner->job, row->id, "sustained", fraction);
        if (measure_sustained(&runner->bench, row, &cause))
            cause.kind = ERROR_NONE;
        else if (cause.kind != ERROR_CANCELLED)
            give_up(row, &cause);
        job_publish(runner->job);
        if (ends_the_job(&cause))
            return fail_as(error, &cause);
    }
    return true;
}

static bool run_benchmarks(struct runner *runner, struct error *error)
{
    const struct run_request *request = runner->job->request;
    double total = request->kind == RUN_BENCH, done = 0;
    runner->chosen = pool_alloc(runner->bench.pool, benchmark_count * sizeof(*runner->chosen));
    for (size_t i = 0; i < benchmark_count; i++) {
        runner->chosen[i] = runner->again
                                ? again_wanted(&runner->device->measurements, benchmarks[i].id)
                                : is_selected(request, &benchmarks[i], runner->device);
        total += runner->chosen[i];
    }

    for (size_t i = 0; i < benchmark_count; i++) {
        const struct benchmark *benchmark = &benchmarks[i];
        if (!runner->chosen[i])
            continue;
        job_step(runner->job, benchmark->id, runner->again ? "once more" : NULL, done++ / total);
        hold_host(runner, benchmark->traits & USES_HOST);
        if (!run_benchmark(runner, benchmark, error))
            return false;
    }
    hold_host(runner, false);
    return request->kind != RUN_BENCH || run_sustained(runner, done / total, error);
}

static void note_busy_cores(const struct runner *runner)
{
    const struct session *session = runner->bench.session;
    if (session->displaced_s <= DISPLACED_SHARE * session->worked_s)
        return;
    device_add_note(runner->device,
                    "Other programs held these cores for %.0f%% of the time, so the figures are "
                    "too low. Measure again when the machine is idle.",
                    100 * session->displaced_s / session->worked_s);
    job_publish(runner->job);
}

static bool run_session(struct job *job, bool again, struct error *error)
{
    struct device *device = job->devices[0];
    const struct backend *backend = backend_of(device->id);
    job_step(job, "opening the device", NULL, 0);
    struct session *session = backend->open(device, error);
    if (!session)
        return false;

    struct runner runner = {
        .job = job, .device = device, .again = again, .telemetry = telemetry_open(device)};
    runner.bench = (struct bench){.session = session,
                                  .device = device,
                                  .pool = pool_new(),
                                  .effort = full_effort,
                                  .observer = {on_cancelled, on_begin, on_end, &runner}};
    bool finished = run_benchmarks(&runner, error);
    note_busy_cores(&runner);
    if (!again && curve_note_l2(device))
        job_publish(job);

    if (finished)
        job_step(job, "closing the device", NULL, 1);
    hold_host(&runner, false);
    benchmarks_finish(&runner.bench);
    telemetry_close(runner.telemetry);
    backend->close(session);
    pool_free(runner.bench.pool);
    return finished;
}

bool runner_job(struct job *job, struct error *error)
{
    return run_session(job, false, error);
}

bool runner_again_job(struct job *job, struct error *error)
{
    return run_session(job, true, error);
}

static bool check_prefix(const char *prefix, struct pool *pool, struct error *error)
{
    struct suggestion nearest = {.typed = prefix};
    for (size_t i = 0; i < benchmark_count; i++) {
        const char *id = benchmarks[i].id, *family_end = strchr(id, '.');
        if (prefix[0] && (text_starts(id, prefix) || text_equal(prefix, "all")))
            return true;
        suggestion_offer(&nearest, id);
        for (const char *dot = family_end; dot; dot = strchr(dot + 1, '.'))
            suggestion_offer(&nearest, pool_strndup(pool, id, (size_t)(dot - id)));
    }
    /* People leave out the family: "triad", "fp32". */
    for (size_t i = 0; i < benchmark_count && !nearest.best && prefix[0]; i++)
        if (text_starts(strchr(benchmarks[i].id, '.') + 1, prefix))
            nearest.best = benchmarks[i].id;

    const char *hint = nearest.best ? pool_printf(pool, "did you mean '%s'? ", nearest.best) : "";
    return fail(error, ERROR_INPUT,
                "no benchmark starts with '%s'; %s`gpugauge bench --list` lists them", prefix,
                hint);
}

bool runner_check_request(const struct run_request *request, struct error *error)
{
    struct pool *pool = pool_new();
    bool valid = true;
    for (size_t i = 0; valid && i < request->benchmark_count; i++)
        valid = check_prefix(request->benchmarks[i], pool, error);
    pool_free(pool);
    return valid;
}

const char *runner_benchmark_at(size_t index)
{
    return index < benchmark_count ? benchmarks[index].id : NULL;
}
