/*
 * A page: what a report says, in reading order, as a few kinds of block. The layout builds it, and
 * the text, Markdown and HTML formats draw it.
 *
 * Every string on a page has been through text_printable, so a format has only its own markup to
 * escape. The functions below see to that; whoever assigns a string directly calls page_text.
 */
#ifndef GG_RENDER_PAGE_H
#define GG_RENDER_PAGE_H

#include "render/render.h"

enum tone { TONE_PLAIN, TONE_MUTED, TONE_INFO, TONE_OK, TONE_WARN, TONE_FAIL };

enum cell_kind {
    CELL_TEXT,
    CELL_BAR,   /* a span of a track that runs from 0 to 1 */
    CELL_HEAT,  /* a text, shaded by `to` */
    CELL_SHARE, /* a text, with a bar up to `to` where there is room */
    CELL_STRIP  /* a row of columns, each from 0 to 1 high or unknown */
};

struct cell {
    enum cell_kind kind;
    enum tone tone;
    const char *text; /* of a drawing, what it shows on hover */
    const char *hint; /* what a text shows on hover, or NULL */
    double from, to;
    double mark; /* a place on a bar's track, or unknown */
    const double *heights;
    const char **height_texts;
    size_t height_count;
};

/* The last cell of a short row runs on to the end of the table. A lone cell heads a group. */
struct row {
    struct page *page;
    struct cell **cells;
    size_t cell_count;
    const char *remark; /* a sentence under the row */
    bool is_caption;    /* a lone cell that names the next row, and heads no group */
    bool indented;      /* it goes with the row before */
};

enum align { ALIGN_LEFT, ALIGN_RIGHT };

struct column {
    const char *title; /* may be empty */
    enum align align;
};

enum table_style {
    TABLE_FIGURES,
    TABLE_PAIRS, /* a label and its value, with no titles */
    TABLE_MATRIX,
    TABLE_SUMMARY /* a row for each GPU, whose last cell may move under it on a narrow screen */
};

struct table {
    struct page *page;
    enum table_style style;
    struct column *columns;
    size_t column_count;
    struct row **rows;
    size_t row_count;
};

struct axis {
    const char *label, *unit;
    bool logarithmic;
    double low, high;
    double ticks[12];
    size_t tick_count;
};

struct sample {
    double x, y;
    const char *text; /* both values, with their units */
};

/* A labelled line across a chart: horizontal at y = `at`, or vertical at x = `at`. */
struct guide {
    const char *label;
    double at;
    bool vertical;
};

/* A point beside the trace. Only a document draws it. */
struct mark {
    double x, y;
    double weight;            /* its area, from 0 to 1 */
    const char *label, *text; /* beside it, and on hover */
};

struct chart_block {
    const char *title, *caption;
    struct axis x, y;
    struct sample *samples; /* at least two, by rising x, and all within the axes */
    size_t sample_count;
    struct guide *guides;
    size_t guide_count;
    struct mark *marks;
    size_t mark_count;
};

struct branch {
    size_t depth;               /* at most one more than that of the branch before */
    const char *title, *detail; /* "cuda:0", "Tesla K80" */
    const char *link;           /* to its parent, or NULL */
    bool narrowest, prominent;
};

enum block_kind {
    BLOCK_TITLE,     /* starts the section of a device or a subject: text, aside, lines */
    BLOCK_HEADING,   /* text */
    BLOCK_PARAGRAPH, /* text, tone */
    BLOCK_VERDICT,   /* badge, text, tone */
    BLOCK_FINDING,   /* badge, text, aside, lines, tone */
    BLOCK_TABLE,
    BLOCK_CHART,
    BLOCK_TREE,
    BLOCK_CODE, /* lines, which are never wrapped */
};

struct block {
    enum block_kind kind;
    enum tone tone;
    const char *badge, *text, *aside;
    const char **lines;
    size_t line_count;
    struct table table;
    struct chart_block chart;
    struct branch *branches; /* of a tree, depth first */
    size_t branch_count;
    size_t folds; /* of a title or heading: the blocks after it that a document folds away */
};

struct page {
    struct pool *pool;
    enum unit_system units;
    bool color;
    const char *title;  /* of a whole document */
    const char *origin; /* what made the report, where and when */
    struct block **blocks;
    size_t block_count;
    const char **verbatim; /* names from outside that hold backticks, which mark no code there */
    size_t verbatim_count;
};

enum medium {
    MEDIUM_TERMINAL, /* short, and the verdict comes last, next to the prompt */
    MEDIUM_POST,     /* as short, and the verdict comes first */
    MEDIUM_DOCUMENT, /* the verdict first, then everything that the report holds */
};

/* The page does not point into the report. The caller frees its pool. */
struct page *layout_report(const struct report *report, const struct render_options *options,
                           enum medium medium);

const char *page_text(struct page *page, const char *text); /* NULL stays NULL */
const char *page_quantity(struct page *page, double value, const char *unit);

/*
 * Sentences mark commands `like this`. Returns the opening backtick of the first such span at or
 * after `from`, which points into `text`, and sets `end` to the closing one; or returns NULL.
 */
const char *page_find_code(const struct page *page, const char *text, const char *from,
                           const char **end);

/* Folds what was added since block `first`: under its title, or else under each heading. */
void page_fold(struct page *page, size_t first);

struct block *page_add(struct page *page, enum block_kind kind, const char *text);
void page_add_paragraph(struct page *page, enum tone tone, const char *format, ...)
    PRINTF_LIKE(3, 4);
void page_add_line(struct page *page, struct block *block, const char *text); /* unless NULL */
void page_add_code(struct page *page, const char *code); /* drops empty lines */

/* `aligns` has an 'l' or an 'r' for each column, and `titles` a text or NULL, or is NULL itself. */
struct table *page_add_table(struct page *page, enum table_style style, const char *aligns,
                             const char *const *titles);
void table_add_column(struct table *table, const char *title, enum align align);
struct row *table_add_row(struct table *table, const char *label);
struct cell *row_add_text(struct row *row, enum tone tone, const char *text);
void row_add_quantity(struct row *row, enum tone tone, double value, const char *unit);
struct cell *row_add_bar(struct row *row, enum tone tone, double from, double to, const char *text);

/* Removes the columns in which no row has anything. */
void table_drop_empty_columns(struct table *table);

bool row_is_group_heading(const struct table *table, const struct row *row);
bool cell_spans(const struct table *table, const struct row *row, size_t column);
bool cell_is_drawing(const struct cell *cell);

#endif
