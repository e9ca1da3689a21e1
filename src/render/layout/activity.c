/* The report of `watch`. */
#include "diagnose/activity.h"
#include "render/layout/parts.h"

static const struct {
    const char *label, *condition, *meaning;
} shares[] = {
    {"SMs", CONDITION_SM_SHARE, "that had work"},
    {"Occupancy", CONDITION_OCCUPANCY, "of the warps that fit"},
    {"Tensor cores", CONDITION_TENSOR_SHARE, "of their time"},
    {"FP32 units", CONDITION_FP32_SHARE, "of their time"},
    {"FP64 units", CONDITION_FP64_SHARE, "of their time"},
    {"Integer units", CONDITION_INTEGER_SHARE, "of their time"},
    {"Memory", CONDITION_MEMORY_SHARE, "of its peak bandwidth"},
    {"Memory in use", CONDITION_MEMORY_BUSY, "of the time, at any rate"},
};

static void add_share(struct table *table, const char *label, double share, const char *meaning)
{
    if (!known(share))
        return;
    struct row *row = table_add_row(table, label);
    row_add_quantity(row, TONE_PLAIN, share, UNIT_RATIO);
    row_add_bar(row, TONE_INFO, 0, share, page_quantity(table->page, share, UNIT_RATIO));
    row_add_text(row, TONE_MUTED, meaning);
}

static const char *with_fact(struct page *page, const char *list, const char *label,
                             const struct facts *facts, const char *id, const char *unit)
{
    return with_figure(page, list, label, facts_number(facts, id), unit);
}

static void add_pair(struct table *table, const char *label, const char *text)
{
    if (text)
        row_add_text(table_add_row(table, label), TONE_PLAIN, text);
}

static const char *both_ways(struct page *page, const struct facts *seen, const char *in,
                             const char *out)
{
    return with_fact(page, with_fact(page, NULL, "in", seen, in, UNIT_BYTES_PER_S), "out", seen,
                     out, UNIT_BYTES_PER_S);
}

static void add_state(struct page *page, const struct device *device, const struct facts *seen)
{
    const char *clock = with_fact(page, NULL, "", seen, CONDITION_CLOCK_SAMPLED, UNIT_HZ);
    const char *power = with_fact(page, NULL, "", seen, CONDITION_POWER, UNIT_WATTS);
    const char *reasons = facts_text(seen, CONDITION_THROTTLE);

    struct table *table = page_add_table(page, TABLE_PAIRS, "ll", NULL);
    add_pair(table, "PCIe", both_ways(page, seen, CONDITION_PCIE_IN, CONDITION_PCIE_OUT));
    add_pair(table, "NVLink", both_ways(page, seen, CONDITION_NVLINK_IN, CONDITION_NVLINK_OUT));
    add_pair(table, "Clock at work",
             clock ? with_fact(page, clock, "rated", &device->facts, FACT_CLOCK, UNIT_HZ) : NULL);
    add_pair(table, "Held down by", text_equal(reasons, THROTTLE_NONE) ? "nothing" : reasons);
    add_pair(table, "Power",
             power ? with_fact(page, power, "limit", &device->facts, FACT_POWER_LIMIT, UNIT_WATTS)
                   : NULL);
    add_pair(table, "Temperature",
             with_fact(page, NULL, "up to", seen, CONDITION_TEMPERATURE, UNIT_CELSIUS));
    add_pair(table, "Watched for",
             with_fact(page, NULL, "", seen, CONDITION_WATCHED, UNIT_SECONDS));
}

static const char *explanation(struct pool *pool, struct activity_answer answer)
{
    return join_if(pool, answer.evidence, " ", answer.advice);
}

static size_t gpu_count(const struct report *report)
{
    size_t count = 0;
    for (size_t i = 0; i < report->device_count; i++)
        count += !device_is_cpu(report->devices[i]);
    return count;
}

