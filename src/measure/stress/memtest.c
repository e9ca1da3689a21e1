#include "measure/stress/memtest.h"

#include "base/units.h"
#include "programs.h"

#define GRAIN_BYTES ((size_t)MEMTEST_GRAIN_VECTORS * VECTOR_BYTES)
#define BUFFER_BYTES GIB
#define HOST_BUFFER_BYTES (32 * MIB)
#define BUFFERS_PER_SLICE 8 /* their words must fit the log's 32-bit count */
#define GROUP_SIZE 256

static const struct sweep {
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

static struct pattern pattern_of(const struct memtest *test)
{
    uint32_t kind = test->patterns_done % MEMTEST_KINDS;
    size_t round = test->patterns_done / MEMTEST_KINDS;
    return (struct pattern){kind, kind == MEMTEST_CONSTANT ? constant_of(round)
                                                           : scramble((unsigned)round)};
}

/* A buffer's `number` past the last makes an empty launch. */
static bool launch_sweep(const struct memtest *test, const struct sweep *sweep, size_t number,
                         enum queue queue, struct error *error)
{
    struct session *session = test->session;
    const struct buffer *data = number < test->memory.count ? &test->memory.buffers[number] : NULL;
    size_t vectors = data ? data->bytes / VECTOR_BYTES : 0;
    size_t group_size = min_size(session->max_group_size, GROUP_SIZE);
    struct pattern pattern = pattern_of(test);
    struct launch launch = {
        &memtest_program,
        sweep->kernel,
        .groups = max_size(vectors / (group_size * MEMTEST_ITEM_VECTORS), 1),
        .group_size = group_size,
        LAUNCH_ARGUMENTS(ARG_BUFFER(data ? data : &test->log), ARG_BUFFER(&test->log),
                         ARG_UINT(vectors), ARG_UINT(number), ARG_UINT(pattern.kind),
                         ARG_UINT(pattern.seed), ARG_UINT(sweep->inversion),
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
    if (!test->session)
        return;
    for (size_t i = 0; i < test->memory.count; i++)
        test->session->backend->release(test->session, &test->memory.buffers[i]);
    test->session->backend->release(test->session, &test->log);
}

static size_t whole_grains(size_t bytes)
{
    return bytes / GRAIN_BYTES * GRAIN_BYTES;
}

bool memtest_take(struct memtest *test, const struct load_site *site, size_t wanted_bytes,
                  struct error *error)
{
    struct session *session = test->session;
    struct tested_memory *memory = &test->memory;
    size_t limit = session->memory_is_hosts ? HOST_BUFFER_BYTES : BUFFER_BYTES;
    limit = min_size(limit, session->max_buffer_bytes);
    wanted_bytes = whole_grains(wanted_bytes + GRAIN_BYTES - 1);

    for (size_t bytes; (bytes = whole_grains(min_size(limit, wanted_bytes - memory->bytes)));) {
        struct buffer buffer;
        if (!may_go_on(site->job, error))
            return false;
        if (session->backend->allocate(session, MEMORY_DEVICE, bytes, &buffer, error)) {
            POOL_PUSH(test->row->pool, memory->buffers, memory->count, buffer);
            memory->bytes += bytes;
        } else if (error->kind == ERROR_NO_MEMORY) {
            limit = bytes / 2;
        } else {
            return false;
        }
    }
    return memory->count || fail(error, ERROR_NO_MEMORY, "no memory is free to be tested");
}

static bool copy_log(const struct memtest *test, const struct buffer *to, const struct buffer *from,
                     struct error *error)
{
    struct session *session = test->session;
    return session->backend->copy(session, &(struct copy){to, from, .bytes = to->bytes}, error) &&
           session->backend->finish(session, error);
}

bool memtest_prepare(struct memtest *test, struct error *error)
{
    uint32_t empty[MEMTEST_LOG_WORDS] = {0};
    test->queued_bytes = 0;
    return copy_log(test, &test->log, &(struct buffer){sizeof(empty), .host = empty}, error);
}

bool memtest_queue(struct memtest *test, enum queue queue, struct error *error)
{
    const struct sweep *sweep = &sweeps[test->sweeps_done];
    const struct tested_memory *memory = &test->memory;
    for (size_t i = 0; i < BUFFERS_PER_SLICE && test->buffers_done < memory->count; i++) {
        size_t done = test->buffers_done++;
        size_t number = sweep->downwards ? memory->count - 1 - done : done;
        if (!launch_sweep(test, sweep, number, queue, error))
            return false;
        test->queued_bytes += memory->buffers[number].bytes;
    }
    return true;
}

static void advance(struct memtest *test)
{
    if (test->buffers_done < test->memory.count)
        return;
    test->buffers_done = 0;
    test->sweeps_done = (test->sweeps_done + 1) % ARRAY_SIZE(sweeps);
    test->patterns_done += test->sweeps_done == 0;
    facts_set_number(&test->row->conditions, CONDITION_PATTERNS, (double)test->patterns_done, NULL);
}

bool memtest_collect(struct memtest *test, double *moved_bytes, struct error *error)
{
    const struct sweep *sweep = &sweeps[test->sweeps_done];
    uint32_t log[MEMTEST_LOG_WORDS] = {0};
    if (!copy_log(test, &(struct buffer){sizeof(log), .host = log}, &test->log, error))
        return false;

    memory_errors_add(&test->errors, &test->memory, pattern_of(test), log);
    memory_errors_describe(&test->errors, &test->row->conditions);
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
