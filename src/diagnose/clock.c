#include "diagnose/clock.h"

#include "catalogue/identify.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"

#define LOWERED_LIMIT 0.98

/* Shares of the power limit. The reading lags, most of all on cards that are always at it. */
#define NEAR_LIMIT 0.80
#define NEAR_LIMIT_ON_SMALL_CARDS 0.55

/* Shares of the rated clock. */
#define SMALL_CARD_BASE 0.60   /* a T4's base clock is 37% of its boost, and an L4's 39% */
#define LEAST_SUSTAINED 0.55   /* T4s hold 61 to 72% at their limit, and no less below it */
#define UNLISTED_BASE 0.64     /* a K80's, the lowest of any card that is not made for its limit */
#define IDLE_CLOCK 0.22        /* well under any base clock, so it fails whatever the card */
#define LOWEST_KNOWN_BASE 0.29 /* an L40's and a T400's */

/* Shares of the base clock, which is promised for ordinary work and not for the heaviest. */
#define HEAVY_LOAD 0.75
#define TENSOR_LOAD 0.50

/* Of the watched time. Under it, a driver may lower the clock to save power. */
#define KEPT_BUSY 0.80

/* Shares of the floor. A kernel counts its clock to within a few percent. */
#define WARN_UNDER 0.97
#define FAIL_UNDER 0.60 /* about half of the rated clock on most cards */

bool power_limit_is_lowered(const struct device *device)
{
    return facts_number(&device->facts, FACT_POWER_LIMIT) <
           LOWERED_LIMIT * facts_number(&device->facts, FACT_POWER_LIMIT_DEFAULT);
}

static double limit_share_drawn(const struct device *device, const struct measurement *row)
{
    return figure_condition(row, CONDITION_POWER) / facts_number(&device->facts, FACT_POWER_LIMIT);
}

bool clock_at_power_limit(const struct device *device, const struct measurement *row)
{
    const struct facts *facts = &device->facts;
    bool small =
        facts_number(facts, FACT_BASE_CLOCK) < SMALL_CARD_BASE * facts_number(facts, FACT_CLOCK);
    return figure_throttled_by(row, THROTTLE_POWER_CAP) &&
           limit_share_drawn(device, row) >= (small ? NEAR_LIMIT_ON_SMALL_CARDS : NEAR_LIMIT);
}

/* Without the driver's reasons, or without the power beside them, the cap cannot be ruled out. */
static bool may_be_at_power_limit(const struct device *device, const struct measurement *row)
{
    return !facts_text(&row->conditions, CONDITION_THROTTLE) ||
           (figure_throttled_by(row, THROTTLE_POWER_CAP) && !known(limit_share_drawn(device, row)));
}

/* Whether the row is of another program that kept the GPU busy, and has the driver's reasons. */
static bool is_watched_work(const struct measurement *row)
{
    return measurement_is(row->id, KIND_ACTIVITY) && row->value >= KEPT_BUSY &&
           facts_text(&row->conditions, CONDITION_THROTTLE);
}

/* The mixed load has tensor work in it, and so may any program that meets the power cap. */
static bool is_tensor_work(const struct measurement *row)
{
    if (is_watched_work(row))
        return figure_throttled_by(row, THROTTLE_POWER_CAP);
    return measurement_kind(row->id)->uses_tensor_cores ||
           (family_of(row) == FAMILY_STRESS && !measurement_is(row->id, KIND_STRESS_FP32));
}

static void find_floor(const struct device *device, const struct measurement *row,
                       struct clock_standing *standing)
{
    double rated_hz = facts_number(&device->facts, FACT_CLOCK);
    double base_hz = facts_number(&device->facts, FACT_BASE_CLOCK);
    bool listed = known(base_hz), unsure = may_be_at_power_limit(device, row);
    bool capped = clock_at_power_limit(device, row);
    if (listed)
        base_hz = fmin(base_hz, rated_hz);
    else
        base_hz = (unsure || capped ? LOWEST_KNOWN_BASE : UNLISTED_BASE) * rated_hz;

