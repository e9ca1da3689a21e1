/* What NVIDIA's nvbandwidth means by each of its tests. Its text and its JSON share this. */
#ifndef GG_IMPORT_NVBANDWIDTH_H
#define GG_IMPORT_NVBANDWIDTH_H

#include "import/matrix.h"

/* Takes "0: NAME" with any address after it. */
void nvbandwidth_add_device(struct parser *parser, const char *entry);

void nvbandwidth_add_result(struct parser *parser, struct span name, const char *description,
                            const struct log_matrix *matrix);

/* Records wrong results if `message` is that of a failed data check, and returns whether it is. */
bool nvbandwidth_check_failed(struct parser *parser, struct span test, const char *message);

/* Adds the figures that come from several tests. */
void nvbandwidth_conclude(struct parser *parser);

#endif
