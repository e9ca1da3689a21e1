/* Hardware compresses memory whose neighbouring words are alike, and then beats its own peak. */
#include "check.h"

#include "kernels/data.h"
#include "measure/bench/test_data.h"

static void neighbouring_words_have_nothing_in_common(void **state)
{
    (void)state;
    enum { VECTORS = 1 << 14 };
    const uint32_t random_bits = TAG_MASK | 1U << 31; /* the rest keep the floats in range */

    for (unsigned distance = 1; distance <= 4; distance++) {
        unsigned changes[32] = {0};
        for (unsigned word = 0; word < 4 * VECTORS; word++) {
            unsigned next = word + distance;
            uint32_t changed =
                pattern_word(1, word / 4, word % 4) ^ pattern_word(1, next / 4, next % 4);
            for (unsigned bit = 0; bit < 32; bit++)
                changes[bit] += changed >> bit & 1;
        }

        /* The lanes are odd multiples of one number, so their lowest bits do go together. */
        for (unsigned bit = 4; bit < 32; bit++)
            if (random_bits >> bit & 1)
                assert_in_range(changes[bit], 0.45 * 4 * VECTORS, 0.55 * 4 * VECTORS);
    }
}

static void threads_leave_no_byte_of_a_copy_unchecked(void **state)
{
    (void)state;
    enum { BYTES = 16 * MIB + 29 };
    unsigned char *data = test_malloc(BYTES);
    test_data_fill(data, BYTES, 7);
    assert_true(test_data_check(data, BYTES, 7, NULL));
    assert_true(test_data_check(data, 9 * MIB, 7, NULL)); /* however it is shared out */
    assert_false(test_data_check(data, BYTES, 8, NULL));

    const size_t places[] = {0, 4 * MIB - 1, 4 * MIB, 8 * MIB, 12 * MIB, 16 * MIB, BYTES - 1};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        data[places[i]] ^= 1;
        assert_false(test_data_check(data, BYTES, 7, NULL));
        data[places[i]] ^= 1;
    }

    test_data_clear(data, BYTES);
    assert_true(!data[0] && !memcmp(data, data + 1, BYTES - 1));
    test_free(data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(neighbouring_words_have_nothing_in_common),
                                       cmocka_unit_test(threads_leave_no_byte_of_a_copy_unchecked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
