/* Finds the CUPTI that the program itself has, or would load. */
#include "inject.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>

#define OLDEST_MAJOR 10

struct cupti_api cupti;
bool cupti_has_counters;

struct search {
    const char *part;
    char path[PATH_MAX];
};

static int match_library(struct dl_phdr_info *library, size_t bytes, void *context)
{
    (void)bytes;
    struct search *search = context;
    return strstr(library->dlpi_name, search->part) &&
           snprintf(search->path, sizeof(search->path), "%s", library->dlpi_name);
}

/* Whether the path of a loaded library has that part. */
static bool is_loaded(struct search *search, const char *part)
{
    search->part = part;
    return dl_iterate_phdr(match_library, search);
}

enum framework framework_loaded(void)
{
    struct search search;
    return is_loaded(&search, "/libtorch")  ? FRAMEWORK_PYTORCH
           : is_loaded(&search, "/jaxlib/") ? FRAMEWORK_JAX
           : is_loaded(&search, "/cupy")    ? FRAMEWORK_CUPY
                                            : FRAMEWORK_CUDA;
}

static void *open_library(const char *path)
{
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

/* The newest in `root`/`folders` that the driver can serve. `folders` is a pattern. */
static void *open_under(const char *root, const char *folders, int newest_major)
{
    void *library = NULL;
    for (int major = newest_major; root && !library && major >= OLDEST_MAJOR; major--) {
        char pattern[2 * PATH_MAX];
        snprintf(pattern, sizeof(pattern), "%s/%s/libcupti.so.%d*", root, folders, major);
        glob_t found = {0};
        if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
            library = open_library(found.gl_pathv[0]);
        globfree(&found);
    }
    return library;
}

static void *open_cupti(int major)
{
    static const char toolkit[] = "{extras/CUPTI/lib64,lib64,lib,targets/*/lib}";
    static const char wheels[] = "nvidia/cu*/lib";
    struct search search;
    void *library = NULL;

    const char *named = getenv(CUPTI_VARIABLE);
    if (named && *named)
        return open_library(named);
    if (is_loaded(&search, "/libcupti"))
        return open_library(search.path);

    if (is_loaded(&search, "-packages/")) {
        strstr(search.path, search.part)[strlen(search.part)] = '\0';
        library = open_under(search.path, wheels, major);
    }
    if (!library && is_loaded(&search, "/libcudart")) {
        *strrchr(search.path, '/') = '\0';
        library = open_under(search.path, "{.,../extras/CUPTI/lib64}", major);
    }
    for (int older = major; !library && older >= OLDEST_MAJOR; older--) {
        snprintf(search.path, sizeof(search.path), "libcupti.so.%d", older);
        library = open_library(search.path);
    }

    const char *const places[][2] = {
        {getenv("VIRTUAL_ENV"), "lib/python*/site-packages/nvidia/cu*/lib"},
        {getenv("CONDA_PREFIX"), toolkit},
        {getenv("CUDA_HOME"), toolkit},
        {getenv("CUDA_PATH"), toolkit},
        {"{/usr/local/cuda*,/opt/cuda}", toolkit},
        {"/usr/lib", "*-linux-gnu"},
    };
    for (size_t i = 0; !library && i < ARRAY_SIZE(places); i++)
        library = open_under(places[i][0], places[i][1], major);
    return library;
}

bool cupti_load(int driver_version)
{
    void *library = open_cupti(driver_version / 1000);
    if (!library)
        return false;

    bool found = true;
#define FIND(name, ...) found &= (cupti.name = dlsym(library, #name)) != NULL;
    CUPTI_TRACE_FUNCTIONS(FIND)
    bool can_trace = found;
    CUPTI_COUNTER_FUNCTIONS(FIND)
    cupti_has_counters = found;
    return can_trace;
}

/*
 * CUPTI asks the loader for this by name, and might be given that of another release. It never asks
 * for libnvperf_target, a part of the same code that takes 100 MiB more just by being loaded.
 */
void cupti_load_counter_library(void)
{
    Dl_info own;
    const char *slash =
        dladdr((void *)cupti.cuptiGetTimestamp, &own) ? strrchr(own.dli_fname, '/') : NULL;
    if (!slash)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%.*s/libnvperf_host.so", (int)(slash - own.dli_fname),
             own.dli_fname);
    open_library(path);
}
