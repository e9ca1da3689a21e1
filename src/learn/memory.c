/* The readings of the lessons about memory and links. */
#include "learn/readings.h"

#define OCCUPANCY_READ_BYTES 16

void bandwidth_on_paper(struct study *study)
{
    double peak = study_peak(study, PEAK_MEMORY), wires = study_fact(study, FACT_MEMORY_BUS_BITS);
    say(study, "The memory's peak is %s.", as_rate(study, peak));
    say(study, "That is %s data wires, each carrying %s billion bits a second.",
        as_count(study, wires), as_factor(study, 8 * peak / wires / 1e9));
}

void bandwidth_measured(struct study *study)
{
    double read = study_value(study, KIND_MEMORY_READ), copy = study_value(study, KIND_MEMORY_COPY),
           bytes = study_fact(study, FACT_MEMORY_BYTES),
           triad = study_value(study, KIND_MEMORY_TRIAD);
    bandwidth_on_paper(study);
    say(study, "Reading reached %s.", as_rate(study, read));
    say(study, "That is %s of the peak.", as_share(study, read / study_peak(study, PEAK_MEMORY)));
    say(study, "At that rate, reading all %s once takes %s.", as_quantity(study, bytes, UNIT_BYTES),
        as_quantity(study, bytes / read, UNIT_SECONDS));
    if (copy < 0.98 * read && copy < 0.98 * study_value(study, KIND_MEMORY_WRITE))
        say(study,
            "A copy got %s, less than reading or writing alone, since the same wires must keep "
            "changing direction.",
            as_rate(study, copy));
    say(study, "The triad got %s, which is %s billion elements a second.", as_rate(study, triad),
        as_factor(study, triad / (3 * WORD_BYTES) / 1e9));
}

void coalescing_on_paper(struct study *study)
{
    double peak = study_peak(study, PEAK_MEMORY);
    say(study,
        "A kernel that uses 4 bytes of every 32 gets at most an eighth of the memory's %s, or %s.",
        as_rate(study, peak), as_rate(study, peak / 8));
}

static bool halves(const struct point *from, const struct point *to)
{
    return fabs(to->value / from->value - 0.5) < 0.1;
}

/* Once every thread fetches a piece of its own, a longer stride wastes no more. */
static void say_where_halving_ends(struct study *study, const struct measurement *row)
{
    size_t last = 0;
    while (last + 1 < row->point_count && halves(row->series[last], row->series[last + 1]))
        last++;
    if (last == 0)
        return;

    const struct point *end = row->series[last];
    say(study, "Up to a stride of %s, each doubling about halves the rate.",
        as_count(study, end->x));
    if (last + 1 < row->point_count && row->series[last + 1]->value > 0.75 * end->value)
        say(study,
            "Then the fall slows, which suggests that this memory is fetched in pieces of %s.",
            as_quantity(study, end->x * WORD_BYTES, UNIT_BYTES));
}

void coalescing_measured(struct study *study)
{
    struct outline stride = study_outline(study, KIND_PATTERN_STRIDE),
                   chunks = study_outline(study, KIND_PATTERN_RANDOM);
    say(study, "Neighbouring words came at %s, and words %s apart at %s, which is %s of that.",
        as_rate(study, stride.first.value), as_count(study, stride.last.x),
        as_rate(study, stride.last.value), as_share(study, stride.last.value / stride.first.value));
    if (known(stride.first.value))
        say_where_halving_ends(study, study_row(study, KIND_PATTERN_STRIDE));
    say(study, "In random order, chunks of %s came at %s.",
        as_quantity(study, chunks.first.x, UNIT_BYTES), as_rate(study, chunks.first.value));
    if (chunks.near_best.x > chunks.first.x)
        say(study, "Chunks of %s came at %s: a jump costs less when more is read after it.",
            as_quantity(study, chunks.near_best.x, UNIT_BYTES),
            as_rate(study, chunks.near_best.value));
}

void caches_on_paper(struct study *study)
{
    double bytes = study_fact(study, FACT_L2_BYTES);
    say(study, "The L2 holds %s, which is %s of the memory's %s.",
        as_quantity(study, bytes, UNIT_BYTES),
        as_share(study, bytes / study_fact(study, FACT_MEMORY_BYTES)),
        as_quantity(study, study_fact(study, FACT_MEMORY_BYTES), UNIT_BYTES));
}

static void say_cache(struct study *study, const char *id, const char *name, double memory_rate)
{
    double rate = study_value(study, id);
    say(study, "A set of %s came from the %s at %s, %s the largest.",
        as_quantity(study, study_condition(study, id, CONDITION_BUFFER_BYTES), UNIT_BYTES), name,
        as_rate(study, rate), as_speed_against(study, rate, memory_rate));
}

void caches_measured(struct study *study)
{
    struct point largest = study_outline(study, KIND_CACHE_CURVE).last;
    double size = study_fact(study, FACT_L2_BYTES),
           lasted = study_condition(study, KIND_CACHE_L2, CONDITION_CAPACITY_BYTES);
    say(study, "The largest set, %s, was read at %s.", as_quantity(study, largest.x, UNIT_BYTES),
        as_rate(study, largest.value));
    say_cache(study, KIND_CACHE_L2, "L2", largest.value);
    say_cache(study, KIND_CACHE_L1, "L1", largest.value);
    if (lasted < size)
        say(study,
            "The L2 holds %s, but its rate lasted only to %s: misses begin before it is full.",
            as_quantity(study, size, UNIT_BYTES), as_quantity(study, lasted, UNIT_BYTES));
    else
        say(study, "The L2 holds %s.", as_quantity(study, size, UNIT_BYTES));
}

