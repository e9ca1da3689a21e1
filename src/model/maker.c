#include "model/maker.h"

const char *gpu_maker(const struct device *device)
{
    if (device_is_cpu(device))
        return NULL;
    const char *stated = facts_text(&device->facts, FACT_VENDOR);
    if (stated)
        return text_starts(stated, VENDOR_NVIDIA) ? VENDOR_NVIDIA : stated;
    return text_starts(device->id, "cuda:") || device_capability(device) ? VENDOR_NVIDIA : NULL;
}

bool gpu_made_by(const struct device *device, const char *vendor)
{
    return text_equal(gpu_maker(device), vendor);
}

/* Of an Intel GPU that is not listed, only OpenCL's count is known, which is of smaller units. */
static bool counts_xe_cores(const struct device *device)
{
    return text_starts(facts_text(&device->facts, FACT_ARCHITECTURE), "Xe");
}

const char *gpu_unit_noun(const struct device *device)
{
    if (gpu_made_by(device, VENDOR_NVIDIA))
        return "SM";
    return counts_xe_cores(device) ? "Xe core" : "compute unit";
}

const char *gpu_wording(struct pool *pool, const struct device *device, const char *text)
{
    static const char *const phrases[][3] = {
        {"A streaming multiprocessor (SM)", "A compute unit", "An Xe core"},
        {"Warp size", "Wavefront size"},
        {"Threads per block", "Work-items per work-group"},
        {"Shared memory per block", "Local memory per work-group"},
        {"an SM", "a compute unit", "an Xe core"},
        {"SM", "compute unit", "Xe core"},
    };
    if (!text || !device || gpu_made_by(device, VENDOR_NVIDIA))
        return text;
    size_t own = counts_xe_cores(device) ? 2 : 1;
    if (own == 1 && text_starts(text, "SM"))
        text = pool_printf(pool, "Compute unit%s", text + strlen("SM"));
    for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
        for (const char *at; (at = strstr(text, phrases[i][0]));)
            text = pool_printf(pool, "%.*s%s%s", (int)(at - text), text, phrases[i][own],
                               at + strlen(phrases[i][0]));
    return text;
}
