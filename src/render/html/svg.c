/* The drawings. Their colours and type come from the style sheet. */
#include "render/html/svg.h"
#include "render/axis.h"
#include "render/text/terminal.h"

const char *escaped(struct page *page, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    if (!text || !strpbrk(text, special))
        return text ? text : "";

    char *copy = pool_alloc(page->pool, strlen(text) * strlen("&quot;") + 1), *end = copy;
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            end = stpcpy(end, entities[found - special]);
        else
            *end++ = *text;
    }
    return copy;
}

void svg_bar(struct page *page, const struct cell *bar, FILE *stream)
{
    double width = fmax(bar->to - bar->from, 0.004), start = fmin(bar->from, 1 - width);
    fprintf(stream,
            "<svg class=\"bar\" role=\"img\"><title>%s</title>"
            "<rect class=\"track\" width=\"100%%\" height=\"100%%\" rx=\"2\"/>"
            "<rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\" rx=\"2\"/>",
            escaped(page, bar->text), start * 100, width * 100);
    if (bar->mark > 0 && bar->mark <= 1)
        fprintf(stream,
                "<rect class=\"notch\" x=\"%.2f%%\" y=\"-25%%\" width=\"2\" height=\"150%%\"/>",
                bar->mark * 100);
    fputs("</svg>", stream);
}

void svg_strip(struct page *page, const struct cell *strip, FILE *stream)
{
    double width = 100 / (double)strip->height_count;
    fputs("<svg class=\"strip\" role=\"img\">", stream);
    for (size_t i = 0; i < strip->height_count; i++) {
        if (!known(strip->heights[i]))
            continue;
        double height = 10 + 90 * strip->heights[i]; /* one card among thousands still shows */
        fprintf(stream,
                "<rect x=\"%.2f%%\" y=\"%.1f%%\" width=\"%.2f%%\" height=\"%.1f%%\">"
                "<title>%s</title></rect>",
                width * (double)i, 100 - height, width * 0.85, height,
                escaped(page, strip->height_texts ? strip->height_texts[i] : NULL));
    }
    fputs("</svg>", stream);
}

#define CHART_WIDTH 440.0
#define CHART_HEIGHT 262.0
#define PLOT_LEFT 98.0
#define PLOT_RIGHT (CHART_WIDTH - 30)
#define PLOT_TOP 24.0
#define PLOT_BOTTOM (CHART_HEIGHT - 42)
#define MOST_DOTS 48      /* beyond this, a sample's dot shows on hover alone */
#define MOST_HOVERS 400.0 /* beyond this, the line has every sample and not each can be asked */

static double x_at(const struct chart_block *chart, double x)
{
    return PLOT_LEFT + axis_place(&chart->x, x) * (PLOT_RIGHT - PLOT_LEFT);
}

static double y_at(const struct chart_block *chart, double y)
{
    return PLOT_BOTTOM - axis_place(&chart->y, y) * (PLOT_BOTTOM - PLOT_TOP);
}

static void put_text(struct page *page, const char *class, double x, double y, const char *text,
                     FILE *stream)
{
    fprintf(stream, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>", class, x, y,
            escaped(page, text));
}

static void put_horizontal(const char *class, double y, FILE *stream)
{
    fprintf(stream, "<path class=\"%s\" d=\"M%.0f %.1fH%.0f\"/>", class, PLOT_LEFT, y, PLOT_RIGHT);
}

static void put_vertical(const char *class, double x, FILE *stream)
{
    fprintf(stream, "<path class=\"%s\" d=\"M%.1f %.0fV%.0f\"/>", class, x, PLOT_TOP, PLOT_BOTTOM);
}

static void put_axes(struct page *page, const struct chart_block *chart, FILE *stream)
{
    for (size_t i = 0; i < chart->y.tick_count; i++) {
        double y = y_at(chart, chart->y.ticks[i]);
        put_horizontal("grid", y, stream);
        put_text(page, "end", PLOT_LEFT - 7, y + 4, axis_tick_text(page, &chart->y, i), stream);
    }
    for (size_t i = 0; i < chart->x.tick_count; i++) {
        double x = x_at(chart, chart->x.ticks[i]);
        put_vertical("grid", x, stream);
        put_text(page, "middle", x, PLOT_BOTTOM + 18, axis_short_tick_text(page, &chart->x, i),
                 stream);
    }
    put_horizontal("axis", PLOT_BOTTOM, stream);
    put_text(page, "middle", (PLOT_LEFT + PLOT_RIGHT) / 2, CHART_HEIGHT - 6,
             axis_caption(page, &chart->x), stream);
}

