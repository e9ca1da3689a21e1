/* What the files of the stand-in libcuda.so.1 share. */
#ifndef GG_STANDIN_CONTEXT_H
#define GG_STANDIN_CONTEXT_H

#include "base/pool.h"
#include "machine.h"
#include "timeline.h"

#define CUDA_FUNCTION(...) DRIVER_FUNCTION(cuda_api, __VA_ARGS__)

enum {
    DRV_INVALID_VALUE = 1,
    DRV_NOT_INITIALIZED = 3,
    DRV_INVALID_CONTEXT = 201,
    DRV_INVALID_PTX = 218,
    DRV_INVALID_HANDLE = 400,
    DRV_NOT_FOUND = 500,
};

struct CUctx_st {
    struct pool *pool; /* has its streams, events and modules */
    int gpu;
    unsigned fatal_status; /* every later call fails with it */
    bool reaches[MAX_GPUS];
    double worked_s;
    bool has_allocated;
    drv_context below;
};

extern _Thread_local drv_context current;

/* The start of a call that needs a live context. */
struct injection enter_context(const char *call);

/* The start of a call about a device, which gives the GPU that CUDA_VISIBLE_DEVICES makes of it. */
unsigned enter_device(const char *call, int device, int *gpu);

int driver_cuda_version(void);

/* One of the GPU's "rates". The test ends if its file does not have it. */
double rate_of(int gpu, const char *key);

/* The rate of one way between two GPUs, whose contexts have peer access or do not. */
double peer_rate(int from, int to, bool direct);

#endif
