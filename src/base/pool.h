/*
 * Memory that is freed all at once. A report and everything it points to live in one pool.
 *
 * Pools are for bookkeeping, and abort if the system cannot give even that. Buffers whose size
 * comes from a device or a file are allocated elsewhere, and checked. A pool is not thread-safe.
 */
#ifndef GG_BASE_POOL_H
#define GG_BASE_POOL_H

#include "base/common.h"

struct pool;

struct pool *pool_new(void);
void pool_free(struct pool *pool); /* accepts NULL */

void *pool_alloc(struct pool *pool, size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
char *pool_strdup(struct pool *pool, const char *text); /* NULL stays NULL */
char *pool_strndup(struct pool *pool, const char *text, size_t length);
char *pool_printf(struct pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
char *pool_vprintf(struct pool *pool, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* `list` with `item` added after `separator`; just `item` while the list is NULL or empty. */
const char *pool_join(struct pool *pool, const char *list, const char *separator, const char *item);

/* Returns `items`, or a larger copy, with room for one more than `count`. */
void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_bytes)
    __attribute__((returns_nonnull));

/* Appends to an array that started as NULL and has only grown this way. Earlier items may move. */
#define POOL_PUSH(pool, items, count, ...)                                                         \
    do {                                                                                           \
        (items) = pool_grow(pool, items, count, sizeof(__typeof__(*(items))));                     \
        (items)[count] = (__VA_ARGS__);                                                            \
        (count)++;                                                                                 \
    } while (0)

#endif
