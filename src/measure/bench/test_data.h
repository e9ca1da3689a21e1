/* Data on the host for copies to carry. Several threads share a large buffer. */
#ifndef GG_MEASURE_BENCH_TEST_DATA_H
#define GG_MEASURE_BENCH_TEST_DATA_H

#include <stdint.h>

#include "base/error.h"

/* No two words are alike, and no other seed gives the same. */
void test_data_fill(void *data, size_t bytes, uint64_t seed);
void test_data_clear(void *data, size_t bytes);

/* Fails with ERROR_WRONG_RESULTS unless every byte is what test_data_fill would write. */
bool test_data_check(const void *data, size_t bytes, uint64_t seed, struct error *error);

#endif
