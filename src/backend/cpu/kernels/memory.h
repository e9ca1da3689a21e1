/* Native forms of memory.cl. Each thread takes the pages that it was the first to touch. */
#ifndef GG_BACKEND_CPU_KERNELS_MEMORY_H
#define GG_BACKEND_CPU_KERNELS_MEMORY_H

#include "backend/cpu/kernels/pattern.h"

NATIVE_KERNEL void memory_write(const struct native_call *call)
{
    words *out = buffer_argument(call, 0);
    struct item_span span = vectors_of(call, uint_argument(call, 1));
    uint32_t seed = uint_argument(call, 2);

    for (size_t at = span.begin; at < span.end; at += LANES) {
        words made[4];
        make_registers(made, seed, at);
        if (at + LANES <= span.end)
            stream_vectors(out + at / REGISTER_VECTORS, made, LANES);
        else
            stream_vectors(out + at / REGISTER_VECTORS, made, span.end - at);
    }
    stream_fence();
}

NATIVE_KERNEL void memory_read(const struct native_call *call)
{
    const words *in = buffer_argument(call, 0);
    struct item_span span = vectors_of(call, uint_argument(call, 2));
    uint32_t seed = uint_argument(call, 3);
    struct native_tally tally = {0};

    for (size_t at = span.begin; at < span.end; at += BLOCK_VECTORS) {
        prefetch_ahead(in + at / REGISTER_VECTORS, sizeof(union block));
        if (block_is_plain(in + at / REGISTER_VECTORS, seed, at))
            continue;
        for (size_t i = at; i < min_size(at + BLOCK_VECTORS, span.end); i++) {
            uint32_t mark = folded_vector(in, i) ^ pattern_tag(seed, i);
            if (mark)
                tally_result(&tally, i, mark == pattern_mark(i));
        }
    }
    tally_publish(&tally, buffer_argument(call, 1));
}

#define STREAMS_MAX 4
#define PAGE_REGISTERS (PAGE_BYTES / REGISTER_BYTES)

enum stream_operation { STREAM_COPY, STREAM_SCALE, STREAM_ADD, STREAM_TRIAD };

INLINE words stream_result(enum stream_operation operation, const floats *a, const floats *b,
                           size_t i, float scalar)
{
    switch (operation) {
    case STREAM_COPY:
        return (words)a[i];
    case STREAM_SCALE:
        return (words)(a[i] * scalar);
    case STREAM_ADD:
        return (words)(a[i] + b[i]);
    default:
        return (words)(a[i] + b[i] * scalar);
    }
}

struct stream_arrays {
    words *out;
    const floats *a, *b;
    float scalar;
    size_t prefetch_registers;
};

/*
 * Walks `length` registers from `first`, and as many from each of the next places `length` apart.
 * All loads come first, since one that follows a store at the same offset in a page waits for it.
 */
INLINE void walk_streams(struct stream_arrays arrays, enum stream_operation operation, size_t first,
                         size_t length, size_t streams, bool cached)
{
    for (size_t line = first; line < first + length; line += LINE_REGISTERS) {
        if (arrays.prefetch_registers) {
            UNROLLED for (size_t k = 0; k < streams; k++)
            {
                size_t ahead = line + k * length + arrays.prefetch_registers;
                __builtin_prefetch(arrays.a + ahead, 0, 2);
                if (operation >= STREAM_ADD)
                    __builtin_prefetch(arrays.b + ahead, 0, 2);
                if (cached)
                    __builtin_prefetch(arrays.out + ahead, 0, 2);
            }
        }
        words results[STREAMS_MAX * LINE_REGISTERS];
        UNROLLED for (size_t k = 0; k < streams * LINE_REGISTERS; k++)
        {
            size_t at = line + k / LINE_REGISTERS * length + k % LINE_REGISTERS;
            results[k] = stream_result(operation, arrays.a, arrays.b, at, arrays.scalar);
        }
        UNROLLED for (size_t k = 0; k < streams * LINE_REGISTERS; k++)
        {
            words *to = arrays.out + line + k / LINE_REGISTERS * length + k % LINE_REGISTERS;
            if (cached)
                *to = results[k];
            else
                stream(to, results[k]);
        }
    }
}

/* Returns where it stopped, which is a few pages before `end` at most. */
INLINE size_t walk_share(struct stream_arrays arrays, enum stream_operation operation, size_t first,
                         size_t end, const struct cpu_access *access, size_t streams)
{
    /* Far streams start at different offsets in a page, and so use different sets of the cache. */
    size_t pages = (end - first) / streams / PAGE_REGISTERS;
    size_t length = access->adjacent_pages || pages < 2
                        ? PAGE_REGISTERS
                        : (pages - 1) * PAGE_REGISTERS + PAGE_REGISTERS / streams;
    for (; first + streams * length <= end; first += streams * length) {
        if (access->cached_stores)
            walk_streams(arrays, operation, first, length, streams, true);
        else
            walk_streams(arrays, operation, first, length, streams, false);
    }
    return first;
}

INLINE void stream_kernel(const struct native_call *call, enum stream_operation operation)
{
    const struct cpu_access *access = &call->launch->access;
    struct stream_arrays arrays = {buffer_argument(call, 0), buffer_argument(call, 1),
                                   buffer_argument(call, 2), float_argument(call, 4),
                                   access->prefetch_bytes / REGISTER_BYTES};
    struct item_span span = vectors_of(call, uint_argument(call, 3));
    if (access->parts) {
        struct item_span part =
            span_of(span.end - span.begin, PAGE_BYTES / VECTOR_BYTES, access->part, access->parts);
        span = (struct item_span){span.begin + part.begin, span.begin + part.end};
    }

    size_t i = registers_for(span.begin), end = max_size(span.end / REGISTER_VECTORS, i);
    if (access->streams == STREAMS_MAX)
        i = walk_share(arrays, operation, i, end, access, STREAMS_MAX);
    else if (access->streams == 2)
        i = walk_share(arrays, operation, i, end, access, 2);
    else
        i = walk_share(arrays, operation, i, end, access, 1);
    for (; i < registers_for(span.end); i++) {
        words result = stream_result(operation, arrays.a, arrays.b, i, arrays.scalar);
        stream_vectors(arrays.out + i, &result,
                       min_size(REGISTER_VECTORS, span.end - i * REGISTER_VECTORS));
    }
    stream_fence();
}

