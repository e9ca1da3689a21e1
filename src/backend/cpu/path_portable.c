/* The 16-byte registers that every 64-bit CPU has. */
#define LANES 4
#define PATH_ATTRIBUTES

#if defined(__aarch64__)
#include <arm_neon.h>
#define NAME "NEON"
#define REGISTERS 32
#elif defined(__x86_64__)
#include <emmintrin.h>
#define NAME "SSE2"
#define REGISTERS 16
#else
#define NAME "portable"
#define REGISTERS 16
#endif

#ifdef __clang__
#define PICK(a, b, i, j, k, l) __builtin_shufflevector(a, b, i, j, 4 + (k), 4 + (l))
#else
#define PICK(a, b, i, j, k, l) __builtin_shuffle(a, b, (words){i, j, 4 + (k), 4 + (l)})
#endif

#include "backend/cpu/kernels/table.h"

INLINE floats multiply_add_floats(floats a, floats b, floats c)
{
#ifdef __aarch64__
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c)
{
#ifdef __aarch64__
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

/* Arm's cores notice by themselves that whole lines are being written, and stop reading them. */
INLINE void stream(words *to, words value)
{
#ifdef __x86_64__
    _mm_stream_si128((__m128i *)to, (__m128i)value);
#else
    *to = value;
#endif
}

INLINE void stream_fence(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

static bool runs_here(void)
{
    return true;
}

const struct cpu_path cpu_path_portable = {NAME, LANES, runs_here, kernel_lists};
