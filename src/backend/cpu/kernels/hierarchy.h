/* Native forms of those kernels in hierarchy.cl that concern caches. */
#ifndef GG_BACKEND_CPU_KERNELS_HIERARCHY_H
#define GG_BACKEND_CPU_KERNELS_HIERARCHY_H

#include "backend/cpu/kernels/pattern.h"
#include "os/clock.h"

#define TILE_REGISTERS (CACHE_LOADS / REGISTER_VECTORS)
#define RUN_CHAINS 4
#define RUN_REGISTERS 16

/* 0 ^ 1 ^ ... ^ (`end` - 1). Four numbers from a multiple of four cancel. */
INLINE uint32_t xor_below(uint32_t end)
{
    uint32_t result = 0;
    for (uint32_t number = end & ~3U; number != end; number++)
        result ^= number;
    return result;
}

/* L1 delivers a register for each operation that the core can spend on it, so there is one XOR. */
INLINE words xor_of_run(const words *in, size_t first_tile, size_t tiles)
{
    const words *at = in + first_tile * TILE_REGISTERS, *end = at + tiles * TILE_REGISTERS;
    words sums[RUN_CHAINS] = {0};
    for (; end - at >= RUN_REGISTERS; at += RUN_REGISTERS) {
        UNROLLED for (size_t i = 0; i < RUN_REGISTERS; i++) sums[i % RUN_CHAINS] ^= at[i];
    }
    for (; at < end; at++)
        sums[0] ^= *at;

    /* Without this, the compiler could see that every lap gives the same result. */
    __asm__ volatile("" : : : "memory");
    return sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
}

/* Reads some tiles `laps` times. Blank memory could have the right XOR, but not the first tag. */
INLINE bool run_is_right(const words *in, uint32_t seed, size_t first_tile, size_t tiles,
                         size_t laps)
{
    if (!tiles || !laps)
        return true;
    words sum = xor_of_run(in, first_tile, tiles), differs = {0};
    while (--laps)
        differs |= sum ^ xor_of_run(in, first_tile, tiles);

    words lanes = folded(sum);
    uint32_t first = first_tile * CACHE_LOADS;
    uint32_t tags = xor_below(first + seed) ^ xor_below(first + seed + tiles * CACHE_LOADS);
    UNROLLED for (size_t lane = 0; lane < LANES; lane += 4) tags ^= lanes[lane];
    return !any_bit(differs) &&
           !((tags | (folded_vector(in, first) ^ pattern_tag(seed, first))) & ~BEACON_MARK);
}

NATIVE_KERNEL void cache_read(const struct native_call *call)
{
    const words *in = buffer_argument(call, 0);
    size_t tiles = uint_argument(call, 2) / CACHE_LOADS, turns = uint_argument(call, 4);
    uint32_t seed = uint_argument(call, 3);
    struct item_span groups = items_of(call, SIZE_MAX, 1);
    struct native_tally tally = {0};

    for (size_t group = groups.begin; group < groups.end; group++) {
        size_t first = group * tiles / uint_argument(call, 5) % tiles;
        size_t head = min_size(turns, tiles - first), rest = turns - head;
        tally.errors += !(run_is_right(in, seed, first, head, 1) &&
                          run_is_right(in, seed, 0, tiles, rest / tiles) &&
                          run_is_right(in, seed, 0, rest % tiles, 1));
        tally.proofs++;
    }
    tally_publish(&tally, buffer_argument(call, 1));
}

NATIVE_KERNEL void chase_link(const struct native_call *call)
{
    uint32_t *nodes = buffer_argument(call, 0);
    uint32_t count = uint_argument(call, 1), bits = uint_argument(call, 2);
    struct item_span span = items_of(call, count, 1);
    for (uint32_t position = span.begin; position < span.end; position++)
        nodes[shuffled(position, count, bits) * CHASE_NODE_WORDS] =
            shuffled((position + 1) % count, count, bits) * CHASE_NODE_WORDS;
}

/* On the first thread alone, whose NUMA node holds the start of the buffer. */
NATIVE_KERNEL void chase_memory(const struct native_call *call)
{
    if (call->member != 0)
        return;
    uint32_t *out = buffer_argument(call, 0), *timing = buffer_argument(call, 1);
    const uint32_t *nodes = buffer_argument(call, 3);
    uint32_t count = uint_argument(call, 4), bits = uint_argument(call, 5);

    for (uint32_t position = 0; position < count; position++)
        (void)((
            const volatile uint32_t *)nodes)[shuffled(position, count, bits) * CHASE_NODE_WORDS];

    size_t at = shuffled(0, count, bits) * CHASE_NODE_WORDS;
    double before_s = clock_thread_s(), start_s = clock_now_s();
    for (uint32_t steps = uint_argument(call, 2); steps > 0; steps--)
        at = nodes[at];
    out[0] = at;
    double elapsed_s = clock_now_s() - start_s;

    /* The thread's own time is shorter if another program had the core for a while. */
    elapsed_s = fmin(elapsed_s, clock_thread_s() - before_s);
    timing[0] = (uint32_t)fmin(elapsed_s * core_clock_hz(), UINT32_MAX);
    timing[1] = (uint32_t)fmin(elapsed_s * 1e9, UINT32_MAX);
}

static const struct native_kernel hierarchy_kernels[] = {
    {"cache_read", cache_read},
    {"chase_link", chase_link},
    {"chase_memory", chase_memory},
    {0},
};

#endif
