/* `compare` of profiles: the run, its account, and then kernel by kernel. */
#include <stdlib.h>

#include "base/units.h"
#include "compare/compare.h"
#include "model/members.h"

/* Each side is one run, so a change counts only if it is large for its row and for the run. */
#define ROW_NOISE 0.05
#define RUN_NOISE 0.005
#define SECONDS(value) quantity(value, UNIT_SECONDS).text

struct profiles {
    struct report *report;
    const struct report *const *runs;
    size_t count;
    double run_s; /* of the first */
};

static double working_s(const struct profile *profile)
{
    return known_or(profile->active_s, profile->wall_s);
}

/* Its values start as 0. */
static struct comparison_row *new_row(const struct profiles *all, const char *section,
                                      const char *id, const char *label, const char *unit)
{
    struct pool *pool = all->report->pool;
    struct comparison_row *row = pool_alloc(pool, sizeof(*row));
    *row = (struct comparison_row){
        pool_strdup(pool, id), section, pool_strdup(pool, label), unit, NULL, 0};
    while (row->cell_count < all->count)
        POOL_PUSH(pool, row->cells, row->cell_count, pool_alloc(pool, sizeof(**row->cells)));
    return row;
}

static void keep_row(const struct profiles *all, struct comparison_row *row)
{
    double first = row->cells[0]->value;
    for (size_t i = 0; i < row->cell_count; i++) {
        struct comparison_cell *cell = row->cells[i];
        double change = fabs(cell->value - first);
        cell->ratio = i && first > 0 && cell->value > 0 ? cell->value / first : UNKNOWN;
        cell->changed =
            change > ROW_NOISE * first && (!row->unit || change > RUN_NOISE * all->run_s);
    }
    POOL_PUSH(all->report->pool, all->report->comparison, all->report->comparison_count, row);
}

static void add_run_rows(const struct profiles *all)
{
    struct comparison_row *wall = new_row(all, SECTION_RUN, "wall_s", "Wall time", UNIT_SECONDS);
    struct comparison_row *active =
        new_row(all, SECTION_RUN, "active_s", "Without start-up and exit", UNIT_SECONDS);
    struct comparison_row *bound = new_row(all, SECTION_RUN, "bottleneck", "Bottleneck", NULL);
    for (size_t i = 0; i < all->count; i++) {
        const struct profile *profile = all->runs[i]->profile;
        wall->cells[i]->value = profile->wall_s;
        active->cells[i]->value = profile->active_s;
        *bound->cells[i] =
            (struct comparison_cell){.value = UNKNOWN, .text = bound_names[profile->bottleneck]};
    }
    keep_row(all, wall);
    keep_row(all, active);
    keep_row(all, bound);
}

/* A run that was not traced could not see what it does not list. */
static double value_if_absent(const struct profile *profile)
{
    return profile->tier == TIER_SENSORS ? UNKNOWN : 0;
}

static void add_account_rows(const struct profiles *all)
{
    for (enum time_cause cause = 0; cause < TIME_CAUSE_COUNT; cause++) {
        const char *id = time_cause_names[cause];
        struct comparison_row *row = new_row(all, SECTION_ACCOUNT, id, id, UNIT_SECONDS);
        bool any = false;
        for (size_t i = 0; i < all->count; i++) {
            const struct profile *profile = all->runs[i]->profile;
            row->cells[i]->value = value_if_absent(profile);
            for (size_t j = 0; j < profile->account_count; j++)
                if (profile->account[j]->cause == cause)
                    row->cells[i]->value = profile->account[j]->seconds;
            any |= row->cells[i]->value > 0;
        }
        if (any)
            keep_row(all, row);
    }
}

struct listed_kernel {
    const struct profiled_kernel *kernel;
    size_t column;
};

struct kernel_rows {
    struct comparison_row *time, *launches;
};

static double change_of(const struct comparison_row *row)
{
    return row->cells[row->cell_count - 1]->value - row->cells[0]->value;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct listed_kernel *)left)->kernel->name,
                  ((const struct listed_kernel *)right)->kernel->name);
}

static int by_change(const void *left, const void *right)
{
    const struct comparison_row *a = ((const struct kernel_rows *)left)->time;
    const struct comparison_row *b = ((const struct kernel_rows *)right)->time;
    double of_a = known_or(fabs(change_of(a)), 0), of_b = known_or(fabs(change_of(b)), 0);
    return of_a != of_b ? (of_a < of_b) - (of_a > of_b) : strcmp(a->id, b->id);
}

/* Kernels are matched by name, and summed over the GPUs. */
static void add_kernel_rows(const struct profiles *all)
{
    struct pool *pool = all->report->pool;
    struct listed_kernel *listed = NULL;
    struct kernel_rows *rows = NULL;
    size_t listed_count = 0, count = 0;
    for (size_t i = 0; i < all->count; i++)
        for (size_t j = 0; j < all->runs[i]->profile->kernel_count; j++)
            POOL_PUSH(pool, listed, listed_count,
                      (struct listed_kernel){all->runs[i]->profile->kernels[j], i});
    if (!listed_count)
        return;

    qsort(listed, listed_count, sizeof(*listed), by_name);
    for (size_t i = 0; i < listed_count; i++) {
        const char *name = listed[i].kernel->name;
        if (!count || by_name(&listed[i - 1], &listed[i])) {
            struct kernel_rows next = {new_row(all, SECTION_KERNELS, name, name, UNIT_SECONDS),
                                       new_row(all, SECTION_LAUNCHES, name, name, NULL)};
            for (size_t c = 0; c < all->count; c++)
                next.time->cells[c]->value = next.launches->cells[c]->value =
                    value_if_absent(all->runs[c]->profile);
            POOL_PUSH(pool, rows, count, next);
        }
        rows[count - 1].time->cells[listed[i].column]->value += listed[i].kernel->seconds;
        rows[count - 1].launches->cells[listed[i].column]->value += listed[i].kernel->launches;
    }

    qsort(rows, count, sizeof(*rows), by_change);
    for (size_t i = 0; i < count; i++)
        keep_row(all, rows[i].time);
    for (size_t i = 0; i < count; i++)
        if (rows[i].launches->cells[0]->value > 0 &&
            rows[i].launches->cells[all->count - 1]->value > 0 && change_of(rows[i].launches) != 0)
            keep_row(all, rows[i].launches);
}

