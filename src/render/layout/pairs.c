/* A matrix for each thing that is known of the pairs of GPUs. */
#include "render/layout/parts.h"

#define MOST_GPUS_IN_A_MATRIX 128

/* The links of one host, by the GPU that they lead from and the one that they lead to. */
struct pairs {
    const char *host;
    const char *ids[MOST_GPUS_IN_A_MATRIX];
    size_t count;
    const struct link **links;
    size_t link_count;
    const struct link **grid;
};

static size_t place_of(struct pairs *pairs, const char *id)
{
    size_t place = 0;
    while (place < pairs->count && !text_equal(pairs->ids[place], id))
        place++;
    if (place == pairs->count && place < MOST_GPUS_IN_A_MATRIX)
        pairs->ids[pairs->count++] = id;
    return place;
}

static void fill_grid(struct layout *layout, struct pairs *pairs)
{
    for (size_t i = 0; i < pairs->link_count; i++)
        place_of(pairs, pairs->links[i]->from);
    for (size_t i = 0; i < pairs->link_count; i++)
        place_of(pairs, pairs->links[i]->to);

    pairs->grid = (const struct link **)pool_alloc(layout->pool,
                                                   pairs->count * pairs->count * sizeof(void *));
    for (size_t i = 0; i < pairs->link_count; i++) {
        size_t from = place_of(pairs, pairs->links[i]->from);
        size_t to = place_of(pairs, pairs->links[i]->to);
        if (from < pairs->count && to < pairs->count)
            pairs->grid[from * pairs->count + to] = pairs->links[i];
    }
}

struct matrix {
    const char *heading;
    void (*fill)(struct layout *layout, struct cell *cell, const struct link *link,
                 const struct matrix *matrix);
    const char *measurement_id, *unit_name;
    double greatest, scale; /* a value times the scale is in the named unit */
};

static void add_matrix(struct layout *layout, const struct pairs *pairs,
                       const struct matrix *matrix)
{
    struct page *page = layout->page;
    page_add(page, BLOCK_HEADING, TONE_PLAIN, matrix->heading);
    struct table *table = page_add_table(page, TABLE_MATRIX);
    table_add_column(page, table, "from \\ to", ALIGN_LEFT);
    for (size_t to = 0; to < pairs->count; to++)
        table_add_column(page, table, pairs->ids[to], ALIGN_RIGHT);

    for (size_t from = 0; from < pairs->count; from++) {
        struct row *row = table_add_row(page, table, pairs->ids[from]);
        for (size_t to = 0; to < pairs->count; to++) {
            const struct link *link = pairs->grid[from * pairs->count + to];
            struct cell *cell = row_add_text(page, row, TONE_MUTED, from == to ? "X" : "-");
            if (link)
                matrix->fill(layout, cell, link, matrix);
        }
    }
}

static void fill_path(struct layout *layout, struct cell *cell, const struct link *link,
                      const struct matrix *matrix)
{
    (void)matrix;
    cell->text = link->path ? page_text(layout->page, link->path) : "?";
    cell->tone = link->path ? TONE_PLAIN : TONE_MUTED;
}

static void fill_access(struct layout *layout, struct cell *cell, const struct link *link,
                        const struct matrix *matrix)
{
    static const char *const words[] = {
        [ANSWER_UNKNOWN] = "?", [ANSWER_NO] = "no", [ANSWER_YES] = "yes"};
    (void)layout;
    (void)matrix;
    bool atomics = link->peer_access == ANSWER_YES && link->atomics == ANSWER_YES;
    cell->text = atomics ? "yes+A" : words[link->peer_access];
    cell->tone = link->peer_access == ANSWER_YES ? TONE_PLAIN : TONE_MUTED;
}

static void fill_figure(struct layout *layout, struct cell *cell, const struct link *link,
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
    cell->hint = page_text(layout->page,
                           pool_printf(layout->pool, "%s to %s: %s", link->from, link->to,
                                       page_quantity(layout->page, figure->value, figure->unit)));
    cell->to = fmin(fmax(figure->value / matrix->greatest, 0), 1);
    cell->tone = figure->verdict >= VERDICT_WARN ? verdict_tone(figure->verdict) : TONE_PLAIN;
    cell->text = known(shown) ? pool_printf(layout->pool, "%s%.*f", marks[figure->verdict],
                                            shown < 9.995 ? 2 : shown < 99.95, shown)
                              : "-";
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
static const char *with_sentence(struct layout *layout, const char *legend, const char *sentence)
{
    if (!sentence || (legend && (strstr(legend, sentence) || strlen(legend) > 4 * KIB)))
        return legend;
    return pool_join(layout->pool, legend, " ", pool_printf(layout->pool, "%s.", sentence));
}

static void add_legend(struct layout *layout, const char *legend)
{
    if (legend)
        page_add(layout->page, BLOCK_PARAGRAPH, TONE_MUTED, legend);
}

static void add_reach(struct layout *layout, const struct pairs *pairs)
{
    const char *paths = NULL;
    bool any_path = false, any_access = false, any_atomics = false;
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct link *link = pairs->links[i];
        paths = with_sentence(layout, paths, path_meaning(link->path));
        any_path |= link->path != NULL;
        any_access |= link->peer_access != ANSWER_UNKNOWN;
        any_atomics |= link->peer_access == ANSWER_YES && link->atomics == ANSWER_YES;
    }
    if (any_path) {
        add_matrix(layout, pairs, &(struct matrix){.heading = "Path", .fill = fill_path});
        add_legend(layout, paths);
    }
    if (any_access) {
        add_matrix(layout, pairs, &(struct matrix){.heading = "Peer access", .fill = fill_access});
        add_legend(layout, any_atomics ? "+A: with native atomics." : NULL);
    }
}

