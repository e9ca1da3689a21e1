/* A matrix for each thing that is known of the pairs of GPUs. */
#include "render/layout/parts.h"

#define MOST_GPUS_IN_A_MATRIX 128

/* The links of one host, by the GPU that they lead from and the one that they lead to. */
struct pairs {
    const char *host;
    const char *ids[MOST_GPUS_IN_A_MATRIX];
    size_t count;
    struct link *const *links;
    size_t link_count;
    const struct link **grid;
};

static size_t index_of(struct pairs *pairs, const char *id)
{
    size_t place = 0;
    while (place < pairs->count && !text_equal(pairs->ids[place], id))
        place++;
    if (place == pairs->count && place < MOST_GPUS_IN_A_MATRIX)
        pairs->ids[pairs->count++] = id;
    return place;
}

static void fill_grid(struct page_builder *builder, struct pairs *pairs)
{
    for (size_t i = 0; i < pairs->link_count; i++)
        index_of(pairs, pairs->links[i]->from);
    for (size_t i = 0; i < pairs->link_count; i++)
        index_of(pairs, pairs->links[i]->to);

    pairs->grid = (const struct link **)pool_alloc(builder->pool,
                                                   pairs->count * pairs->count * sizeof(void *));
    for (size_t i = 0; i < pairs->link_count; i++) {
        size_t from = index_of(pairs, pairs->links[i]->from);
        size_t to = index_of(pairs, pairs->links[i]->to);
        if (from < pairs->count && to < pairs->count)
            pairs->grid[from * pairs->count + to] = pairs->links[i];
    }
}

enum matrix_kind { MATRIX_PATH, MATRIX_ACCESS, MATRIX_FIGURE };

struct matrix {
    enum matrix_kind kind;
    const char *heading, *measurement_id;
    double greatest, scale; /* a value times the scale is in the heading's unit */
};

static void fill_figure(struct page_builder *builder, struct cell *cell, const struct link *link,
                        const struct matrix *matrix)
{
    const struct measurement *figure =
        measurements_find(&link->measurements, matrix->measurement_id);
    if (figure && figure->status == STATUS_ERROR) {
        cell->text = "ERROR";
        cell->tone = TONE_FAIL;
    }
    if (!figure || figure->status != STATUS_OK)
        return;

    static const char *const marks[] = {"", "", [VERDICT_WARN] = "!", [VERDICT_FAIL] = "!!"};
    double shown = figure->value * matrix->scale;
    cell->kind = CELL_HEAT;
    cell->hint = page_text(builder->page,
                           pool_printf(builder->pool, "%s to %s: %s", link->from, link->to,
                                       page_quantity(builder->page, figure->value, figure->unit)));
    cell->to = fmin(fmax(figure->value / matrix->greatest, 0), 1);
    cell->tone = figure->verdict >= VERDICT_WARN ? verdict_tone(figure->verdict) : TONE_PLAIN;
    cell->text = known(shown) ? pool_printf(builder->pool, "%s%.*f", marks[figure->verdict],
                                            shown < 9.995 ? 2 : shown < 99.95, shown)
                              : "-";
}

static void fill_cell(struct page_builder *builder, struct cell *cell, const struct link *link,
                      const struct matrix *matrix)
{
    static const char *const answers[] = {
        [ANSWER_UNKNOWN] = "?", [ANSWER_NO] = "no", [ANSWER_YES] = "yes"};
    if (matrix->kind == MATRIX_PATH) {
        cell->text = link->path ? page_text(builder->page, link->path) : "?";
        cell->tone = link->path ? TONE_PLAIN : TONE_MUTED;
    } else if (matrix->kind == MATRIX_ACCESS) {
        bool access = link->peer_access == ANSWER_YES;
        cell->text = access && link->atomics == ANSWER_YES ? "yes+A" : answers[link->peer_access];
        cell->tone = access ? TONE_PLAIN : TONE_MUTED;
    } else {
        fill_figure(builder, cell, link, matrix);
    }
}

