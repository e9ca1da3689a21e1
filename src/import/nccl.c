#include "import/nccl.h"

#include <stdlib.h>

#include "base/stats.h"
#include "base/units.h"

#define MOST_TABLE_ROWS 100000
#define MOST_POINTS 64
#define MOST_HOSTS_NAMED 8
#define RISING_FROM 0.03
#define RATIO_READABLE_FROM 0.5e9 /* the rates have two decimals */

void nccl_add_rank(struct parser *parser, struct nccl_run *run, struct span host, size_t device,
                   struct span address, struct span name)
{
    if (run->rank_count == MOST_RANKS) {
        parser->run.omissions.unread++;
        return;
    }
    POOL_PUSH(parser->pool, run->ranks, run->rank_count,
              (struct nccl_rank){parser_quote(parser, host), parser_quote(parser, address),
                                 parser_quote(parser, name), device});
}

void nccl_add_placement(struct nccl_row *row, double time_us, double algorithm_gbs, double bus_gbs)
{
    if (!(time_us > 0 && algorithm_gbs >= 0 && bus_gbs >= 0) ||
        (row->seconds > 0 && bus_gbs * 1e9 <= row->bus_rate))
        return;
    row->seconds = time_us * 1e-6;
    row->algorithm_rate = algorithm_gbs * 1e9;
    row->bus_rate = bus_gbs * 1e9;
}

void nccl_add_row(struct parser *parser, struct nccl_run *run, struct nccl_row row)
{
    if (text_equal(row.reduction, "none") || text_equal(row.reduction, ""))
        row.reduction = NULL;
    if (run->row_count == MOST_TABLE_ROWS)
        parser->run.omissions.unread++;
    else if (row.seconds > 0 && row.bytes > 0 && known(row.bytes))
        POOL_PUSH(parser->pool, run->rows, run->row_count, row);
}

static int by_size_and_rate(const void *left, const void *right)
{
    const struct nccl_row *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? -1 : 1;
    return (a->bus_rate > b->bus_rate) - (a->bus_rate < b->bus_rate);
}

/* Leaves the middle row of each size, for one type and reduction: floats summed, if there are any.
 */
static void reduce_to_curve(struct nccl_run *run)
{
    struct nccl_row *rows = run->rows, chosen = rows[0];
    for (size_t i = 0; i < run->row_count; i++)
        if (text_equal(rows[i].type, "float") &&
            (!rows[i].reduction || text_equal(rows[i].reduction, "sum")))
            chosen = rows[i];

    size_t count = 0;
    for (size_t i = 0; i < run->row_count; i++)
        if (text_equal(rows[i].type, chosen.type) &&
            (!chosen.reduction || text_equal(rows[i].reduction, chosen.reduction)))
            rows[count++] = rows[i];
    qsort(rows, count, sizeof(*rows), by_size_and_rate);

    run->row_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end].bytes == rows[first].bytes)
            end++;
        rows[run->row_count++] = rows[(first + end - 1) / 2];
    }
}

/*
 * Older versions do not name the collective. The ratio of the two rates tells most of them apart,
 * and sendrecv and alltoall check only their first placement.
 */
static const char *collective_of(struct parser *parser, const struct nccl_run *run,
                                 const struct nccl_row *row)
{
    const char *suffix = run->program ? strstr(run->program, "_perf") : NULL;
    if (suffix)
        return pool_strndup(parser->pool, run->program, (size_t)(suffix - run->program));
    if (!row || row->algorithm_rate < RATIO_READABLE_FROM)
        return NULL;

    double ratio = row->bus_rate / row->algorithm_rate;
    bool equal = fabs(ratio - 1) < 0.001;
    if (row->has_root)
        return !equal ? NULL : row->reduction ? "reduce" : "broadcast";
    if (ratio > 1.1)
        return "all_reduce";
    if (row->checked[0] && !row->checked[1])
        return equal && row->reduction ? "sendrecv" : "alltoall";
    if (!row->reduction)
        return row->checked[1] ? "all_gather" : NULL;
    return !equal ? "reduce_scatter" : row->checked[1] ? "all_reduce" : NULL;
}

/* The factor of all_reduce is 2(n-1)/n, and that of several others (n-1)/n. */
static double ranks_implied(const char *collective, const struct nccl_row *row)
{
    if (!row || row->algorithm_rate < RATIO_READABLE_FROM)
        return UNKNOWN;
    double ratio = row->bus_rate / row->algorithm_rate;
    ratio /= text_equal(collective, "all_reduce") ? 2 : 1;
    double ranks = 1 / (1 - ratio), rounding = 0.01e9 / row->algorithm_rate * ranks * ranks;
    return ratio < 1 && rounding < 0.5 ? round(ranks) : UNKNOWN;
}

