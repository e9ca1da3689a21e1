#include "backend/backend.h"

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

const char *backend_uuid_text(struct pool *pool, bool is_instance, const uint8_t *bytes)
{
    const char *text = is_instance ? "MIG-" : "GPU-";
    for (size_t i = 0; i < UUID_BYTES; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        text = pool_printf(pool, "%s%s%02x", text, starts_group ? "-" : "", bytes[i]);
    }
    return text;
}