    standing->floor_hz = base_hz;
    standing->floor_name = listed ? "its base clock" : "the least that such cards hold";
    if (is_tensor_work(row)) {
        standing->floor_hz *= TENSOR_LOAD;
        standing->floor_name = "the least that it holds under tensor work";
    } else if (capped || (unsure && family_of(row) == FAMILY_STRESS)) {
        standing->floor_hz *= HEAVY_LOAD;
        standing->floor_name = "the least that it holds at its power limit";
    } else if (!unsure && base_hz < LEAST_SUSTAINED * rated_hz) {
        standing->floor_hz = LEAST_SUSTAINED * rated_hz;
        standing->floor_name = "the least that it holds below its power limit";
    }
}

struct clock_standing clock_standing(const struct device *device, const struct measurement *row)
{
    const struct facts *facts = &device->facts;
    struct clock_standing standing = {VERDICT_UNKNOWN, UNKNOWN, UNKNOWN, NULL};
    bool watched = is_watched_work(row) && device_may_be_nvidia(device);
    if (!(figure_is_arithmetic(row) || watched) || device_is_cpu(device) ||
        facts_true(facts, FACT_INTEGRATED) || facts_true(facts, FACT_VGPU))
        return standing;

    /* A kernel that waits for its turn counts too few cycles, but the driver's reading holds. */
    standing.clock_hz =
        row->disturbed ? figure_condition(row, CONDITION_CLOCK_SAMPLED) : figure_clock(row);
    find_floor(device, row, &standing);
    double share = standing.clock_hz / standing.floor_hz;
    if (!known(share))
        return standing;

    /* Other vendors' sensors average over the pauses between launches, so a sound rate overrules
     * them. */
    bool nvidia = device_may_be_nvidia(device);
    if (!nvidia && row->value >= arithmetic_floor_of_others(device, row)->share * row->peak)
        share = fmax(share, 1);

    /* A laptop's maker chooses its clocks, an unlisted card's base clock is a guess, and of a
     * watched program's work little is known. */
    bool unfit = standing.clock_hz < IDLE_CLOCK * facts_number(facts, FACT_CLOCK) ||
                 (share < FAIL_UNDER && nvidia && known(facts_number(facts, FACT_BASE_CLOCK)));
    bool fails = unfit && !watched && !facts_true(facts, FACT_LAPTOP);
    standing.verdict = share >= WARN_UNDER ? VERDICT_OK : fails ? VERDICT_FAIL : VERDICT_WARN;
    return standing;
}

const struct measurement *clock_worst_row(const struct device *device)
{
    const struct measurement *worst = NULL;
    enum verdict worst_verdict = VERDICT_UNKNOWN;
    for (size_t i = 0; i < device->measurements.count; i++) {
        enum verdict verdict = clock_standing(device, device->measurements.items[i]).verdict;
        if (verdict > worst_verdict) {
            worst = device->measurements.items[i];
            worst_verdict = verdict;
        }
    }
    return worst;
}

void clock_mark_held_figures(const struct device *device, enum severity severity)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *row = device->measurements.items[i];
        if (clock_standing(device, row).verdict != VERDICT_UNKNOWN &&
            figure_clock(row) < HELD_DOWN * facts_number(&device->facts, FACT_CLOCK))
            figure_mark(row, severity);
    }
}

bool clock_is_capped_under_base(const struct device *device, const struct measurement *row)
{
    return power_limit_is_lowered(device) && clock_at_power_limit(device, row) &&
           !is_tensor_work(row) &&
           figure_clock(row) < facts_number(&device->facts, FACT_BASE_CLOCK);
}

bool clock_starves_memory(const struct device *device, const struct measurement *row)
{
    return figure_in(row, OF_MEMORY) && clock_is_capped_under_base(device, row);
}
