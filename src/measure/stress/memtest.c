#include "measure/stress/memtest.h"

#include "base/units.h"
#include "measure/bench/buffers.h"
#include "programs.h"

#define GRAIN_BYTES ((size_t)MEMTEST_GRAIN_VECTORS * VECTOR_BYTES)
#define BUFFER_BYTES GIB
#define PAGED_BUFFER_BYTES                                                                         \
    (256 * MIB) /* Windows' watchdog may time a whole slice as one launch                          \
                 */
#define HOST_BUFFER_BYTES (32 * MIB)
#define BUFFERS_PER_SLICE 8 /* their words must fit the log's 32-bit count */
#define GROUP_SIZE 256
#define LANES 4

static const struct memtest_sweep {
    const char *kernel;
    uint32_t inversion;
    bool downwards, reads, writes;
} sweeps[] = {
    {"memtest_write", .writes = true},
    {"memtest_invert", .reads = true, .writes = true},
    {"memtest_invert", .inversion = UINT32_MAX, .downwards = true, .reads = true, .writes = true},
    {"memtest_check", .reads = true},
};

/* All zeros, stripes of each width, and then a one that walks through the word. */
static uint32_t constant_of(size_t round)
{
    static const uint32_t stripes[] = {0, 0x55555555, 0x33333333, 0x0F0F0F0F, 0x00FF00FF, 0xFFFF};
    round %= ARRAY_SIZE(stripes) + 32;
    return round < ARRAY_SIZE(stripes) ? stripes[round] : 1U << (round - ARRAY_SIZE(stripes));
}

static uint32_t pattern_kind(const struct memtest *test)
{
    return test->patterns_done % MEMTEST_KINDS;
}

static uint32_t pattern_seed(const struct memtest *test)
{
    size_t round = test->patterns_done / MEMTEST_KINDS;
    return pattern_kind(test) == MEMTEST_CONSTANT ? constant_of(round) : scramble((unsigned)round);
}

/* A buffer's `number` past the last makes an empty launch. */
static bool launch_sweep(const struct memtest *test, const struct memtest_sweep *sweep,
                         size_t number, enum queue queue, struct error *error)
{
    struct session *session = test->session;
    const struct buffer *data = number < test->buffer_count ? &test->buffers[number] : NULL;
    size_t vectors = data ? data->bytes / VECTOR_BYTES : 0;
    size_t group_size = min_size(session->max_group_size, GROUP_SIZE);
    struct launch launch = {
        &memtest_program,
        sweep->kernel,
        .groups = max_size(vectors / (group_size * MEMTEST_ITEM_VECTORS), 1),
        .group_size = group_size,
        LAUNCH_ARGUMENTS(ARG_BUFFER(data ? data : &test->log), ARG_BUFFER(&test->log),
                         ARG_UINT(vectors), ARG_UINT(number), ARG_UINT(pattern_kind(test)),
                         ARG_UINT(pattern_seed(test)), ARG_UINT(sweep->inversion),
                         ARG_UINT(sweep->downwards)),
        .queue = queue,
    };
    return session->backend->launch(session, &launch, error);
}

bool memtest_open(struct memtest *test, struct session *session, struct measurement *row,
                  struct error *error)
{
    *test = (struct memtest){.session = session, .row = row};
    if (!session->backend->allocate(session, MEMORY_DEVICE, MEMTEST_LOG_WORDS * sizeof(uint32_t),
                                    &test->log, error))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(sweeps); i++)
        if (!launch_sweep(test, &sweeps[i], 0, QUEUE_MAIN, error))
            return false;
    return session->backend->finish(session, error);
}

void memtest_close(struct memtest *test)
{
    for (size_t i = 0; i < test->buffer_count; i++)
        buffer_release(test->session, &test->buffers[i]);
    buffer_release(test->session, &test->log);
}

static size_t whole_grains(size_t bytes)
{
    return bytes / GRAIN_BYTES * GRAIN_BYTES;
}

bool memtest_take(struct memtest *test, struct job *job, size_t wanted_bytes, struct error *error)
{
    struct session *session = test->session;
    size_t limit = session->memory_is_hosts ? HOST_BUFFER_BYTES
                   : session->is_paged      ? PAGED_BUFFER_BYTES
                                            : BUFFER_BYTES;
    limit = min_size(limit, session->max_buffer_bytes);
    wanted_bytes = whole_grains(wanted_bytes + GRAIN_BYTES - 1);

    for (size_t bytes; (bytes = whole_grains(min_size(limit, wanted_bytes - test->bytes)));) {
        struct buffer buffer;
        if (!may_go_on(job, error))
            return false;
        if (session->backend->allocate(session, MEMORY_DEVICE, bytes, &buffer, error)) {
            POOL_PUSH(test->row->pool, test->buffers, test->buffer_count, buffer);
            test->bytes += bytes;
        } else if (error->kind == ERROR_NO_MEMORY) {
            limit = bytes / 2;
        } else {
            return false;
        }
    }
    return test->buffer_count || fail(error, ERROR_NO_MEMORY, "no memory is free to be tested");
}

