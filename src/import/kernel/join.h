/* Ties the events of a kernel log to a report's GPUs, and records them as incidents. */
#ifndef GG_IMPORT_KERNEL_JOIN_H
#define GG_IMPORT_KERNEL_JOIN_H

#include "import/gpu_list.h"
#include "import/kernel/log.h"

/*
 * For one host of a paste, after its other tools have been read. GPUs that only the log shows are
 * added. Returns whether the log had anything to say.
 */
bool kernel_log_join_paste(struct kernel_log *log, struct gpu_list *list, const char *host);

/* The running kernel's log before a run, or NULL. It tells that run's events from older ones. */
char *kernel_log_before_run(void);

/* Reads the log again for the GPUs of `report`, or records why it cannot. `before` may be NULL. */
void kernel_log_join_live(struct report *report, const char *before);

#endif
