/* The drawings of the HTML page, and the escaping that both need. */
#ifndef GG_RENDER_HTML_SVG_H
#define GG_RENDER_HTML_SVG_H

#include <stdio.h>

#include "render/page.h"

/* `text` with entities, safe between tags and in quoted attributes. NULL gives an empty text. */
const char *escaped(struct page *page, const char *text);

void svg_bar(struct page *page, const struct cell *bar, FILE *stream);
void svg_strip(struct page *page, const struct cell *strip, FILE *stream);
void svg_chart(struct page *page, const struct chart_block *chart, FILE *stream);
void svg_tree(struct page *page, const struct block *tree, FILE *stream);

#endif
