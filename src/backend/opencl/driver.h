/* The OpenCL drivers, what they say of their devices, and what their error codes mean. */
#ifndef GG_BACKEND_OPENCL_DRIVER_H
#define GG_BACKEND_OPENCL_DRIVER_H

/* The extensions' names need the newest headers. The calls that are made are those of 1.1. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "backend/backend.h"

struct opencl_device {
    const cl_icd_dispatch *api;
    cl_platform_id platform;
    cl_device_id id;
};

/*
 * The devices of every platform, in an order that holds from one process to the next. Fails with
 * ERROR_UNSUPPORTED if no OpenCL library is installed. A platform that fails has no devices.
 */
const struct opencl_device *opencl_list_devices(size_t *count, struct error *error);

/* Whether `status` is a success. If not, it fails with the name of the call and of the code. */
bool opencl_check(cl_int status, const char *call, struct error *error);

struct device *opencl_describe(const struct opencl_device *device, const char *id,
                               struct report *report);

/* A query whose answer is one unsigned integer of any width, or UNKNOWN. */
double opencl_number(const struct opencl_device *device, cl_device_info query);

/* The most work items in a one-dimensional group, or UNKNOWN. */
double opencl_group_limit(const struct opencl_device *device);

/* The number by which Windows knows the GPU, or 0. */
uint64_t opencl_luid(const struct opencl_device *device);

/* Free memory as the driver counts it, which only AMD's does; else UNKNOWN. */
double opencl_free_bytes(const struct opencl_device *device);

#endif
