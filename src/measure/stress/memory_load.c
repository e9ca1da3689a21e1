/* The memory test alone, over all the memory that can be had. */
#include "base/units.h"
#include "measure/stress/load.h"
#include "measure/stress/memtest.h"

#define SHARE_OF_FREE 0.98 /* the rest is for the driver and the desktop */
#define PROMISED_SHARE 0.95
#define SHARE_OF_HOST 0.25
#define MOST_OF_HOST_BYTES (2.0 * GIB)

static double default_bytes(const struct session *session, double free_bytes)
{
    return session->memory_is_hosts ? fmin(SHARE_OF_HOST * free_bytes, MOST_OF_HOST_BYTES)
                                    : SHARE_OF_FREE * free_bytes;
}

/* A pass over less than was meant to be tested would be taken for a pass over all of it. */
static void admit_shortfall(const struct memtest *test, struct load_site *site, double meant_bytes)
{
    double bytes = (double)test->memory.bytes;
    if (bytes < PROMISED_SHARE * meant_bytes)
        site->shortfall =
            pool_printf(site->row->pool, "it could get only %s of %s",
                        quantity(bytes, UNIT_BYTES).text, quantity(meant_bytes, UNIT_BYTES).text);
    if (test->memory.bytes < 2 * test->session->cache_bytes)
        device_add_note(site->device,
                        "The memory test covered only %s, so the cache may have answered for the "
                        "memory.",
                        quantity(bytes, UNIT_BYTES).text);
}

static bool take_memory(struct memtest *test, struct load_site *site, struct error *error)
{
    struct session *session = test->session;
    size_t room;
    if (!session->backend->free_bytes(session, &room, error))
        return false;

    double free_bytes = (double)room, asked_bytes = site->memory_bytes;
    if (asked_bytes > free_bytes)
        return fail(error, ERROR_NO_MEMORY, "--memory asks for %s, and only %s is free",
                    quantity(asked_bytes, UNIT_BYTES).text, quantity(free_bytes, UNIT_BYTES).text);
    double wanted_bytes = known_or(asked_bytes, default_bytes(session, free_bytes));
    if (!memtest_take(test, site, (size_t)wanted_bytes, error))
        return false;

    bool all_that_is_free = !known(asked_bytes) && !session->memory_is_hosts;
    admit_shortfall(test, site, all_that_is_free ? free_bytes : wanted_bytes);
    double bytes = (double)test->memory.bytes;
    facts_set_number(&test->row->conditions, CONDITION_TESTED_BYTES, bytes, NULL);
    facts_set_number(&test->row->conditions, CONDITION_COVERAGE, fmin(bytes / free_bytes, 1), NULL);
    return true;
}

static void stop(void *state)
{
    memtest_close(state);
}

static void *start(struct load_site *site, struct error *error)
{
    struct memtest *test = pool_alloc(site->row->pool, sizeof(*test));
    if (memtest_open(test, site->session, site->row, error) && take_memory(test, site, error))
        return test;
    stop(test);
    return NULL;
}

static bool step(void *state, struct slice *slice, struct error *error)
{
    struct memtest *test = state;
    struct session *session = test->session;
    bool passed = memtest_prepare(test, error) && session->backend->start_timer(session, error) &&
                  memtest_queue(test, QUEUE_MAIN, error) &&
                  session->backend->stop_timer(session, &slice->elapsed_s, error) &&
                  memtest_collect(test, &slice->work, error);
    slice->conclusive = memtest_is_conclusive(test);
    return passed;
}

const struct load memory_load = {
    KIND_STRESS_MEMORY, .time_share = 0.3, .start = start, .step = step, .stop = stop,
};
