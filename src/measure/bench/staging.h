/*
 * The buffers of copies between host and device, and the data that shows a copy to have arrived
 * whole. No kernel is needed, so this serves the oldest cards too.
 */
#ifndef GG_MEASURE_BENCH_STAGING_H
#define GG_MEASURE_BENCH_STAGING_H

#include "measure/bench/bench.h"

/* The first `up_bytes` of both buffers go to the device, and the next `down_bytes` come back. */
struct passage {
    const struct buffer *host, *device;
    size_t bytes; /* that both buffers have */
    size_t up_bytes, down_bytes;
    uint64_t seed;
};

/* Sets the buffers and `bytes`, and allocates what is not there yet. */
bool passage_open(struct bench *bench, enum memory_kind memory, struct passage *passage,
                  struct error *error);

/* Puts new data at the start of each direction, and none at its end. */
bool passage_load(struct bench *bench, struct passage *passage, struct error *error);

/* Compares every byte at the end of each direction: ERROR_WRONG_RESULTS. */
bool passage_check(struct bench *bench, const struct passage *passage, struct error *error);

void staging_release(struct bench *bench);

#endif
