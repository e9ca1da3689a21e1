#include "measure/peer/endpoint.h"

#include "base/units.h"
#include "kernels/data.h"
#include "measure/bench/bench.h"
#include "measure/bench/buffers.h"
#include "probe/numa.h"
#include "programs.h"

#define GROUP_SIZE 256
#define LEAST_BYTES MIB
#define CLEARED_SEED 0

/* Launches one item for each vector of `bytes`, a power of two. `launch` has all the rest. */
static bool start(struct endpoint *endpoint, size_t bytes, struct launch launch,
                  struct error *error)
{
    size_t vectors = bytes / VECTOR_BYTES;
    launch.group_size =
        min_size(min_size(GROUP_SIZE, endpoint->open.session->max_group_size), vectors);
    launch.groups = vectors / launch.group_size;
    return endpoint->open.session->backend->launch(endpoint->open.session, &launch, error);
}

static bool fill(struct endpoint *endpoint, const struct buffer *buffer, size_t bytes,
                 uint32_t seed, struct error *error)
{
    struct launch launch = {
        &memory_program, "memory_write_x1",
        LAUNCH_ARGUMENTS(ARG_BUFFER(buffer), ARG_UINT(bytes / VECTOR_BYTES), ARG_UINT(seed))};
    return start(endpoint, bytes, launch, error) &&
           endpoint->open.session->backend->finish(endpoint->open.session, error);
}

bool endpoint_pin(struct endpoint *endpoint, double node, struct buffer *buffer,
                  struct error *error)
{
    struct numa_binding *binding = numa_bind_thread(node);
    size_t bytes = min_size(PEER_PCIE_BYTES, endpoint->source.bytes);
    bool pinned =
        buffer_allocate(endpoint->open.session, MEMORY_PINNED, bytes, bytes, buffer, error);
    if (pinned)
        memset(buffer->host, 0, buffer->bytes);
    numa_unbind_thread(binding);
    return pinned;
}

static bool allocate_buffers(struct endpoint *endpoint, size_t bytes, struct error *error)
{
    struct session *session = endpoint->open.session;
    const struct backend *backend = session->backend;
    size_t free_bytes;
    if (!backend->free_bytes(session, &free_bytes, error))
        return false;
    while (bytes > LEAST_BYTES && (bytes > free_bytes / 3 || bytes > session->max_buffer_bytes))
        bytes /= 2;

    return backend->allocate(session, MEMORY_DEVICE, bytes, &endpoint->source, error) &&
           backend->allocate(session, MEMORY_DEVICE, bytes, &endpoint->target, error) &&
           backend->allocate(session, MEMORY_DEVICE, 2 * sizeof(uint32_t), &endpoint->tally, error);
}

bool endpoint_open(struct endpoint *endpoint, struct open_device open, size_t number, size_t bytes,
                   struct error *error)
{
    *endpoint = (struct endpoint){.open = open, .seed = CLEARED_SEED + 1 + (uint32_t)number};
    if (!allocate_buffers(endpoint, bytes, error) ||
        !fill(endpoint, &endpoint->source, endpoint->source.bytes, endpoint->seed, error)) {
        endpoint_close(endpoint);
        return false;
    }
    return true;
}

void endpoint_add_host_buffer(struct endpoint *endpoint)
{
    endpoint_pin(endpoint, facts_number(&endpoint->open.device->facts, FACT_NUMA_NODE),
                 &endpoint->host, &endpoint->host_error);
}

void endpoint_release(struct endpoint *endpoint)
{
    struct session *session = endpoint->open.session;
    buffer_release(session, &endpoint->source);
    buffer_release(session, &endpoint->target);
    buffer_release(session, &endpoint->tally);
    buffer_release(session, &endpoint->host);
}

void endpoint_close(struct endpoint *endpoint)
{
    endpoint_release(endpoint);
    device_close(&endpoint->open);
}

bool endpoint_clear(struct endpoint *endpoint, size_t bytes, struct error *error)
{
    return fill(endpoint, &endpoint->target, bytes, CLEARED_SEED, error);
}

bool endpoint_send_by_kernel(struct endpoint *endpoint, const struct buffer *to, size_t bytes,
                             struct error *error)
{
    const struct buffer *from = &endpoint->source;
    struct launch launch = {&stream_program, "memory_copy_x1",
                            LAUNCH_ARGUMENTS(ARG_BUFFER(to), ARG_BUFFER(from), ARG_BUFFER(from),
                                             ARG_UINT(bytes / VECTOR_BYTES), ARG_FLOAT(1))};
    return start(endpoint, bytes, launch, error);
}

/* The receiver does the checking: a sender that reads back through a broken path may agree. */
bool endpoint_check(struct endpoint *endpoint, const struct endpoint *sender, size_t bytes,
                    struct error *error)
{
    struct session *session = endpoint->open.session;
    size_t vectors = bytes / VECTOR_BYTES;
    uint32_t counts[2] = {0};
    struct launch launch = {&memory_program, "memory_verify",
                            LAUNCH_ARGUMENTS(ARG_BUFFER(&endpoint->target),
                                             ARG_BUFFER(&endpoint->tally), ARG_UINT(vectors),
                                             ARG_UINT(sender->seed), ARG_UINT(sender->seed),
                                             ARG_FLOAT(1), ARG_FLOAT(0))};

    if (!buffer_write(session, &endpoint->tally, 0, counts, sizeof(counts), error) ||
        !start(endpoint, bytes, launch, error) ||
        !buffer_read(session, &endpoint->tally, 0, counts, sizeof(counts), error))
        return false;

    if (counts[TALLY_ERRORS])
        return fail(error, ERROR_WRONG_RESULTS, "%s of %s 16-byte blocks arrived changed",
                    grouped(counts[TALLY_ERRORS], 0).text, grouped((double)vectors, 0).text);
    if (counts[TALLY_PROOFS] != beacons_within(vectors))
        return fail(error, ERROR_WRONG_RESULTS,
                    "the kernel that checks the data did not run whole");
    return true;
}
