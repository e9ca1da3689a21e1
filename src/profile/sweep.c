#include "profile/sweep.h"

#include <stdlib.h>

#define MOST_WAITING 400000
#define MOST_RUNNING 1024
#define FIRST_STEP_S 1e-4

/* A launch from Python, or a launch and a synchronisation, leaves a gap of 5 to 40 µs. */
#define LONGEST_LAUNCH_GAP_S 50e-6

/* What CUPTI adds to the launch of a graph for each kernel: 0.8 to 1 µs on an H100 and an H200. */
#define TRACED_NODE_S 1e-6

struct event {
    double start_s, end_s;
    struct work_tally *work; /* NULL for a sample */
    uint16_t gpu, column;
    uint32_t call;
    float amounts[COUNTER_COUNT];
};

/* The sample that a GPU is in. */
struct open_sample {
    bool open;
    struct event event;
    struct fit_term terms[FIT_MOST_COLUMNS];
    size_t term_count;
};

struct sweep {
    struct tally *tally;
    struct event *waiting;
    size_t waiting_count;
    double latest_work_s;

    double now_s, idle_since_s, working_s;
    bool has_worked;
    double waits;
    struct event running[MOST_RUNNING];
    size_t running_count;
    struct open_sample samples[MOST_GPUS];
};

struct sweep *sweep_new(struct tally *tally)
{
    struct sweep *sweep = pool_alloc(tally->pool, sizeof(*sweep));
    sweep->tally = tally;
    sweep->waiting = pool_alloc(tally->pool, MOST_WAITING * sizeof(*sweep->waiting));
    tally->step_s = FIRST_STEP_S;
    return sweep;
}

/* The timeline's steps double until it reaches that far. */
static size_t step_at(struct tally *tally, double time_s)
{
    for (; time_s >= tally->step_s * TALLY_STEPS; tally->step_s *= 2) {
        for (size_t i = 1; i < TALLY_STEPS; i++) {
            tally->steps[i / 2].kernels_s += tally->steps[i].kernels_s;
            tally->steps[i / 2].copies_s += tally->steps[i].copies_s;
            memset(&tally->steps[i], 0, sizeof(tally->steps[i]));
            for (size_t g = 0; g < tally->gpu_count; g++) {
                struct gpu_tally *gpu = tally->gpus[g];
                gpu->steps[i / 2].sampled_s += gpu->steps[i].sampled_s;
                for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
                    gpu->steps[i / 2].amounts[counter] += gpu->steps[i].amounts[counter];
                memset(&gpu->steps[i], 0, sizeof(gpu->steps[i]));
            }
        }
    }
    return min_size((size_t)(time_s / tally->step_s), TALLY_STEPS - 1);
}

static void add_to_timeline(struct tally *tally, enum time_cause cause, double from_s, double to_s)
{
    size_t last = step_at(tally, to_s);
    for (size_t i = step_at(tally, from_s); i <= last; i++) {
        double seconds =
            fmin(to_s, (double)(i + 1) * tally->step_s) - fmax(from_s, (double)i * tally->step_s);
        *(cause == TIME_KERNELS ? &tally->steps[i].kernels_s : &tally->steps[i].copies_s) +=
            fmax(seconds, 0);
    }
}

static void add_overlap(struct open_sample *sample, size_t column, double seconds)
{
    size_t i = 0;
    while (i < sample->term_count && sample->terms[i].column != column)
        i++;
    if (i == sample->term_count)
        sample->terms[sample->term_count++] = (struct fit_term){column, 0};
    sample->terms[i].seconds += seconds;
}

