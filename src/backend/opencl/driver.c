#include "backend/opencl/driver.h"

#include <stdlib.h>

#include "os/dynlib.h"
#include "os/system.h"
#include "os/thread.h"

#define MAX_PLATFORMS 16
#define MAX_DEVICES 64
#define NVIDIA_ILLEGAL_ACCESS (-9999)
#define CALL(name) DYNLIB_REQUIRED(cl_icd_dispatch, name)

static const struct dynlib_symbol loader_symbols[] = {
    CALL(clGetPlatformIDs),
    CALL(clGetPlatformInfo),
    CALL(clGetDeviceIDs),
    CALL(clGetDeviceInfo),
    CALL(clCreateContext),
    CALL(clReleaseContext),
    CALL(clCreateCommandQueue),
    CALL(clReleaseCommandQueue),
    CALL(clCreateBuffer),
    CALL(clReleaseMemObject),
    CALL(clCreateProgramWithSource),
    CALL(clBuildProgram),
    CALL(clGetProgramBuildInfo),
    CALL(clReleaseProgram),
    CALL(clCreateKernel),
    CALL(clSetKernelArg),
    CALL(clReleaseKernel),
    CALL(clEnqueueNDRangeKernel),
    CALL(clEnqueueReadBuffer),
    CALL(clEnqueueWriteBuffer),
    CALL(clEnqueueCopyBuffer),
    CALL(clEnqueueMapBuffer),
    CALL(clEnqueueUnmapMemObject),
    CALL(clFlush),
    CALL(clFinish),
    CALL(clGetEventInfo),
    CALL(clGetEventProfilingInfo),
    CALL(clRetainEvent),
    CALL(clReleaseEvent),
};

static const struct dynlib_symbol vendor_symbols[] = {CALL(clGetExtensionFunctionAddress)};

/* Filled once, since a driver stays loaded. */
static struct {
    cl_icd_dispatch loader;
    struct opencl_device devices[MAX_DEVICES];
    size_t count;
    struct error error;
    bool installed;
} drivers;

static void add_platform(const cl_icd_dispatch *api, cl_platform_id platform)
{
    for (size_t i = 0; i < drivers.count; i++)
        if (drivers.devices[i].platform == platform)
            return;

    /* Microsoft's layer over Direct3D shows each GPU once more, with rates that are its own. */
    char name[64] = "";
    api->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name) - 1, name, NULL);
    if (text_equal(name, "OpenCLOn12"))
        return;

    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    if (api->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ARRAY_SIZE(ids), ids, &count))
        return;
    for (cl_uint i = 0; i < count && drivers.count < MAX_DEVICES; i++)
        drivers.devices[drivers.count++] = (struct opencl_device){api, platform, ids[i]};
}

static bool add_loader_platforms(struct error *error)
{
    if (!dynlib_load(BY_SYSTEM("libOpenCL.so.1", "OpenCL.dll"), loader_symbols,
                     ARRAY_SIZE(loader_symbols), &drivers.loader, error))
        return false;

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_int status = drivers.loader.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR)
        return true;
    if (!opencl_check(status, "clGetPlatformIDs", error))
        return false;
    for (size_t i = 0; i < min_size(count, MAX_PLATFORMS); i++)
        add_platform(&drivers.loader, platforms[i]);
    return true;
}

/*
 * Containers get NVIDIA's library without the loader or the .icd file that names it. By cl_khr_icd
 * it lists its own platforms, and each of those starts with a pointer to the library's functions.
 */
static bool add_nvidia_platforms(void)
{
    cl_icd_dispatch vendor;
    if (!dynlib_load("libnvidia-opencl.so.1", vendor_symbols, ARRAY_SIZE(vendor_symbols), &vendor,
                     NULL))
        return false;

    clIcdGetPlatformIDsKHR_fn list_platforms =
        (clIcdGetPlatformIDsKHR_fn)vendor.clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR");
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (!list_platforms || list_platforms(MAX_PLATFORMS, platforms, &count))
        return false;
    for (size_t i = 0; i < min_size(count, MAX_PLATFORMS); i++)
        add_platform(*(const cl_icd_dispatch **)platforms[i], platforms[i]);
    return true;
}

static void load_drivers(void)
{
    drivers.installed = add_loader_platforms(&drivers.error);

    /* Whoever sets this variable has chosen the drivers. */
    if (!SYSTEM_IS_WINDOWS && !getenv("OCL_ICD_VENDORS") && add_nvidia_platforms())
        drivers.installed = true;
}

const struct opencl_device *opencl_list_devices(size_t *count, struct error *error)
{
    static atomic_int once;
    thread_once(&once, load_drivers);
    *count = drivers.count;
    if (drivers.installed)
        return drivers.devices;
    fail_as(error, &drivers.error);
    return NULL;
}

#define NAMED(code) #code, code

static const struct {
    const char *name;
    cl_int code;
    enum error_kind kind;
} statuses[] = {
    {NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE), ERROR_NO_MEMORY},
    {NAMED(CL_OUT_OF_HOST_MEMORY), ERROR_NO_MEMORY},
    {NAMED(CL_INVALID_BUFFER_SIZE), ERROR_NO_MEMORY},
    {NAMED(CL_MAP_FAILURE), ERROR_NO_MEMORY},
    {NAMED(CL_COMPILER_NOT_AVAILABLE), ERROR_UNSUPPORTED},
    {NAMED(CL_INVALID_KERNEL_NAME), ERROR_UNSUPPORTED},
    {NAMED(CL_INVALID_WORK_GROUP_SIZE), ERROR_UNSUPPORTED},
    {NAMED(CL_INVALID_WORK_ITEM_SIZE), ERROR_UNSUPPORTED},
    {NAMED(CL_PROFILING_INFO_NOT_AVAILABLE), ERROR_UNSUPPORTED},
    {NAMED(CL_INVALID_COMMAND_QUEUE), ERROR_DEVICE_LOST}, /* NVIDIA's code after a fault */
    {NAMED(NVIDIA_ILLEGAL_ACCESS), ERROR_DEVICE_LOST},
    {NAMED(CL_DEVICE_NOT_AVAILABLE), ERROR_FAILED},
    {NAMED(CL_OUT_OF_RESOURCES), ERROR_FAILED},
    {NAMED(CL_BUILD_PROGRAM_FAILURE), ERROR_FAILED},
    {NAMED(CL_MEM_COPY_OVERLAP), ERROR_FAILED},
    {NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), ERROR_FAILED},
    {NAMED(CL_INVALID_VALUE), ERROR_FAILED},
    {NAMED(CL_INVALID_DEVICE), ERROR_FAILED},
    {NAMED(CL_INVALID_MEM_OBJECT), ERROR_FAILED},
    {NAMED(CL_INVALID_BUILD_OPTIONS), ERROR_FAILED},
    {NAMED(CL_INVALID_ARG_INDEX), ERROR_FAILED},
    {NAMED(CL_INVALID_ARG_SIZE), ERROR_FAILED},
    {NAMED(CL_INVALID_KERNEL_ARGS), ERROR_FAILED},
    {NAMED(CL_INVALID_GLOBAL_WORK_SIZE), ERROR_FAILED},
};

bool opencl_check(cl_int status, const char *call, struct error *error)
{
    if (status == CL_SUCCESS)
        return true;
    for (size_t i = 0; i < ARRAY_SIZE(statuses); i++)
        if (statuses[i].code == status)
            return fail(error, statuses[i].kind, "%s: %s (%d)", call, statuses[i].name, status);
    return fail(error, ERROR_FAILED, "%s: OpenCL error %d", call, status);
}
