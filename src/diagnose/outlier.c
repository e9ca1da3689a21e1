#include "diagnose/outlier.h"

#include <stdlib.h>

#include "base/stats.h"
#include "catalogue/pcie.h"
#include "diagnose/clock.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/rules.h"

#define WARN_SHORTFALL 0.05
#define FAIL_SHORTFALL 0.10
#define SERIES_QUOTED 3

/* Of a normal distribution: the distance from the median to a quartile, in standard deviations. */
#define QUARTILE_SIGMAS 0.6745

/* One healthy card in 30,000 lies this many standard deviations under the median. */
#define NOISE_SIGMAS 4.0

#define ENOUGH_TO_SHOW_NOISE 16

/* Healthy H100 hosts copy at anything from 40 to 55 GB/s, which a few cards cannot show. */
#define HOST_COPY_SHORTFALL 0.35

/* Short tensor bursts differ by up to 5% between healthy H100 chips. */
#define TENSOR_SHORTFALL 0.10

/* Of a rated rate or clock: the share from which a card counts as being at it. */
#define AT_RATING 0.95

const char *outlier_group_name(struct pool *pool, const struct device *device)
{
    const struct facts *facts = &device->facts;
    const char *card = facts_text(facts, FACT_CARD), *name = card ? card : device->name;
    const char *slice = facts_text(facts, FACT_MIG_PROFILE);
    if (!name)
        return NULL;
    if (slice && !strstr(name, slice))
        name = pool_printf(pool, "%s MIG %s", name, slice);

    /* A job may have been given any share of a CPU. */
    double cores = facts_number(facts, FACT_CORES);
    if (device_is_cpu(device) && known(cores))
        name = pool_printf(pool, "%s, %.0f cores", name, cores);

    /* ECC costs GDDR a part of its bandwidth, and HBM none. */
    if (facts_true(facts, FACT_ECC) && text_starts(facts_text(facts, FACT_MEMORY_TYPE), "GDDR"))
        name = pool_printf(pool, "%s, ECC on", name);
    return name;
}

static bool tells_of_the_card(const struct device *device, const struct measurement *row)
{
    if (facts_true(&device->facts, FACT_VGPU))
        return false;
    if (family_of(row) == FAMILY_PINNED)
        return !facts_true(&device->facts, FACT_CONFIDENTIAL);
    return figure_in(row, OF_MEMORY | OF_ARITHMETIC | FAMILY_BIT(FAMILY_STRESS));
}

const char *outlier_series_id(struct pool *pool, const struct device *device,
                              const struct measurement *row, bool small_buffers)
{
    if (!figure_in(row, ~0u) || row->disturbed || !tells_of_the_card(device, row) ||
        !measurement_kind(row->id)->id || facts_true(&row->conditions, CONDITION_LOWER_BOUND) ||
        facts_true(&row->conditions, CONDITION_UNTRIED))
        return NULL;

    /* Buffers shrink when memory is short, and the figure then says little of the card. */
    if (!figure_from_log(row))
        return small_buffers && figure_in(row, OF_MEMORY) && row->verdict == VERDICT_UNKNOWN
                   ? NULL
                   : row->id;

    const char *id = measurement_id_with(pool, row->id, row->tool);
    double bytes = figure_condition(row, CONDITION_BUFFER_BYTES);
    return known(bytes) ? pool_printf(pool, "%s, %s", id, SIZE(bytes)) : id;
}

struct outlier_figure outlier_figure_of(const struct device *device, const struct measurement *row)
{
    struct outlier_figure figure = {.value = row->value,
                                    .spread = row->spread,
                                    .per_cycle = UNKNOWN,
                                    .floor = known_or(row->healthy_from, row->floor)};
    if (!figure_in(row, OF_ARITHMETIC | FAMILY_BIT(FAMILY_STRESS)) ||
        measurement_is(row->id, KIND_STRESS_MEMORY))
        return figure;

