/* What the readers of AMD's tools share. */
#ifndef GG_IMPORT_AMD_H
#define GG_IMPORT_AMD_H

#include "import/reader.h"

/* As parser_gpu, of a GPU that AMD made. NO_NUMBER always gives a new one. */
struct log_gpu *amd_gpu(struct parser *parser, size_t number);

/* These do nothing to a NULL `gpu`, or with a value such as "N/A". */
void amd_set_name(struct log_gpu *gpu, struct span name);
void amd_set_device_id(struct log_gpu *gpu, const char *text); /* "0x74a1" */

/* Takes the next cell off a line of CSV. `*rest` is NULL after the last. */
struct span amd_next_cell(const char **rest);

/* Whether a row of CSV has a cell under each heading. If not, it is rejected. */
bool amd_row_fits(struct parser *parser, const char *headings, const char *row);

#endif
