#include "command/bandwidth_test.h"

#include "command/command.h"
#include "measure/copies.h"

#define QUICK_BYTES 32e6
#define MOST_SIZES 100000

static void add_size(struct words *sizes, struct pool *pool, double bytes)
{
    POOL_PUSH(pool, sizes->items, sizes->count, pool_printf(pool, "%.0f", bytes));
}

static void add_shmoo_sizes(struct words *sizes, struct pool *pool)
{
    static const struct {
        long step, until;
    } stages[] = {{1000, 20000},       {2000, 50000},       {10000, 100000},    {100000, 1000000},
                  {1000000, 16000000}, {2000000, 32000000}, {4000000, 68000000}};
    long bytes = 0;
    for (size_t i = 0; i < ARRAY_SIZE(stages); i++)
        while (bytes < stages[i].until)
            add_size(sizes, pool, (double)(bytes += stages[i].step));
}

static bool read_bound(const char *name, const char *typed, double *bytes, struct error *error)
{
    if (!typed)
        return fail(error, ERROR_INPUT, "Must specify --%s in range mode", name);
    return parse_quantity(typed, DIMENSION_BYTES, bytes, error) ||
           fail_within(error, "Illegal argument - %s", name);
}

static bool add_range_sizes(struct words *sizes, struct pool *pool, const char *const *range,
                            struct error *error)
{
    double start = 0, end = 0, increment = 1;
    if (!read_bound("start", range[0], &start, error) ||
        !read_bound("end", range[1], &end, error) ||
        !read_bound("increment", range[2], &increment, error))
        return false;
    if (start > end)
        return fail(error, ERROR_INPUT, "Illegal argument - start is greater than end");

    double steps = floor((end - start) / increment);
    if (steps >= MOST_SIZES)
        return fail(error, ERROR_INPUT, "Illegal argument - the range has over %d sizes",
                    MOST_SIZES);
    for (int i = 0; i <= (int)steps; i++)
        add_size(sizes, pool, start + i * increment);
    return true;
}

bool copy_sizes_plan(struct copy_sizes *sizes, struct pool *pool, const char *mode,
                     const char *const *range, struct error *error)
{
    if (text_equal(mode, "range")) {
        sizes->mode = "Range";
        return add_range_sizes(&sizes->bytes, pool, range, error);
    }
    if (text_equal(mode, "shmoo")) {
        sizes->mode = "Shmoo";
        add_shmoo_sizes(&sizes->bytes, pool);
        return true;
    }
    sizes->mode = "Quick";
    add_size(&sizes->bytes, pool, QUICK_BYTES);
    return !mode || text_equal(mode, "quick") ||
           fail(error, ERROR_INPUT, "Invalid mode - valid modes are quick, range, or shmoo");
}

static struct report *run_copies(struct gg_request *request, struct error *error)
{
    const struct words *arguments = &request->arguments;
    double *sizes_bytes = pool_alloc(request->pool, arguments->count * sizeof(*sizes_bytes));
    for (size_t i = 0; i < arguments->count; i++) {
        double bytes;
        if (!parse_quantity(arguments->items[i], DIMENSION_BYTES, &bytes, error))
            return NULL;
        sizes_bytes[i] = floor(fmin(bytes, 0x1p62));
    }

    struct run_request plan = live_plan(request, NEEDS_COPIES);
    plan.copies.sizes_bytes = sizes_bytes;
    plan.copies.size_count = arguments->count;
    return live_run(request, plan, error);
}

static const struct command_option options[] = {
    {"htod", .type = OPTION_FLAG, IN_REQUEST(run.copies.directions[COPY_HOST_TO_DEVICE])},
    {"dtoh", .type = OPTION_FLAG, IN_REQUEST(run.copies.directions[COPY_DEVICE_TO_HOST])},
    {"dtod", .type = OPTION_FLAG, IN_REQUEST(run.copies.directions[COPY_DEVICE_TO_DEVICE])},
    {"pageable", .type = OPTION_FLAG, IN_REQUEST(run.copies.pageable)},
    {"wc", .type = OPTION_FLAG, IN_REQUEST(run.copies.write_combined)},
    {"cputiming", .type = OPTION_FLAG, IN_REQUEST(run.copies.host_timing)},
    {0},
};

const struct command bandwidth_test_command = {
    .name = "bandwidthTest",
    .arguments = "[ITS FLAGS]",
    .summary = "Stand in for the removed CUDA sample",
    .description =
        "Takes the flags of NVIDIA's bandwidthTest, and gives its layout and exit codes. So does a "
        "link to gpugauge that is named bandwidthTest. Its --help lists the flags.",
    .examples = {{"gpugauge bandwidthTest --memory=pinned --mode=shmoo --htod", "A size sweep"}},
    .options = options,
    .run = run_copies,
    .procedure = &copies_procedure,
    .exit_code = exit_by_findings,
    .uses_devices = true,
    .has_own_flags = true,
};
