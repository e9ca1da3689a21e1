#include "measure/stress/stress.h"

#include "base/units.h"
#include "discover/other_programs.h"
#include "measure/link_errors.h"
#include "measure/stress/timeline.h"
#include "os/clock.h"

#define PUBLISH_INTERVAL_S 2.0
#define REST_BEFORE_BURST_S 0.2

static const struct {
    const char *fact, *condition;
} counters[] = {
    {FACT_ECC_CORRECTED, CONDITION_NEW_ECC_CORRECTED},
    {FACT_ECC_UNCORRECTED, CONDITION_NEW_ECC_UNCORRECTED},
    {FACT_RETIRED_PAGES, CONDITION_NEW_RETIRED_PAGES},
    {FACT_REMAPPED_ROWS, CONDITION_NEW_REMAPPED_ROWS},
    {FACT_PCIE_REPLAYS, CONDITION_NEW_PCIE_REPLAYS},
};

struct stress {
    struct open_device open;
    struct facts counters; /* as last read */
    double began_s, published_s;
    double limit_c; /* may be unknown */
    bool too_hot, temperature_seen;
};

static void count_new_errors(struct stress *stress, struct measurement *row)
{
    struct facts now = {.pool = row->pool};
    telemetry_read_counters(stress->open.telemetry, &now);
    for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
        double added = facts_number(&now, counters[i].fact) -
                       facts_number(&stress->counters, counters[i].fact);
        if (added >= 0)
            facts_set_number(&row->conditions, counters[i].condition, added, NULL);
    }
    facts_set_all(&stress->counters, &now);
}

static void publish(struct stress *stress)
{
    job_publish(stress->open.job);
    stress->published_s = clock_now_s();
}

static void show(const struct stress *stress, const struct measurement *row, const char *detail)
{
    job_step(stress->open.job, row->id, detail,
             fmin((clock_now_s() - stress->began_s) / stress->open.job->request->stress_s, 1));
}

static void note_reading(struct stress *stress, struct measurement *row,
                         const struct load_reading *reading)
{
    show(stress, row, reading->line);

    stress->temperature_seen |= known(reading->temperature_c);
    stress->too_hot = reading->temperature_c >= stress->limit_c;
    if (stress->too_hot)
        facts_set_number(&row->conditions, CONDITION_STOPPED_AT, stress->limit_c, NULL);

    /* If the GPU dies, its last seconds are what its owner will want to see. */
    if (clock_now_s() - stress->published_s >= PUBLISH_INTERVAL_S)
        publish(stress);
}

/* Runs slices until `end_s`, and for longer if the load has not yet checked enough to pass. */
static bool run_slices(struct stress *stress, const struct load *load, struct load_state *state,
                       struct load_timeline *timeline, double end_s, struct error *error)
{
    struct measurement *row = timeline->row;
    struct slice slice = {0};
    for (bool first = true, last = false; !last && !stress->too_hot; first = false) {
        if (!load_step(state, &slice, error))
            return false;
        if (first && load->has_burst)
            facts_set_number(&row->conditions, CONDITION_BURST, slice.work / slice.elapsed_s, NULL);

        struct load_reading reading;
        last = (slice.conclusive && clock_now_s() >= end_s) || job_cancelled(stress->open.job);
        if (timeline_add(timeline, &slice, last, &reading))
            note_reading(stress, row, &reading);
    }
    return slice.conclusive || fail(error, ERROR_CANCELLED, "stopped before it had checked enough");
}

static bool run_load(struct stress *stress, const struct load *load, struct measurement *row,
                     double duration_s, struct error *error)
{
    double end_s = clock_now_s() + duration_s;
    struct load_state state = {stress->open, .row = row};
    if (!load->start(&state, error)) {
        load_stop(&state);
        return false;
    }
    if (load->has_burst && !stress->open.session->is_cpu)
        clock_sleep_s(REST_BEFORE_BURST_S);

    struct load_timeline timeline = timeline_begin(row, stress->open.telemetry, stress->began_s,
                                                   stress->open.job->request->stress_s);
    bool passed = run_slices(stress, load, &state, &timeline, end_s, error);
    double rate = timeline_end(&timeline);
    load_stop(&state);
    if (!passed)
        return false;
    if (state.shortfall)
        return fail(error, ERROR_NO_MEMORY, "%s", state.shortfall);
    if (!known(rate))
        return fail(error, ERROR_FAILED, "the device's timer did not advance");
    measurement_succeed(row, rate);
    return true;
}

/* Returns false if nothing more can be run. */
static bool run_row(struct stress *stress, const struct load *load, struct measurement *row,
                    double duration_s, struct error *error)
{
    /* What the row says if the process ends before the load does. */
    measurement_give_up(row, STATUS_ERROR, "it did not finish");
    show(stress, row, NULL);
    publish(stress);

    bool passed = run_load(stress, load, row, duration_s, error);
    if (!passed && !load->optional && error->kind == ERROR_UNSUPPORTED)
        error->kind = ERROR_FAILED; /* no device may pass without this load */
    count_new_errors(stress, row);

    /* A load that the heat cut short was cancelled, but the job was not. */
    return (row_end(stress->open.job, row, passed, error) || error->kind == ERROR_CANCELLED) &&
           may_go_on(stress->open.job, error);
}

/* A load gets its share even if those before it ran over, and a part of what they left unused. */
static double time_for(const struct stress *stress, const struct load *load)
{
    double share = load->time_share, shares_left = 0;
    for (; load->id; load++)
        shares_left += load->time_share;
    double run_s = stress->open.job->request->stress_s;
    return fmax(run_s * share, (stress->began_s + run_s - clock_now_s()) * share / shares_left);
}

bool stress_session(const struct open_device *open, const struct load *loads, struct error *error)
{
    struct device *device = open->device;
    struct stress stress = {
        .open = *open,
        .counters = {.pool = device->pool},
        .began_s = clock_now_s(),
        .limit_c = fmin(open->job->request->max_temperature_c,
                        facts_number(&device->facts, FACT_TEMPERATURE_SLOWDOWN)),
    };
    telemetry_read_counters(open->telemetry, &stress.counters);
    for (const struct load *load = loads; load->id; load++)
        row_add(&device->measurements, load->id);

    for (const struct load *load = loads; load->id; load++) {
        struct measurement *row = measurements_find(&device->measurements, load->id);
        if (stress.too_hot)
            measurement_give_up(row, STATUS_SKIPPED, "the test stopped at %s",
                                quantity(stress.limit_c, UNIT_CELSIUS).text);
        else if (!run_row(&stress, load, row, time_for(&stress, load), error))
            return false;
    }

    if (known(open->job->request->max_temperature_c) && !stress.temperature_seen)
        device_add_note(device,
                        "This device's temperature cannot be read, so --max-temp had no effect.");
    publish(&stress);
    return true;
}

static bool stress_job(struct job *job, struct error *error)
{
    struct open_device open;
    if (!device_open(&open, job, job->devices[0], WATCHED, error))
        return false;
    struct facts errors_before = link_errors_read(job->devices[0], ALL_LINKS);
    bool finished = stress_session(&open, stress_loads, error);
    device_close(&open);
    if (!finished)
        return false;
    link_errors_record(job->devices[0], ALL_LINKS, &errors_before);
    job_publish(job);
    return other_programs_look_again(job, error);
}

static void steps(struct run *run)
{
    run_on_each(run, stress_job);
}

const struct procedure stress_procedure = {steps, {{"stress", stress_job}}, .shares_host = true};
