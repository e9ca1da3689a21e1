#include "os/amdgpu.h"

/* amdgpu is a driver of Linux. */
bool amdgpu_ask_shape(const char *render_node, struct amdgpu_shape *shape)
{
    (void)render_node;
    (void)shape;
    return false;
}
