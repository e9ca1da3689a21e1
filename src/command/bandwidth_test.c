/* The arguments are the sizes to copy. cli/bandwidth_test.c makes them of the sample's flags. */
#include "command/command.h"
#include "measure/copies.h"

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
