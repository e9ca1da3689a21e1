/* The one question to the amdgpu kernel driver that sysfs cannot answer: AMDGPU_INFO_DEV_INFO. */
#ifndef GG_OS_AMDGPU_H
#define GG_OS_AMDGPU_H

#include "base/common.h"

/* A figure is 0 where the driver does not know it. */
struct amdgpu_shape {
    unsigned compute_units, memory_bus_bits;
    double clock_max_hz;
    const char *memory_type; /* "GDDR5", "GDDR6", "HBM" of any generation, or NULL for others */
    bool integrated;
};

/* Fails where the node cannot be opened, as outside the group `render`. */
bool amdgpu_ask_shape(const char *render_node, struct amdgpu_shape *shape);

#endif