    /* Kepler reaches three quarters of its peak at best, so only its clock shows its rating. */
    double clock_hz = figure_clock(row);
    figure.per_cycle = row->value / clock_hz;
    figure.at_rating = row->value >= AT_RATING * row->peak;
    figure.at_own_clock = clock_hz >= AT_RATING * facts_number(&device->facts, FACT_CLOCK) ||
                          (clock_at_power_limit(device, row) && !power_limit_is_lowered(device));
    return figure;
}

void outlier_sample_add(struct outlier_sample *sample, struct pool *pool,
                        const struct outlier_figure *figure)
{
    POOL_PUSH(pool, sample->values, sample->count, figure->value);
    if (known(figure->per_cycle))
        POOL_PUSH(pool, sample->per_cycle, sample->per_cycle_count, figure->per_cycle);
}

struct outlier_norm outlier_norm_of(struct outlier_sample *sample)
{
    size_t count = sample->count;
    struct outlier_norm norm = {count, stats_median(sample->values, count),
                                stats_median(sample->per_cycle, sample->per_cycle_count), UNKNOWN};
    if (count < 2)
        return norm;

    /* Faults only slow a card, so the faster half shows the noise even if half of them are bad. */
    double *faster = sample->values + count / 2;
    double sigma = (stats_median(faster, count - count / 2) - faster[0]) / QUARTILE_SIGMAS;
    norm.noise = NOISE_SIGMAS * sigma / norm.median;

    /* Among three cards, the fastest one alone would set the noise, however wild. */
    if (count < ENOUGH_TO_SHOW_NOISE)
        norm.noise = fmin(norm.noise, 2 * FAIL_SHORTFALL);
    return norm;
}

static enum verdict verdict_among(const char *series_id, const struct outlier_norm *norm,
                                  const struct outlier_figure *figure, double shortfall)
{
    if (figure->at_rating ||
        !(shortfall > norm->noise &&
          shortfall > known_or(figure->spread, 0) * figure->value / norm->median))
        return VERDICT_UNKNOWN;

    /* A clock that is the card's own excuses what the clock costs, and no more. */
    if (figure->at_own_clock)
        shortfall = fmin(shortfall, known_or(1 - figure->per_cycle / norm->median_per_cycle, 0));
    if (shortfall < WARN_SHORTFALL)
        return VERDICT_UNKNOWN;

    if (measurement_in(series_id, OF_HOST_LINK)) {
        bool slow = norm->count >= ENOUGH_TO_SHOW_NOISE && known(figure->floor)
                        ? figure->value < figure->floor
                        : shortfall >= HOST_COPY_SHORTFALL;
        return slow ? VERDICT_WARN : VERDICT_UNKNOWN;
    }
    if (measurement_kind(series_id)->uses_tensor_cores)
        return shortfall >= TENSOR_SHORTFALL ? VERDICT_WARN : VERDICT_UNKNOWN;
    return shortfall >= FAIL_SHORTFALL && known(figure->floor) ? VERDICT_FAIL : VERDICT_WARN;
}

enum verdict outlier_weigh(struct outlier *outlier, struct pool *pool, const char *series_id,
                           const struct outlier_norm *norm, const struct outlier_figure *figure)
{
    double value = figure->value, shortfall = 1 - value / norm->median;
    enum verdict verdict = verdict_among(series_id, norm, figure, shortfall);
    if (verdict == VERDICT_UNKNOWN)
        return verdict;

    const char *unit = measurement_kind(series_id)->unit;
    bool is_worst = verdict > outlier->verdict ||
                    (verdict == outlier->verdict && shortfall > outlier->worst_shortfall);
    if (outlier->series_count++ < SERIES_QUOTED || is_worst)
        add_phrase(pool, &outlier->evidence, " ", "%s is %s against a median of %s.", series_id,
                   quantity(value, unit).text, quantity(norm->median, unit).text);
    if (is_worst) {
        outlier->worst_id = series_id;
        outlier->worst_shortfall = shortfall;
        outlier->worst_among = norm->count;
        outlier->verdict = verdict;
    }
    return verdict;
}

