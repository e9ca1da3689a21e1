#include "measure/bench/bench.h"

#include "kernels/data.h"
#include "measure/bench/buffers.h"

#define RETAKES 2
#define DISPLACED_LEAST 0.03 /* of the time of some samples: less does not move their median */
#define AWAKE_SHARE 0.55     /* of a peak: every healthy card reaches more */
#define PATIENCE_SAMPLES 300

const struct effort full_effort = {.sample_s = 2e-3,
                                   .samples = 7,
                                   .point_samples = 3,
                                   .array_bytes_max = 2 * GIB,
                                   .transfer_bytes_max = 64 * MIB};

static struct sampling bench_sampling(const struct bench *bench)
{
    return (struct sampling){bench->effort.sample_s, bench->effort.samples, RETAKES,
                             bench->open.job};
}

struct sampling bench_point_sampling(const struct bench *bench)
{
    return (struct sampling){bench->effort.sample_s / 4, bench->effort.point_samples, 0,
                             bench->open.job};
}

bool bench_warm_up(const struct bench *bench, struct work *work, double window_samples,
                   double peak_run_s, struct error *error)
{
    struct sampling sampling = bench_sampling(bench);
    return outlast_slowness(work, &sampling, peak_run_s / AWAKE_SHARE,
                            PATIENCE_SAMPLES * sampling.sample_s, error) &&
           settle(work, &sampling, window_samples * sampling.sample_s, error);
}

void bench_note_timing(struct measurement *row, const struct timing *timing)
{
    row->spread = timing->spread;
    row->samples = (double)timing->samples;
    facts_set_number(&row->conditions, CONDITION_DURATION, timing->run_s, NULL);
}

/*
 * A program that takes one of a CPU's cores for a moment halves every sample in it, and so leaves
 * no scatter to show that. Such samples are taken anew, unless the cores are always that busy.
 */
static bool sample_undisturbed(struct work *work, const struct sampling *sampling,
                               struct error *error)
{
    const struct session *session = work->session;
    if (!session->is_native)
        return sample(work, sampling, error);

    double tolerated = fmax(DISPLACED_LEAST, 2 * session->displaced_s / session->worked_s);
    double least = INFINITY;
    struct timing kept = {0};
    for (size_t take = 0; take <= RETAKES && least > tolerated; take++) {
        double worked_s = session->worked_s, displaced_s = session->displaced_s;
        if (!sample(work, sampling, error))
            return false;
        double share = (session->displaced_s - displaced_s) / (session->worked_s - worked_s);
        if (share < least) {
            least = share;
            kept = work->timing;
        }
    }
    work->timing = kept;
    return true;
}

bool bench_sample(struct bench *bench, struct work *work, struct measurement *row,
                  struct error *error)
{
    struct sampling sampling = bench_sampling(bench);
    telemetry_begin(bench->open.telemetry, bench->uses_host);
    bool sampled = sample_undisturbed(work, &sampling, error);
    telemetry_end(bench->open.telemetry, &row->conditions);
    if (sampled)
        bench_note_timing(row, &work->timing);
    return sampled;
}

bool bench_sample_point(struct bench *bench, struct work *work, struct error *error)
{
    struct sampling sampling = bench_point_sampling(bench);
    return sample(work, &sampling, error);
}

bool succeed_with_rate(struct measurement *row, size_t buffer_bytes, unsigned passes, double run_s)
{
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)buffer_bytes, NULL);
    measurement_succeed(row, (double)buffer_bytes * passes / run_s);
    return true;
}

void succeed_with_worst_point(struct measurement *row)
{
    double worst = UNKNOWN;
    for (size_t i = 0; i < row->point_count; i++)
        worst = fmin(worst, row->series[i]->value);
    measurement_succeed(row, worst);
}

bool tally_clear(struct bench *bench, struct error *error)
{
    struct session *session = bench->session;
    const uint32_t zeros[2] = {0};
    return (bench->tally.bytes || session->backend->allocate(session, MEMORY_DEVICE, sizeof(zeros),
                                                             &bench->tally, error)) &&
           buffer_write(session, &bench->tally, 0, zeros, sizeof(zeros), error);
}

bool tally_check(struct bench *bench, size_t proofs, struct error *error)
{
    uint32_t counts[2] = {0};
    if (!buffer_read(bench->session, &bench->tally, 0, counts, sizeof(counts), error))
        return false;
    if (counts[TALLY_ERRORS])
        return fail(error, ERROR_WRONG_RESULTS, "the device found wrong data %u time%s",
                    counts[TALLY_ERRORS], counts[TALLY_ERRORS] == 1 ? "" : "s");
    return counts[TALLY_PROOFS] == (uint32_t)proofs ||
           fail(error, ERROR_WRONG_RESULTS, "the kernel passed %u checkpoints, and %zu were due",
                counts[TALLY_PROOFS], proofs);
}

size_t beacons_within(size_t count)
{
    return (count + BEACON_PERIOD - 1) / BEACON_PERIOD;
}