static void add_matrix(struct page_builder *builder, const struct pairs *pairs,
                       struct matrix matrix, const char *legend)
{
    struct page *page = builder->page;
    page_add(page, BLOCK_HEADING, matrix.heading);
    struct table *table = page_add_table(page, TABLE_MATRIX, "l", (const char *[]){"from \\ to"});
    for (size_t from = 0; from < pairs->count; from++) {
        table_add_column(table, pairs->ids[from], ALIGN_RIGHT);
        struct row *row = table_add_row(table, pairs->ids[from]);
        for (size_t to = 0; to < pairs->count; to++) {
            const struct link *link = pairs->grid[from * pairs->count + to];
            struct cell *cell = row_add_text(row, TONE_MUTED, from == to ? "X" : "-");
            if (link)
                fill_cell(builder, cell, link, &matrix);
        }
    }
    if (legend)
        page_add_paragraph(page, TONE_MUTED, "%s", legend);
}

static const char *path_meaning(const char *path)
{
    static const char *const meanings[][2] = {
        {"NV", "NV#: that many NVLinks"},
        {"PIX", "PIX: through one PCIe switch"},
        {"PXB", "PXB: through several PCIe switches"},
        {"PHB", "PHB: through one of the CPU's host bridges"},
        {"NODE", "NODE: between host bridges of one NUMA node"},
        {"SYS", "SYS: between NUMA nodes"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
        if (text_starts(path, meanings[i][0]))
            return meanings[i][1];
    return NULL;
}

/* Adds a sentence to a legend, once. */
static const char *with_sentence(struct page_builder *builder, const char *legend,
                                 const char *sentence)
{
    if (!sentence || (legend && (strstr(legend, sentence) || strlen(legend) > 4 * KIB)))
        return legend;
    return pool_join(builder->pool, legend, " ", pool_printf(builder->pool, "%s.", sentence));
}

static void add_path_and_access(struct page_builder *builder, const struct pairs *pairs)
{
    const char *paths = NULL;
    bool any_path = false, any_access = false, any_atomics = false;
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct link *link = pairs->links[i];
        paths = with_sentence(builder, paths, path_meaning(link->path));
        any_path |= link->path != NULL;
        any_access |= link->peer_access != ANSWER_UNKNOWN;
        any_atomics |= link->peer_access == ANSWER_YES && link->atomics == ANSWER_YES;
    }
    if (any_path)
        add_matrix(builder, pairs, (struct matrix){MATRIX_PATH, .heading = "Path"}, paths);
    if (any_access)
        add_matrix(builder, pairs, (struct matrix){MATRIX_ACCESS, .heading = "Peer access"},
                   any_atomics ? "+A: with native atomics." : NULL);
}

static void add_figure_matrix(struct page_builder *builder, const struct pairs *pairs,
                              const struct measurement *sample)
{
    bool time = text_equal(sample->unit, UNIT_SECONDS), binary = builder->page->units == UNITS_IEC;
    struct matrix matrix = {MATRIX_FIGURE, .measurement_id = sample->id, .greatest = UNKNOWN};
    const char *unit = time ? "µs" : binary ? "GiB/s" : "GB/s";
    matrix.scale = time ? 1e6 : binary ? 1 / (double)GIB : 1e-9;
    if (!time && !text_equal(sample->unit, UNIT_BYTES_PER_S)) {
        unit = sample->unit ? sample->unit : "no unit";
        matrix.scale = 1;
    }
    matrix.heading = pool_printf(builder->pool, "%s, in %s",
                                 measurement_full_label(builder->pool, sample->id), unit);
    const char *legend = NULL;
    if (sample->counts && builder->medium == MEDIUM_DOCUMENT)
        legend = with_sentence(builder, NULL, capitalised(builder->page, sample->counts));
    else if (sample->counts)
        matrix.heading = pool_printf(builder->pool, "%s (%s)", matrix.heading, sample->counts);

    bool notable = builder->detailed;
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct measurement *figure =
            measurements_find(&pairs->links[i]->measurements, sample->id);
        if (!figure)
            continue;
        matrix.greatest = fmax(matrix.greatest, figure->value);
        notable |= figure->status == STATUS_ERROR;
        if (figure->verdict >= VERDICT_WARN)
            legend = with_sentence(builder, legend, "! is slow for its path, and !! fails");
        if (figure->status != STATUS_OK && figure->reason)
            legend = with_sentence(builder, legend,
                                   pool_printf(builder->pool, "No figure: %s", figure->reason));
    }
    if (known(matrix.greatest) || notable)
        add_matrix(builder, pairs, matrix, legend);
}

