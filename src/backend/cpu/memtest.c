/* Native forms of kernels/memtest.cl. Memory bounds them, so one portable form serves all paths. */
#include "backend/cpu/kernels.h"

/* After data.h, which it builds on. */
#include "kernels/memtest.h"

#define LANES 4
#define BLOCK_VECTORS 64
#define BLOCK_WORDS ((size_t)BLOCK_VECTORS * LANES)

enum { DATA, LOG, COUNT, BUFFER, KIND, SEED, INVERSION, DOWNWARDS };
enum { CHECKS = 1, WRITES = 2 };

static void log_vector(uint32_t *log, uint32_t buffer, uint32_t index, const uint32_t *found,
                       const uint32_t *wanted)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        __atomic_fetch_add(&log[MEMTEST_WRONG_WORDS], found[lane] != wanted[lane],
                           __ATOMIC_RELAXED);
        __atomic_fetch_or(&log[MEMTEST_WRONG_BITS], found[lane] ^ wanted[lane], __ATOMIC_RELAXED);
    }
    size_t slot = __atomic_fetch_add(&log[MEMTEST_CLAIMED_RECORDS], 1, __ATOMIC_RELAXED);
    if (slot >= MEMTEST_RECORDS)
        return;

    uint32_t *record = log + MEMTEST_FIRST_RECORD + slot * MEMTEST_RECORD_WORDS;
    record[0] = buffer;
    record[1] = index;
    memcpy(record + 2, found, VECTOR_BYTES);
    memcpy(record + 2 + LANES, wanted, VECTOR_BYTES);
}

/* Compares a copy, because a weak cell may read differently a second time. */
static void check_block(const struct argument *arguments, uint32_t first, const uint32_t *block,
                        const uint32_t *wanted)
{
    uint32_t found[BLOCK_WORDS], *log = arguments[LOG].buffer->host;
    memcpy(found, block, sizeof(found));
    if (first % MEMTEST_GRAIN_VECTORS == 0)
        __atomic_fetch_add(&log[MEMTEST_PROOFS], 1, __ATOMIC_RELAXED);
    if (memcmp(found, wanted, sizeof(found)) == 0)
        return;

    for (size_t word = 0; word < BLOCK_WORDS; word += LANES)
        if (memcmp(found + word, wanted + word, VECTOR_BYTES) != 0)
            log_vector(log, arguments[BUFFER].integer, first + (uint32_t)(word / LANES),
                       found + word, wanted + word);
}

static inline void fill_as(uint32_t kind, const struct argument *arguments, uint32_t first,
                           uint32_t *words)
{
    uint32_t seed = arguments[SEED].integer, buffer = arguments[BUFFER].integer;
    uint32_t inversion = arguments[INVERSION].integer;
    for (uint32_t vector = 0; vector < BLOCK_VECTORS; vector++, words += LANES)
        for (uint32_t lane = 0; lane < LANES; lane++)
            words[lane] = memtest_word(kind, seed, buffer, first + vector, lane) ^ inversion;
}

/* A constant kind lets the compiler vectorise the loop. */
static void fill_block(const struct argument *arguments, uint32_t first, uint32_t *words)
{
    if (arguments[KIND].integer == MEMTEST_ADDRESS)
        fill_as(MEMTEST_ADDRESS, arguments, first, words);
    else if (arguments[KIND].integer == MEMTEST_CONSTANT)
        fill_as(MEMTEST_CONSTANT, arguments, first, words);
    else
        fill_as(MEMTEST_RANDOM, arguments, first, words);
}

static void sweep(const struct native_call *call, int actions)
{
    const struct argument *arguments = call->launch->arguments;
    struct item_span span =
        span_of(arguments[COUNT].integer, MEMTEST_GRAIN_VECTORS, call->member, call->members);
    uint32_t inversion = actions & CHECKS ? UINT32_MAX : 0;

    for (size_t done = 0; done < span.end - span.begin; done += BLOCK_VECTORS) {
        size_t first =
            arguments[DOWNWARDS].integer ? span.end - BLOCK_VECTORS - done : span.begin + done;
        uint32_t wanted[BLOCK_WORDS];
        uint32_t *block = (uint32_t *)arguments[DATA].buffer->host + first * LANES;
        fill_block(arguments, (uint32_t)first, wanted);
        if (actions & CHECKS)
            check_block(arguments, (uint32_t)first, block, wanted);
        if (actions & WRITES)
            for (size_t word = 0; word < BLOCK_WORDS; word++)
                block[word] = wanted[word] ^ inversion;
    }
}

static void memtest_write(const struct native_call *call)
{
    sweep(call, WRITES);
}

static void memtest_check(const struct native_call *call)
{
    sweep(call, CHECKS);
}

static void memtest_invert(const struct native_call *call)
{
    sweep(call, CHECKS | WRITES);
}

const struct native_kernel memtest_kernels[] = {
    {"memtest_write", memtest_write},
    {"memtest_check", memtest_check},
    {"memtest_invert", memtest_invert},
    {NULL, NULL},
};
