#include "os/dynlib.h"

#include <dlfcn.h>

static const char *const driver_folders[] = {
    "/usr/lib/wsl/lib",
    "/usr/local/nvidia/lib64",
    "/run/opengl-driver/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
};

static void *open_library(const char *soname, struct error *error)
{
    void *library = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(error, ERROR_UNSUPPORTED, "%s", dlerror());

    for (size_t i = 0; !library && i < ARRAY_SIZE(driver_folders); i++) {
        char path[256];
        snprintf(path, sizeof(path), "%s/%s", driver_folders[i], soname);
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    }
    return library;
}

bool dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t symbol_count,
                 void *functions, struct error *error)
{
    void *library = open_library(soname, error);
    if (!library)
        return false;

    for (size_t i = 0; i < symbol_count; i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address && symbols[i].required)
            return fail_with_remedy(error, ERROR_FAILED, "reinstall or update the driver",
                                    "%s lacks %s", soname, symbols[i].name);
        memcpy((char *)functions + symbols[i].offset, &address, sizeof(address));
    }
    return true;
}