/* "waiting-for-host, from 3.10 s to 1.30 s", or NULL if nothing in the section changed. */
static const char *largest_change(const struct report *report, const char *section, size_t column)
{
    const struct comparison_row *largest = NULL;
    double most = 0;
    for (size_t i = 0; i < report->comparison_count; i++) {
        const struct comparison_row *row = report->comparison[i];
        double change = fabs(row->cells[column]->value - row->cells[0]->value);
        if (text_equal(row->section, section) && row->cells[column]->changed && change > most) {
            largest = row;
            most = change;
        }
    }
    return largest
               ? pool_printf(report->pool, "%s, from %s to %s", largest->label,
                             largest->cells[0]->value ? SECONDS(largest->cells[0]->value) : "none",
                             largest->cells[column]->value ? SECONDS(largest->cells[column]->value)
                                                           : "none")
               : NULL;
}

static const char *pace(const struct profiles *all, size_t column)
{
    const struct profile *before = all->runs[0]->profile, *after = all->runs[column]->profile;
    bool active = known(before->active_s) && known(after->active_s);
    double from_s = active ? before->active_s : before->wall_s;
    double to_s = active ? after->active_s : after->wall_s;
    struct pool *pool = all->report->pool;
    const char *how = "took about as long as";
    if (!(from_s > 0 && to_s > 0))
        how = "cannot be held against";
    else if (fabs(to_s - from_s) > ROW_NOISE * from_s)
        how = to_s < from_s ? pool_printf(pool, "ran %.2f× as fast as", from_s / to_s)
                            : pool_printf(pool, "took %.2f× as long as", to_s / from_s);
    return pool_printf(pool, "%s %s %s: %s against %s%s.", column_heading(all->report, column), how,
                       column_heading(all->report, 0), SECONDS(to_s), SECONDS(from_s),
                       active ? ", without start-up and exit" : "");
}

static const char *first_gpu_name(const struct report *run)
{
    const struct profile *profile = run->profile;
    const struct device *gpu =
        profile->gpu_count ? report_find_device(run, profile->gpus[0]->device, NULL) : NULL;
    return gpu ? gpu->name : NULL;
}

static void PRINTF_LIKE(3, 4) say(struct pool *pool, const char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *text = pool_join(pool, *text, " ", pool_vprintf(pool, format, arguments));
    va_end(arguments);
}

static void add_answer(const struct profiles *all, size_t column)
{
    struct report *report = all->report;
    struct pool *pool = report->pool;
    const struct profile *before = all->runs[0]->profile, *after = all->runs[column]->profile;
    const char *cause = largest_change(report, SECTION_ACCOUNT, column);
    const char *kernel = largest_change(report, SECTION_KERNELS, column);
    const char *gpu = first_gpu_name(all->runs[0]), *other_gpu = first_gpu_name(all->runs[column]);
    size_t came = 0, went = 0;
    for (size_t i = 0; i < report->comparison_count; i++) {
        struct comparison_cell *const *cells = report->comparison[i]->cells;
        if (text_equal(report->comparison[i]->section, SECTION_KERNELS)) {
            came += cells[0]->value == 0 && cells[column]->value > 0;
            went += cells[0]->value > 0 && cells[column]->value == 0;
        }
    }

    const char *text = pace(all, column);
    if (before->exit_code > 0 || after->exit_code > 0)
        say(pool, &text, "But the exit codes were %s and %s, so the work may not be the same.",
            grouped(after->exit_code, 0).text, grouped(before->exit_code, 0).text);
    if (gpu && other_gpu && !text_equal(gpu, other_gpu))
        say(pool, &text, "It ran on another GPU: %s against %s.", other_gpu, gpu);
    if (before->bottleneck != after->bottleneck && before->bottleneck && after->bottleneck)
        say(pool, &text, "The bottleneck moved from %s to %s.", bound_names[before->bottleneck],
            bound_names[after->bottleneck]);
    if (cause)
        say(pool, &text, "The largest change is in %s.", cause);
    if (kernel)
        say(pool, &text, "Of the kernels, it is in %s.", kernel);
    if (came || went)
        say(pool, &text, "Kernels that came: %zu; that went: %zu.", came, went);
    report_add_note(report, "%s", text);
}

bool compare_profiles(struct report *report, const struct report *const *runs,
                      const char *const *labels, size_t count, struct error *error)
{
    if (count < 2 || report->device_count)
        return fail(error, ERROR_INPUT,
                    "%s is a profile, and can be compared only with other profiles", labels[0]);
    for (size_t i = 0; i < count; i++) {
        struct device *column = report_add_device(report, pool_printf(report->pool, "run:%zu", i),
                                                  runs[i]->profile->program, runs[i]->host);
        facts_set_text(&column->facts, FACT_COLUMN, labels[i], SOURCE_USER);
    }
    compare_drop_folders(report);

    const struct profiles all = {report, runs, count, working_s(runs[0]->profile)};
    add_run_rows(&all);
    add_account_rows(&all);
    add_kernel_rows(&all);
    for (size_t i = 1; i < count; i++)
        add_answer(&all, i);
    return true;
}