NATIVE_KERNEL void memory_copy(const struct native_call *call)
{
    stream_kernel(call, STREAM_COPY);
}

NATIVE_KERNEL void memory_scale(const struct native_call *call)
{
    stream_kernel(call, STREAM_SCALE);
}

NATIVE_KERNEL void memory_add(const struct native_call *call)
{
    stream_kernel(call, STREAM_ADD);
}

NATIVE_KERNEL void memory_triad(const struct native_call *call)
{
    stream_kernel(call, STREAM_TRIAD);
}

NATIVE_KERNEL void memory_verify(const struct native_call *call)
{
    const union block *in = buffer_argument(call, 0);
    struct item_span span = vectors_of(call, uint_argument(call, 2));
    uint32_t seed_a = uint_argument(call, 3), seed_b = uint_argument(call, 4);
    float weight_a = float_argument(call, 5), weight_b = float_argument(call, 6);
    struct native_tally tally = {0};

    for (size_t at = span.begin; at < span.end; at += BLOCK_VECTORS) {
        const union block *found = in + at / BLOCK_VECTORS;
        union block a, b, differs;
        make_block(&a, seed_a, at);
        make_block(&b, seed_b, at);
        words any = {0};
        for (size_t i = 0; i < BLOCK_REGISTERS; i++) {
            floats wanted = (floats)a.registers[i] * weight_a + (floats)b.registers[i] * weight_b;
            differs.registers[i] = (words)((floats)found->registers[i] != wanted);
            any |= differs.registers[i];
        }

        /* Only a block's first vector can be a beacon. */
        size_t suspects = any_bit(any) ? BLOCK_VECTORS : 1;
        for (size_t i = 0; i < min_size(suspects, span.end - at); i++) {
            const uint32_t *word = differs.word[i];
            tally_result(&tally, at + i, !(word[0] | word[1] | word[2] | word[3]));
        }
    }
    tally_publish(&tally, buffer_argument(call, 1));
}

/* Both dot kernels add in this order, so they agree to the bit. */
#define DOT_CHAINS 4

INLINE void dot_block(floats *sums, const void *a, const void *b, size_t vectors)
{
    union block padded_a, padded_b;
    if (vectors < BLOCK_VECTORS) {
        padded_a = padded_b = (union block){0};
        a = memcpy(&padded_a, a, vectors * VECTOR_BYTES);
        b = memcpy(&padded_b, b, vectors * VECTOR_BYTES);
    }
    UNROLLED for (size_t i = 0; i < BLOCK_REGISTERS; i += DOT_CHAINS)
    {
        UNROLLED for (size_t k = 0; k < DOT_CHAINS; k++)
        {
            /* A group's share need not start on a register's boundary. */
            floats from_a, from_b;
            memcpy(&from_a, (const char *)a + (i + k) * REGISTER_BYTES, REGISTER_BYTES);
            memcpy(&from_b, (const char *)b + (i + k) * REGISTER_BYTES, REGISTER_BYTES);
            sums[k] = multiply_add_floats(from_a, from_b, sums[k]);
        }
    }
}

INLINE void dot_kernel(const struct native_call *call, bool generated)
{
    float *out = buffer_argument(call, 0);
    const char *a = buffer_argument(call, 1), *b = buffer_argument(call, 2);
    size_t share = 2 * (size_t)uint_argument(call, 4);
    struct item_span groups = items_of(call, share ? uint_argument(call, 3) / share : 0, 1);

    for (size_t group = groups.begin; group < groups.end; group++) {
        floats sums[DOT_CHAINS] = {0};
        size_t end = (group + 1) * share;
        for (size_t at = group * share; at < end; at += BLOCK_VECTORS) {
            if (generated) {
                union block made_a, made_b;
                make_block(&made_a, uint_argument(call, 1), at);
                make_block(&made_b, uint_argument(call, 2), at);
                dot_block(sums, &made_a, &made_b, end - at);
            } else {
                prefetch_ahead(a + at * VECTOR_BYTES, sizeof(union block));
                prefetch_ahead(b + at * VECTOR_BYTES, sizeof(union block));
                dot_block(sums, a + at * VECTOR_BYTES, b + at * VECTOR_BYTES, end - at);
            }
        }

        floats lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        float sum = 0;
        UNROLLED for (size_t lane = 0; lane < LANES; lane++) sum += lanes[lane];
        out[group] = sum;
    }
}

NATIVE_KERNEL void memory_dot(const struct native_call *call)
{
    dot_kernel(call, false);
}

NATIVE_KERNEL void memory_dot_expected(const struct native_call *call)
{
    dot_kernel(call, true);
}

static const struct native_kernel memory_kernels[] = {
    {"memory_write_x1", memory_write},
    {"memory_read_x1", memory_read},
    {"memory_copy_x1", memory_copy},
    {"memory_scale_x1", memory_scale},
    {"memory_add_x1", memory_add},
    {"memory_triad_x1", memory_triad},
    {"memory_verify", memory_verify},
    {"memory_dot", memory_dot},
    {"memory_dot_expected", memory_dot_expected},
    {0},
};

#endif
