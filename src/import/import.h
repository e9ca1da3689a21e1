/* Readers of other tools' output. */
#ifndef GG_IMPORT_IMPORT_H
#define GG_IMPORT_IMPORT_H

#include "base/error.h"
#include "model/report.h"

/*
 * Fills an empty report with the devices, links and faults that `text` shows, in base units and
 * counted as their kinds say. They are on `host`, unless the text names several hosts. Whatever
 * could hide a fault, such as a crash or a limit, leaves a row "log.rest" of status `error`.
 * `encoding` is an iconv name, or NULL for UTF-8. Fails with ERROR_INPUT, naming the cause, if the
 * text holds no usable output.
 */
bool import_log(struct report *report, const char *host, const char *text, size_t length,
                const char *encoding, struct error *error);

/* The same on the report's own host, then with peaks and a diagnosis. `card` is --card, or NULL. */
bool import_diagnosed(struct report *report, const char *text, size_t length, const char *encoding,
                      const char *card, struct error *error);

/* Several logs as the evidence of the report's own host. It lives as long as the report. */
struct machine_logs;
struct machine_logs *machine_logs_begin(struct report *report);

/*
 * Returns false if the text is not of the machine that the others show: it names other hosts, shows
 * other cards or another driver, or repeats a tool. The report is then of no use.
 */
bool machine_logs_add(struct machine_logs *logs, const char *text, size_t length,
                      const char *encoding);

/* Ends as import_diagnosed does. */
bool machine_logs_end(struct machine_logs *logs, const char *card, struct error *error);

/* The name of a tool that has a reader, and what is taken from it. NULL past the last. */
const char *import_tool_at(size_t index, const char **about);

/* "deviceQuery, STREAM or clpeak": every tool that has a reader. */
const char *import_tool_names(struct pool *pool);

#endif
