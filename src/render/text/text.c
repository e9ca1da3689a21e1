/* The page in a terminal. Colour only repeats what the words say. */
#include "render/formats.h"
#include "render/text/terminal.h"

#define MARGIN 2
#define FINDING_INDENT 6

static void put_title(struct terminal *terminal, const struct block *title)
{
    size_t aside_width = title->aside ? text_width(title->aside) : 0;
    if (title->aside && text_width(title->text) + 2 + aside_width <= SCREEN_COLUMNS) {
        terminal_put(terminal, 0, STYLE_STRONG, title->text);
        terminal_put(terminal, SCREEN_COLUMNS - aside_width, TONE_MUTED, title->aside);
        terminal_end_line(terminal);
    } else {
        terminal_paragraph(terminal, STYLE_STRONG, 0, title->text);
        if (title->aside)
            terminal_paragraph(terminal, TONE_MUTED, 0, title->aside);
    }
}

static void put_block(struct terminal *terminal, const struct block *block)
{
    switch (block->kind) {
    case BLOCK_TITLE:
        put_title(terminal, block);
        break;
    case BLOCK_HEADING:
        terminal_paragraph(terminal, STYLE_STRONG, 0, block->text);
        break;
    case BLOCK_PARAGRAPH:
        terminal_paragraph(terminal, block->tone, block->tone == TONE_MUTED ? MARGIN : 0,
                           block->text);
        break;
    case BLOCK_VERDICT:
        terminal_put(terminal, 0, block->tone,
                     pool_printf(terminal->page->pool, "%s.", block->badge));
        terminal->column++;
        terminal_paragraph(terminal, TONE_PLAIN, 0, block->text);
        break;
    case BLOCK_FINDING:
        terminal_put(terminal, 0, block->tone, block->badge);
        terminal_paragraph(terminal, STYLE_STRONG, FINDING_INDENT, block->aside);
        terminal_paragraph(terminal, TONE_PLAIN, FINDING_INDENT, block->text);
        break;
    case BLOCK_TABLE:
        terminal_table(terminal, &block->table);
        break;
    case BLOCK_CHART:
        terminal_paragraph(terminal, STYLE_STRONG, 0, block->chart.title);
        terminal_chart(terminal, &block->chart);
        break;
    case BLOCK_TREE:
        terminal_tree(terminal, block);
        break;
    case BLOCK_CODE:
        terminal_code(terminal, block);
        return;
    }
    size_t indent = block->kind == BLOCK_FINDING ? FINDING_INDENT : 0;
    for (size_t i = 0; i < block->line_count; i++)
        terminal_paragraph(terminal, TONE_PLAIN, indent, block->lines[i]);
}

static bool needs_blank_line(const struct block *before, const struct block *block)
{
    if (before->kind != BLOCK_HEADING || block->kind != BLOCK_TABLE)
        return true;
    const struct table *table = &block->table;
    return table->row_count && row_is_group_heading(table, table->rows[0]);
}

void draw_text(struct page *page, FILE *stream)
{
    struct terminal terminal = {.stream = stream, .page = page, .margin = MARGIN};
    for (size_t i = 0; i < page->block_count; i++) {
        if (i > 0 && needs_blank_line(page->blocks[i - 1], page->blocks[i]))
            terminal_end_line(&terminal);
        put_block(&terminal, page->blocks[i]);
    }
}