void latency_on_paper(struct study *study)
{
    say(study, "Each SM can hold %s threads, whose waits may all overlap.",
        as_count(study, study_fact(study, FACT_THREADS_PER_SM)));
    say(study, "To keep up %s, %s must be under way for every 100 ns of latency.",
        as_rate(study, study_peak(study, PEAK_MEMORY)),
        as_quantity(study, study_peak(study, PEAK_MEMORY) * 100e-9, UNIT_BYTES));
}

void latency_measured(struct study *study)
{
    struct outline threads = study_outline(study, KIND_PATTERN_OCCUPANCY);
    double wait_s = study_value(study, KIND_LATENCY_MEMORY), bytes = wait_s * threads.best.value;
    say(study, "One read from memory took %s.", as_quantity(study, wait_s, UNIT_SECONDS));
    say(study, "That is %s ticks of the GPU's clock.",
        as_count(study, study_condition(study, KIND_LATENCY_MEMORY, CONDITION_CYCLES)));
    say(study, "One from the L2 took %s.",
        as_quantity(study, study_value(study, KIND_LATENCY_L2), UNIT_SECONDS));
    say(study, "One from the L1 took %s.",
        as_quantity(study, study_value(study, KIND_LATENCY_L1), UNIT_SECONDS));
    say(study,
        "Many threads together read %s, so about %s or more was under way at every moment (rate "
        "times wait, which is Little's law).",
        as_rate(study, threads.best.value), as_quantity(study, bytes, UNIT_BYTES));
    say(study, "At 16 bytes a thread, that needs at least %s threads on each SM.",
        as_count(study, bytes / OCCUPANCY_READ_BYTES / study_fact(study, FACT_SM_COUNT)));
    say(study, "In the experiment, the rate passed %s of its best at %s threads.",
        as_share(study, NEAR_BEST), as_count(study, threads.near_best.x));
    say(study, "That is an occupancy of %s.",
        as_share(study, threads.near_best.x / study_fact(study, FACT_THREADS_PER_SM)));
}

static void say_if_integrated(struct study *study)
{
    if (facts_true(&study->gpu->facts, FACT_INTEGRATED))
        say(study,
            "This GPU shares the host's memory, so its copies cross no PCIe link, and a program "
            "can often do without them.");
}

void transfers_on_paper(struct study *study)
{
    double link = study_peak(study, PEAK_HOST_LINK);
    say_if_integrated(study);
    say(study, "The link to the host carries at most %s each way.", as_rate(study, link));
    say(study, "The GPU's own memory is %s that.",
        as_speed_against(study, study_peak(study, PEAK_MEMORY), link));
}

void transfers_measured(struct study *study)
{
    double pinned = study_value(study, KIND_TRANSFER_H2D_PINNED),
           pageable = study_value(study, KIND_TRANSFER_H2D_PAGEABLE);
    struct point smallest = study_outline(study, KIND_LINK_H2D_SWEEP).first;
    say_if_integrated(study);
    say(study, "A large copy from pinned memory ran at %s.", as_rate(study, pinned));
    say(study, "The GPU read its own memory %s that.",
        as_speed_against(study, study_value(study, KIND_MEMORY_READ), pinned));
    say(study, "A pageable copy ran at %s, %s a pinned one.", as_rate(study, pageable),
        as_speed_against(study, pageable, pinned));
    say(study, "Even a copy of %s took %s.", as_quantity(study, smallest.x, UNIT_BYTES),
        as_quantity(study, smallest.x / smallest.value, UNIT_SECONDS));
    say(study, "A copy had to be about %s to reach half of the full rate.",
        as_quantity(study, study_condition(study, KIND_LINK_H2D_SWEEP, CONDITION_HALF_RATE_BYTES),
                    UNIT_BYTES));
}

static void say_if_on_shared_board(struct study *study)
{
    double count = study_fact(study, FACT_GPUS_PER_BOARD);
    if (count > 1)
        say(study,
            "This board has %s GPUs. A program sees them as separate devices with %s each, and "
            "they share one slot.",
            as_count(study, count),
            as_quantity(study, study_fact(study, FACT_MEMORY_BYTES), UNIT_BYTES));
}

void gpus_on_paper(struct study *study)
{
    double nvlink = study_fact(study, FACT_NVLINK_RATE), host = study_peak(study, PEAK_HOST_LINK),
           memory = study_peak(study, PEAK_MEMORY);
    say_if_on_shared_board(study);
    say(study,
        "Over its link to the host, it could send another GPU at most %s, %s its own memory.",
        as_rate(study, host), as_speed_against(study, host, memory));
    say(study, "Where its NVLink is connected, that carries up to %s each way.",
        as_rate(study, nvlink));
}

void gpus_measured(struct study *study)
{
    double direct = study_value(study, KIND_PEER_BANDWIDTH),
           staged = study_value(study, KIND_PEER_BANDWIDTH_STAGED);
    say_if_on_shared_board(study);
    if (!study->link)
        return;
    say(study, "With peer access, %s copied to %s%s at %s.", study->link->from, study->link->to,
        link_is_nvlink(study->link) ? " over NVLink" : "", as_rate(study, direct));
    if (study->link->peer_access == ANSWER_NO)
        say(study, "These two have no peer access.");
    say(study, "Through the host, the copy ran at %s.", as_rate(study, staged));
    say(study, "The first GPU read its own memory %s its best copy to the second.",
        as_speed_against(study, study_value(study, KIND_MEMORY_READ), fmax(direct, staged)));
    say(study, "One small copy between them took %s.",
        as_quantity(study,
                    known_or(study_value(study, KIND_PEER_LATENCY),
                             study_value(study, KIND_PEER_LATENCY_STAGED)),
                    UNIT_SECONDS));
}