/* Whether the trace passes through the upper half of the chart at `x`. */
static bool runs_high(const struct chart_block *chart, double x)
{
    size_t i = 0;
    while (i + 1 < chart->sample_count && chart->samples[i].x < x)
        i++;
    return axis_place(&chart->y, chart->samples[i].y) > 0.5;
}

static void put_guides(struct page *page, const struct chart_block *chart, FILE *stream)
{
    double stagger = 0;
    for (size_t i = 0; i < chart->guide_count; i++) {
        const struct guide *guide = &chart->guides[i];
        if (!guide->vertical) {
            double y = y_at(chart, guide->at);
            put_horizontal("guide", y, stream);
            put_text(page, "label", PLOT_LEFT + 4, y - 6, guide->label, stream);
            continue;
        }
        double x = x_at(chart, guide->at);
        bool leftwards = x > PLOT_RIGHT - 110;
        put_vertical("guide", x, stream);
        put_text(page, leftwards ? "label end" : "label", x + (leftwards ? -5 : 5),
                 runs_high(chart, guide->at) ? PLOT_BOTTOM - 7 - stagger : PLOT_TOP + 14 + stagger,
                 guide->label, stream);
        stagger = stagger > 0 ? 0 : 14;
    }
}

static void put_trace(struct page *page, const struct chart_block *chart, FILE *stream)
{
    fputs("<polyline points=\"", stream);
    for (size_t i = 0; i < chart->sample_count; i++)
        fprintf(stream, "%.1f,%.1f ", x_at(chart, chart->samples[i].x),
                y_at(chart, chart->samples[i].y));
    fprintf(stream, "\"/><g class=\"%s\">", chart->sample_count <= MOST_DOTS ? "dots" : "dense");

    size_t step = (size_t)ceil((double)chart->sample_count / MOST_HOVERS);
    for (size_t i = 0; i < chart->sample_count; i += step) {
        const struct sample *sample = &chart->samples[i];
        fprintf(stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.6\"><title>%s</title></circle>",
                x_at(chart, sample->x), y_at(chart, sample->y), escaped(page, sample->text));
        put_text(page, "reading", CHART_WIDTH - 2, 12, sample->text, stream);
    }
    fputs("</g>", stream);
}

/* The first lies on top. */
static void put_marks(struct page *page, const struct chart_block *chart, FILE *stream)
{
    for (size_t i = chart->mark_count; i-- > 0;) {
        const struct mark *mark = &chart->marks[i];
        double x = x_at(chart, mark->x), y = y_at(chart, mark->y);
        fprintf(
            stream,
            "<circle class=\"mark\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>%s</title></circle>",
            x, y, 4.5 + 4 * sqrt(mark->weight), escaped(page, mark->text));
        put_text(page, "number", x, y + 2.2, mark->label, stream);
    }
}

void svg_chart(struct page *page, const struct chart_block *chart, FILE *stream)
{
    fprintf(stream,
            "<svg class=\"chart\" viewBox=\"0 0 %.0f %.0f\" role=\"img\" aria-label=\"%s\">",
            CHART_WIDTH, CHART_HEIGHT, escaped(page, chart->title));
    put_axes(page, chart, stream);
    put_guides(page, chart, stream);
    put_trace(page, chart, stream);
    put_marks(page, chart, stream);
    fputs("</svg>", stream);
}

#define BOX_HEIGHT 38.0
#define BOX_PITCH 46.0
#define BOX_PADDING 9.0
#define BOX_CHARACTERS 24
#define CHARACTER_WIDTH 6.7 /* of a monospace face at 11 px, with a little to spare */
#define WIRE_LENGTH 24.0
#define LABELLED_WIRE_LENGTH 84.0

struct box {
    double x, y, width;
    struct box *parent;
    double first_child_y, last_child_y;
};

static const char *shortened(struct page *page, const char *text)
{
    return text_cut(page->pool, text ? text : "", BOX_CHARACTERS);
}

