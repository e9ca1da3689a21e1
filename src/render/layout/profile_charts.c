/* The drawings of a profile: each GPU's roofline with the kernels on it, and the timeline. */
#include "model/members.h"
#include "render/axis.h"
#include "render/layout/parts.h"

#define MOST_MARKS 16
#define MARGIN 2.0 /* the axes run this factor beyond what they show */

static bool has_place(const struct chart_block *chart, const struct profiled_kernel *kernel)
{
    return axis_holds(&chart->x, kernel->intensity) && axis_holds(&chart->y, kernel->flop_rate);
}

/* Fits the axes to the marks, the ceilings and the ridge, and draws the roof across them. */
static void add_roof(struct page *page, struct chart_block *chart, const struct profiled_gpu *gpu)
{
    double top = fmax(gpu->tensor_ceiling, gpu->fp32_ceiling), ridge = top / gpu->memory_ceiling;
    double left = fmin(gpu->tensor_ceiling, gpu->fp32_ceiling) / gpu->memory_ceiling, right = ridge;
    double lowest = top, highest = top;
    for (size_t i = 0; i < chart->mark_count; i++) {
        left = fmin(left, chart->marks[i].x);
        right = fmax(right, chart->marks[i].x);
        lowest = fmin(lowest, chart->marks[i].y);
        highest = fmax(highest, chart->marks[i].y);
    }
    axis_fit(&chart->x, left / MARGIN, right * MARGIN, true, page->units);
    double start = chart->x.low * gpu->memory_ceiling;
    axis_fit(&chart->y, fmin(start, lowest / MARGIN), highest * MARGIN, true, page->units);

    chart_add_sample(page, chart, chart->x.low, start, "the memory's limit", NULL);
    chart_add_sample(page, chart, ridge, top,
                     pool_printf(page->pool, "ridge at %s FLOP/B", grouped(ridge, 1).text), NULL);
    chart_add_sample(page, chart, chart->x.high, top, "the ceiling", NULL);
    chart_add_guide(page, chart, "tensor", gpu->tensor_ceiling, false);
    chart_add_guide(page, chart, "FP32", gpu->fp32_ceiling, false);
}

static void add_key_row(struct page *page, struct table *key, const char *number,
                        const struct profiled_kernel *kernel, const struct profiled_gpu *gpu)
{
    double ceiling = known_or(kernel->flop_ceiling, fmax(gpu->tensor_ceiling, gpu->fp32_ceiling));
    struct row *row = table_add_row(key, number);
    row_add_text(row, TONE_PLAIN, kernel->name);
    row_add_quantity(row, TONE_PLAIN, kernel->seconds, UNIT_SECONDS);
    row_add_text(row, TONE_PLAIN, grouped(kernel->intensity, kernel->intensity < 10 ? 3 : 0).text);
    row_add_quantity(row, TONE_PLAIN, kernel->flop_rate, UNIT_FLOPS);
    row_add_text(
        row, TONE_PLAIN,
        page_quantity(page,
                      kernel->flop_rate / fmin(ceiling, kernel->intensity * gpu->memory_ceiling),
                      UNIT_RATIO));
}

