#include "import/matrix.h"

/* How many of the words are "0 1 2 ...", or 0 if any other follows. */
static size_t count_column_numbers(const char *words)
{
    size_t count = 0;
    for (struct span word; (word = next_word(&words)).length; count++)
        if (span_number(word) != (double)count || memchr(word.text, '.', word.length))
            return 0;
    return count;
}

static bool is_absent(struct span word)
{
    return span_is(word, "N/A") || span_is(word, "inf") || span_is(word, "nan") ||
           span_is(word, "-nan");
}

/* Returns false for a line with words of another kind, such as a sentence that starts with "2". */
static bool read_cells(struct parser *parser, const char *words, double *cells, size_t *count)
{
    for (struct span word; (word = next_word(&words)).length; ++*count) {
        double value = span_number(word);
        if (!known(value) && !is_absent(word))
            return *count > 0;
        parser->run.omissions.unread += *count == MOST_GPUS;
        if (*count == MOST_GPUS || parser_cut_short(parser, word.text))
            break;
        cells[*count] = value;
    }
    return *count > 0;
}

void matrix_read(struct parser *parser, struct log_matrix *matrix, const char *line)
{
    const char *rest = line;
    double number = span_number(next_word(&rest));
    if (!matrix->columns) {
        matrix->columns = min_size(count_column_numbers(known(number) ? line : rest), MOST_GPUS);
        if (matrix->columns)
            return;
    }

    double cells[MOST_GPUS];
    size_t count = 0;
    if (!(number >= 0 && number < MOST_GPUS && number == floor(number)) ||
        !read_cells(parser, rest, cells, &count))
        return;

    size_t row = (size_t)number;
    matrix->columns = matrix->columns ? matrix->columns : count;
    if (row < matrix->rows) {
        parser_reject(parser, "it is a row of a matrix whose title is missing");
    } else if (count > matrix->columns || (count < matrix->columns && !parser->on_last_line)) {
        parser_reject(parser, "it has %zu figures in a matrix of %zu columns", count,
                      matrix->columns);
    } else {
        memcpy(matrix->cells[row], cells, count * sizeof(*cells));
        matrix->widths[row] = count;
        matrix->rows = row + 1;
    }
}
