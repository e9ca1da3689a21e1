/* The output formats. They see only the report, and none names a benchmark. */
#ifndef GG_RENDER_RENDER_H
#define GG_RENDER_RENDER_H

#include <stdio.h>

#include "base/units.h"
#include "model/report.h"

struct render_options {
    enum unit_system units;
    bool verbose, quiet, color;
    bool why;       /* draw each gap as a waterfall */
    bool anonymous; /* leave out host names, paths, UUIDs and serial numbers */
    bool identify;  /* keep them even in the formats that are made to be shared */
};

struct format;

/* Each returns NULL if there is no such format. */
const struct format *format_by_name(const char *name);
const char *format_of_path(const char *path); /* the name, by the extension */

/* The name of the format at `index` in the table, or NULL past its end. */
const char *format_name_at(size_t index);

/* Fails only if `stream` does. */
bool render(const struct report *report, const struct format *format,
            const struct render_options *options, FILE *stream);

#endif
