#include "measure/bench/curve.h"

#include "base/stats.h"
#include "base/units.h"
#include "measure/bench/arrays.h"
#include "measure/bench/buffers.h"
#include "model/maker.h"

#define SMALLEST_BYTES (4 * KIB)
#define FLAT 1.2        /* the most by which two points of one plateau differ */
#define WIDTH_LEAST 1.9 /* about an octave */
#define OVERHANG 1.5    /* a curve bends a little after the cache is full */
#define BEYOND_CACHES 4
#define CPU_RETAKES 4
#define CPU_RETAKE_BYTES_MAX (8.0 * MIB)

/* No GPU's driver gives its L1's size, and those of other vendors misname their caches. */
#define GPU_L1_BOUND (256.0 * KIB)
#define GPU_L2_BOUND (16.0 * MIB)
#define GPU_L3_BOUND (128.0 * MIB)

static struct cache_bounds cache_bounds_of(const struct session *session,
                                           const struct device *device)
{
    const struct facts *facts = &device->facts;
    double l1 = facts_number(facts, FACT_L1_BYTES), l2 = facts_number(facts, FACT_L2_BYTES);
    if (session->is_cpu)
        return (struct cache_bounds){{known_or(l1, 0),
                                      known_or(l2 / facts_number(facts, FACT_CORES), 0),
                                      known_or(facts_number(facts, FACT_L3_BYTES),
                                               known(l2) ? 0 : (double)session->cache_bytes)}};
    if (known(l2))
        return (struct cache_bounds){{fmin(GPU_L1_BOUND, l2 / 4), l2, 0}};
    if (device_capability(device)) /* NVIDIA's L2 is its last level */
        return (struct cache_bounds){{GPU_L1_BOUND, GPU_L3_BOUND, 0}};
    return (struct cache_bounds){
        {GPU_L1_BOUND, GPU_L2_BOUND, known_or(facts_number(facts, FACT_L3_BYTES), GPU_L3_BOUND)}};
}

static double largest_below(const struct cache_bounds *bounds, enum level level)
{
    double bytes = 0;
    for (enum level i = LEVEL_L1; i < level; i++)
        bytes = fmax(bytes, bounds->bytes[i]);
    return bytes;
}

static struct plateau summarise(const struct curve *curve, size_t first, size_t end)
{
    double values[CURVE_POINTS_MAX], cycles[CURVE_POINTS_MAX];
    size_t count = end - first, cycle_count = 0;
    for (size_t i = first; i < end; i++) {
        values[i - first] = curve->values[i];
        cycles[cycle_count] = curve->cycles[i];
        cycle_count += known(curve->cycles[i]);
    }
    return (struct plateau){.value = stats_median(values, count),
                            .cycles = stats_median(cycles, cycle_count),
                            .spread = stats_spread(values, count),
                            .middle_bytes = curve->bytes[first + count / 2],
                            .end_bytes = curve->bytes[end - 1],
                            .points = count};
}

static size_t end_of_flat(const struct curve *curve, size_t first)
{
    double least = curve->values[first], most = least;
    size_t end = first + 1;
    for (; end < curve->count; end++) {
        least = fmin(least, curve->values[end]);
        most = fmax(most, curve->values[end]);
        if (most > least * FLAT)
            break;
    }
    return end;
}

/* A flat stretch may take in the start of the slope after it, which is no part of the cache. */
static size_t without_slope(const struct curve *curve, size_t first, size_t end)
{
    double level = summarise(curve, first, end).value;
    while (end > first + 1 && fabs(curve->values[end - 1] / level - 1) > (FLAT - 1) / 2)
        end--;
    return end;
}

static bool memory_plateau(const struct curve *curve, double cache_bytes, struct plateau *plateau)
{
    size_t first = 0;
    while (first < curve->count && curve->bytes[first] < BEYOND_CACHES * cache_bytes)
        first++;
    if (first == curve->count || !(cache_bytes > 0))
        return false;
    *plateau = summarise(curve, first, curve->count);
    return true;
}

