/*
 * The data that kernels work on, as functions of an index. This file is C and OpenCL C at once, so
 * the host predicts results from the very text that the device runs.
 */
#ifndef GG_BENCH_KERNELS_DATA_H
#define GG_BENCH_KERNELS_DATA_H

#ifndef FUNCTION
#define FUNCTION static inline
#endif

/* A kernel that checks data adds to two counters. The first proves that it ran, and ran whole. */
#define TALLY_PROOFS 0
#define TALLY_ERRORS 1

FUNCTION unsigned scramble(unsigned x)
{
    x *= 0x9E3779B1U;
    x = (x ^ x >> 15) * 0x85EBCA77U;
    return x ^ x >> 13;
}

/*
 * The pattern is made of 16-byte vectors of random floats, between 2^-7 and 2 in size, which no
 * hardware can compress. The four words of a vector XOR to its tag, so a reader checks a vector in
 * three operations. One vector in 65,536 is a beacon: its tag is marked, and readers count it.
 */
#define VECTOR_BYTES 16
#define TAG_MASK 0x03FFFFFFU
#define BEACON_MARK 0x80000000U
#define BEACON_PERIOD 0x10000U

FUNCTION unsigned pattern_tag(unsigned seed, unsigned index)
{
    return (index + seed) & TAG_MASK;
}

FUNCTION unsigned pattern_mark(unsigned index)
{
    return index % BEACON_PERIOD ? 0 : BEACON_MARK;
}

FUNCTION unsigned pattern_word(unsigned seed, unsigned index, unsigned lane)
{
    unsigned random = scramble(index + scramble(seed));
    unsigned x = (random & 0x83FFFFFFU) | 0x3C000000U;
    unsigned y = (random * 0xC2B2AE3DU & 0x83FFFFFFU) | 0x3C000000U;
    unsigned z = (random * 0x27D4EB2FU & 0x83FFFFFFU) | 0x3C000000U;
    unsigned w = x ^ y ^ z ^ pattern_tag(seed, index) ^ pattern_mark(index);
    return lane == 0 ? x : lane == 1 ? y : lane == 2 ? z : w;
}

/* A random order of 0 to `count` - 1, where `count` is at most 2^`bits` and over half of that. */
FUNCTION unsigned shuffled(unsigned position, unsigned count, unsigned bits)
{
    unsigned mask = (1U << bits) - 1;
    do {
        position = (position * 0x9E3779B1U + 0x7F4A7C15U) & mask;
        position = (position ^ position >> (bits / 2 + 1)) * 0x85EBCA77U & mask;
    } while (position >= count);
    return position;
}

/*
 * Arithmetic kernels turn ROTATE_PAIRS pairs by x += a y, y += b x. With b = -a the pair runs
 * round an ellipse: it stays in range, an error never fades, and the host finds the end in closed
 * form. Items ROTATE_PERIOD apart start alike, so their results must agree to the bit.
 */
#define ROTATE_PAIRS 4
#define ROTATE_STEPS 64 /* in one turn of the loop */
#define ROTATE_PERIOD 256

/* `a` where it is free: the angle is far from every simple fraction, so all bits keep changing. */
#define ROTATE_FACTOR 0.3713F

/* Value 2k is the x of pair k, and 2k + 1 its y: whole numbers from -256 to 255. */
FUNCTION int rotate_start(unsigned item, unsigned value)
{
    return (int)(scramble(item % ROTATE_PERIOD * 2 * ROTATE_PAIRS + value + 1) >> 23) - 256;
}

/* compute_fp16 adds 1 to each value in a turn, and half precision counts exactly up to 2,048. */
#define HALF_TURNS_MAX 1536

/* Kernels on shared memory make SHARED_LOADS loads a turn, SHARED_STEP elements apart. */
#define SHARED_WORDS 2048
#define SHARED_LOADS 8
#define SHARED_STEP 32

#define STREAM_WORDS 3        /* of an item of the kernels named memory_*_words */
#define CACHE_LOADS 4         /* vectors that an item of cache_read loads in one turn */
#define CACHE_SPACING_BITS 12 /* after the binary point */
#define CHASE_NODE_WORDS 32
#define STRIDE_LOADS 4

#endif
