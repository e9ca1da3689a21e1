/* One thread's part in a launch: its arguments, its share of the items, and what it reports. */
#ifndef GG_BACKEND_CPU_CALL_H
#define GG_BACKEND_CPU_CALL_H

#include "backend/backend.h"
#include "kernels/data.h"

#define PAGE_BYTES (4 * KIB)

/* A group is one item. */
struct native_call {
    const struct launch *launch;
    size_t member, members;
};

/* NULL where the argument is a number. */
static inline void *buffer_argument(const struct native_call *call, size_t index)
{
    const struct buffer *buffer = call->launch->arguments[index].buffer;
    return buffer ? buffer->host : NULL;
}

static inline uint32_t uint_argument(const struct native_call *call, size_t index)
{
    return call->launch->arguments[index].integer;
}

static inline float float_argument(const struct native_call *call, size_t index)
{
    return call->launch->arguments[index].real;
}

struct item_span {
    size_t begin, end;
};

/* A member's even share of `count` things, cut at multiples of `grain`. */
static inline struct item_span span_of(size_t count, size_t grain, size_t member, size_t members)
{
    size_t grains = (count + grain - 1) / grain;
    return (struct item_span){min_size(grains * member / members * grain, count),
                              min_size(grains * (member + 1) / members * grain, count)};
}

/* This thread's share of those items whose index is under `limit`. */
static inline struct item_span items_of(const struct native_call *call, size_t limit, size_t grain)
{
    return span_of(min_size(call->launch->groups, limit), grain, call->member, call->members);
}

/* The same in whole pages, where each item has one of `count` vectors. */
static inline struct item_span vectors_of(const struct native_call *call, size_t count)
{
    return items_of(call, count, PAGE_BYTES / VECTOR_BYTES);
}

struct native_tally {
    uint32_t proofs, errors;
};

static inline void tally_result(struct native_tally *tally, uint32_t index, bool right)
{
    tally->errors += !right;
    tally->proofs += right && pattern_mark(index);
}

static inline void tally_publish(const struct native_tally *tally, uint32_t *counters)
{
    __atomic_fetch_add(counters + TALLY_PROOFS, tally->proofs, __ATOMIC_RELAXED);
    __atomic_fetch_add(counters + TALLY_ERRORS, tally->errors, __ATOMIC_RELAXED);
}

/*
 * The clock of the calling thread's core, whose cycle counter a process cannot read. Times a chain
 * of additions, which take one cycle each. Lasts some 0.1 ms.
 */
double core_clock_hz(void);

/* For kernels on wide registers, under which the clock is not what core_clock_hz finds. */
static inline void leave_no_timing(const struct native_call *call, uint32_t *timing)
{
    if (call->member == 0)
        timing[0] = timing[1] = 0;
}

#endif
