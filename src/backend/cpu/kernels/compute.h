/* Native forms of the arithmetic kernels and of the roofline. Each lane holds one pair. */
#ifndef GG_BACKEND_CPU_KERNELS_COMPUTE_H
#define GG_BACKEND_CPU_KERNELS_COMPUTE_H

#include "backend/cpu/kernels/pattern.h"

/*
 * A pair takes two registers and is one chain of dependent operations, and a core needs up to ten
 * chains to fill its pipes. Where 16 registers hold too few, two steps are taken as one matrix: the
 * same four multiply-adds, in two chains.
 */
#define DOUBLE_STEPS (REGISTERS <= 16)
#define BANK_PAIRS (DOUBLE_STEPS ? 6 : 14)

/* Settles a value in its register there and then. Compilers otherwise make copies, and run out. */
#ifdef __x86_64__
#define KEEP_IN_REGISTER(value) __asm__ volatile("" : "+x"(value))
#else
#define KEEP_IN_REGISTER(value) (void)(value)
#endif

/* The sixth pair needs the register of one factor. */
#define KEEP_IN_MEMORY(value) __asm__ volatile("" : "+m"(value))

/* Clang unrolls before it knows `pairs`, so the bound has to be a literal. */
#define FOR_PAIRS UNROLLED for (size_t k = 0; k < BANK_PAIRS; k++) if (k < pairs)