/* Nothing starts or ends before `to_s`. */
static void pass_time(struct sweep *sweep, double to_s)
{
    struct tally *tally = sweep->tally;
    const struct event *end = sweep->running + sweep->running_count;
    double seconds = to_s - sweep->now_s, of_cause[TIME_CAUSE_COUNT] = {0};
    int on_gpu[MOST_GPUS] = {0}, kernels_on_gpu[MOST_GPUS] = {0};
    enum time_cause cause = TIME_NOT_SEEN;
    for (const struct event *event = sweep->running; event < end; event++) {
        cause = event->work->cause < cause ? event->work->cause : cause;
        of_cause[event->work->cause]++;
        if (!on_gpu[event->gpu]++)
            event->work->gpu->busy_s += seconds;
        if (event->work->cause == TIME_KERNELS && !kernels_on_gpu[event->gpu]++)
            event->work->gpu->kernels_s += seconds;
    }

    for (const struct event *event = sweep->running; event < end; event++) {
        struct work_tally *work = event->work;
        work->own_s += work->cause == cause ? seconds / of_cause[cause] : 0;
        work->own_on_gpu_s +=
            work->cause == TIME_KERNELS ? seconds / kernels_on_gpu[event->gpu] : seconds;
        if (sweep->samples[event->gpu].open && event->column < FIT_MOST_COLUMNS)
            add_overlap(&sweep->samples[event->gpu], event->column, seconds);
        else
            sweep->samples[event->gpu].open = false; /* its amounts would go to the wrong work */
    }
    if (sweep->running_count) {
        tally->cause_s[cause] += seconds;
        sweep->working_s += seconds;
        sweep->idle_since_s = to_s;
        add_to_timeline(tally, cause, sweep->now_s, to_s);
    }
    sweep->now_s = to_s;
}

static void close_sample(struct tally *tally, struct open_sample *sample)
{
    const struct event *event = &sample->event;
    struct gpu_tally *gpu = tally->gpus[event->gpu];
    size_t step = step_at(tally, event->start_s);
    gpu->steps[step].sampled_s += event->end_s - event->start_s;
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        gpu->steps[step].amounts[counter] += event->amounts[counter];

    if (!gpu->fit)
        gpu->fit = fit_new(tally->pool);
    if (sample->term_count)
        fit_add(gpu->fit, sample->terms, sample->term_count, event->amounts);
    sample->open = false;
}

static void advance(struct sweep *sweep, double to_s)
{
    struct open_sample *samples_end = sweep->samples + sweep->tally->gpu_count;
    while (sweep->now_s < to_s) {
        double next_s = to_s;
        for (size_t i = 0; i < sweep->running_count; i++)
            next_s = fmin(next_s, sweep->running[i].end_s);
        for (const struct open_sample *sample = sweep->samples; sample < samples_end; sample++)
            next_s = sample->open ? fmin(next_s, sample->event.end_s) : next_s;
        pass_time(sweep, next_s);

        for (size_t i = sweep->running_count; i-- > 0;)
            if (sweep->running[i].end_s <= next_s)
                sweep->running[i] = sweep->running[--sweep->running_count];
        for (struct open_sample *sample = sweep->samples; sample < samples_end; sample++)
            if (sample->open && sample->event.end_s <= next_s)
                close_sample(sweep->tally, sample);
    }
}

static void keep_if_long(struct tally *tally, struct wait wait)
{
    struct wait *shortest = tally->longest_waits;
    for (size_t i = 1; i < KEPT_WAITS; i++)
        if (tally->longest_waits[i].seconds < shortest->seconds)
            shortest = &tally->longest_waits[i];
    if (wait.seconds > shortest->seconds)
        *shortest = wait;
}

/* What tracing has added to the gap before `first`, if a graph or a part of one begins there. */
static double graph_cost_s(const struct sweep *sweep, const struct event *first)
{
    const struct event *end = sweep->waiting + sweep->waiting_count;
    uint32_t call = NO_CALL;
    double nodes = 0, busy_until_s = first->start_s;
    for (const struct event *event = first;
         event < end && event->start_s <= busy_until_s + LONGEST_LAUNCH_GAP_S; event++) {
        busy_until_s = event->work ? fmax(busy_until_s, event->end_s) : busy_until_s;
        if (event->call == NO_CALL)
            continue;
        if (call != NO_CALL && event->call != call)
            break;
        call = event->call;
        nodes++;
    }
    return nodes > 1 ? nodes * TRACED_NODE_S : 0;
}

