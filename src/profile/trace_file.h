/* `--trace FILE`: spans as they come, in Chrome's trace format, which Perfetto opens. */
#ifndef GG_PROFILE_TRACE_FILE_H
#define GG_PROFILE_TRACE_FILE_H

#include "base/error.h"
#include "profile/span.h"

/* Viewers open little more, and the program's disk must not fill. */
#define TRACE_FILE_LIMIT_BYTES GIB

/*
 * Call it before the program starts: it fails, with NULL, for a path that cannot be written. A file
 * that is there stays whole until the trace is closed. The processes are labelled with `program`.
 */
struct trace_file *trace_file_open(const char *path, const char *program, size_t limit_bytes,
                                   struct error *error);

struct span_sink trace_file_sink(struct trace_file *trace);

/* Ends the JSON, however the program ended, and frees. `left_out` counts spans past the limit. */
bool trace_file_close(struct trace_file *trace, size_t *left_out, struct error *error);

/* For a program that never started: frees, and leaves the path as it was. Accepts NULL. */
void trace_file_discard(struct trace_file *trace);

#endif
