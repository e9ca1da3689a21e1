/* Bars, strips, charts and trees, in characters. */
#include "render/axis.h"
#include "render/text/terminal.h"

#define GLYPH_BYTES 3
#define FEWEST_PLOT_STEPS 8
#define MOST_PLOT_ROWS 16
#define PLOT_COLUMNS 56
#define TICK_COLUMNS 12

static const char *bar_glyphs(struct pool *pool, const struct cell *bar, size_t width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    char *glyphs = pool_alloc(pool, (width + 1) * GLYPH_BYTES + 1), *end = glyphs;

    if (bar->from == 0) {
        size_t length = max_size((size_t)lround(bar->to * (double)width * 8), 1);
        for (size_t i = 0; i < length / 8; i++)
            end = stpcpy(end, "█");
        stpcpy(end, eighths[length % 8]);
        return glyphs;
    }

    /* A floating bar takes whole characters, so that each step starts where the last one ended. */
    size_t start = (size_t)lround(bar->from * (double)width);
    size_t stop = (size_t)lround(bar->to * (double)width);
    for (size_t i = 0; i < stop; i++)
        end = stpcpy(end, i >= start ? "▒" : start == stop && i + 1 == stop ? "▕" : " ");
    if (stop == 0)
        stpcpy(end, "▏");
    return glyphs;
}

static const char *strip_glyphs(struct pool *pool, const struct cell *strip, size_t width)
{
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = strip->height_count;
    width = min_size(width, count);

    char *glyphs = pool_alloc(pool, width * GLYPH_BYTES + 1), *end = glyphs, *last_ink = glyphs;
    for (size_t i = 0; i < width; i++) {
        double height = UNKNOWN;
        for (size_t j = i * count / width; j < (i + 1) * count / width; j++)
            height = fmax(height, strip->heights[j]);
        if (known(height))
            last_ink = end = stpcpy(end, levels[lround(fmin(fmax(height, 0), 1) * 7)]);
        else
            *end++ = ' ';
    }
    *last_ink = '\0';
    return glyphs;
}

const char *cell_glyphs(struct pool *pool, const struct cell *cell, size_t width)
{
    return cell->kind == CELL_BAR ? bar_glyphs(pool, cell, width) : strip_glyphs(pool, cell, width);
}

enum ink { INK_NONE, INK_HORIZONTAL, INK_VERTICAL, INK_LINE, INK_SAMPLE };

struct plot {
    size_t rows;
    unsigned char ink[MOST_PLOT_ROWS][PLOT_COLUMNS]; /* row 0 is the bottom */
};

static size_t column_at(double place)
{
    return (size_t)lround(place * (PLOT_COLUMNS - 1));
}

/* So many that the ticks of a linear axis are evenly spaced. */
static size_t plot_rows(const struct axis *y)
{
    size_t steps = FEWEST_PLOT_STEPS + (y->logarithmic ? 2 : 0);
    while (!y->logarithmic && y->tick_count > 1 && steps % (y->tick_count - 1) != 0)
        steps++;
    return min_size(steps + 1, MOST_PLOT_ROWS);
}

static size_t row_at(const struct plot *plot, double place)
{
    return (size_t)lround(place * (double)(plot->rows - 1));
}

static void mark(struct plot *plot, size_t row, size_t column, enum ink ink)
{
    if (plot->ink[row][column] < ink)
        plot->ink[row][column] = (unsigned char)ink;
}

static void plot_guide(struct plot *plot, const struct chart_block *chart,
                       const struct guide *guide)
{
    for (size_t row = 0; guide->vertical && row < plot->rows; row++)
        mark(plot, row, column_at(axis_place(&chart->x, guide->at)), INK_VERTICAL);
    for (size_t column = 0; !guide->vertical && column < PLOT_COLUMNS; column++)
        mark(plot, row_at(plot, axis_place(&chart->y, guide->at)), column, INK_HORIZONTAL);
}

static void plot_trace(struct plot *plot, const struct chart_block *chart)
{
    size_t last_column = 0;
    double last_y = 0;
    for (size_t i = 0; i < chart->sample_count; i++) {
        size_t column = column_at(axis_place(&chart->x, chart->samples[i].x));
        double y = axis_place(&chart->y, chart->samples[i].y);
        for (size_t between = last_column + 1; i > 0 && between < column; between++) {
            double along = (double)(between - last_column) / (double)(column - last_column);
            mark(plot, row_at(plot, last_y + (y - last_y) * along), between, INK_LINE);
        }
        mark(plot, row_at(plot, y), column, INK_SAMPLE);
        last_column = column;
        last_y = y;
    }
}