INLINE words multiply_add_words(words a, words b, words c)
{
    return a * b + c;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define DEFINE_ROTATE(type)                                                                        \
    /* `pairs` is a constant, and they all stay in registers. */                                   \
    INLINE void rotate_bank_##type(type *xs, type *ys, size_t pairs, size_t steps, type a, type b) \
    {                                                                                              \
        type x[BANK_PAIRS], y[BANK_PAIRS];                                                         \
        type xx = a * b, xy = a * (2 + xx), yx = b * (2 + xx), yy = xx * (3 + xx);                 \
        FOR_PAIRS x[k] = xs[k], y[k] = ys[k];                                                      \
        NOT_UNROLLED for (size_t left = DOUBLE_STEPS ? steps / 2 : 0; left > 0; left--)            \
        {                                                                                          \
            FOR_PAIRS                                                                              \
            {                                                                                      \
                type old_x = x[k];                                                                 \
                KEEP_IN_REGISTER(old_x);                                                           \
                KEEP_IN_MEMORY(xx);                                                                \
                x[k] = multiply_add_##type(x[k], xx, x[k]);                                        \
                x[k] = multiply_add_##type(y[k], xy, x[k]);                                        \
                y[k] = multiply_add_##type(y[k], yy, y[k]);                                        \
                y[k] = multiply_add_##type(old_x, yx, y[k]);                                       \
                KEEP_IN_REGISTER(x[k]);                                                            \
                KEEP_IN_REGISTER(y[k]);                                                            \
            }                                                                                      \
        }                                                                                          \
        NOT_UNROLLED for (size_t left = DOUBLE_STEPS ? steps % 2 : steps; left > 0; left--)        \
        {                                                                                          \
            FOR_PAIRS x[k] = multiply_add_##type(y[k], a, x[k]);                                   \
            FOR_PAIRS y[k] = multiply_add_##type(x[k], b, y[k]);                                   \
        }                                                                                          \
        FOR_PAIRS xs[k] = x[k], ys[k] = y[k];                                                      \
    }                                                                                              \
                                                                                                   \
    /* In banks that differ by one pair at most, because a small last one would run slowly. */     \
    INLINE void rotate_##type(type *x, type *y, size_t pairs, size_t steps, type a, type b)        \
    {                                                                                              \
        size_t banks = (pairs + BANK_PAIRS - 1) / BANK_PAIRS, size = pairs / banks, k = 0;         \
        size_t in_larger_banks = pairs % banks * (size + 1);                                       \
        NOT_UNROLLED for (; k < in_larger_banks; k += size + 1)                                    \
            rotate_bank_##type(x + k, y + k, size + 1, steps, a, b);                               \
        NOT_UNROLLED for (; k < pairs; k += size)                                                  \
            rotate_bank_##type(x + k, y + k, size, steps, a, b);                                   \
    }

/* Works on ROTATE_PERIOD items at once, so a thread reaches its rate with a multiple of that. */
#define DEFINE_COMPUTE(name, type, scalar, factor_a, factor_b)                                     \
    DEFINE_ROTATE(type)                                                                            \
                                                                                                   \
    NATIVE_KERNEL void name(const struct native_call *call)                                        \
    {                                                                                              \
        scalar *out = buffer_argument(call, 0);                                                    \
        size_t steps = (size_t)uint_argument(call, 2) * ROTATE_STEPS;                              \
        type a = (type){0} + (scalar)(factor_a), b = (type){0} + (scalar)(factor_b);               \
        struct item_span span = items_of(call, SIZE_MAX, ROTATE_PERIOD);                           \
        union {                                                                                    \
            scalar items[ROTATE_PERIOD][ROTATE_PAIRS];                                             \
            type registers[sizeof(scalar) * ROTATE_PERIOD * ROTATE_PAIRS / REGISTER_BYTES];        \
        } x, y;                                                                                    \
                                                                                                   \
        for (size_t first = span.begin; first < span.end; first += ROTATE_PERIOD) {                \
            for (unsigned item = 0; item < ROTATE_PERIOD; item++) {                                \
                for (unsigned k = 0; k < ROTATE_PAIRS; k++) {                                      \
                    x.items[item][k] = (scalar)rotate_start(item, 2 * k);                          \
                    y.items[item][k] = (scalar)rotate_start(item, 2 * k + 1);                      \
                }                                                                                  \
            }                                                                                      \
            rotate_##type(x.registers, y.registers, ARRAY_SIZE(x.registers), steps, a, b);         \
            for (size_t item = 0; item < min_size(ROTATE_PERIOD, span.end - first); item++) {      \
                scalar sum = 0;                                                                    \
                for (unsigned k = 0; k < ROTATE_PAIRS; k++)                                        \
                    sum = sum + x.items[item][k] + y.items[item][k];                               \
                out[first + item] = sum;                                                           \
            }                                                                                      \
        }                                                                                          \
        leave_no_timing(call, buffer_argument(call, 1));                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_COMPUTE(compute_fp32, floats, float, float_argument(call, 3), float_argument(call, 4))
DEFINE_COMPUTE(compute_fp64, doubles, double, ROTATE_FACTOR, -ROTATE_FACTOR)
DEFINE_COMPUTE(compute_int32, words, uint32_t, uint_argument(call, 3), uint_argument(call, 4))

/* Turns two registers of x, y, x, y into one of x and one of y, and back again. */
INLINE void regroup(floats *first, floats *second)
{
    word_pairs u = (word_pairs)*first, v = (word_pairs)*second;
    *first = (floats)((u & UINT32_MAX) | v << 32);
    *second = (floats)(u >> 32 | (v & ~(uint64_t)UINT32_MAX));
}

#define ROOFLINE_REGISTERS (2 * BANK_PAIRS)
#define ROOFLINE_VECTORS (ROOFLINE_REGISTERS * REGISTER_VECTORS)

INLINE void roofline_piece(words *out, const floats *in, size_t steps, floats a, floats b)
{
    floats x[BANK_PAIRS], y[BANK_PAIRS];
    UNROLLED for (size_t k = 0; k < BANK_PAIRS; k++)
    {
        x[k] = in[2 * k];
        y[k] = in[2 * k + 1];
        regroup(&x[k], &y[k]);
    }

    rotate_bank_floats(x, y, BANK_PAIRS, steps, a, b);
    UNROLLED for (size_t k = 0; k < BANK_PAIRS; k++)
    {
        regroup(&x[k], &y[k]);
        stream(out + 2 * k, (words)x[k]);
        stream(out + 2 * k + 1, (words)y[k]);
    }
}

NATIVE_KERNEL void roofline_copy(const struct native_call *call)
{
    words *out = buffer_argument(call, 0);
    const floats *in = buffer_argument(call, 1);
    struct item_span span = vectors_of(call, uint_argument(call, 2));
    size_t steps = uint_argument(call, 3);
    floats a = (floats){0} + float_argument(call, 4), b = (floats){0} + float_argument(call, 5);

    size_t at = span.begin;
    for (; at + ROOFLINE_VECTORS <= span.end; at += ROOFLINE_VECTORS) {
        prefetch_ahead(in + at / REGISTER_VECTORS, ROOFLINE_REGISTERS * REGISTER_BYTES);
        roofline_piece(out + at / REGISTER_VECTORS, in + at / REGISTER_VECTORS, steps, a, b);
    }
    if (at < span.end) {
        floats rest[ROOFLINE_REGISTERS] = {0};
        memcpy(rest, in + at / REGISTER_VECTORS, (span.end - at) * VECTOR_BYTES);
        roofline_piece((words *)rest, rest, steps, a, b);
        stream_vectors(out + at / REGISTER_VECTORS, (words *)rest, span.end - at);
    }
    stream_fence();
}

NATIVE_KERNEL void roofline_verify(const struct native_call *call)
{
    const union block *in = buffer_argument(call, 0);
    struct item_span span = vectors_of(call, uint_argument(call, 2));
    float xx = float_argument(call, 4), xy = float_argument(call, 5);
    float yx = float_argument(call, 6), yy = float_argument(call, 7);
    float tolerance = float_argument(call, 8);
    struct native_tally tally = {0};

    for (size_t at = span.begin; at < span.end; at += BLOCK_VECTORS) {
        union block start;
        make_block(&start, uint_argument(call, 3), at);
        float misses[BLOCK_VECTORS];
        for (size_t i = 0; i < BLOCK_VECTORS; i++) {
            const float *v = start.real[i], *found = in[at / BLOCK_VECTORS].real[i];
            misses[i] = fabsf(found[0] - (xx * v[0] + xy * v[1])) +
                        fabsf(found[1] - (yx * v[0] + yy * v[1])) +
                        fabsf(found[2] - (xx * v[2] + xy * v[3])) +
                        fabsf(found[3] - (yx * v[2] + yy * v[3]));
        }
        for (size_t i = 0; i < min_size(BLOCK_VECTORS, span.end - at); i++)
            tally_result(&tally, at + i, misses[i] <= tolerance);
    }
    tally_publish(&tally, buffer_argument(call, 1));
}

static const struct native_kernel compute_kernels[] = {
    {"compute_fp32", compute_fp32},       {"compute_fp64", compute_fp64},
    {"compute_int32", compute_int32},     {"roofline_copy", roofline_copy},
    {"roofline_verify", roofline_verify}, {0},
};

#endif
