/*
 * The memory test. Each pattern is written, inverted upwards, inverted back downwards and read, and
 * each sweep covers all of the memory before the next starts. So every bit holds both values, no
 * cache can answer for the memory, and two addresses that share a cell overwrite each other.
 */
#ifndef GG_MEASURE_STRESS_MEMTEST_H
#define GG_MEASURE_STRESS_MEMTEST_H

#include "kernels/data.h"
#include "kernels/memtest.h"
#include "measure/row.h"

#define LISTED_ADDRESSES 4

/* An address counts from the start of the first buffer, as if they lay end to end. */
struct memory_errors {
    double words;
    uint32_t bits;
    size_t alias_bytes; /* 0 unless one address was found to hold another's data */
    struct wrong_word {
        size_t address;
        uint32_t found, wanted;
    } listed[LISTED_ADDRESSES];
    size_t listed_count;
};

struct memtest {
    struct session *session;
    struct measurement *row; /* gets the patterns and the errors as its conditions */
    struct buffer log;
    struct buffer *buffers; /* the memory under test */
    size_t buffer_count, bytes;
    struct memory_errors errors;
    size_t patterns_done, sweeps_done, buffers_done;
    size_t queued_bytes;
};

/* Builds the kernels, so that what is free afterwards can all be tested. Close it either way. */
bool memtest_open(struct memtest *test, struct session *session, struct measurement *row,
                  struct error *error);
void memtest_close(struct memtest *test);

/* Takes as much of `wanted_bytes` as it can get, and fails only if that is nothing. */
bool memtest_take(struct memtest *test, struct job *job, size_t wanted_bytes, struct error *error);

/*
 * One slice is these three calls, with the timer around the second: it queues the next few buffers'
 * part of a sweep. The third fails with ERROR_WRONG_RESULTS if the slice was not carried out, or if
 * there are errors and every kind of pattern has had its turn.
 */
bool memtest_prepare(struct memtest *test, struct error *error);
bool memtest_queue(struct memtest *test, enum queue queue, struct error *error);
bool memtest_collect(struct memtest *test, double *moved_bytes, struct error *error);

/* Whether every kind of pattern has been through all of the memory. */
bool memtest_is_conclusive(const struct memtest *test);

#endif
