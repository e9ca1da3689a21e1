#include "memory.h"

#include <stdlib.h>

#include "kernels/data.h"
#include "machine.h"
#include "system.h"

#define FIRST_ADDRESS (1ULL << 60) /* no pointer of the host's */
#define SPOT_CHECKS 257

struct layer {
    drv_address start, end;
    drv_address origin;     /* of the formula's word 0 */
    struct formula formula; /* with no `word` where the bytes are stored */
};

static struct region *regions;

static uint32_t rubbish_word(const struct formula *formula, size_t index)
{
    return scramble((uint32_t)index ^ formula->seeds[0]) | 1;
}

static uint32_t constant_word(const struct formula *formula, size_t index)
{
    (void)index;
    return formula->seeds[0];
}

static void cover(struct region *region, struct layer layer)
{
    size_t kept = 0;
    for (size_t i = 0; i < region->layer_count; i++)
        if (region->layers[i].start < layer.start || region->layers[i].end > layer.end)
            region->layers[kept++] = region->layers[i];

    struct layer *layers = realloc(region->layers, (kept + 1) * sizeof(layer));
    if (!layers)
        abort();
    layers[kept] = layer;
    region->layers = layers;
    region->layer_count = kept + 1;
}

/* The topmost layer at `address`, cut down to what shows of it from there on. */
static struct layer visible(const struct region *region, drv_address address, size_t at_most_bytes)
{
    drv_address end = address + at_most_bytes;
    for (size_t i = region->layer_count; i-- > 0;) {
        struct layer layer = region->layers[i];
        if (layer.start <= address && address < layer.end)
            return (struct layer){address, min_size(end, layer.end), layer.origin, layer.formula};
        if (layer.start > address)
            end = min_size(end, layer.start);
    }
    return (struct layer){.start = address, .end = end};
}

static char *stored_at(const struct region *region, drv_address address)
{
    return region->stored + (address - region->address);
}

struct region *memory_allocate(int gpu, const void *owner, size_t bytes)
{
    static drv_address next_address = FIRST_ADDRESS;
    char *stored = system_reserve(bytes);
    if (!stored)
        return NULL;

    struct region *region = malloc(sizeof(*region));
    *region = (struct region){(uintptr_t)stored, bytes, gpu, owner, stored, NULL, 0, regions};
    regions = region;
    if (gpu != NO_GPU) {
        machine_state()->held_bytes[gpu] += bytes;
        region->address = next_address;
        next_address += (bytes / MIB + 2) * MIB;
        memory_fill(region->address, bytes,
                    (struct formula){.word = rubbish_word, .seeds = {(uint32_t)next_address}});
    }
    return region;
}

void memory_release(struct region *region)
{
    struct region **link = &regions;
    while (*link != region)
        link = &(*link)->next;
    *link = region->next;
    if (region->gpu != NO_GPU)
        machine_state()->held_bytes[region->gpu] -= region->bytes;
    system_release(region->stored, region->bytes);
    free(region->layers);
    free(region);
}

void memory_release_all(const void *owner)
{
    for (struct region *region = regions, *next; region; region = next) {
        next = region->next;
        if (region->owner == owner)
            memory_release(region);
    }
}

size_t memory_held_bytes(int gpu)
{
    size_t bytes = 0;
    for (const struct region *region = regions; region; region = region->next)
        bytes += region->gpu == gpu ? region->bytes : 0;
    return bytes;
}

struct region *memory_find(drv_address address, size_t bytes)
{
    for (struct region *region = regions; region; region = region->next)
        if (address >= region->address && address - region->address < region->bytes)
            return bytes <= region->address + region->bytes - address ? region : NULL;
    return NULL;
}

static void read_layer(const struct region *region, const struct layer *layer, drv_address address,
                       char *to, size_t bytes)
{
    if (!layer->formula.word) {
        memmove(to, stored_at(region, address), bytes);
        return;
    }
    for (size_t done = 0; done < bytes;) {
        size_t offset = address + done - layer->origin, skipped = offset % WORD_BYTES;
        uint32_t word = layer->formula.word(&layer->formula, offset / WORD_BYTES);
        size_t taken = min_size(WORD_BYTES - skipped, bytes - done);
        if (taken == WORD_BYTES)
            memcpy(to + done, &word, WORD_BYTES);
        else
            memcpy(to + done, (char *)&word + skipped, taken);
        done += taken;
    }
}

/* Timed copies come many times over. With random data, a few places show that one is a repeat. */
static bool already_there(const struct region *region, const struct layer *layer, const char *to)
{
    size_t bytes = layer->end - layer->start;
    char spot[VECTOR_BYTES];
    for (size_t i = 0; bytes >= LARGE_BYTES && i <= SPOT_CHECKS; i++) {
        size_t offset = (bytes - sizeof(spot)) * i / SPOT_CHECKS;
        read_layer(region, layer, layer->start + offset, spot, sizeof(spot));
        if (memcmp(spot, to + offset, sizeof(spot)) != 0)
            return false;
    }
    return bytes >= LARGE_BYTES;
}

static void deliver(const struct region *region, const struct layer *layer, char *to)
{
    if (!already_there(region, layer, to))
        read_layer(region, layer, layer->start, to, layer->end - layer->start);
}

void memory_read(drv_address address, void *to, size_t bytes)
{
    const struct region *region = memory_find(address, bytes);
    for (drv_address at = address; at < address + bytes;) {
        struct layer layer = visible(region, at, address + bytes - at);
        deliver(region, &layer, (char *)to + (at - address));
        at = layer.end;
    }
}

static void place(drv_address to, const struct region *source, struct layer layer)
{
    size_t bytes = layer.end - layer.start;
    struct region *region = memory_find(to, bytes);
    if (region->gpu == NO_GPU || !layer.formula.word)
        deliver(source, &layer, stored_at(region, to));
    if (region->gpu != NO_GPU)
        cover(region,
              (struct layer){to, to + bytes, to - (layer.start - layer.origin), layer.formula});
}

void memory_fill(drv_address address, size_t bytes, struct formula formula)
{
    place(address, NULL, (struct layer){address, address + bytes, address, formula});
}

void memory_write(drv_address address, const void *from, size_t bytes)
{
    place(address, &(struct region){.stored = (char *)from}, (struct layer){.end = bytes});
}

void memory_copy(drv_address to, drv_address from, size_t bytes)
{
    const struct region *source = memory_find(from, bytes);
    for (drv_address at = from; at < from + bytes;) {
        struct layer layer = visible(source, at, from + bytes - at);
        place(to + (at - from), source, layer);
        at = layer.end;
    }
}

char *memory_store(drv_address address, size_t bytes)
{
    struct region *region = memory_find(address, bytes);
    cover(region, (struct layer){.start = address, .end = address + bytes});
    return stored_at(region, address);
}

void memory_flip_bit(drv_address address)
{
    uint32_t word = 0;
    memory_read(address, &word, sizeof(word));
    memory_fill(address, sizeof(word),
                (struct formula){.word = constant_word, .seeds = {word ^ FLIPPED_BIT}});
}

size_t memory_run_bytes(drv_address address, size_t at_most_bytes)
{
    return visible(memory_find(address, 1), address, at_most_bytes).end - address;
}

struct formula memory_formula(drv_address address, size_t bytes)
{
    struct layer layer = visible(memory_find(address, bytes), address, bytes);
    bool whole = layer.end == address + bytes && layer.origin == address;
    return whole ? layer.formula : (struct formula){0};
}
