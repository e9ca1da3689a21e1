/* The matrices that p2pBandwidthLatencyTest and nvbandwidth print: a heading and numbered rows. */
#ifndef GG_IMPORT_MATRIX_H
#define GG_IMPORT_MATRIX_H

#include "import/reader.h"

struct matrix_row {
    size_t number;
    double *cells; /* UNKNOWN for "N/A" */
    size_t count;
};

/* Starts zeroed. Its rows are in the run's pool. */
struct log_matrix {
    size_t columns; /* 0 until the heading or a row shows it */
    struct matrix_row *rows;
    size_t row_count;
};

/* Takes a line of column numbers or a row, and passes over any other. */
void matrix_read(struct parser *parser, struct log_matrix *matrix, const char *line);

/* UNKNOWN if there is no such cell. */
double matrix_cell(const struct log_matrix *matrix, size_t row, size_t column);

#endif