bool curve_plateau(const struct curve *curve, const struct cache_bounds *bounds, enum level level,
                   struct plateau *plateau)
{
    double below = largest_below(bounds, level), widest = WIDTH_LEAST;
    if (level == LEVEL_MEMORY)
        return memory_plateau(curve, below, plateau);

    /* A stretch that is still flat at the curve's end has not shown where it ends. */
    double end_least = fmax(below * OVERHANG, sqrt(below * bounds->bytes[level]));
    bool found = false;
    for (size_t first = 0; first < curve->count; first++) {
        size_t end = end_of_flat(curve, first);
        double end_bytes = curve->bytes[end - 1], width = end_bytes / curve->bytes[first];
        if (end < curve->count && end_bytes > end_least &&
            end_bytes <= bounds->bytes[level] * OVERHANG && width > widest) {
            end = without_slope(curve, first, end);
            /* A set that overflows the cache a little still runs nearly as fast. */
            while (end > first + 1 && curve->bytes[end - 1] > bounds->bytes[level])
                end--;
            /* The level below still serves some of a small set, so the larger half counts. */
            *plateau = summarise(curve, (first + end) / 2, end);
            widest = width;
            found = true;
        }
    }
    return found;
}

static bool take(struct bench *bench, struct curve *curve, size_t granule_bytes,
                 point_function *measure, struct error *error)
{
    if (!arrays_prepare(bench, error))
        return false;

    struct cache_bounds bounds = cache_bounds_of(bench->session, bench->device);
    double beyond_bytes = fmax(BEYOND_CACHES * largest_below(&bounds, LEVEL_MEMORY), 32.0 * MIB);
    size_t last_bytes = min_size(bench->arrays->bytes, (size_t)2 << bits_for((size_t)beyond_bytes));
    size_t steps_an_octave = bench->session->is_cpu ? 2 : 4;

    for (size_t bytes = max_size(SMALLEST_BYTES, granule_bytes); bytes <= last_bytes;
         bytes += max_size(power_of_two_within(bytes) / steps_an_octave, granule_bytes)) {
        size_t i = curve->count++;
        curve->bytes[i] = (double)bytes;
        curve->values[i] = i ? curve->values[i - 1] : UNKNOWN;
        if (!measure(bench, bytes, &curve->values[i], &curve->cycles[i], error))
            return false;
    }
    return true;
}

/* Other programs use a CPU core's caches for moments, so the best of several passes counts. */
static bool retake(struct bench *bench, struct curve *curve, enum curve_kind kind,
                   point_function *measure, struct error *error)
{
    for (int pass = 0; pass < CPU_RETAKES && bench->session->is_native; pass++) {
        for (size_t i = 0; i < curve->count && curve->bytes[i] <= CPU_RETAKE_BYTES_MAX; i++) {
            double value = UNKNOWN, cycles;
            if (!measure(bench, (size_t)curve->bytes[i], &value, &cycles, error))
                return false;
            if (kind == CURVE_RATE ? value > curve->values[i] : value < curve->values[i]) {
                curve->values[i] = value;
                curve->cycles[i] = cycles;
            }
        }
    }
    return true;
}

static void give_series(const struct curve *curve, struct measurement *row)
{
    row->x_label = "Working set";
    row->x_unit = UNIT_BYTES;
    for (size_t i = 0; i < curve->count; i++)
        facts_set_number(&measurement_add_point(row, curve->bytes[i], curve->values[i])->conditions,
                         CONDITION_CYCLES, curve->cycles[i], NULL);
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, curve->bytes[curve->count - 1],
                     NULL);
    measurement_succeed(row, curve->values[curve->count - 1]);
}

