#include "import/nvbandwidth.h"

#define GB 1e9
#define NS 1e-9

enum matrix_shape {
    PER_GPU,    /* one row, with a column for each GPU */
    ROW_WRITES, /* the data goes from the row's GPU to the column's */
    ROW_READS,  /* the other way, whatever the arrow in the description says */
    BOTH_WAYS,
};

/* A test that reads follows the one that writes. */
static const struct nvb_test {
    const char *name, *id;
    enum matrix_shape shape;
    double scale;
} tests[] = {
    {"host_to_device_memcpy_ce", KIND_TRANSFER_H2D_PINNED, PER_GPU, GB},
    {"device_to_host_memcpy_ce", KIND_TRANSFER_D2H_PINNED, PER_GPU, GB},
    {"host_to_device_memcpy_sm", KIND_LINK_H2D_KERNEL, PER_GPU, GB},
    {"device_to_host_memcpy_sm", KIND_LINK_D2H_KERNEL, PER_GPU, GB},
    {"host_to_device_bidirectional_memcpy_ce", KIND_LINK_H2D_DUPLEX, PER_GPU, GB},
    {"device_to_host_bidirectional_memcpy_ce", KIND_LINK_D2H_DUPLEX, PER_GPU, GB},
    {"host_to_device_bidirectional_memcpy_sm", "link.h2d.duplex@kernel", PER_GPU, GB},
    {"device_to_host_bidirectional_memcpy_sm", "link.d2h.duplex@kernel", PER_GPU, GB},
    {"host_to_all_memcpy_ce", KIND_LINK_H2D_TOGETHER, PER_GPU, GB},
    {"all_to_host_memcpy_ce", KIND_LINK_D2H_TOGETHER, PER_GPU, GB},
    {"host_to_all_memcpy_sm", "link.h2d.together@kernel", PER_GPU, GB},
    {"all_to_host_memcpy_sm", "link.d2h.together@kernel", PER_GPU, GB},
    {"host_to_all_bidirectional_memcpy_ce", "link.h2d.duplex@all", PER_GPU, GB},
    {"all_to_host_bidirectional_memcpy_ce", "link.d2h.duplex@all", PER_GPU, GB},
    {"host_to_all_bidirectional_memcpy_sm", "link.h2d.duplex@all kernels", PER_GPU, GB},
    {"all_to_host_bidirectional_memcpy_sm", "link.d2h.duplex@all kernels", PER_GPU, GB},
    {"host_device_latency_sm", KIND_LATENCY_HOST, PER_GPU, NS},
    {"device_local_copy", KIND_MEMORY_MEMCPY, PER_GPU, 2 * GB}, /* it counts each byte once */
    {"all_to_one_write_ce", "peer.together@in", PER_GPU, GB},
    {"all_to_one_read_ce", "peer.together@out, reads", PER_GPU, GB},
    {"one_to_all_write_ce", "peer.together@out", PER_GPU, GB},
    {"one_to_all_read_ce", "peer.together@in, reads", PER_GPU, GB},
    {"all_to_one_write_sm", "peer.together@in, kernel", PER_GPU, GB},
    {"all_to_one_read_sm", "peer.together@out, kernel reads", PER_GPU, GB},
    {"one_to_all_write_sm", "peer.together@out, kernel", PER_GPU, GB},
    {"one_to_all_read_sm", "peer.together@in, kernel reads", PER_GPU, GB},
    {"device_to_device_all_to_one_write_sm", "peer.together@in, kernel", PER_GPU, GB},
    {"device_to_device_all_from_one_read_sm", "peer.together@out, kernel reads", PER_GPU, GB},
    {"device_to_device_broadcast_one_to_all_sm", "peer.together@multicast", PER_GPU, GB},
    {"device_to_device_broadcast_all_to_all_sm", "peer.together@multicast by all", PER_GPU, GB},
    {"device_to_device_memcpy_write_ce", KIND_PEER_BANDWIDTH, ROW_WRITES, GB},
    {"device_to_device_memcpy_read_ce", "peer.bandwidth@reads", ROW_READS, GB},
    {"device_to_device_memcpy_write_sm", KIND_PEER_BANDWIDTH_KERNEL, ROW_WRITES, GB},
    {"device_to_device_memcpy_read_sm", "peer.bandwidth.kernel@reads", ROW_READS, GB},
    {"device_to_device_bidirectional_memcpy_write_ce", KIND_PEER_DUPLEX, BOTH_WAYS, GB},
    {"device_to_device_bidirectional_memcpy_read_ce", "peer.duplex@reads", BOTH_WAYS, GB},
    {"device_to_device_bidirectional_memcpy_write_sm", KIND_PEER_DUPLEX_KERNEL, BOTH_WAYS, GB},
    {"device_to_device_bidirectional_memcpy_read_sm", "peer.duplex.kernel@reads", BOTH_WAYS, GB},
    {"device_to_device_latency_sm", KIND_PEER_LATENCY_KERNEL, ROW_WRITES, NS},
};

void nvbandwidth_add_device(struct parser *parser, const char *entry)
{
    size_t number;
    struct span name;
    const char *address;
    if (scan(entry, "%u: %s (0000%r", &number, &name, &address))
        gpu_scan_address(parser_named_gpu(parser, number, name), address - strlen("0000"));
    else if (scan(entry, "%u: %s: (", &number, &name) || scan(entry, "%u: %s", &number, &name))
        parser_named_gpu(parser, number, name);
}

