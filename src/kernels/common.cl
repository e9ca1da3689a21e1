/* What several programs share. Stands after prelude.cl and data.h. */

FUNCTION uint4 pattern(uint seed, uint index)
{
    return (uint4)(pattern_word(seed, index, 0), pattern_word(seed, index, 1),
                   pattern_word(seed, index, 2), pattern_word(seed, index, 3));
}

FUNCTION uint folded(uint4 vector)
{
    return vector.x ^ vector.y ^ vector.z ^ vector.w;
}

/* Counts an error, or else a proof at each beacon's index. */
FUNCTION void tally_result(__global uint *tally, uint index, bool right)
{
    if (!right)
        atomic_inc(tally + TALLY_ERRORS);
    else if (pattern_mark(index))
        atomic_inc(tally + TALLY_PROOFS);
}

/* Counts a beacon or an error. Any other vector costs one comparison. */
FUNCTION void tally_vector(__global uint *tally, uint seed, uint index, uint4 vector)
{
    uint mark = folded(vector) ^ pattern_tag(seed, index);
    if (mark)
        atomic_inc(tally + (mark == pattern_mark(index) ? TALLY_PROOFS : TALLY_ERRORS));
}

/*
 * For kernels that stream through `count` vectors, a multiple of a group's share. Each comes with
 * 1, 2 and 4 vectors an item, because faster memory needs more loads in flight.
 */
#define FOR_SHARE(k, vectors) UNROLLED for (uint k = 0; k < (vectors); k++)
#define AT(k) (first + (k)*group_size())
#define FIRST_OR_RETURN(vectors)                                                                   \
    uint first = group_index() * group_size() * (vectors) + item_in_group();                       \
    if (first >= count)                                                                            \
    return

#define ROTATE_BEGIN(type, convert)                                                                \
    type x[ROTATE_PAIRS], y[ROTATE_PAIRS];                                                         \
    UNROLLED for (uint k = 0; k < ROTATE_PAIRS; k++)                                               \
    {                                                                                              \
        x[k] = convert(rotate_start(item_index(), 2 * k));                                         \
        y[k] = convert(rotate_start(item_index(), 2 * k + 1));                                     \
    }

#define ROTATE(turns, multiply_add, a, b)                                                          \
    NOT_UNROLLED for (uint turn = (turns); turn > 0; turn--)                                       \
    {                                                                                              \
        UNROLLED for (uint step = 0; step < ROTATE_STEPS; step++)                                  \
        {                                                                                          \
            UNROLLED for (uint k = 0; k < ROTATE_PAIRS; k++) x[k] = multiply_add(y[k], a, x[k]);   \
            UNROLLED for (uint k = 0; k < ROTATE_PAIRS; k++) y[k] = multiply_add(x[k], b, y[k]);   \
        }                                                                                          \
    }

#define ROTATE_SUM() (x[0] + y[0] + x[1] + y[1] + x[2] + y[2] + x[3] + y[3])