static bool give_level(const struct bench *bench, const struct curve *curve,
                       struct measurement *row, struct error *error)
{
    int cache_level = measurement_kind(row->id)->cache_level;
    enum level level = cache_level ? LEVEL_L1 + cache_level - 1 : LEVEL_MEMORY;

    struct cache_bounds bounds = cache_bounds_of(bench->session, bench->device);
    if (level != LEVEL_MEMORY && !bounds.bytes[LEVEL_L1])
        return fail(error, ERROR_UNSUPPORTED,
                    "the caches' sizes are unknown, so their levels cannot be told apart");

    struct plateau plateau;
    if (!curve_plateau(curve, &bounds, level, &plateau))
        return fail(error, ERROR_UNSUPPORTED, "%s",
                    level == LEVEL_MEMORY ? "no working set was far enough beyond the caches"
                                          : "the curve shows no plateau for this level");

    row->spread = plateau.spread;
    row->samples = (double)plateau.points;
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, plateau.middle_bytes, NULL);
    facts_set_number(&row->conditions, CONDITION_CYCLES, plateau.cycles, NULL);
    if (level != LEVEL_MEMORY)
        facts_set_number(&row->conditions, CONDITION_CAPACITY_BYTES, plateau.end_bytes, NULL);
    measurement_succeed(row, plateau.value);
    return true;
}

bool curve_measure(struct bench *bench, enum curve_kind kind, size_t granule_bytes,
                   point_function *measure, struct measurement *row, struct error *error)
{
    struct curve **kept = kind == CURVE_RATE ? &bench->rate_curve : &bench->latency_curve;
    if (!*kept) {
        struct error failure = {0};
        *kept = pool_alloc(bench->pool, sizeof(**kept));
        if (!take(bench, *kept, granule_bytes, measure, &failure) ||
            !retake(bench, *kept, kind, measure, &failure))
            (*kept)->failure = failure;
    }
    if ((*kept)->failure.kind != ERROR_NONE)
        return fail_as(error, &(*kept)->failure);
    if (!text_equal(row->id, KIND_CACHE_CURVE) && !text_equal(row->id, KIND_LATENCY_CURVE))
        return give_level(bench, *kept, row, error);
    give_series(*kept, row);
    return true;
}

static const char *add_plateau(const struct device *device, const char *text, const char *id,
                               const char *what)
{
    const struct measurement *row = measurements_find(&device->measurements, id);
    double bytes = row ? facts_number(&row->conditions, CONDITION_CAPACITY_BYTES) : UNKNOWN;
    if (!(bytes < facts_number(&device->facts, FACT_L2_BYTES)))
        return text;
    return pool_join(
        device->pool, text, ", and ",
        pool_printf(device->pool, "%s up to %s", what, quantity(bytes, UNIT_BYTES).text));
}

bool curve_note_l2(struct device *device)
{
    const char *plateaus = add_plateau(device, NULL, KIND_CACHE_L2,
                                       gpu_wording(device->pool, device, "the rate of all SMs"));
    plateaus = add_plateau(device, plateaus, KIND_LATENCY_L2, "the latency of one thread");
    if (!plateaus || device_is_cpu(device))
        return false;

    /* NVIDIA's descriptions of the A100 and the H100 give them an L2 of two partitions. */
    int capability = device_capability(device);
    bool halved =
        (capability == 80 || capability == 90) && !facts_text(&device->facts, FACT_MIG_PROFILE);
    device_add_note(device,
                    "The L2 cache has %s, as the driver says. \"Up to\" is not its size, but the "
                    "largest working set that kept its full speed: %s. %s",
                    quantity(facts_number(&device->facts, FACT_L2_BYTES), UNIT_BYTES).text,
                    plateaus,
                    halved ? "This L2 has two halves, and each keeps its own copy of what its SMs "
                             "read. A latency shows the first misses sooner than a rate."
                           : "A cache starts to miss before it is full, and a latency shows that "
                             "sooner than a rate.");
    return true;
}