static void start_work(struct sweep *sweep, const struct event *event)
{
    double *cause_s = sweep->tally->cause_s, gap_s = sweep->now_s - sweep->idle_since_s;
    if (sweep->has_worked && gap_s > LONGEST_LAUNCH_GAP_S) {
        double tracing_s = fmin(graph_cost_s(sweep, event), gap_s);
        cause_s[TIME_LAUNCH_OVERHEAD] += tracing_s;
        gap_s -= tracing_s;
    }
    enum time_cause cause = !sweep->has_worked              ? TIME_START_UP
                            : gap_s <= LONGEST_LAUNCH_GAP_S ? TIME_LAUNCH_OVERHEAD
                                                            : TIME_WAITING_FOR_HOST;
    cause_s[cause] += gap_s;
    sweep->has_worked = true;
    sweep->idle_since_s = sweep->now_s;
    sweep->waits += cause == TIME_WAITING_FOR_HOST;

    struct moment now = {sweep->working_s, cause_s[TIME_WAITING_FOR_HOST], sweep->waits};
    if (cause == TIME_WAITING_FOR_HOST)
        keep_if_long(sweep->tally, (struct wait){gap_s, now});
    if (event->work->own_on_gpu_s == 0)
        event->work->first = now;
    if (sweep->running_count < MOST_RUNNING)
        sweep->running[sweep->running_count++] = *event;
}

static int by_start(const void *a, const void *b)
{
    double start_a = ((const struct event *)a)->start_s,
           start_b = ((const struct event *)b)->start_s;
    return (start_a > start_b) - (start_a < start_b);
}

/* `waiting` is sorted. Of work that comes too late, only the part that is still ahead counts. */
static void settle(struct sweep *sweep, double until_s)
{
    const struct event *event = sweep->waiting, *end = event + sweep->waiting_count;
    for (; event < end && event->start_s < until_s; event++) {
        advance(sweep, event->start_s);
        struct open_sample *sample = &sweep->samples[event->gpu];
        if (event->work && event->end_s >= sweep->now_s) {
            start_work(sweep, event);
        } else if (!event->work && event->start_s == sweep->now_s) {
            if (sample->open)
                close_sample(sweep->tally, sample);
            sample->open = true;
            sample->event = *event;
            sample->term_count = 0;
        }
    }
    sweep->waiting_count = (size_t)(end - event);
    memmove(sweep->waiting, event, sweep->waiting_count * sizeof(*event));
}

/* A kernel is told only at its end, so samples after the last work are thinned and not settled. */
static void make_room(struct sweep *sweep)
{
    qsort(sweep->waiting, sweep->waiting_count, sizeof(*sweep->waiting), by_start);
    double middle_s = nextafter(sweep->waiting[MOST_WAITING / 2].start_s, INFINITY);
    settle(sweep, fmin(middle_s, nextafter(sweep->latest_work_s, INFINITY)));
    if (sweep->waiting_count <= MOST_WAITING / 2)
        return;
    for (size_t i = 0; i < sweep->waiting_count / 2; i++)
        sweep->waiting[i] = sweep->waiting[2 * i + (i & 1)];
    sweep->waiting_count /= 2;
}

static struct event *new_event(struct sweep *sweep)
{
    if (sweep->waiting_count == MOST_WAITING)
        make_room(sweep);
    return &sweep->waiting[sweep->waiting_count++];
}

void sweep_add_work(struct sweep *sweep, struct work_tally *work, size_t column, uint32_t call,
                    double start_s, double end_s)
{
    *new_event(sweep) = (struct event){
        start_s, end_s, work, (uint16_t)work->gpu->index, .column = (uint16_t)column, .call = call};
    sweep->latest_work_s = fmax(sweep->latest_work_s, end_s);
}

void sweep_add_sample(struct sweep *sweep, struct gpu_tally *gpu, const float *amounts,
                      double start_s, double end_s)
{
    struct event *event = new_event(sweep);
    *event = (struct event){start_s, end_s, .gpu = (uint16_t)gpu->index};
    memcpy(event->amounts, amounts, sizeof(event->amounts));
}

void sweep_finish(struct sweep *sweep, double wall_s)
{
    qsort(sweep->waiting, sweep->waiting_count, sizeof(*sweep->waiting), by_start);
    settle(sweep, wall_s);
    advance(sweep, wall_s);
    step_at(sweep->tally, wall_s);
}
