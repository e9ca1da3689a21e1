/* The report of `profile`: the answer, the account of the time, the kernels and advice. */
#include "model/members.h"
#include "render/layout/parts.h"

#define KERNELS_ON_A_SCREEN 10
#define KERNELS_IN_A_DOCUMENT 100
#define MOST_KERNELS 2000
#define SHOWN_ERROR 0.015
#define NEXT_TO_NOTHING 0.001

void add_profile_answer(struct page_builder *builder)
{
    const struct profile *profile = builder->report->profile;
    if (!profile)
        return;
    struct page *page = builder->page;
    const char *ending = NULL;
    if (known(profile->signal))
        ending = pool_printf(builder->pool, "ended by signal %.0f", profile->signal);
    else if (profile->exit_code > 0)
        ending = pool_printf(builder->pool, "exit code %.0f", profile->exit_code);

    struct block *title = page_add(page, BLOCK_TITLE,
                                   pool_join(builder->pool, "Profile", " of ",
                                             profile->program ? profile->program : "a program"));
    title->aside =
        page_text(page, join_if(builder->pool, page_quantity(page, profile->wall_s, UNIT_SECONDS),
                                " · ", ending));
    if (profile->answer)
        page_add_paragraph(page, TONE_PLAIN, "%s", profile->answer);
}

static void add_account(struct page *page, const struct profile *profile)
{
    static const char *const labels[TIME_CAUSE_COUNT] = {
        [TIME_START_UP] = "Start-up",
        [TIME_KERNELS] = "Kernels",
        [TIME_COMMUNICATION] = "Communication",
        [TIME_PAGEABLE_COPIES] = "Pageable copies",
        [TIME_COPIES] = "Pinned copies",
        [TIME_LAUNCH_OVERHEAD] = "Launch overhead",
        [TIME_WAITING_FOR_HOST] = "Waiting for the host",
        [TIME_EXIT] = "Exit",
        [TIME_NOT_SEEN] = "Not seen",
    };
    if (!(profile->active_s > 0))
        return;

    struct table *table =
        page_add_table(page, TABLE_FIGURES, "lrrl", (const char *[]){"", "time", "of active", ""});
    double before_s = 0;
    for (size_t i = 0; i < profile->account_count; i++) {
        const struct account_entry *entry = profile->account[i];
        bool active = entry->cause > TIME_START_UP && entry->cause < TIME_EXIT;
        const char *seconds = page_quantity(page, entry->seconds, UNIT_SECONDS);
        struct row *row = table_add_row(table, labels[entry->cause]);
        row_add_text(row, TONE_PLAIN, seconds);
        row_add_text(row, TONE_PLAIN,
                     active ? page_quantity(page, entry->seconds / profile->active_s, UNIT_RATIO)
                            : "");
        row_add_bar(row, active ? TONE_INFO : TONE_MUTED, before_s / profile->wall_s,
                    (before_s + entry->seconds) / profile->wall_s, seconds);
        before_s += entry->seconds;
    }
}

static const char *memory_rate_of(struct page *page, const struct profiled_kernel *kernel)
{
    if (!known(kernel->memory_rate))
        return "";
    return kernel->memory_share < kernel->memory_error || kernel->memory_share < NEXT_TO_NOTHING
               ? "about 0"
               : page_quantity(page, kernel->memory_rate, UNIT_BYTES_PER_S);
}

/* "94%", or "94±3%" where that matters. */
static void add_share(struct row *row, double share, double error)
{
    struct pool *pool = row->page->pool;
    const char *text = !known(share) ? ""
                       : error >= SHOWN_ERROR
                           ? pool_printf(pool, "%.0f±%.0f%%", 100 * share, 100 * error)
                           : pool_printf(pool, "%.0f%%", 100 * share);
    row_add_text(row, TONE_PLAIN, text);
}

static const char *shape_of(struct page *page, const struct profiled_kernel *kernel)
{
    if (!known(kernel->blocks + kernel->threads_per_block + kernel->registers))
        return NULL;
    return pool_printf(page->pool, "%s of %s, %s, %s shared, occupancy %s.",
                       count_of(page->pool, kernel->blocks, "block"),
                       count_of(page->pool, kernel->threads_per_block, "thread"),
                       count_of(page->pool, kernel->registers, "register"),
                       page_quantity(page, kernel->shared_bytes, UNIT_BYTES),
                       page_quantity(page, kernel->occupancy, UNIT_RATIO));
}

/* On a screen, figures fill the width, so each name heads a line of them. */
static void add_kernel(struct page_builder *builder, struct table *table,
                       const struct profiled_kernel *kernel, bool has_rates)
{
    struct page *page = builder->page;
    const char *seconds = page_quantity(page, kernel->seconds, UNIT_SECONDS);
    bool headed = builder->medium == MEDIUM_TERMINAL;
    struct row *row = table_add_row(table, kernel->name);
    row->cells[0]->hint = page_text(page, kernel->symbol);
    if (headed) {
        row->is_caption = true;
        row = table_add_row(table, seconds);
    } else {
        row_add_text(row, TONE_PLAIN, seconds);
    }
    row_add_text(row, TONE_PLAIN, grouped(kernel->launches, 0).text);
    row_add_text(row, TONE_PLAIN, memory_rate_of(page, kernel));
    add_share(row, kernel->memory_share, kernel->memory_error);
    add_share(row, kernel->tensor_share, kernel->tensor_error);
    add_share(row, kernel->fp32_share, kernel->fp32_error);
    add_share(row, has_rates && headed ? UNKNOWN : kernel->occupancy, UNKNOWN);
    row_add_text(row, TONE_PLAIN, kernel->bound == BOUND_UNKNOWN ? "" : bound_names[kernel->bound]);
    add_share(row, kernel->gain_s / builder->report->profile->active_s, UNKNOWN);
    if (builder->verbose)
        row->remark = page_text(page, shape_of(page, kernel));
}

