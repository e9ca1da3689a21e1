#include "measure/bench/test_data.h"

#include "os/thread.h"

#define WORD_STEP 0x9E3779B97F4A7C15U
#define PARTS_MAX 4 /* one core of a server moves only a tenth of what PCIe does */
#define PART_BYTES_LEAST (4 * MIB)

struct part {
    uint64_t *words;
    size_t bytes;
    uint64_t first_word, wrong_bits;
};

static void *fill_part(void *argument)
{
    const struct part *part = argument;
    uint64_t *words = part->words, word = part->first_word;
    size_t count = part->bytes / sizeof(word);
    for (size_t i = 0; i < count; i++, word += WORD_STEP)
        words[i] = word;
    memcpy(words + count, &word, part->bytes % sizeof(word));
    return NULL;
}

static void *clear_part(void *argument)
{
    const struct part *part = argument;
    return memset(part->words, 0, part->bytes);
}

static void *check_part(void *argument)
{
    struct part *part = argument;
    uint64_t word = part->first_word, wrong_bits = 0;
    size_t count = part->bytes / sizeof(word);
    for (size_t i = 0; i < count; i++, word += WORD_STEP)
        wrong_bits |= part->words[i] ^ word;

    uint64_t last = word;
    memcpy(&last, part->words + count, part->bytes % sizeof(word));
    part->wrong_bits = wrong_bits | (last ^ word);
    return NULL;
}

/* Returns the wrong bits of all parts. This thread takes the last, and any that gets no thread. */
static uint64_t share_out(void *(*work)(void *), void *data, size_t bytes, uint64_t seed)
{
    struct part parts[PARTS_MAX];
    struct thread *threads[PARTS_MAX];
    size_t count = min_size(max_size(bytes / PART_BYTES_LEAST, 1), PARTS_MAX);
    size_t words = bytes / sizeof(uint64_t) / count;
    for (size_t i = 0; i < count; i++) {
        bool is_last = i == count - 1;
        parts[i] = (struct part){.words = (uint64_t *)data + i * words,
                                 .bytes = is_last ? bytes - i * words * sizeof(uint64_t)
                                                  : words * sizeof(uint64_t),
                                 .first_word = seed + (i * words + 1) * WORD_STEP};
        threads[i] = is_last ? NULL : thread_start(work, &parts[i]);
        if (!threads[i])
            work(&parts[i]);
    }

    uint64_t wrong_bits = 0;
    for (size_t i = 0; i < count; i++) {
        if (threads[i])
            thread_join(threads[i]);
        wrong_bits |= parts[i].wrong_bits;
    }
    return wrong_bits;
}

void test_data_fill(void *data, size_t bytes, uint64_t seed)
{
    share_out(fill_part, data, bytes, seed);
}

void test_data_clear(void *data, size_t bytes)
{
    share_out(clear_part, data, bytes, 0);
}

bool test_data_check(const void *data, size_t bytes, uint64_t seed, struct error *error)
{
    uint64_t wrong_bits = share_out(check_part, (void *)data, bytes, seed);
    return !wrong_bits ||
           fail(error, ERROR_WRONG_RESULTS, "the copied data arrived changed, in the bits %#018llx",
                (unsigned long long)wrong_bits);
}