static void put_plot_row(struct terminal *terminal, const struct chart_block *chart,
                         const struct plot *plot, size_t row)
{
    static const char *const glyphs[] = {"", "╌", "┊", "·", "●"};
    const char *tick = "";
    for (size_t i = 0; i < chart->y.tick_count; i++)
        if (row_at(plot, axis_place(&chart->y, chart->y.ticks[i])) == row)
            tick = axis_tick_text(terminal->page, &chart->y, i);

    tick = text_cut(terminal->page->pool, tick, TICK_COLUMNS);
    size_t axis = terminal->margin + TICK_COLUMNS + 1;
    terminal_put(terminal, axis - 1 - text_width(tick), TONE_MUTED, tick);
    terminal_put(terminal, axis, TONE_MUTED, *tick ? "┤" : "│");
    for (size_t column = 0; column < PLOT_COLUMNS; column++) {
        enum ink ink = plot->ink[row][column];
        terminal_put(terminal, axis + 1 + column, ink >= INK_LINE ? TONE_INFO : TONE_MUTED,
                     glyphs[ink]);
    }
    terminal_end_line(terminal);
}

static void put_x_axis(struct terminal *terminal, const struct axis *x)
{
    size_t left = terminal->margin + TICK_COLUMNS + 2;
    char rule[(PLOT_COLUMNS + 1) * GLYPH_BYTES + 1], *end = stpcpy(rule, "└");
    for (size_t column = 0; column < PLOT_COLUMNS; column++) {
        bool ticked = false;
        for (size_t i = 0; i < x->tick_count; i++)
            ticked |= column_at(axis_place(x, x->ticks[i])) == column;
        end = stpcpy(end, ticked ? "┬" : "─");
    }
    terminal_put(terminal, left - 1, TONE_MUTED, rule);
    terminal_end_line(terminal);

    for (size_t i = 0; i < x->tick_count; i++) {
        const char *text = axis_short_tick_text(terminal->page, x, i);
        size_t width = text_width(text), middle = left + column_at(axis_place(x, x->ticks[i]));
        size_t start = min_size(middle - min_size(width / 2, middle), SCREEN_COLUMNS - width);
        if (start > terminal->column)
            terminal_put(terminal, start, TONE_MUTED, text);
    }
    terminal_end_line(terminal);
}

void terminal_chart(struct terminal *terminal, const struct chart_block *chart)
{
    struct pool *pool = terminal->page->pool;
    struct plot plot = {.rows = plot_rows(&chart->y)};
    const char *legend = axis_caption(terminal->page, &chart->x);
    for (size_t i = 0; i < chart->guide_count; i++) {
        const struct guide *guide = &chart->guides[i];
        plot_guide(&plot, chart, guide);
        legend = pool_join(pool, legend, "   ",
                           pool_printf(pool, "%s %s", guide->vertical ? "┊" : "╌", guide->label));
    }
    plot_trace(&plot, chart);

    for (size_t row = plot.rows; row-- > 0;)
        put_plot_row(terminal, chart, &plot, row);
    put_x_axis(terminal, &chart->x);
    if (legend)
        terminal_paragraph(terminal, TONE_MUTED, terminal->margin + TICK_COLUMNS + 2, legend);
}

static void put_branch(struct terminal *terminal, size_t start, const struct branch *branch)
{
    struct pool *pool = terminal->page->pool;
    const char *link = branch->link ? branch->link : "";
    if (branch->narrowest)
        link = pool_join(pool, link, " ", "◀ narrowest");

    /* Links line up on the right. A long name gives way to them. */
    size_t link_start = SCREEN_COLUMNS - text_width("Gen5 x16 ◀ narrowest");
    size_t end = *link ? link_start - 1 : SCREEN_COLUMNS;
    terminal_put(terminal, start, branch->prominent ? STYLE_STRONG : TONE_PLAIN,
                 text_cut(pool, branch->title, max_size(end - min_size(start, end), 8)));
    terminal->column++;
    if (branch->detail && terminal->column + 2 < end)
        terminal_put(terminal, terminal->column, branch->prominent ? TONE_PLAIN : TONE_MUTED,
                     text_cut(pool, branch->detail, end - terminal->column));
    terminal_put(terminal, link_start, branch->narrowest ? TONE_WARN : TONE_MUTED, link);
    terminal_end_line(terminal);
}

void terminal_tree(struct terminal *terminal, const struct block *tree)
{
    /* Bit d of more[i] says that a later branch of depth d has the same parent. */
    uint32_t *more = pool_alloc(terminal->page->pool, tree->branch_count * sizeof(*more)),
             below = 0;
    for (size_t i = tree->branch_count; i-- > 0;) {
        uint32_t bit = 1U << tree->branches[i].depth;
        more[i] = below;
        below = (below & (bit - 1)) | bit;
    }

    for (size_t i = 0; i < tree->branch_count; i++) {
        size_t depth = tree->branches[i].depth;
        for (size_t level = 1; level <= depth; level++) {
            bool goes_on = more[i] >> level & 1;
            terminal_put(terminal, terminal->margin + (level - 1) * 3, TONE_MUTED,
                         level == depth ? (goes_on ? "├─" : "└─") : (goes_on ? "│" : ""));
        }
        put_branch(terminal, terminal->margin + depth * 3, &tree->branches[i]);
    }
}

void terminal_code(struct terminal *terminal, const struct block *code)
{
    for (size_t i = 0; i < code->line_count; i++) {
        terminal_put(terminal, terminal->margin, TONE_INFO, code->lines[i]);
        terminal_end_line(terminal);
    }
}
