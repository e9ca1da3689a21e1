/*
 * Sweeps over one buffer of `count` vectors. All three take the same arguments. `inversion` is 0 or
 * all ones, and says in which form the pattern is written, or expected.
 */

#define MEMTEST_PARAMETERS                                                                         \
    __global uint4 *data, volatile __global uint *errors, uint count, uint buffer, uint kind,      \
        uint seed, uint inversion, uint downwards

#define FOR_ITEM(k) FOR_SHARE(k, MEMTEST_ITEM_VECTORS)
#define WANTED(k) (memtest_vector(kind, seed, buffer, AT(k)) ^ (uint4)(inversion))

/* Groups start in the order of their index, which gives a sweep its direction. */
#define SWEEP_OR_RETURN()                                                                          \
    uint share = group_size() * MEMTEST_ITEM_VECTORS, first = group_index() * share;               \
    if (first >= count)                                                                            \
        return;                                                                                    \
    first = (downwards ? count - share - first : first) + item_in_group()

#define VECTOR_OF(kind)                                                                            \
    (uint4)(                                                                                       \
        memtest_word(kind, seed, buffer, index, 0), memtest_word(kind, seed, buffer, index, 1),    \
        memtest_word(kind, seed, buffer, index, 2), memtest_word(kind, seed, buffer, index, 3))

/* Branches once, and not for each word. */
FUNCTION uint4 memtest_vector(uint kind, uint seed, uint buffer, uint index)
{
    if (kind == MEMTEST_RANDOM)
        return VECTOR_OF(MEMTEST_RANDOM);
    return kind == MEMTEST_ADDRESS ? VECTOR_OF(MEMTEST_ADDRESS) : VECTOR_OF(MEMTEST_CONSTANT);
}

FUNCTION void store_words(volatile __global uint *to, uint4 vector)
{
    to[0] = vector.x;
    to[1] = vector.y;
    to[2] = vector.z;
    to[3] = vector.w;
}

/* Looks before each atomic that it can spare: where memory wraps around, every vector is wrong. */
FUNCTION void memtest_compare(volatile __global uint *errors, uint buffer, uint index, uint4 found,
                              uint4 wanted)
{
    uint4 wrong = found ^ wanted;
    uint bits = wrong.x | wrong.y | wrong.z | wrong.w;
    if (index % MEMTEST_GRAIN_VECTORS == 0)
        atomic_inc(errors + MEMTEST_PROOFS);
    if (!bits)
        return;

    atomic_add(errors + MEMTEST_WRONG_WORDS,
               (uint)((wrong.x != 0) + (wrong.y != 0) + (wrong.z != 0) + (wrong.w != 0)));
    if (bits & ~errors[MEMTEST_WRONG_BITS])
        atomic_or(errors + MEMTEST_WRONG_BITS, bits);
    if (errors[MEMTEST_CLAIMED_RECORDS] >= MEMTEST_RECORDS)
        return;

    uint slot = atomic_inc(errors + MEMTEST_CLAIMED_RECORDS);
    if (slot < MEMTEST_RECORDS) {
        volatile __global uint *record =
            errors + MEMTEST_FIRST_RECORD + slot * MEMTEST_RECORD_WORDS;
        record[0] = buffer;
        record[1] = index;
        store_words(record + 2, found);
        store_words(record + 6, wanted);
    }
}

__kernel void memtest_write(MEMTEST_PARAMETERS)
{
    SWEEP_OR_RETURN();
    FOR_ITEM(k) data[AT(k)] = WANTED(k);
}

__kernel void memtest_check(MEMTEST_PARAMETERS)
{
    SWEEP_OR_RETURN();
    uint4 found[MEMTEST_ITEM_VECTORS];
    FOR_ITEM(k) found[k] = data[AT(k)];
    FOR_ITEM(k) memtest_compare(errors, buffer, AT(k), found[k], WANTED(k));
}

/*
 * Writes the inverse of what should be there, so that one fault is not counted in every sweep. It
 * compares first: a store that follows a load of the same line still in flight halves the rate.
 */
__kernel void memtest_invert(MEMTEST_PARAMETERS)
{
    SWEEP_OR_RETURN();
    uint4 found[MEMTEST_ITEM_VECTORS], wanted[MEMTEST_ITEM_VECTORS];
    FOR_ITEM(k) found[k] = data[AT(k)];
    FOR_ITEM(k) wanted[k] = WANTED(k);
    FOR_ITEM(k) memtest_compare(errors, buffer, AT(k), found[k], wanted[k]);
    FOR_ITEM(k) data[AT(k)] = ~wanted[k];
}
