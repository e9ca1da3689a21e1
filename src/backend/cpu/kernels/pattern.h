/* Making and checking the data of kernels/data.h, a block at a time. */
#ifndef GG_BACKEND_CPU_KERNELS_PATTERN_H
#define GG_BACKEND_CPU_KERNELS_PATTERN_H

#include "backend/cpu/kernels/vector.h"

#define BLOCK_VECTORS 64
#define BLOCK_REGISTERS (BLOCK_VECTORS / REGISTER_VECTORS)

union block {
    words registers[BLOCK_REGISTERS];
    uint32_t word[BLOCK_VECTORS][4];
    float real[BLOCK_VECTORS][4];
};

/* pattern_word for LANES vectors at once, which compilers do not manage by themselves. */
INLINE void make_registers(words out[4], uint32_t seed, uint32_t first)
{
    /* In the order that the transposition below undoes. */
    words index;
    UNROLLED for (uint32_t lane = 0; lane < LANES; lane++) index[lane] =
        lane % 4 * REGISTER_VECTORS + lane / 4;
    index += first;

    words random = (index + scramble(seed)) * 0x9E3779B1U;
    random = (random ^ random >> 15) * 0x85EBCA77U;
    random ^= random >> 13;
    words x = (random & 0x83FFFFFFU) | 0x3C000000U;
    words y = (random * 0xC2B2AE3DU & 0x83FFFFFFU) | 0x3C000000U;
    words z = (random * 0x27D4EB2FU & 0x83FFFFFFU) | 0x3C000000U;
    words mark = (words)(index % BEACON_PERIOD == 0) & BEACON_MARK;
    words w = x ^ y ^ z ^ ((index + seed) & TAG_MASK) ^ mark;

    words xy = PICK(x, y, 0, 1, 0, 1), zw = PICK(z, w, 0, 1, 0, 1);
    out[0] = PICK(xy, zw, 0, 2, 0, 2);
    out[1] = PICK(xy, zw, 1, 3, 1, 3);
    xy = PICK(x, y, 2, 3, 2, 3), zw = PICK(z, w, 2, 3, 2, 3);
    out[2] = PICK(xy, zw, 0, 2, 0, 2);
    out[3] = PICK(xy, zw, 1, 3, 1, 3);
}

INLINE void make_block(union block *block, uint32_t seed, uint32_t first)
{
    for (size_t i = 0; i < BLOCK_REGISTERS; i += 4)
        make_registers(block->registers + i, seed, first + i * REGISTER_VECTORS);
}

INLINE uint32_t folded_vector(const void *buffer, size_t index)
{
    const uint32_t *word = (const uint32_t *)buffer + 4 * index;
    return word[0] ^ word[1] ^ word[2] ^ word[3];
}

/* Leaves the XOR of each vector's words in its first and third word. */
INLINE words folded(words value)
{
    value ^= PICK(value, value, 2, 3, 0, 1);
    return value ^ (words)((word_pairs)value >> 32);
}

/* Whether every vector of a block folds to its tag. A beacon does not. */
INLINE bool block_is_plain(const words *block, uint32_t seed, uint32_t first)
{
    words index, wrong = {0};
    UNROLLED for (uint32_t lane = 0; lane < LANES; lane++) index[lane] = lane / 4;
    index += first + seed;
    UNROLLED for (size_t i = 0; i < BLOCK_REGISTERS; i++)
    {
        wrong |= folded(block[i]) ^ (index & TAG_MASK);
        index += (uint32_t)REGISTER_VECTORS;
    }

    uint32_t any = 0;
    UNROLLED for (size_t lane = 0; lane < LANES; lane += 4) any |= wrong[lane];
    return !any;
}

#endif
