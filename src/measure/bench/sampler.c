#include "measure/bench/sampler.h"

#include "base/stats.h"

#define RUNS_MAX 256         /* more would fill the driver's queue, and time the host */
#define LEAD_IN_BELOW_S 6e-3 /* beyond this, the microseconds that a launch takes are lost */
#define STEADY 0.01
#define SCATTERED 0.02
#define RETAKE_BELOW_S 0.1
#define WINDOWS_MAX 12

static bool queue_launch(struct session *session, const void *launch, struct error *error)
{
    return session->backend->launch(session, launch, error);
}

static bool queue_copy(struct session *session, const void *copy, struct error *error)
{
    return session->backend->copy(session, copy, error);
}

struct work work_of_launch(struct session *session, const struct launch *launch)
{
    return (struct work){.session = session, .queue = queue_launch, .what = launch};
}

struct work work_of_copy(struct session *session, const struct copy *copy)
{
    return (struct work){.session = session, .queue = queue_copy, .what = copy};
}

static bool queue_runs(struct work *work, size_t runs, struct error *error)
{
    for (; runs > 0; runs--, work->runs++)
        if (!work->queue(work->session, work->what, error))
            return false;
    return true;
}

/* Only a back end that has `next_lap` takes more than one. */
static bool time_laps(struct work *work, size_t laps, size_t runs, double *run_s,
                      struct error *error)
{
    const struct backend *backend = work->session->backend;
    if (!backend->start_timer(work->session, error))
        return false;

    /* Even after a failure, what was queued must end before its buffers may go. */
    bool queued = queue_runs(work, runs, error);
    for (size_t i = 1; queued && i < laps; i++)
        queued = backend->next_lap(work->session, error) && queue_runs(work, runs, error);
    if (!backend->stop_timer(work->session, run_s, queued ? error : NULL) || !queued)
        return false;

    for (size_t i = 0; i < laps; i++) {
        if (!known(run_s[i]) || run_s[i] <= 0)
            return fail(error, ERROR_FAILED, "the device's timer did not advance");
        run_s[i] /= (double)runs;
    }
    return true;
}

bool time_runs(struct work *work, size_t runs, double *run_s, struct error *error)
{
    return time_laps(work, 1, runs, run_s, error);
}

bool time_warm_runs(struct work *work, size_t runs, double *run_s, struct error *error)
{
    return queue_runs(work, 1, error) && time_runs(work, runs, run_s, error);
}

static size_t runs_within(double duration_s, double run_s)
{
    return (size_t)fmin(fmax(round(duration_s / run_s), 1), RUNS_MAX);
}

static bool take_samples(struct work *work, const struct sampling *sampling, double run_s,
                         struct timing *timing, struct error *error)
{
    double times_s[SAMPLES_MAX];
    size_t count = min_size(sampling->samples, SAMPLES_MAX);
    size_t runs = runs_within(sampling->sample_s, run_s);
    size_t lead_in = !work->session->is_cpu && run_s < LEAD_IN_BELOW_S;

    /* Samples that are queued together lead each other in. */
    size_t laps =
        lead_in && work->session->backend->next_lap && count * runs <= RUNS_MAX ? count : 1;
    for (size_t i = 0; i < count; i += laps)
        if (!may_go_on(sampling->job, error) || !queue_runs(work, lead_in, error) ||
            !time_laps(work, laps, runs, &times_s[i], error))
            return false;
    *timing = (struct timing){stats_median(times_s, count), stats_spread(times_s, count), count};
    return true;
}

static bool warm(struct work *work, const struct sampling *sampling, struct error *error)
{
    return work->warm_run_s > 0 ||
           (may_go_on(sampling->job, error) && (work->session->is_cpu ? time_runs : time_warm_runs)(
                                                   work, 1, &work->warm_run_s, error));
}

bool sample(struct work *work, const struct sampling *sampling, struct error *error)
{
    struct timing *timing = &work->timing;
    bool is_warm = warm(work, sampling, error);
    double run_s = work->warm_run_s;
    work->warm_run_s = 0;
    if (!is_warm || !take_samples(work, sampling, run_s, timing, error))
        return false;

    /* The steadier take is kept, not the faster. */
    for (size_t i = 0; i < sampling->retakes && !work->is_host_work; i++) {
        struct timing again;
        if (!(timing->spread > SCATTERED) || run_s * (double)timing->samples > RETAKE_BELOW_S)
            break;
        if (!take_samples(work, sampling, timing->run_s, &again, error))
            return false;
        if (again.spread < timing->spread)
            *timing = again;
    }
    return true;
}

bool settle(struct work *work, const struct sampling *sampling, double window_s,
            struct error *error)
{
    if (!(work->warm_run_s > 0) && !time_warm_runs(work, 1, &work->warm_run_s, error))
        return false;
    double run_s = work->warm_run_s, before_s = UNKNOWN;

    /* Only a gain means that the clock still rises. A long run is a window by itself. */
    for (int i = 0; i < WINDOWS_MAX && !(run_s > before_s * (1 - STEADY)); i++) {
        before_s = i || 3 * run_s > window_s ? run_s : UNKNOWN;
        if (!may_go_on(sampling->job, error) ||
            !time_runs(work, runs_within(window_s, run_s), &run_s, error))
            return false;
    }
    work->warm_run_s = run_s;
    return true;
}

bool outlast_slowness(struct work *work, const struct sampling *sampling, double slow_run_s,
                      double patience_s, struct error *error)
{
    double run_s = INFINITY, spent_s = 0;
    while (run_s > slow_run_s && spent_s < patience_s) {
        size_t runs = runs_within(patience_s / WINDOWS_MAX, run_s);
        if (!may_go_on(sampling->job, error) || !time_warm_runs(work, runs, &run_s, error))
            return false;
        work->warm_run_s = run_s;
        spent_s += run_s * (double)(runs + 1);
    }
    return true;
}
