#include "os/amdgpu.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The kernel's amdgpu_drm.h, as far as it is used. tests/standin/amdgpu.c answers from the real
 * one. */
struct info_request {
    uint64_t answer;
    uint32_t answer_bytes, query, arguments[4];
};

struct device_info {
    uint32_t unused_ids[8];
    uint64_t max_engine_khz, unused_memory_khz;
    uint32_t active_units, unused_masks[21];
    uint64_t flags, unused_addresses[4];
    uint32_t memory_type, memory_bus_bits;
};

#define IOCTL_INFO _IOW('d', 0x45, struct info_request)
#define QUERY_DEVICE_INFO 0x16
#define FLAG_FUSION 0x1

static const char *const memory_types[] = {[5] = "GDDR5", [6] = "HBM", [9] = "GDDR6"};

bool amdgpu_ask_shape(const char *render_node, struct amdgpu_shape *shape)
{
    int node = open(render_node, O_RDONLY | O_CLOEXEC);
    if (node < 0)
        return false;

    struct device_info info = {0};
    struct info_request request = {(uintptr_t)&info, sizeof(info), QUERY_DEVICE_INFO, {0}};
    bool answered = ioctl(node, IOCTL_INFO, &request) == 0;
    close(node);
    *shape = (struct amdgpu_shape){
        .compute_units = info.active_units,
        .memory_bus_bits = info.memory_bus_bits,
        .clock_max_hz = (double)info.max_engine_khz * 1e3,
        .memory_type =
            info.memory_type < ARRAY_SIZE(memory_types) ? memory_types[info.memory_type] : NULL,
        .integrated = info.flags & FLAG_FUSION,
    };
    return answered;
}
