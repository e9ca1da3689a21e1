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
