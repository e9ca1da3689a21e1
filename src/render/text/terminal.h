/* Drawing with characters, 80 to a line. Markdown borrows the drawings. */
#ifndef GG_RENDER_TEXT_TERMINAL_H
#define GG_RENDER_TEXT_TERMINAL_H

#include <stdio.h>

#include "base/text.h"
#include "render/page.h"

#define SCREEN_COLUMNS 80

enum style {
    STYLE_STRONG = TONE_FAIL + 1 /* the tones are the other styles */
};

struct terminal {
    FILE *stream;
    struct page *page;
    bool in_table;          /* of Markdown, where a bar ends a cell even within code */
    size_t margin;          /* before each line of a table, chart or tree */
    size_t column, written; /* spaces are held back, so that no line ends in one */
};

struct wrapped_text {
    const char **items;
    size_t count;
};

/* One line at least. It breaks at spaces, and within a word only if that is wider than a line. */
struct wrapped_text text_wrap(struct pool *pool, const char *text, size_t width);

/* `text`, or as much of it as fits with an ellipsis. */
const char *text_cut(struct pool *pool, const char *text, size_t width);

/* With quotation marks for the backticks around commands. */
const char *code_in_quotes(struct page *page, const char *text);

/* At `column`, or where the line stands if that is further right. */
void terminal_put(struct terminal *terminal, size_t column, int style, const char *text);
void terminal_end_line(struct terminal *terminal);

/* Goes on from where the line stands, and ends it. Further lines start at `indent`. */
void terminal_paragraph(struct terminal *terminal, int style, size_t indent, const char *text);

void terminal_table(struct terminal *terminal, const struct table *table);
void terminal_chart(struct terminal *terminal, const struct chart_block *chart);
void terminal_tree(struct terminal *terminal, const struct block *tree);
void terminal_code(struct terminal *terminal, const struct block *code);

/* A bar or a strip, in at most `width` characters. */
const char *cell_glyphs(struct pool *pool, const struct cell *cell, size_t width);

#endif
