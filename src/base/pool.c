#include "base/pool.h"

#include <stdlib.h>

/* One allocation each, so that sanitizers see every overrun. */
struct block {
    struct block *next;
    max_align_t bytes[];
};

struct pool {
    struct block *blocks;
};

static void *zeroed_or_abort(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        abort();
    return memory;
}

struct pool *pool_new(void)
{
    return zeroed_or_abort(sizeof(struct pool));
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    while (pool->blocks) {
        struct block *next = pool->blocks->next;
        free(pool->blocks);
        pool->blocks = next;
    }
    free(pool);
}

void *pool_alloc(struct pool *pool, size_t bytes)
{
    struct block *block = zeroed_or_abort(sizeof(*block) + bytes);
    block->next = pool->blocks;
    pool->blocks = block;
    return block->bytes;
}

char *pool_strndup(struct pool *pool, const char *text, size_t length)
{
    length = strnlen(text, length);
    return memcpy(pool_alloc(pool, length + 1), text, length);
}

char *pool_strdup(struct pool *pool, const char *text)
{
    return text ? pool_strndup(pool, text, strlen(text)) : NULL;
}

char *pool_vprintf(struct pool *pool, const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    char *kept = pool_strdup(pool, text);
    free(text);
    return kept;
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}

const char *pool_join(struct pool *pool, const char *list, const char *separator, const char *item)
{
    if (!list || !*list)
        return pool_strdup(pool, item);
    return pool_printf(pool, "%s%s%s", list, separator, item);
}

void *pool_grow(struct pool *pool, void *items, size_t count, size_t item_bytes)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;

    void *larger = pool_alloc(pool, max_size(2 * count, 1) * item_bytes);
    if (count)
        memcpy(larger, items, count * item_bytes);
    return larger;
}
