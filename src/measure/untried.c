#include "measure/untried.h"

#include "measure/bench/benchmarks.h"
#include "measure/bench/workload.h"
#include "worker/outcome.h"

/* A row in which a proven kernel failed is evidence, and stays. */
static bool awaits_burst(const struct device *device, const struct measurement *row)
{
    return (row->status == STATUS_OK || row->status == STATUS_UNSUPPORTED) &&
           !facts_find(&row->conditions, CONDITION_UNTRIED) &&
           !facts_find(&row->conditions, CONDITION_UNTRIED_FAILURE) &&
           workload_has_untried(device, row->id);
}

static bool awaits_sustained(const struct run_request *request, const struct device *device,
                             const struct measurement *row)
{
    return facts_true(&row->conditions, CONDITION_UNTRIED) && !known(row->sustained) &&
           !facts_find(&row->conditions, CONDITION_UNTRIED_FAILURE) &&
           wants_sustained(device, row, request->sustained);
}

static void note_failure(struct measurement *row, const char *cause)
{
    facts_set_text(&row->conditions, CONDITION_UNTRIED_FAILURE, cause, NULL);
    if (row->status == STATUS_UNSUPPORTED)
        measurement_give_up(row, STATUS_UNSUPPORTED,
                            "gpugauge's untried kernel failed, which says nothing against the "
                            "card: %s",
                            cause);
}

static bool try_burst(struct bench *bench, const struct benchmark *benchmark,
                      struct measurement *row, struct error *error)
{
    struct measurements trials = {.pool = row->pool};
    struct measurement *trial = row_add(&trials, row->id);
    job_step(bench->open.job, row->id, "untried", UNKNOWN);
    if (!benchmark_measure(benchmark, bench, trial, error))
        return false;
    if (trial->value < row->value)
        return fail(error, ERROR_FAILED, "it was slower than the proven one");
    facts_set_flag(&trial->conditions, CONDITION_UNTRIED, true, NULL);
    *row = *trial;
    return true;
}

static bool try_sustained(struct bench *bench, struct measurement *row, struct error *error)
{
    job_step(bench->open.job, row->id, "sustained", UNKNOWN);
    return measure_sustained(bench, row, error);
}

/* A lost context ends the job, and its parent notes that in the row. */
static bool try_rows(struct bench *bench, bool sustained, struct error *error)
{
    struct job *job = bench->open.job;
    struct device *device = bench->open.device;
    const struct benchmark *benchmark;
    for (size_t i = 0; (benchmark = benchmark_at(i)); i++) {
        struct measurement *row = measurements_find(&device->measurements, benchmark->id);
        if (!row ||
            !(sustained ? awaits_sustained(job->request, device, row) : awaits_burst(device, row)))
            continue;
        if (!(sustained ? try_sustained(bench, row, error)
                        : try_burst(bench, benchmark, row, error))) {
            if (error->kind == ERROR_DEVICE_LOST || error->kind == ERROR_CANCELLED)
                return false;
            note_failure(row, error->message);
        }
        job_publish(job);
    }
    return true;
}

bool untried_job(struct job *job, struct error *error)
{
    struct open_device open;
    if (!device_open(&open, job, job->devices[0], WATCHED, error))
        return false;

    struct bench bench = {open.session, open.device, pool_new(),
                          full_effort,  open,        .tensor_path = TENSOR_UNTRIED};
    bool finished = try_rows(&bench, false, error) && try_rows(&bench, true, error);
    benchmarks_finish(&bench);
    device_close(&open);
    pool_free(bench.pool);
    return finished;
}

static bool awaits(const struct run *run, const struct device *device,
                   const struct measurement *row)
{
    return row && (awaits_burst(device, row) || awaits_sustained(run->request, device, row));
}

static bool any_awaits(const struct run *run, const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++)
        if (awaits(run, device, device->measurements.items[i]))
            return true;
    return false;
}

/* A job that broke off costs the row that it was at. Outside any row, it costs all that are left.
 */
static void collect(struct run *run, struct task *task)
{
    if (task->published)
        report_merge(run->report, task->published);
    report_free(task->published);
    if (task->ending == ENDING_INTERRUPTED || task->ending == ENDING_TIMED_OUT) {
        task->step[0] = '\0'; /* so that no row becomes an error */
        outcome_of_ending(run->request, run->report, task);
        return;
    }

    const struct device *device = task->devices[0];
    const char *cause = task->ending == ENDING_HUNG ? "it did not end" : task->error.message;
    bool at_row = awaits(run, device, measurements_find(&device->measurements, task->step));
    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *row = device->measurements.items[i];
        if (at_row ? text_equal(row->id, task->step) : awaits(run, device, row))
            note_failure(row, pool_strdup(row->pool, cause));
    }
}

void untried_run(struct run *run)
{
    struct report *report = run->report;
    while (!supervisor_stopped(run->supervisor)) {
        struct task *tasks = NULL;
        size_t count = 0;
        for (size_t i = 0; i < report->device_count; i++)
            if (!run->broken[i] && any_awaits(run, report->devices[i]))
                POOL_PUSH(report->pool, tasks, count,
                          (struct task){.function = untried_job,
                                        .backend = &cuda_backend,
                                        .may_hang = true,
                                        .devices = &report->devices[i],
                                        .device_count = 1});
        if (!count)
            return;
        supervisor_run(run->supervisor, tasks, count);
        for (size_t i = 0; i < count; i++)
            collect(run, &tasks[i]);
    }
}
