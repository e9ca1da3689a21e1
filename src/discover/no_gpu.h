/* Why a machine shows no GPU, or fewer than it has: it has none, no driver, or hides them. */
#ifndef GG_DISCOVER_NO_GPU_H
#define GG_DISCOVER_NO_GPU_H

#include "discover/survey.h"

/* Whether anything shows a compute GPU, usable or not. Without such a sign the CPU is measured. */
bool no_gpu_any_sign_of_gpu(const struct survey *survey);

/*
 * Where a native back end shows no device although there are signs of one, records the cause and
 * the remedy, and returns true. If `measuring`, the report is then incomplete.
 */
bool no_gpu_explain(const struct survey *survey, const struct listing *native, bool measuring,
                    struct report *report);

/* For a run that measures every GPU: accounts for those on the bus that no back end shows. */
void no_gpu_explain_unseen(const struct survey *survey, struct report *report);

#endif
