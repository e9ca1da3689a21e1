/* The steps of compare_finish. Each device of the report is one column. */
#ifndef GG_COMPARE_COMPARE_H
#define GG_COMPARE_COMPARE_H

#include "model/report.h"

void compare_add_rows(struct report *report);
void compare_add_reading(struct report *report); /* after the rows */

/* The GPUs that a column stands for: all those of its boards, or the one that was measured. */
double column_gpu_count(const struct device *column);

/* The first column that is another run of the same GPU, or else `column` itself. */
size_t column_baseline(const struct report *report, size_t column);

#endif