/* What the rate gained over the last doubling of the size. */
static double last_rise(const struct nccl_run *run)
{
    const struct nccl_row *last = &run->rows[run->row_count - 1], *before = last;
    while (before > run->rows && before->bytes > 0.51 * last->bytes)
        before--;
    return pow(last->bus_rate / before->bus_rate, 1 / fmax(log2(last->bytes / before->bytes), 1)) -
           1;
}

static int by_host_and_device(const void *left, const void *right)
{
    const struct nccl_rank *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    order = order ? order : (a->device > b->device) - (a->device < b->device);
    return order ? order : strcmp(a->address, b->address);
}

/* Slurm may know a node by another name than its own, and places the ranks in the nodes' order. */
static void apply_slurm_names(struct parser *parser, struct nccl_run *run)
{
    const char *const *pair = run->slurm_pair;
    if (!pair[0])
        return;
    for (size_t i = 0; i < 2 && run->rank_count == i && !run->ranks_announced; i++)
        nccl_add_rank(parser, run, span_of(pair[i]), 0, span_of(""), span_of(""));

    const char *first = run->ranks[0].host;
    if (text_equal(first, pair[0]) || text_equal(first, pair[1]))
        return;
    for (size_t i = 0; i < run->rank_count; i++)
        run->ranks[i].host = pair[!text_equal(run->ranks[i].host, first)];
}

struct placement {
    size_t host_count;
    const char *names; /* of the hosts, for a sentence */
    bool repeats;      /* two ranks read the same, so hosts share a name or ranks a GPU */
};

static struct placement place_ranks(struct parser *parser, struct nccl_run *run)
{
    struct placement placement = {0};
    struct nccl_rank *ranks = run->ranks;
    if (ranks)
        qsort(ranks, run->rank_count, sizeof(*ranks), by_host_and_device);
    for (size_t i = 0; ranks && i < run->rank_count; i++) {
        placement.repeats |= i > 0 && by_host_and_device(&ranks[i - 1], &ranks[i]) == 0;
        if ((i == 0 || !text_equal(ranks[i].host, ranks[i - 1].host)) &&
            placement.host_count++ < MOST_HOSTS_NAMED)
            placement.names = pool_join(parser->pool, placement.names, ", ", ranks[i].host);
    }
    if (placement.host_count > MOST_HOSTS_NAMED)
        placement.names = pool_printf(parser->pool, "%s and %zu more", placement.names,
                                      placement.host_count - MOST_HOSTS_NAMED);
    return placement;
}

static void set_wiring(const struct nccl_run *run, struct placement placement, double implied,
                       struct facts *conditions)
{
    double listed = (double)max_size(run->rank_count, run->ranks_announced);
    double ranks = run->split ? implied : fmax(listed, implied);
    if (ranks > 0)
        facts_set_number(conditions, CONDITION_RANKS, ranks, NULL);
    if (placement.host_count > 1 || (ranks <= listed && run->rank_count && !placement.repeats))
        facts_set_number(conditions, CONDITION_HOSTS, (double)placement.host_count, NULL);
    if (run->split || placement.repeats)
        facts_set_flag(conditions, CONDITION_LOWER_BOUND, true, NULL);
    if (placement.host_count < 2)
        return;
    facts_set_text(conditions, CONDITION_NETWORK, run->network, NULL);
    if (run->ports > 0 && !text_equal(run->network, NETWORK_SOCKETS)) {
        facts_set_number(conditions, CONDITION_PORTS, run->ports, NULL);
        if (run->port_rate > 0)
            facts_set_number(conditions, CONDITION_PORT_RATE, run->port_rate, NULL);
    }
}

static struct measurement *figure_of(struct parser *parser, const struct nccl_run *run,
                                     struct placement placement, struct measurements *rows)
{
    const struct nccl_row *last = run->row_count ? &run->rows[run->row_count - 1] : NULL;
    const char *collective = collective_of(parser, run, last);
    const char *id = collective ? measurement_id_with(parser->pool, KIND_COLLECTIVE, collective)
                                : KIND_COLLECTIVE;
    struct measurement *row = parser_add(parser, rows, id, last ? last->bus_rate : UNKNOWN);
    double implied = ranks_implied(collective, last);
    set_wiring(run, placement, implied, &row->conditions);
    bool alone = implied == 1 || (facts_number(&row->conditions, CONDITION_RANKS) == 1 &&
                                  !known(implied) && run->rank_count == 1);

