/* What the memory test has found, gathered from the logs of its sweeps. */
#ifndef GG_MEASURE_STRESS_MEMORY_ERRORS_H
#define GG_MEASURE_STRESS_MEMORY_ERRORS_H

#include "backend/backend.h"
#include "kernels/data.h"
#include "kernels/memtest.h"

#define LISTED_ADDRESSES 4

/* An address counts from the start of the first buffer, as if they lay end to end. */
struct tested_memory {
    struct buffer *buffers;
    size_t count, bytes;
};

struct pattern {
    uint32_t kind, seed;
};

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

/* The log comes from memory that may be faulty, so nothing in it is trusted to be in range. */
void memory_errors_add(struct memory_errors *errors, const struct tested_memory *memory,
                       struct pattern pattern, const uint32_t log[MEMTEST_LOG_WORDS]);

void memory_errors_describe(const struct memory_errors *errors, struct facts *conditions);

#endif
