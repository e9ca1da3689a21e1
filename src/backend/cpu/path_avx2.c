#include "backend/cpu/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
#define REGISTERS 16
#define PATH_ATTRIBUTES __attribute__((target("avx2,fma")))
#define PICK(a, b, i, j, k, l)                                                                     \
    ((words)_mm256_shuffle_ps((floats)(a), (floats)(b), _MM_SHUFFLE(l, k, j, i)))
#include "backend/cpu/kernels/table.h"

INLINE floats multiply_add_floats(floats a, floats b, floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

INLINE doubles multiply_add_doubles(doubles a, doubles b, doubles c)
{
    return _mm256_fmadd_pd(a, b, c);
}

INLINE void stream(words *to, words value)
{
    _mm256_stream_si256((__m256i *)to, (__m256i)value);
}

INLINE void stream_fence(void)
{
    _mm_sfence();
}

const struct cpu_path cpu_path_avx2 = {"AVX2", LANES, cpu_has_avx2, kernel_lists};
#endif
