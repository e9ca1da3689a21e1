#include "measure/run.h"

#include "catalogue/apply.h"
#include "discover/discover.h"
#include "discover/other_programs.h"
#include "discover/selection.h"
#include "discover/survey.h"
#include "measure/again.h"
#include "probe/network.h"
#include "worker/outcome.h"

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
    if (run->procedure->shares_host)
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
        const char *why =
            device_is_cpu(report->devices[i]) ? "this needs a GPU" : "no driver shows it";
        outcome_incomplete(report, "%s: nothing could be measured: %s", report->devices[i]->id,
                           rows->count ? rows->items[0]->reason : why);
    }
}

static bool takes_part(const struct run *run, size_t index)
{
    const struct device *device = run->report->devices[index];
    return !device_is_bus_only(device) &&
           (!run->request->again || (!run->broken[index] && again_concerns(run->report, device)));
}

/* Returns whether the job reached its end. */
static bool collect(struct run *run, struct task *task)
{
    if (run->request->again && task->published)
        again_settle(run->report, task->published);
    outcome_collect(run->request, run->report, task);
    return task->ending == ENDING_RETURNED && task->error.kind == ERROR_NONE;
}

static bool can_be_peer(const struct device *device)
{
    const struct backend *backend = backend_of(device->id);
    return backend && backend->peer && backend_runs_kernels(device) &&
           !facts_text(&device->facts, FACT_MIG_PROFILE);
}

/* One that fails by itself would only put its fault on the links. */
static bool has_worked(const struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        if (row->status == STATUS_ERROR || row->status == STATUS_SKIPPED)
            return false;
    }
    return true;
}

void run_on_each(struct run *run, job_function *function)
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
            /* A driver takes long to start, so a job for all the GPUs inherits a worker. */
            round[count] =
                (struct task){.function = function,
                              .keep_worker = !count && device_count > 1 && can_be_peer(*device),
                              .backend = backend_of((*device)->id),
                              .devices = device,
                              .device_count = 1};
            count++;
        }

        supervisor_run(run->supervisor, round, count);
        for (size_t i = 0; i < count; i++) {
            if (!collect(run, &round[i]))
                run->broken[round[i].devices - report->devices] = true;
        }
    } while (count);
}

static void run_on_set(struct run *run, job_function *function, struct device **gpus, size_t count)
{
    struct task task = {.function = function,
                        .backend = backend_of(gpus[0]->id),
                        .keep_worker = true,
                        .devices = gpus,
                        .device_count = count};
    supervisor_run(run->supervisor, &task, 1);
    if (!collect(run, &task))
        memset(run->broken, true, run->report->device_count * sizeof(*run->broken));
}

void run_on_all_gpus(struct run *run, job_function *function)
{
    struct report *report = run->report;
    struct device **gpus = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_cpu(report->devices[i]) && !device_is_bus_only(report->devices[i]))
            POOL_PUSH(report->pool, gpus, count, report->devices[i]);
    if (count)
        run_on_set(run, function, gpus, count);
}

void run_on_peers(struct run *run, job_function *function)
{
    struct report *report = run->report;
    struct device **gpus = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->device_count; i++)
        if (can_be_peer(report->devices[i]) && !run->broken[i] && has_worked(report->devices[i]))
            POOL_PUSH(report->pool, gpus, count, report->devices[i]);
    if (count > 1 && !supervisor_stopped(run->supervisor))
        run_on_set(run, function, gpus, count);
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
void run_again(struct run *run, void (*steps)(struct run *run))
{
    run->request->again = true;
    if (mark_suspects(run)) {
        steps(run);
        if (mark_suspects(run))
            run_on_each(run, other_programs_suspect_job);
    }
    again_unmark(run->report);
    run->request->again = false;
}

const struct named_job *run_jobs_of(const struct procedure *const *procedures, size_t count,
                                    struct pool *pool)
{
    static const struct named_job common[] = {{"list", listing_job},
                                              {"watch", other_programs_watch_job},
                                              {"suspect", other_programs_suspect_job}};
    struct named_job *jobs =
        pool_alloc(pool, sizeof(common) + count * sizeof(procedures[0]->jobs) + sizeof(*jobs));
    memcpy(jobs, common, sizeof(common));

    struct named_job *next = jobs + ARRAY_SIZE(common);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; procedures[i] && j < ARRAY_SIZE(procedures[i]->jobs); j++)
            if (procedures[i]->jobs[j].name)
                *next++ = procedures[i]->jobs[j];
    return jobs;
}

bool run(const struct run_request *request, const struct procedure *procedure,
         struct report *report, struct error *error)
{
    if (!selection_check(request, error))
        return false;

    const struct named_job *jobs = run_jobs_of(&procedure, 1, report->pool);
    struct run_request plan = *request;
    struct run state = {.request = &plan,
                        .procedure = procedure,
                        .supervisor = supervisor_new(&plan, jobs, report, error),
                        .report = report};
    if (!state.supervisor)
        return false;
    bool found = discover(request, state.supervisor, report, error);
    if (found) {
        state.broken = pool_alloc(report->pool, (report->device_count + 1) * sizeof(*state.broken));
        other_programs_observe(request, state.supervisor, report);
        apply_specs(report);
        network_describe(report);
        if (procedure) {
            procedure->steps(&state);
            network_count_new_errors(report);
        }
        apply_specs(report);
        if (run_measures(request))
            require_any_attempt(report);
    }
    supervisor_free(state.supervisor);
    return found;
}
