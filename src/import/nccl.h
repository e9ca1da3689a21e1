/* One run of nccl-tests or rccl-tests, and the figure that it gives. Text and JSON share this. */
#ifndef GG_IMPORT_NCCL_H
#define GG_IMPORT_NCCL_H

#include "import/reader.h"

struct nccl_rank {
    const char *host, *address, *name;
    size_t device;
};

/* One line of the table, by the faster of its two placements. */
struct nccl_row {
    double bytes, seconds, algorithm_rate, bus_rate;
    const char *type, *reduction; /* the latter is NULL for a collective that has none */
    bool has_root;
    bool checked[2]; /* out of place, and in place */
};

/* Starts zeroed. Its texts are in the run's pool. */
struct nccl_run {
    const char *program; /* "all_reduce_perf", or NULL */
    struct nccl_rank *ranks;
    size_t rank_count;
    size_t ranks_announced;    /* at least so many took part */
    bool split;                /* into groups that ran side by side */
    const char *slurm_pair[2]; /* the nodes that the Slurm example gave it, or NULL */
    struct nccl_row *rows;
    size_t row_count;
    double wrong_values;
    const char *failure;     /* why it broke off, or NULL */
    const char *network;     /* NCCL's word for it, or NULL */
    double ports, port_rate; /* RDMA ports of one host, and the slowest one's rate; or 0 */
};

/* `address` is what stands in brackets. */
void nccl_add_rank(struct parser *parser, struct nccl_run *run, struct span host, size_t device,
                   struct span address, struct span name);

/* Takes in one placement, in the tool's own units, if it is the row's faster one. */
void nccl_add_placement(struct nccl_row *row, double time_us, double algorithm_gbs, double bus_gbs);

void nccl_add_row(struct parser *parser, struct nccl_run *run, struct nccl_row row);

/* Gives every rank's GPU the run's figure. */
void nccl_conclude(struct parser *parser, struct nccl_run *run);

#endif