    if (run->wrong_values > 0) {
        measurement_give_up(row, STATUS_SKIPPED, "the rate of wrong results proves nothing");
        facts_set_number(&row->conditions, CONDITION_WRONG_VALUES, run->wrong_values, NULL);
    } else if (run->failure || !last) {
        measurement_give_up(row, STATUS_ERROR, "The run%s%s stopped %s: %s",
                            placement.names ? " on " : "", placement.names ? placement.names : "",
                            last ? pool_printf(parser->pool, "after messages of %s",
                                               quantity(last->bytes, UNIT_BYTES).text)
                                 : "before its first figure",
                            run->failure ? run->failure : "the text ends there");
    } else if (alone) {
        measurement_give_up(row, STATUS_SKIPPED,
                            "one rank measures no link; give it -g 2 or more, or build it with "
                            "MPI=1 to span processes");
    } else if (last->bus_rate == 0) {
        measurement_give_up(row, STATUS_SKIPPED, "the messages were too small to show a rate");
    } else {
        facts_set_number(&row->conditions, CONDITION_MESSAGE_BYTES, last->bytes, NULL);
        facts_set_number(&row->conditions, CONDITION_DURATION, last->seconds, NULL);
        if (last_rise(run) >= RISING_FROM)
            facts_set_number(&row->conditions, CONDITION_RISE, last_rise(run), NULL);
        row->x_label = "message size";
        row->x_unit = UNIT_BYTES;
        size_t step = (run->row_count - 1) / MOST_POINTS + 1;
        for (size_t i = (run->row_count - 1) % step; i < run->row_count; i += step)
            measurement_add_point(row, run->rows[i].bytes, run->rows[i].bus_rate);
    }
    return row;
}

static struct log_gpu *add_gpu(struct gpu_list *list, const struct nccl_rank *rank)
{
    struct log_gpu *gpu = gpu_list_add(list, "cuda");
    size_t pci_id;
    if (!gpu)
        return NULL;
    gpu->numbers[BY_CUDA] = rank->device;
    gpu_scan_address(gpu, rank->address);
    /* ROCm has no name for a card that is newer than the system's list. */
    if (scan(rank->name, "Device %x$", &pci_id))
        gpu_set_text(gpu, FACT_PCI_ID, pool_printf(list->report->pool, "1002:%04zx", pci_id));
    else
        gpu_set_name(gpu, span_of(rank->name));
    return gpu;
}

/* The curve, and an error, are given once for a host. */
static void add_host(struct parser *parser, const struct nccl_rank *ranks, size_t count,
                     struct measurements *figure)
{
    struct gpu_list list = {.report = report_new("explain")};
    struct measurement *row = figure->items[0];
    size_t point_count = row->point_count;
    for (size_t i = 0; i < count; i++) {
        bool repeats = i > 0 && by_host_and_device(&ranks[i - 1], &ranks[i]) == 0;
        struct log_gpu *gpu = repeats ? NULL : add_gpu(&list, &ranks[i]);
        if (gpu && (i == 0 || row->status != STATUS_ERROR))
            merge_rows(&gpu->device->measurements, figure, &list.omissions);
        row->point_count = 0;
    }
    row->point_count = point_count;
    rank_hosts_add(parser->rank_hosts, ranks->host, &list);
    report_free(list.report);
}

void nccl_conclude(struct parser *parser, struct nccl_run *run)
{
    run->failure = run->failure ? run->failure : parser->fatal_error;
    apply_slurm_names(parser, run);
    if (!run->row_count && !run->rank_count && !run->failure && !(run->wrong_values > 0))
        return;
    parser->follows_failure |= run->failure != NULL;
    parser->fatal_error = NULL; /* the figure says it, for the right hosts */
    if (run->row_count)
        reduce_to_curve(run);

    struct placement placement = place_ranks(parser, run);
    struct measurements figure = {.pool = parser->pool};
    struct measurement *row = figure_of(parser, run, placement, &figure);
    if (!run->ranks) {
        struct log_gpu *gpu = parser_new_gpu(parser, 0);
        merge_rows(&gpu->device->measurements, &figure, &parser->run.omissions);
        return;
    }
    for (size_t first = 0, end = 0; first < run->rank_count; first = end) {
        while (end < run->rank_count && text_equal(run->ranks[end].host, run->ranks[first].host))
            end++;
        if (placement.host_count == 2)
            facts_set_text(&row->conditions, CONDITION_PARTNER,
                           run->ranks[first ? 0 : run->rank_count - 1].host, NULL);
        add_host(parser, &run->ranks[first], end - first, &figure);
    }
}
