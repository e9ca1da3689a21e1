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

const char *gpu_unit_noun(const struct device *device)
{
    return gpu_made_by(device, VENDOR_NVIDIA) ? "SM" : "compute unit";
}

const char *gpu_wording(struct pool *pool, const struct device *device, const char *text)
{
    static const char *const phrases[][2] = {
        {"streaming multiprocessor (SM)", "compute unit"},
        {"an SM", "a compute unit"},
        {"SM", "compute unit"},
    };
    if (!text || !device || gpu_made_by(device, VENDOR_NVIDIA))
        return text;
    if (text_starts(text, "SM"))
        text = pool_printf(pool, "Compute unit%s", text + strlen("SM"));
    for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
        for (const char *at; (at = strstr(text, phrases[i][0]));)
            text = pool_printf(pool, "%.*s%s%s", (int)(at - text), text, phrases[i][1],
                               at + strlen(phrases[i][0]));
    return text;
}
