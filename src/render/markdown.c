/* The page for a forum or a ticket, in GitHub's dialect. */
#include "render/formats.h"
#include "render/text/terminal.h"

#define BAR_COLUMNS 10
#define STRIP_COLUMNS 20
#define CODE_INDENT 4 /* an indented block, unlike a fenced one, has no end to forge */

static bool needs_backslash(const char *text, const char *at)
{
    bool starts_list = at == text + strspn(text, " ") ? strchr("-+=", *at) != NULL
                                                      : at == text + strspn(text, " 0123456789") &&
                                                            strchr(".)", *at) && at[1] == ' ';
    bool starts_link =
        text_starts(at, "://") || (*at == '.' && at - text >= 3 && !strncasecmp(at - 3, "www", 3));
    return starts_list || starts_link || strchr("\\`*_[]#|~$@", *at);
}

static void put_escaped(struct terminal *out, const char *text)
{
    FILE *stream = out->stream;
    text += strspn(text, " ");
    const char *end, *code = page_find_code(out->page, text, text, &end);
    for (const char *at = text; *at; at++) {
        if (at == code) {
            for (; at < end; at++)
                fprintf(stream, "%s%c", *at == '|' && out->in_table ? "\\" : "", *at);
            fputc('`', stream);
            code = page_find_code(out->page, text, end + 1, &end);
        } else if (strchr("<>&", *at)) {
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", stream);
        } else {
            fprintf(stream, "%s%c", needs_backslash(text, at) ? "\\" : "", *at);
        }
    }
}

static void put_between(struct terminal *out, const char *before, const char *text,
                        const char *after)
{
    if (!text || !*text)
        return;
    fputs(before, out->stream);
    put_escaped(out, text);
    fputs(after, out->stream);
}

static void put_cell(struct terminal *out, const struct cell *cell)
{
    if (!cell_is_drawing(cell)) {
        bool alarming = cell->tone >= TONE_WARN;
        put_between(out, alarming ? "**" : "", cell->text, alarming ? "**" : "");
        return;
    }

    /* Blanks would collapse, and a floating bar lose its place. */
    size_t width = cell->kind == CELL_BAR ? BAR_COLUMNS : STRIP_COLUMNS;
    fputc('`', out->stream);
    for (const char *at = cell_glyphs(out->page->pool, cell, width); *at; at++)
        if (*at == ' ')
            fputs("·", out->stream);
        else
            fputc(*at, out->stream);
    fputc('`', out->stream);
}

static void put_row(struct terminal *out, const struct table *table, const struct row *row,
                    bool with_remark)
{
    FILE *stream = out->stream;
    for (size_t i = 0; i < table->column_count; i++) {
        fputs(i == 0 && row->indented ? "| ↳ " : "| ", stream);
        if (i == 0 && row_is_group_heading(table, row))
            put_between(out, "**", row->cells[0]->text, "**");
        else if (i < row->cell_count)
            put_cell(out, row->cells[i]);
        fputc(' ', stream);
    }
    if (with_remark) {
        fputs("| ", stream);
        put_between(out, "", row->remark, " ");
    }
    fputs("|\n", stream);
}

static void put_table(struct terminal *out, const struct table *table)
{
    bool with_remarks = false;
    for (size_t i = 0; i < table->row_count; i++)
        with_remarks |= table->rows[i]->remark != NULL;

    for (size_t i = 0; i < table->column_count; i++) {
        fputs("| ", out->stream);
        put_between(out, "", table->columns[i].title, " ");
    }
    fputs(with_remarks ? "| |\n" : "|\n", out->stream);
    for (size_t i = 0; i < table->column_count; i++)
        fputs(table->columns[i].align == ALIGN_RIGHT ? "|--:" : "|:--", out->stream);
    fputs(with_remarks ? "|:--|\n" : "|\n", out->stream);

    for (size_t i = 0; i < table->row_count; i++)
        put_row(out, table, table->rows[i], with_remarks);
}

static void put_block(struct terminal *out, const struct block *block)
{
    FILE *stream = out->stream;
    out->in_table = block->kind == BLOCK_TABLE;
    switch (block->kind) {
    case BLOCK_TITLE:
        put_between(out, "## ", block->text, "\n");
        put_between(out, "\n", block->aside, "\n");
        break;
    case BLOCK_HEADING:
        put_between(out, "### ", block->text, "\n");
        break;
    case BLOCK_PARAGRAPH:
        put_between(out, "", block->text, "\n");
        break;
    case BLOCK_VERDICT:
        put_between(out, "**", block->badge, ".**");
        put_between(out, " ", block->text, "");
        fputc('\n', stream);
        break;
    case BLOCK_FINDING:
        put_between(out, "- **", block->badge, "**");
        put_between(out, " (", block->aside, "): ");
        put_escaped(out, block->text);
        for (size_t i = 0; i < block->line_count; i++)
            put_between(out, "  \n  ", block->lines[i], "");
        fputc('\n', stream);
        return;
    case BLOCK_TABLE:
        put_table(out, &block->table);
        break;
    case BLOCK_CHART:
        put_between(out, "#### ", block->chart.title, "\n\n");
        terminal_chart(out, &block->chart);
        break;
    case BLOCK_TREE:
        terminal_tree(out, block);
        break;
    case BLOCK_CODE:
        terminal_code(out, block);
        return;
    }
    for (size_t i = 0; i < block->line_count; i++)
        put_between(out, "\n", block->lines[i], "\n");
}

void draw_markdown(struct page *page, FILE *stream)
{
    struct terminal out = {.stream = stream, .page = page, .margin = CODE_INDENT};
    put_between(&out, "# ", page->title, "\n");
    for (size_t i = 0; i < page->block_count; i++) {
        fputc('\n', stream);
        put_block(&out, page->blocks[i]);
    }
    put_between(&out, "\n", page->origin, "\n");
}
