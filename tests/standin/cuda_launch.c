/* libcuda.so.1: modules and launches. A module is refused where a real driver would refuse it. */
#include <stdio.h>
#include <stdlib.h>

#include "kernel.h"
#include "kernels/data.h"

#define LAUNCH_LATENCY_S 2e-6
#define WATCHDOG_S 2.0

struct CUmod_st {
    const char *ptx;
};

struct CUfunc_st {
    drv_context context;
    const char *name, *ptx;
    const struct kernel_model *model;
};

static const struct kernel_model *const families[] = {memory_kernels, compute_kernels,
                                                      tensor_kernels, hierarchy_kernels,
                                                      access_kernels, memtest_kernels};

static const struct kernel_model *model_of(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(families); i++)
        for (const struct kernel_model *model = families[i]; model->pattern; model++)
            if (fnmatch(model->pattern, name, 0) == 0)
                return model;
    return NULL;
}

static unsigned refusal_of(const char *ptx, int gpu)
{
    const char *version = strstr(ptx, ".version "), *target = strstr(ptx, ".target sm_");
    RETURN_UNLESS(version && target, DRV_INVALID_PTX);
    if (strtod(version + strlen(".version "), NULL) >
        json_number_value(json_object_get(machine(), "ptx_version")))
        return driver_cuda_version() >= 11010 ? DRV_UNSUPPORTED_PTX_VERSION : DRV_INVALID_PTX;

    char *suffix;
    long wanted = strtol(target + strlen(".target sm_"), &suffix, 10);
    long own = lround(10 * gpu_number(gpu, "major") + gpu_number(gpu, "minor"));
    bool fits = *suffix == 'a' ? wanted == own
                               : wanted <= own && (*suffix != 'f' || wanted / 10 == own / 10);
    return fits ? DRV_SUCCESS : DRV_NO_BINARY_FOR_GPU;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
CUDA_FUNCTION(cuModuleLoadDataEx, drv_module *module, const void *image, unsigned option_count,
              unsigned *options, void **values)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(!option_count || (options && values), DRV_INVALID_VALUE);
    RETURN_IF_FAILED(refusal_of(image, current->gpu));
    *module = pool_alloc(current->pool, sizeof(**module));
    (*module)->ptx = pool_strdup(current->pool, image);
    return DRV_SUCCESS;
}

/* Other threads link, so this takes nothing from the context's pool. Its image is the PTX. */
struct CUlinkState_st {
    char *ptx;
};

/* NOLINTNEXTLINE(readability-non-const-parameter) */
CUDA_FUNCTION(cuLinkCreate_v2, unsigned option_count, unsigned *options, void **values,
              drv_link *link)
{
    RETURN_UNLESS(current, DRV_INVALID_CONTEXT);
    RETURN_UNLESS(!option_count || (options && values), DRV_INVALID_VALUE);
    *link = calloc(1, sizeof(**link));
    return *link ? DRV_SUCCESS : DRV_OUT_OF_MEMORY;
}

CUDA_FUNCTION(cuLinkAddData_v2, drv_link link, unsigned type, void *data, size_t bytes,
              /* NOLINTNEXTLINE(readability-non-const-parameter) */
              const char *name, unsigned option_count, unsigned *options, void **values)
{
    RETURN_IF_FAILED(machine_enter(THIS_CALL, current->gpu).status);
    RETURN_UNLESS(type == DRV_JIT_INPUT_PTX && bytes == strlen(data) + 1 && name &&
                      (!option_count || (options && values)),
                  DRV_INVALID_VALUE);
    RETURN_IF_FAILED(refusal_of(data, current->gpu));
    link->ptx = strdup(data);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuLinkComplete, drv_link link, void **image, size_t *bytes)
{
    RETURN_UNLESS(link->ptx, DRV_INVALID_VALUE);
    *image = link->ptx;
    *bytes = strlen(link->ptx) + 1;
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuLinkDestroy, drv_link link)
{
    free(link->ptx);
    free(link);
    return DRV_SUCCESS;
}

