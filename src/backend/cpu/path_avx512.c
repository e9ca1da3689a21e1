#include "backend/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 16
#define REGISTERS 32
#if __clang_major__ >= 18 && __clang_major__ < 22 /* these make the full width a feature apart */
#define PATH_ATTRIBUTES __attribute__((target("avx512f,evex512")))
#else
#define PATH_ATTRIBUTES __attribute__((target("avx512f")))
#endif
#define PICK(a, b, i, j, k, l)                                                                     \
    ((words)_mm512_shuffle_ps((floats)(a), (floats)(b), _MM_SHUFFLE(l, k, j, i)))
#include "backend/cpu/kernels/table.h"

INLINE floats multiply_add_floats(floats a, floats b, floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c)
{
    return _mm512_fmadd_pd(a, b, c);
}

INLINE void stream(words *to, words value)
{
    _mm512_stream_si512((__m512i *)to, (__m512i)value);
}

INLINE void stream_fence(void)
{
    _mm_sfence();
}

const struct cpu_path cpu_path_avx512 = {"AVX-512", LANES, cpu_has_avx512, kernel_lists};
#endif