static void add_figure_matrix(struct layout *layout, const struct pairs *pairs,
                              const struct measurement *sample)
{
    bool time = text_equal(sample->unit, UNIT_SECONDS), binary = layout->page->units == UNITS_IEC;
    struct matrix matrix = {.fill = fill_figure, .measurement_id = sample->id, .greatest = UNKNOWN};
    matrix.unit_name = time ? "µs" : binary ? "GiB/s" : "GB/s";
    matrix.scale = time ? 1e6 : binary ? 1 / (double)GIB : 1e-9;
    if (!time && !text_equal(sample->unit, UNIT_BYTES_PER_S)) {
        matrix.unit_name = sample->unit ? sample->unit : "no unit";
        matrix.scale = 1;
    }
    matrix.heading =
        pool_printf(layout->pool, "%s, in %s", measurement_full_label(layout->pool, sample->id),
                    matrix.unit_name);
    const char *legend = NULL;
    if (sample->counts && layout->medium == MEDIUM_DOCUMENT)
        legend = with_sentence(layout, NULL, capitalised(layout->page, sample->counts));
    else if (sample->counts)
        matrix.heading = pool_printf(layout->pool, "%s (%s)", matrix.heading, sample->counts);

    bool notable = layout->verbose || layout->medium == MEDIUM_DOCUMENT;
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct measurement *figure =
            measurements_find(&pairs->links[i]->measurements, sample->id);
        if (!figure)
            continue;
        matrix.greatest = fmax(matrix.greatest, figure->value);
        notable |= figure->status == STATUS_ERROR;
        if (figure->verdict >= VERDICT_WARN)
            legend = with_sentence(layout, legend, "! is slow for its path, and !! fails");
        if (figure->status != STATUS_OK && figure->reason)
            legend = with_sentence(layout, legend,
                                   pool_printf(layout->pool, "No figure: %s", figure->reason));
    }
    if (!known(matrix.greatest) && !notable)
        return;
    add_matrix(layout, pairs, &matrix);
    add_legend(layout, legend);
}

static void add_way(struct layout *layout, struct row *row, const struct measurement *figure)
{
    struct page *page = layout->page;
    if (figure && figure->status == STATUS_OK) {
        bool bad = figure->verdict >= VERDICT_WARN;
        const char *text = page_quantity(page, figure->value, figure->unit);
        row_add_text(
            page, row, bad ? verdict_tone(figure->verdict) : TONE_PLAIN,
            pool_join(layout->pool, bad ? verdict_word(figure->verdict) : NULL, " ", text));
        return;
    }
    bool failed = figure && figure->status == STATUS_ERROR;
    row_add_text(page, row, failed ? TONE_FAIL : TONE_MUTED, failed ? "ERROR" : "-");
    if (figure && (failed || !row->remark))
        row->remark = page_text(page, figure->reason);
}

/* Two GPUs have two ways between them, so one table holds what would be a matrix a figure. */
static void add_both_ways(struct layout *layout, const struct pairs *pairs,
                          const struct measurements *kinds)
{
    struct page *page = layout->page;
    struct table *table = page_add_table(page, TABLE_FIGURES);
    table_add_column(page, table, NULL, ALIGN_LEFT);
    for (size_t i = 0; i < pairs->link_count; i++)
        table_add_column(
            page, table,
            pool_printf(layout->pool, "%s to %s", pairs->links[i]->from, pairs->links[i]->to),
            ALIGN_RIGHT);

    for (size_t k = 0; k < kinds->count; k++) {
        const struct measurement *kind = kinds->items[k];
        if (kind->counts && (k == 0 || !text_equal(kind->counts, kinds->items[k - 1]->counts)))
            table_add_row(page, table, capitalised(page, kind->counts));
        struct row *row = table_add_row(page, table, measurement_full_label(page->pool, kind->id));
        for (size_t i = 0; i < pairs->link_count; i++)
            add_way(layout, row, measurements_find(&pairs->links[i]->measurements, kind->id));
    }
}

static void add_pairs(struct layout *layout, struct pairs *pairs)
{
    fill_grid(layout, pairs);
    struct block *title = page_add(layout->page, BLOCK_TITLE, TONE_PLAIN, "Pairs of GPUs");
    title->aside = page_text(layout->page, device_place(layout, NULL, pairs->host));
    add_reach(layout, pairs);

    struct measurements kinds = {0};
    for (size_t i = 0; i < pairs->link_count; i++) {
        const struct measurements *list = &pairs->links[i]->measurements;
        for (size_t j = 0; j < list->count && kinds.count < measurement_kind_count; j++)
            if (!measurements_find(&kinds, list->items[j]->id))
                POOL_PUSH(layout->pool, kinds.items, kinds.count, list->items[j]);
    }
    kinds = in_reading_order(layout->page, &kinds);
    if (pairs->count == 2 && pairs->link_count <= 2 && kinds.count > 0 &&
        layout->medium != MEDIUM_DOCUMENT) {
        add_both_ways(layout, pairs, &kinds);
        return;
    }
    for (size_t i = 0; i < kinds.count; i++)
        add_figure_matrix(layout, pairs, kinds.items[i]);
}

/* Each source adds its links together, so a host's stand in one run. */
void add_matrices(struct layout *layout)
{
    const struct report *report = layout->report;
    for (size_t next = 0; next < report->link_count;) {
        struct pairs pairs = {.host = report->links[next]->host};
        for (; next < report->link_count; next++) {
            const struct link *link = report->links[next];
            if ((link->host || pairs.host) && !text_equal(link->host, pairs.host))
                break;
            POOL_PUSH(layout->pool, pairs.links, pairs.link_count, link);
        }
        add_pairs(layout, &pairs);
    }
}
