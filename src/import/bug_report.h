/*
 * nvidia-bug-report.log holds a few hundred files and outputs of one machine. Most would mislead
 * the readers, such as an installer's errors of last year, so only known sections are kept.
 */
#ifndef GG_IMPORT_BUG_REPORT_H
#define GG_IMPORT_BUG_REPORT_H

#include "import/kernel/log.h"
#include "import/lines.h"

/*
 * It quotes binary files too, and a crash leaves NUL bytes in a syslog. For either, returns a copy
 * that is plain text, which the caller frees; otherwise NULL.
 */
char *system_log_as_text(const char *bytes, size_t length);

/*
 * Gives a bug report's kernel logs and driver files to `log`, leaves the sections that have a
 * reader in `lines`, and blanks the rest. Text around the report stays as it is.
 */
void bug_report_sift(struct lines *lines, struct kernel_log *log);

#endif