void outlier_report(const struct outlier *outlier, struct report *report,
                    const struct device *device)
{
    if (!outlier->worst_id)
        return;

    struct pool *pool = report->pool;
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    size_t others = outlier->series_count - 1;
    struct finding *finding = report_add_finding(
        report, FINDING_OUTLIER, severity_of(outlier->verdict), device,
        "%s%s%s is %.1f%% under the median of %zu like cards in %s%s.", device->id,
        address ? " at " : "", address ? address : "", 100 * outlier->worst_shortfall,
        outlier->worst_among, measurement_kind(outlier->worst_id)->id,
        others ? pool_printf(pool, ", and falls short in %zu more", others) : "");
    finding->evidence = pool_strdup(pool, outlier->evidence);
    finding->advice =
        measurement_in(outlier->worst_id, OF_HOST_LINK)
            ? "Host copies depend on the slot, the host's memory and its load more than on the "
              "card. `gpugauge topo` there shows the path."
            : "A job that spans these cards runs at the pace of this one. `gpugauge check --why` "
              "on it shows whether its clock, cooling, power limit or link differs.";
}

struct series_entry {
    const char *group, *series_id;
    size_t gpu;
    struct measurement *row;
    struct outlier_figure figure;
};

static int compare_series(const void *left, const void *right)
{
    const struct series_entry *a = left, *b = right;
    int order = strcmp(a->group, b->group);
    return order ? order : strcmp(a->series_id, b->series_id);
}

static void weigh_series(struct pool *pool, const struct series_entry *samples, size_t count,
                         struct outlier *outliers)
{
    struct outlier_sample all = {0};
    for (size_t i = 0; i < count; i++)
        outlier_sample_add(&all, pool, &samples[i].figure);

    struct outlier_norm norm = outlier_norm_of(&all);
    for (const struct series_entry *sample = samples; sample < samples + count; sample++) {
        enum verdict verdict =
            outlier_weigh(&outliers[sample->gpu], pool, sample->series_id, &norm, &sample->figure);
        if (verdict > sample->row->verdict)
            sample->row->verdict = verdict;
    }
}

static void find_outliers(const struct machine *machine)
{
    if (machine->gpu_count < 2)
        return;

    struct pool *pool = machine->scratch;
    struct series_entry *samples = NULL;
    size_t count = 0;
    for (size_t g = 0; g < machine->gpu_count; g++) {
        const struct device *gpu = machine->gpus[g];
        const char *group = outlier_group_name(pool, gpu);
        if (!group)
            continue;

        /* The slots of one machine differ by design, so host copies are grouped by link too. */
        struct pcie_link link = pcie_link_of(gpu);
        const char *link_group =
            pool_printf(pool, "%s, %.0f x%.0f", group, link.generation, link.width);
        bool small_buffers = machine_find_finding(machine, FINDING_SMALL_BUFFER, gpu);
        for (size_t m = 0; m < gpu->measurements.count; m++) {
            struct measurement *row = gpu->measurements.items[m];
            const char *id = outlier_series_id(pool, gpu, row, small_buffers);
            if (id)
                POOL_PUSH(
                    pool, samples, count,
                    (struct series_entry){measurement_in(id, OF_HOST_LINK) ? link_group : group, id,
                                          g, row, outlier_figure_of(gpu, row)});
        }
    }
    if (!samples)
        return;
    qsort(samples, count, sizeof(*samples), compare_series);

    struct outlier *outliers = pool_alloc(pool, machine->gpu_count * sizeof(*outliers));
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_series(&samples[first], &samples[end]) == 0)
            end++;
        weigh_series(pool, samples + first, end - first, outliers);
    }
    for (size_t g = 0; g < machine->gpu_count; g++)
        outlier_report(&outliers[g], machine->report, machine->gpus[g]);
}

const struct rule outlier_rules[] = {
    {STAGE_MACHINE, .of_machine = find_outliers},
    {0},
};
