#include "measure/copies.h"

#include "base/units.h"
#include "measure/bench/buffers.h"
#include "measure/bench/test_data.h"
#include "measure/row.h"
#include "model/sweep.h"
#include "os/clock.h"

/* The sample takes the mean of 100 copies with no warm-up, and scripts know its figures. */
#define COPIES 100

/* It also empties the CPU's caches between pageable copies. */
#define EVICTION_BYTES (256 * MIB)

#define CHECK_CHUNK_BYTES (4 * MIB)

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

static enum memory_kind memory_of(const struct trial *trial, bool on_host)
{
    if (!on_host)
        return MEMORY_DEVICE;
    if (is_pageable(trial))
        return MEMORY_PAGEABLE;
    return trial->request->write_combined ? MEMORY_WRITE_COMBINED : MEMORY_PINNED;
}

static bool allocate(struct trial *trial, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error)
{
    return buffer_allocate(trial->session, kind, bytes, bytes, buffer, error);
}

/* In chunks, since the host may have less memory than the device. Each has its offset as a seed. */
static bool fill(struct trial *trial, struct buffer *buffer, bool with_data, struct error *error)
{
    for (size_t offset = 0; offset < buffer->bytes; offset += CHECK_CHUNK_BYTES) {
        size_t bytes = min_size(CHECK_CHUNK_BYTES, buffer->bytes - offset);
        void *chunk = buffer->host ? (char *)buffer->host + offset : trial->chunk.host;
        if (with_data)
            test_data_fill(chunk, bytes, offset);
        else
            memset(chunk, 0, bytes);
        if (!buffer->host && !buffer_write(trial->session, buffer, offset, chunk, bytes, error))
            return false;
    }
    return true;
}

static bool check_arrival(struct trial *trial, struct error *error)
{
    const struct buffer *to = &trial->to;
    void *chunk = trial->chunk.host;
    for (size_t offset = 0; offset < to->bytes; offset += CHECK_CHUNK_BYTES) {
        size_t bytes = min_size(CHECK_CHUNK_BYTES, to->bytes - offset);
        if (to->host) /* write-combined memory is slow to read word by word */
            memcpy(chunk, (char *)to->host + offset, bytes);
        else if (!buffer_read(trial->session, to, offset, chunk, bytes, error))
            return false;
        if (!test_data_check(chunk, bytes, offset, error))
            return false;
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
        if (!may_go_on(trial->job, error))
            return false;
        memset(trial->eviction.host, i, trial->eviction.bytes);
        double began_s = clock_now_s();
        if (!copy_and_wait(trial->session, copy, error))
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
        if (!may_go_on(trial->job, error))
            return false;
        job_step(trial->job, row->id, NULL, (double)i / (double)request->size_count);

        struct copy copy = {&trial->to, &trial->from, .bytes = (size_t)request->sizes_bytes[i]};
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
        bytes = max_size(bytes, (size_t)trial->request->sizes_bytes[i]);
    if (!bytes)
        return fail(error, ERROR_INPUT, "no size was given");
    facts_set_number(&row->conditions, CONDITION_BUFFER_BYTES, (double)bytes, NULL);

    bool from_host = trial->direction == COPY_HOST_TO_DEVICE;
    bool to_host = trial->direction == COPY_DEVICE_TO_HOST;
    bool measured = allocate(trial, MEMORY_PAGEABLE, CHECK_CHUNK_BYTES, &trial->chunk, error) &&
                    (!is_pageable(trial) ||
                     allocate(trial, MEMORY_PAGEABLE, EVICTION_BYTES, &trial->eviction, error)) &&
                    allocate(trial, memory_of(trial, from_host), bytes, &trial->from, error) &&
                    allocate(trial, memory_of(trial, to_host), bytes, &trial->to, error) &&
                    fill(trial, &trial->from, true, error) &&
                    fill(trial, &trial->to, false, error) && sweep(trial, row, error) &&
                    check_arrival(trial, error);

    if (!measured) /* copies may still be queued */
        trial->session->backend->finish(trial->session, NULL);
    buffer_release(trial->session, &trial->to);
    buffer_release(trial->session, &trial->from);
    buffer_release(trial->session, &trial->eviction);
    buffer_release(trial->session, &trial->chunk);
    if (measured)
        measurement_succeed(row, sweep_value(row));
    return measured;
}

/* Fails only if no other direction can follow. */
static bool add_row(struct trial *trial, const struct open_device *open, struct error *error)
{
    struct measurement *row = row_begin(open, row_id(trial), NULL, 0);
    row->x_label = "size";
    row->x_unit = UNIT_BYTES;
    facts_set_flag(&row->conditions, CONDITION_PAGEABLE, trial->request->pageable, NULL);
    facts_set_flag(&row->conditions, CONDITION_WRITE_COMBINED, trial->request->write_combined,
                   NULL);

    job_claim_host(trial->job);
    bool measured = measure(trial, row, error);
    job_release_host(trial->job);
    return row_end(trial->job, row, measured, error);
}

static bool copies_job(struct job *job, struct error *error)
{
    struct open_device open;
    if (!device_open(&open, job, job->devices[0], UNWATCHED, error))
        return false;

    const struct copy_request *request = &job->request->copies;
    bool going = true;
    for (size_t i = 0; going && i < ARRAY_SIZE(request->directions); i++) {
        struct trial trial = {job, open.session, request, .direction = (enum copy_direction)i};
        going = !request->directions[i] || add_row(&trial, &open, error);
    }
    device_close(&open);
    return going;
}

static void steps(struct run *run)
{
    run_on_each(run, copies_job);
}

const struct procedure copies_procedure = {steps, .jobs = {{"copies", copies_job}}};