static void add_direction(struct page_builder *builder, struct row *row,
                          const struct measurement *figure)
{
    struct page *page = builder->page;
    if (figure && figure->status == STATUS_OK) {
        bool bad = figure->verdict >= VERDICT_WARN;
        const char *text = page_quantity(page, figure->value, figure->unit);
        row_add_text(
            row, bad ? verdict_tone(figure->verdict) : TONE_PLAIN,
            pool_join(builder->pool, bad ? verdict_word(figure->verdict) : NULL, " ", text));
        return;
    }
    bool failed = figure && figure->status == STATUS_ERROR;
    row_add_text(row, failed ? TONE_FAIL : TONE_MUTED, failed ? "ERROR" : "-");
    if (figure && (failed || !row->remark))
        row->remark = page_text(page, figure->reason);
}

/* Two GPUs have only two directions, so one table replaces a matrix for each figure. */
static void add_both_directions(struct page_builder *builder, const struct pairs *pairs,
                                const struct measurements *kinds)
{
    struct page *page = builder->page;
    struct table *table = page_add_table(page, TABLE_FIGURES, "l", NULL);
    for (size_t i = 0; i < pairs->link_count; i++)
        table_add_column(
            table,
            pool_printf(builder->pool, "%s to %s", pairs->links[i]->from, pairs->links[i]->to),
            ALIGN_RIGHT);

    for (size_t k = 0; k < kinds->count; k++) {
        const struct measurement *kind = kinds->items[k];
        if (kind->counts && (k == 0 || !text_equal(kind->counts, kinds->items[k - 1]->counts)))
            table_add_row(table, capitalised(page, kind->counts));
        struct row *row = table_add_row(table, measurement_full_label(page->pool, kind->id));
        for (size_t i = 0; i < pairs->link_count; i++)
            add_direction(builder, row,
                          measurements_find(&pairs->links[i]->measurements, kind->id));
    }
}

static void add_pairs(struct page_builder *builder, struct pairs *pairs)
{
    fill_grid(builder, pairs);
    struct block *title = page_add(builder->page, BLOCK_TITLE, "Pairs of GPUs");
    title->aside = page_text(builder->page, device_place(builder, NULL, pairs->host));
    add_path_and_access(builder, pairs);

    struct measurements kinds = {0};
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct measurements *list = &pairs->links[i]->measurements;
        for (size_t j = 0; j < list->count && kinds.count < measurement_kind_count; j++)
            if (!measurements_find(&kinds, list->items[j]->id))
                POOL_PUSH(builder->pool, kinds.items, kinds.count, list->items[j]);
    }
    kinds = in_reading_order(builder->page, &kinds);
    if (pairs->count == 2 && pairs->link_count <= 2 && kinds.count > 0 &&
        builder->medium != MEDIUM_DOCUMENT) {
        add_both_directions(builder, pairs, &kinds);
        return;
    }
    for (size_t i = 0; i < kinds.count; i++)
        add_figure_matrix(builder, pairs, kinds.items[i]);
}

/* Each source adds its links together, so those of a host are adjacent. */
void add_matrices(struct page_builder *builder)
{
    const struct report *report = builder->report;
    for (size_t next = 0; next < report->link_count;) {
        struct pairs pairs = {.host = report->links[next]->host, .links = &report->links[next]};
        for (; next < report->link_count && same_words(report->links[next]->host, pairs.host);
             next++)
            pairs.link_count++;
        add_pairs(builder, &pairs);
    }
}
