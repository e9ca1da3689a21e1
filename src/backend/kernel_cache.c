#include "backend/kernel_cache.h"

void *kernel_cache_get(struct kernel_cache *cache, struct session *session,
                       const struct launch *launch, struct error *error)
{
    struct compiled *program = NULL;
    for (size_t i = 0; i < cache->count; i++) {
        struct compiled *item = &cache->items[i];
        if (item->source == launch->program && text_equal(item->kernel, launch->kernel))
            return item->id;
        if (item->source == launch->program && !item->kernel)
            program = item;
    }
    if (!program) {
        POOL_PUSH(cache->pool, cache->items, cache->count,
                  (struct compiled){.source = launch->program});
        program = &cache->items[cache->count - 1];
        cache->build(session, program);
    }
    if (program->failure.kind != ERROR_NONE) {
        fail_as(error, &program->failure);
        return NULL;
    }

    void *id = cache->create_kernel(session, program->id, launch->kernel, error);
    if (id)
        POOL_PUSH(cache->pool, cache->items, cache->count,
                  (struct compiled){.source = launch->program,
                                    .kernel = pool_strdup(cache->pool, launch->kernel),
                                    .id = id});
    return id;
}