/* "cuda:0, cuda:1 were idle; cuda:2 was ..." */
static const char *states_of_all(struct pool *pool, const struct report *report)
{
    const char **states = (const char **)pool_alloc(pool, report->device_count * sizeof(char *));
    const char *sentence = NULL;
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_cpu(report->devices[i]))
            states[i] = activity_answer(pool, report->devices[i]).state;

    for (size_t i = 0; i < report->device_count; i++) {
        const char *state = states[i], *ids = NULL;
        size_t count = 0;
        for (size_t j = i; state && j < report->device_count; j++) {
            if (text_equal(states[j], state)) {
                ids = pool_join(pool, ids, ", ", report->devices[j]->id);
                states[j] = NULL;
                count++;
            }
        }
        if (count == gpu_count(report))
            ids = count == 2 ? "Both GPUs" : pool_printf(pool, "All %zu GPUs", count);
        if (count)
            sentence =
                pool_join(pool, sentence, "; ",
                          pool_printf(pool, "%s %s %s", ids, count > 1 ? "were" : "was", state));
    }
    return sentence;
}

/* A slow program is not to be blamed for a sick machine. */
static void add_alarms(struct page_builder *builder)
{
    const char *alarms = NULL;
    for (size_t i = 0; i < builder->report->finding_count; i++) {
        const struct finding *finding = builder->report->findings[i];
        if (finding->device && finding->severity >= SEVERITY_WARN)
            alarms =
                pool_join(builder->pool, alarms, ", ",
                          pool_printf(builder->pool, "%s on %s", finding->id, finding->device));
    }
    if (alarms)
        page_add_paragraph(builder->page, TONE_WARN, "Look at the machine first: %s.", alarms);
}

void add_activity_answer(struct page_builder *builder)
{
    const struct report *report = builder->report;
    if (gpu_count(report) == 0)
        page_add_paragraph(builder->page, TONE_PLAIN, "There is no GPU to watch.");
    else if (gpu_count(report) > 1)
        page_add_paragraph(builder->page, TONE_PLAIN, "%s.", states_of_all(builder->pool, report));

    for (size_t i = 0; gpu_count(report) == 1 && i < report->device_count; i++) {
        struct activity_answer answer = activity_answer(builder->pool, report->devices[i]);
        if (!device_is_cpu(report->devices[i]))
            page_add_paragraph(builder->page, TONE_PLAIN, "The GPU was %s. %s", answer.state,
                               explanation(builder->pool, answer));
    }
    add_alarms(builder);
}

static void add_figures_of(struct page_builder *builder, const struct device *device,
                           const struct measurement *row)
{
    struct table *table = page_add_table(builder->page, TABLE_FIGURES, "lrll", NULL);
    add_share(table, "Utilisation", row->value, "of the time, any kernel");
    for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
        if (shares[i].condition != CONDITION_MEMORY_BUSY ||
            !facts_find(&row->conditions, CONDITION_MEMORY_SHARE))
            add_share(table, shares[i].label, facts_number(&row->conditions, shares[i].condition),
                      shares[i].meaning);
    if (!table->row_count)
        builder->page->block_count--;
    add_state(builder->page, device, &row->conditions);
    if (builder->detailed)
        add_timeline(builder, device);
}

void add_activity(struct page_builder *builder)
{
    for (size_t i = 0; i < builder->report->device_count; i++) {
        const struct device *device = builder->report->devices[i];
        const struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
        if (device_is_cpu(device))
            continue;
        if (!builder->quiet) {
            add_device_title(builder, device);
            if (gpu_count(builder->report) > 1)
                page_add_paragraph(
                    builder->page, TONE_PLAIN, "%s",
                    explanation(builder->pool, activity_answer(builder->pool, device)));
            if (row && row->point_count)
                add_figures_of(builder, device, row);
            add_device_notes(builder, device, NULL);
        }
        if (builder->medium == MEDIUM_TERMINAL)
            add_findings(builder, FINDINGS_OF_DEVICE, device);
    }
}
