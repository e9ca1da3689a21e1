/* The page as one HTML file, with no script and nothing to fetch. */
#include "render/formats.h"
#include "render/html/svg.h"

static const unsigned char style_sheet[] = {
#include "report_css.inc"
};

static const char *const tone_classes[] = {
    [TONE_PLAIN] = "plain", [TONE_MUTED] = "muted", [TONE_INFO] = "info",
    [TONE_OK] = "ok",       [TONE_WARN] = "warn",   [TONE_FAIL] = "fail"};

static const char *prose(struct page *page, const char *text)
{
    const char *html = "", *rest = text, *start, *end;
    for (; (start = page_find_code(page, text, rest, &end)); rest = end + 1)
        html = pool_printf(
            page->pool, "%s%s<code>%s</code>", html,
            escaped(page, pool_strndup(page->pool, rest, (size_t)(start - rest))),
            escaped(page, pool_strndup(page->pool, start + 1, (size_t)(end - start) - 1)));
    return *html ? pool_printf(page->pool, "%s%s", html, escaped(page, rest)) : escaped(page, text);
}

static void put_element(struct page *page, const char *tag, const char *class, const char *text,
                        FILE *stream)
{
    if (text && *text)
        fprintf(stream, "<%s%s%s%s>%s</%s>", tag, class ? " class=\"" : "", class ? class : "",
                class ? "\"" : "", prose(page, text), tag);
}

static void put_cell(struct page *page, const struct table *table, const struct row *row,
                     size_t column, FILE *stream)
{
    static const char *const kinds[] = {[CELL_TEXT] = "",
                                        [CELL_BAR] = " drawing",
                                        [CELL_HEAT] = " heat",
                                        [CELL_SHARE] = " share",
                                        [CELL_STRIP] = " drawing"};
    const struct cell *cell = row->cells[column];
    bool spans = cell_spans(table, row, column);
    bool right = table->columns[column].align == ALIGN_RIGHT && !spans;

    fprintf(stream, "<%s class=\"%s%s%s\"", column ? "td" : "th", tone_classes[cell->tone],
            kinds[cell->kind], right ? " right" : "");
    if (right && table->style == TABLE_FIGURES && *table->columns[column].title)
        fprintf(stream, " data-title=\"%s\"", escaped(page, table->columns[column].title));
    if (spans)
        fprintf(stream, " colspan=\"%zu\"", table->column_count - column);
    if (cell->kind == CELL_HEAT || cell->kind == CELL_SHARE)
        fprintf(stream, " style=\"--level:%.3f\"", cell->to);
    if (cell->hint)
        fprintf(stream, " title=\"%s\"", escaped(page, cell->hint));
    fputc('>', stream);

    if (cell->kind == CELL_BAR)
        svg_bar(page, cell, stream);
    else if (cell->kind == CELL_STRIP)
        svg_strip(page, cell, stream);
    else
        fputs(prose(page, cell->text), stream);
    fputs(column ? "</td>" : "</th>", stream);
}

static void put_row(struct page *page, const struct table *table, const struct row *row,
                    FILE *stream)
{
    fprintf(stream, "<tr class=\"%s%s\">",
            row_is_group_heading(table, row) ? "group"
            : row->indented                  ? "sub"
                                             : "row",
            row->remark ? " remarked" : "");
    for (size_t i = 0; i < row->cell_count; i++)
        put_cell(page, table, row, i, stream);
    fputs("</tr>\n", stream);
    if (row->remark)
        fprintf(stream, "<tr class=\"remark%s\"><td colspan=\"%zu\">%s</td></tr>\n",
                row->indented ? " sub" : "", table->column_count, prose(page, row->remark));
}

static void put_pairs(struct page *page, const struct table *table, FILE *stream)
{
    fputs("<dl>\n", stream);
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = table->rows[i];
        fprintf(stream, "<div><dt>%s</dt><dd>%s</dd>", escaped(page, row->cells[0]->text),
                prose(page, row->cells[1]->text));
        put_element(page, "dd", "remark", row->remark, stream);
        fputs("</div>\n", stream);
    }
    fputs("</dl>\n", stream);
}

static bool has_drawings(const struct table *table)
{
    for (size_t i = 0; i < table->row_count; i++)
        for (size_t j = 0; j < table->rows[i]->cell_count; j++)
            if (cell_is_drawing(table->rows[i]->cells[j]))
                return true;
    return false;
}

static void put_table(struct page *page, const struct table *table, FILE *stream)
{
    bool has_titles = false;
    for (size_t i = 0; i < table->column_count; i++)
        has_titles |= *table->columns[i].title != '\0';

    fprintf(stream, "<div class=\"scroll\"><table style=\"--columns:%zu\" class=\"%s\">\n",
            table->column_count,
            table->style == TABLE_MATRIX    ? "matrix"
            : table->style == TABLE_SUMMARY ? "summary"
            : has_drawings(table)           ? "drawn"
                                            : "figures");
    if (has_titles) {
        fputs("<thead><tr>", stream);
        for (size_t i = 0; i < table->column_count; i++)
            fprintf(stream, "<th%s>%s</th>",
                    table->columns[i].align == ALIGN_RIGHT ? " class=\"right\"" : "",
                    escaped(page, table->columns[i].title));
        fputs("</tr></thead>\n", stream);
    }

    /* A body for each group, which a printer then keeps on one sheet. */
    fputs("<tbody>\n", stream);
    for (size_t i = 0; i < table->row_count; i++) {
        if (i > 0 && row_is_group_heading(table, table->rows[i]))
            fputs("</tbody><tbody>\n", stream);
        put_row(page, table, table->rows[i], stream);
    }
    fputs("</tbody></table></div>\n", stream);
}

