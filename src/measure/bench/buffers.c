#include "measure/bench/buffers.h"

#include <stdlib.h>

#include "base/units.h"

static bool allocate(struct session *session, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error)
{
    if (kind != MEMORY_PAGEABLE)
        return session->backend->allocate(session, kind, bytes, buffer, error);
    *buffer = (struct buffer){.bytes = bytes, .host = malloc(bytes), .kind = kind};
    return buffer->host || fail(error, ERROR_NO_MEMORY, "the host cannot spare %s of memory",
                                quantity((double)bytes, UNIT_BYTES).text);
}

bool buffer_allocate(struct session *session, enum memory_kind kind, size_t bytes,
                     size_t least_bytes, struct buffer *buffer, struct error *error)
{
    struct error cause = {0};
    while (!allocate(session, kind, bytes, buffer, &cause)) {
        *buffer = (struct buffer){0};
        bytes /= 2;
        if (cause.kind != ERROR_NO_MEMORY || bytes < least_bytes)
            return fail_as(error, &cause);
    }
    return true;
}

void buffer_release(struct session *session, struct buffer *buffer)
{
    if (buffer->kind == MEMORY_PAGEABLE)
        free(buffer->host);
    else if (buffer->bytes)
        session->backend->release(session, buffer);
    *buffer = (struct buffer){0};
}

bool copy_and_wait(struct session *session, const struct copy *copy, struct error *error)
{
    return session->backend->copy(session, copy, error) && session->backend->finish(session, error);
}

bool buffer_write(struct session *session, const struct buffer *buffer, size_t offset,
                  const void *data, size_t bytes, struct error *error)
{
    struct buffer host = {.bytes = bytes, .host = (void *)data};
    struct copy copy = {.to = buffer, .from = &host, .to_offset = offset, .bytes = bytes};
    return copy_and_wait(session, &copy, error);
}

bool buffer_read(struct session *session, const struct buffer *buffer, size_t offset, void *data,
                 size_t bytes, struct error *error)
{
    struct buffer host = {.bytes = bytes, .host = data};
    struct copy copy = {.to = &host, .from = buffer, .from_offset = offset, .bytes = bytes};
    return copy_and_wait(session, &copy, error);
}