bool memtest_prepare(struct memtest *test, struct error *error)
{
    uint32_t empty[MEMTEST_LOG_WORDS] = {0};
    test->queued_bytes = 0;
    return buffer_write(test->session, &test->log, 0, empty, sizeof(empty), error);
}

bool memtest_queue(struct memtest *test, enum queue queue, struct error *error)
{
    const struct memtest_sweep *sweep = &sweeps[test->sweeps_done];
    for (size_t i = 0; i < BUFFERS_PER_SLICE && test->buffers_done < test->buffer_count; i++) {
        size_t done = test->buffers_done++;
        size_t number = sweep->downwards ? test->buffer_count - 1 - done : done;
        if (!launch_sweep(test, sweep, number, queue, error))
            return false;
        test->queued_bytes += test->buffers[number].bytes;
    }
    return true;
}

static bool find_address(const struct memtest *test, uint32_t buffer, uint32_t index,
                         size_t *address)
{
    *address = (size_t)index * VECTOR_BYTES;
    if (buffer >= test->buffer_count || *address >= test->buffers[buffer].bytes)
        return false;
    for (size_t i = 0; i < buffer; i++)
        *address += test->buffers[i].bytes;
    return true;
}

/* Whose address pattern a vector is, in either of its forms. No single wrong bit can make one. */
static bool find_owner(const struct memtest *test, uint32_t seed, const uint32_t *vector,
                       size_t *address)
{
    return vector[2] == ~vector[0] && vector[3] == ~vector[1] &&
           (find_address(test, vector[1] ^ seed, vector[0] ^ seed, address) ||
            find_address(test, vector[3] ^ seed, vector[2] ^ seed, address));
}

static void list_word(struct memory_errors *errors, struct wrong_word word)
{
    for (size_t i = 0; i < errors->listed_count; i++)
        if (errors->listed[i].address == word.address)
            return;
    if (errors->listed_count < LISTED_ADDRESSES)
        errors->listed[errors->listed_count++] = word;
}

static void add_record(struct memtest *test, const uint32_t *record)
{
    struct memory_errors *errors = &test->errors;
    const uint32_t *found = record + 2, *wanted = found + LANES;
    size_t address, owner;
    if (!find_address(test, record[0], record[1], &address))
        return;

    for (size_t lane = 0; lane < LANES; lane++)
        if (found[lane] != wanted[lane])
            list_word(errors, (struct wrong_word){address + lane * sizeof(uint32_t), found[lane],
                                                  wanted[lane]});
    if (!errors->alias_bytes && pattern_kind(test) == MEMTEST_ADDRESS &&
        find_owner(test, pattern_seed(test), found, &owner))
        errors->alias_bytes = max_size(address, owner) - min_size(address, owner);
}

/* The log comes from memory that may be faulty, so nothing in it is trusted to be in range. */
static void add_errors(struct memtest *test, const uint32_t log[MEMTEST_LOG_WORDS])
{
    test->errors.words += log[MEMTEST_WRONG_WORDS];
    test->errors.bits |= log[MEMTEST_WRONG_BITS];
    for (size_t i = 0; i < min_size(log[MEMTEST_CLAIMED_RECORDS], MEMTEST_RECORDS); i++)
        add_record(test, log + MEMTEST_FIRST_RECORD + i * MEMTEST_RECORD_WORDS);
}

static void describe_errors(const struct memory_errors *errors, struct facts *conditions)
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

static void advance(struct memtest *test)
{
    if (test->buffers_done < test->buffer_count)
        return;
    test->buffers_done = 0;
    test->sweeps_done = (test->sweeps_done + 1) % ARRAY_SIZE(sweeps);
    test->patterns_done += test->sweeps_done == 0;
    facts_set_number(&test->row->conditions, CONDITION_PATTERNS, (double)test->patterns_done, NULL);
}

bool memtest_collect(struct memtest *test, double *moved_bytes, struct error *error)
{
    const struct memtest_sweep *sweep = &sweeps[test->sweeps_done];
    uint32_t log[MEMTEST_LOG_WORDS] = {0};
    if (!buffer_read(test->session, &test->log, 0, log, sizeof(log), error))
        return false;

    add_errors(test, log);
    describe_errors(&test->errors, &test->row->conditions);
    size_t proofs = sweep->reads ? test->queued_bytes / GRAIN_BYTES : 0;
    if (log[MEMTEST_PROOFS] != proofs && test->errors.words == 0)
        return fail(error, ERROR_WRONG_RESULTS,
                    "the device reported a sweep as done, but checked %u of its %zu blocks",
                    log[MEMTEST_PROOFS], proofs);

    advance(test);
    *moved_bytes = (double)test->queued_bytes * (sweep->reads + sweep->writes);
    if (memtest_is_conclusive(test) && test->errors.words > 0)
        return fail(error, ERROR_WRONG_RESULTS, "words that read back wrong: %s",
                    grouped(test->errors.words, 0).text);
    return true;
}

bool memtest_is_conclusive(const struct memtest *test)
{
    return test->patterns_done >= MEMTEST_KINDS;
}
