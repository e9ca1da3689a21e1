/* What the writers of tensor kernels share. */
#ifndef GG_MEASURE_BENCH_TENSOR_PTX_H
#define GG_MEASURE_BENCH_TENSOR_PTX_H

#include <stdio.h>

#include "measure/bench/tensor.h"

#define CHUNK_BYTES 16
#define SWIZZLE_ROWS 8
#define SCALES_OF_ONE 0x7F7F7F7FU /* FP4 comes in blocks, each with a power of two as its scale */

/* Descriptors of shared memory count in chunks. This says how far apart the eights of rows lie. */
#define DESCRIPTOR_STRIDES                                                                         \
    ((unsigned long long)(SWIZZLE_ROWS * TENSOR_ROW_BYTES / CHUNK_BYTES) << 32 | 1ULL << 16)

/* A team's D is tiled with the instruction's shape, and K is walked in steps. */
struct ptx_kernel {
    FILE *text;
    const struct tensor_instruction *instruction;
    const struct tensor_type *type;
    int capability;
    struct tensor_team team;
    const char *shape;
    unsigned tile_rows, tile_columns, steps, a_step_bytes, b_step_bytes;
    unsigned register_bytes, a_registers, b_registers, d_registers; /* of one instruction */
};

#define EMIT(kernel, ...) fprintf((kernel)->text, __VA_ARGS__)

/* "{a8, a9, a10, a11}", for fragment 2 of 4 registers. */
void ptx_emit_fragment(const struct ptx_kernel *kernel, char name, unsigned fragment, unsigned size,
                       const char *after);

/* Declares `tile`, copies rows of the operands into it, and leaves its start in `wide`, in chunks.
 */
void ptx_emit_tile(const struct ptx_kernel *kernel, unsigned first_row, unsigned rows);

/* Around the timed work. The first item leaves the cycles and nanoseconds between them. */
void ptx_emit_clock_start(const struct ptx_kernel *kernel);
void ptx_emit_clock_stop(const struct ptx_kernel *kernel);

/* All of a tcgen05 kernel that follows the reading of its arguments. */
void ptx_emit_tcgen05(const struct ptx_kernel *kernel);

#endif
