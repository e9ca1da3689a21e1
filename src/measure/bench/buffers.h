/* Small conveniences over a back end's memory. Those that move data wait for it. */
#ifndef GG_MEASURE_BENCH_BUFFERS_H
#define GG_MEASURE_BENCH_BUFFERS_H

#include "backend/backend.h"

/* Halves `bytes` while memory is short, down to `least_bytes`. A failure leaves it empty. */
bool buffer_allocate(struct session *session, enum memory_kind kind, size_t bytes,
                     size_t least_bytes, struct buffer *buffer, struct error *error);

/* Accepts a buffer that was never allocated. */
void buffer_release(struct session *session, struct buffer *buffer);

bool buffer_write(struct session *session, const struct buffer *buffer, size_t offset,
                  const void *data, size_t bytes, struct error *error);
bool buffer_read(struct session *session, const struct buffer *buffer, size_t offset, void *data,
                 size_t bytes, struct error *error);

bool copy_and_wait(struct session *session, const struct copy *copy, struct error *error);

static inline size_t power_of_two_within(size_t limit)
{
    size_t power = 1;
    while (power <= limit / 2)
        power *= 2;
    return power;
}

/* The least number of bits that can tell `count` things apart. */
static inline unsigned bits_for(size_t count)
{
    unsigned bits = 0;
    while (((size_t)1 << bits) < count)
        bits++;
    return bits;
}

#endif
