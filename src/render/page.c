#include "render/page.h"

#include "base/text.h"

#define LONGEST_WITH_CODE (4 * KIB) /* none of our own sentences is longer */

const char *page_text(struct page *page, const char *text)
{
    return text_printable(page->pool, text);
}

const char *page_quantity(struct page *page, double value, const char *unit)
{
    return page_text(page, quantity_in(value, unit, page->units).text);
}

/* Whether the span touches a name from outside, or lies in a quotation from a log. */
static bool is_verbatim(const struct page *page, const char *text, const char *start,
                        const char *end)
{
    for (size_t i = 0; i < page->verbatim_count; i++) {
        const char *name = page->verbatim[i];
        if (memmem(name, strlen(name), start, (size_t)(end - start) + 1))
            return true;
        for (const char *at = text; (at = strstr(at, name)) && at <= end; at++)
            if (start < at + strlen(name))
                return true;
    }
    bool quoted = false;
    for (const char *at = text; at < start; at++)
        quoted ^= *at == '"';
    return quoted;
}

const char *page_find_code(const struct page *page, const char *text, const char *from,
                           const char **end)
{
    if (strlen(text) > LONGEST_WITH_CODE)
        return NULL;
    for (const char *start = from; (start = strchr(start, '`')) && (*end = strchr(start + 1, '`'));
         start++) {
        bool opens = (start == text || strchr(" (", start[-1])) && !strchr(" `", start[1]);
        bool closes = (*end)[-1] != ' ' && strchr(" .,;:)?'", (*end)[1]);
        if (opens && closes && !is_verbatim(page, text, start, *end))
            return start;
    }
    return NULL;
}

void page_fold(struct page *page, size_t first)
{
    size_t end = page->block_count;
    enum block_kind kind =
        first < end && page->blocks[first]->kind == BLOCK_TITLE ? BLOCK_TITLE : BLOCK_HEADING;
    for (size_t i = end; i-- > first;) {
        if (page->blocks[i]->kind == kind) {
            page->blocks[i]->folds = end - i - 1;
            end = i;
        }
    }
}

struct block *page_add(struct page *page, enum block_kind kind, const char *text)
{
    struct block *block = pool_alloc(page->pool, sizeof(*block));
    block->kind = kind;
    block->text = page_text(page, text ? text : "");
    POOL_PUSH(page->pool, page->blocks, page->block_count, block);
    return block;
}

void page_add_paragraph(struct page *page, enum tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    page_add(page, BLOCK_PARAGRAPH, pool_vprintf(page->pool, format, arguments))->tone = tone;
    va_end(arguments);
}

void page_add_line(struct page *page, struct block *block, const char *text)
{
    if (text && *text)
        POOL_PUSH(page->pool, block->lines, block->line_count, page_text(page, text));
}

void page_add_code(struct page *page, const char *code)
{
    struct block *block = page_add(page, BLOCK_CODE, NULL);
    char *rest = pool_strdup(page->pool, code);
    while (rest)
        page_add_line(page, block, strsep(&rest, "\n"));
}

struct table *page_add_table(struct page *page, enum table_style style, const char *aligns,
                             const char *const *titles)
{
    struct table *table = &page_add(page, BLOCK_TABLE, NULL)->table;
    *table = (struct table){.page = page, .style = style};
    for (size_t i = 0; aligns[i]; i++)
        table_add_column(table, titles ? titles[i] : NULL,
                         aligns[i] == 'r' ? ALIGN_RIGHT : ALIGN_LEFT);
    return table;
}

void table_add_column(struct table *table, const char *title, enum align align)
{
    POOL_PUSH(table->page->pool, table->columns, table->column_count,
              (struct column){page_text(table->page, title ? title : ""), align});
}

struct row *table_add_row(struct table *table, const char *label)
{
    struct row *row = pool_alloc(table->page->pool, sizeof(*row));
    row->page = table->page;
    POOL_PUSH(row->page->pool, table->rows, table->row_count, row);
    row_add_text(row, TONE_PLAIN, label);
    return row;
}

struct cell *row_add_text(struct row *row, enum tone tone, const char *text)
{
    struct page *page = row->page;
    struct cell *cell = pool_alloc(page->pool, sizeof(*cell));
    *cell = (struct cell){.tone = tone, .text = page_text(page, text ? text : ""), .mark = UNKNOWN};
    POOL_PUSH(page->pool, row->cells, row->cell_count, cell);
    return cell;
}

void row_add_quantity(struct row *row, enum tone tone, double value, const char *unit)
{
    row_add_text(row, tone, page_quantity(row->page, value, unit));
}

struct cell *row_add_bar(struct row *row, enum tone tone, double from, double to, const char *text)
{
    if (!known(from) || !known(to))
        return row_add_text(row, tone, NULL);

    struct cell *cell = row_add_text(row, tone, text);
    cell->kind = CELL_BAR;
    cell->from = fmin(fmax(fmin(from, to), 0), 1);
    cell->to = fmin(fmax(fmax(from, to), 0), 1);
    return cell;
}

static bool column_is_empty(const struct table *table, size_t column)
{
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = table->rows[i];
        if (column < row->cell_count &&
            (*row->cells[column]->text || cell_is_drawing(row->cells[column])))
            return false;
    }
    return true;
}

static void drop_column(struct table *table, size_t column)
{
    for (size_t i = 0; i < table->row_count; i++) {
        struct row *row = table->rows[i];
        if (column >= row->cell_count)
            continue;
        row->cell_count--;
        for (size_t j = column; j < row->cell_count; j++)
            row->cells[j] = row->cells[j + 1];
    }
    table->column_count--;
    for (size_t j = column; j < table->column_count; j++)
        table->columns[j] = table->columns[j + 1];
}

void table_drop_empty_columns(struct table *table)
{
    for (size_t column = table->column_count; column-- > 1;)
        if (column_is_empty(table, column))
            drop_column(table, column);
}

bool row_is_group_heading(const struct table *table, const struct row *row)
{
    return row->cell_count == 1 && table->column_count > 1;
}

bool cell_spans(const struct table *table, const struct row *row, size_t column)
{
    return column + 1 == row->cell_count && row->cell_count < table->column_count;
}

bool cell_is_drawing(const struct cell *cell)
{
    return cell->kind == CELL_BAR || cell->kind == CELL_STRIP;
}
