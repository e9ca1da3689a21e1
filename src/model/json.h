/* The report as JSON: for saved files, and for the pipe from a worker. */
#ifndef GG_MODEL_JSON_H
#define GG_MODEL_JSON_H

#include "base/error.h"
#include "model/members.h"

#define REPORT_FORMAT "gpugauge-report"
#define REPORT_VERSION 1

/* Indented, or on one line; either way it ends with a line feed. Fails only if `stream` does. */
bool report_write_json(const struct report *report, FILE *stream, bool indented);

/*
 * Fails with ERROR_INPUT, and says where, for text that is cut short, no report, of a newer version
 * or of the wrong shape. Keys that it does not know are passed over.
 */
struct report *report_read_json(const char *text, size_t length, struct error *error);

/* The same for JSON that is already parsed, which it takes apart. */
struct json_t;
struct report *report_from_json(struct json_t *root, struct error *error);

/* Whether `text` claims to be a report, whole or not. It tells reports from other tools' logs. */
bool report_json_likely(const char *text, size_t length);

/* Any other struct that a record describes, in `pool`. Reading returns NULL after filling `error`.
 */
const char *record_write_json(struct pool *pool, const struct record *record, const void *object);
void *record_read_json(struct pool *pool, const struct record *record, const char *text,
                       struct error *error);

#endif
