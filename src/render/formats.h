/* The writers behind render(), which finds a failed write in the stream's error flag. */
#ifndef GG_RENDER_FORMATS_H
#define GG_RENDER_FORMATS_H

#include "render/page.h"

typedef void page_drawer(struct page *page, FILE *stream);
typedef void report_writer(const struct report *report, FILE *stream);

page_drawer draw_text, draw_markdown, draw_html;
report_writer write_csv, write_prometheus, write_nodelist;

/* Takes the place of text and CSV for a report of the bandwidthTest command. */
void write_bandwidth_test(const struct report *report, bool csv, FILE *stream);

/* A copy without file names, UUIDs, serial numbers and host names. The caller frees it. */
struct report *anonymous_copy(const struct report *report, bool keep_hosts);

/* The same, but a fleet, or any report of several hosts, keeps their names. */
struct report *shareable_copy(const struct report *report);

#endif