/* A column for each depth, as wide as its widest box. Returns the width of the whole. */
static double place_columns(struct page *page, const struct block *tree, struct box *boxes)
{
    double x = 1;
    for (size_t depth = 0;; depth++) {
        size_t characters = 0;
        bool any = false, labelled = false;
        for (size_t i = 0; i < tree->branch_count; i++) {
            const struct branch *branch = &tree->branches[i];
            if (branch->depth != depth)
                continue;
            any = true;
            labelled |= branch->link || branch->narrowest;
            characters = max_size(characters, text_width(shortened(page, branch->title)));
            characters = max_size(characters, text_width(shortened(page, branch->detail)));
        }
        if (!any)
            return x + 1;

        double width = (double)characters * CHARACTER_WIDTH + 2 * BOX_PADDING;
        x += depth == 0 ? 0 : labelled ? LABELLED_WIRE_LENGTH : WIRE_LENGTH;
        for (size_t i = 0; i < tree->branch_count; i++)
            if (tree->branches[i].depth == depth)
                boxes[i] = (struct box){x, UNKNOWN, width, NULL, UNKNOWN, UNKNOWN};
        x += width;
    }
}

/* A row for each leaf, and every other box midway between its children. Returns the height. */
static double place_rows(const struct block *tree, struct box *boxes)
{
    double y = BOX_PITCH / 2;
    for (size_t i = 0; i < tree->branch_count; i++) {
        size_t depth = tree->branches[i].depth;
        struct box *parent = i > 0 ? &boxes[i - 1] : NULL;
        while (parent && tree->branches[parent - boxes].depth >= depth)
            parent = parent->parent;
        boxes[i].parent = parent;
        if (i + 1 == tree->branch_count || tree->branches[i + 1].depth <= depth) {
            boxes[i].first_child_y = boxes[i].last_child_y = y;
            y += BOX_PITCH;
        }
    }
    for (size_t i = tree->branch_count; i-- > 0;) {
        boxes[i].y = (boxes[i].first_child_y + boxes[i].last_child_y) / 2;
        struct box *parent = boxes[i].parent;
        if (!parent)
            continue;
        parent->first_child_y = boxes[i].y;
        parent->last_child_y = known_or(parent->last_child_y, boxes[i].y);
    }
    return y - BOX_PITCH / 2;
}

static void put_box(struct page *page, const struct branch *branch, const struct box *box,
                    FILE *stream)
{
    fprintf(stream, "<g class=\"%s%s\">", branch->prominent ? "gpu" : "part",
            branch->narrowest ? " narrowest" : "");
    if (box->parent) {
        double start = box->parent->x + box->parent->width, fork = start + WIRE_LENGTH / 2;
        fprintf(stream,
                "<path d=\"M%.1f %.1fH%.1fV%.1f\"/><path class=\"hop\" d=\"M%.1f %.1fH%.1f\"/>",
                start, box->parent->y, fork, box->y, fork, box->y, box->x);
        put_text(page, "link", (fork + box->x) / 2, box->y - 5, branch->link, stream);
        if (branch->narrowest)
            put_text(page, "link", (fork + box->x) / 2, box->y + 13, "narrowest", stream);
    }
    fprintf(
        stream,
        "<title>%s %s</title><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.0f\" rx=\"6\"/>",
        escaped(page, branch->title), escaped(page, branch->detail), box->x,
        box->y - BOX_HEIGHT / 2, box->width, BOX_HEIGHT);
    put_text(page, "name", box->x + BOX_PADDING, box->y + (branch->detail ? -3 : 4),
             shortened(page, branch->title), stream);
    put_text(page, "detail", box->x + BOX_PADDING, box->y + 11, shortened(page, branch->detail),
             stream);
    fputs("</g>\n", stream);
}

void svg_tree(struct page *page, const struct block *tree, FILE *stream)
{
    struct box *boxes = pool_alloc(page->pool, tree->branch_count * sizeof(*boxes));
    double width = place_columns(page, tree, boxes), height = place_rows(tree, boxes);
    fprintf(stream,
            "<svg class=\"tree\" viewBox=\"0 0 %.0f %.0f\" style=\"--width:%.0fpx\" role=\"img\" "
            "aria-label=\"Wiring\">\n",
            width, height, width);
    for (size_t i = 0; i < tree->branch_count; i++)
        put_box(page, &tree->branches[i], &boxes[i], stream);
    fputs("</svg>", stream);
}
