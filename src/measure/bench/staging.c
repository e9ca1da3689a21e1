#include "measure/bench/staging.h"

#include "measure/bench/buffers.h"

#define BYTES_LEAST MIB
#define PAGEABLE_BYTES_MAX (32 * MIB) /* such copies are slow, and no faster when larger */

struct staging {
    struct buffer device, host[MEMORY_PAGEABLE + 1];
    uint64_t loads;
};

bool passage_open(struct bench *bench, enum memory_kind memory, struct passage *passage,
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
    bytes = memory == MEMORY_PAGEABLE ? min_size(device->bytes, PAGEABLE_BYTES_MAX) : device->bytes;
    if (!host->bytes && !buffer_allocate(session, memory, bytes, BYTES_LEAST, host, error))
        return false;
    *passage = (struct passage){.host = host, .device = device, .bytes = host->bytes};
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
    char *data = passage->host->host;
    passage->seed = ++bench->staging->loads << 40;
    test_data_fill(data, passage->up_bytes + passage->down_bytes, passage->seed);
    if (!passage->down_bytes)
        return true;

    struct copy up =
        copy_between(passage->device, passage->host, passage->up_bytes, passage->down_bytes);
    if (!copy_and_wait(bench->session, &up, error))
        return false;
    memset(data + passage->up_bytes, 0, passage->down_bytes);
    return true;
}

bool passage_check(struct bench *bench, const struct passage *passage, struct error *error)
{
    /* The CPU takes seconds to read write-combined memory. */
    struct passage readable = *passage;
    if (passage->host->kind == MEMORY_WRITE_COMBINED &&
        !passage_open(bench, MEMORY_PINNED, &readable, error))
        return false;

    size_t up_bytes = min_size(passage->up_bytes, readable.bytes);
    struct copy back = copy_between(readable.host, passage->device, 0, up_bytes);
    memset(readable.host->host, 0, up_bytes);
    return (!up_bytes || copy_and_wait(bench->session, &back, error)) &&
           test_data_check(readable.host->host, up_bytes + passage->down_bytes, passage->seed,
                           error);
}

void staging_release(struct bench *bench)
{
    struct staging *staging = bench->staging;
    if (!staging)
        return;
    buffer_release(bench->session, &staging->device);
    for (size_t i = 0; i < ARRAY_SIZE(staging->host); i++)
        buffer_release(bench->session, &staging->host[i]);
    bench->staging = NULL;
}
