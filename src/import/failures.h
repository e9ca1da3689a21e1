/* The messages with which any of the tools gives up: no driver, a lost GPU, a crash. */
#ifndef GG_IMPORT_FAILURES_H
#define GG_IMPORT_FAILURES_H

#include "import/reader.h"

bool is_failure(const char *line);

/* Returns whether `line` is one. A GPU that it names as lost is added to `paste`. */
bool failure_read(struct reading *reading, struct gpu_list *paste, const char *line);

#endif
