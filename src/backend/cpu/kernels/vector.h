/*
 * What the native kernels are written with. A path's file defines, before it includes this:
 *
 *   LANES            32-bit lanes in a register
 *   REGISTERS        how many vector registers there are
 *   PATH_ATTRIBUTES  those that let a function use the path's instructions
 *   PICK(a, b, i, j, k, l)  in each vector, words i and j of `a` and then k and l of `b`
 *
 * and after it, the functions that are only declared here. A "vector" is always the kernels' own,
 * of VECTOR_BYTES; a register holds one or more of them.
 */
#ifndef GG_BACKEND_CPU_KERNELS_VECTOR_H
#define GG_BACKEND_CPU_KERNELS_VECTOR_H

#include "backend/cpu/kernels.h"
#include "kernels/data.h"

#define NATIVE_KERNEL static PATH_ATTRIBUTES
#define INLINE static inline __attribute__((always_inline)) PATH_ATTRIBUTES

#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("nounroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define NOT_UNROLLED _Pragma("GCC unroll 1")
#endif

#define REGISTER_BYTES (LANES * sizeof(uint32_t))
#define REGISTER_VECTORS (REGISTER_BYTES / VECTOR_BYTES)
#define LINE_BYTES 64
#define LINE_REGISTERS (LINE_BYTES / REGISTER_BYTES)

typedef uint32_t words __attribute__((vector_size(REGISTER_BYTES), may_alias));
typedef uint64_t word_pairs __attribute__((vector_size(REGISTER_BYTES), may_alias));
typedef float floats __attribute__((vector_size(REGISTER_BYTES), may_alias));
typedef double doubles __attribute__((vector_size(REGISTER_BYTES), may_alias));

INLINE floats multiply_add_floats(floats a, floats b, floats c);
INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c);

/* A store that does not read the line first. Others see it only after `stream_fence`. */
INLINE void stream(words *to, words value);
INLINE void stream_fence(void);

/* The core's own prefetcher stops at each 4 KiB boundary, and starts slowly after it. */
#define PREFETCH_BYTES PAGE_BYTES

INLINE void prefetch_ahead(const void *from, size_t bytes)
{
    UNROLLED for (size_t at = 0; at < bytes; at += LINE_BYTES)
        __builtin_prefetch((const char *)from + PREFETCH_BYTES + at, 0, 2);
}

/* Buffers are whole pages, so the register that holds the last vector can be read in full. */
INLINE size_t registers_for(size_t vectors)
{
    return (vectors + REGISTER_VECTORS - 1) / REGISTER_VECTORS;
}

INLINE bool any_bit(words value)
{
    uint32_t any = 0;
    UNROLLED for (size_t lane = 0; lane < LANES; lane++) any |= value[lane];
    return any;
}

/* Writes `vectors` vectors, and nothing beyond them. */
INLINE void stream_vectors(words *to, const words *from, size_t vectors)
{
    size_t whole = vectors / REGISTER_VECTORS;
    for (size_t i = 0; i < whole; i++)
        stream(to + i, from[i]);
    if (vectors % REGISTER_VECTORS)
        memcpy(to + whole, from + whole, vectors % REGISTER_VECTORS * VECTOR_BYTES);
}

#endif
