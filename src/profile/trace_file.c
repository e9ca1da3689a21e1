#include "profile/trace_file.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/file.h"

#define MOST_LANES 1024 /* the streams after these share one lane, which has no name */

/* A viewer's "thread". Its number is its place in the list, from 1. */
struct lane {
    int process, device;
    unsigned stream;
    double last_start_s, last_end_s;
};

struct trace_file {
    struct pool *pool;
    const char *path, *program;
    struct replacement file; /* a pipe or a device has only its stream */
    size_t bytes, limit_bytes, events, left_out;
    int cause; /* the errno of the first write that failed */
    struct lane lanes[MOST_LANES];
    size_t lane_count;
};

static void PRINTF_LIKE(2, 3) put(struct trace_file *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int bytes = trace->cause ? 0 : vfprintf(trace->file.stream, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        trace->cause = errno;
    else
        trace->bytes += (size_t)bytes;
}

static void put_string(struct trace_file *trace, const char *text)
{
    struct pool *pool = pool_new();
    json_t *string = json_string(text_valid(pool, text ? text : ""));
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    put(trace, "%s", quoted ? quoted : "\"\"");
    free(quoted);
    json_decref(string);
    pool_free(pool);
}

static void begin_event(struct trace_file *trace, char phase, const char *name, int process,
                        size_t lane)
{
    put(trace, "%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%zu,\"name\":", trace->events++ ? "," : "",
        phase, process, lane);
    put_string(trace, name);
}

static void put_label(struct trace_file *trace, const char *what, int process, size_t lane,
                      const char *label)
{
    begin_event(trace, 'M', what, process, lane);
    put(trace, ",\"args\":{\"name\":");
    put_string(trace, label);
    put(trace, "}}");
}

/* A stream's kernels can overlap, and viewers drop what overlaps in a lane. So it gets more. */
static size_t lane_of(struct trace_file *trace, const struct span *span)
{
    bool has_process = false;
    for (size_t i = 0; i < trace->lane_count; i++) {
        struct lane *lane = &trace->lanes[i];
        has_process |= lane->process == span->process;
        if (lane->process != span->process || lane->device != span->device ||
            lane->stream != span->stream ||
            (span->start_s < lane->last_end_s && span->end_s > lane->last_start_s))
            continue;
        lane->last_start_s = span->start_s;
        lane->last_end_s = span->end_s;
        return i + 1;
    }
    if (trace->lane_count == MOST_LANES)
        return MOST_LANES + 1;

    trace->lanes[trace->lane_count++] =
        (struct lane){span->process, span->device, span->stream, span->start_s, span->end_s};
    if (!has_process)
        put_label(trace, "process_name", span->process, 0, trace->program);
    put_label(trace, "thread_name", span->process, trace->lane_count,
              pool_printf(trace->pool, "GPU %d, stream %u", span->device, span->stream));
    return trace->lane_count;
}

static void take(void *context, const struct span *span)
{
    static const char *const categories[] = {[SPAN_KERNEL] = "kernel",
                                             [SPAN_COMMUNICATION] = "communication",
                                             [SPAN_COPY] = "copy",
                                             [SPAN_PAGEABLE_COPY] = "pageable-copy"};
    struct trace_file *trace = context;
    double start_us = span->start_s * 1e6, duration_us = span->end_s * 1e6 - start_us;
    if (!known(duration_us) || duration_us < 0)
        return;
    if (trace->bytes >= trace->limit_bytes) {
        trace->left_out++;
        return;
    }

    begin_event(trace, 'X', span->name, span->process, lane_of(trace, span));
    put(trace, ",\"cat\":\"%s\",\"ts\":%.3f,\"dur\":%.3f", categories[span->kind], start_us,
        duration_us);
    if (known(span->bytes) && span->bytes > 0)
        put(trace, ",\"args\":{\"bytes\":%.0f}", span->bytes);
    put(trace, "}");
}

static bool open_stream(struct trace_file *trace)
{
    struct file_info info = file_info(trace->path);
    errno = info.kind == FILE_FOLDER ? EISDIR : *trace->path ? 0 : ENOENT;
    if (errno || (info.kind != FILE_MISSING && !file_writable(trace->path)))
        return false;
    if (info.kind != FILE_SPECIAL)
        return replacement_begin(&trace->file, trace->pool,
                                 file_through_links(trace->pool, trace->path));
    trace->file.stream = file_open_to_append(trace->path);
    return trace->file.stream != NULL;
}

struct trace_file *trace_file_open(const char *path, const char *program, size_t limit_bytes,
                                   struct error *error)
{
    struct pool *pool = pool_new();
    struct trace_file *trace = pool_alloc(pool, sizeof(*trace));
    trace->pool = pool;
    trace->path = pool_strdup(pool, path);
    trace->program = pool_strdup(pool, program);
    trace->limit_bytes = limit_bytes;
    if (!open_stream(trace)) {
        fail(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
        pool_free(pool);
        return NULL;
    }
    put(trace, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return trace;
}

struct span_sink trace_file_sink(struct trace_file *trace)
{
    return (struct span_sink){take, trace};
}

void trace_file_discard(struct trace_file *trace)
{
    if (!trace)
        return;
    if (trace->file.temporary)
        replacement_discard(&trace->file);
    else
        fclose(trace->file.stream);
    pool_free(trace->pool);
}

bool trace_file_close(struct trace_file *trace, size_t *left_out, struct error *error)
{
    *left_out = trace->left_out;
    put(trace, "\n]}\n");
    if (trace->cause) {
        fail(error, ERROR_FAILED, "cannot write %s: %s", trace->path, strerror(trace->cause));
        trace_file_discard(trace);
        return false;
    }

    bool closed =
        trace->file.temporary ? replacement_commit(&trace->file) : fclose(trace->file.stream) == 0;
    if (!closed)
        fail(error, ERROR_FAILED, "cannot write %s: %s", trace->path, strerror(errno));
    pool_free(trace->pool);
    return closed;
}
