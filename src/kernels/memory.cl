/* Writes, reads and checks patterns. A run waits for these first, so STREAM's are built apart. */

#define MEMORY_KERNELS(vectors)                                                                    \
    __kernel void memory_write_x##vectors(__global uint4 *out, uint count, uint seed)              \
    {                                                                                              \
        FIRST_OR_RETURN(vectors);                                                                  \
        FOR_SHARE(k, vectors) out[AT(k)] = pattern(seed, AT(k));                                   \
    }                                                                                              \
                                                                                                   \
    __kernel void memory_read_x##vectors(__global const uint4 *in, __global uint *tally,           \
                                         uint count, uint seed)                                    \
    {                                                                                              \
        FIRST_OR_RETURN(vectors);                                                                  \
        uint4 loaded[vectors];                                                                     \
        FOR_SHARE(k, vectors) loaded[k] = in[AT(k)];                                               \
        FOR_SHARE(k, vectors) tally_vector(tally, seed, AT(k), loaded[k]);                         \
    }

MEMORY_KERNELS(1)
MEMORY_KERNELS(2)
MEMORY_KERNELS(4)

/* Checks that `in` is weight_a A + weight_b B. With powers of two as weights, that is exact. */
__kernel void memory_verify(__global const float4 *in, __global uint *tally, uint count,
                            uint seed_a, uint seed_b, float weight_a, float weight_b)
{
    FIRST_OR_RETURN(1);
    float4 found = in[first];
    float4 wanted =
        as_float4(pattern(seed_a, first)) * weight_a + as_float4(pattern(seed_b, first)) * weight_b;
    tally_result(tally, first,
                 found.x == wanted.x && found.y == wanted.y && found.z == wanted.z &&
                     found.w == wanted.w);
}
