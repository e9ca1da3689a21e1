/* The few definitions that every file uses. */
#ifndef GG_BASE_COMMON_H
#define GG_BASE_COMMON_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/libc.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/*
 * An unknown quantity is a NaN, so whatever is computed from it is unknown too and every
 * comparison with it is false. An unknown text is NULL.
 */
#define UNKNOWN ((double)NAN)

static inline bool known(double quantity)
{
    return isfinite(quantity);
}

static inline double known_or(double quantity, double fallback)
{
    return known(quantity) ? quantity : fallback;
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* An unknown text equals nothing and starts with nothing. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static inline bool text_starts(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

#endif
