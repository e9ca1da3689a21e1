#include "os/dynlib.h"

#include <dlfcn.h>

static const char *const driver_folders[] = {
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
};

void *dynlib_open(const char *name, struct error *error)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(error, ERROR_UNSUPPORTED, "%s", dlerror());

    for (size_t i = 0; !library && i < ARRAY_SIZE(driver_folders); i++) {
        char path[256];
        snprintf(path, sizeof(path), "%s/%s", driver_folders[i], name);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

void *dynlib_address(void *library, const char *symbol)
{
    return dlsym(library, symbol);
}
