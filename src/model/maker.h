/* Who made a GPU, for the layers below vendor/ and for the formats. Others ask `vendor_of`. */
#ifndef GG_MODEL_MAKER_H
#define GG_MODEL_MAKER_H

#include "model/report.h"

#define VENDOR_NVIDIA "NVIDIA"
#define VENDOR_AMD "AMD"
#define VENDOR_INTEL "Intel"

/*
 * FACT_VENDOR, or else NVIDIA for a device that CUDA shows or that has a compute capability. NULL
 * for a CPU, and where nothing tells.
 */
const char *gpu_maker(const struct device *device);
bool gpu_made_by(const struct device *device, const char *vendor);

/* What FACT_SM_COUNT counts: "SM", "compute unit" or "Xe core". The plural adds an s. */
const char *gpu_unit_noun(const struct device *device);

/* A text of the program, with the device's noun wherever it says SM. Either may be NULL. */
const char *gpu_wording(struct pool *pool, const struct device *device, const char *text);

#endif
