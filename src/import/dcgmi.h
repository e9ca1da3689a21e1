/* What `dcgmi diag` found, whether it was printed as a table or as JSON. */
#ifndef GG_IMPORT_DCGMI_H
#define GG_IMPORT_DCGMI_H

#include "import/reader.h"

#define DCGM_ALL MOST_GPUS /* in place of a GPU's number */

enum dcgm_result { DCGM_UNSTATED, DCGM_SKIP, DCGM_PASS, DCGM_WARN, DCGM_FAIL };

/* Starts zeroed. What it holds is in the run's pool. */
struct dcgm_run {
    struct dcgm_test *tests;
    size_t test_count;
    size_t device_ids[MOST_GPUS], device_id_count; /* of the GPUs that were tested, in order */
    bool named[MOST_GPUS];
};

enum dcgm_result dcgm_result_of(struct span word);

void dcgm_add_device_ids(struct dcgm_run *run, const char *list);
void dcgm_begin_test(struct parser *parser, struct dcgm_run *run, struct span name);

/* These two concern the last test. A message for DCGM_ALL goes to the GPU that it names, if any. */
void dcgm_add_result(struct dcgm_run *run, size_t number, enum dcgm_result result);
void dcgm_add_message(struct parser *parser, struct dcgm_run *run, size_t number, const char *text);

/* Records the results as facts of the run's GPUs. */
void dcgm_conclude(struct parser *parser, struct dcgm_run *run);

#endif
