/* The matrices that p2pBandwidthLatencyTest and nvbandwidth print: a heading and numbered rows. */
#ifndef GG_IMPORT_MATRIX_H
#define GG_IMPORT_MATRIX_H

#include "import/reader.h"

/* Starts zeroed. A row that the text lacks has no cells. */
struct log_matrix {
    size_t columns; /* 0 until the heading or a row shows it */
    size_t rows;    /* one more than the last row's number */
    size_t widths[MOST_GPUS];
    double cells[MOST_GPUS][MOST_GPUS]; /* UNKNOWN for "N/A" */
};

/* Takes a line of column numbers or a row, and passes over any other. */
void matrix_read(struct parser *parser, struct log_matrix *matrix, const char *line);

#endif
