#include "measure/bench/staging.h"

#include <stdlib.h>

#include "measure/bench/buffers.h"

#define BYTES_LEAST MIB
#define PAGEABLE_BYTES_MAX (32 * MIB) /* such copies are slow, and no faster when larger */
#define WORD_STEP 0x9E3779B97F4A7C15U

struct staging {
    struct buffer device, host[HOST_MEMORY_COUNT];
    uint64_t loads;
};

static bool allocate_host(struct session *session, enum host_memory memory, size_t bytes,
                          struct buffer *buffer, struct error *error)
{
    if (memory != HOST_PAGEABLE)
        return buffer_allocate(session,
                               memory == HOST_PINNED ? MEMORY_PINNED : MEMORY_WRITE_COMBINED, bytes,
                               BYTES_LEAST, buffer, error);
    bytes = min_size(bytes, PAGEABLE_BYTES_MAX);
    buffer->host = malloc(bytes);
    buffer->bytes = buffer->host ? bytes : 0;
    return buffer->host || fail(error, ERROR_NO_MEMORY, "the host has no memory left to copy from");
}

bool passage_open(struct bench *bench, enum host_memory memory, struct passage *passage,
                  struct error *error)
{
    struct session *session = bench->session;
    if (!bench->staging)
        bench->staging = pool_alloc(bench->pool, sizeof(*bench->staging));
    struct buffer *device = &bench->staging->device, *host = &bench->staging->host[memory];

    size_t bytes =
        power_of_two_within(min_size(bench->effort.transfer_bytes_max, session->max_buffer_bytes));
    if (!device->bytes &&
        !buffer_allocate(session, MEMORY_DEVICE, bytes, BYTES_LEAST, device, error))
        return false;
    if (!host->bytes && !allocate_host(session, memory, device->bytes, host, error))
        return false;
    *passage =
        (struct passage){.host = host, .device = device, .memory = memory, .bytes = host->bytes};
    return true;
}

static struct copy copy_between(const struct buffer *to, const struct buffer *from, size_t offset,
                                size_t bytes)
{
    return (struct copy){
        .to = to, .from = from, .to_offset = offset, .from_offset = offset, .bytes = bytes};
}

bool passage_load(struct bench *bench, struct passage *passage, struct error *error)
{
    uint64_t *words = passage->host->host;
    uint64_t word = passage->seed = ++bench->staging->loads << 40;
    size_t count = (passage->up_bytes + passage->down_bytes) / sizeof(*words);
    for (size_t i = 0; i < count; i++)
        words[i] = word += WORD_STEP;
    if (!passage->down_bytes)
        return true;

    struct copy up =
        copy_between(passage->device, passage->host, passage->up_bytes, passage->down_bytes);
    if (!copy_and_wait(bench->session, &up, error))
        return false;
    memset((char *)words + passage->up_bytes, 0, passage->down_bytes);
    return true;
}

bool passage_compare(const struct passage *passage, const struct buffer *host, size_t bytes,
                     struct error *error)
{
    const uint64_t *words = host->host;
    uint64_t word = passage->seed, wrong_bits = 0;
    for (size_t i = 0; i < bytes / sizeof(*words); i++)
        wrong_bits |= words[i] ^ (word += WORD_STEP);
    return !wrong_bits || fail(error, ERROR_WRONG_RESULTS,
                               "the copied data came back changed, in the bits %#018llx",
                               (unsigned long long)wrong_bits);
}

bool passage_check(struct bench *bench, const struct passage *passage, struct error *error)
{
    /* The CPU takes seconds to read write-combined memory. */
    struct passage readable = *passage;
    if (passage->memory == HOST_WRITE_COMBINED &&
        !passage_open(bench, HOST_PINNED, &readable, error))
        return false;

    size_t up_bytes = min_size(passage->up_bytes, readable.bytes);
    struct copy back = copy_between(readable.host, passage->device, 0, up_bytes);
    memset(readable.host->host, 0, up_bytes);
    return (!up_bytes || copy_and_wait(bench->session, &back, error)) &&
           passage_compare(passage, readable.host, up_bytes + passage->down_bytes, error);
}

const struct buffer *staging_host(const struct bench *bench, enum host_memory memory)
{
    const struct staging *staging = bench->staging;
    return staging && staging->host[memory].bytes ? &staging->host[memory] : NULL;
}

void staging_release(struct bench *bench)
{
    struct staging *staging = bench->staging;
    if (!staging)
        return;
    buffer_release(bench->session, &staging->device);
    buffer_release(bench->session, &staging->host[HOST_PINNED]);
    buffer_release(bench->session, &staging->host[HOST_WRITE_COMBINED]);
    free(staging->host[HOST_PAGEABLE].host);
    bench->staging = NULL;
}
