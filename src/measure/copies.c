#include "measure/copies.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "base/units.h"
#include "model/sweep.h"
#include "os/clock.h"

/* The sample takes the mean of 100 copies with no warm-up, and scripts know its figures. */
#define COPIES 100

/* It also empties the CPU's caches between pageable copies. */
#define EVICTION_BYTES (256 * MIB)

#define CHECK_CHUNK_BYTES (4 * MIB)
#define PATTERN_PERIOD 251 /* a prime, so that no page looks like its neighbour */

struct trial {
    struct job *job;
    struct session *session;
    const struct copy_request *request;
    enum copy_direction direction;
    struct buffer from, to, chunk, eviction;
};

static bool is_pageable(const struct trial *trial)
{
    return trial->request->pageable && trial->direction != COPY_DEVICE_TO_DEVICE;
}

static const char *row_id(const struct trial *trial)
{
    if (trial->direction == COPY_DEVICE_TO_DEVICE)
        return KIND_MEMORY_MEMCPY;
    if (trial->direction == COPY_HOST_TO_DEVICE)
        return is_pageable(trial) ? KIND_TRANSFER_H2D_PAGEABLE : KIND_TRANSFER_H2D_PINNED;
    return is_pageable(trial) ? KIND_TRANSFER_D2H_PAGEABLE : KIND_TRANSFER_D2H_PINNED;
}

static bool allocate_pageable(size_t bytes, struct buffer *buffer, struct error *error)
{
    *buffer = (struct buffer){.bytes = bytes, .host = malloc(bytes)};
    return buffer->host || fail(error, ERROR_NO_MEMORY, "the host cannot spare %s of memory",
                                quantity((double)bytes, UNIT_BYTES).text);
}

static bool allocate_end(struct trial *trial, bool on_host, size_t bytes, struct buffer *buffer,
                         struct error *error)
{
    if (on_host && is_pageable(trial))
        return allocate_pageable(bytes, buffer, error);

    enum memory_kind pinned =
        trial->request->write_combined ? MEMORY_WRITE_COMBINED : MEMORY_PINNED;
    struct buffer fresh;
    if (!trial->session->backend->allocate(trial->session, on_host ? pinned : MEMORY_DEVICE, bytes,
                                           &fresh, error))
        return false;
    *buffer = fresh;
    return true;
}

static void release_end(struct trial *trial, bool on_host, struct buffer *buffer)
{
    if (on_host && is_pageable(trial))
        free(buffer->host);
    else if (buffer->bytes)
        trial->session->backend->release(trial->session, buffer);
}

static bool copy_and_wait(struct trial *trial, const struct copy *copy, struct error *error)
{
    const struct backend *backend = trial->session->backend;
    return backend->copy(trial->session, copy, error) && backend->finish(trial->session, error);
}

static unsigned char pattern_at(size_t offset)
{
    return (unsigned char)(1 + offset % PATTERN_PERIOD);
}

static bool fill(struct trial *trial, struct buffer *buffer, bool with_pattern, struct error *error)
{
    unsigned char *chunk = trial->chunk.host;
    for (size_t offset = 0; offset < buffer->bytes; offset += CHECK_CHUNK_BYTES) {
        size_t bytes = min_size(CHECK_CHUNK_BYTES, buffer->bytes - offset);
        for (size_t i = 0; i < bytes; i++)
            chunk[i] = with_pattern ? pattern_at(offset + i) : 0;

        struct copy upload = {buffer, &trial->chunk, .to_offset = offset, .bytes = bytes};
        if (buffer->host)
            memcpy((char *)buffer->host + offset, chunk, bytes);
        else if (!copy_and_wait(trial, &upload, error))
            return false;
    }
    return true;
}

static bool check_arrival(struct trial *trial, struct error *error)
{
    const struct buffer *to = &trial->to;
    unsigned char *chunk = trial->chunk.host;
    for (size_t offset = 0; offset < to->bytes; offset += CHECK_CHUNK_BYTES) {
        size_t bytes = min_size(CHECK_CHUNK_BYTES, to->bytes - offset);
        struct copy download = {&trial->chunk, to, .from_offset = offset, .bytes = bytes};
        if (to->host)
            memcpy(chunk, (char *)to->host + offset, bytes);
        else if (!copy_and_wait(trial, &download, error))
            return false;

        for (size_t i = 0; i < bytes; i++)
            if (chunk[i] != pattern_at(offset + i))
                return fail(error, ERROR_WRONG_RESULTS, "byte %zu of the copy arrived changed",
                            offset + i);
    }
    return true;
}

static bool time_queued(struct trial *trial, const struct copy *copy, double *each_s,
                        struct error *error)
{
    const struct backend *backend = trial->session->backend;
    bool on_host_clock = trial->request->host_timing;
    double began_s = clock_now_s(), elapsed_s = UNKNOWN;
    if (!on_host_clock && !backend->start_timer(trial->session, error))
        return false;
    for (int i = 0; i < COPIES; i++)
        if (!backend->copy(trial->session, copy, error))
            return false;
    if (on_host_clock ? !backend->finish(trial->session, error)
                      : !backend->stop_timer(trial->session, &elapsed_s, error))
        return false;

