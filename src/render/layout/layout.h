/* From a report to a page. Which blocks a command shows is decided here, once for all formats. */
#ifndef GG_RENDER_LAYOUT_LAYOUT_H
#define GG_RENDER_LAYOUT_LAYOUT_H

#include "render/page.h"
#include "render/render.h"

enum medium {
    MEDIUM_TERMINAL, /* short, and the verdict comes last, next to the prompt */
    MEDIUM_POST,     /* as short, and the verdict comes first */
    MEDIUM_DOCUMENT, /* the verdict first, then everything that the report holds */
};

/* The page does not point into the report. The caller frees its pool. */
struct page *layout_report(const struct report *report, const struct render_options *options,
                           enum medium medium);

#endif
