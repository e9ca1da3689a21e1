/* The rates and latencies of shared memory and of each level of cache. */

#define FILL_TILE(tile, value)                                                                     \
    for (uint word = item_in_group(); word < SHARED_WORDS; word += group_size())                   \
        (tile)[word] = (value);                                                                    \
    group_barrier()

/* `step` is SHARED_STEP. As an argument it keeps the compiler from reusing earlier loads. */
__kernel void shared_read(__global uint *out, __global uint *timing, uint turns, uint step)
{
    __local uint4 tile[SHARED_WORDS / 4];
    FILL_TILE((__local uint *)tile, scramble(word));

    timing_start(timing);
    uint4 sum = 0;
    uint at = item_in_group();
    NOT_UNROLLED for (uint turn = turns; turn > 0; turn--, at += step)
    {
        __local const uint4 *first = tile + at % (SHARED_WORDS / 8);
        UNROLLED for (uint k = 0; k < SHARED_LOADS; k++) sum += first[k * SHARED_STEP];
    }
    out[item_index()] = sum.x + sum.y + sum.z + sum.w;
    timing_stop(timing);
}

/* Neighbouring items read words `stride` apart, so that many of them meet in one bank. */
__kernel void shared_banks(__global uint *out, __global uint *timing, uint turns, uint step,
                           uint stride)
{
    __local uint tile[SHARED_WORDS];
    FILL_TILE(tile, scramble(word));

    timing_start(timing);
    uint sum = 0, at = item_in_group() * stride;
    NOT_UNROLLED for (uint turn = turns; turn > 0; turn--, at += step)
    {
        __local const uint *first = tile + at % (SHARED_WORDS / 2);
        UNROLLED for (uint k = 0; k < SHARED_LOADS; k++) sum += first[k * SHARED_STEP];
    }
    out[item_index()] = sum;
    timing_stop(timing);
}

/*
 * The working set is `count` vectors: a whole number of tiles, of CACHE_LOADS vectors an item. Each
 * `lap_groups` groups start evenly spread over it, `spacing` tiles apart. A group reads `turns`
 * tiles, round and round, and adds one proof. It is so short that one more division costs 3%.
 */
__kernel void cache_read(__global const uint4 *in, __global uint *tally, uint count, uint seed,
                         uint turns, uint lap_groups, uint spacing)
{
    uint tile = CACHE_LOADS * group_size();
    uint first_tile = (uint)((ulong)(group_index() % lap_groups) * spacing >> CACHE_SPACING_BITS);
    uint at = first_tile * tile + item_in_group();
    uint tags = 0, indices = 0;

    NOT_UNROLLED for (uint turn = turns; turn > 0; turn--)
    {
        UNROLLED for (uint k = 0; k < CACHE_LOADS; k++) tags += folded(in[at + k * group_size()]);
        indices += at;
        at = at + tile < count ? at + tile : item_in_group();
    }

    /* The caller keeps index + seed within TAG_MASK. The shift drops the beacons' marks. */
    uint offsets = CACHE_LOADS * (CACHE_LOADS - 1) / 2 * group_size() + CACHE_LOADS * seed;
    if ((tags - CACHE_LOADS * indices - turns * offsets) << 1)
        atomic_inc(tally + TALLY_ERRORS);
    if (item_in_group() == 0)
        atomic_inc(tally + TALLY_PROOFS);
}

/* Links `count` nodes into one ring, in the order of shuffled(). Each holds the next one's word. */
__kernel void chase_link(__global uint *nodes, uint count, uint bits)
{
    uint position = item_index();
    if (position < count)
        nodes[shuffled(position, count, bits) * CHASE_NODE_WORDS] =
            shuffled((position + 1) % count, count, bits) * CHASE_NODE_WORDS;
}

/*
 * One group. All its items touch the ring in order, which leaves the caches as a whole lap would in
 * a fraction of the time. Then one item takes `steps` dependent steps, a multiple of 8, from
 * position 0, and leaves the word where it stopped in out[0].
 */
__kernel void chase_memory(__global uint *out, __global uint *timing, uint steps,
                           __global const uint *nodes, uint count, uint bits)
{
    uint touched = 0;
    for (uint position = item_in_group(); position < count; position += group_size())
        touched |= nodes[shuffled(position, count, bits) * CHASE_NODE_WORDS];

    /* Never true of a sound ring. It keeps the loads, and waits for them. */
    if (touched % CHASE_NODE_WORDS)
        out[1] = touched;
    group_barrier();

    if (item_index() == 0) {
        uint at = shuffled(0, count, bits) * CHASE_NODE_WORDS;
        timing_start(timing);
        NOT_UNROLLED for (; steps > 0; steps -= 8)
        {
            UNROLLED for (uint k = 0; k < 8; k++) at = nodes[at];
        }
        out[0] = at;
        timing_stop(timing);
    }
}

/* As chase_memory, round a ring in which each word holds the byte offset of the word 33 further. */
__kernel void chase_shared(__global uint *out, __global uint *timing, uint steps)
{
    __local uint tile[SHARED_WORDS];
    FILL_TILE(tile, (word + SHARED_STEP + 1) % SHARED_WORDS * 4);

    if (item_index() == 0) {
        uint at = 0;
        timing_start(timing);
        NOT_UNROLLED for (; steps > 0; steps -= 8)
        {
            UNROLLED for (uint k = 0; k < 8; k++) at =
                *(__local const uint *)((__local const char *)tile + at);
        }
        out[0] = at;
        timing_stop(timing);
    }
}

/* Does nothing while `value` is 0. */
__kernel void launch_empty(__global uint *out, uint value)
{
    if (value)
        out[0] = value;
}
