#include "measure/runner.h"

#include "base/suggest.h"
#include "discover/other_programs.h"
#include "measure/again.h"
#include "measure/bench/benchmarks.h"
#include "measure/bench/buffers.h"
#include "measure/bench/curve.h"
#include "measure/bench/workload.h"
#include "measure/link_errors.h"
#include "measure/peer/peer.h"
#include "measure/untried.h"
#include "os/quota.h"
#include "probe/numa.h"
#include "probe/sysfs.h"
#include "probe/topology.h"

#define DISPLACED_SHARE 0.1
#define HOST_AGAIN_MULTIPLE 16 /* a host's other guests slow its copies for moments */

struct runner {
    struct job *job;
    struct device *device;
    struct bench bench;
    const struct benchmark **chosen;
    size_t chosen_count;
    struct numa_binding *binding;
};

/* "memory" and "memory." select memory.*; "compute.fp" selects three rows; "all" what is suitable.
 */
static bool is_named(const struct run_request *request, const char *id, bool suitable)
{
    for (size_t i = 0; i < request->benchmark_count; i++)
        if (text_starts(id, request->benchmarks[i]) ||
            (suitable && text_equal(request->benchmarks[i], "all")))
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
    if (request->benchmark_count)
        return is_named(request, benchmark->id, suits(benchmark, device));
    bool main_tensor = text_equal(benchmark->id, workload_main_tensor(device)) &&
                       facts_number(&device->facts, FACT_TENSOR_CORES) != 0 &&
                       device_capability(device) >= 70;
    return suits(benchmark, device) && (benchmark->traits & IN_CHECK || main_tensor);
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
    if (hold == runner->bench.uses_host)
        return;
    runner->bench.uses_host = hold;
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

static bool measure(struct runner *runner, const struct benchmark *benchmark,
                    struct measurement *row, struct error *error)
{
    if (!suits(benchmark, runner->device))
        return fail(error, ERROR_UNSUPPORTED, "this is measured on %s only",
                    benchmark->traits & GPU_ONLY ? "GPUs" : "CPUs");
    bool longer = runner->job->request->again && benchmark->traits & USES_HOST;
    runner->bench.effort.sample_s = full_effort.sample_s * (longer ? HOST_AGAIN_MULTIPLE : 1);
    return may_go_on(runner->job, error) &&
           benchmark_measure(benchmark, &runner->bench, row, error);
}

/* After all bursts, none of which should start on a chip that is already hot. */
static bool run_sustained(struct runner *runner, double fraction, struct error *error)
{
    const struct measurements *rows = &runner->device->measurements;
    for (size_t i = 0; i < runner->chosen_count; i++) {
        struct measurement *row = measurements_find(rows, runner->chosen[i]->id);
        if (!wants_sustained(runner->device, row, runner->job->request->sustained))
            continue;

        job_step(runner->job, row->id, "sustained", fraction);
        bool measured = measure_sustained(&runner->bench, row, error);
        if (!measured && error->kind == ERROR_CANCELLED)
            return false; /* the burst's figure stands */
        if (!row_end(runner->job, row, measured, error))
            return false;
    }
    return true;
}

/* A tensor burst needs a rest before it, and the SMs have one during each row of host copies. */
static void put_bursts_between_copies(struct runner *runner)
{
    const struct benchmark **chosen = runner->chosen;
    size_t burst = 0;
    while (burst < runner->chosen_count && !measurement_kind(chosen[burst]->id)->uses_tensor_cores)
        burst++;
    for (size_t i = 1; i < burst && burst < runner->chosen_count; i++) {
        if (!(chosen[i - 1]->traits & USES_HOST))
            continue;
        const struct benchmark *moved = chosen[burst];
        for (size_t j = burst++; j > i; j--)
            chosen[j] = chosen[j - 1];
        chosen[i] = moved;
    }
}

/* The host stays held from the first row that uses it to the last. */
static bool needs_host(const struct runner *runner, size_t index)
{
    for (size_t i = index; i < runner->chosen_count && (i == index || runner->bench.uses_host); i++)
        if (runner->chosen[i]->traits & USES_HOST)
            return true;
    return false;
}

static void choose(struct runner *runner)
{
    const struct run_request *request = runner->job->request;
    const struct benchmark *benchmark;
    for (size_t i = 0; (benchmark = benchmark_at(i)); i++)
        if (request->again ? again_wanted(&runner->device->measurements, benchmark->id)
                           : is_selected(request, benchmark, runner->device))
            POOL_PUSH(runner->bench.pool, runner->chosen, runner->chosen_count, benchmark);
    if (request->benchmark_count)
        put_bursts_between_copies(runner);
}

static bool run_benchmarks(struct runner *runner, struct error *error)
{
    const struct run_request *request = runner->job->request;
    double total = (double)runner->chosen_count + (request->benchmark_count > 0), done = 0;
    for (size_t i = 0; i < runner->chosen_count; i++) {
        const struct benchmark *benchmark = runner->chosen[i];
        struct measurement *row = row_begin(&runner->bench.open, benchmark->id,
                                            request->again ? "once more" : NULL, done++ / total);
        hold_host(runner, needs_host(runner, i));
        if (!row_end(runner->job, row, measure(runner, benchmark, row, error), error))
            return false;
    }
    hold_host(runner, false);
    return !request->benchmark_count || run_sustained(runner, done / total, error);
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

static bool benchmarks_job(struct job *job, struct error *error)
{
    struct device *device = job->devices[0];
    bool again = job->request->again;
    if (again && !again_any_wanted(&device->measurements))
        return true;

    struct runner runner = {.job = job, .device = device};
    struct open_device open;
    if (!device_open(&open, job, device, UNWATCHED, error))
        return false;
    runner.bench = (struct bench){open.session, device, pool_new(), full_effort, .open = open};
    choose(&runner);

    /* The sensors start while the first kernels compile. */
    benchmarks_build_ahead(&runner.bench, runner.chosen, runner.chosen_count);
    runner.bench.open.telemetry = telemetry_open(device);
    struct facts errors_before = link_errors_read(device, HOST_LINK);

    bool finished = run_benchmarks(&runner, error);
    note_busy_cores(&runner);
    if (!again && curve_note_l2(device))
        job_publish(job);

    if (finished)
        job_step(job, "closing the device", NULL, 1);
    hold_host(&runner, false);
    benchmarks_finish(&runner.bench);
    device_close(&runner.bench.open);
    pool_free(runner.bench.pool);
    if (!finished || again)
        return finished;
    link_errors_record(device, HOST_LINK, &errors_before);
    job_publish(job);
    return other_programs_look_again(job, error);
}

static void measure_all(struct run *run)
{
    run_on_each(run, benchmarks_job);
    if (!run->request->benchmark_count)
        run_on_peers(run, peer_round_job);
}

static void steps(struct run *run)
{
    measure_all(run);
    if (!run->request->benchmark_count)
        topology_describe_pcie_links(run->report);
    run_again(run, measure_all);
    if (run->request->benchmark_count)
        untried_run(run);
}

const struct procedure benchmark_procedure = {
    steps,
    .jobs = {{"benchmarks", benchmarks_job}, {"round", peer_round_job}, {"untried", untried_job}}};

static bool check_prefix(const char *prefix, struct pool *pool, struct error *error)
{
    struct suggestion nearest = {.typed = prefix};
    for (size_t i = 0; benchmark_at(i); i++) {
        const char *id = benchmark_at(i)->id;
        if (prefix[0] && (text_starts(id, prefix) || text_equal(prefix, "all")))
            return true;
        suggestion_offer(&nearest, id);
        for (const char *dot = strchr(id, '.'); dot; dot = strchr(dot + 1, '.'))
            suggestion_offer(&nearest, pool_strndup(pool, id, (size_t)(dot - id)));
    }
    /* People leave out the family: "triad", "fp32". */
    for (size_t i = 0; benchmark_at(i) && !nearest.best && prefix[0]; i++)
        if (text_starts(strchr(benchmark_at(i)->id, '.') + 1, prefix))
            nearest.best = benchmark_at(i)->id;

    const char *hint = nearest.best ? pool_printf(pool, "did you mean '%s'? ", nearest.best) : "";
    return fail(error, ERROR_INPUT,
                "no benchmark starts with '%s'; %s'gpugauge bench --list' lists them", prefix,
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
    return benchmark_at(index) ? benchmark_at(index)->id : NULL;
}