static void add_kernel_table(struct page_builder *builder, const struct profiled_gpu *gpu,
                             size_t most)
{
    static const char *const titles[] = {"kernel", "time", "launches",  "memory", "",
                                         "tensor", "FP32", "occupancy", "bound",  "gain"};
    const struct profile *profile = builder->report->profile;
    struct page *page = builder->page;
    size_t count = 0, first_column = builder->medium == MEDIUM_TERMINAL;
    bool has_rates = false, unsure = false;
    for (size_t i = 0; i < profile->kernel_count; i++)
        has_rates |= profile->kernels[i]->basis == RATES_COUNTERS;

    struct table *table = NULL;
    double rest_s = 0;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct profiled_kernel *kernel = profile->kernels[i];
        if (!text_equal(kernel->device, gpu->device))
            continue;
        if (count++ >= most) {
            rest_s += kernel->seconds;
            continue;
        }
        if (!table)
            table = page_add_table(page, TABLE_FIGURES, &"lrrrrrrrlr"[first_column],
                                   titles + first_column);
        add_kernel(builder, table, kernel, has_rates);
        unsure |= has_rates && !known(kernel->memory_rate);
    }
    if (!table)
        return;
    table_drop_empty_columns(table);

    if (count > most)
        page_add_paragraph(page, TONE_MUTED, "And %s more, of %s in all%s.",
                           grouped((double)(count - most), 0).text,
                           page_quantity(page, rest_s, UNIT_SECONDS),
                           builder->verbose ? "" : ": --verbose lists them");
    const char *ceilings = with_figure(page, NULL, "memory", gpu->memory_ceiling, UNIT_BYTES_PER_S);
    ceilings = with_figure(page, ceilings, "tensor FP16", gpu->tensor_ceiling, UNIT_FLOPS);
    ceilings = with_figure(page, ceilings, "FP32", gpu->fp32_ceiling, UNIT_FLOPS);
    if (ceilings)
        page_add_paragraph(page, TONE_MUTED, "This card's ceilings: %s.%s%s", ceilings,
                           has_rates ? " The gain is the active time saved at the nearest one."
                                     : "",
                           unsure ? " A blank is a rate that the samples cannot separate." : "");
}

static void add_gpu(struct page_builder *builder, const struct profiled_gpu *gpu,
                    size_t most_kernels)
{
    struct page *page = builder->page;
    const struct device *device = report_find_device(builder->report, gpu->device, NULL);
    struct block *title = page_add(page, BLOCK_TITLE, device ? device_name(device) : "GPU");
    title->aside = page_text(page, gpu->device);

    const char *use = with_figure(page, NULL, "busy", gpu->busy_share, UNIT_RATIO);
    if (builder->report->profile->tier != TIER_COUNTERS || builder->detailed) {
        use = with_figure(page, use, "SMs", gpu->sm_share, UNIT_RATIO);
        use = with_figure(page, use, "memory", gpu->memory_share, UNIT_RATIO);
        use = with_figure(page, use, "tensor cores", gpu->tensor_share, UNIT_RATIO);
        use = with_figure(page, use, "FP32 units", gpu->fp32_share, UNIT_RATIO);
    }
    if (use)
        page_add_line(page, title, pool_printf(page->pool, "Over the active time: %s.", use));
    add_kernel_table(builder, gpu, most_kernels);
}

static void add_advice_item(struct page *page, const struct profile *profile,
                            const struct profile_advice *item)
{
    struct block *block = page_add(page, BLOCK_FINDING, item->summary);
    const char *gain =
        with_figure(page, NULL, "can save up to", item->gain_s / profile->active_s, UNIT_RATIO);
    block->tone = TONE_INFO;
    block->badge = "try";
    block->aside = page_text(page, join_if(page->pool, item->id, " · ", gain));
    page_add_line(page, block, item->advice);
}

void add_profile(struct page_builder *builder)
{
    const struct report *report = builder->report;
    const struct profile *profile = report->profile;
    if (profile && !builder->quiet) {
        size_t most = builder->verbose ? MOST_KERNELS
                      : builder->detailed
                          ? KERNELS_IN_A_DOCUMENT
                          : max_size(KERNELS_ON_A_SCREEN / max_size(profile->gpu_count, 1), 3);
        add_account(builder->page, profile);
        for (size_t i = 0; i < min_size(profile->gpu_count, KERNELS_IN_A_DOCUMENT); i++)
            add_gpu(builder, profile->gpus[i], most);
        for (size_t i = 0; i < profile->advice_count; i++)
            add_advice_item(builder->page, profile, profile->advice[i]);
        if (profile->more)
            page_add_paragraph(builder->page, TONE_MUTED, "%s", profile->more);
    }
    for (size_t i = 0; builder->medium == MEDIUM_TERMINAL && i < report->device_count; i++)
        add_findings(builder, FINDINGS_OF_DEVICE, report->devices[i]);
}
