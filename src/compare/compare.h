/* Cards and runs side by side. Each device of the report is one column. */
#ifndef GG_COMPARE_COMPARE_H
#define GG_COMPARE_COMPARE_H

#include "base/error.h"
#include "model/report.h"

/*
 * Add the columns in the order of the arguments, then finish.
 *
 * compare_name_length says how many of the leading `words` make one name, so that `2x k40` and
 * `3060 ti` need no quotes. It is at least 1.
 */
size_t compare_name_length(const char *const *words, size_t count);
bool compare_add_card(struct report *report, const char *name, struct error *error);

/* Adds every device of a live run, saved report or log. `label` is the argument, as typed. */
bool compare_add_report(struct report *report, const struct report *from, const char *label,
                        struct error *error);

/* Makes the rows and the conclusion. Fails with fewer than two columns. */
bool compare_finish(struct report *report, struct error *error);

/* In place of compare_finish, for the reports of `profile`. Fails if `report` has other columns. */
bool compare_profiles(struct report *report, const struct report *const *runs,
                      const char *const *labels, size_t count, struct error *error);

/* The steps of compare_finish. */
void compare_drop_folders(struct report *report);
void compare_add_rows(struct report *report);
void compare_add_conclusion(struct report *report); /* after the rows */

const struct comparison_row *compare_find_row(const struct report *report, const char *section,
                                              const char *id); /* or NULL */
const char *column_heading(const struct report *report, size_t column);

/* The GPUs that a column stands for: all those of its boards, or the one that was measured. */
double column_gpu_count(const struct device *column);

/* The first column that is another run of the same GPU, or else `column` itself. */
size_t column_baseline(const struct report *report, size_t column);

#endif
