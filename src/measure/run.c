#include "measure/run.h"

#include "catalogue/apply.h"
#include "discover/discover.h"
#include "discover/other_programs.h"
#include "discover/selection.h"
#include "discover/survey.h"
#include "measure/again.h"
#include "measure/copies.h"
#include "measure/peer/peer.h"
#include "measure/runner.h"
#include "measure/stress/stress.h"
#include "probe/topology.h"
#include "worker/outcome.h"
#include "worker/worker.h"

struct run {
    const struct run_request *request;
    struct supervisor *supervisor;
    struct report *report;
    bool again;   /* the jobs are second attempts, for the devices that marked rows concern */
    bool *broken; /* by device: a job of it did not reach its end, so it gets no other */
};

static void apply_specs(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
}

/* Whether measuring the two at once would spoil a figure. */
static bool interfere(const struct run *run, const struct device *a, const struct device *b)
{
    if (is_same_hardware(a, b))
        return true;
    if (run->request->kind == RUN_STRESS)
        return false;
    /* These use the memory and the power budget of the host, which every job needs. */
    return device_is_cpu(a) || device_is_cpu(b) || facts_true(&a->facts, FACT_INTEGRATED) ||
           facts_true(&b->facts, FACT_INTEGRATED);
}

static bool fits_in(const struct run *run, const struct device *device, const struct task *round,
                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (interfere(run, device, round[i].devices[0]))
            return false;
    return true;
}

static bool was_attempted(const struct measurements *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i]->status != STATUS_UNSUPPORTED)
            return true;
    return false;
}

/* A card that lacks what was asked for is no failure, as long as some other card has it. */
static void require_any_attempt(struct report *report)
{
    bool any = false;
    for (size_t i = 0; i < report->device_count; i++)
        any |= was_attempted(&report->devices[i]->measurements);
    for (size_t i = 0; i < report->link_count; i++)
        any |= was_attempted(&report->links[i]->measurements);
    if (any || report->incomplete)
        return;

    if (!report->device_count)
        outcome_incomplete(report, "there is no device to measure");
    for (size_t i = 0; i < report->device_count; i++) {
        const struct measurements *rows = &report->devices[i]->measurements;
        outcome_incomplete(report, "%s: nothing could be measured: %s", report->devices[i]->id,
                           rows->count ? rows->items[0]->reason : "no driver shows it");
    }
}

static bool takes_part(const struct run *run, size_t index)
{
    const struct device *device = run->report->devices[index];
    return !device_is_bus_only(device) &&
           (!run->again || (!run->broken[index] && again_concerns(run->report, device)));
}

/* Returns whether the job reached its end. */
static bool collect(struct run *run, struct task *task)
{
    if (run->again && task->published)
        again_settle(run->report, task->published);
    outcome_collect(run->request, run->report, task);
    return task->ending == ENDING_RETURNED && task->error.kind == ERROR_NONE;
}

/* One job a device, in as few rounds as keep them from disturbing each other. */
static void run_on_each(struct run *run, job_function *function)
{
    struct report *report = run->report;
    size_t device_count = report->device_count, count;
    bool *started = pool_alloc(report->pool, device_count + 1);
    struct task *round = pool_alloc(report->pool, (device_count + 1) * sizeof(*round));
    do {
        count = 0;
        for (size_t i = 0; i < device_count; i++) {
            struct device **device = &report->devices[i];
            if (started[i] || !takes_part(run, i) || !fits_in(run, *device, round, count))
                continue;
            started[i] = true;
            round[count++] = (struct task){.function = function,
                                           .backend = backend_of((*device)->id),
                                           .devices = device,
                                           .device_count = 1};
        }

        supervisor_run(run->supervisor, round, count);
        for (size_t i = 0; i < count; i++) {
            if (!collect(run, &round[i]))
                run->broken[round[i].devices - report->devices] = true;
        }
    } while (count);
}

static void run_on_all_gpus(struct run *run, job_function *function)
{
    struct report *report = run->report;
    struct device **gpus = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_cpu(report->devices[i]) && !device_is_bus_only(report->devices[i]))
            POOL_PUSH(report->pool, gpus, count, report->devices[i]);
    if (!count)
        return;

    struct task task = {.function = function,
                        .backend = backend_of(gpus[0]->id),
                        .keep_worker = true,
                        .devices = gpus,
                        .device_count = count};
    supervisor_run(run->supervisor, &task, 1);
    if (!collect(run, &task))
        memset(run->broken, true, report->device_count * sizeof(*run->broken));
}

static bool measure_job(struct job *job, struct error *error)
{
    job_function *measure = job->request->kind == RUN_STRESS ? stress_job : runner_job;
    return measure(job, error) && other_programs_look_again(job, error);
}

/* Returns whether there is anything to measure again. */
static bool mark_suspects(struct run *run)
{
    if (supervisor_stopped(run->supervisor))
        return false;
    again_mark(run->report);
    for (size_t i = 0; i < run->report->device_count; i++)
        if (takes_part(run, i))
            return true;
    return false;
}

/* What is still slow after a second attempt may be so because a neighbour has woken. */
static void confirm_alarms(struct run *run)
{
    run->again = true;
    if (mark_suspects(run)) {
        if (run->request->kind == RUN_TOPO)
            run_on_all_gpus(run, peer_again_job);
        else
            run_on_each(run, runner_again_job);
        if (mark_suspects(run))
            run_on_each(run, other_programs_suspect_job);
    }
    again_unmark(run->report);
    run->again = false;
}

static void run_topo(struct run *run)
{
    run_on_all_gpus(run, topology_job);
    topology_describe(run->report);
    if (run->request->measure_peers) {
        run_on_all_gpus(run, peer_job);
        confirm_alarms(run);
    }
}

static void run_jobs(struct run *run)
{
    switch (run->request->kind) {
    case RUN_INFO:
        break;
    case RUN_CHECK:
    case RUN_BENCH:
        run_on_each(run, measure_job);
        confirm_alarms(run);
        break;
    case RUN_STRESS:
        run_on_each(run, measure_job);
        break;
    case RUN_TOPO:
        run_topo(run);
        break;
    case RUN_COPIES:
        run_on_each(run, copies_job);
        break;
    }
}

static const struct named_job jobs[] = {
    {"list", listing_job},
    {"watch", other_programs_watch_job},
    {"suspect", other_programs_suspect_job},
    {"measure", measure_job},
    {"measure-again", runner_again_job},
    {"topology", topology_job},
    {"peers", peer_job},
    {"peers-again", peer_again_job},
    {"copies", copies_job},
    {0},
};

void run_serve_if_worker(int argc, char **argv)
{
    worker_serve_if_asked(argc, argv, jobs);
}

bool run(const struct run_request *request, struct report *report, struct error *error)
{
    if (!selection_check(request, error) ||
        (request->kind == RUN_BENCH && !runner_check_request(request, error)))
        return false;

    struct run state = {.request = request,
                        .supervisor = supervisor_new(request, jobs, report, error),
                        .report = report};
    if (!state.supervisor)
        return false;
    bool found = discover(request, state.supervisor, report, error);
    if (found) {
        state.broken = pool_alloc(report->pool, (report->device_count + 1) * sizeof(*state.broken));
        other_programs_observe(request, state.supervisor, report);
        apply_specs(report);
        run_jobs(&state);
        apply_specs(report);
        if (run_measures(request))
            require_any_attempt(report);
    }
    supervisor_free(state.supervisor);
    return found;
}
