#include "measure/stress/memory_errors.h"

#define LANES 4

static bool find_address(const struct tested_memory *memory, uint32_t buffer, uint32_t index,
                         size_t *address)
{
    *address = (size_t)index * VECTOR_BYTES;
    if (buffer >= memory->count || *address >= memory->buffers[buffer].bytes)
        return false;
    for (size_t i = 0; i < buffer; i++)
        *address += memory->buffers[i].bytes;
    return true;
}

/* Whose address pattern a vector is, in either of its forms. No single wrong bit can make one. */
static bool find_owner(const struct tested_memory *memory, uint32_t seed, const uint32_t *vector,
                       size_t *address)
{
    return vector[2] == ~vector[0] && vector[3] == ~vector[1] &&
           (find_address(memory, vector[1] ^ seed, vector[0] ^ seed, address) ||
            find_address(memory, vector[3] ^ seed, vector[2] ^ seed, address));
}

static void list_word(struct memory_errors *errors, struct wrong_word word)
{
    for (size_t i = 0; i < errors->listed_count; i++)
        if (errors->listed[i].address == word.address)
            return;
    if (errors->listed_count < LISTED_ADDRESSES)
        errors->listed[errors->listed_count++] = word;
}

static void add_record(struct memory_errors *errors, const struct tested_memory *memory,
                       struct pattern pattern, const uint32_t *record)
{
    const uint32_t *found = record + 2, *wanted = found + LANES;
    size_t address, owner;
    if (!find_address(memory, record[0], record[1], &address))
        return;

    for (size_t lane = 0; lane < LANES; lane++)
        if (found[lane] != wanted[lane])
            list_word(errors, (struct wrong_word){address + lane * sizeof(uint32_t), found[lane],
                                                  wanted[lane]});
    if (!errors->alias_bytes && pattern.kind == MEMTEST_ADDRESS &&
        find_owner(memory, pattern.seed, found, &owner))
        errors->alias_bytes = max_size(address, owner) - min_size(address, owner);
}

void memory_errors_add(struct memory_errors *errors, const struct tested_memory *memory,
                       struct pattern pattern, const uint32_t log[MEMTEST_LOG_WORDS])
{
    errors->words += log[MEMTEST_WRONG_WORDS];
    errors->bits |= log[MEMTEST_WRONG_BITS];
    for (size_t i = 0; i < min_size(log[MEMTEST_CLAIMED_RECORDS], MEMTEST_RECORDS); i++)
        add_record(errors, memory, pattern, log + MEMTEST_FIRST_RECORD + i * MEMTEST_RECORD_WORDS);
}

void memory_errors_describe(const struct memory_errors *errors, struct facts *conditions)
{
    facts_set_number(conditions, CONDITION_MEMORY_ERRORS, errors->words, NULL);
    if (errors->words == 0)
        return;

    struct pool *pool = conditions->pool;
    const char *addresses = NULL;
    for (size_t i = 0; i < errors->listed_count; i++) {
        const struct wrong_word *word = &errors->listed[i];
        addresses = pool_join(pool, addresses, ", ",
                              pool_printf(pool, "0x%zx held 0x%08x for 0x%08x", word->address,
                                          word->found, word->wanted));
    }
    facts_set_text(conditions, CONDITION_ERROR_ADDRESSES, addresses, NULL);
    facts_set_text(conditions, CONDITION_ERROR_BITS, pool_printf(pool, "0x%08x", errors->bits),
                   NULL);
    if (errors->alias_bytes)
        facts_set_number(conditions, CONDITION_ALIAS_BYTES, (double)errors->alias_bytes, NULL);
}
