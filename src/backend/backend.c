#include "backend/backend.h"

#include <stdlib.h>

const struct backend *const backends[] = {&cuda_backend, &opencl_backend, &cpu_backend, NULL};

const struct backend *backend_of(const char *device_id)
{
    for (const struct backend *const *backend = backends; *backend; backend++)
        if (device_id_is_of(device_id, (*backend)->name))
            return *backend;
    return NULL;
}

bool backend_runs_kernels(const struct device *device)
{
    const struct backend *backend = backend_of(device->id);
    int capability = device_capability(device);
    return backend && (!capability || capability >= backend->first_capability);
}
