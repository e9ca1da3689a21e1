/* Tables in 80 columns. One that is too wide gives up bar length, then wraps, then splits. */
#include "render/text/terminal.h"

#define GAP 2
#define INDENT 2
#define BAR_WIDEST 20
#define BAR_NARROWEST 8
#define STRIP_WIDEST 40
#define WRAPPED_NARROWEST 13
#define LABEL_WIDEST 22
#define SPAN_NARROWEST 24

struct plan {
    const struct table *table;
    size_t *widths;
    bool *drawn;
    size_t first, end; /* the columns of this part, besides column 0 */
    size_t gap;
};

static size_t indent_of(const struct row *row, size_t column)
{
    return column == 0 && row->indented ? INDENT : 0;
}

static void measure(struct plan *plan)
{
    const struct table *table = plan->table;
    for (size_t i = 0; i < table->column_count; i++)
        plan->widths[i] = text_width(table->columns[i].title);

    for (size_t r = 0; r < table->row_count; r++) {
        const struct row *row = table->rows[r];
        for (size_t i = 0; i < row->cell_count && !cell_spans(table, row, i); i++) {
            const struct cell *cell = row->cells[i];
            size_t width = indent_of(row, i) + text_width(cell->text);
            if (cell_is_drawing(cell))
                width = cell->kind == CELL_BAR ? BAR_WIDEST
                                               : min_size(cell->height_count, STRIP_WIDEST);
            plan->drawn[i] |= cell_is_drawing(cell);
            plan->widths[i] = max_size(plan->widths[i], width);
        }
    }
}

static size_t total_width(const struct plan *plan)
{
    size_t width = plan->widths[0];
    for (size_t i = 1; i < plan->table->column_count; i++)
        width += plan->gap + plan->widths[i];
    return width;
}

static void narrow(struct plan *plan, size_t room, bool drawings, size_t narrowest)
{
    for (size_t total = total_width(plan); total > room;) {
        size_t *widest = NULL;
        for (size_t i = 0; i < plan->table->column_count; i++)
            if (plan->drawn[i] == drawings && (!widest || plan->widths[i] >= *widest))
                widest = &plan->widths[i];
        if (!widest || *widest <= narrowest)
            return;
        size_t cut = *widest > room ? *widest - room : 1;
        *widest -= cut;
        total -= cut;
    }
}

/* A column without a title qualifies the one before it, and stays with it. */
static size_t end_of_part(const struct plan *plan, size_t room)
{
    const struct table *table = plan->table;
    size_t end = plan->first, used = plan->widths[0];
    while (end < table->column_count &&
           (end == plan->first || used + plan->gap + plan->widths[end] <= room))
        used += plan->gap + plan->widths[end++];
    while (end < table->column_count && end > plan->first + 1 && !*table->columns[end].title)
        end--;
    return end;
}

static size_t next_column(const struct plan *plan, size_t column)
{
    return column == 0 ? plan->first : column + 1;
}

static struct wrapped_text cell_lines(struct terminal *terminal, const struct plan *plan,
                                      const struct row *row, size_t column, size_t x)
{
    const struct cell *cell = row->cells[column];
    struct pool *pool = terminal->page->pool;
    size_t width = plan->widths[column] - min_size(indent_of(row, column), plan->widths[column]);
    if (cell_spans(plan->table, row, column))
        width = SCREEN_COLUMNS - min_size(x, SCREEN_COLUMNS - SPAN_NARROWEST);
    if (!cell_is_drawing(cell))
        return text_wrap(pool, code_in_quotes(terminal->page, cell->text), width);

    struct wrapped_text lines = {0};
    POOL_PUSH(pool, lines.items, lines.count, cell_glyphs(pool, cell, width));
    return lines;
}

static void put_row(struct terminal *terminal, const struct plan *plan, const struct row *row)
{
    const struct table *table = plan->table;
    size_t end = min_size(plan->end, row->cell_count), height = 1;
    struct wrapped_text *lines = pool_alloc(terminal->page->pool, end * sizeof(*lines));

    for (size_t line = 0; line < height; line++) {
        size_t x = terminal->margin;
        for (size_t i = 0; i < end; x += plan->widths[i] + plan->gap, i = next_column(plan, i)) {
            if (line == 0)
                lines[i] = cell_lines(terminal, plan, row, i, x);
            height = max_size(height, lines[i].count);
            if (line >= lines[i].count)
                continue;

            const char *text = lines[i].items[line];
            bool right = table->columns[i].align == ALIGN_RIGHT && !cell_spans(table, row, i);
            size_t start = right ? x + plan->widths[i] - text_width(text) : x + indent_of(row, i);
            terminal_put(terminal, start, row->cells[i]->tone, text);
        }
        terminal_end_line(terminal);
    }
    if (row->remark && plan->first == 1)
        terminal_paragraph(terminal, TONE_MUTED, terminal->margin + indent_of(row, 0) + INDENT,
                           row->remark);
}

static void put_titles(struct terminal *terminal, const struct plan *plan)
{
    struct row titles = {.page = terminal->page};
    bool any = false;
    for (size_t i = 0; i < plan->table->column_count; i++) {
        row_add_text(&titles, TONE_MUTED, plan->table->columns[i].title);
        any |= *plan->table->columns[i].title != '\0';
    }
    if (any)
        put_row(terminal, plan, &titles);
}

static void put_part(struct terminal *terminal, const struct plan *plan)
{
    put_titles(terminal, plan);
    for (size_t i = 0; i < plan->table->row_count; i++) {
        const struct row *row = plan->table->rows[i];
        if (row->is_caption) {
            terminal_paragraph(terminal, TONE_INFO, terminal->margin, row->cells[0]->text);
            continue;
        }
        if (!row_is_group_heading(plan->table, row)) {
            put_row(terminal, plan, row);
            continue;
        }
        if (i > 0)
            terminal_end_line(terminal);
        terminal_paragraph(terminal, STYLE_STRONG, terminal->margin - INDENT, row->cells[0]->text);
    }
}

void terminal_table(struct terminal *terminal, const struct table *table)
{
    struct pool *pool = terminal->page->pool;
    size_t room = SCREEN_COLUMNS - terminal->margin;
    struct plan plan = {
        .table = table,
        .widths = pool_alloc(pool, table->column_count * sizeof(size_t)),
        .drawn = pool_alloc(pool, table->column_count * sizeof(bool)),
        .first = 1,
        .gap = GAP,
    };
    measure(&plan);
    size_t label_width = min_size(plan.widths[0], LABEL_WIDEST);
    narrow(&plan, room, true, BAR_NARROWEST);
    narrow(&plan, room, false, WRAPPED_NARROWEST);
    if (total_width(&plan) > room) /* it is split anyway, so wrapped labels would gain nothing */
        plan.widths[0] = max_size(plan.widths[0], label_width);
    if (table->style == TABLE_MATRIX && total_width(&plan) > room)
        plan.gap = 1;

    do {
        if (plan.first > 1)
            terminal_end_line(terminal);
        plan.end = end_of_part(&plan, room);
        put_part(terminal, &plan);
        plan.first = plan.end;
    } while (plan.first < table->column_count);
}