CUDA_FUNCTION(cuModuleGetFunction, drv_function *function, drv_module module, const char *name)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(strstr(module->ptx, pool_printf(current->pool, ".entry %s(", name)),
                  DRV_NOT_FOUND);
    if (!model_of(name)) {
        fprintf(stderr, "the stand-in driver has no model of the kernel %s\n", name);
        return DRV_NOT_FOUND;
    }
    *function = pool_alloc(current->pool, sizeof(**function));
    **function =
        (struct CUfunc_st){current, pool_strdup(current->pool, name), module->ptx, model_of(name)};
    return DRV_SUCCESS;
}

static bool shape_fits(drv_function function, unsigned grid_x, unsigned grid_y, size_t group_size)
{
    double widest = strstr(function->ptx, ".target sm_2")
                        ? 65535
                        : known_or(gpu_number(current->gpu, "grid_width"), 65535);
    return grid_x >= 1 && grid_x <= widest && grid_y >= 1 && grid_y <= 65535 && group_size >= 1 &&
           group_size <= 1024;
}

/* A card that has been idle runs at half speed until it has worked for "ramp_s". */
static double clock_hz_now(void)
{
    bool cold = current->worked_s < gpu_number(current->gpu, "ramp_s");
    return gpu_number(current->gpu, "running_mhz") * (cold ? 0.5e6 : 1e6);
}

static void spoil(struct kernel_run *run)
{
    if (run->results)
        memory_flip_bit(run->results);
    else if (run->tally)
        memory_write(run->tally + TALLY_ERRORS * WORD_BYTES, &(uint32_t){1}, WORD_BYTES);
}

static void play(drv_function function, struct kernel_run *run, struct injection injection)
{
    int gpu = run->gpu;
    function->model->play(run);
    if (run->strayed) {
        fprintf(stderr, "the kernel %s leaves its memory\n", run->name);
        current->fatal_status = DRV_ILLEGAL_ADDRESS;
        return;
    }
    if (injection.corrupt || json_is_true(pair_value(gpu, run->far_gpu, "corrupts")))
        spoil(run);

    /* The time slices of another program, which a kernel's own counters do not see. */
    run->seconds /= known_or(gpu_number(gpu, "time_share"), 1);
    if (gpu_number(gpu, "watchdog") > 0 &&
        run->seconds > known_or(gpu_number(gpu, "watchdog_s"), WATCHDOG_S))
        current->fatal_status = DRV_LAUNCH_TIMEOUT;
    current->worked_s += run->seconds;
}

CUDA_FUNCTION(cuLaunchKernel, drv_function function, unsigned grid_x, unsigned grid_y,
              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
              unsigned shared_bytes, drv_stream stream, void **arguments, void **extra)
{
    RETURN_IF_FAILED(enter_context(THIS_CALL).status);
    RETURN_UNLESS(function->context == current && stream->context == current, DRV_INVALID_HANDLE);
    RETURN_UNLESS(grid_z == 1 && block_y == 1 && block_z == 1 && !extra &&
                      shared_bytes <= gpu_number(current->gpu, "shared_bytes") &&
                      shape_fits(function, grid_x, grid_y, block_x),
                  DRV_INVALID_VALUE);
    bool blackwell_only = strstr(function->ptx, "tcgen05") || strstr(function->ptx, "kind::mxf4");
    struct injection injection = enter_context(blackwell_only ? "tensor_untried" : function->name);
    RETURN_IF_FAILED(injection.status);

    struct kernel_run run = {
        .name = function->name,
        .ptx = function->ptx,
        .gpu = current->gpu,
        .groups = (size_t)grid_x * grid_y,
        .group_size = block_x,
        .arguments = arguments,
        .clock_hz = clock_hz_now(),
        .far_gpu = current->gpu,
    };
    if (!injection.skip)
        play(function, &run, injection);
    timeline_work(stream, (struct resource){RESOURCE_SMS, run.gpu}, LAUNCH_LATENCY_S + run.seconds);
    return DRV_SUCCESS;
}
