/* Every kernel, for the path whose file includes this. */
#ifndef GG_BACKEND_CPU_KERNELS_TABLE_H
#define GG_BACKEND_CPU_KERNELS_TABLE_H

#include "backend/cpu/kernels/compute.h"
#include "backend/cpu/kernels/hierarchy.h"
#include "backend/cpu/kernels/memory.h"

static const struct native_kernel *const kernel_lists[] = {
    memory_kernels, compute_kernels, hierarchy_kernels, memtest_kernels, NULL};

#endif
