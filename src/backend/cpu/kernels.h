/*
 * Native forms of the OpenCL C kernels: the same names, arguments and results. They are written
 * once, over a vector type, and compiled for each instruction set, or path.
 */
#ifndef GG_BACKEND_CPU_KERNELS_H
#define GG_BACKEND_CPU_KERNELS_H

#include "backend/cpu/call.h"

struct native_kernel {
    const char *name;
    void (*run)(const struct native_call *call);
};

/* The same on every path. */
extern const struct native_kernel memtest_kernels[];

struct cpu_path {
    const char *name;
    int fp32_lanes;
    bool (*runs_here)(void);
    const struct native_kernel *const *kernel_lists; /* then NULL; each ends with a NULL name */
};

/* On x86-64. AVX2 stands for FMA too. */
bool cpu_has_avx2(void);
bool cpu_has_avx512(void);

extern const struct cpu_path cpu_path_avx512, cpu_path_avx2, cpu_path_portable;

/* Widest first, and then NULL. The last runs everywhere. */
extern const struct cpu_path *const cpu_paths[];

const struct cpu_path *cpu_best_path(void);

/* What cpu_backend's `open` does with the best path. */
struct session *cpu_open_path(const struct cpu_path *path, struct error *error);

#endif
