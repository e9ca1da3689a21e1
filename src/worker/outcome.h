/* Puts into the report what became of a task. */
#ifndef GG_WORKER_OUTCOME_H
#define GG_WORKER_OUTCOME_H

#include "worker/supervisor.h"

/* Adds to the reasons why the run is incomplete, unless it is among them. */
void outcome_incomplete(struct report *report, const char *format, ...) PRINTF_LIKE(2, 3);

/* For any ending but ENDING_RETURNED: the reason, and after a crash an incident. */
void outcome_of_ending(const struct run_request *request, struct report *report,
                       const struct task *task);

/* Merges and frees what the task published, and accounts for any ending but a success. */
void outcome_collect(const struct run_request *request, struct report *report, struct task *task);

#endif
