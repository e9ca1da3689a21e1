/* STREAM's kernels, and the dot product. */

/* All loads come before the first store, so that they are in flight together. */
#define LOAD_AND_STORE(type, share, expression)                                                    \
    type results[share];                                                                           \
    FOR_SHARE(k, share) results[k] = (expression);                                                 \
    FOR_SHARE(k, share) out[AT(k)] = results[k]

#define STREAM_KERNEL(name, vectors, expression)                                                   \
    __kernel void memory_##name##_x##vectors(__global float4 *out, __global const float4 *a,       \
                                             __global const float4 *b, uint count, float scalar)   \
    {                                                                                              \
        FIRST_OR_RETURN(vectors);                                                                  \
        LOAD_AND_STORE(float4, vectors, expression);                                               \
    }

/* Three single words an item. An H200's two loads and a store run 0.4% faster so. */
#define WORDS_KERNEL(name, expression)                                                             \
    __kernel void memory_##name##_words(__global float *out, __global const float *a,              \
                                        __global const float *b, uint count, float scalar)         \
    {                                                                                              \
        uint first = group_index() * group_size() * STREAM_WORDS + item_in_group();                \
        if (AT(STREAM_WORDS - 1) < 4 * count) {                                                    \
            LOAD_AND_STORE(float, STREAM_WORDS, expression);                                       \
        } else {                                                                                   \
            FOR_SHARE(k, STREAM_WORDS - 1) if (AT(k) < 4 * count) out[AT(k)] = (expression);       \
        }                                                                                          \
    }

#define STREAM_KERNELS(name, expression)                                                           \
    STREAM_KERNEL(name, 1, expression)                                                             \
    STREAM_KERNEL(name, 2, expression)                                                             \
    STREAM_KERNEL(name, 4, expression)                                                             \
    WORDS_KERNEL(name, expression)

STREAM_KERNELS(copy, a[AT(k)])
STREAM_KERNELS(scale, a[AT(k)] * scalar)
STREAM_KERNELS(add, a[AT(k)] + b[AT(k)])
STREAM_KERNELS(triad, a[AT(k)] + b[AT(k)] * scalar)

/* Each group leaves the dot product of its share in `sums`. An item takes 2 `turns` vectors. */
#define DOT_KERNEL(vector_a, vector_b)                                                             \
    __local float partial[1024];                                                                   \
    uint first = group_index() * group_size() * 2 * turns + item_in_group();                       \
    uint turns_left = first < count ? turns : 0;                                                   \
    float4 sum = 0;                                                                                \
    NOT_UNROLLED for (uint at = first; turns_left > 0; turns_left--, at += 2 * group_size())       \
    {                                                                                              \
        uint next = at + group_size();                                                             \
        sum += vector_a(at) * vector_b(at) + vector_a(next) * vector_b(next);                      \
    }                                                                                              \
    partial[item_in_group()] = sum.x + sum.y + sum.z + sum.w;                                      \
    for (uint width = group_size() / 2; width > 0; width /= 2) {                                   \
        group_barrier();                                                                           \
        if (item_in_group() < width)                                                               \
            partial[item_in_group()] += partial[item_in_group() + width];                          \
    }                                                                                              \
    if (item_in_group() == 0 && first < count)                                                     \
    sums[group_index()] = partial[0]

#define LOADED_A(index) a[index]
#define LOADED_B(index) b[index]
#define GENERATED_A(index) as_float4(pattern(seed_a, index))
#define GENERATED_B(index) as_float4(pattern(seed_b, index))

__kernel void memory_dot(__global float *sums, __global const float4 *a, __global const float4 *b,
                         uint count, uint turns)
{
    DOT_KERNEL(LOADED_A, LOADED_B);
}

/* What memory_dot must give, found without reading memory. */
__kernel void memory_dot_expected(__global float *sums, uint seed_a, uint seed_b, uint count,
                                  uint turns)
{
    DOT_KERNEL(GENERATED_A, GENERATED_B);
}