    *each_s = (on_host_clock ? clock_now_s() - began_s : elapsed_s) / COPIES;
    return true;
}

static bool time_pageable(struct trial *trial, const struct copy *copy, double *each_s,
                          struct error *error)
{
    double elapsed_s = 0;
    for (int i = 0; i < COPIES; i++) {
        if (job_cancelled(trial->job))
            return fail(error, ERROR_CANCELLED, "interrupted");
        memset(trial->eviction.host, i, trial->eviction.bytes);
        double began_s = clock_now_s();
        if (!copy_and_wait(trial, copy, error))
            return false;
        elapsed_s += clock_now_s() - began_s;
    }
    *each_s = elapsed_s / COPIES;
    return true;
}

static bool sweep(struct trial *trial, struct measurement *row, struct error *error)
{
    const struct copy_request *request = trial->request;
    double counted = trial->direction == COPY_DEVICE_TO_DEVICE ? 2 : 1;
    for (size_t i = 0; i < request->size_count; i++) {
        if (job_cancelled(trial->job))
            return fail(error, ERROR_CANCELLED, "interrupted");
        job_step(trial->job, row->id, NULL, (double)i / (double)request->size_count);

        struct copy copy = {&trial->to, &trial->from, .bytes = request->sizes_bytes[i]};
        double each_s = UNKNOWN;
        if (!(is_pageable(trial) ? time_pageable : time_queued)(trial, &copy, &each_s, error))
            return false;
        if (!(each_s > 0))
            return fail(error, ERROR_FAILED, "the timer did not advance during the copies");
        measurement_add_point(row, (double)copy.bytes, counted * (double)copy.bytes / each_s);
    }
    return true;
}

static bool measure(struct trial *trial, struct measurement *row, struct error *error)
{
    size_t bytes = 0;
    for (size_t i = 0; i < trial->request->size_count; i++)
        bytes = max_size(bytes, trial->request->sizes_bytes[i]);
    if (!bytes)
        return fail(error, ERROR_INPUT, "no size was given");
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)bytes, NULL);

    bool from_host = trial->direction == COPY_HOST_TO_DEVICE;
    bool to_host = trial->direction == COPY_DEVICE_TO_HOST;
    bool measured =
        allocate_pageable(CHECK_CHUNK_BYTES, &trial->chunk, error) &&
        (!is_pageable(trial) || allocate_pageable(EVICTION_BYTES, &trial->eviction, error)) &&
        allocate_end(trial, from_host, bytes, &trial->from, error) &&
        allocate_end(trial, to_host, bytes, &trial->to, error) &&
        fill(trial, &trial->from, true, error) && fill(trial, &trial->to, false, error) &&
        sweep(trial, row, error) && check_arrival(trial, error);

    if (!measured) /* copies may still be queued */
        trial->session->backend->finish(trial->session, NULL);
    release_end(trial, to_host, &trial->to);
    release_end(trial, from_host, &trial->from);
    free(trial->eviction.host);
    free(trial->chunk.host);
    return measured;
}

/* Fails only if no other direction can follow. */
static bool add_row(struct trial *trial, struct device *device, struct error *error)
{
    struct measurement *row = measurements_add(&device->measurements, row_id(trial));
    row->tool = TOOL_GPUGAUGE;
    row->x_label = "size";
    row->x_unit = UNIT_BYTES;
    facts_set_flag(&row->conditions, CONDITION_PAGEABLE, trial->request->pageable, NULL);
    facts_set_flag(&row->conditions, CONDITION_WRITE_COMBINED, trial->request->write_combined,
                   NULL);

    job_claim_host(trial->job);
    bool measured = measure(trial, row, error);
    job_release_host(trial->job);

    if (measured) {
        measurement_succeed(row, sweep_value(row));
    } else {
        row->point_count = 0;
        measurement_give_up(row, STATUS_ERROR, "%s", error_text(error).text);
        if (error->kind == ERROR_WRONG_RESULTS)
            facts_set_flag(&row->conditions, CONDITION_WRONG_RESULTS, true, NULL);
    }
    if (!measured && !trial->job->report->incomplete)
        trial->job->report->incomplete =
            pool_printf(row->pool, "%s: %s: %s", device->id, row->id, row->reason);
    job_publish(trial->job);
    return measured || (error->kind != ERROR_CANCELLED && error->kind != ERROR_DEVICE_LOST);
}

bool copies_job(struct job *job, struct error *error)
{
    struct device *device = job->devices[0];
    const struct backend *backend = backend_of(device->id);
    job_step(job, "opening the device", NULL, 0);
    struct session *session = backend->open(device, error);
    if (!session)
        return false;

    const struct copy_request *request = &job->request->copies;
    bool going = true;
    for (size_t i = 0; going && i < ARRAY_SIZE(request->directions); i++) {
        struct trial trial = {job, session, request, .direction = (enum copy_direction)i};
        going = !request->directions[i] || add_row(&trial, device, error);
    }
    backend->close(session);
    return going;
}
