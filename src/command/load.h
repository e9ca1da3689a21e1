/* The files that a command is given. */
#ifndef GG_COMMAND_LOAD_H
#define GG_COMMAND_LOAD_H

#include "command/request.h"

/* Fails unless there are arguments, of which `wanted` says what they are, and --card is a card. */
bool load_check_request(const struct gg_request *request, const char *wanted, struct error *error);

/* The host that a log is taken to be of: its file's name, less the extension. */
const char *load_host_name(struct pool *pool, const char *path);

/* A saved report as it is, or a log as a diagnosed report. With no `host`, a log is refused. */
struct report *load_file(const struct gg_request *request, const char *path, const char *host,
                         struct error *error);

/* The same, for what input_read gave of `path`. */
struct report *load_text(const struct gg_request *request, const char *path, const char *host,
                         const char *text, size_t length, struct error *error);

/* The empty report that the logs of `host` are read into. */
struct report *load_begin_report(const struct gg_request *request, const char *host);

#endif