static void add_roofline(struct page_builder *builder, const struct profiled_gpu *gpu)
{
    const struct profile *profile = builder->report->profile;
    struct page *page = builder->page;
    struct chart_block chart = {
        .title = "Each kernel under the measured ceilings",
        .caption =
            pool_printf(page->pool, "The slope is the memory's %s. A larger dot took longer.",
                        page_quantity(page, gpu->memory_ceiling, UNIT_BYTES_PER_S)),
        .x = {.label = "arithmetic intensity", .unit = "FLOP/B", .logarithmic = true},
        .y = {.unit = UNIT_FLOPS, .logarithmic = true},
    };
    if (!axis_holds(&chart.y, gpu->memory_ceiling) ||
        !axis_holds(&chart.y, fmax(gpu->tensor_ceiling, gpu->fp32_ceiling)))
        return;

    const struct profiled_kernel *marked[MOST_MARKS] = {0};
    size_t unplaced = 0, shorter = 0;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profiled_kernel *kernel = profile->kernels[i];
        if (kernel->device && !text_equal(kernel->device, gpu->device))
            continue;
        unplaced += !has_place(&chart, kernel);
        shorter += has_place(&chart, kernel) && chart.mark_count == MOST_MARKS;
        if (!has_place(&chart, kernel) || chart.mark_count == MOST_MARKS)
            continue;
        marked[chart.mark_count] = kernel;
        struct mark mark = {kernel->intensity, kernel->flop_rate,
                            fmin(fmax(kernel->seconds / marked[0]->seconds, 0), 1),
                            pool_printf(page->pool, "%zu", chart.mark_count + 1),
                            page_text(page, kernel->name)};
        POOL_PUSH(page->pool, chart.marks, chart.mark_count, mark);
    }
    add_roof(page, &chart, gpu);
    if (!chart.mark_count || chart.sample_count < 2)
        return;

    page_add(page, BLOCK_TITLE, "Roofline")->aside = page_text(page, gpu->device);
    page_add(page, BLOCK_CHART, NULL)->chart = chart;
    const char *titles[] = {NULL, "kernel", "time", "FLOP/B", "rate", "of its roof"};
    struct table *key = page_add_table(page, TABLE_FIGURES, "llrrrr", titles);
    for (size_t i = 0; i < MOST_MARKS && marked[i]; i++)
        add_key_row(page, key, chart.marks[i].label, marked[i], gpu);
    if (unplaced)
        page_add_paragraph(page, TONE_MUTED,
                           "Not drawn, for want of arithmetic or of a known rate: %s.",
                           count_of(page->pool, (double)unplaced, "kernel"));
    if (shorter)
        page_add_paragraph(page, TONE_MUTED, "Not drawn, for want of room: %s.",
                           count_of(page->pool, (double)shorter, "shorter kernel"));
}

static const struct {
    const char *title, *caption;
    size_t offset;
} shares[] = {
    {"Kernels", "of the time", offsetof(struct profile_step, kernel_share)},
    {"Copies and communication", "of the time", offsetof(struct profile_step, copy_share)},
    {"Memory", "of its bandwidth", offsetof(struct profile_step, memory_share)},
    {"Tensor cores", "of their rate", offsetof(struct profile_step, tensor_share)},
    {"FP32 units", "of their rate", offsetof(struct profile_step, fp32_share)},
};

static void add_utilisation(struct page *page, const struct profile *profile)
{
    bool needs_title = true;
    for (size_t s = 0; s < ARRAY_SIZE(shares); s++) {
        struct chart_block chart = {.title = shares[s].title,
                                    .caption = shares[s].caption,
                                    .x = {.label = "time", .unit = UNIT_SECONDS},
                                    .y = {.unit = UNIT_RATIO}};
        double last_s = -1;
        for (size_t i = 0; i < profile->step_count; i++) {
            const struct profile_step *step = profile->timeline[i];
            if (step->start_s > last_s && step->start_s <= profile->wall_s)
                chart_add_sample(page, &chart, last_s = step->start_s,
                                 MEMBER_AT(const double, step, shares[s].offset), NULL, NULL);
        }
        if (chart.sample_count < 2)
            continue;
        axis_fit(&chart.x, 0, profile->wall_s, false, page->units);
        axis_fit(&chart.y, 0, 1, true, page->units);
        if (needs_title)
            page_add(page, BLOCK_TITLE, "Utilisation over time");
        needs_title = false;
        page_add(page, BLOCK_CHART, NULL)->chart = chart;
    }
}

void add_profile_charts(struct page_builder *builder)
{
    const struct profile *profile = builder->report->profile;
    if (!profile || builder->medium != MEDIUM_DOCUMENT)
        return;
    for (size_t i = 0; i < profile->gpu_count; i++)
        add_roofline(builder, profile->gpus[i]);
    add_utilisation(builder->page, profile);
}