static void put_lines(struct page *page, const struct block *block, FILE *stream)
{
    for (size_t i = 0; i < block->line_count; i++)
        put_element(page, "p", "line", block->lines[i], stream);
}

static void put_block(struct page *page, const struct block *block, FILE *stream)
{
    switch (block->kind) {
    case BLOCK_TITLE:
        fputs("<header>", stream);
        put_element(page, "h2", NULL, block->text, stream);
        put_element(page, "span", "aside", block->aside, stream);
        put_lines(page, block, stream);
        fputs("</header>\n", stream);
        break;
    case BLOCK_HEADING:
        put_element(page, "h3", NULL, block->text, stream);
        break;
    case BLOCK_PARAGRAPH:
        put_element(page, "p", tone_classes[block->tone], block->text, stream);
        break;
    case BLOCK_VERDICT:
    case BLOCK_FINDING:
        fprintf(stream, "<div class=\"%s %s\">",
                block->kind == BLOCK_VERDICT ? "verdict" : "finding", tone_classes[block->tone]);
        put_element(page, "strong", NULL, block->badge, stream);
        put_element(page, "span", "aside", block->aside, stream);
        put_element(page, "p", NULL, block->text, stream);
        put_lines(page, block, stream);
        fputs("</div>\n", stream);
        break;
    case BLOCK_TABLE:
        (block->table.style == TABLE_PAIRS ? put_pairs : put_table)(page, &block->table, stream);
        break;
    case BLOCK_CHART:
        fputs("<figure><figcaption>", stream);
        put_element(page, "strong", NULL, block->chart.title, stream);
        put_element(page, "span", NULL, block->chart.caption, stream);
        fputs("</figcaption>", stream);
        svg_chart(page, &block->chart, stream);
        fputs("</figure>\n", stream);
        break;
    case BLOCK_CODE:
        fputs("<pre>", stream);
        for (size_t i = 0; i < block->line_count; i++)
            fprintf(stream, "%s%s", i ? "\n" : "", escaped(page, block->lines[i]));
        fputs("</pre>\n", stream);
        break;
    case BLOCK_TREE:
        fputs("<div class=\"scroll\">", stream);
        svg_tree(page, block, stream);
        fputs("</div>\n", stream);
        break;
    }
}

static bool is_chart(const struct page *page, size_t index)
{
    return index < page->block_count && page->blocks[index]->kind == BLOCK_CHART;
}

static bool is_matrix(const struct page *page, size_t index)
{
    return index < page->block_count && page->blocks[index]->table.style == TABLE_MATRIX;
}

/* A matrix goes in a panel with its heading and legend, so that small ones stand side by side. */
static size_t put_panel(struct page *page, size_t first, FILE *stream)
{
    size_t last = first + 1;
    if (last + 1 < page->block_count && page->blocks[last + 1]->kind == BLOCK_PARAGRAPH &&
        page->blocks[last + 1]->tone == TONE_MUTED)
        last++;
    fputs("<div class=\"panel\">", stream);
    for (size_t i = first; i <= last; i++)
        put_block(page, page->blocks[i], stream);
    fputs("</div>\n", stream);
    return last;
}

/* Starts the fold of a title or a heading, and returns the index of its last block. */
static size_t open_fold(struct page *page, size_t index, FILE *stream)
{
    const struct block *block = page->blocks[index];
    fputs("<details><summary>", stream);
    put_element(page, block->kind == BLOCK_TITLE ? "h2" : "h3", NULL, block->text, stream);
    put_element(page, "span", "aside", block->aside, stream);
    fputs("</summary>\n", stream);
    put_lines(page, block, stream);
    return index + block->folds;
}

static void put_blocks(struct page *page, FILE *stream)
{
    bool in_section = false;
    size_t title_end = SIZE_MAX, heading_end = SIZE_MAX;
    for (size_t i = 0; i < page->block_count; i++) {
        const struct block *block = page->blocks[i];
        bool summary = block->kind == BLOCK_VERDICT || block->kind == BLOCK_FINDING;
        if (in_section && (summary || block->kind == BLOCK_TITLE)) {
            fputs("</section>\n", stream);
            in_section = false;
        }
        /* A title starts a section, and so does a table that follows the summary without one. */
        if (block->kind == BLOCK_TITLE || (!in_section && block->kind == BLOCK_TABLE)) {
            fputs("<section>\n", stream);
            in_section = true;
        }

        if (is_chart(page, i) && !is_chart(page, i - 1))
            fputs("<div class=\"charts\">\n", stream);
        if (block->folds)
            *(block->kind == BLOCK_TITLE ? &title_end : &heading_end) = open_fold(page, i, stream);
        else if (is_matrix(page, i + 1))
            i = put_panel(page, i, stream);
        else
            put_block(page, block, stream);
        if (is_chart(page, i) && !is_chart(page, i + 1))
            fputs("</div>\n", stream);
        if (i == heading_end)
            fputs("</details>\n", stream);
        if (i == title_end) {
            fputs("</details></section>\n", stream);
            in_section = false;
        }
    }
    if (in_section)
        fputs("</section>\n", stream);
}

void draw_html(struct page *page, FILE *stream)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          stream);
    fprintf(stream, "<title>%s</title>\n<style>\n", escaped(page, page->title));
    fwrite(style_sheet, 1, sizeof(style_sheet), stream);
    fputs("</style>\n</head>\n<body>\n<main>\n", stream);
    put_element(page, "h1", NULL, page->title, stream);
    put_element(page, "p", "origin", page->origin, stream);
    put_blocks(page, stream);
    fputs("</main>\n</body>\n</html>\n", stream);
}
