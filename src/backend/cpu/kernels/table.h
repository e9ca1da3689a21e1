/* Every twin, for the path whose file includes this. */
#ifndef GG_BACKEND_CPU_KERNELS_TABLE_H
#define GG_BACKEND_CPU_KERNELS_TABLE_H

#include "backend/cpu/kernels/compute.h"
#include "backend/cpu/kernels/hierarchy.h"
#include "backend/cpu/kernels/memory.h"

static const struct native_kernel twins[] = {
    {"memory_write_x1", memory_write},
    {"memory_read_x1", memory_read},
    {"memory_copy_x1", memory_copy},
    {"memory_scale_x1", memory_scale},
    {"memory_add_x1", memory_add},
    {"memory_triad_x1", memory_triad},
    {"memory_verify", memory_verify},
    {"memory_dot", memory_dot},
    {"memory_dot_expected", memory_dot_expected},
    {"compute_fp32", compute_fp32},
    {"compute_fp64", compute_fp64},
    {"compute_int32", compute_int32},
    {"roofline_copy", roofline_copy},
    {"roofline_verify", roofline_verify},
    {"cache_read", cache_read},
    {"chase_link", chase_link},
    {"chase_memory", chase_memory},
    {NULL, NULL},
};

#endif
