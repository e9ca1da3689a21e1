/* The writers behind render(), which finds a failed write in the stream's error flag. */
#ifndef GG_RENDER_FORMATS_H
#define GG_RENDER_FORMATS_H

#include "render/render.h"

typedef void format_writer(const struct report *report, const struct render_options *options,
                           FILE *stream);

format_writer write_text, write_markdown, write_html, write_csv, write_prometheus, write_nodelist;

/* Takes the place of text and CSV for a report of the bandwidthTest command. */
void write_bandwidth_test(const struct report *report, bool csv, FILE *stream);

/* A copy without host names, file names, UUIDs and serial numbers. The caller frees it. */
struct report *anonymous_copy(const struct report *report);

/* The same, but a fleet, or any report of several hosts, keeps their names. */
struct report *shareable_copy(const struct report *report);

#endif