static void add_to_gpu(struct parser *parser, const struct nvb_test *test, size_t number,
                       double cell)
{
    struct log_gpu *gpu = parser_gpu(parser, number);
    if (!gpu)
        return;
    struct measurement *row =
        parser_add(parser, &gpu->device->measurements, test->id, cell * test->scale);
    if (text_equal(test->id, KIND_MEMORY_MEMCPY))
        row_set_printed(row, cell, "GB/s, counted as read and as written,");
    if (!known(cell))
        measurement_give_up(row, STATUS_SKIPPED, "nvbandwidth gives N/A");
    else if (text_equal(test->id, KIND_MEMORY_MEMCPY))
        parser_note(parser, "nvbandwidth counts each byte of a local copy once. Its figure is "
                            "doubled here, to count reads and writes as the peak does.");
}

static void add_to_pair(struct parser *parser, const struct nvb_test *test, size_t row,
                        size_t column, double cell)
{
    struct log_gpu *of_column = parser_gpu(parser, column), *of_row = parser_gpu(parser, row);
    struct link *link = test->shape == ROW_READS ? parser_link(parser, of_column, of_row)
                                                 : parser_link(parser, of_row, of_column);
    if (!link)
        return;

    /* It passes over a pair without peer access, and early versions print that as 0.00. */
    struct measurement *figure =
        parser_add(parser, &link->measurements, test->id, cell * test->scale);
    if (test->scale == NS)
        figure->counts = "one dependent load";
    if (!known(cell) || cell == 0)
        measurement_give_up(figure, STATUS_SKIPPED, "nvbandwidth did not measure this pair");
    else
        link->peer_access = ANSWER_YES;
}

void nvbandwidth_add_result(struct parser *parser, struct span name, const char *description,
                            const struct log_matrix *matrix)
{
    /* A multinode test is the plain one, with ranks for GPUs. */
    size_t skipped = text_starts(name.text, "multinode_") ? strlen("multinode_") : 0;
    struct span plain = {name.text + skipped, name.length - skipped};
    const struct nvb_test *test = tests;
    while (test < tests + ARRAY_SIZE(tests) && !span_is(plain, test->name))
        test++;
    if (test == tests + ARRAY_SIZE(tests)) {
        parser_leave_out(parser, name);
        return;
    }

    /* Later versions print each direction and then their total; early ones, one direction. */
    if (test->shape == BOTH_WAYS &&
        (strstr(description, "1 bandwidth") || strstr(description, "2 bandwidth")))
        return;
    bool is_half = test->shape == BOTH_WAYS && !strstr(description, "Total");

    for (size_t row = 0; row < matrix->rows; row++) {
        for (size_t column = 0; column < matrix->widths[row]; column++) {
            double cell = matrix->cells[row][column];
            if (is_half)
                cell += row < matrix->widths[column] ? matrix->cells[column][row] : UNKNOWN;
            if (test->shape == PER_GPU)
                add_to_gpu(parser, test, column, cell);
            else
                add_to_pair(parser, test, row, column, cell);
        }
    }
}

bool nvbandwidth_check_failed(struct parser *parser, struct span test, const char *message)
{
    if (!scan(message, "Invalid value when checking the pattern"))
        return false;

    const char *seen = pool_printf(parser->report->pool, "In %s: %s.",
                                   test.length ? parser_quote(parser, test) : "one of its tests",
                                   parser_quote(parser, span_of(message)));
    const char *remedy = "Causes that fit: peer copies that ACS or the IOMMU spoil, or failing "
                         "memory. `gpugauge topo --measure` names the pair, and `gpugauge stress` "
                         "tests each card.";
    parser_fail(parser, (struct incident){.kind = INCIDENT_WRONG_RESULTS,
                                          .subject = "nvbandwidth's copies",
                                          .seen = seen,
                                          .remedy = remedy});
    return true;
}

static bool any_link_has(const struct report *run, const char *id)
{
    for (size_t i = 0; i < run->link_count; i++)
        if (measurements_find(&run->links[i]->measurements, id))
            return true;
    return false;
}

/* Where only the reading variant of a test was run, that is the pairs' figure. */
static void promote_reads(struct parser *parser, const struct nvb_test *test)
{
    const struct report *run = parser->run.report;
    if (!text_equal(measurement_variant(test->id), "reads") || !any_link_has(run, test->id) ||
        any_link_has(run, test[-1].id))
        return;
    parser_note(parser, "The text has no %s, so %s is from the test that reads.", test[-1].name,
                test[-1].id);
    for (size_t i = 0; i < run->link_count; i++) {
        struct measurement *row = measurements_find(&run->links[i]->measurements, test->id);
        if (row)
            row->id = test[-1].id;
    }
}

void nvbandwidth_conclude(struct parser *parser)
{
    const struct report *run = parser->run.report;
    for (size_t i = 0; i < run->device_count; i++) {
        struct measurements *rows = &run->devices[i]->measurements;
        double both = measurements_value(rows, KIND_LINK_H2D_DUPLEX) +
                      measurements_value(rows, KIND_LINK_D2H_DUPLEX);
        if (known(both))
            parser_add(parser, rows, KIND_TRANSFER_DUPLEX_PINNED, both);
    }
    for (size_t i = 1; i < ARRAY_SIZE(tests); i++)
        promote_reads(parser, &tests[i]);
}
