/*
 * libgpugauge: what a GPU is, what it should deliver, and what it does deliver.
 *
 * Build a request, run it, then read or write its report. A request takes the commands, options and
 * arguments of gpugauge(1). The library never prints, exits or installs a signal handler. Use a
 * handle from one thread at a time, and measure with one request at a time.
 */
#ifndef GPUGAUGE_GPUGAUGE_H
#define GPUGAUGE_GPUGAUGE_H

#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gg_request gg_request;
typedef struct gg_report gg_report;

/* The values are the program's exit codes for the same causes. */
typedef enum { GG_OK = 0, GG_BAD_INPUT = 2, GG_FAILED = 3 } gg_status;

typedef enum { GG_VERDICT_UNKNOWN, GG_VERDICT_OK, GG_VERDICT_WARN, GG_VERDICT_FAIL } gg_verdict;
typedef enum { GG_SEVERITY_INFO, GG_SEVERITY_WARN, GG_SEVERITY_FAIL } gg_severity;
typedef enum {
    GG_CHECK_NOT_CHECKED,
    GG_CHECK_PASSED,
    GG_CHECK_WARNED,
    GG_CHECK_FAILED
} gg_check_result;

const char *gg_version(void);

/* What `bench` can measure. Returns NULL past the last. */
const char *gg_benchmark_id(size_t index);

/* Requests. Each function copies the strings that it is given. */

/* `command` is "check", "bench", "explain" and so on. gg_run refuses one that it does not know. */
gg_request *gg_request_new(const char *command);
void gg_request_free(gg_request *request); /* accepts NULL */

/*
 * `option` is a long option without its dashes, and `value` is NULL for one that takes none. After
 * a failure gg_run fails in the same way, so checking gg_run alone is enough.
 *
 * Drivers are loaded only in processes of the gpugauge program that was installed with the library,
 * so a crash is survived and "timeout" can end a call that hangs. "workers" changes nothing.
 */
gg_status gg_request_set(gg_request *request, const char *option, const char *value);

/* Appends an argument: a benchmark id, a card's name, a file. */
void gg_request_add(gg_request *request, const char *argument);

/*
 * Called in the thread of gg_run. `device` and `detail` may be NULL. `fraction` runs from 0 to 1
 * for each device, or is a NaN.
 */
typedef void gg_progress_function(const char *device, const char *step, const char *detail,
                                  double fraction, void *context);
void gg_request_on_progress(gg_request *request, gg_progress_function *function, void *context);

/* Makes gg_run stop measuring and give a partial report. Safe in any thread or signal handler. */
void gg_request_cancel(gg_request *request);

/* Why the request failed, and what to do about it; NULL if it has not. */
const char *gg_request_error(const gg_request *request);

/*
 * Sets `*report`, which the caller frees, or sets it to NULL and fails. A faulty or unreachable GPU
 * is no failure of this call: see the report's verdict, and gg_report_incomplete.
 */
gg_status gg_run(gg_request *request, gg_report **report);

/* Reports. Their strings last as long as they do. An index past the end gives NULL or a NaN. */

void gg_report_free(gg_report *report); /* accepts NULL */

/* The command that made it, which for a saved report is not "show"; NULL if it does not say. */
const char *gg_report_command(const gg_report *report);

gg_verdict gg_report_verdict(const gg_report *report);

/* Why what was asked for could not all be measured; NULL if it was. */
const char *gg_report_incomplete(const gg_report *report);

/* Whether a deadline or gg_request_cancel cut the run short. */
int gg_report_partial(const gg_report *report);

size_t gg_device_count(const gg_report *report);
const char *gg_device_id(const gg_report *report, size_t device);
const char *gg_device_name(const gg_report *report, size_t device);

/* By the ids of the JSON report, in base units (B/s, FLOP/s, s); a NaN where there is none. */
double gg_device_measured(const gg_report *report, size_t device, const char *id);
double gg_device_peak(const gg_report *report, size_t device, const char *id);

size_t gg_finding_count(const gg_report *report);
const char *gg_finding_id(const gg_report *report, size_t finding);
const char *gg_finding_summary(const gg_report *report, size_t finding);
gg_severity gg_finding_severity(const gg_report *report, size_t finding); /* info past the end */

/* What was examined, and what was not. A report of release 1.0 has no checks. */
size_t gg_check_count(const gg_report *report);
const char *gg_check_id(const gg_report *report, size_t check);
gg_check_result gg_check_status(const gg_report *report,
                                size_t check); /* not checked past the end */

/* Each is NULL where the check concerns no single one. */
const char *gg_check_device(const gg_report *report, size_t check);
const char *gg_check_host(const gg_report *report, size_t check);

/* Of one that was not checked: why, and whether the verdict cannot be ok without it. */
const char *gg_check_reason(const gg_report *report, size_t check);
int gg_check_needed(const gg_report *report, size_t check);

/* Writing. */

enum {
    GG_WRITE_IEC = 1 << 0,
    GG_WRITE_VERBOSE = 1 << 1,
    GG_WRITE_QUIET = 1 << 2,
    GG_WRITE_COLOR = 1 << 3,
    GG_WRITE_WHY = 1 << 4,
    GG_WRITE_ANONYMOUS = 1 << 5,
    GG_WRITE_IDENTIFY = 1 << 6
};

/*
 * `format` is as for --format, and each flag as the option of its name. GG_BAD_INPUT: there is no
 * such format, or the flags ask both to identify and to be anonymous. GG_FAILED: see errno.
 */
gg_status gg_report_write(const gg_report *report, const char *format, unsigned flags,
                          FILE *stream);

/* The format that a file name's extension stands for, or NULL. */
const char *gg_format_of_path(const char *path);

#ifdef __cplusplus
}
#endif

#endif
