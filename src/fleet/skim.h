/*
 * A fleet needs a tenth of a report's text, and building the rest as JSON would take most of its
 * time. This passes over that rest, and builds only what is kept.
 */
#ifndef GG_FLEET_SKIM_H
#define GG_FLEET_SKIM_H

#include "base/error.h"
#include "model/report.h"

/*
 * As report_read_json, for text that a NUL follows, but the report may lack whatever the digest
 * does not read. What is cut out must be well-formed JSON, and is not checked beyond that.
 */
struct report *skim_report(const char *text, size_t length, struct error *error);

#endif
